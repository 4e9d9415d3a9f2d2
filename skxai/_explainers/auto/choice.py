"""Which method suits a model and a document, and how it divides a budget."""

from typing import Any, NamedTuple

from skxai._adapters import Adapter, Document, Linear, Network, has_relevance
from skxai._explainers.auto.deletions import count_deletions, passes_per_deletion
from skxai._explainers.auto.refinement import strategy_for
from skxai._explainers.gradient import IntegratedGradientsExplainer, LRPExplainer
from skxai._explainers.plan import SMALLEST_BUDGET
from skxai._explainers.shapley import ShapleyExplainer, count_coalitions
from skxai._tasks import Extraction, Scale

# These were chosen on training texts. docs/benchmarks.md has the results on test texts.
# With this many passes for each word, Shapley values are more faithful than any backward pass.
_PASSES_PER_WORD = 8
_SHORT_TEXT_PASSES = 256  # what "auto" spends on them, unless the model is a transformer
_MASKS, _TRANSFORMER_MASKS, _MAX_MASKS = 12, 3, 96
_OCCLUDED = 8  # for an entity or an extracted answer
_ANSWER_STEPS = 4
_STEPS, _MIN_STEPS, _MAX_STEPS = 32, 4, 256
# A regression needs masks in proportion to the words, and each costs more the longer the text is.
_LONGEST_REFINED = 64  # words
_MAX_SAMPLES = 256


class Choice(NamedTuple):
    """An explainer's class, its settings, and what is measured afterwards for each target."""

    kind: Any
    settings: tuple[tuple[str, Any], ...] = ()
    n_occluded: int = 0  # words of a span's document that are masked, one at a time
    n_steps: int = 0  # of integrated gradients, with which the scores are then averaged
    n_deletions: int = 0
    is_refined: bool = False  # whether the measurements may change the scores
    n_samples: int = 0  # masked texts for that
    is_contrast: bool = False  # even where `needs_contrast` does not ask for one

    def extra_passes(self, adapter: Adapter, n_words: int) -> int:
        """Count the passes for one target, beyond those of the explainer."""
        of_deletions = self.n_deletions and self.n_deletions * passes_per_deletion(adapter)
        return min(self.n_occluded, n_words) + self.n_steps + of_deletions + self.n_samples


def choose_with_check(
    adapter: Adapter, document: Document, n_targets: int, budget: int | None
) -> Choice:
    """Choose as `choose` does, and add the deletions and what follows from them."""
    n_words, n_deletions = document.n_words, count_deletions(document)
    if budget is not None:
        cost = passes_per_deletion(adapter)
        n_allowed = _passes_for_deletions(adapter, n_words, budget) // cost
        if not n_deletions == n_words <= n_allowed:  # otherwise all targets share the deletions
            n_deletions = min(n_deletions, n_allowed // n_targets)
        budget -= cost * min(n_deletions * n_targets, n_words)
    choice = choose(adapter, n_words, n_targets, budget)._replace(n_deletions=n_deletions)
    if not (adapter.is_transformer and n_deletions and "n_masks" in dict(choice.settings)):
        return choice
    # On pairs, scores that follow the measurements agree less with the words that people mark.
    if len(document.parts) > 1:
        return choice
    n_passes = None if budget is None else (budget - 1) // n_targets
    return _refined(adapter, document, choice._replace(is_refined=True), n_passes)


def _passes_for_deletions(adapter: Adapter, n_words: int, budget: int) -> int:
    """Take half of a budget, but leave enough for exact Shapley values if it covers those."""
    half = (budget - SMALLEST_BUDGET + 1 - adapter.n_setup_passes) // 2
    n_exact = count_coalitions(n_words)
    if budget >= n_exact and not isinstance(adapter, Linear):
        half = min(half, budget - n_exact - 1)
    return max(half, 0)


def _refined(adapter: Adapter, document: Document, lrp: Choice, n_passes: int | None) -> Choice:
    """On a short text, replace most of LRP's masks by many more forward passes, if that pays."""
    # Each pass of a generative model also reads the whole answer, so none is cheap.
    if document.n_words > _LONGEST_REFINED or adapter.task.has_spans:
        return lrp
    strategy = strategy_for(adapter)
    n_masks = strategy.n_lrp_masks
    n_samples = min(int(strategy.masks_per_word * document.n_words), strategy.max_masks)
    if n_passes is not None:
        n_masks = min(n_masks, n_passes)
        n_samples = min(n_passes - n_masks, _MAX_SAMPLES)
    # A word can change the answer by raising a rival's margin alone.
    has_rivals = len(adapter.task.competing_labels) > 2 and adapter.scale("score") is Scale.MARGIN
    return _with_masks(lrp, n_masks)._replace(n_samples=n_samples, is_contrast=has_rivals)


def _with_masks(lrp: Choice, n_masks: int) -> Choice:
    return lrp._replace(settings=tuple((dict(lrp.settings) | {"n_masks": n_masks}).items()))


def choose(adapter: Adapter, n_words: int, n_targets: int, budget: int | None) -> Choice:
    """Choose a method for one document. Without a `budget`, stay fast for this kind of model."""
    if isinstance(adapter, Linear):  # its relevances are exact; the intercept belongs to no word
        return Choice(LRPExplainer, (("bias_factor", 0),))
    has_rules, is_transformer = has_relevance(adapter), adapter.is_transformer
    if not has_rules and not (isinstance(adapter, Network) and adapter.has_gradients()):
        return _shapley(adapter, budget or "auto")
    n_passes = budget or (0 if is_transformer else _SHORT_TEXT_PASSES)
    n_needed = min(_PASSES_PER_WORD * n_words, count_coalitions(n_words))
    if n_passes > max(n_needed, SMALLEST_BUDGET):
        return _shapley(adapter, n_passes)
    if has_rules:
        # Each target has perturbed texts of its own.
        n_each = (
            None if budget is None else max(budget - 1 - adapter.n_setup_passes, 0) // n_targets
        )
        if adapter.task.has_spans and adapter.task.has_classes:
            return _corrected_lrp(adapter, n_each)
        n_masks = _TRANSFORMER_MASKS if is_transformer else _MASKS
        n_masks = n_masks if n_each is None else min(n_each, _MAX_MASKS)
        return Choice(LRPExplainer, (("bias_factor", 0), ("n_masks", n_masks)))
    n_steps = _STEPS if budget is None else min(budget - 2 - adapter.n_setup_passes, _MAX_STEPS)
    if n_steps < _MIN_STEPS:
        return _shapley(adapter, n_passes)
    return Choice(IntegratedGradientsExplainer, (("n_steps", n_steps),))


def _corrected_lrp(adapter: Adapter, n_passes: int | None) -> Choice:
    n_steps = _ANSWER_STEPS if isinstance(adapter.task, Extraction) else 0
    n_passes = _OCCLUDED + n_steps if n_passes is None else n_passes
    n_steps = n_steps if n_passes >= _OCCLUDED + n_steps else 0
    return Choice(LRPExplainer, n_occluded=n_passes - n_steps, n_steps=n_steps)


def _shapley(adapter: Adapter, budget: int | str) -> Choice:
    response = "auto" if adapter.scale("score") is Scale.LABEL else "score"
    return Choice(ShapleyExplainer, (("budget", budget), ("response", response)))


def contrast_only_doubles(adapter: Adapter) -> bool:
    """Tell whether the model has two opposite scores, so that a contrast doubles the heatmap."""
    return adapter.task.is_binary and not needs_contrast(adapter)


def needs_contrast(adapter: Adapter) -> bool:
    """Tell whether the classes' scores share a term that has no effect on the prediction."""
    if not adapter.task.classes_compete or adapter.task.n_outputs < 2:
        return False
    scale = adapter.scale("score")
    # A linear model with log-odds is naive Bayes, for which LRP explains the joint log-likelihood.
    return scale.has_common_offset or (scale is Scale.LOG_ODDS and isinstance(adapter, Linear))
