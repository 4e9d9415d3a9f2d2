"""The public wrappers that make models from elsewhere look like fitted estimators."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from skxai._adapters.base import Adapter
from skxai._adapters.black_box import FunctionAdapter
from skxai._utils import Array, TextEstimator, check_choice, import_extra, public


class TextModel(TextEstimator):
    """A model that is trained already, so that `fit` and `clone` leave it as it is."""

    def _adapter(self) -> Adapter:
        raise NotImplementedError

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Do nothing: the model is trained already."""
        return self

    @property
    def classes_(self) -> Array:
        """The labels of a classifier."""
        classes = self._adapter().classes
        if classes is None:
            raise AttributeError("A regressor has no classes_.")
        return classes

    def predict(self, X: Any) -> Array:
        """Return one label, or one number, for each text in `X`."""
        adapter = self._adapter()
        outputs = _outputs(adapter, X, adapter.responses[-1])
        return outputs[:, 0] if adapter.classes is None else adapter.classes[outputs.argmax(axis=1)]

    @available_if(lambda self: "probability" in self._adapter().responses)
    def predict_proba(self, X: Any) -> Array:
        """Return probabilities of shape (n_documents, n_classes)."""
        return _outputs(self._adapter(), X, "probability")

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self


def _outputs(adapter: Adapter, X: Any, response: str) -> Array:
    inputs = adapter.check(X)
    rows = adapter.stream_outputs(adapter.read(inputs) if len(inputs) else [], response)
    return np.array(list(rows)).reshape(len(inputs), adapter.n_outputs)


def _check_classes(classes: Any) -> Array | None:
    if classes is None:
        return None
    labels = np.asarray(classes)
    if labels.ndim != 1 or len(labels) < 2 or len(set(labels.tolist())) != len(labels):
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
        With two classes, shape (n,) is read as the output for the second one.
    classes : sequence or None, default=None
        The label of each column. None means a regressor.
    response : {"probability", "score"}, default="probability"
        What a classifier's function returns: probabilities, or logits or margins.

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
    ) -> None:
        self.function = function
        self.classes = classes
        self.response = response

    def _adapter(self) -> Adapter:
        check_choice("response", self.response, ["probability", "score"])
        if not callable(self.function):
            raise TypeError(f"function must be callable, but is a {type(self.function).__name__}.")
        return FunctionAdapter(self.function, _check_classes(self.classes), self.response)


@public("skxai")
class TorchTextModel(TextModel):
    """Your own torch module or fitted skorch net, for every explainer.

    The module is never changed. It is never given padding either, except for a document that is
    too short for it to run at all.

    Parameters
    ----------
    module : torch.nn.Module or skorch.NeuralNet
        Maps a (batch, length) tensor of ids to logits. For a classifier that ends in a softmax,
        log-softmax or sigmoid, the input of that step is taken as the logits.
    vocabulary : mapping of str to int
        The id of each word.
    tokenizer : callable or None, default=None
        Maps a string to its words, spelled as in `vocabulary`. None takes skxai's words, as they
        stand if `vocabulary` has them and otherwise in lower case.
    classes : sequence or None, default=None
        The label of each logit. One logit with two classes is a binary classifier. None means
        a regressor.
    mask_id, unknown_id : int or None, default=None
        The ids for an excluded word and for one missing from `vocabulary`. With None, such a
        word's vector is zeroed.
    forward : callable or None, default=None
        ``forward(module, ids, lengths)`` calls a module with another signature, and returns its
        logits. `lengths` has shape (batch,) and is on the CPU.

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
    ) -> None:
        self.module = module
        self.vocabulary = vocabulary
        self.tokenizer = tokenizer
        self.classes = classes
        self.mask_id = mask_id
        self.unknown_id = unknown_id
        self.forward = forward

    def _adapter(self) -> Adapter:
        from skxai._adapters.user_nets import UserNetAdapter

        settings = self.get_params(deep=False)
        return UserNetAdapter(**{**settings, "classes": _check_classes(self.classes)})


@public("skxai")
class TransformersTextModel(TextModel):
    """A Hugging Face sequence classifier, for every explainer but LRP.

    Subwords are pooled into words. An excluded word's tokens become the mask token, or zero
    vectors if the tokenizer has none. A model with one label is a regressor.

    Parameters
    ----------
    name_or_model : str, path or transformers.PreTrainedModel
        A name on the Hugging Face Hub, a folder, or a loaded model.
    tokenizer : str, path, fast tokenizer or None, default=None
        None loads the tokenizer that was saved with the model.

    Examples
    --------
    >>> from skxai import EIExplainer, TransformersTextModel
    >>> model = TransformersTextModel("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    >>> explainer = EIExplainer(model).fit(["a film"])  # doctest: +SKIP
    >>> explainer.explain(["A dull film"])[0].prediction  # doctest: +SKIP
    'NEGATIVE'
    """

    def __init__(self, name_or_model: Any, tokenizer: Any = None) -> None:
        self.name_or_model = name_or_model
        self.tokenizer = tokenizer

    def set_params(self, **params: Any) -> Self:
        """Set parameters, and forget the model that the old ones loaded."""
        self.__dict__.pop("_loaded", None)
        return super().set_params(**params)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        library = import_extra("transformers", extra="transformers", purpose="This model")
        model, tokenizer = self.name_or_model, self.tokenizer
        if isinstance(model, str | os.PathLike):
            model = library.AutoModelForSequenceClassification.from_pretrained(model)
        if not any("ForSequenceClassification" in base.__name__ for base in type(model).__mro__):
            raise TypeError(
                "name_or_model must be a name, a folder or a model from "
                f"AutoModelForSequenceClassification, but is a {type(model).__name__}."
            )
        tokenizer = model.name_or_path if tokenizer is None else tokenizer
        if isinstance(tokenizer, str | os.PathLike):
            if not tokenizer:
                raise ValueError("The model does not say where it came from. Pass tokenizer=.")
            tokenizer = library.AutoTokenizer.from_pretrained(tokenizer)
        return model, tokenizer

    def _adapter(self) -> Adapter:
        from skxai._adapters.hugging_face import TransformersAdapter

        return TransformersAdapter(*self._loaded)
