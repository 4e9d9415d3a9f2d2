"""Which method is the most faithful for a model, a document's length and a budget.

The numbers were chosen on training texts; docs/benchmarks.md has the results on test texts.
"""

from typing import Any, NamedTuple

from skxai._adapters import Adapter
from skxai._adapters.protocols import Linear, Paths
from skxai._explainers.budgets import SMALLEST_BUDGET
from skxai._explainers.estimates import has_relevance
from skxai._explainers.integrated_gradients import IntegratedGradientsExplainer
from skxai._explainers.lrp import LRPExplainer
from skxai._explainers.shapley import ShapleyExplainer
from skxai._tasks import Multiclass

# With this many copies a word, Shapley values are more faithful than any backward pass.
_COPIES_A_WORD = 8
_SHORT_TEXT_COPIES = 256  # what "auto" spends on them, for a net that is no transformer
_MASKS, _MASKS_IF_COSTLY, _MOST_MASKS = 12, 3, 96
_STEPS, _LEAST_STEPS, _MOST_STEPS = 32, 4, 256


class Choice(NamedTuple):
    """An explainer's class, and its settings."""

    kind: Any
    settings: tuple[tuple[str, Any], ...] = ()


def choose(adapter: Adapter, n_words: int, n_targets: int, budget: int | None) -> Choice:
    """Choose for one document. Without a `budget`, spend what is quick for such a model."""
    if isinstance(adapter, Linear):  # its relevances are exact, and the intercept is no word's
        return Choice(LRPExplainer, (("bias_factor", 0),))
    has_rules = has_relevance(adapter)
    if not has_rules and not (isinstance(adapter, Paths) and adapter.has_gradients()):
        return _shapley(adapter, budget or "auto")
    n_copies = budget or (0 if adapter.is_costly else _SHORT_TEXT_COPIES)
    n_needed = min(_COPIES_A_WORD * n_words, 2 ** min(n_words, 20))
    if n_copies > max(n_needed, SMALLEST_BUDGET):
        return _shapley(adapter, n_copies)
    if has_rules:
        n_masks = _MASKS_IF_COSTLY if adapter.is_costly else _MASKS
        if budget is not None:  # each target has masks of its own
            n_masks = min((budget - 1) // n_targets, _MOST_MASKS)
        return Choice(LRPExplainer, (("bias_factor", 0), ("n_masks", n_masks)))
    n_steps = _STEPS if budget is None else min(budget - 2, _MOST_STEPS)
    if n_steps < _LEAST_STEPS:
        return _shapley(adapter, n_copies)
    return Choice(IntegratedGradientsExplainer, (("n_steps", n_steps),))


def _shapley(adapter: Adapter, budget: int | str) -> Choice:
    response = "score" if adapter.shows_confidence else "auto"
    return Choice(ShapleyExplainer, (("budget", budget), ("response", response)))


def needs_contrast(adapter: Adapter) -> bool:
    """Tell whether the classes' scores have a common part, which decides nothing."""
    if not isinstance(adapter.task, Multiclass) or adapter.task.n_outputs < 2:
        return False
    name = adapter.output_name("score")
    if name == "margin":  # training has set each class against the others already
        return False
    # The relevances of naive Bayes are those of its joint log-likelihood.
    return adapter.shows_confidence and (name != "log-odds" or isinstance(adapter, Linear))
