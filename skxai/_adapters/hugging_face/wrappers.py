"""The public wrappers for models of the transformers library."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from skxai._adapters.base import Adapter
from skxai._adapters.hugging_face.kinds import (
    is_cross_encoder,
    is_pipeline,
    is_sequence_classifier,
    is_zero_shot_pipeline,
    model_and_tokenizer,
)
from skxai._adapters.hugging_face.loading import (
    SPAN_HEADS,
    load_classifier,
    load_span_model,
    span_task_of,
)
from skxai._adapters.inputs import Inputs
from skxai._adapters.wrappers import TextModel, check_classes
from skxai._saved import public
from skxai._tasks import TASKS
from skxai._utils import Array, check_choice, check_count


class HubModel(TextModel):
    """A model that is loaded when it is first needed, and then saved with its weights."""

    name_or_model: Any
    tokenizer: Any
    batch_size: int | None
    device: Any
    dtype: Any

    def _load(self) -> tuple[Any, Any]:
        """Return the model and its tokenizer."""
        raise NotImplementedError

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return self._load()

    def _adapt(self, X: Any) -> tuple[Adapter[Any], Inputs]:
        """Check the adapter, since the user's object may do more than its model does."""
        from skxai._adapters.registry import adapt  # which imports this module

        return adapt(self, X)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, and forget the model that the old ones loaded."""
        if {"name_or_model", "tokenizer", "device", "dtype"} & params.keys():
            self.__dict__.pop("_loaded", None)
        return super().set_params(**params)


@public("skxai")
class TransformersTextModel(HubModel):
    """A Hugging Face classifier, entity tagger or extractive reader, for every explainer.

    Subwords are pooled into words. An excluded word's tokens become the mask token, or zero
    vectors if the tokenizer has none. A document may be a pair, such as a query and a passage: pass
    tuples, or a DataFrame with two columns.

    For a tagger, `predict` gives a tuple of :class:`Span` for each document. An extractive reader
    takes (question, context) pairs, and gives one span of each context.

    Parameters
    ----------
    name_or_model : str, path, torch.nn.Module, pipeline or CrossEncoder
        A name on the Hugging Face Hub, a folder or a loaded model, with or without a PEFT adapter.
        It may also be your own module around a Hugging Face body, whose `forward` takes the ids
        and the attention mask. Explainers take a pipeline for text or token classification and a
        ``CrossEncoder`` without this wrapper too.
    tokenizer : str, path, tokenizer or None, default=None
        None loads the tokenizer that was saved with the model.
    classes : sequence or None, default=None
        The label of each output. None takes those of the model's configuration, or else numbers.
    task : {"auto", "classification", "regression", "multilabel", "entities", "answer"}
        The default, ``"auto"``, follows the model's head and its ``problem_type``. Without the
        latter, a sequence classifier with one output is a regressor.
    batch_size : int or None, default=None
        The maximum number of texts in one batch. A batch never holds more than 2,048
        tokens, unless one document does.
    device : str, torch.device or None, default=None
        Where a name or a folder is loaded; None is the CPU. A loaded model stays where it is.
    dtype : torch.dtype, str or None, default=None
        The precision in which a name or a folder is loaded. None is float32, and ``"auto"`` is
        that of the checkpoint.

    Examples
    --------
    >>> from skxai import EIExplainer, TransformersTextModel
    >>> model = TransformersTextModel("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    >>> explainer = EIExplainer(model).fit(["a film"])  # doctest: +SKIP
    >>> explainer.explain(["A dull film"])[0].prediction  # doctest: +SKIP
    'NEGATIVE'
    """

    def __init__(
        self,
        name_or_model: Any,
        tokenizer: Any = None,
        *,
        classes: Sequence[Any] | None = None,
        task: str = "auto",
        batch_size: int | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        self.name_or_model = name_or_model
        self.tokenizer = tokenizer
        self.classes = classes
        self.task = task
        self.batch_size = batch_size
        self.device = device
        self.dtype = dtype

    def _load(self) -> tuple[Any, Any]:
        model, settings = self.name_or_model, (self.tokenizer, self.dtype, self.device)
        task = span_task_of(model) if self.task == "auto" else self.task
        if task in SPAN_HEADS:
            return load_span_model(model, str(task), *settings)
        return load_classifier(model, *settings)

    def _gives_spans(self) -> bool:
        return span_task_of(self._loaded[0]) is not None

    def _classes(self) -> Array | None:
        task = self._adapter().task
        return task.classes if task.has_classes and not task.has_spans else None

    def _span_adapter(self) -> Adapter[Any]:
        from skxai._adapters.hugging_face.classifiers import ModelCall
        from skxai._adapters.hugging_face.token_heads import EntityAdapter, ExtractiveAdapter

        call, task = ModelCall(*self._loaded), span_task_of(self._loaded[0])
        if task is None or self.task not in ("auto", task):
            raise ValueError(f"task={self.task!r} does not suit the model's head. Leave it out.")
        if self.classes is not None:
            raise ValueError(
                "A model that gives spans takes no classes. A tagger's labels are those in its "
                "config.id2label."
            )
        if task == "answer":
            return ExtractiveAdapter(self, call, self.batch_size)
        pipeline = self.name_or_model if is_pipeline(self.name_or_model) else None
        return EntityAdapter(self, call, self.batch_size, pipeline)

    def _adapter(self) -> Adapter[Any]:
        from skxai._adapters.hugging_face.classifiers import (
            ClassifierAdapter,
            OwnHeadAdapter,
            call_of,
            task_of_call,
        )

        check_choice("task", self.task, ["auto", *TASKS, *SPAN_HEADS])
        check_count("batch_size", self.batch_size, or_none=True)
        if self._gives_spans() or self.task in SPAN_HEADS:
            return self._span_adapter()
        module, tokenizer = self._loaded
        classes = None if self.classes is None else check_classes(self.classes, self.task)
        if not is_sequence_classifier(module):
            adapter = OwnHeadAdapter(self, module, tokenizer, classes, self.task, self.batch_size)
            if classes is None:
                adapter.name_outputs()
            return adapter
        call = call_of(self.name_or_model, module, tokenizer)
        task = task_of_call(call, self.task, classes)
        return ClassifierAdapter(self, call, task, self.batch_size)


@public("skxai")
class ZeroShotTextModel(HubModel):
    """A model of natural language inference as a classifier, for classes that it never saw.

    The model reads the text with one hypothesis for each class, as the zero-shot pipeline of
    transformers does. One evaluation therefore takes a forward pass for each class. Only the text
    is explained. An excluded word's tokens become the mask token, or zero vectors without one.

    Parameters
    ----------
    name_or_model : str, path, transformers.PreTrainedModel or pipeline
        A name on the Hugging Face Hub, a folder, a loaded model, or a zero-shot pipeline.
        Explainers also take a pipeline that was made with ``candidate_labels`` as it is.
    classes : sequence of str, or mapping of label to str
        The classes, or for each label the words that stand for it in the hypothesis.
    hypothesis : str, default="This example is {}."
        The sentence that the text should entail, with ``{}`` in the place of a class.
    task : {"classification", "multilabel"}, default="classification"
        With ``"classification"``, the classes' logits of entailment compete in a softmax. With
        ``"multilabel"``, or with one class, each entailment competes with its contradiction.
    tokenizer : str, path, tokenizer or None, default=None
        None loads the tokenizer that was saved with the model.
    batch_size : int or None, default=None
        The maximum number of pairs in one batch. A batch never holds more than 2,048 tokens, unless
        one pair does.
    device : str, torch.device or None, default=None
        Where a name or a folder is loaded; None is the CPU. A loaded model stays where it is.
    dtype : torch.dtype, str or None, default=None
        The precision in which a name or a folder is loaded. None is float32, and ``"auto"`` is
        that of the checkpoint.

    Examples
    --------
    >>> from skxai import ZeroShotTextModel
    >>> model = ZeroShotTextModel("cross-encoder/nli-MiniLM2-L6-H768", ["sports", "politics"])
    >>> model.classes_.tolist()
    ['sports', 'politics']
    >>> model.predict(["The keeper saved a penalty."]).tolist()  # doctest: +SKIP
    ['sports']
    """

    def __init__(
        self,
        name_or_model: Any,
        classes: Sequence[str] | Mapping[Any, str],
        *,
        hypothesis: str = "This example is {}.",
        task: str = "classification",
        tokenizer: Any = None,
        batch_size: int | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        self.name_or_model = name_or_model
        self.classes = classes
        self.hypothesis = hypothesis
        self.task = task
        self.tokenizer = tokenizer
        self.batch_size = batch_size
        self.device = device
        self.dtype = dtype

    def _load(self) -> tuple[Any, Any]:
        model, tokenizer = self.name_or_model, self.tokenizer
        if is_zero_shot_pipeline(model) or is_cross_encoder(model):
            model, tokenizer = model_and_tokenizer(model, tokenizer)
        module, tokenizer = load_classifier(model, tokenizer, self.dtype, self.device)
        if not is_sequence_classifier(module):
            raise TypeError("A zero-shot model must come from AutoModelForSequenceClassification.")
        return module, tokenizer

    def _phrases(self) -> list[str]:
        """Return the words that stand for each class."""
        is_mapping = isinstance(self.classes, Mapping)
        given = self.classes.values() if is_mapping else self.classes  # type: ignore[union-attr]
        phrases = list(given) if np.iterable(given) and not isinstance(given, str) else []
        are_texts = all(isinstance(phrase, str) and phrase.strip() for phrase in phrases)
        if not phrases or not are_texts or len(set(phrases)) < len(phrases):
            raise ValueError(
                "classes must list different texts, as in ['sports', 'politics'], or map each "
                f"label to one; got {self.classes!r:.80}."
            )
        return list(map(str, phrases))

    def _hypotheses(self) -> list[str]:
        try:
            if self.hypothesis.format("a") != self.hypothesis.format("b"):
                return [self.hypothesis.format(phrase) for phrase in self._phrases()]
        except (AttributeError, LookupError):
            pass
        raise ValueError(
            "hypothesis must be a string with {} in the place of the class, as in 'This example is "
            f"{{}}.'; got {self.hypothesis!r:.80}."
        )

    def _classes(self) -> Array:
        self._phrases()
        return np.asarray(list(self.classes))

    def _adapter(self) -> Adapter[Any]:
        from skxai._adapters.hugging_face.classifiers import (
            EntailmentCall,
            ZeroShotAdapter,
            ZeroShotPipelineCall,
        )

        check_choice("task", self.task, ["classification", "multilabel"])
        check_count("batch_size", self.batch_size, or_none=True)
        classes, hypotheses = self._classes(), self._hypotheses()
        task = TASKS["multilabel" if len(classes) == 1 else self.task](classes)
        call, given = EntailmentCall(*self._loaded), self.name_or_model
        if is_zero_shot_pipeline(given) and given.tokenizer is call.tokenizer:
            call = ZeroShotPipelineCall(given, self._phrases(), self.hypothesis, task)
        return ZeroShotAdapter(self, call, hypotheses, task, self.batch_size)
