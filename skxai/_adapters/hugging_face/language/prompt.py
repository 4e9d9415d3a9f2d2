"""A language model as a classifier: the text goes into a prompt, and answers are compared."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.base import TextEditingAdapter, require_finite
from skxai._adapters.hugging_face.language.template import PLACEHOLDER, AddedIds, split_template
from skxai._adapters.hugging_face.language.verbalizer import AnswerIds, Verbalizer
from skxai._adapters.hugging_face.tokens import (
    Encoded,
    Subwords,
    control_tokens,
    drop_end_of_text,
    max_length,
    spell_out,
    tokenize,
)
from skxai._adapters.torch import TokenIds
from skxai._tasks import Multiclass, Scale
from skxai._text import Parts, join_segments
from skxai._utils import Array, deduplicate

NO_BACKWARD_PASS = "it is an encoder-decoder model, and only causal ones have a backward pass"


class PromptAdapter(TextEditingAdapter):
    """What causal and encoder-decoder models share. A subclass writes `_answer_logits`."""

    score_scale = Scale.LOG_PROBABILITY
    ignores_padding = True
    answer_continues_prompt = True
    truncation_side = "right"

    def __init__(
        self,
        model: Any,
        module: Any,
        tokenizer: Any,
        template: str,
        answers: Mapping[Any, Sequence[str]],
        batch_size: int | None,
    ) -> None:
        super().__init__(model, module, tokenizer, module)
        self.task = Multiclass(list(answers))
        self.before, self.after = split_template(template)
        ending = f"text{self.after}" if self.answer_continues_prompt else ""
        self.verbalizer = Verbalizer(answers, tokenizer, ending)
        self._limit_batches(batch_size)
        reserved = self.verbalizer.longest_prefix if self.answer_continues_prompt else 0
        self.max_length = max_length(module, tokenizer) - reserved
        self._added = AddedIds.of(tokenizer, template, is_causal=self.answer_continues_prompt)
        self.control_tokens = control_tokens(tokenizer, f"{template}{tokenizer.chat_template}")
        self._control_ids = tokenizer.convert_tokens_to_ids(self.control_tokens)
        if not len(self._encode([("",)])[0].ids):
            raise ValueError(
                f"The template needs words beside {PLACEHOLDER}, which ask for the answer."
            )

    def _answer_logits(self, prompts: list[Array]) -> Iterator[tuple[list[int], AnswerIds, Tensor]]:
        """Yield some rows, an answer prefix, and the logits before and after each of its tokens."""
        raise NotImplementedError

    # Reading

    def _encode(self, documents: Sequence[Parts]) -> list[Encoded]:
        texts = list(map(join_segments, documents))
        prompts = tokenize(self.tokenizer, texts, self.before, self.after)
        return list(map(self._fit_in, documents, prompts))

    def _fit_in(self, parts: Parts, prompt: Subwords) -> Encoded:
        """Shorten a long prompt at the end of its text, so that the question is kept."""
        text, encoded = join_segments(parts), self._added.around(*prompt)
        # Otherwise a text that quotes "<|im_end|>" would end the chat turn.
        encoded = spell_out(encoded, text, self.tokenizer, self._control_ids)
        excess = len(encoded.ids) - self.max_length
        if excess <= 0:
            return encoded
        of_text = np.flatnonzero(encoded.spans[:, 0] >= 0)
        if not len(of_text) or of_text[-1] - of_text[0] < excess:
            raise ValueError(
                f"The template leaves no room for a text: the model reads {self.max_length:,} "
                "tokens before its answer. Shorten the template."
            )
        encoded = drop_end_of_text(encoded, excess)
        return encoded._replace(truncated=self._truncated_segments(parts, encoded.spans))

    # Outputs

    def _outputs(self, documents: Sequence[Document[TokenIds]], response: str) -> Array:
        """Run each distinct prompt whole."""
        prompts, inverse = self._distinct_prompts(documents)
        return self._outputs_of(self._answer_logits(prompts), len(prompts), response)[inverse]

    def _distinct_prompts(
        self, documents: Sequence[Document[TokenIds]]
    ) -> tuple[list[Array], list[int]]:
        keys = [tokens.ids.tobytes() for tokens, _ in self._masked_tokens(documents)]
        distinct, inverse = deduplicate(keys)
        return [np.frombuffer(key, np.int64) for key in distinct], inverse

    def _outputs_of(
        self,
        answer_logits: Iterator[tuple[list[int], AnswerIds, Tensor]],
        n_rows: int,
        response: str,
    ) -> Array:
        verbalizer = self.verbalizer
        log_probabilities = np.empty((n_rows, len(verbalizer.spellings)))
        with self._evaluating():
            for rows, prefix, logits in answer_logits:
                cells = np.ix_(rows, verbalizer.prefixes[prefix])
                log_probabilities[cells] = verbalizer.log_probabilities(prefix, logits)
                self._count(len(rows) / len(verbalizer.prefixes))
        scores = require_finite(verbalizer.class_scores(log_probabilities))
        return scores if response == "score" else self.task.probabilities(scores)

    def _verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Check nothing, since no vector is zeroed."""


class EncoderDecoderAdapter(PromptAdapter):
    """The encoder reads the prompt once, and the decoder reads each answer prefix."""

    answer_continues_prompt = False

    def _answer_logits(self, prompts: list[Array]) -> Iterator[tuple[list[int], AnswerIds, Tensor]]:
        model = self.transformer
        for batch in self._batches_of(list(map(TokenIds, prompts))):
            mask = batch.attention_mask()
            states = model.get_encoder()(input_ids=batch.ids, attention_mask=mask)
            for prefix in self.verbalizer.prefixes:
                ids = torch.tensor([[*first_decoder_ids(model), *prefix]], device=self.device)
                logits = model(
                    encoder_outputs=states,
                    attention_mask=mask,
                    decoder_input_ids=ids.expand(len(mask), -1),
                    use_cache=False,
                ).logits
                yield batch.rows, prefix, logits[:, -len(prefix) - 1 :]

    @property
    def _gradient_obstacle(self) -> tuple[str, ...]:
        return (NO_BACKWARD_PASS,)


def first_decoder_ids(model: Any) -> list[int]:
    """Return the decoder's first tokens. BART also forces a start token."""
    settings = model.generation_config
    # This is the order in which `generate` looks.
    configured = getattr(model.config, "decoder_start_token_id", None)
    candidates = settings.decoder_start_token_id, configured, settings.bos_token_id
    start = next(token for token in candidates if token is not None)
    forced = settings.forced_bos_token_id
    return [start] if forced is None else [start, forced]
