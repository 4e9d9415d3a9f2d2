"""What other packages of skxai may import from this one. None of it is public."""

from skxai.datasets._readers import (
    EXTENSIONS,
    TextOrSegments,
    extension_of,
    files_in,
    find_row_ranges,
    is_id_name,
    is_text_name,
    is_unnamed,
    read_document,
    read_texts,
)

__all__ = [
    "EXTENSIONS",
    "TextOrSegments",
    "extension_of",
    "files_in",
    "find_row_ranges",
    "is_id_name",
    "is_text_name",
    "is_unnamed",
    "read_document",
    "read_texts",
]
