"""Filling the templates of the audit's pages."""

from typing import Any

from skxai._tasks import describe_prediction
from skxai._text import Parts
from skxai._utils import shorten
from skxai.display._internal import (
    DocumentSets,
    compressed,
    data_element,
    interactive_style,
    list_entry,
    make_environment,
    script_element,
    writable,
)

MOST_LISTED = 10_000  # documents
_LISTED_CHARACTERS = 8_000_000  # in all of them together


def render(template: str, **values: Any) -> str:
    """Fill a template that extends layout.html."""
    environment = make_environment("skxai.audit")
    environment.globals.update(describe=describe, shorten=shorten)
    style = interactive_style("skxai.audit", "audit.css")
    return writable(environment.get_template(f"web/{template}").render(style=style, **values))


def render_with_list(name: str, documents: list[dict[str, Any]], /, **values: Any) -> str:
    """Fill a template that has a list of documents, and add its data and its script."""
    sets = DocumentSets()
    page = render(f"{name}.html", sets=sets, n_listed=len(documents), **values)
    data = compressed({"documents": documents, "sets": sets.listed})
    return page + data_element(data) + script_element("skxai.audit", [f"{name}.js"])


def listed_text(name: str, parts: Parts, n_documents: int) -> dict[str, Any]:
    """Return a document's entry, with as much text as each of that many documents has room for."""
    return list_entry(name, parts, _LISTED_CHARACTERS // n_documents)


def describe(prediction: Any) -> str:
    """Write a label, several labels or a number."""
    return describe_prediction(prediction, is_number=isinstance(prediction, float))
