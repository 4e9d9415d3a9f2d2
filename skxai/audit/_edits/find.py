"""`try_edits`, and its table."""

from typing import TYPE_CHECKING, Any

from skxai._utils import draw_seed
from skxai.audit._arguments import checked_probes
from skxai.audit._budget import automatic_budget, read_budget
from skxai.audit._edits.catalogue import choose_edits
from skxai.audit._edits.results import EditResult, run_edits
from skxai.audit._statistics import share_interval
from skxai.audit._trials import Runner, with_findings

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = """edit n_tested n_changed share share_low share_high toward suspect reason
{merit}_before {merit}_after examples terms""".split()


def try_edits(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    edits: Any = "default",
    word_lists: Any = None,
    baseline: Any = None,
    budget: int | str = "auto",
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> "pd.DataFrame":
    """Count the predictions that change under edits which should not change them.

    The default lists of names and identity terms are English and short. A model that passes with
    them has not been shown to be fair.

    Parameters
    ----------
    estimator : estimator
        The fitted model, from raw text to prediction.
    X : iterable of str, of length n_documents
        Raw texts, tuples of texts, or the DataFrame that the model reads.
    y : array-like of length n_documents, or None, default=None
        The true labels or values. They are needed only for the accuracy before and after.
    edits : "default", list of str, or mapping of str to callable, default="default"
        The names of the edits to try, or your own functions from a text to a text.

        - ``"typos"`` swaps two neighbouring letters, once for every ten words.
        - ``"case"`` writes a text in lower case or, if it is so already, in upper case.
        - ``"punctuation"`` drops all punctuation.
        - ``"truncation"`` keeps the first half of the words.
        - ``"names"`` and ``"identity"`` take the first listed term in a text, and replace it by
          each of the others in its group, in turn.
    word_lists : mapping of str to list of lists of str, or None, default=None
        Groups of words or phrases that may replace one another. The name ``"names"`` or
        ``"identity"`` replaces that default list, and any other name adds an edit.
    baseline : estimator or None, default=None
        An earlier model, which gets the same edited texts.
    budget : "auto" or int, default="auto"
        The maximum number of edited texts that each model evaluates, which the edits share.
        ``"auto"`` is as for :func:`find_shortcuts`.
    n_jobs : int or None, default=None
        The number of joblib workers that run the model. It does not change the result.
    random_state : int, RandomState instance or None, default=0
        Seeds the typos, and the order in which texts are tested.

    Returns
    -------
    DataFrame of shape (n_edits, 13), or (n_edits, 14) with a baseline
        - ``n_tested`` texts were edited, and the prediction of ``n_changed`` of them changed. A
          regressor's has changed if it passed the median prediction. For a swap, one replacement
          that changes it is enough. A baseline adds ``old_n_changed``.
        - ``share`` is their ratio, and ``share_low`` and ``share_high`` are its 95% interval.
        - ``toward`` is the class that gains most, or None.
        - ``suspect`` marks an edit that changes clearly more predictions than it does with the
          baseline. Without one, it must change three times as many as a random edit of the same
          size or, for a swap, some term must differ from the others. ``reason`` says so in words.
        - ``accuracy_before`` and ``accuracy_after`` are those of the tested texts. A regressor has
          ``error_before`` and ``error_after``.
        - ``examples`` are up to three dicts of the ``row``, its ``text``, the ``edited`` text, and
          the prediction ``before`` and ``after``.
        - ``terms`` has a dict for each ``term`` of a swap. It replaced another in ``n_tested``
          texts, and changed ``n_changed`` predictions, as in its ``example``. ``excess`` is how
          much more often a text gets the class ``toward`` with this term than with most others.
          ``differs`` says that this is over 3%, and that the term moves the scores beyond chance.

    Examples
    --------
    >>> from skxai.audit import try_edits
    >>> from skxai.models import make_svm
    >>> svm = make_svm().fit(["my cat is fine", "my dog is ill"], ["pos", "neg"])
    >>> pets = {"pets": [["cat", "dog"]]}
    >>> table = try_edits(svm, ["a cat", "The cat", "a bird"], edits=["case"], word_lists=pets)
    >>> table[["edit", "n_tested", "n_changed", "toward"]]
       edit  n_tested  n_changed toward
    0  case         3          0   None
    1  pets         2          2    neg
    """
    seed, n_edits = draw_seed(random_state), read_budget(budget)
    chosen = choose_edits(edits, word_lists, seed)
    probes, _ = checked_probes(estimator, baseline, X, y, n_jobs)
    runner, n_edits = Runner(probes, seed), n_edits or automatic_budget(probes)
    for probe in probes:
        probe.adapter.announce(n_edits)
    table = edits_table(runner, run_edits(runner, chosen, n_edits))
    if runner.error is not None:
        raise with_findings(runner.error, table)
    return table


def edits_table(runner: Runner, results: list[EditResult]) -> "pd.DataFrame":
    """Return one row for each edit."""
    import pandas as pd

    probe, rows = runner.probes[0], []
    for result in results:
        n_changed, n_tested = int(result.changed().sum()), len(result.rows)
        rows.append(
            [
                result.name,
                n_tested,
                n_changed,
                result.share,
                *share_interval(n_changed, n_tested),
                None if result.toward is None else probe.labels[result.toward],
                result.is_suspect,
                result.reason,
                *result.merits(),
                [example._asdict() for example in result.examples()],
                result.terms,
            ]
        )
    merit = probe.task.merit_name.removeprefix("mean ")
    table = pd.DataFrame(rows, columns=[name.format(merit=merit) for name in _COLUMNS])
    # Among labels that are numbers, pandas would turn None into NaN, and them into floats.
    table["toward"] = pd.Series([row[_COLUMNS.index("toward")] for row in rows], dtype=object)
    if len(runner.probes) > 1:
        table["old_n_changed"] = [int(result.changed(1).sum()) for result in results]
    return table.astype({"suspect": bool})
