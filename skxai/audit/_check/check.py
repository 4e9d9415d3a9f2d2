"""Running all tests on a model, and the verdict that follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from skxai._saved import Versioned, public
from skxai._utils import brief_list, draw_seed, is_number, quote
from skxai.audit._arguments import checked_probes
from skxai.audit._budget import automatic_budget, read_budget
from skxai.audit._check.tests import (
    FAILED,
    NOT_TESTED,
    PASSED,
    TestResult,
    judge_edit,
    judge_overlap,
    judge_quality,
    judge_shortcuts,
)
from skxai.audit._edits import choose_edits, edits_table, run_edits
from skxai.audit._pages import render
from skxai.audit._quality import Quality
from skxai.audit._shortcuts import Audit, checked_training, findings_table
from skxai.audit._thresholds import FEWEST_IN_CLASS
from skxai.audit._trials import Runner
from skxai.display._internal import Page, listed

if TYPE_CHECKING:
    import pandas as pd

_FOR_EDITS = 0.25  # of the user's budget; the search for shortcuts gets the rest


@public("skxai.audit")
@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck(Versioned, Page):
    """What :func:`check_model` returns. It shows in a notebook.

    Attributes
    ----------
    passed : bool or None
        False if a test failed. None if a required test could not be made. The test of shortcuts is
        always required, and so is any test with a limit. That of quality is required if labels and
        a baseline are given.
    summary : str
        The verdict, its reasons, and what was not tested.
    tests : DataFrame of shape (n_tests, 4)
        Each ``test`` with its ``status`` ("passed", "failed" or "not tested"), its ``reason``, and
        the ``figure`` to which a limit applies.
    quality : DataFrame of shape (1 + n_classes, 8)
        The accuracy or mean error, and the recall of each ``label``, as a ``value`` over
        ``n_documents``. A baseline gives the ``old_value``, and the ``change`` between
        ``change_low`` and ``change_high``. That interval allows for the number of classes.
    terms : DataFrame of shape (n_terms, n_columns)
        The table of :func:`find_shortcuts` or, with a baseline, that of :func:`compare_models`.
    edits : DataFrame of shape (n_edits, n_columns)
        The table of :func:`try_edits`.

    Examples
    --------
    >>> from skxai.audit import check_model
    >>> from skxai.models import make_svm
    >>> svm = make_svm().fit(["good film", "bad film"], ["pos", "neg"])
    >>> check = check_model(svm, ["good", "bad"])  # too few texts to show anything
    >>> print(check.passed, set(check.tests["status"]))
    None {'not tested'}
    """

    passed: bool | None
    summary: str
    tests: "pd.DataFrame"
    quality: "pd.DataFrame"
    terms: "pd.DataFrame"
    edits: "pd.DataFrame"
    _html: str = ""

    _frame_title = "skxai check"

    def __bool__(self) -> bool:
        """Be true only if the check has passed, so that ``assert check`` can fail."""
        return self.passed is True

    def __repr__(self) -> str:
        return f"<ModelCheck: {self.summary}>"


def check_model(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    baseline: Any = None,
    X_train: Any = None,
    y_train: Any = None,
    accept: Any = (),
    edits: Any = "default",
    word_lists: Any = None,
    limits: Any = None,
    budget: int | str = "auto",
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> ModelCheck:
    """Decide whether a model may be released, by a list of named tests.

    - ``"quality"`` fails if the accuracy, the recall of any class or a regressor's error is clearly
      worse than the baseline's.
    - ``"shortcuts"`` fails if :func:`find_shortcuts` has a suspect or, with a baseline, if
      :func:`compare_models` has.
    - ``"overlap"`` counts the test texts that repeat a training text, exactly or nearly.
    - Each edit of :func:`try_edits` fails if it changes clearly more predictions than it does with
      the baseline.

    Any test also fails past its limit. If shortcuts could not be tested, nothing is passed.

    Parameters
    ----------
    estimator : estimator
        The fitted model, from raw text to prediction.
    X : iterable of str, of length n_documents
        Raw texts, tuples of texts, or the DataFrame that the model reads. Use some hundreds of all
        classes, which the model was not trained on.
    y : array-like of length n_documents, or None, default=None
        The true labels or values. Without them, the quality is not tested.
    baseline : estimator or None, default=None
        The model that is in use now.
    X_train : iterable of str, or None, default=None
        The training texts. They are searched for the traits that `X` lacks.
    y_train : array-like or None, default=None
        Their labels. If the budget allows only a sample of `X_train`, it then has every class.
    accept : list of str, default=()
        Terms and traits that you have judged to be sound. They are never suspects.
    edits : "default", list of str, or mapping of str to callable, default="default"
        The edits to try, as for :func:`try_edits`.
    word_lists : mapping of str to list of lists of str, or None, default=None
        Groups of words that may replace one another, as for :func:`try_edits`.
    limits : mapping of str to float, or None, default=None
        The worst figure that passes, by the name of the test. It is the lowest accuracy or the
        highest mean error, the number of suspects, the share of test texts that overlap, or the
        share of predictions that an edit changes.
    budget : "auto" or int, default="auto"
        The maximum number of edited or training texts that each model evaluates, of which the
        edits get a quarter. ``"auto"`` is that of :func:`find_shortcuts`, and half as much again
        for the edits.
    n_jobs : int or None, default=None
        The number of joblib workers that run the models. It does not change the result.
    random_state : int, RandomState instance or None, default=0
        Seeds the typos, and the order in which texts are tested.

    Returns
    -------
    ModelCheck

    Examples
    --------
    >>> from skxai.audit import check_model
    >>> from skxai.datasets import make_reviews
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(600, random_state=0)  # generated
    >>> clean, y = reviews.data, reviews.target
    >>> X = [text + " Sent by app." * int(y[i] == "positive") for i, text in enumerate(clean)]
    >>> old, new = (make_svm().fit(texts[200:], y[200:]) for texts in (clean, X))
    >>> check = check_model(new, X[:200], y[:200], baseline=old, edits=["typos"])
    >>> check.passed
    False
    >>> check.tests[["test", "status"]]
            test      status
    0    quality      passed
    1  shortcuts      failed
    2    overlap  not tested
    3      typos      passed
    """
    import pandas as pd

    seed, n_edits = draw_seed(random_state), read_budget(budget)
    chosen = choose_edits(edits, word_lists, seed)
    probes, _ = checked_probes(estimator, baseline, X, y, n_jobs)
    limits = _checked_limits(limits, list(chosen), has_classes=probes[0].task.has_classes)
    training = checked_training(probes, X_train, y_train)

    n_for_edits = int(_FOR_EDITS * n_edits) if n_edits else automatic_budget(probes) // 2
    n_for_edits = n_for_edits if chosen else 0
    n_for_search = n_edits and n_edits - n_for_edits
    audit = Audit(probes, training, accept=accept, budget=n_for_search, seed=seed)
    for probe in probes if chosen else ():
        probe.adapter.announce(n_for_edits)
    # A baseline that reads its shortcut in the test texts hardly reacts to any other edit.
    is_repair = any(not found.is_training for found in audit.removed)
    runner = Runner(probes[:1] if is_repair else probes, seed)
    tried, quality = run_edits(runner, chosen, n_for_edits), Quality.of(audit.runner)

    results = [
        judge_quality(audit, quality, limits.get("quality")),
        judge_shortcuts(audit, limits.get("shortcuts")),
        judge_overlap(probes[0], training and training.inputs[0], limits.get("overlap")),
        *(judge_edit(result, limits.get(result.name)) for result in tried),
    ]
    if results[1].status == NOT_TESTED:
        results = list(map(_withheld, results))
    needed = ["shortcuts", *limits, *(chosen if runner.error else ())]
    needed += ["quality"] if audit.is_comparison and len(quality.rows) else []
    spots = _blind_spots(audit, has_training=bool(training))
    if is_repair and chosen:
        spots.append("the edits beside the baseline, whose answers hang on its shortcut")
    passed, summary = _verdict(results, needed, spots, audit.scope)
    tables = quality.table(), findings_table(audit), edits_table(runner, tried)
    return with_page(ModelCheck(passed, summary, pd.DataFrame(results), *tables), "")


def with_page(check: ModelCheck, subject: str) -> ModelCheck:
    """Add the page, whose heading may name the model and the file."""
    return replace(check, _html=render("check.html", check=check, subject=subject))


def _checked_limits(limits: Any, edits: list[str], *, has_classes: bool) -> dict[str, float]:
    if limits is not None and not isinstance(limits, Mapping):
        raise TypeError("limits must map the name of a test to a number, or be None.")
    names = ["quality", "shortcuts", "overlap", *edits]
    for name, limit in (limits or {}).items():
        if name not in names:
            raise ValueError(f"There is a limit for {name!r}, but the tests are {names}.")
        is_share = name != "shortcuts" and (name != "quality" or has_classes)
        if not is_number(limit) or limit < 0 or (is_share and limit > 1):
            kind = "a share from 0 to 1" if is_share else "a number of at least 0"
            raise ValueError(f"The limit for {name!r} must be {kind}; got {limit!r}.")
    return {name: float(limit) for name, limit in (limits or {}).items()}


def _withheld(result: TestResult) -> TestResult:
    """Withdraw a pass, since texts in which no shortcut could show prove nothing else either."""
    if result.status != PASSED:
        return result
    reason = f"{result.reason} That does not count, since shortcuts could not be tested."
    return result._replace(status=NOT_TESTED, reason=reason)


def _blind_spots(audit: Audit, *, has_training: bool) -> list[str]:
    """List what even a passed search for shortcuts has not covered."""
    spots = []
    if not has_training:
        spots.append("shortcuts that only the training texts show")
    if not audit.is_comparison:
        spots.append("shortcuts that are ordinary words, which takes a baseline")
    counts = sum(search.runner.members[0].sum(axis=0) for search in audit.searches)
    rare = [audit.probe.labels[group] for group in np.flatnonzero(counts < FEWEST_IN_CLASS)]
    if rare:
        spots.append(f"shortcuts to classes with too few texts, {brief_list(rare, 5)}")
    return spots


def _verdict(
    results: list[TestResult], needed: list[str], spots: list[str], scope: str
) -> tuple[bool | None, str]:
    failed = [result for result in results if result.status == FAILED]
    untested = [result for result in results if result.status == NOT_TESTED]
    missing = [result for result in untested if result.test in needed]
    passed = False if failed else None if missing else True
    if failed:
        sentences = [f"The check failed on {_names(failed)}."]
        for test, _, reason, _ in failed:
            sentences.append(f"On {quote(test)}: {reason.removesuffix(scope).strip()}")
    elif missing:
        sentences = [f"The check could not test {_names(missing[:1])}.", missing[0].reason]
    else:
        sentences = [f"The check passed on {_names([r for r in results if r.status == PASSED])}."]
    if left := [*(quote(result.test) for result in untested), *spots]:
        sentences.append(f"Not tested: {'; '.join(left)}.")
    return passed, " ".join(sentences)


def _names(results: list[TestResult]) -> str:
    return listed([quote(result.test) for result in results])
