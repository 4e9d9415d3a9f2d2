"""Errors that say which document stopped a job."""

from typing import TypeVar

Error = TypeVar("Error", bound=BaseException)


def name_row(error: Error, row: int) -> Error:
    """Give an error the attribute `row`, and say so in its message. Its type stays."""
    error.row = row  # type: ignore[attr-defined]
    place = f"Row {row} of X"
    if str(error).startswith(place):
        return error
    if len(error.args) == 1 and isinstance(error.args[0], str) and not isinstance(error, KeyError):
        error.args = (f"{place} (counting from 0): {error.args[0]}",)
    if place not in str(error):  # the message is not its one argument
        error.add_note(f"{place} (counting from 0) caused this error.")
    return error
