"""The explainer protocol: all that metrics, reports and the command line ask of an explainer.

Any object with an `estimator`, a `fit(X)` and an `explain(X, target=None)` is an explainer; see
docs/architecture.md. For skxai's explainers, these functions also use private members to save work.
"""

import copy
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction import FeatureHasher

from skxai._adapters import Adapter, AdapterCache, inspect_model, is_fitted, unwrap
from skxai._explainers.base import Explainer, MethodInfo
from skxai._explainers.matrices import stack_rows
from skxai._explainers.plan import Plan, full_pass_cost
from skxai._explainers.runner import split_rows
from skxai._explanation import Explanation, Explanations
from skxai._text import Names


def is_explainer(thing: Any) -> bool:
    """Tell an explainer from a model."""
    return hasattr(thing, "explain")


def check_explainer(explainer: Any) -> None:
    """Raise unless `explainer` is one."""
    if not is_explainer(explainer):
        raise TypeError(
            f"An explainer is needed, such as LRPExplainer(model), but got a "
            f"{type(explainer).__name__}. In a search, search over the explainer alone."
        )


def is_ready(explainer: Any) -> bool:
    """Tell whether an explainer needs no `fit`."""
    return hasattr(explainer, "estimator_") or not hasattr(explainer, "fit")


def model_of(explainer: Any) -> Any:
    """Return the model that an explainer explains, or will once it is fitted."""
    for name in ("estimator_", "estimator"):
        if hasattr(explainer, name):
            return unwrap(getattr(explainer, name))
    raise TypeError(f"The explainer {type(explainer).__name__} must keep its model as `estimator`.")


def as_model(thing: Any) -> Any:
    """Return the model of an explainer, and a model as it is."""
    return model_of(thing) if is_explainer(thing) else thing


def require_fixed_outputs(explainer: Any, what: str) -> None:
    """Refuse something that needs classes or numbers, if an explainer's model gives spans."""
    if is_explainer(explainer) and is_fitted(model := model_of(explainer)):
        inspect_model(model).task.require_fixed_outputs(what)


def would_train(explainer: Any) -> bool:
    """Tell whether fitting an explainer would train its model."""
    if is_ready(explainer):
        return False
    return getattr(explainer, "prefit", "auto") is False or not is_fitted(explainer.estimator)


def fitted_copy(explainer: Any, X: Any) -> Any:
    """Fit a copy. `clone` would reset the model of an explainer that is not skxai's."""
    copied = clone(explainer) if isinstance(explainer, Explainer) else copy.copy(explainer)
    copied.fit(X)
    return copied


def on_model(explainer: Any, model: Any, X: Any) -> Any:
    """Return a fitted copy that explains another model, which reads texts in the same way."""
    copied = copy.copy(explainer)
    if isinstance(explainer, Explainer):
        copied.estimator_, copied._adapters = model, AdapterCache()
        return copied
    copied.estimator = model
    if hasattr(copied, "fit"):
        copied.fit(X)
    return copied


def with_settings(explainer: Any, **settings: Any) -> Any:
    """Return a copy with other settings, or the explainer itself if it is not skxai's."""
    return explainer._with(**settings) if isinstance(explainer, Explainer) else explainer


def may_sample(explainer: Any) -> bool:
    """Tell whether some explanations of a fitted explainer can have standard errors."""
    return explainer._may_sample() if isinstance(explainer, Explainer) else False


def segments_of(explainer: Any, adapter: Adapter) -> Names:
    """Return the text columns that an explainer expects; none if they are not known."""
    return adapter.text_columns or getattr(explainer, "_fitted_names", ())


def info_of(explainer: Any) -> MethodInfo:
    """Return what is known of a method."""
    if isinstance(explainer, Explainer):
        return explainer._info
    takes_against = "against" in inspect.signature(explainer.explain).parameters
    return MethodInfo(can_contrast=takes_against, shares_classes=False)


def plan_of(explainer: Any, adapter: Adapter) -> Plan:
    """Return how much work a document takes, given a checked adapter of the explainer's model."""
    if isinstance(explainer, Explainer):
        return explainer._plan(adapter)
    return Plan(full_pass_cost(adapter), None)


def description_of(explainer: Any) -> str:
    """Return the first line of the docstring of an explainer's class."""
    return (type(explainer).__doc__ or "").strip().partition("\n")[0]


def explain_each(explainer: Any, X: Any, **question: Any) -> Explanations:
    """Explain each document, and make sure that each has one explanation."""
    explanations = Explanations(explainer.explain(X, **question)) if len(X) else Explanations()
    if len(explanations) != len(X):
        raise ValueError(
            f"{type(explainer).__name__}.explain returned {len(explanations)} explanations for "
            f"{len(X)} documents. It must return one for each, in order."
        )
    return explanations


def explain_questions(
    explain: Callable[..., Sequence[Explanation]], asked: Sequence[tuple[int, dict[str, Any]]]
) -> list[Explanation]:
    """Answer each pair of a row and the arguments of `explain` for it, in order.

    ``explain(rows, **arguments)`` is called once for all questions that have the same arguments.
    """
    places_by_arguments = defaultdict(list)
    for place, (_, question) in enumerate(asked):
        places_by_arguments[tuple(question)].append(place)
    found: dict[int, Explanation] = {}
    for names, places in places_by_arguments.items():
        rows, questions = zip(*(asked[place] for place in places), strict=True)
        values = {name: [question[name] for question in questions] for name in names}
        found.update(zip(places, explain(list(rows), **values), strict=True))
    return [found[place] for place in range(len(asked))]


def summary_vectors(explainer: Any, X: Any, known: Sequence[Explanation] = ()) -> Any:
    """Return `transform(X)` as an array or a sparse matrix. `known` may hold `explain(X)`."""
    if not isinstance(explainer, Explainer):
        if not hasattr(explainer, "transform"):
            return _hashed_scores(known or explain_each(explainer, X))
        vectors = explainer.transform(X)
        return sparse.csr_matrix(vectors) if sparse.issparse(vectors) else np.asarray(vectors)
    if not known:
        return explainer._transform(X)
    adapter, inputs = explainer._adapt(X)
    blocks = []
    for rows in split_rows(inputs):
        scores = [why.scores for why in known[rows]]
        blocks.append(explainer._rows(adapter, adapter.read(inputs[rows]), scores))
        if blocks[-1] is None:
            return explainer._transform(X)
    return stack_rows(blocks)


def _hashed_scores(explanations: Iterable[Explanation]) -> Any:
    """Sum the scores of each word, in columns that need no vocabulary."""
    pairs = (zip(map(str.lower, why.tokens), why.scores, strict=True) for why in explanations)
    return sparse.csr_matrix(FeatureHasher(2**18, input_type="pair").transform(pairs))
