"""The extensions that say what a file holds."""

from pathlib import Path

JSON_EXTENSIONS = (".jsonl", ".ndjson", ".json")
READABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", *JSON_EXTENSIONS)
UNREADABLE_EXTENSIONS = (".xls", ".ods", ".numbers", ".zip", ".docx", ".pdf", ".yml", ".yaml")
EXTENSIONS = (*READABLE_EXTENSIONS, *UNREADABLE_EXTENSIONS)


def extension_of(path: Path) -> str:
    """Return a file's extension in lower case, without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
