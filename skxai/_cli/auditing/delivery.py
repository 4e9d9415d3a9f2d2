"""Where the result of an audit goes: a page, JSON, and an MLflow store."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skxai._cli.output import say
from skxai._cli.writing import check_outputs, write_csv, write_json
from skxai._utils import replacing
from skxai.display._internal import save_page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Delivery:
    """The outputs of one command on one file."""

    file: Path
    output: Path | None
    json_path: Path | None
    store: str | None
    experiment: str | None

    @classmethod
    def take(
        cls, settings: dict[str, Any], inputs: Iterable[Any], *, has_table: bool = False
    ) -> "Delivery":
        """Take its options out of `settings`, and refuse at once what could not be written."""
        names = "output", "json_path", "store", "experiment"
        delivery = cls(settings["file"], *(settings.pop(name, None) for name in names))
        inputs = [delivery.file, *inputs]
        check_outputs(delivery.output, delivery.json_path, inputs, has_table=has_table)
        if delivery.store is not None:
            from skxai import tracking

            experiment = delivery.experiment or delivery.file.resolve().name
            tracking.use_store(delivery.store, experiment=experiment)
        return delivery

    def send(
        self, command: str, result: dict[str, Any], page: str, table: "pd.DataFrame | None" = None
    ) -> None:
        """Write the files, and log to the store."""
        result = {"command": command, "file": str(self.file), **result}
        for path in dict.fromkeys(filter(None, (self.output, self.json_path))):
            if path == self.json_path or path.suffix.lower() == ".json":
                write_json(result, path)
            elif table is not None and path.suffix.lower() == ".csv":
                with replacing(path) as draft:
                    write_csv(list(table), table.itertuples(index=False), draft)
            else:
                save_page(page, path)
            say(f"Wrote {path}.")
        if self.store is not None:
            from skxai.tracking._internal import log_audit

            say(f"Logged to {self.store} as the run {log_audit(result, page)}.")


def records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """Turn rows into plain values, with None for NaN."""
    return json.loads(table.to_json(orient="records", default_handler=str))
