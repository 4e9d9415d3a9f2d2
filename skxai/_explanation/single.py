"""The explanation of one document, as plain data."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skxai._saved import Versioned, public
from skxai._tasks import Span
from skxai._utils import Array, span_sums

if TYPE_CHECKING:
    import pandas as pd


@public("skxai")
class Phrase(NamedTuple):
    """Consecutive words that act together.

    Attributes
    ----------
    start, stop : int
        The words are ``tokens[start:stop]`` of the explanation.
    score : float
        The effect of the phrase, in the explanation's unit.
    text : str
        The phrase as it stands in the document.

    Examples
    --------
    >>> from skxai import Phrase
    >>> Phrase(start=1, stop=3, score=42.0, text="bad movie").text
    'bad movie'
    """

    start: int
    stop: int
    score: float
    text: str


@public("skxai")
class Deletion(NamedTuple):
    """Words that were really deleted from a text, and what the model then said.

    Attributes
    ----------
    start, stop : int
        The words are ``tokens[start:stop]`` of the explanation.
    text : str
        The words as they stand in the document.
    effect : float
        How far the explanation's ``value`` falls without them or, for a contrast with several
        classes, the target's log-odds. It is infinite if they are the whole of the entity or the
        extracted answer that is explained.
    prediction : label, tuple, float, Span or None
        What the model predicts without them. Spans keep their places in the original text. It is
        None for a generative model, which scores its old answer and does not write a new one.

    Examples
    --------
    >>> from skxai import Deletion
    >>> Deletion(start=0, stop=1, text="Not", effect=3.2, prediction="negative").prediction
    'negative'
    """

    start: int
    stop: int
    text: str
    effect: float
    prediction: Any


@public("skxai")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation(Versioned):
    """Why a model gave one output for one document. Immutable; a heatmap in a notebook.

    Attributes
    ----------
    text : str
        The original document. Several segments are joined by line breaks.
    segments : tuple of (name, start, stop)
        The position of each segment in `text`, in characters; empty for a single text. A name is
        that of a column, or a position in a tuple.
    offsets : ndarray of shape (n_words, 2)
        Where each word that the model saw starts and stops in `text`.
    tokens : tuple of str
        The slices of `text` that `offsets` give.
    scores : ndarray of shape (n_words,)
        One score for each word.
    errors : ndarray of shape (n_words,) or None
        The standard error of each score, if the scores were estimated from a sample.
    signed : bool
        If true, a positive score supports the target, or raises a regressor's output.
        If false, scores only say how much a word matters.
    phrases : tuple of Phrase
        Disjoint phrases in reading order: those of Exclusion-Inclusion, or those that a
        counterfactual removes.
    deletions : tuple of Deletion
        The words that were deleted from the text one at a time, to check the scores, in reading
        order. It is empty unless the method makes that check, as :func:`explain` does.
    spans : ndarray of shape (n_spans, 2) or None
        Every span [start, stop) of words that Exclusion-Inclusion scored.
    span_scores : ndarray of shape (n_spans,) or None
        The effect of each of those spans.
    target : label, Span or None
        The class or span explained. It is None for a regressor, and if no span was found.
    classes : tuple of labels
        The classes of which the model chooses one, in its order; empty for any other model.
    contrastive : bool
        Whether the scores are of the difference between the target's output and other classes'.
    against : label or None
        The one class that it is contrasted with; None for all the others, or for no contrast.
    prediction : label, tuple, float, Span or str
        What the model predicts for the whole text. A multi-label model gives a tuple of labels and
        a tagger one of spans, which may be empty. A generative model gives its answer.
    likeliest : tuple of (label, float)
        The predicted classes, then the runner-up, and then the target if it is neither, each with
        the model's output. Of spans, it has only the target and `against`. It is empty for a
        regressor, a generative model, and a model that gives only labels.
    likeliest_unit : str
        What those outputs are: ``"probability"``, or a score such as ``"margin"``.
    value : float
        The model output that the scores refer to.
    residual : float or None
        The part of `value` that reached no word, for a method that divides it among the words.
    conserved : bool
        Whether `residual` is the unexplained share of `value`. It is not for LRP through attention,
        whose rules give much to biases and positions, nor for an average over masks.
    unknown : ndarray of bool, of shape (n_words,)
        The words that are not in the model's vocabulary.
    masked : ndarray of bool, of shape (n_words,), or None
        The words that the importance step of Exclusion-Inclusion set aside, if it ran.
    truncated : bool
        Whether the text was too long for the model to read all of it.
    unread : tuple of (start, stop)
        The characters that truncation left out, and each gap between two words in which a
        ``TermRemover`` cut something.
    method, unit : str
        What made the scores, and what they are measured in.
    algorithm : str or None
        For Exclusion-Inclusion, ``"brute"`` or the name of the fast path that ran.
    is_counterfactual : bool
        Whether this is the result of a search for words whose removal changes the prediction.
    optimises_deletion : bool
        Whether the method deletes words in the order of its own scores. That gives it an edge in
        the metrics of faithfulness, which do the same.
    counterfactual : label, tuple of labels, float or None
        What the model then predicts for the text without `phrases`, or None if no removal was
        found. Spans keep their places in the original text.
    threshold : float or None
        What a regressor's counterfactual had to pass.
    note : str
        A caveat that a reader of these scores needs, or "". Heatmaps show it.

    Examples
    --------
    >>> from skxai import Explanation
    >>> why = Explanation(
    ...     text="Not bad!", offsets=[[0, 3], [4, 7]], scores=[0.5, -0.2], target="pos",
    ...     prediction="pos", value=0.3, method="LRP", unit="margin",
    ... )
    >>> why.tokens
    ('Not', 'bad')
    >>> why
    <Explanation of 'pos' by LRP: 'Not' +0.5, 'bad' -0.2>
    """

    text: str
    offsets: Array
    scores: Array
    target: Any
    prediction: Any
    value: float
    method: str
    unit: str
    signed: bool = True
    phrases: tuple[Phrase, ...] = ()
    spans: Array | None = None
    span_scores: Array | None = None
    residual: float | None = None
    unknown: Array = None  # type: ignore[assignment]  # None stands for "no word"
    masked: Array | None = None
    truncated: bool = False
    algorithm: str | None = None
    contrastive: bool = False
    against: Any = None
    counterfactual: Any = None
    threshold: float | None = None
    segments: tuple[tuple[Hashable, int, int], ...] = ()
    unread: tuple[tuple[int, int], ...] = ()
    is_counterfactual: bool = False
    note: str = ""
    conserved: bool = True
    errors: Array | None = None
    likeliest: tuple[tuple[Any, float], ...] = ()
    likeliest_unit: str = ""
    optimises_deletion: bool = False
    deletions: tuple[Deletion, ...] = ()
    # It says nothing of the document, and an explanation from an older release lacks it.
    classes: tuple[Any, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        state = vars(self)
        if self.unknown is None:
            state["unknown"] = np.zeros(len(self.scores))
        for name in ("phrases", "deletions", "classes"):
            state[name] = tuple(getattr(self, name))
        for name, dtype, shape in _ARRAYS:
            if state[name] is not None:
                state[name] = np.array(state[name], dtype=dtype).reshape(shape)
                state[name].flags.writeable = False
        if not len(self.offsets) == len(self.scores) == len(self.unknown):
            raise ValueError(
                "offsets, scores and unknown need one entry for each word, but have "
                f"{len(self.offsets)}, {len(self.scores)} and {len(self.unknown)}."
            )
        state["segments"] = tuple(map(tuple, self.segments))
        state["is_counterfactual"] = self.is_counterfactual or self.counterfactual is not None
        state["optimises_deletion"] = self.optimises_deletion or self.is_counterfactual
        after_last_word = int(self.offsets[:, 1].max(initial=0)), len(self.text)
        unread = tuple(map(tuple, self.unread)) or (after_last_word,)
        state["unread"] = unread if self.truncated or self.unread else ()

    @property
    def tokens(self) -> tuple[str, ...]:
        """The words, as they stand in the text."""
        return tuple(self.text[start:stop] for start, stop in self.offsets.tolist())

    def interactions(self) -> "pd.DataFrame":
        """Compare each span's effect with the sum of its single words' effects.

        Where the two differ, the words act together, as in "not good". It needs a result of
        :class:`EIExplainer` on words, best with ``response="score"``: a probability saturates, and
        that alone looks like an interaction.

        Returns
        -------
        DataFrame of shape (n_spans, 6)
            For each span of several words that was scored: ``start``, ``stop``, ``text``,
            ``score``, ``sum_of_words``, and the first minus the second as ``interaction``. The
            largest interaction for its number of words comes first.
        """
        import pandas as pd

        if not self._has_word_effects():
            raise ValueError(
                f"Interactions need the effects of spans and of their words, which {self.method} "
                "does not give. Use EIExplainer with granularity='word', and no guided search."
            )
        spans, scores, sums = self._interactions()
        texts = [self._excerpt(*span) for span in spans.tolist()]
        columns = {"start": spans[:, 0], "stop": spans[:, 1], "text": texts, "score": scores}
        return pd.DataFrame({**columns, "sum_of_words": sums, "interaction": scores - sums})

    @property
    def _is_of_spans(self) -> bool:
        """Whether the model gives entities, an extracted answer or a generated one."""
        if self.target is None:
            return isinstance(self.prediction, tuple | Span | str)
        return isinstance(self.target, Span)

    def _has_word_effects(self) -> bool:
        """Tell whether spans were scored, and among them each single word."""
        if self.spans is None or self.span_scores is None:
            return False
        return np.sum(np.diff(self.spans) == 1) == len(self.scores)

    def _interactions(self) -> tuple[Array, Array, Array]:
        """Return the spans of several words, their effects, and the sums of their words'."""
        assert self.spans is not None
        assert self.span_scores is not None
        is_single = np.diff(self.spans)[:, 0] == 1
        of_words = np.zeros(len(self.scores))
        of_words[self.spans[is_single, 0]] = self.span_scores[is_single]
        spans, scores = self.spans[~is_single], self.span_scores[~is_single]
        sums = span_sums(of_words, spans)
        order = np.argsort(-np.abs(scores - sums) / np.diff(spans)[:, 0], kind="stable")
        return spans[order], scores[order], sums[order]

    @property
    def _parts(self) -> tuple[str, ...]:
        """The text of each segment; none for a single text."""
        return tuple(self.text[start:stop] for _, start, stop in self.segments)

    def _excerpt(self, start: int, stop: int) -> str:
        return self.text[self.offsets[start, 0] : self.offsets[stop - 1, 1]]

    def _word_segments(self) -> list[Hashable]:
        """Return the name of each word's segment, or None for each word of a single text."""
        names = [None, *(name for name, _, _ in self.segments)]
        starts = [start for _, start, _ in self.segments]
        return [names[index] for index in np.searchsorted(starts, self.offsets[:, 0], "right")]

    def to_html(self) -> str:
        """Return the heatmap as a self-contained HTML page."""
        from skxai.display._internal import render_html

        return render_html([self], page=True)

    def _repr_html_(self) -> str:
        from skxai.display._internal import render_html

        return render_html([self], page=False)

    def __repr__(self) -> str:
        from skxai.display._internal import summarise

        return summarise(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Explanation):
            return NotImplemented
        names = [member.name for member in fields(self) if member.compare]
        pairs = ((getattr(self, name), getattr(other, name)) for name in names)
        return all(
            np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else ours == theirs
            for ours, theirs in pairs
        )

    def __hash__(self) -> int:
        return hash((self.text, self.method, self.target))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickled arrays are writeable again.
        super().__setstate__(state)
        self.__post_init__()


_ARRAYS: list[tuple[str, type, tuple[int, ...]]] = [
    ("offsets", np.int64, (-1, 2)),
    ("scores", np.float64, (-1,)),
    ("errors", np.float64, (-1,)),
    ("spans", np.int64, (-1, 2)),
    ("span_scores", np.float64, (-1,)),
    ("unknown", bool, (-1,)),
    ("masked", bool, (-1,)),
]
