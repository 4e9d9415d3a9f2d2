"""A language model as a classifier: the text goes into a prompt, and answers are compared."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.documents import Document
from skxai._adapters.net_batches import Batch, TokenIds
from skxai._adapters.prompt_answers import Answers, Tokens
from skxai._adapters.subwords import max_length
from skxai._adapters.text_nets import Encoded, TextNetAdapter, spans_in_text
from skxai._tasks import Multiclass
from skxai._text import encodable
from skxai._utils import Array, deduplicate

PLACEHOLDER = "{text}"


def split_template(template: Any) -> tuple[str, str]:
    """Return what stands before the text, and after it. Other braces stay as they are."""
    if not isinstance(template, str) or template.count(PLACEHOLDER) != 1:
        raise ValueError(
            f"template must be a string that holds {PLACEHOLDER} once, as in "
            f"'Review: {PLACEHOLDER}\\nSentiment:'; got {template!r:.80}."
        )
    before, _, after = template.partition(PLACEHOLDER)
    return before, after


class PromptAdapter(TextNetAdapter):
    """What causal and encoder-decoder models share. A subclass writes `_stem_logits`."""

    score_name = "log-probability"
    ignores_padding = True
    answer_continues_prompt = True

    def __init__(
        self,
        model: Any,
        module: Any,
        tokenizer: Any,
        template: str,
        answers: Mapping[Any, Sequence[str]],
        batch_size: int | None,
    ) -> None:
        super().__init__(model, module, tokenizer)
        self.language_model = module
        self.task = Multiclass(list(answers))
        self.before, self.after = split_template(template)
        ending = f"text{self.after}" if self.answer_continues_prompt else ""
        self.answers = Answers(answers, tokenizer, ending)
        self.batch_rows = batch_size or self.batch_rows
        reserved = self.answers.longest_stem if self.answer_continues_prompt else 0
        self.max_length = max_length(module, tokenizer) - reserved
        # A chat template brings its own first token.
        self._adds_markers = not (tokenizer.bos_token and template.startswith(tokenizer.bos_token))
        added = tokenizer.added_tokens_decoder.items()
        self._control_ids = [index for index, token in added if token.special]
        if not len(self._encode([""])[0].ids):
            raise ValueError(
                f"The template needs words beside {PLACEHOLDER}, which ask for the answer."
            )

    def _stem_logits(self, prompts: list[Array]) -> Iterator[tuple[list[int], Tokens, Tensor]]:
        """Yield some rows, a stem, and the logits before and after each of that stem's tokens."""
        raise NotImplementedError

    # Reading

    def _encode(self, texts: Sequence[str]) -> list[Encoded]:
        prompts = [self.before + encodable(text) + self.after for text in texts]
        encodings = self.tokenizer(
            prompts, add_special_tokens=self._adds_markers, verbose=False
        ).encodings
        return [self._fit_in(*pair) for pair in zip(texts, encodings, strict=True)]

    def _fit_in(self, text: str, encoding: Any) -> Encoded:
        """Shorten a prompt at the end of its text, so that the question stays."""
        ids = np.array(encoding.ids, np.int64)
        spans = spans_in_text(encoding.offsets, text, len(self.before))
        ids, spans = self._spell_out_controls(text, ids, spans)
        excess = len(ids) - self.max_length
        if excess <= 0:
            return Encoded(ids, spans, False)
        own = np.flatnonzero(spans[:, 0] >= 0)
        if not len(own) or own[-1] - own[0] < excess:
            raise ValueError(
                f"The template leaves no room for a text: the model reads {self.max_length:,} "
                "tokens before its answer. Shorten the template."
            )
        cut = np.arange(own[-1] + 1 - excess, own[-1] + 1)
        return Encoded(np.delete(ids, cut), np.delete(spans, cut, axis=0), True)

    def _spell_out_controls(self, text: str, ids: Array, spans: Array) -> tuple[Array, Array]:
        """Keep a text that quotes a control token, such as "<|im_end|>", from ending the turn."""
        is_quoted = np.isin(ids, self._control_ids) & (spans[:, 0] >= 0)
        for token in np.flatnonzero(is_quoted)[::-1].tolist():
            start, stop = spans[token].tolist()
            if self.tokenizer.convert_ids_to_tokens(int(ids[token])) != text[start:stop]:
                continue  # an unknown word
            [pieces] = self.tokenizer(
                [text[start:stop]], add_special_tokens=False, split_special_tokens=True
            ).encodings
            pieces_ids, offsets = pieces.ids, pieces.offsets
            if ids[token] in pieces_ids:  # it is an ordinary piece of the vocabulary too
                pieces_ids = self.tokenizer.convert_tokens_to_ids(list(text[start:stop]))
                offsets = [(place, place + 1) for place in range(stop - start)]
            ids = np.concatenate([ids[:token], pieces_ids, ids[token + 1 :]])
            spans = np.vstack([spans[:token], start + np.array(offsets), spans[token + 1 :]])
        return ids, spans

    # Outputs

    def _outputs(self, documents: Sequence[Document[TokenIds]], response: str) -> Array:
        """Run each distinct prompt whole."""
        prompts, inverse = self._distinct_prompts(documents)
        return self._outputs_of(self._stem_logits(prompts), len(prompts), response)[inverse]

    def _distinct_prompts(
        self, documents: Sequence[Document[TokenIds]]
    ) -> tuple[list[Array], list[int]]:
        keys = [tokens.ids.tobytes() for tokens, _ in self._masked_tokens(documents)]
        distinct, inverse = deduplicate(keys)
        return [np.frombuffer(key, np.int64) for key in distinct], inverse

    def _outputs_of(
        self, stem_logits: Iterator[tuple[list[int], Tokens, Tensor]], n_rows: int, response: str
    ) -> Array:
        answers = self.answers
        log_probabilities = np.empty((n_rows, len(answers.spellings)))
        with self._evaluating():
            for rows, stem, logits in stem_logits:
                cells = np.ix_(rows, answers.stems[stem])
                log_probabilities[cells] = answers.log_probabilities(stem, logits)
                self._count(len(rows) / len(answers.stems))
        scores = answers.class_scores(log_probabilities)
        if not np.isfinite(scores).all():
            raise ValueError("The model returned NaN or infinity. Try it in float32.")
        return scores if response == "score" else self.task.probabilities(scores)

    def verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Check nothing: no word is replaced by a mask."""

    def _word_vectors(self, batch: Batch) -> Tensor:
        return self.language_model.get_input_embeddings().weight.detach()[batch.ids]

    def embedding_size(self) -> int:
        """Return the width of the table."""
        return self.language_model.get_input_embeddings().weight.shape[1]


class EncoderDecoderAdapter(PromptAdapter):
    """The encoder reads the prompt once, and the decoder reads each stem."""

    answer_continues_prompt = False

    def _stem_logits(self, prompts: list[Array]) -> Iterator[tuple[list[int], Tokens, Tensor]]:
        model = self.language_model
        for batch in self._batches_of(list(map(TokenIds, prompts))):
            mask = batch.attention_mask()
            states = model.get_encoder()(input_ids=batch.ids, attention_mask=mask)
            for stem in self.answers.stems:
                ids = torch.tensor([[*self._first_ids(), *stem]], device=self.device)
                logits = model(
                    encoder_outputs=states,
                    attention_mask=mask,
                    decoder_input_ids=ids.expand(len(mask), -1),
                    use_cache=False,
                ).logits
                yield batch.rows, stem, logits[:, -len(stem) - 1 :]

    def _first_ids(self) -> list[int]:
        """Return what the decoder starts with. BART is made to write a start marker too."""
        settings = self.language_model.generation_config
        start = settings.decoder_start_token_id
        start = self.language_model.config.decoder_start_token_id if start is None else start
        forced = settings.forced_bos_token_id
        return [start] if forced is None else [start, forced]

    @property
    def _gradient_obstacle(self) -> tuple[str, ...]:
        return ("it is an encoder-decoder model, and only causal ones are traced back",)
