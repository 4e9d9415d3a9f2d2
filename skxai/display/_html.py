"""Heatmaps as HTML that needs no script, font or other file."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import resources
from typing import ClassVar

import jinja2
from markupsafe import Markup, escape

from skxai._explanation import Explanation
from skxai._utils import replacing
from skxai.display._heatmap import Heatmap, on_one_scale
from skxai.display._pieces import MARKS


def render_html(
    explanations: Sequence[Explanation], *, page: bool, total: int = 0, shared_scale: bool = False
) -> str:
    """Return a whole page, or a fragment for a notebook that says if it shows less than `total`."""
    heatmaps = on_one_scale(explanations) if shared_scale else map(Heatmap, explanations)
    shown = len(explanations)
    return writable(_template().render(heatmaps=heatmaps, page=page, shown=shown, total=total))


def stream_html(heatmaps: Iterable[Heatmap]) -> Iterator[str]:
    """Yield a whole page piece by piece."""
    return _template().generate(heatmaps=heatmaps, page=True, shown=0, total=0)


def writable(html: str) -> str:
    """Escape half a surrogate pair, as in a cut-off emoji, which no file could hold."""
    return html.encode(errors="xmlcharrefreplace").decode()


def read_web_file(package: str, name: str) -> str:
    """Read a script or a style sheet from a package's folder `web`."""
    return resources.files(package).joinpath("web", name).read_text("utf-8")


def page_style() -> Markup:
    """Return the styles that all pages share."""
    return Markup(read_web_file("skxai.display", "page.css"))


def save_page(html: str, path: str | os.PathLike[str]) -> None:
    """Write a page. A file that is there stays whole until the new one is complete."""
    with replacing(path) as draft:
        draft.write_bytes(html.encode())


class Page:
    """A result that holds its own page, which a notebook shows."""

    _html: str
    _frame_title: ClassVar[str]

    def to_html(self) -> str:
        """Return the result as one self-contained page."""
        return self._html

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page. A file that is there stays whole until the new one is complete."""
        save_page(self._html, path)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return (
            f'<iframe title="{self._frame_title}" sandbox="allow-scripts" style="width:100%;'
            f'height:720px;border:0" srcdoc="{escape(self._html)}"></iframe>'
        )


def make_environment(package: str) -> jinja2.Environment:
    """Return an escaping environment for a package's templates, and for those of `display`."""
    loaders = [jinja2.PackageLoader(name, ".") for name in (package, "skxai.display")]
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )


@cache
def _template() -> jinja2.Template:
    environment = make_environment("skxai.display")
    environment.globals.update(rgba=_rgba, marks=MARKS)
    environment.filters["verbatim"] = _verbatim
    return environment.get_template("web/heatmaps.html")


def _rgba(heatmap: Heatmap, score: float) -> str:
    red, green, blue = heatmap.colour(score)
    return f"rgba({red},{green},{blue},{heatmap.opacity(score):.2f})"


def _verbatim(text: str) -> Markup:
    """Escape text, including the carriage returns that a browser would drop."""
    return escape(text).replace("\r", Markup("&#13;"))
