"""A language model that writes an answer. An output is the log-probability of a part of it.

The answer is held fixed while the prompt is perturbed, so one pass scores all parts of it.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.base import Predictions, shared_property
from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.base import HuggingFaceAdapter, require_finite
from skxai._adapters.hugging_face.kinds import without_peft
from skxai._adapters.hugging_face.language.key_values import (
    CausalModel,
    KeyValues,
    first_tokens,
    n_shared,
)
from skxai._adapters.hugging_face.language.prompt import NO_BACKWARD_PASS, first_decoder_ids
from skxai._adapters.hugging_face.language.template import (
    SOURCES,
    Template,
    cut_pieces,
    whole_pieces,
)
from skxai._adapters.hugging_face.tokens import Encoded, max_length
from skxai._adapters.inputs import Inputs
from skxai._adapters.spans import Generator, locate
from skxai._adapters.torch import Batch, TokenIds, as_array
from skxai._messages import row_error
from skxai._relevance import LookupMode, RelevanceMode, recomputing
from skxai._tasks import Generation, Scale, Span
from skxai._text import CharRange, Parts, join_segments, segment_spans, sentence_spans
from skxai._utils import Array, object_array

# With more tokens than this, a backward pass recomputes each layer, and so needs little memory.
_LONGEST_STORED = 1024


class GenerativeAdapter(Generator[TokenIds], HuggingFaceAdapter):
    """What causal and encoder-decoder models share. `_forward` gives the answer's logits."""

    score_scale = Scale.LOG_PROBABILITY
    excludes_by_deleting = True
    is_causal = True

    def __init__(
        self,
        model: Any,
        module: Any,
        tokenizer: Any,
        template: str | None,
        generation: dict[str, Any],
        batch_size: int | None,
    ) -> None:
        """Take in `generation` the arguments of `generate`, among them `max_new_tokens`."""
        super().__init__(model, module, tokenizer, module)
        self.task, self.generation = Generation(), generation
        self.model_name = module.name_or_path or type(without_peft(module)).__name__
        self.template = Template(template, tokenizer, is_causal=self.is_causal)
        self.control_tokens = self.template.control_tokens
        self.max_length = max_length(module, tokenizer)
        self._limit_batches(batch_size)
        self._set_answer(np.array(self.filler_ids[:1]), np.ones((1, 1)))

    def scale(self, response: str) -> Scale:
        """Return the one scale."""
        return Scale.LOG_PROBABILITY

    def probabilities_of(self, outputs: Array, scale: Scale) -> Array | None:
        """Return None: the probability of a long answer is too small to mean much."""
        return None

    # Reading

    def _validate(self, X: Any) -> Inputs:
        """Refuse a text whose prompt is too long. Truncation might cut the question off."""
        inputs = super()._validate(X)
        for row, parts in enumerate(inputs.parts):
            if problem := self._why_too_long(len(self._encode([parts])[0].ids)):
                raise row_error(row, f"is too long: {problem}. Shorten it.")
        return inputs

    def _why_too_long(self, n_prompt: int, n_answer: int = 0) -> str | None:
        n_following = max(n_answer, 1) if self.is_causal else 0
        if max(n_prompt + n_following, n_answer) <= self.max_length:
            return None
        answer = f" and the answer {n_answer:,}" if n_answer else ""
        return (
            f"the prompt has {n_prompt:,} tokens{answer}, but the model reads at most "
            f"{self.max_length:,}{', including the answer' if self.is_causal else ''}"
        )

    def _encode(self, documents: Sequence[Parts]) -> list[Encoded]:
        return [self.template.encode(whole_pieces(parts)) for parts in documents]

    def read_sources(
        self, question: str, sources: Sequence[str], units: Sequence[Sequence[CharRange]]
    ) -> Document[TokenIds]:
        """Return a document whose *words* are the given units of each source."""
        if not self.template.takes_sources:
            raise ValueError(
                f"The model's template has no place for sources. Add {SOURCES} to it, or leave "
                "template out."
            )
        parts = *(sources or [""]), question
        self._warn_of_control_tokens([parts])
        [encoded] = self._encode([parts])
        if problem := self._why_too_long(len(encoded.ids)):
            raise ValueError(f"The sources are too long: {problem}. Pass fewer or shorter ones.")
        spans = [
            (first + start, first + stop)
            for (first, _), of_source in zip(segment_spans(parts), units, strict=False)
            for start, stop in of_source
        ]
        text, offsets = join_segments(parts), np.array(spans, np.int64).reshape(-1, 2)
        words, unknown = [text[start:stop] for start, stop in spans], np.zeros(len(spans), bool)
        document = Document(parts, text, offsets, words, unknown, offsets, encoded.token_ids())
        return document._replace(token_to_word=document.word_of_character()[encoded.spans[:, 0]])

    def _prompt(self, document: Document[TokenIds]) -> tuple[Array, Array]:
        """Return the ids of a prompt without its excluded words, and the word of each."""
        if document.excluded is None:
            return document.encoding.ids, document.token_to_word
        encoded = self.template.encode(cut_pieces(document))
        return encoded.ids, document.word_of_character()[encoded.spans[:, 0]]

    # Generating

    def _predictions(self, documents: Sequence[Document[TokenIds]]) -> list[Any]:
        # One at a time, since padding could change an answer.
        return [self._generate(document.encoding.ids)[0] for document in documents]

    def _generate(self, prompt: Array) -> tuple[str, bool]:
        """Return the greedy answer, and whether it was cut off."""
        ids = torch.tensor(prompt[None], device=self.device)
        n_given = len(prompt) if self.is_causal else 1
        n_most = min(self.generation["max_new_tokens"], self.max_length - n_given)
        with self._evaluating(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about settings for sampling, which is turned off
            [output] = self.transformer.generate(
                input_ids=ids,
                attention_mask=torch.ones_like(ids),
                **{**self.generation, "max_new_tokens": n_most},
                do_sample=False,
                num_beams=1,
                num_return_sequences=1,
                return_dict_in_generate=False,
                pad_token_id=self.padding_id,
            ).tolist()
        ends = self.generation.get("eos_token_id", self.transformer.generation_config.eos_token_id)
        has_ended = output[-1] in np.atleast_1d(ends).tolist()
        settings = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        # Decoded alone, the answer could lose the space that it starts with.
        before = self.tokenizer.decode(output[:n_given], **settings)
        together = self.tokenizer.decode(output[:-1] if has_ended else output, **settings)
        return together[len(before) :], not has_ended

    # The targets

    def _study(self, document: Document[TokenIds], predicted: Any) -> Any:
        if predicted is None:
            predicted, self.was_cut_off = self._generate(document.encoding.ids)
        return predicted

    def parts(self, which: str | int) -> list[Span]:
        """List the sentences of the answer, or that many from its start."""
        answer = self.task.predicted
        spans = [Span(answer[start:stop], start, stop) for start, stop in sentence_spans(answer)]
        return spans if isinstance(which, str) else spans[:which]

    def default_target(self) -> Span | None:
        """Take the whole answer."""
        answer = self.task.predicted
        return Span(answer, 0, len(answer)) if answer.strip() else None

    def find_target(self, target: str | Span) -> Span:
        """Take a string as the answer, and a span as a part of the model's own."""
        if isinstance(target, str):
            return Span(target, 0, len(target))
        # A span from the start depends on no earlier text, so it may be of any answer.
        is_start = (target.start, target.stop) == (0, len(target.text))
        return target if is_start else locate(target, self.task.predicted, "the model's answer")

    def find_rival(self, against: str | Span, target: Span) -> Span:
        """Refuse."""
        raise ValueError(
            "The model generates text, so against does not apply to it. Explain each answer as "
            "target, and subtract the scores."
        )

    def _aim_at(self, spans: Sequence[Span]) -> None:
        assert self._document is not None
        answer = self.task.predicted
        if answer[spans[0].start : spans[0].stop] != spans[0].text:
            answer = spans[0].text
        ids, token_spans, *_ = self.template.encode_answer(answer)
        if problem := self._why_too_long(len(self._document.encoding.ids), len(ids)):
            raise ValueError(f"The answer does not fit: {problem}.")
        members = np.column_stack([_members(token_spans, span, answer) for span in spans])
        if not members.any(axis=0).all():
            raise ValueError("The model reads no token in a part of the answer that is explained.")
        n_needed = np.flatnonzero(members.any(axis=1))[-1] + 1
        self._set_answer(ids[:n_needed], members[:n_needed] * 1.0)

    def _set_answer(self, ids: Array, members: Array) -> None:
        """Take the answer's tokens, and those of each output, with shape (n_tokens, n_outputs)."""
        self._answer, self._members = ids, members
        self._known: dict[bytes, Array] = {}  # the tokens' log-probabilities after each prompt

    def model_decisions(self, documents: Any, response: str) -> Array | None:
        """Repeat the answer, which is held fixed. Methods count this as the setup pass."""
        return self.task.decide(np.zeros((len(list(documents)), 1)), response)

    def predict_after_deleting(
        self, documents: Sequence[Document[TokenIds]], response: str
    ) -> Predictions:
        """Score the same answer. A new one for each deletion would take far too long."""
        outputs = self.predict(documents, response).outputs
        return Predictions(outputs, object_array([None] * len(documents)))

    # Outputs

    def _outputs(self, documents: Sequence[Document[TokenIds]], response: str) -> Array:
        """Run each prompt whole."""
        prompts = [self._prompt(document)[0] for document in documents]
        return self._collect(self._read_whole(prompts), len(prompts)) @ self._members

    def _read_whole(self, prompts: list[Array]) -> Iterator[tuple[list[int], Tensor]]:
        """Yield some rows, and their logits before each token of the answer."""
        for batch in self._batches_of([TokenIds(self._model_input(ids)) for ids in prompts]):
            yield batch.rows, self._forward(batch)

    def _model_input(self, prompt: Array) -> Array:
        return prompt

    def _collect(self, batches: Iterator[tuple[list[int], Tensor]], n_rows: int) -> Array:
        """Return the log-probabilities of the answer's tokens, with shape (n_rows, n_tokens)."""
        values = np.empty((n_rows, len(self._answer)))
        with self._evaluating():
            for rows, logits in batches:
                values[rows] = as_array(self._of_answer(logits)[1])
                self._count(len(rows))
        return require_finite(values)

    def _of_answer(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits and the log-probabilities of the answer's own tokens, in float64."""
        positions, ids = torch.arange(len(self._answer)), torch.tensor(self._answer)
        wide = torch.promote_types(logits.dtype, torch.float32)
        # Row by row and in float32, since there is a number for each token of the vocabulary.
        totals = torch.stack([row.to(wide).logsumexp(dim=1) for row in logits]).cpu().double()
        picked = logits[:, positions, ids].cpu().double()
        return picked, picked - totals


class EncoderDecoderGenerator(GenerativeAdapter):
    """The encoder reads the prompt, and the decoder the answer."""

    is_causal = False
    ignores_padding = True

    def _set_answer(self, ids: Array, members: Array) -> None:
        super()._set_answer(ids, members)
        self.batch_rows = min(self.batch_rows, max(self.batch_tokens // len(ids), 1))

    def _forward(self, batch: Batch) -> Tensor:
        given = [*first_decoder_ids(self.transformer), *self._answer[:-1].tolist()]
        logits = self.transformer(
            input_ids=batch.ids,
            attention_mask=batch.attention_mask(),
            decoder_input_ids=torch.tensor([given] * len(batch.ids), device=self.device),
            use_cache=False,
        ).logits
        return logits[:, -len(self._answer) :]

    def _verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Check nothing, since no vector is zeroed."""

    @property
    def _gradient_obstacle(self) -> tuple[str, ...]:
        return (NO_BACKWARD_PASS,)


class CausalGenerator(GenerativeAdapter, CausalModel):
    """The answer follows the prompt."""

    _whole_past: KeyValues | None = None

    def _model_input(self, prompt: Array) -> Array:
        return np.append(prompt, self._answer[:-1])

    def _forward(self, batch: Batch) -> Tensor:
        return self._logits(batch.ids, len(self._answer))

    # Sharing the key-value cache

    def _fast_outputs(self, documents: Sequence[Document[TokenIds]], response: str) -> Array:
        """Start each perturbed prompt from the cached keys and values of the whole one."""
        if self._document is None:
            return self._outputs(documents, response)
        return self._token_values(documents) @ self._members

    def _token_values(self, documents: Sequence[Document[TokenIds]]) -> Array:
        prompts = [self._prompt(document)[0] for document in documents]
        new = {ids.tobytes(): ids for ids in prompts if ids.tobytes() not in self._known}
        read = self._read_shared if self._has_cache else self._read_whole
        self._known.update(zip(new, self._collect(read([*new.values()]), len(new)), strict=True))
        return np.array([self._known[ids.tobytes()] for ids in prompts])

    def _read_shared(self, prompts: list[Array]) -> Iterator[tuple[list[int], Tensor]]:
        assert self._document is not None
        whole, n_answer = self._document.encoding.ids, len(self._answer)
        rows = list(range(len(prompts)))
        for row in rows:
            if self._whole_past is None and np.array_equal(prompts[row], whole):
                ids = torch.tensor(self._model_input(whole)[None], device=self.device)
                logits, self._whole_past = self._continue(ids, [], n_answer)
                rows.remove(row)
                yield [row], logits
                break
        past = self._whole_past or []
        starts = [n_shared(whole, prompts[row]) if past else 0 for row in rows]
        inputs = [self._model_input(prompts[row]) for row in rows]
        for members in self._sharing_batches(list(map(len, inputs)), starts) if rows else []:
            start = starts[members[0]]
            ids = torch.tensor(np.stack([inputs[i][start:] for i in members]), device=self.device)
            logits = self._continue(ids, first_tokens(past, start), n_answer)[0]
            yield [rows[i] for i in members], logits

    # Gradients and relevances

    def _masked_tokens(
        self, documents: Sequence[Document[TokenIds]]
    ) -> list[tuple[TokenIds, Array]]:
        return [
            (TokenIds(self._model_input(ids)), token_to_word)
            for ids, token_to_word in map(self._prompt, documents)
        ]

    def _scores(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Return the outputs, with the backward pass that suits the method."""
        assert mode is not None
        saves_memory = batch.ids.numel() > _LONGEST_STORED and self._can_recompute
        with recomputing(self.module, mode) if saves_memory else nullcontext():
            logits, log_probabilities = self._of_answer(self._run(batch, mode))
        members = torch.from_numpy(self._members)
        scores = log_probabilities @ members
        if not isinstance(mode, RelevanceMode):
            return scores
        # Through the log-softmax, relevance would go to the words that favour any other token.
        weighted = (logits * self._token_weights(log_probabilities.detach())) @ members
        return scores.detach() + (weighted - weighted.detach())

    def _token_weights(self, log_probabilities: Tensor) -> Tensor:
        """Weight each token by how much the words change its log-probability.

        Otherwise most relevance would be for tokens that follow from grammar alone.
        """
        if self._document is None:
            return torch.ones_like(log_probabilities)
        without_words = self._token_values([self._document.without(slice(None))])
        changes = (log_probabilities - torch.from_numpy(without_words)).abs() + 1e-6
        return changes / changes.mean(dim=1, keepdim=True)

    @shared_property
    def _can_recompute(self) -> bool:
        """Whether the layers share nothing but their inputs and outputs, in a trial run."""
        batch, results = self._trial_batch(), []
        for recomputes in (False, True):
            mode = LookupMode(batch.ids, None, differentiate=True)
            context = recomputing(self.module, mode) if recomputes else nullcontext()
            with self._evaluating(gradients=True):
                with context, mode:
                    logits = self._logits(batch.ids, 1)
                results.append(as_array(mode.backward(logits, logits.detach())))
        return self._agree(*results)


def _members(token_spans: Array, span: Span, answer: str) -> Array:
    """Mark the tokens of a span. A token of white space goes with the text that follows it."""
    has_text = np.flatnonzero(token_spans[:, 0] >= 0)
    following = np.searchsorted(has_text, np.arange(len(token_spans)))
    starts, stops = np.vstack([token_spans[has_text], [len(answer) - 1, len(answer)]])[following].T
    return (starts < span.stop) & (stops > span.start)
