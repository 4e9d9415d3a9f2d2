"""Recognising the files of an earlier command, so that no stale verdict is left in them."""

from contextlib import suppress
from pathlib import Path

from skxai._cli.writing import read_result, write_json
from skxai._utils import replacing

_PAGE_START = b'<!DOCTYPE html>\n<html lang="en" data-skxai="check">'
_UNFINISHED = "The check did not finish."


def withdraw_verdict(path: Path) -> None:
    """Make an earlier check's file say that nothing has passed. A check that ends replaces it."""
    earlier = read_result(path)
    try:
        if earlier is not None and earlier["command"] == "check":
            write_json({"command": "check", "passed": None, "summary": _UNFINISHED}, path)
        elif _is_check_page(path):
            page = f"<title>{_UNFINISHED}</title><h1>{_UNFINISHED}</h1>\n"
            with replacing(path) as draft:
                draft.write_bytes(_PAGE_START + page.encode())
    except OSError:  # on a full disk, no file is better than a wrong one
        with suppress(OSError):
            path.unlink()


def _is_check_page(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(1000).lstrip().startswith(_PAGE_START)
    return False
