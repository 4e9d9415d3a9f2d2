"""Putting the sections and the browser's data on one page."""

import base64
import json
from collections.abc import Iterable
from importlib import resources
from typing import Any

from markupsafe import Markup

from skxai._explainers import protocol
from skxai._report import figures
from skxai._report.answers import answers
from skxai._report.browser import packed_data
from skxai._report.findings import Findings
from skxai._report.leaning import leanings
from skxai._report.views import STEPS
from skxai.display import _heatmap
from skxai.display._axes import COLOURS
from skxai.display._html import make_environment, page_style, writable

_MAX_BYTES = 9_500_000
_SCRIPTS = "dom", "state", "heatmap", "document", "browser", "plots", "start"


class DocumentSets:
    """The sets of documents that the page counts, so that a button can open each."""

    def __init__(self) -> None:
        self.listed: list[dict[str, Any]] = []

    def add(self, title: str, rows: Iterable[int]) -> int:
        """Note a set, and return its number."""
        self.listed.append({"title": title, "rows": sorted(map(int, rows))})
        return len(self.listed) - 1


def render_page(models: list[Findings], title: str) -> str:
    """Return the page. The browser gets the bytes that the other sections leave."""
    sets = [DocumentSets() for _ in models]
    environment = make_environment(__package__)
    environment.globals.update(figures=figures, colours=COLOURS, describe=protocol.description_of)
    environment.globals.update(answers=answers, leanings=leanings)
    style = page_style() + Markup(_read("report.css"))
    template = environment.get_template("web/report.html")
    page = writable(template.render(models=models, sets=sets, title=title, style=style))
    settings = {
        "steps": STEPS,
        "opacity": _heatmap.MAX_OPACITY,
        "hues": {"for": _heatmap.FOR, "against": _heatmap.AGAINST, "unsigned": _heatmap.UNSIGNED},
        "marks": _heatmap.MARKS,
        "colours": COLOURS,
    }
    code = "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    script = f'\n<script>"use strict";\nconst settings = {json.dumps(settings)};\n{code}</script>\n'
    share = ((_MAX_BYTES - len(page.encode()) - len(script.encode())) // len(models) - 60) * 3 // 4
    for model, own in zip(models, sets, strict=True):
        # In base 64, no text of the user's can end the element or start another.
        packed = base64.b64encode(packed_data(model, own.listed, share)).decode()
        page += f'\n<script type="text/plain" class="data">{packed}</script>'
    return page + script


def _read(name: str) -> str:
    return resources.files(__package__).joinpath("web", name).read_text("utf-8")
