"""Reading corpora from files as people save them."""

from skxai.datasets._readers.corpus import read_corpus
from skxai.datasets._readers.formats import EXTENSIONS, extension_of, files_in, read_document
from skxai.datasets._readers.header import is_id_name, is_text_name, is_unnamed
from skxai.datasets._readers.sheet import TextOrSegments
from skxai.datasets._readers.texts import find_row_ranges, read_texts

__all__ = [
    "EXTENSIONS",
    "TextOrSegments",
    "extension_of",
    "files_in",
    "find_row_ranges",
    "is_id_name",
    "is_text_name",
    "is_unnamed",
    "read_corpus",
    "read_document",
    "read_texts",
]
