"""Zero-shot classification: a model of entailment reads the text beside each hypothesis."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.base import Adapter, PassCost, Predictions, Source
from skxai._adapters.capabilities import LRPSettings
from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.base import InnerNetwork
from skxai._adapters.hugging_face.classifiers.calls import ModelCall
from skxai._adapters.hugging_face.classifiers.classifier import ClassifierAdapter, own_call_adapter
from skxai._adapters.hugging_face.tokens import ModelInput
from skxai._adapters.pipelines import is_customised
from skxai._adapters.torch import (
    ZERO_VECTOR,
    Batch,
    TokenIds,
    TokenPass,
    TorchPass,
    device_of,
    evaluating,
)
from skxai._tasks import OutputWeights, Regression, Scale, Target, Task
from skxai._text import Parts, encodable
from skxai._utils import Array

Pairs = list[Document[TokenIds]]  # a text with each hypothesis; all have the words of the text


class EntailmentCall(ModelCall):
    """The model's call on a premise and a hypothesis, of which only the premise is truncated."""

    truncation = "only_first"


class ZeroShotPipelineCall(EntailmentCall):
    """``pipeline(text)``, with the labels and the hypothesis that the pipeline was given."""

    is_standalone = True

    def __init__(self, pipeline: Any, phrases: list[str], hypothesis: str, task: Task) -> None:
        super().__init__(pipeline.model, pipeline.tokenizer)
        self.pipeline, self.phrases, self.hypothesis = pipeline, phrases, hypothesis
        self.is_customised = is_customised(pipeline)
        self.link = "softmax" if task.classes_compete else "sigmoid"

    def preprocess(self, parts: Parts, **options: Any) -> ModelInput:
        """Run the pipeline's own first step, which takes neither options nor an empty text."""
        if options or not parts[0]:
            return super().preprocess(parts, **options)
        [features] = self.pipeline.preprocess(encodable(parts[0]), [parts[1]], "{}")
        return features

    def outputs(self, documents: Sequence[Parts]) -> Array:
        """Return the probability of each class."""
        with evaluating(self.module, device_of(self.module), gradients=False):
            answers = self.pipeline(
                [encodable(text) or " " for (text,) in documents],
                candidate_labels=self.phrases,
                hypothesis_template=self.hypothesis,
                multi_label=self.link == "sigmoid",
            )
        by_phrase = [dict(zip(one["labels"], one["scores"], strict=True)) for one in answers]
        return np.array([[scores[phrase] for phrase in self.phrases] for scores in by_phrase])


class _EntailmentAdapter(ClassifierAdapter):
    """The logit of one class, from one pair. The columns are chosen as the pipeline does."""

    def __init__(self, model: Any, call: ModelCall, task: Task, batch_size: int | None) -> None:
        super().__init__(model, call, Regression(), batch_size)
        labels = self.config.label2id
        columns = [column for name, column in labels.items() if name.lower().startswith("entail")]
        if not columns and not call.is_standalone:
            raise ValueError(
                f"The model has the labels {list(labels)}, and none is entailment. Use a model of "
                "natural language inference, or name its outputs in config.label2id."
            )
        self.entailment = int(columns[0]) if columns else -1
        self.contradiction = None if task.classes_compete else -1 if self.entailment == 0 else 0

    def _forward(self, batch: Batch) -> Tensor:
        logits = super()._forward(batch)
        logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
        if self.contradiction is None:
            return logits[:, self.entailment, None]
        return logits[:, self.entailment, None] - logits[:, self.contradiction, None]


class ZeroShotAdapter(InnerNetwork, Adapter[Pairs]):
    """One text takes a forward pass for each class. The hypotheses are never explained."""

    _network: _EntailmentAdapter
    responses = "probability", "score"
    score_scale = Scale.LOGIT
    excludes_by_deleting = False
    _full_pass_cost = PassCost.TRANSFORMER
    _reports_progress = True
    _batch_characters = 100_000

    def __init__(
        self, model: Any, call: ModelCall, hypotheses: list[str], task: Task, batch_size: int | None
    ) -> None:
        super().__init__(model)
        self.task, self.hypotheses = task, hypotheses
        self._network = _EntailmentAdapter(model, call, task, batch_size)
        self._verifies_each_document = call.is_customised
        self._record_precision(self._network.precision)

    def _working_pairs(self) -> _EntailmentAdapter:
        pairs = self._network.for_call()
        pairs.report_progress(lambda n_pairs: self._count(n_pairs / len(self.hypotheses)))
        return pairs

    # Reading

    def _tokenize(self, documents: list[Parts]) -> list[Document[Pairs]]:
        return [self._read(text) for (text,) in documents]

    def _read(self, text: str) -> Document[Pairs]:
        """Take the words that are read beside the shortest hypothesis, which leaves most room."""
        pairs = self._network._tokenize([(text, hypothesis) for hypothesis in self.hypotheses])
        pairs = [pair.with_fixed_segments([1]) for pair in pairs]
        longest = max(pairs, key=lambda pair: len(_word_tokens(pair)))

        def with_words_of_longest(pair: Document[TokenIds]) -> Document[TokenIds]:
            words = np.searchsorted(longest.offsets[:, 1], pair.offsets[:, 0], side="right")
            token_to_word = np.append(words, -1)[pair.token_to_word]
            return longest._replace(token_to_word=token_to_word, encoding=pair.encoding)

        return Document(
            (text,),
            text,
            longest.offsets,
            longest.words,
            longest.unknown,
            longest.token_to_word[_word_tokens(longest)],
            list(map(with_words_of_longest, pairs)),
            longest.unread,
        )

    # Outputs

    def _outputs(self, documents: Sequence[Document[Pairs]], response: str) -> Array:
        pairs = [pair for document in documents for pair in _masked_pairs(document)]
        logits = self._working_pairs()._outputs(pairs, "score").reshape(len(documents), -1)
        return logits if response == "score" else self.task.probabilities(logits)

    def probabilities_of(self, outputs: Array, scale: Scale) -> Array | None:
        """Apply the task's link function."""
        return self.task.probabilities(outputs) if scale is Scale.LOGIT else outputs

    def _verify(self, documents: Sequence[Document[Pairs]]) -> None:
        """Compare the outputs with those of the user's pipeline, if there is one."""
        pairs = self._network
        if pairs.mask_id == ZERO_VECTOR:
            _ = pairs._zeroing_problem
        if pairs.call.is_standalone:
            for parts in pairs.trials(documents):
                pairs.compare_with_call(parts, self._outputs(self._tokenize([parts]), "score"))

    def _fallback(self, cause: str) -> Adapter[Any] | None:
        return own_call_adapter(self.model, self._network.call, self.task, cause)

    # Gradients and relevances

    def gradient_passes(self, source: Source) -> Iterator["ZeroShotPass"]:
        """Record the gradients of each document."""
        pairs = self._working_pairs()
        return self._passes(source, lambda row, masked: pairs.gradient_passes(masked))

    def relevance_passes(self, source: Source, settings: LRPSettings) -> Iterator["ZeroShotPass"]:
        """Record the relevances of each document."""
        pairs = self._working_pairs()
        return self._passes(source, lambda row, masked: pairs.relevance_passes(masked, settings))

    def path_passes(
        self, documents: Sequence[Document[Pairs]], alphas: Array
    ) -> Iterator["ZeroShotPass"]:
        """Record each document at its point on the path from the mask's vector to the words'."""
        pairs, n_classes = self._working_pairs(), len(self.hypotheses)
        repeated = np.repeat(alphas[:, None], n_classes, axis=1)
        return self._passes(documents, lambda row, masked: pairs.path_passes(masked, repeated[row]))

    def _passes(
        self, source: Source, run: Callable[[int, Pairs], Iterator[TorchPass]]
    ) -> Iterator["ZeroShotPass"]:
        """Run each pair backwards at once, so that only one batch's graph is in memory."""
        for row, document in enumerate(self._documents_of(source)):
            pairs, n_tokens = _masked_pairs(document), len(document.token_to_word)
            logits = np.empty((1, len(pairs)))
            elements = torch.zeros(len(pairs), n_tokens, self.embedding_size() or 0)
            vectors = torch.zeros_like(elements[:1])
            for forward in run(row, pairs):
                of_batch = forward.backward(OutputWeights.of([Target(0)] * len(forward.rows)))
                for place, column in enumerate(forward.rows):
                    tokens = _word_tokens(pairs[column]).tolist()
                    kept = self._network.locator.kept(n_tokens, len(tokens))
                    elements[column, kept] = of_batch[place, tokens].to(elements)
                    vectors[0, kept] = forward.vectors[place, tokens].to(elements)
                logits[0, forward.rows] = forward.predictions.outputs[:, 0]
                conserves = forward.conserves
                del forward
            predictions = Predictions(logits, self.task.decide(logits, "score"))
            yield ZeroShotPass(
                [row], predictions, [document.token_to_word], vectors, elements, conserves
            )

    def weighted_vectors(
        self, documents: Sequence[Document[Pairs]], weights: Sequence[Array]
    ) -> Array:
        """Return each document's sum of word vectors, with one weight for each word."""
        longest = [
            max(document.encoding, key=lambda pair: len(_word_tokens(pair)))
            for document in documents
        ]
        return self._network.weighted_vectors(longest, weights)

    def has_weights(self) -> bool:
        """Ask the network."""
        return self._network.has_weights()

    def randomize(self, random: np.random.RandomState) -> None:
        """Redraw the model's weights."""
        self._network.randomize(random)


@dataclass
class ZeroShotPass(TokenPass):
    """One document. A backward pass is linear in its target, so each class's is made only once."""

    rows: Sequence[int]
    predictions: Predictions
    token_to_word: list[Array]
    vectors: Tensor
    by_class: Tensor  # (n_classes, n_tokens, n_dimensions)
    conserves: bool
    scale: Scale = Scale.LOGIT
    note: str = ""

    def backward(self, weights: OutputWeights) -> Tensor:
        """Return the weighted sum of the classes' gradients or relevances."""
        mix = torch.from_numpy(weights.dense(self.predictions.outputs.shape))
        return torch.einsum("bc,cte->bte", mix.to(self.by_class), self.by_class)


def _word_tokens(pair: Document[TokenIds]) -> Array:
    return np.flatnonzero(pair.token_to_word >= 0)


def _masked_pairs(document: Document[Pairs]) -> Pairs:
    return [pair._replace(excluded=document.excluded) for pair in document.encoding]
