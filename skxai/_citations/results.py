"""The result of `cite`, as plain data."""

import os
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from skxai._saved import Versioned, public

if TYPE_CHECKING:
    import pandas as pd


@public("skxai")
@dataclass(frozen=True)
class Citation(Versioned):
    """A sentence of a source that a claim came from.

    Attributes
    ----------
    source : int or name
        The source's position in the list, or its key in the mapping.
    start, stop : int
        The sentence's place in that source, in characters.
    text : str
        The sentence, with its closing punctuation.
    effect : float
        The measured fall of the claim's log-probability without all sentences of the group.
    group : int
        Citations of one claim that can stand in for one another share this number, which counts
        from 0.

    Examples
    --------
    >>> from skxai import Citation
    >>> Citation("wiki", 0, 18, "It opened in 1932.", effect=9.4, group=0).source
    'wiki'
    """

    source: Hashable
    start: int
    stop: int
    text: str
    effect: float
    group: int


@public("skxai")
@dataclass(frozen=True)
class Claim(Versioned):
    """One sentence of an answer.

    Attributes
    ----------
    text : str
        The sentence.
    start, stop : int
        Its place in the answer, in characters.
    from_sources : bool
        Whether the model needed the sources for it. If not, it rests on the model's memory, on the
        question, or on the claims before it.
    citations : tuple of Citation
        The strongest first. It can be empty although the claim needs the sources, if no sentences
        were found to account for that.
    effect : float
        The measured fall of its log-probability without all sources.
    may_repeat : bool
        Whether the claim would need the sources if it stood alone, but not after the earlier
        claims. That is true of a summary of those claims, and also of an invented statement about
        something that they name.

    Examples
    --------
    >>> from skxai import Claim
    >>> Claim("It is red.", 0, 10, from_sources=False, citations=(), effect=0.3).from_sources
    False
    """

    text: str
    start: int
    stop: int
    from_sources: bool
    citations: tuple[Citation, ...]
    effect: float
    may_repeat: bool = False


@public("skxai")
@dataclass(frozen=True, repr=False, kw_only=True)
class CitedAnswer(Versioned):
    """An answer with the citations of each claim. It is a page in a notebook.

    A citation says what the model used. It does not say that the claim is true.

    Attributes
    ----------
    question, answer : str
        What was asked, and what was answered.
    sources : tuple of (name, str)
        Each source under its position or name.
    claims : tuple of Claim
        One for each sentence of the answer.
    ranking : tuple of (name, start, stop)
        All sentences of the sources, first the one that the whole answer needs most. The order is
        estimated, and only that of the first three may also have been measured.
    model : str
        The name of the model whose log-probabilities were measured.
    is_own_answer : bool
        False if the answer was given to `cite`. The citations are then that model's reading of it.
    n_evaluations : int
        The passes through the model, apart from generating the answer.
    note : str
        Any caveats that a reader needs, or "".

    Examples
    --------
    >>> from skxai import CitedAnswer, Claim
    >>> claim = Claim("It is red.", 0, 10, from_sources=False, citations=(), effect=0.3)
    >>> cited = CitedAnswer(question="Its colour?", answer=claim.text, claims=(claim,))
    >>> cited.to_frame()[["claim_text", "from_sources"]]
       claim_text  from_sources
    0  It is red.         False
    """

    question: str
    answer: str
    claims: tuple[Claim, ...]
    sources: tuple[tuple[Hashable, str], ...] = ()
    ranking: tuple[tuple[Hashable, int, int], ...] = ()
    model: str = ""
    is_own_answer: bool = True
    n_evaluations: int = 0
    note: str = ""

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each citation, and one for each claim that has none.

        Returns
        -------
        DataFrame of shape (n_rows, 9)
            Columns ``claim`` (its position), ``claim_text``, ``from_sources``, and the citation's
            ``source``, ``start``, ``stop``, ``text``, ``effect`` and ``group``.
        """
        import pandas as pd

        rows = [
            {"claim": index, "claim_text": claim.text, "from_sources": claim.from_sources, **cited}
            for index, claim in enumerate(self.claims)
            for cited in list(map(vars, claim.citations)) or [{"source": None, "text": None}]
        ]
        columns = "claim claim_text from_sources source start stop text effect group".split()
        types = {"claim": int, "from_sources": bool, "effect": float}
        counts = dict.fromkeys(["start", "stop", "group"], "Int64")
        return pd.DataFrame(rows, columns=columns, dtype=object).astype({**types, **counts})

    def to_html(self) -> str:
        """Return a self-contained page, on which choosing a claim marks its sentences."""
        from skxai._citations.page import render_html

        return render_html(self, page=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        from skxai.display._internal import save_page

        save_page(self.to_html(), path)

    def _repr_html_(self) -> str:
        from skxai._citations.page import render_html

        return render_html(self, page=False)

    def __repr__(self) -> str:
        from skxai._citations.prose import as_text

        return as_text(self).plain
