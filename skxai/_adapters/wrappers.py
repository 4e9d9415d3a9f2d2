"""The public wrappers that make models from elsewhere look like fitted estimators."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if

from skxai._adapters.base import Adapter
from skxai._adapters.function import FunctionAdapter
from skxai._adapters.inputs import Inputs
from skxai._saved import public
from skxai._tasks import TASKS
from skxai._utils import Array, TextEstimator, check_choice, check_count


def _may_have_probabilities(model: "TextModel") -> bool:
    try:
        return model._has_probabilities()
    except Exception:  # the call will raise it again, where `available_if` would hide the cause
        return True


class TextModel(TextEstimator):
    """A model that is trained already, so that `fit` and `clone` leave it as it is."""

    task: str

    def _adapter(self) -> Adapter[Any]:
        raise NotImplementedError

    def _adapt(self, X: Any) -> tuple[Adapter[Any], Inputs]:
        """Return the adapter for a prediction, and the validated `X`."""
        adapter = self._adapter()
        return adapter, adapter.validate(X)

    def _classes(self) -> Array | None:
        """Return the labels, without running the model; None if it has no fixed classes."""
        raise NotImplementedError

    def _gives_spans(self) -> bool:
        return False

    def _has_probabilities(self) -> bool:
        return self._classes() is not None

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Do nothing: the model is trained already."""
        return self

    @property
    def classes_(self) -> Array:
        """The labels of a classifier."""
        classes = self._classes()
        if classes is None:
            raise AttributeError("Only a classifier has classes_.")
        return classes

    def predict(self, X: Any) -> Array:
        """Return each document's label, number, row of 0 and 1 for labels, spans or answer."""
        adapter, inputs = self._adapt(X)
        return adapter.task.decode(adapter.predict(inputs, adapter.responses[-1]).decisions)

    @available_if(_may_have_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """Return probabilities of shape (n_documents, n_classes)."""
        adapter, inputs = self._adapt(X)
        return adapter.predict(inputs, "probability").outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._gives_spans():
            return tags
        if self._classes() is None:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        """Share the trained model, but not the settings, which a clone's user may change."""
        return copy.copy(self)


def check_classes(classes: Any, task: str) -> Array | None:
    """Return the user's labels as an array, or say why they do not suit the task."""
    check_choice("task", task, ["auto", *TASKS])
    if task != "auto" and (classes is None) != (task == "regression"):
        needed = "takes no classes" if task == "regression" else "needs classes=[...]"
        raise ValueError(f"task={task!r} {needed}.")
    if classes is None:
        return None
    labels = np.asarray(classes)
    fewest = 1 if task == "multilabel" else 2
    if labels.ndim != 1 or len(labels) < fewest or len(set(labels.tolist())) != len(labels):
        raise ValueError(
            "classes must list two or more different labels in the order of the model's outputs, "
            f"or be None for a regressor; got {classes!r}."
        )
    return labels


@public("skxai")
class FunctionTextModel(TextModel):
    """Any function from texts to numbers, for the explainers that need outputs only.

    Parameters
    ----------
    function : callable
        Maps a list of n strings to an array of shape (n, n_classes), or (n,) for a regressor.
        With two classes, shape (n,) is read as the output for the second one. It may also return
        a DataFrame, or a dict for each text, which are read by the names in `classes`. A class that
        a dict leaves out has the probability 0. It may be ``async``. Documents with several
        segments reach it as tuples of strings.
    classes : sequence or None, default=None
        The label of each column. None means a regressor.
    response : {"probability", "score", "label"}, default="probability"
        What a classifier's function returns: probabilities, logits or margins, or only one of
        `classes` for each text (a list of them, with ``task="multilabel"``). With labels, a phrase
        has an effect only if leaving it out changes the answer.
    task : {"auto", "classification", "regression", "multilabel"}, default="auto"
        ``"auto"`` is classification, or regression without `classes`. With ``"multilabel"``, a
        document has each label whose probability is above 0.5, or whose score is above 0.
    batch_size : int or None, default=None
        The maximum number of texts in one call of the function. None sends up to a million
        characters. Within one call of an explainer, no text is sent twice.

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> stars = FunctionTextModel(lambda texts: [3 + text.count("good") for text in texts])
    >>> [why] = EIExplainer(stars).fit(["good"]).explain(["a good film"])
    >>> why.phrases
    (Phrase(start=1, stop=2, score=25.0, text='good'),)
    """

    def __init__(
        self,
        function: Callable[[list[str]], Any],
        *,
        classes: Sequence[Any] | None = None,
        response: str = "probability",
        task: str = "auto",
        batch_size: int | None = None,
    ) -> None:
        self.function = function
        self.classes = classes
        self.response = response
        self.task = task
        self.batch_size = batch_size

    def _classes(self) -> Array | None:
        return check_classes(self.classes, self.task)

    def _has_probabilities(self) -> bool:
        return self.classes is not None and self.response == "probability"

    def _adapter(self) -> Adapter[Any]:
        check_choice("response", self.response, ["probability", "score", "label"])
        check_count("batch_size", self.batch_size, or_none=True)
        if self.response == "label" and self.classes is None:
            raise ValueError("response='label' needs the possible labels as classes=[...].")
        if not callable(self.function):
            raise TypeError(f"function must be callable, but is a {type(self.function).__name__}.")
        classes = self._classes()
        default = "regression" if classes is None else "classification"
        task = TASKS[default if self.task == "auto" else self.task](classes)
        return FunctionAdapter(self, self.function, task, self.response, self.batch_size)


@public("skxai")
class TorchTextModel(TextModel):
    """Your own torch module or fitted skorch net, for every explainer.

    The module is never changed. It is never given padding either, except for a document that is
    too short for it to run at all.

    Parameters
    ----------
    module : torch.nn.Module or skorch.NeuralNet
        Maps a (batch, length) tensor of ids to logits. For a classifier that ends in a softmax,
        log-softmax or sigmoid, the input of that step is taken as the logits. One that goes on to
        change or combine such probabilities is explained by them, and not by LRP or sensitivity.
    vocabulary : mapping of str to int
        The id of each word.
    tokenizer : callable or None, default=None
        Maps a string to its words, spelled as in `vocabulary`. None takes skxai's words, as they
        stand if `vocabulary` has them and otherwise in lower case. A Hugging Face tokenizer gives
        the ids itself, with its special tokens.
    classes : sequence or None, default=None
        The label of each logit. One logit with two classes is a binary classifier. None means
        a regressor.
    mask_id, unknown_id : int or None, default=None
        The ids for an excluded word and for one missing from `vocabulary`. With None, such a
        word's vector is zeroed.
    forward : callable or None, default=None
        ``forward(module, ids, lengths)`` calls a module with another signature, and returns its
        logits. `lengths` has shape (batch,) and is on the CPU.
    task : {"auto", "classification", "regression", "multilabel"}, default="auto"
        ``"auto"`` is regression without `classes`, multi-label for a module that ends in a sigmoid
        over several outputs, and otherwise classification. Name ``"multilabel"`` for a module that
        returns the logits of such sigmoids.

    Examples
    --------
    >>> import torch
    >>> from skxai import LRPExplainer, TorchTextModel
    >>> module = torch.nn.Sequential(torch.nn.Embedding(3, 4), torch.nn.Linear(4, 2))
    >>> model = TorchTextModel(
    ...     module, {"a": 0, "good": 1, "film": 2}, classes=["neg", "pos"],
    ...     forward=lambda module, ids, lengths: module(ids).mean(dim=1),
    ... )
    >>> [why] = LRPExplainer(model).fit(["a film"]).explain(["A good old film"])
    >>> why.unknown.tolist()
    [False, False, True, False]
    """

    def __init__(
        self,
        module: Any,
        vocabulary: Mapping[str, int],
        *,
        tokenizer: Callable[[str], Sequence[str]] | None = None,
        classes: Sequence[Any] | None = None,
        mask_id: int | None = None,
        unknown_id: int | None = None,
        forward: Callable[..., Any] | None = None,
        task: str = "auto",
    ) -> None:
        self.module = module
        self.vocabulary = vocabulary
        self.tokenizer = tokenizer
        self.classes = classes
        self.mask_id = mask_id
        self.unknown_id = unknown_id
        self.forward = forward
        self.task = task

    def _classes(self) -> Array | None:
        return check_classes(self.classes, self.task)

    def _adapter(self) -> Adapter[Any]:
        from skxai._adapters.hugging_face import subword_adapter  # which imports this module
        from skxai._adapters.torch import UserModuleAdapter

        by_words = UserModuleAdapter(
            self,
            module=self.module,
            vocabulary=self.vocabulary,
            tokenizer=self.tokenizer,
            classes=self._classes(),
            mask_id=self.mask_id,
            unknown_id=self.unknown_id,
            forward=self.forward,
            task=self.task,
        )
        return subword_adapter(self, by_words) or by_words
