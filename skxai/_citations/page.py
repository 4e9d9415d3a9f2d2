"""A cited answer as HTML. Choosing a claim needs no script, so it works in any notebook."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache
from typing import NamedTuple

import jinja2

from skxai._citations import prose
from skxai._citations.results import CitedAnswer
from skxai.display._internal import make_environment, writable


class Stretch(NamedTuple):
    """Some characters of a source."""

    text: str
    number: int = 0  # of a cited sentence, counted from 1
    claims: tuple[int, ...] = ()  # those that cite it


def render_html(cited: CitedAnswer, *, page: bool) -> str:
    """Return a whole page, or a fragment for a notebook."""
    cited_by = defaultdict(list)
    for index, claim in enumerate(cited.claims):
        for citation in claim.citations:
            cited_by[citation.source, citation.start, citation.stop].append(index)
    numbers = {place: number for number, place in enumerate(cited_by, 1)}

    def stretches(name: Hashable, text: str) -> Iterator[Stretch]:
        position = 0
        for start, stop in sorted(place[1:] for place in numbers if place[0] == name):
            place = name, start, stop
            yield Stretch(text[position:start])
            yield Stretch(text[start:stop], numbers[place], tuple(cited_by[place]))
            position = stop
        yield Stretch(text[position:])

    stops = [claim.stop for claim in cited.claims]
    gaps = [
        cited.answer[stop : claim.start]
        for stop, claim in zip(stops, cited.claims[1:], strict=False)
    ]
    sources = [(name, list(stretches(name, text))) for name, text in cited.sources]
    values = {"cited": cited, "gaps": [*gaps, ""], "sources": sources, "numbers": numbers}
    return writable(_template().render(page=page, prose=prose, **values))


@cache
def _template() -> jinja2.Template:
    return make_environment("skxai._citations").get_template("web/cited.html")
