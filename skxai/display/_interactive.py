"""What interactive pages share: their scripts and styles, and the data for a heatmap.

The scripts in `web` keep a page's state, list and search its documents, and draw heatmaps. A page
brings its own template, and the scripts and styles that are particular to it.
"""

import base64
import json
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from markupsafe import Markup

from skxai._explanation import Explanation
from skxai._text import Parts, encodable, join_segments, segment_spans
from skxai.display import _heatmap
from skxai.display._axes import COLOURS
from skxai.display._heatmap import Heatmap
from skxai.display._html import page_style, read_web_file
from skxai.display._pieces import MARKS, word_kinds

STEPS = 999  # scores are sent to a page as integers from -STEPS to STEPS
_OF_VIEW = "flips", "explained"  # the marks that depend on the target
SEGMENT_MARK = " ‖ "  # stands between the segments of a document that is put on one line
_SCRIPTS = "dom.js", "state.js", "search.js", "list.js", "heatmap.js"


class DocumentSets:
    """The sets of documents that a page counts, so that a button can open each."""

    def __init__(self) -> None:
        self.listed: list[dict[str, Any]] = []

    def add(self, title: str, rows: Iterable[int]) -> int:
        """Note a set, and return its number."""
        self.listed.append({"title": title, "rows": sorted(map(int, rows))})
        return len(self.listed) - 1


def interactive_style(package: str, name: str) -> Markup:
    """Return the shared styles, followed by a package's style sheet."""
    sheets = read_web_file("skxai.display", "interactive.css"), read_web_file(package, name)
    return page_style() + Markup("".join(sheets))


def script_element(package: str, names: Iterable[str], nonce: str = "") -> str:
    """Return one element with the shared scripts, followed by those of a package."""
    settings = {
        "steps": STEPS,
        "opacity": _heatmap.MAX_OPACITY,
        "hues": {"for": _heatmap.FOR, "against": _heatmap.AGAINST, "unsigned": _heatmap.UNSIGNED},
        "marks": MARKS,
        "colours": COLOURS,
        "segmentMark": SEGMENT_MARK,
    }
    scripts = [read_web_file("skxai.display", name) for name in _SCRIPTS]
    code = "\n".join(scripts + [read_web_file(package, name) for name in names])
    opening = f'<script nonce="{nonce}">' if nonce else "<script>"
    return f'\n{opening}"use strict";\nconst settings = {json.dumps(settings)};\n{code}</script>\n'


def data_element(compressed_json: bytes) -> str:
    """Embed data for the script `unpack`. In base 64, no user's text can end the element."""
    encoded = base64.b64encode(compressed_json).decode()
    return f'\n<script type="text/plain" class="data">{encoded}</script>'


def as_json(data: Any) -> bytes:
    """Write the data of a page."""
    return json.dumps(data, separators=(",", ":")).encode()


def compressed(data: Any) -> bytes:
    """Return what `data_element` takes."""
    return zlib.compress(as_json(data), 4)


def list_entry(name: str, parts: Parts, limit: int | None = None) -> dict[str, Any]:
    """Return what the list needs of a document, whose text is cut after `limit` characters."""
    text = join_segments(parts)
    entry = {"name": encodable(name), "text": encodable(text[:limit])}
    breaks = {"breaks": [stop for _, stop in segment_spans(parts)[:-1]]} if parts[1:] else {}
    return {**entry, "cut": len(text) > (limit or len(text)), **breaks}


def word_layout(why: Explanation) -> dict[str, Any]:
    """Return where a document's words are, which all of its heatmaps share."""
    return {
        "steps": np.diff(why.offsets.ravel(), prepend=0).tolist(),
        "segments": [(encodable(name), *span) for name, *span in Heatmap(why).segments],
        "unknown": np.flatnonzero(why.unknown).tolist(),
        "unread": why.unread,
    }


def heatmap_view(why: Explanation) -> dict[str, Any]:
    """Return the scores and the legend of one heatmap."""
    heatmap = Heatmap(why)
    scores = heatmap.why.scores  # in the unit that is shown
    return {
        "title": heatmap.title,
        "caption": heatmap.caption,
        "check": heatmap.check,
        "remark": "" if why.is_counterfactual else heatmap.remark,
        "ends": heatmap.end_words,
        "rivals": heatmap.rivals,
        "mirrored": heatmap.is_mirrored,
        "marks": [[word, kind] for word, kind in enumerate(word_kinds(why)) if kind in _OF_VIEW],
        "signed": why.signed,
        "limit": float(f"{heatmap.limit:.4g}"),
        "scores": np.round(scores * STEPS / (heatmap.limit or 1)).astype(int).tolist(),
        "phrases": sorted(phrase[:2] for phrase in heatmap.outlined),
    }
