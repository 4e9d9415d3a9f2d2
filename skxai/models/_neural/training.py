"""Training a skorch network on the output of `WordEncoder`."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted
from skorch import NeuralNet
from skorch.callbacks import Callback, EarlyStopping, GradientNormClipping
from torch import nn

from skxai._saved import Versioned
from skxai._utils import Array, check_count, hold_out, length_batches
from skxai.models._encoder import EncodedTexts
from skxai.models._neural.base_module import pad_ids
from skxai.models._neural.batching import LabelledIds

# Early stopping holds out a tenth of the documents, within these bounds. With fewer, it would stop
# on noise. More are of more use in training.
_MIN_HELD_OUT, _MAX_HELD_OUT = 50, 500
# Pretrained vectors learn at this share of the learning rate. At the full rate they overfit, and
# drift away from the vectors of words that training never sees.
_FINE_TUNING = 0.03
PREDICTION_TOKENS = 4096


class TextNet(Versioned, NeuralNet):
    """A skorch network with a seed, ragged batches, and sizes that are known only at `fit`."""

    callbacks_: list[tuple[str, Callback]]

    def __init__(
        self,
        module: type[nn.Module],
        *,
        criterion: type[nn.Module],
        optimizer: type = torch.optim.AdamW,
        lr: float = 2e-3,
        max_epochs: int = 20,
        batch_size: int | str = "auto",
        early_stopping: bool = True,
        patience: int = 4,
        random_state: Any = None,
        train_split: None = None,
        verbose: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            module,
            criterion=criterion,
            optimizer=optimizer,
            lr=lr,
            max_epochs=max_epochs,
            batch_size=batch_size,
            train_split=train_split,
            verbose=verbose,
            **kwargs,
        )
        self.early_stopping = early_stopping
        self.patience = patience
        self.random_state = random_state

    def fit(self, X: EncodedTexts, y: Any) -> Self:
        """Train from scratch on the output of a :class:`WordEncoder`."""
        if not isinstance(X, EncodedTexts):
            raise TypeError(
                f"The network trains on the output of a WordEncoder, but got a {type(X).__name__}. "
                "Fit the whole pipeline from make_cnn or make_lstm on raw text."
            )
        if y is None:
            raise ValueError("Training needs labels, but y is None. Call fit(X, y).")
        check_count("max_epochs", self.max_epochs)
        if self.batch_size != "auto":
            check_count("batch_size", self.batch_size)
        check_consistent_length(X, y)
        device = _check_device(self.device)
        targets, n_outputs = self._encode_targets(y)

        encoder, vectors = X.encoder, X.pretrained_vectors()
        self.sizes_ = {
            # Only the training words' vectors can change, so only they pass through the optimizer.
            "n_ids": encoder.n_training_words_ + 1,
            "embedding_dim": encoder.embedding_dim if vectors is None else vectors.shape[1],
            "n_outputs": n_outputs,
        }
        self.is_pretrained_ = vectors is not None
        random = check_random_state(self.random_state)
        try:
            with torch.random.fork_rng([device] if device.type == "cuda" else []):
                torch.manual_seed(random.randint(2**31))
                self.initialize()
                table = self.module_.embedding.weight
                if vectors is not None:
                    table.data.copy_(torch.from_numpy(vectors[: len(table)]))
                    table.requires_grad_(not encoder.freeze_embeddings)
                self._train(*self._hold_out(X, targets, random))
        except BaseException:
            self.initialized_ = False
            raise
        if vectors is not None:
            self._add_unseen_words(vectors)
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, **fit_params: Any) -> Self:
        """Refuse: the vocabulary and the schedule of learning rates belong to one fit."""
        raise NotImplementedError("skxai's networks cannot continue training. Call fit again.")

    def _encode_targets(self, y: Any) -> tuple[Array, int]:
        """Return what the criterion compares with, and the number of outputs."""
        raise NotImplementedError

    def _strata(self, targets: Array) -> Array:
        """Return the value of each document by which the validation split is stratified."""
        return targets.ravel()

    def _hold_out(
        self, X: EncodedTexts, targets: Array, random: np.random.RandomState
    ) -> tuple[LabelledIds, LabelledIds | None]:
        size = min(len(X) // 10, _MAX_HELD_OUT)
        rows = random.permutation(len(X))
        if not self.early_stopping or size < _MIN_HELD_OUT:
            return LabelledIds(X, targets, rows), None
        strata = self._strata(targets)
        kept, held = hold_out(rows, strata, size, is_class=strata.dtype.kind == "i")
        return LabelledIds(X, targets, kept), LabelledIds(X, targets, held)

    def _train(self, train: LabelledIds, valid: LabelledIds | None) -> None:
        # Small corpora get small batches, so that an epoch still takes enough steps.
        automatic = min(max(len(train) // 50, 2), 64)
        self.batch_size_ = automatic if self.batch_size == "auto" else self.batch_size
        extras = [GradientNormClipping(5.0), _OneCycle(len(train))]
        if valid is not None:
            extras.append(EarlyStopping(patience=self.patience, load_best=True))
        user_callbacks = self.callbacks_
        self.callbacks_ = user_callbacks + [(type(extra).__name__, extra) for extra in extras]
        try:
            lengths = np.array([len(ids) for ids in train.documents])
            with self.module_._being_trained(lengths, train.targets):
                self._run_epochs(train, valid)
        finally:
            self.callbacks_ = user_callbacks
        if not all(weight.isfinite().all() for weight in self.module_.parameters()):
            raise ValueError(f"Training diverged at lr={self.lr}. Set a lower net__lr.")
        self.module_.eval().zero_grad()
        self.optimizer_.state.clear()  # Adam's state would triple the size of a saved model

    def _run_epochs(self, train: LabelledIds, valid: LabelledIds | None) -> None:
        """Replace skorch's `fit`, which swallows Ctrl-C and returns a half-trained network."""
        self.notify("on_train_begin")
        try:
            self.fit_loop((train, valid))
        except KeyboardInterrupt:
            # skorch's early stopping raises the same exception.
            stoppers = [call for _, call in self.callbacks_ if isinstance(call, EarlyStopping)]
            if not any(stopper.misses_ == stopper.patience for stopper in stoppers):
                raise
        self.notify("on_train_end")

    def _add_unseen_words(self, vectors: Array) -> None:
        table = self.module_.embedding.weight
        complete = torch.from_numpy(vectors).to(table, copy=table.requires_grad)
        complete[: len(table)] = table.detach()
        table.data = complete
        self.module_.embedding.num_embeddings = len(complete)

    def _outputs(self, documents: Sequence[Array]) -> Array:
        """Return the module's outputs in the order given, with shape (n_documents, n_outputs)."""
        check_is_fitted(self)
        outputs = np.empty((len(documents), self.sizes_["n_outputs"]))
        for rows in length_batches([len(ids) for ids in documents], max_tokens=PREDICTION_TOKENS):
            batch = pad_ids([documents[row] for row in rows])
            outputs[rows] = self.evaluation_step((batch, None)).cpu().double().numpy()
        return outputs

    # The hooks through which skorch builds the module and finds its batches.

    def get_params_for(self, prefix: str) -> dict[str, Any]:
        """Return the arguments of a component, with what `fit` learned from the encoder."""
        params = super().get_params_for(prefix)
        if prefix == "module":
            params.update(getattr(self, "sizes_", {}))
        if prefix == "optimizer" and self.optimizer is torch.optim.AdamW:
            params.setdefault("fused", True)  # one pass over a large table of vectors, not ten
        if prefix == "optimizer" and getattr(self, "is_pretrained_", False):
            params.setdefault("param_groups", [("embedding.*", {"lr": _FINE_TUNING * self.lr})])
        return params

    def forward_iter(self, X: Any, training: bool = False, device: Any = "cpu") -> Iterator[Any]:
        """Yield the module's outputs in evaluation mode, which skorch's `forward` returns."""
        yield torch.from_numpy(self._outputs(X)).to(device)

    def check_data(self, X: Any, y: Any = None) -> None:
        """Do nothing: `fit` has checked the data."""

    def get_split_datasets(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Return the training and validation sets that `fit` made."""
        return X

    def get_iterator(self, dataset: LabelledIds, training: bool = False) -> Any:
        """Return an iterable that gives new batches in each epoch."""
        return _Epochs(dataset, self.batch_size_, training)

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.initialized_)


class _Epochs:
    def __init__(self, dataset: LabelledIds, batch_size: int, shuffle: bool) -> None:
        self.dataset, self.batch_size, self.shuffle = dataset, batch_size, shuffle

    def __iter__(self) -> Iterator[Any]:
        return self.dataset.batches(self.batch_size, shuffle=self.shuffle)


class _OneCycle(Callback):
    """Raise the learning rate to `lr` and lower it again.

    torch's scheduler counts steps, and the number of batches here varies from epoch to epoch.
    """

    def __init__(self, n_documents: int) -> None:
        self.n_documents, self.seen = n_documents, 0

    def on_batch_begin(self, net: Any, batch: Any, training: bool, **kwargs: Any) -> None:
        if training:
            size = len(batch[1])
            done = (self.seen + size / 2) / (self.n_documents * net.max_epochs)
            self.seen += size
            share = min(done / 0.2, (1 + math.cos(math.pi * max(done - 0.2, 0) / 0.8)) / 2)
            for group in net.optimizer_.param_groups:
                group["lr"] = group.setdefault("peak_lr", group["lr"]) * share


def _check_device(name: Any) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError) as error:
        raise ValueError(
            f"torch cannot use device={name!r} ({error}). Try device='cpu'."
        ) from error
