"""Reading folders: of text files, of classes, or of a table for each split."""

import re
from pathlib import Path

from skxai._messages import Message, Option, naming_errors
from skxai._utils import counted
from skxai.datasets._readers.formats.decoding import TextFile
from skxai.datasets._readers.formats.extensions import READABLE_EXTENSIONS, extension_of
from skxai.datasets._readers.formats.limits import MAX_CHARACTERS
from skxai.datasets._readers.sheet import Sheet

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini")
_SHARD = re.compile(r"\d+-of-\d+")


def files_in(root: Path) -> list[Path]:
    """List the files under a folder, relative to it, without those that a system hides."""
    paths = (path.relative_to(root) for path in sorted(root.rglob("*")) if not path.is_dir())
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return [path for path in visible if path.name not in _SYSTEM_FILES]


def read_document(root: Path, path: Path, encoding: str | None, notes: list[str]) -> str:
    """Return the text of one of a folder's files."""
    lines = []
    size = 0
    with naming_errors(str(path)):
        for line in TextFile(root / path, encoding, notes).lines():
            size += len(line)
            if size > MAX_CHARACTERS:
                raise ValueError(
                    f"The file has more than {MAX_CHARACTERS:,} characters, which is the limit."
                )
            lines.append(line)
    return "".join(lines)


def read_classes(root: Path, encoding: str | None, notes: list[str]) -> Sheet:
    """Read root/label/file, or root/split/label/file."""
    paths = files_in(root)
    depth = min(max((len(path.parent.parts) for path in paths), default=0), 2)
    if not depth:
        raise ValueError(
            "The folder must hold a folder of text files for each class, or tables that are "
            "named train and test."
        )
    if skipped := [path for path in paths if len(path.parent.parts) != depth]:
        notes.append(
            f"Left out {counted(len(skipped), 'file')} outside the classes, such as {skipped[0]}."
        )
    paths = [path for path in paths if len(path.parent.parts) == depth]
    rows = (
        [read_document(root, path, encoding, notes), *reversed(path.parent.parts)] for path in paths
    )
    names = ["text", "label", "split"][: depth + 1]
    return Sheet(enumerate(rows, start=1), names, files=[path.as_posix() for path in paths])


def find_split_tables(root: Path, notes: list[str]) -> dict[Path, str]:
    """Return the split of each table, training rows first, or nothing for another folder."""
    paths = files_in(root)
    splits = {path: split for path in paths if (split := _split_of(path))}
    others = [path for path in paths if path not in splits]
    class_folders = {path.parent for path in others if path.parent.parts}
    found = set(splits.values())
    if "train" not in found or len(found) < 2 or len(class_folders) > 1:
        return {}

    tables = {}
    for split in ["train", "dev", "test"]:
        files = [path for path in splits if splits[path] == split]
        if len(files) > 1 and not all(_SHARD.search(path.name) for path in files):
            raise ValueError(
                Message(
                    f"Both {files[0]} and {files[1]} could hold the {split} rows. Name the "
                    "training file in place of the folder, and the test file with ",
                    Option("test"),
                    ".",
                )
            )
        tables.update(dict.fromkeys(files, split))
    if others:
        notes.append(
            f"Left out {counted(len(others), 'file')} outside the splits, such as {others[0]}."
        )
    return tables


def _split_of(path: Path) -> str | None:
    """Return the split in a name such as train.txt, reviews_train.csv or train/data.csv."""
    extension = extension_of(path)
    name = path.as_posix().lower()
    if extension == ".txt":  # test_drive.txt and train/1.txt are documents
        return SPLIT_NAMES.get(name.partition(".")[0])
    if extension not in READABLE_EXTENSIONS or len(path.parts) > 2:
        return None
    splits = {SPLIT_NAMES[word] for word in re.findall("[a-z]+", name) if word in SPLIT_NAMES}
    return splits.pop() if len(splits) == 1 else None
