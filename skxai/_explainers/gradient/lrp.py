"""Layer-wise relevance propagation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skxai._adapters import (
    Adapter,
    Document,
    Elements,
    ForwardPass,
    Inputs,
    Linear,
    LinearPass,
    LRPSettings,
    Network,
    Source,
    UnexplainableError,
    obstacle_of,
)
from skxai._explainers.base import MethodInfo
from skxai._explainers.gradient.backward import Attribution, relevance_without_bias
from skxai._explainers.gradient.base import BackwardExplainer
from skxai._explainers.gradient.masked_relevance import average_over_masks
from skxai._explainers.plan import Plan, full_pass_cost
from skxai._saved import public
from skxai._tasks import OutputWeights
from skxai._utils import check_choice, is_number, is_whole_number, next_seed

_MOST_MASKS = 10_000


@public("skxai")
class LRPExplainer(BackwardExplainer):
    """Layer-wise relevance propagation: divide a model's output among the words.

    The scores of a document and its ``residual`` add up to the target's logit or margin, or to
    the regression output. For naive Bayes they add up to the joint log-likelihood, so
    ``contrastive=True`` shows best what tells the classes apart. It serves linear models over
    terms, and neural networks from CNNs to transformers.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    epsilon : float, default=0.01
        Keeps the denominators of a network's rules away from zero. Larger values damp weak and
        conflicting evidence. It has no effect on a linear model, or on a network with attention.
    bias_factor : "auto" or float from 0 to 1, default="auto"
        The part of each bias that is shared among the inputs; the rest stays in the residual.
        ``"auto"`` is 1, and 0 for a network with a recurrent layer. Attention allows only 0.
    attention : {"auto", "attnlrp", "cp"}, default="auto"
        The rules for a network with attention, gates or layer normalisation; other models ignore
        it. AttnLRP, which ``"auto"`` takes, gives half of the relevance to the attention weights.
        CP-LRP treats those as constants. Neither conserves relevance, so ``residual`` is then not
        an unexplained share of the output.
    n_masks : int, default=0
        Average each word's relevance over the whole text and over this many partly masked versions
        of it. That finds words whose relevance a stronger word suppresses, and costs one pass for
        each mask and class. The scores then do not add up to the output. It has no effect on a
        linear model.
    random_state : int, RandomState instance or None, default=None
        Seeds the masks. Once fitted, the same text always gets the same scores.
    contrastive : bool, default=False
        Ask why this class rather than the rest: explain its output minus the mean of the others',
        each weighted by how likely the model finds it.
    output : {"summary", "elementwise", "attributions"}, default="summary"
        What `transform` returns.

        - ``"attributions"``: sparse, with a column for each word, which sums its scores.
        - ``"summary"``: the word vectors, weighted by their scores and summed. For a model without
          word vectors, the sparse scores of its terms.
        - ``"elementwise"``: as ``"summary"``, with one weight for each element of a vector.
    prefit : "auto" or bool, default="auto"
        True insists on a fitted model. False always trains a clone, as cross-validation of model
        and explainer together needs.
    n_jobs : int or None, default=None
        joblib workers among which the documents are divided.
    verbose : int, default=0
        If positive, show a progress bar.

    Attributes
    ----------
    estimator_ : estimator
        The model that is explained.
    vocabulary_ : dict of str to int
        The column of each word in the attribution matrix: the model's words if it lists them,
        otherwise those of the texts given to `fit`.

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.models import make_svm
    >>> X, y = ["a good film", "a bad film", "good acting", "bad acting"], [1, 0, 1, 0]
    >>> lrp = LRPExplainer(make_svm(random_state=0).fit(X, y)).fit(X)
    >>> [why] = lrp.explain(["Bad, bad acting"])
    >>> why.prediction, why.tokens[why.scores.argmax()]
    (0, 'Bad')
    >>> lrp.transform(X).shape
    (4, 5)
    """

    _name = "LRP"
    _signed = True
    _seed = 0

    def __init__(
        self,
        estimator: Any,
        *,
        epsilon: float = 0.01,
        bias_factor: float | str = "auto",
        attention: str = "auto",
        n_masks: int = 0,
        random_state: Any = None,
        contrastive: bool = False,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.epsilon = epsilon
        self.bias_factor = bias_factor
        self.attention = attention
        self.n_masks = n_masks
        self.random_state = random_state
        self.contrastive = contrastive
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_settings(self) -> None:
        if not is_number(self.epsilon) or self.epsilon < 0:
            raise ValueError(f"epsilon must be a number of at least 0; got {self.epsilon!r}.")
        check_choice("attention", self.attention, ["auto", "attnlrp", "cp"])
        if not is_whole_number(self.n_masks) or not 0 <= self.n_masks <= _MOST_MASKS:
            raise ValueError(
                f"n_masks must be a whole number from 0 to {_MOST_MASKS:,}; got {self.n_masks!r}."
            )
        factor = self.bias_factor
        if factor != "auto" and not (is_number(factor) and 0 <= float(factor) <= 1):
            raise ValueError(f"bias_factor must be 'auto' or a number from 0 to 1; got {factor!r}.")

    @property
    def _info(self) -> MethodInfo:
        has_masks = bool(self.n_masks)
        return MethodInfo(
            perturbs_text=has_masks, shares_classes=not has_masks, scores_elements=True
        )

    def _has_masks(self, adapter: Adapter) -> bool:
        return bool(self.n_masks) and isinstance(adapter, Network)

    def _check_model(self, adapter: Adapter) -> None:
        if self._has_masks(adapter) and self.output == "elementwise":
            raise ValueError(
                "n_masks averages the scores of whole words, so there are no element-wise vectors. "
                "Use output='summary', or n_masks=0."
            )

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        if self.n_masks or self.random_state is not None:  # else leave numpy's global state alone
            self._seed = next_seed(self.random_state)

    def _plan(self, adapter: Adapter) -> Plan:
        n_masks = int(self.n_masks) if self._has_masks(adapter) else 0
        return Plan(full_pass_cost(adapter), n_masks + 1)

    def _needs_word_scores(self, adapter: Adapter) -> bool:
        return self._has_masks(adapter) or super()._needs_word_scores(adapter)

    def _refine(
        self, adapter: Adapter, documents: list[Document], attributions: list[Attribution]
    ) -> list[Attribution]:
        if not (self.n_masks and isinstance(adapter, Network)):
            return attributions
        settings, n_masks = self._settings(adapter), int(self.n_masks)
        return average_over_masks(adapter, settings, documents, attributions, n_masks, self._seed)

    def _bias_share(self, *, is_recurrent: bool = False) -> float:
        if self.bias_factor != "auto":
            return float(self.bias_factor)
        return 0.0 if is_recurrent else 1.0

    def _passes(self, adapter: Adapter, source: Source) -> Iterator[ForwardPass]:
        if isinstance(adapter, Linear):
            return adapter.gradient_passes(source)
        if isinstance(adapter, Network):
            return adapter.relevance_passes(source, self._settings(adapter))
        raise UnexplainableError(obstacle_of(adapter))

    def _settings(self, adapter: Network) -> LRPSettings:
        if adapter.relevance_rules() == "epsilon":
            bias_share = self._bias_share(is_recurrent=adapter.is_recurrent())
            return LRPSettings(float(self.epsilon), bias_share)
        if adapter.relevance_rules() == "attention" and self.bias_factor not in ("auto", 0):
            raise ValueError(
                "The rules for attention leave each bias its share, so bias_factor must be 'auto' "
                f"or 0; got {self.bias_factor!r}."
            )
        if self.attention == "auto":
            return LRPSettings()
        return LRPSettings(attention=self.attention)

    def _score_elements(self, forward: ForwardPass, weights: OutputWeights) -> Elements:
        relevances = relevance_without_bias(forward, weights)
        if not isinstance(forward, LinearPass):
            return relevances
        # Each term of a document also gets an equal part of the intercept.
        rows = forward.terms.rows
        n_terms = np.bincount(rows, minlength=len(forward.rows))
        bias_parts = self._bias_share() * forward.intercepts(weights) / np.maximum(n_terms, 1)
        return relevances + bias_parts[rows]

    def _describe(self, adapter: Adapter, attribution: Attribution) -> dict[str, Any]:
        name = attribution.target.name(attribution.scale)
        residual = float(attribution.target.of(attribution.outputs) - attribution.scores.sum())
        if self._has_masks(adapter):
            return {
                "method": "LRP over masked copies",
                "unit": f"mean relevance for the {name}",
                "residual": residual,
                "conserved": False,
                "optimises_deletion": True,
            }
        relation = "share of" if attribution.conserves else "relevance for"
        return {
            "method": "LRP",
            "unit": f"{relation} the {name}",
            "residual": residual,
            "conserved": attribution.conserves,
        }
