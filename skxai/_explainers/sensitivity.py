"""Sensitivity analysis."""

from typing import Any

from skxai._adapters import Sensitivity
from skxai._explainers.backward import BackwardExplainer
from skxai._utils import Array, public


@public("skxai")
class SensitivityExplainer(BackwardExplainer):
    """Sensitivity analysis: the squared gradient of a model's output at each word.

    The scores are never negative. They say where a change would matter most, and not whether a
    word speaks for the target or against it.

    Parameters
    ----------
    estimator, contrastive, output, prefit, n_jobs, verbose
        As in :class:`LRPExplainer`.

    Attributes
    ----------
    estimator_, vocabulary_
        As in :class:`LRPExplainer`.

    Examples
    --------
    >>> from skxai import SensitivityExplainer
    >>> from skxai.models import make_svm
    >>> X, y = ["a good film", "a bad film"], ["pos", "neg"]
    >>> [why] = SensitivityExplainer(make_svm()).fit(X, y).explain(["A good film"])
    >>> why.signed, why.tokens[why.scores.argmax()]
    (False, 'good')
    """

    def __init__(
        self,
        estimator: Any,
        *,
        contrastive: bool = False,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.contrastive = contrastive
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _method(self) -> Sensitivity:
        return Sensitivity()

    def _describe(self, output_name: str, value: float, scores: Array) -> dict[str, Any]:
        unit = f"squared gradient of the {output_name}"
        return {"method": "sensitivity", "unit": unit, "signed": False}
