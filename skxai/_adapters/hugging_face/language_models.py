"""The public wrappers for language models: as a classifier, and as a writer of answers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skxai._adapters.base import Adapter
from skxai._adapters.hugging_face.loading import generation_settings, load_language_model
from skxai._adapters.hugging_face.wrappers import HubModel
from skxai._saved import public
from skxai._utils import Array, check_count


@public("skxai")
class PromptTextModel(HubModel):
    """A language model as a classifier: the text goes into a prompt, and answers are compared.

    A class's score is the logarithm of the summed probability of its spellings. Probabilities are
    normalised over the classes. Only the text is explained, and an excluded word is cut out of it.
    EI serves causal and encoder-decoder models; LRP and sensitivity serve causal ones.

    Parameters
    ----------
    name_or_model : str, path, transformers.PreTrainedModel or pipeline
        A name on the Hugging Face Hub, a folder, a loaded model, or a pipeline that holds one.
    template : str
        The prompt, with ``{text}`` in the place of the text. It is used as it stands, so apply any
        chat template to it first. A text that is too long loses its end, and the template stays.
    classes : mapping of label to str or list of str
        The answer that stands for each label, or several spellings of it. An answer may have
        several tokens. It follows the template directly, so it often starts with a space.
    tokenizer : str, path, tokenizer or None, default=None
        None loads the tokenizer that was saved with the model.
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
    >>> from skxai import PromptTextModel
    >>> model = PromptTextModel(
    ...     "distilbert/distilgpt2",
    ...     "Review: {text} All in all, the film was",
    ...     {"neg": [" bad", " terrible"], "pos": [" good", " great"]},
    ... )
    >>> model.classes_.tolist()
    ['neg', 'pos']
    >>> model.predict_proba(["A dull plot."]).shape  # doctest: +SKIP
    (1, 2)
    """

    def __init__(
        self,
        name_or_model: Any,
        template: str,
        classes: Mapping[Any, str | Sequence[str]],
        *,
        tokenizer: Any = None,
        batch_size: int | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        self.name_or_model = name_or_model
        self.template = template
        self.classes = classes
        self.tokenizer = tokenizer
        self.batch_size = batch_size
        self.device = device
        self.dtype = dtype

    def _load(self) -> tuple[Any, Any]:
        return load_language_model(self.name_or_model, self.tokenizer, self.dtype, self.device)

    def _classes(self) -> Array:
        return np.asarray(list(self.classes))

    def _adapter(self) -> Adapter[Any]:
        from skxai._adapters.hugging_face.language import (
            CausalAdapter,
            EncoderDecoderAdapter,
            check_answers,
            split_template,
        )

        answers = check_answers(self.classes)
        split_template(self.template)  # a mistake shows before the download
        check_count("batch_size", self.batch_size, or_none=True)
        module, tokenizer = self._loaded
        family = EncoderDecoderAdapter if module.config.is_encoder_decoder else CausalAdapter
        return family(self, module, tokenizer, self.template, answers, self.batch_size)


@public("skxai")
class GenerativeTextModel(HubModel):
    """A language model that writes answers, for the explainers and for :func:`cite`.

    `predict` generates greedily. An explanation is of the answer's log-probability, with the answer
    held fixed. An excluded word is cut out of the text together with its space, so any effect can
    be checked by hand. Methods with a backward pass serve only causal models.

    Parameters
    ----------
    name_or_model : str, path, transformers.PreTrainedModel or pipeline
        A name on the Hugging Face Hub, a folder, a loaded causal or encoder-decoder model, or a
        pipeline that holds one. Explainers also take a text-generation pipeline as it is.
    template : str or None, default=None
        The prompt, with ``{text}`` in the place of the text or the question, and for :func:`cite`
        also ``{sources}``. It is used as it stands. None takes the tokenizer's chat template if it
        has one, and otherwise the bare text. A prompt that is too long is refused.
    tokenizer : str, path, tokenizer or None, default=None
        None loads the tokenizer that was saved with the model.
    max_new_tokens : int, default=128
        The maximum length of an answer.
    batch_size : int or None, default=None
        The maximum number of prompts in one batch. A batch never holds more than 2,048 tokens,
        unless one prompt does.
    device : str, torch.device or None, default=None
        Where a name or a folder is loaded; None is the CPU. A loaded model stays where it is.
    dtype : torch.dtype, str or None, default=None
        The precision in which a name or a folder is loaded. None is float32, and ``"auto"`` is
        that of the checkpoint.

    Examples
    --------
    >>> from skxai import GenerativeTextModel, explain
    >>> model = GenerativeTextModel("HuggingFaceTB/SmolLM2-135M-Instruct")
    >>> why = explain(model, "What is the capital of France?")  # doctest: +SKIP
    >>> why.prediction, why.tokens[why.scores.argmax()]  # doctest: +SKIP
    ('The capital of France is Paris.', 'capital')
    """

    def __init__(
        self,
        name_or_model: Any,
        template: str | None = None,
        *,
        tokenizer: Any = None,
        max_new_tokens: int = 128,
        batch_size: int | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        self.name_or_model = name_or_model
        self.template = template
        self.tokenizer = tokenizer
        self.max_new_tokens = max_new_tokens
        self.batch_size = batch_size
        self.device = device
        self.dtype = dtype

    def _load(self) -> tuple[Any, Any]:
        return load_language_model(self.name_or_model, self.tokenizer, self.dtype, self.device)

    def _gives_spans(self) -> bool:
        return True

    def _classes(self) -> None:
        return None

    def _adapter(self) -> Adapter[Any]:
        from skxai._adapters.hugging_face.language import (
            CausalGenerator,
            EncoderDecoderGenerator,
            check_template,
        )

        check_template(self.template)  # a mistake shows before the download
        check_count("max_new_tokens", self.max_new_tokens)
        check_count("batch_size", self.batch_size, or_none=True)
        module, tokenizer = self._loaded
        family = EncoderDecoderGenerator if module.config.is_encoder_decoder else CausalGenerator
        settings = generation_settings(self.name_or_model) | {"max_new_tokens": self.max_new_tokens}
        return family(self, module, tokenizer, self.template, settings, self.batch_size)
