"""Heatmaps as HTML that needs no script, font or other file."""

from collections.abc import Sequence
from functools import cache

import jinja2
from markupsafe import Markup, escape

from skxai._explanation import Explanation
from skxai.display._heatmap import MARKS, Heatmap


def render_html(explanations: Sequence[Explanation], *, page: bool, total: int = 0) -> str:
    """Return a whole page, or a fragment for a notebook that says if it shows less than `total`."""
    heatmaps = [Heatmap.of(why) for why in explanations]
    html = _template().render(heatmaps=heatmaps, page=page, total=total, marks=MARKS)
    # Half a surrogate pair, as in a cut-off emoji, could not be written to a file.
    return html.encode(errors="xmlcharrefreplace").decode()


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("skxai.display", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals["rgba"] = _rgba
    environment.filters["verbatim"] = _verbatim
    return environment.get_template("heatmaps.html")


def _rgba(heatmap: Heatmap, score: float) -> str:
    red, green, blue = heatmap.colour(score)
    return f"rgba({red},{green},{blue},{heatmap.opacity(score):.2f})"


def _verbatim(text: str) -> Markup:
    """Escape text, including the carriage returns that a browser would drop."""
    return escape(text).replace("\r", Markup("&#13;"))
