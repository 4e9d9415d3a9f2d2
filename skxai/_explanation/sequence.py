"""The explanations of many documents, and their tables."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, overload

import numpy as np

from skxai._explanation.single import Explanation
from skxai._explanation.top_words import rank_words
from skxai._saved import Versioned, public
from skxai._utils import check_choice, check_count, object_array

if TYPE_CHECKING:
    import pandas as pd

_NOTEBOOK_LIMIT = 20
_FRAME_COLUMNS = "document token start stop score unknown target prediction method".split()


@public("skxai")
class Explanations(Versioned, Sequence[Explanation]):
    """An immutable sequence of :class:`Explanation`.

    Parameters
    ----------
    explanations : iterable of Explanation
        The members, in order.

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.models import make_svm
    >>> X, y = ["good film", "bad film"], ["pos", "neg"]
    >>> explanations = LRPExplainer(make_svm()).fit(X, y).explain(X)
    >>> explanations.to_frame()[["document", "token", "target"]]
       document token target
    0         0  good    pos
    1         0  film    pos
    2         1   bad    neg
    3         1  film    neg
    >>> explanations.top_words(1)[["target", "word", "count"]]
      target  word  count
    0    pos  good      1
    1    neg   bad      1
    """

    def __init__(self, explanations: Iterable[Explanation] = ()) -> None:
        self._items = tuple(explanations)
        for position, item in enumerate(self._items):
            if not isinstance(item, Explanation):
                raise TypeError(
                    f"Item {position} is a {type(item).__name__}, not an Explanation. "
                    "Pass the result of an explainer's explain()."
                )

    @overload
    def __getitem__(self, index: int) -> Explanation: ...
    @overload
    def __getitem__(self, index: slice) -> "Explanations": ...
    def __getitem__(self, index: int | slice) -> "Explanation | Explanations":
        return Explanations(self._items[index]) if isinstance(index, slice) else self._items[index]

    def __iter__(self) -> Iterator[Explanation]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return self._items == other._items if isinstance(other, Explanations) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._items)

    def __repr__(self) -> str:
        lines = [repr(item) for item in self._items[:10]]
        if len(self) > 10:
            lines.append(f"... and {len(self) - 10:,} more")
        return "Explanations([" + "".join(f"\n    {line}," for line in lines) + "\n])"

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each word of each explanation.

        Returns
        -------
        DataFrame of shape (n_words, 9 to 11)
            Columns ``document`` (the position in this sequence), ``token``, ``start``, ``stop``,
            ``score``, ``unknown``, ``target``, ``prediction`` and ``method``. Documents with
            several segments add each word's ``segment``, and sampled scores their ``error``.
        """
        import pandas as pd

        if not self:
            return pd.DataFrame(columns=_FRAME_COLUMNS)
        documents = np.repeat(np.arange(len(self)), [len(why.scores) for why in self])
        starts, stops = np.concatenate([why.offsets for why in self]).T
        of_words = {
            "document": documents,
            "token": [token for why in self for token in why.tokens],
            "start": starts,
            "stop": stops,
            "score": np.concatenate([why.scores for why in self]),
            "unknown": np.concatenate([why.unknown for why in self]),
        }
        frame = pd.DataFrame(of_words)
        for name in ("target", "prediction", "method"):
            values = pd.Series(object_array([getattr(why, name) for why in self])).infer_objects()
            frame[name] = values.array.take(documents)
        if any(why.segments for why in self):
            frame["segment"] = [name for why in self for name in why._word_segments()]
        if any(why.errors is not None for why in self):
            errors = [
                np.zeros(len(why.scores)) if why.errors is None else why.errors for why in self
            ]
            frame["error"] = np.concatenate(errors)
        return frame

    def top_words(self, n: int = 10, *, by: str = "strong") -> "pd.DataFrame":
        """Return the words with the highest scores, for each target class.

        Parameters
        ----------
        n : int, default=10
            How many words to give for each class. For a regressor, the words that move the output
            most in either direction. Entities are grouped by their label, and all answers together.
        by : {"strong", "sum", "mean", "max"}, default="strong"
            How a word's occurrences make one score. ``"strong"`` sums those that have at least a
            third of their document's highest score, of either sign, and multiplies by their share
            of all its occurrences. The plain sum favours common words such as "it", and the mean
            and the strongest occurrence favour rare ones.

        Returns
        -------
        DataFrame of shape (at most n * n_targets, 4)
            Columns ``target``, ``word`` (in lower case), ``score`` and ``count``.
        """
        check_count("n", n)
        check_choice("by", by, ["strong", "sum", "mean", "max"])
        return rank_words(self, n, by)

    def to_html(self, *, shared_scale: bool = False) -> str:
        """Return all heatmaps as one self-contained HTML page.

        Parameters
        ----------
        shared_scale : bool, default=False
            Whether equal scores have equal colours in all heatmaps, so that they can be compared.
            Otherwise each heatmap gives its own strongest word the full colour.

        Returns
        -------
        str
        """
        from skxai.display._internal import render_html

        return render_html(self._items, page=True, shared_scale=shared_scale)

    def _repr_html_(self) -> str:
        from skxai.display._internal import render_html

        return render_html(self._items[:_NOTEBOOK_LIMIT], page=False, total=len(self))
