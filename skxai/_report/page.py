"""Putting the sections and the browser's data on one page."""

import base64
import zlib
from importlib import resources

from markupsafe import Markup

from skxai._report import figures
from skxai._report.browser import STEPS, as_json, browser_data
from skxai._report.findings import Findings
from skxai.display import _heatmap
from skxai.display._axes import COLOURS
from skxai.display._html import make_environment, writable

_MAX_BYTES = 9_500_000


def render_page(models: list[Findings], title: str) -> str:
    """Return the page. The browser gets the bytes that the other sections leave."""
    files = resources.files(__package__)
    script, style = (files.joinpath(f"report.{end}").read_text("utf-8") for end in ("js", "css"))
    template = make_environment(__package__).get_template("report.html")
    page = template.render(
        models=models, title=title, figures=figures, colours=COLOURS, style=Markup(style)
    )
    page = writable(page)
    share = (_MAX_BYTES - len(page.encode()) - len(script)) * 3 // 4 // len(models)
    data = {
        "models": [browser_data(model, share) for model in models],
        "steps": STEPS,
        "opacity": _heatmap.MAX_OPACITY,
        "hues": {"for": _heatmap.FOR, "against": _heatmap.AGAINST, "unsigned": _heatmap.UNSIGNED},
        "marks": _heatmap.MARKS,
        "colours": COLOURS,
    }
    # In base 64, no text of the user's can end the element or start another.
    packed = base64.b64encode(zlib.compress(as_json(data))).decode()
    page += f'\n<script type="text/plain" id="data">{packed}</script>'
    return f"{page}\n<script>{script}</script>\n"
