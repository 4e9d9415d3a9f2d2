"""From nested records to rows: by the user's paths, or as a known labelling tool exports them."""

from collections.abc import Iterable, Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from skxai._utils import counted
from skxai.datasets._readers.formats.exports import Fields, find_export
from skxai.datasets._readers.sheet import Layout, Row, Sheet


def sheet_of_records(records: Iterable[Any], layout: Layout, notes: list[str]) -> Sheet:
    """Return a row for each record, and a column for each field and each path."""
    names: list[str] = []
    return Sheet(_rows(records, layout, names, notes), names)


def _rows(
    records: Iterable[Any], layout: Layout, names: list[str], notes: list[str]
) -> Iterator[Row]:
    paths = _compile([*layout.texts, *(layout.labels or ())])
    seen: set[str] = set()
    export, n_left_out = None, 0
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise ValueError(f"Record {number} is {record!r:.40}, not an object with named fields.")
        if not record:
            continue
        if not seen and export is None and (export := find_export(record, layout)):
            notes.append(f"Read the records as {export.name}.")
        try:
            fields = record if export is None else export.flatten(record, layout)
        except (AttributeError, TypeError, ValueError) as error:
            raise ValueError(f"Record {number} is not like the first ({error}).") from error
        if fields is None:
            n_left_out += 1
            continue
        fields = {**fields, **_follow(paths, record, fields)}
        names += [name for name in fields if name not in seen]
        seen.update(fields)
        yield number, [fields.get(name) for name in names]
    if export is not None and n_left_out:
        notes.append(f"Left out {counted(n_left_out, 'record')} {export.left_out}.")


def _compile(asked: list[str]) -> dict[str, Any]:
    """Take each name that is a JMESPath expression. A field of that very name comes first."""
    paths = {}
    for name in asked:
        try:
            paths[name] = jmespath.compile(name)
        except JMESPathError:
            continue
    return paths


def _follow(paths: dict[str, Any], record: Fields, fields: Fields) -> Fields:
    found = {name: path.search(record) for name, path in paths.items() if name not in fields}
    return {name: value for name, value in found.items() if value is not None}
