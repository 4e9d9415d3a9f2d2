"""Logging the result of a command as a run of its own."""

from pathlib import Path
from typing import Any

import mlflow

from skxai._citations import CitedAnswer
from skxai._utils import shorten
from skxai.tracking._results import log_report
from skxai.tracking._runs import (
    as_markdown,
    describe_run,
    safe_key,
    start_run,
    write,
)


def log_audit(result: dict[str, Any], page: str) -> str:
    """Log the result of a command as a run of its own, and return the run's name."""
    command = result["command"]
    name = f"{command} of {Path(result.get('model', result['file'])).name}"
    with start_run(name, None, dataset=Path(result["file"]).name):
        params = {key: result.get(key) for key in ("model", "baseline", "old_file", "n_documents")}
        write(
            params={key: value for key, value in params.items() if value}, metrics=result["figures"]
        )
        tests = result.get("tests", [])
        if "passed" in result:
            verdict = {True: "passed", False: "failed", None: "not tested"}[result["passed"]]
            statuses = {f"check.{safe_key(test['test'])}": test["status"] for test in tests}
            mlflow.set_tags({"check": verdict, **statuses})
        lines = [
            f"- **{as_markdown(test['test'])}**, {test['status']}: {as_markdown(test['reason'])}"
            for test in tests
        ]
        place = f"The page is `{command}.html`, under Artifacts."
        describe_run("\n\n".join([as_markdown(result["summary"]), place, "\n".join(lines)]).strip())
        mlflow.log_dict(result, f"{command}.json")
        mlflow.log_text(page, f"{command}.html")
    return name


def log_citations(cited: CitedAnswer, record: dict[str, Any]) -> str:
    """Log the result of the command `cite` as a run of its own, and return the run's name."""
    name = f"cite: {shorten(cited.question, 60)}"
    n_unsourced = sum(not claim.from_sources for claim in cited.claims)
    with start_run(name, None):
        metrics = {"n_claims": len(cited.claims), "n_claims_not_from_sources": n_unsourced}
        write(params={"model": cited.model}, metrics=metrics)
        describe_run(f"{as_markdown(cited.answer)}\n\nThe page is `cite.html`, under Artifacts.")
        mlflow.log_dict(record, "cite.json")
        log_report(cited, name="cite")
    return name
