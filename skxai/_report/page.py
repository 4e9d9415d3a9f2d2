"""Putting the sections and the browser's data on one page."""

from skxai._explainers import protocol
from skxai._report import figures
from skxai._report.answers import answers, subject
from skxai._report.browser import packed_data
from skxai._report.findings import Findings
from skxai._report.reliance import ranked_terms
from skxai.display._internal import (
    COLOURS,
    DocumentSets,
    data_element,
    interactive_style,
    make_environment,
    script_element,
    writable,
)

_MAX_BYTES = 9_500_000
_SCRIPTS = "document.js", "browser.js", "plots.js", "start.js"


def render_page(models: list[Findings], title: str) -> str:
    """Return the page. The browser gets the bytes that the other sections leave."""
    sets = [DocumentSets() for _ in models]
    environment = make_environment(__package__)
    environment.globals.update(figures=figures, colours=COLOURS, describe=protocol.description_of)
    environment.globals.update(answers=answers, subject=subject, ranked_terms=ranked_terms)
    style = interactive_style(__package__, "report.css")
    template = environment.get_template("web/report.html")
    page = writable(template.render(models=models, sets=sets, title=title, style=style))
    script = script_element(__package__, _SCRIPTS)
    n_free = _MAX_BYTES - len(page.encode()) - len(script.encode())
    n_bytes = (n_free // len(models) - 60) * 3 // 4  # less the element's tags, and before base 64
    for model, model_sets in zip(models, sets, strict=True):
        page += data_element(packed_data(model, model_sets.listed, n_bytes))
    return page + script
