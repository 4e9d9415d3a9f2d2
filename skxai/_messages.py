"""Messages and errors that carry their data, so that the command line can word them in its way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self, TypeVar

Error = TypeVar("Error", bound=BaseException)


class Option(NamedTuple):
    """A setting that a message names. It is an argument in Python, and a flag in a terminal."""

    name: str
    value: Any = None
    in_python: str = ""  # where Python has no such argument

    def __str__(self) -> str:
        if self.in_python:
            return self.in_python
        return f"the option {self.name}" if self.value is None else f"{self.name}={self.value!r}"


class Message(str):
    """A string in Python's wording that remembers the options in it."""

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        """Join texts, options and other messages."""
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message


class Hint(Message):
    """A part of a message that is left out where one of its options does not exist."""


def message_of(error: BaseException) -> str:
    """Return the text of an error or a warning. Unlike ``str``, this keeps a `Message` whole."""
    has_message = len(error.args) == 1 and isinstance(error.args[0], Message)
    return error.args[0] if has_message else str(error)


def reword(message: str, spell: Callable[[Option], str], exists: Callable[[Option], bool]) -> str:
    """Spell each option of a `Message` with `spell`. A plain string is returned unchanged."""
    if not isinstance(message, Message):
        return message
    options = [part for part in message.parts if isinstance(part, Option)]
    if isinstance(message, Hint) and not all(map(exists, options)):
        return ""
    return "".join(
        spell(part) if isinstance(part, Option) else reword(part, spell, exists)
        for part in message.parts
    )


def row_error(row: int, problem: str) -> ValueError:
    """Make the error for one document. `problem` is the rest of a sentence: "has 9 words"."""
    return _with_row(ValueError(f"Row {row} of X {problem}"), row, f" {problem}")


def name_row(error: Error, row: int) -> Error:
    """Record on any error which document caused it, and say so in its message."""
    place, cause = f"Row {row} of X (counting from 0)", str(error)
    if len(error.args) == 1 and isinstance(error.args[0], str) and not isinstance(error, KeyError):
        error.args = (f"{place}: {error.args[0]}",)
    if place in str(error):
        return _with_row(error, row, f": {cause}")
    # This kind of error does not take its message from its one argument.
    error.add_note(f"{place} caused this error.")
    return _with_row(error, row, f": {type(error).__name__}: {cause}")


def _with_row(error: Error, row: int, problem: str) -> Error:
    """Add `row`, and the `row_problem` that can follow any other name for that document."""
    vars(error).update(row=row, row_problem=problem)
    return error


@contextmanager
def naming_errors(name: str) -> Iterator[None]:
    """Put a file's name before any message about its content."""
    try:
        yield
    except ValueError as error:
        raise ValueError(Message(f"{name}: ", message_of(error))) from error
