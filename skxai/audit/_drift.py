"""Whether new texts differ from old ones, in what, and whether the model relies on that."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skxai._utils import Array, draw_seed, quote, rereadable, shorten
from skxai.audit import _thresholds as at
from skxai.audit._arguments import checked_inputs, checked_model
from skxai.audit._budget import automatic_budget, read_budget, sample_rows
from skxai.audit._linear import fit_ridge, word_vectors
from skxai.audit._probe import Probe
from skxai.audit._statistics import chance_of_as_many
from skxai.audit._traits import MeasuredTrait, Trait, TraitTable, distinct, is_part_of, rows_apart
from skxai.display._internal import listed

if TYPE_CHECKING:
    import pandas as pd

_MOST_DOCUMENTS, _MOST_FOR_TRANSFORMERS, _MOST_CHARACTERS = 10_000, 1000, 5_000_000  # of each set
_N_PHRASES, _N_TRAITS, _N_EXAMPLES, _N_WORDS, _N_NAMED = 1000, 20, 2, 5, 3
_MOST_EDITED = 500  # texts for each trait
_N_SEARCHES = 3  # the traits, the predictions and the wording share the chance of a false alarm


class Difference(NamedTuple):
    """One row of the table."""

    text: str
    kind: str
    segment: Any
    condition: str  # completes "texts with"
    share_old: float
    share_new: float
    suspect: bool
    relied_on: bool = False
    n_tested: int = 0
    n_changed: int = 0
    moved: float = np.nan
    examples: tuple[str, ...] = ()


def find_drift(
    estimator: Any,
    X_old: Any,
    X_new: Any,
    *,
    budget: int | str = "auto",
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> "pd.DataFrame":
    """Find what differs between two sets of texts, and which of that a model relies on.

    It needs no labels. It compares the traits that :func:`find_shortcuts` knows, the predicted
    classes, and the wording as a whole. For two random samples of one source, at most one search in
    fifty reports a difference. Of each set it reads up to 10,000 texts, or 1,000 for a transformer.

    Parameters
    ----------
    estimator : estimator
        The fitted model, from raw text to prediction.
    X_old : iterable of str, of length n_old
        The texts to compare with, such as the test set. A model is surer of its training texts, so
        with those the predictions may differ for no other reason.
    X_new : iterable of str, of length n_new
        The texts that the model meets now.
    budget : "auto" or int, default="auto"
        The maximum number of edited texts that the model evaluates.
    n_jobs : int or None, default=None
        The number of joblib workers that run the model. It does not change the result.
    random_state : int, RandomState instance or None, default=0
        Seeds the samples.

    Returns
    -------
    DataFrame of shape (n_differences, 12)
        What differs beyond chance, first what moves the predictions most. ``attrs["summary"]``
        gives the verdict.

        - ``text``, ``kind`` and ``segment`` name a trait as :func:`find_shortcuts` does. The kind
          ``"prediction"`` is a predicted class. ``<wording>`` stands for the texts that a
          classifier of old and new takes for new ones.
        - ``condition`` says in words what those texts have.
        - ``share_old`` and ``share_new`` are their shares of each set.
        - ``suspect`` is true if the shares differ by two percentage points or more, or the model
          relies on the trait.
        - ``relied_on`` is true if undoing the difference changes predictions. It did so in
          ``n_changed`` of ``n_tested`` texts.
        - ``moved`` estimates the share of all predictions that the difference changes.
        - ``examples`` quotes up to two texts.

    Examples
    --------
    >>> from skxai.audit import find_drift
    >>> from skxai.datasets import make_reviews
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(900, random_state=0)  # generated
    >>> svm = make_svm().fit(reviews.data[:300], reviews.target[:300])
    >>> old, new = reviews.data[300:600], reviews.data[600:]
    >>> new[:90] = [f"{text} Excellent popcorn." for text in new[:90]]
    >>> find_drift(svm, old, new).loc[0, ["text", "share_old", "share_new"]].tolist()
    ['Excellent popcorn', np.float64(0.0), np.float64(0.3)]
    """
    import pandas as pd

    seed, n_edits = draw_seed(random_state), read_budget(budget)
    X_old, X_new = rereadable(X_old), rereadable(X_new)
    adapter, old = checked_model(estimator, X_old, "X_old")
    sets = [old, checked_inputs(adapter, X_new, "X_new")]
    if len(old.parts[0]) != len(sets[1].parts[0]):
        raise ValueError("The documents of X_old and X_new must have the same segments.")
    sizes = list(map(len, sets))
    if min(sizes) < at.FEWEST_TEXTS:
        raise ValueError(
            f"There are {sizes[0]:,} old and {sizes[1]:,} new texts. It takes {at.FEWEST_TEXTS} of "
            "each to show even a large drift, and some hundreds to show a small one."
        )
    is_slow = adapter.is_transformer
    limits = _MOST_FOR_TRANSFORMERS if is_slow else _MOST_DOCUMENTS, _MOST_CHARACTERS
    old, new = (inputs[sample_rows(inputs.sizes, *limits, seed)] for inputs in sets)
    first = Probe(adapter, old, argument="X_old", n_jobs=n_jobs)
    search = _DriftSearch([first, Probe(adapter, new, like=first, argument="X_new")], seed)
    found = [
        *search.traits(n_edits or automatic_budget([first])),
        *search.predictions(),
        *search.wording(),
    ]
    table = pd.DataFrame(found, columns=Difference._fields)
    table = table.astype({"suspect": bool, "relied_on": bool, "examples": object})
    table["segment"] = pd.Series([one.segment for one in found], dtype=object)
    table.attrs["summary"] = _summary(found, [len(old), len(new)], sizes)
    return table


class _DriftSearch:
    """The old documents and then the new ones, as one set."""

    def __init__(self, probes: list[Probe], seed: int) -> None:
        self.probes, self.random = probes, np.random.RandomState(seed)
        self.is_new = np.repeat([False, True], [len(probe.inputs) for probe in probes])

    def _differs(self, has_it: Array, n_tried: int) -> bool:
        chance = min(chance_of_as_many(has_it, side) for side in (self.is_new, ~self.is_new))
        return 2 * chance < at.FALSE_DISCOVERY / _N_SEARCHES / n_tried

    def _shares(self, has_it: Array) -> tuple[float, float, bool]:
        """Return the old and the new share, and whether they differ enough to matter."""
        old, new = float(has_it[~self.is_new].mean()), float(has_it[self.is_new].mean())
        return old, new, abs(new - old) >= at.LEAST_DRIFT

    def _marks(self, rows: Array) -> Array:
        return np.isin(np.arange(len(self.is_new)), rows, kind="table")

    def traits(self, n_edits: int) -> list[Difference]:
        """List the traits whose share differs, first those that move most predictions."""
        documents = [parts for probe in self.probes for parts in probe.inputs.parts]
        # A text that has become common is a drift, so repeats count.
        table = TraitTable(documents, [np.c_[~self.is_new, self.is_new]], counts_repeats=True)
        traits, n_tried = table.candidates(_N_PHRASES)
        # Of a measure's two ends, the low one is what an edit can make.
        traits = [one for one in traits if not isinstance(one, MeasuredTrait) or one.is_low]
        traits = [one for one in traits if self._differs(self._marks(one.rows), n_tried)]
        causes: list[Trait] = []
        # Two changes may come in the same texts, and the model may rely on only one of them.
        for trait in distinct(traits, _N_TRAITS, is_part_of):
            # A new footer makes its "and" and "for" commoner too, which is no drift of their own.
            if self._differs(self._marks(rows_apart(trait, causes)), n_tried):
                causes.append(trait)
        n_each = min(n_edits // max(len(causes), 1), _MOST_EDITED)
        found = [self._measured(trait, n_each) for trait in causes]
        return sorted(found, key=lambda one: -round(one.moved, 6) * one.relied_on)

    def _measured(self, trait: Trait, n_texts: int) -> Difference:
        """Edit the texts of one set to be like those of the other, and count what changes."""
        has_it = self._marks(trait.rows)
        old, new, is_large = self._shares(has_it)
        # What a text has lost cannot be put back, so a measure is lowered in the other set.
        side = int((new > old) != trait.edits_whole_text)
        probe, offset = self.probes[side], side * len(self.probes[0].inputs)
        rows = np.flatnonzero((has_it != trait.edits_whole_text) & (self.is_new == side)) - offset
        rows, edited = self.random.permutation(rows)[:n_texts], []
        for row in rows.tolist():
            parts = list(probe.inputs.parts[row])
            parts[trait.segment] = trait.neutralise(row + offset, parts[trait.segment])
            edited.append(tuple(parts))
        after = probe.ask(rows.tolist(), edited).members
        n_changed = int((after != probe.whole.members[rows]).any(axis=1).sum())
        is_relied_on = n_changed >= max(at.FEWEST_CHANGES, at.LEAST_CHANGED_SHARE * len(rows))
        passages = map(trait.excerpt, trait.rows_in_group[:_N_EXAMPLES].tolist())
        return Difference(
            text=trait.text,
            kind=trait.kind,
            segment=trait.segment_name(probe.inputs.names),
            condition=trait.condition,
            share_old=old,
            share_new=new,
            suspect=is_large or is_relied_on,
            relied_on=is_relied_on,
            n_tested=len(rows),
            n_changed=n_changed,
            moved=abs(new - old) * n_changed / len(rows),
            examples=tuple(map(str, passages)),
        )

    def predictions(self) -> list[Difference]:
        """List the classes that are predicted more or less often, the largest change first."""
        members, found = np.vstack([probe.whole.members for probe in self.probes]), []
        for label, has_it in zip(self.probes[0].labels, members.T, strict=True):
            if self._differs(has_it, members.shape[1]):
                condition = f"the prediction {quote(shorten(str(label)))}"
                names = str(label), "prediction", None, condition
                found.append(Difference(*names, *self._shares(has_it)))
        return sorted(found, key=lambda one: -round(abs(one.share_new - one.share_old), 6))

    def wording(self) -> list[Difference]:
        """Train a classifier of old and new on half of the texts, and test it on the others.

        That shows a change which is spread over many words (Lopez-Paz and Oquab, 2017).
        """
        vectors, words = word_vectors([text for one in self.probes for text in one.inputs.texts])
        training, test = np.array_split(self.random.permutation(len(self.is_new)), 2)
        [weights], _ = fit_ridge(vectors[training], self.is_new[training].astype(float))
        scores, is_new = vectors[test] @ weights, self.is_new[test]
        looks_new = scores > np.quantile(scores, 1 - self.is_new.mean())
        if not chance_of_as_many(looks_new, is_new) < at.FALSE_DISCOVERY / _N_SEARCHES:
            return []
        telling = listed(
            [quote(shorten(word, 30)) for word in words[np.argsort(-weights)[:_N_WORDS]]]
        )
        old, new = float(looks_new[~is_new].mean()), float(looks_new[is_new].mean())
        names = "<wording>", "trait", None, f"wording that is typical of the new ones ({telling})"
        return [Difference(*names, old, new, new - old >= at.LEAST_DRIFT)]


def _summary(found: list[Difference], n_read: list[int], sizes: list[int]) -> str:
    old, new = (
        f"{n:,}" if n == size else f"a random {n:,} of the {size:,}"
        for n, size in zip(n_read, sizes, strict=True)
    )
    scope = f"This compares {old} old texts with {new} new ones."
    suspects = [one for one in found if one.suspect]
    if not suspects:
        how = "differ too little to matter" if found else "do not differ beyond chance"
        return (
            f"No drift was found: the traits, the predictions and the wording {how}. {scope} A "
            "change in what the right labels are cannot show without labels."
        )
    sentences = ["The new texts differ from the old ones."]
    predictions = [one for one in suspects if one.kind == "prediction"]
    for one in [*[one for one in suspects if one not in predictions][:_N_NAMED], *predictions[:1]]:
        shares = f"went from {one.share_old:.1%} to {one.share_new:.1%}"
        sentences.append(f"Texts with {one.condition} {shares}.")
        if one.relied_on:
            counts = f"{one.n_changed:,} of {one.n_tested:,} predictions"
            sentences.append(f"The model relies on that: {counts} change with it.")
    edited = [one for one in found if one.n_tested]
    if edited and not any(one.relied_on for one in edited):
        n_fewest = min(one.n_tested for one in edited)
        sentences.append(
            "No single word or other trait that differs changes many predictions; each was tested "
            f"in {n_fewest:,} or more texts."
        )
    return " ".join([*sentences, scope])
