"""What all torch models have in common: ids go in, word vectors are looked up, logits come out."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from skxai._adapters.base import Adapter, Method, Relevance, WordScores, refuse
from skxai._adapters.black_box import deduplicate
from skxai._adapters.documents import Document, Inputs, spell_words
from skxai._adapters.targets import NOTHING, PREDICTED, target_weights
from skxai._relevance import EpsilonRules, LookupMode, NoRuleError, RelevanceMode
from skxai._text import Tokens, group_words
from skxai._utils import Array, length_batches

# In the place of an id: look up any word, then zero its vector.
BLANK = -1

# Another thread must not put a shared module back in training mode while this one runs it.
_MODE_LOCK = threading.RLock()


class Encoded(NamedTuple):
    """The tokens of one document."""

    ids: Array
    owners: Array  # the word of each token; -1 for a special token, which is never masked


class Batch(NamedTuple):
    """Documents that go through the module together."""

    rows: list[int]
    ids: Tensor
    lengths: Tensor
    blank: Tensor | None


def net_document(text: str, located: Tokens, ids: Array, known: Array) -> Document:
    """Group tokens into words. A word is unknown if none of its tokens is known."""
    offsets, owners = group_words(located.spans)
    unknown = np.bincount(owners + 1, known, len(offsets) + 1)[1:] == 0
    words = spell_words(text, offsets, located.tokens, owners)
    return Document(text, offsets, words, unknown, located.truncated, Encoded(ids, owners))


class NetAdapter(Adapter):
    """A torch module. A subclass says how to encode a text and how to call the module."""

    score_name = "logit"
    mask_id = BLANK
    filler_id = 0  # what the module is given where a vector is to be zeroed
    ignores_padding = False  # if not, only documents of one length share a batch
    min_length = 1
    batch_tokens = 4096
    batch_rows = 1024

    def __init__(self, module: nn.Module, classes: Array | None) -> None:
        self.module = module
        self.classes = classes
        self.responses = ("score",) if classes is None else ("probability", "score")
        weight = next(module.parameters(), torch.empty(0))
        self.device = weight.device
        self.precision = 16 * torch.finfo(weight.dtype).eps

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Call the module."""
        raise NotImplementedError

    def encode(self, inputs: Inputs) -> list[Encoded]:
        """Return the tokens alone, for work that needs no offsets."""
        return [document.encoded for document in self.read(inputs)]

    def masked_ids(self, document: Document) -> Array:
        """Return the ids, with the mask in the place of excluded words."""
        ids, owners = document.encoded
        if document.excluded is None:
            return ids
        return np.where(document.excluded_tokens(owners), self.mask_id, ids)

    @contextmanager
    def evaluating(self, *, gradients: bool = False) -> Iterator[None]:
        """Run the module in evaluation mode, and leave each part in the mode that it had."""
        with _MODE_LOCK, torch.inference_mode(False), torch.set_grad_enabled(gradients):
            training = [part for part in self.module.modules() if part.training]
            try:
                for part in training:
                    part.training = False
                # cuDNN's recurrent layers have no backward pass in evaluation mode.
                with _without_cudnn(gradients and self.device.type == "cuda"):
                    yield
            finally:
                for part in training:
                    part.training = True

    def batches(self, documents: Sequence[Array]) -> Iterator[Batch]:
        """Group documents by length. Ones too short for the module are filled with the mask."""
        lengths = [max(len(ids), self.min_length) for ids in documents]
        widths = list(map(_round_up, lengths)) if self.ignores_padding else lengths
        for rows in length_batches(
            widths,
            max_tokens=self.batch_tokens,
            max_rows=self.batch_rows,
            ragged=self.ignores_padding,
        ):
            padded = np.full((len(rows), widths[rows[-1]]), self.mask_id)
            for target, row in zip(padded, rows, strict=True):
                target[: len(documents[row])] = documents[row]
            ids = torch.from_numpy(padded).to(self.device)
            blank = ids == BLANK
            yield Batch(
                rows,
                ids.masked_fill(blank, self.filler_id),
                torch.tensor([lengths[row] for row in rows]),
                blank if blank.any() else None,
            )

    def run(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Return the logits as the module gives them, with shape (batch, n_logits)."""
        mode = mode or LookupMode(batch.ids, batch.blank)
        with mode:
            output = self.forward(batch.ids, batch.lengths)
        if batch.blank is not None and not mode.lookups:
            raise ValueError(
                "To exclude a word, or to stand in for an unknown one, its vector is zeroed, but "
                "the ids never reach an Embedding that skxai can see. Pass mask_id and unknown_id."
            )
        n_rows, n_logits = len(batch.rows), output.numel() // len(batch.rows)
        fits = n_logits == self.n_outputs or (n_logits, self.n_outputs) == (1, 2)
        shape = [size for size in output.shape if size != 1]
        if not fits or shape != [size for size in (n_rows, n_logits) if size != 1]:
            raise ValueError(
                f"The module returned shape {tuple(output.shape)} for ids of shape "
                f"{tuple(batch.ids.shape)}, but ({n_rows}, {self.n_outputs}) is needed. Give a "
                "classifier one label in classes for each logit, and use forward= for a module "
                "that wants its input or gives its output in another layout."
            )
        return (output if self.classes is None else mode.logits(output)).reshape(n_rows, n_logits)

    def respond(self, logits: Tensor, response: str) -> Array:
        """Turn logits into outputs. In float32, a confident model's effects would round to 0."""
        logits = logits.detach().to(torch.float64, copy=True)
        if logits.shape[1] < self.n_outputs:
            logits = torch.cat([-logits, logits], dim=1)
            return (logits.sigmoid() if response == "probability" else logits).cpu().numpy()
        if response == "probability":  # on many short rows, three times as fast as torch's softmax
            logits.sub_(logits.amax(dim=1, keepdim=True)).exp_()
            logits /= logits.sum(dim=1, keepdim=True)
        return logits.cpu().numpy()

    def outputs(self, documents: Sequence[Document], response: str) -> Array:
        """Run the module once for each distinct sequence of ids."""
        distinct, inverse = deduplicate([self.masked_ids(d).tobytes() for d in documents])
        outputs = np.empty((len(distinct), self.n_outputs))
        with self.evaluating():
            for batch in self.batches([np.frombuffer(ids, np.int64) for ids in distinct]):
                outputs[batch.rows] = self.respond(self.run(batch), response)
        if not np.isfinite(outputs).all():
            raise ValueError(
                "The module returned NaN or infinity. If it takes the mask for padding, it may be "
                "averaging over no words at all: leave mask_id out, or pass another id."
            )
        return outputs[inverse]

    def require(self, method: Method) -> None:
        """Try the method on a few words, so that any obstacle shows at once."""
        ids = np.full(max(self.min_length, 4), self.filler_id)
        for *_, each_target in self._attribute([ids], method, np.array([[[PREDICTED, NOTHING]]])):
            next(each_target)

    def word_scores(
        self, documents: Sequence[Document], method: Method, targets: Array
    ) -> list[WordScores]:
        """Sum the scores of each word's dimensions and tokens."""
        results = {}
        ids = [document.encoded.ids for document in documents]
        for rows, outputs, _, each_target in self._attribute(ids, method, targets):
            tokens = torch.stack([elements.sum(dim=2) for elements in each_target], dim=1)
            for row, output, scores in zip(
                rows, outputs, tokens.double().cpu().numpy(), strict=True
            ):
                owners, size = documents[row].encoded.owners, documents[row].n_words + 1
                words = [np.bincount(owners + 1, its[: len(owners)], size)[1:] for its in scores]
                results[row] = WordScores(output, np.array(words))
        return [results[row] for row in range(len(documents))]

    def summaries(
        self, inputs: Inputs, method: Method, targets: Array, *, elementwise: bool
    ) -> Array:
        """Sum the word vectors, weighted by the scores of their words or of their elements."""
        encoded = self.encode(inputs)
        summaries = np.empty((len(encoded), self.embedding_size() or 0))
        for rows, _, vectors, [elements] in self._attribute(
            [e.ids for e in encoded], method, targets
        ):
            tokens = [encoded[row] for row in rows]
            if elementwise:
                weights = [(owners >= 0).astype(float) for _, owners in tokens]
                vectors = vectors * elements
            else:
                scores = elements.sum(dim=2).double().cpu().numpy()
                weights = [
                    _token_weights(owners, np.bincount(owners + 1, its[: len(owners)])[1:])
                    for (_, owners), its in zip(tokens, scores, strict=True)
                ]
            summaries[rows] = _combine(vectors, weights)
        return summaries

    def _attribute(
        self, documents: Sequence[Array], method: Method, targets: Array
    ) -> Iterator[tuple[list[int], Array, Tensor, Iterator[Tensor]]]:
        """Yield each batch's rows, outputs, word vectors, and element scores for each target."""
        if any(isinstance(part, torch.jit.ScriptModule) for part in self.module.modules()):
            refuse(
                method, "TorchScript hides its operations", "the original module, or EIExplainer"
            )
        for batch in self.batches(documents):
            if isinstance(method, Relevance):
                bias_factor = method.bias_factor
                if bias_factor is None:
                    bias_factor = 0.0 if self._is_recurrent else 1.0
                mode: LookupMode = RelevanceMode(
                    batch.ids, batch.blank, EpsilonRules(method.epsilon, bias_factor)
                )
            else:
                mode = LookupMode(batch.ids, batch.blank, differentiate=True)
            with self.evaluating(gradients=True):
                logits = self.run(batch, mode)
            if not mode.lookups or not logits.requires_grad:
                refuse(method, "its output does not come from an Embedding of the ids")
            outputs = self.respond(logits, "score")
            weights = target_weights(targets[batch.rows], outputs)
            vectors = mode.word_vectors()
            yield (
                batch.rows,
                outputs,
                vectors,
                self._backward(mode, method, logits, vectors, weights),
            )

    def _backward(
        self, mode: LookupMode, method: Method, logits: Tensor, vectors: Tensor, weights: Array
    ) -> Iterator[Tensor]:
        """Yield the score of each element of the word vectors, for one target after another."""
        # Shares of biases that land on a zero vector belong to no word.
        is_word = vectors.ne(0).any(dim=2, keepdim=True).to(vectors.dtype)
        for chosen in torch.from_numpy(weights).to(logits).unbind(1):
            if logits.shape[1] < self.n_outputs:  # the first class scores minus the one logit
                chosen = chosen[:, 1:] - chosen[:, :1]
            if not isinstance(method, Relevance):
                yield mode.backward(logits, chosen).square()
                continue
            try:
                yield mode.backward(logits, chosen * logits.detach()) * is_word
            except NoRuleError as error:
                refuse(
                    method, f"there is no rule for {error}", "EIExplainer or SensitivityExplainer"
                )

    def has_weights(self) -> bool:
        """Look for any parameter."""
        return next(self.module.parameters(), None) is not None

    def randomize(self, random: np.random.RandomState) -> None:
        """Redraw the layers above the word vectors, which stay as the input that they are."""
        tables = [part for part in self.module.modules() if isinstance(part, nn.Embedding)]
        kept = {id(table.weight) for table in tables}
        every = [weight for weight in self.module.parameters() if weight.is_floating_point()]
        for weight in [weight for weight in every if id(weight) not in kept] or every:
            values = weight.detach().double()
            drawn = random.normal(
                float(values.mean()), float(values.std(correction=0)), weight.shape
            )
            weight.data.copy_(torch.as_tensor(drawn))

    @cached_property
    def _is_recurrent(self) -> bool:
        [batch] = self.batches([np.full(4, self.filler_id)])
        mode = RelevanceMode(batch.ids, batch.blank, EpsilonRules(0.0, 0.0))
        with self.evaluating(gradients=True):
            self.run(batch, mode)
        return mode.is_recurrent

    def word_vectors(self, batch: Batch) -> Tensor | None:
        """Return the vectors of a batch, with shape (batch, length, n_dimensions)."""
        mode = LookupMode(batch.ids, batch.blank)
        with self.evaluating():
            self.run(batch, mode)
        return mode.word_vectors() if mode.lookups else None

    def embedding_size(self) -> int | None:
        """Look up a few vectors to see their length."""
        return self._embedding_size

    @cached_property
    def _embedding_size(self) -> int | None:
        [batch] = self.batches([np.full(4, self.filler_id)])
        vectors = self.word_vectors(batch)
        return None if vectors is None else vectors.shape[2]

    def weighted_vectors(self, documents: Sequence[Document], weights: Sequence[Array]) -> Array:
        """Return each document's sum of word vectors, with one weight a word."""
        sums = np.empty((len(documents), self.embedding_size() or 0))
        for batch in self.batches([document.encoded.ids for document in documents]):
            vectors = self.word_vectors(batch)
            assert vectors is not None
            each = [_token_weights(documents[i].encoded.owners, weights[i]) for i in batch.rows]
            sums[batch.rows] = _combine(vectors, each)
        return sums


def _round_up(length: int) -> int:
    """Add at most an eighth. torch keeps a kernel for each shape, and many fragment the heap."""
    step = 1 << max(length.bit_length() - 4, 0)
    return -(-length // step) * step


def _token_weights(owners: Array, word_weights: Array) -> Array:
    """Divide each word's weight among its tokens: a word's vector is the mean of theirs."""
    return np.append(word_weights, 0.0)[owners] / np.bincount(owners + 1)[owners + 1]


def _combine(vectors: Tensor, weights: Sequence[Array]) -> Array:
    padded = np.zeros(vectors.shape[:2])
    for target, its_weights in zip(padded, weights, strict=True):
        target[: len(its_weights)] = its_weights
    return (
        torch.einsum("bt,bte->be", torch.from_numpy(padded).to(vectors), vectors)
        .double()
        .cpu()
        .numpy()
    )


@contextmanager
def _without_cudnn(needed: bool) -> Iterator[None]:
    if not needed:
        yield
        return
    with torch.backends.cudnn.flags(enabled=False):
        yield
