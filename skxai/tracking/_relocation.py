"""Pointing a store's database at the artifacts that moved with it.

MLflow records the place of every experiment, run and model as an absolute path. Each of these
locations has the form ``HOME/ROOT`` or ``HOME/ROOT/ITEM/artifacts``. HOME is the folder that the
store was in, ROOT is ``artifacts`` or an experiment's id, and ITEM holds a unique id.

The database is compared with the files each time, so a store needs no record of where it has been.
No file is moved, and a location is kept as long as its files are found only there.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from skxai.tracking._database import DATABASE_NAME, connect
from skxai.tracking._runs import local_path

ARTIFACTS_NAME = "artifacts"
# Without this tag, the UI opens on its view for generative models, which shows no runs.
EXPERIMENT_TAG = ("mlflow.experimentKind", "custom_model_development")

# The table, the column, and a condition on the rows that hold a location.
_ITEM_COLUMNS = [
    ("runs", "artifact_uri", "1"),
    ("logged_models", "artifact_location", "1"),
    ("model_versions", "source", "1"),
    ("model_versions", "storage_location", "1"),
    ("trace_tags", "value", "key = 'mlflow.artifactLocation'"),
]
_LOCAL = r"(?P<home>(?:file:|/|[A-Za-z]:[/\\]).*)"
_ROOT = rf"(?:{ARTIFACTS_NAME}|\d+)"
_ITEM = r"(?:models/m-|traces/(?:tr-)?)?[0-9a-f]{32}"
_EXPERIMENT_LOCATION = re.compile(rf"{_LOCAL}/(?P<inside>{_ROOT})(?P<rest>/?)")
_ITEM_LOCATION = re.compile(rf"{_LOCAL}/(?P<inside>{_ROOT}/{_ITEM}/artifacts)(?P<rest>/.*)?")


class Location(NamedTuple):
    """A local path in one cell of the database."""

    table: str
    column: str
    row: int
    recorded: str
    home: Path
    inside: str  # the path from the home to the folder of artifacts
    rest: str  # a registered model may name something further down

    def under(self, home: Path) -> str:
        """Return the URI of the same place in another home."""
        return (home / self.inside).as_uri() + self.rest


Relocations = list[tuple[Location, str]]


def plan_relocation(database: Path, folder: Path) -> Relocations:
    """Return each location that is out of date for a store in `folder`, with its new value."""
    with connect(database) as connection:
        experiments = _experiment_locations(connection)
        skxai_homes = _skxai_homes(connection)
        items = [
            location
            for table, column, condition in _ITEM_COLUMNS
            for location in _read(connection, table, column, condition, _ITEM_LOCATION)
            if location.home != folder
        ]

    # A folder was this store's home if its files are here now, or if skxai made an experiment in
    # it and it has since been moved away or is the original of this copy.
    former_homes = {item.home for item in items if _exists(folder / item.inside)}
    for home in skxai_homes - {folder}:
        if not _exists(home / ARTIFACTS_NAME) or _exists(home / DATABASE_NAME):
            former_homes.add(home)

    changes = []
    for item in items:
        if new_home := _new_home(item, folder, former_homes):
            changes.append((item, item.under(new_home)))
    for experiment in experiments:
        # MLflow's default is mlruns/ID under the working directory of that moment.
        has_default = experiment.home.name == "mlruns" and experiment.inside.isdigit()
        is_stray = has_default and not experiment.home.is_relative_to(folder)
        if is_stray or experiment.home in former_homes:
            changes.append((experiment, experiment.under(folder)))
    return changes


def relocate(database: Path, changes: Relocations) -> None:
    """Write all the new locations in one transaction, or none of them."""
    with connect(database) as connection, connection:
        for location, new_value in changes:
            # A cell that another process has changed in the meantime is left as it is.
            connection.execute(
                f"UPDATE {location.table} SET {location.column} = ? "
                f"WHERE rowid = ? AND {location.column} = ?",
                (new_value, location.row, location.recorded),
            )


def has_skxai_experiment(database: Path) -> bool:
    """Tell whether `use_store` made one of the database's experiments."""
    with connect(database) as connection:
        return bool(_skxai_homes(connection))


def misplaced_database(folder: Path) -> Path | None:
    """Return the database that holds this store's runs, if it lies outside the folder.

    Under SQLAlchemy 2.0, the first release wrote to the %-escaped spelling of the path, such as
    ``caf%C3%A9/mlruns``, and left a database without runs in the folder itself.
    """
    database = folder / DATABASE_NAME
    misplaced = Path(quote(database.as_posix(), safe="/: ", errors="surrogateescape"))
    if misplaced == database or not _exists(misplaced):
        return None
    with connect(database) as connection:
        is_unused = len(_rows(connection, "experiments", "name")) <= 1
        is_unused = is_unused and not _rows(connection, "runs", "run_uuid")
        is_unused = is_unused and not _rows(connection, "registered_models", "name")
    if not is_unused:
        return None
    with connect(misplaced) as connection:
        return misplaced if folder in _skxai_homes(connection) else None


def _new_home(item: Location, folder: Path, former_homes: set[Path]) -> Path | None:
    """Return where the files of a run or model belong now, or None to keep its location."""
    if _exists(folder / item.inside):
        return folder
    # Artifacts that lay beside the store have moved with it if their project's folder moved.
    for former_home in sorted(former_homes - {item.home}):
        if former_home.anchor == item.home.anchor:
            beside = Path(os.path.normpath(folder / os.path.relpath(item.home, former_home)))
            if beside != item.home and _exists(beside / item.inside):
                return beside
    # A run without artifacts has no folder in either place.
    if item.home in former_homes and not _exists(item.home / item.inside):
        return folder
    return None


def _experiment_locations(connection: sqlite3.Connection, condition: str = "1") -> list[Location]:
    return list(
        _read(connection, "experiments", "artifact_location", condition, _EXPERIMENT_LOCATION)
    )


def _skxai_homes(connection: sqlite3.Connection) -> set[Path]:
    """Return the folders in which `use_store` has placed experiments."""
    key, value = EXPERIMENT_TAG
    is_tagged = (
        "experiment_id IN "
        f"(SELECT experiment_id FROM experiment_tags WHERE key = '{key}' AND value = '{value}')"
    )
    return {
        location.home
        for location in _experiment_locations(connection, is_tagged)
        if location.inside == ARTIFACTS_NAME and location.recorded.startswith("file:")
    }


def _read(
    connection: sqlite3.Connection, table: str, column: str, condition: str, form: re.Pattern[str]
) -> Iterator[Location]:
    """Yield the locations in a column that have this form."""
    homes: dict[str, Path] = {}  # many rows share a few homes
    for row, recorded in _rows(connection, table, column, condition):
        if recorded and (match := form.fullmatch(recorded)):
            if match["home"] not in homes:
                homes[match["home"]] = local_path(match["home"])
            home, rest = homes[match["home"]], match["rest"] or ""
            yield Location(table, column, row, recorded, home, match["inside"], rest)


def _rows(
    connection: sqlite3.Connection, table: str, column: str, condition: str = "1"
) -> list[tuple[int, str | None]]:
    """Return (rowid, value) pairs. An older MLflow may lack the table or the column."""
    columns = [description[1] for description in connection.execute(f"PRAGMA table_info({table})")]
    if column not in columns:
        return []
    return connection.execute(f"SELECT rowid, {column} FROM {table} WHERE {condition}").fetchall()


def _exists(path: Path) -> bool:
    # Path.exists raises for a folder that may not be entered, such as another user's home.
    return os.path.exists(path)  # noqa: PTH110
