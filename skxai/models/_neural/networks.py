"""The last step of the CNN and the LSTM, for each task."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from scipy.special import expit, logit, softmax
from sklearn.utils import column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from skorch import NeuralNetClassifier, NeuralNetRegressor
from torch import nn

from skxai._saved import public
from skxai._tasks import is_multilabel, rarest_labels
from skxai._utils import Array
from skxai.models._encoder import EncodedTexts
from skxai.models._multilabel import exact_match, training_labels
from skxai.models._neural.batching import LabelledIds
from skxai.models._neural.training import TextNet


@public("skxai.models")
class NetClassifier(TextNet, NeuralNetClassifier):
    """The last step of :func:`make_cnn` and :func:`make_lstm`, for labels of any kind.

    Parameters
    ----------
    module : type
        :class:`CNNModule` or :class:`LSTMModule`. Set its arguments as ``module__name``.
    **kwargs
        ``lr`` (the peak of the one-cycle schedule), ``max_epochs``, ``batch_size`` (``"auto"``: a
        fiftieth of the documents, from 2 to 64), ``early_stopping``, ``patience`` (epochs without a
        better validation loss), ``random_state``, and the arguments of :class:`skorch.NeuralNet`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    module_ : torch.nn.Module
        The trained module.
    history : skorch.history.History
        The losses of each epoch.

    Examples
    --------
    >>> from skxai.models import make_cnn
    >>> make_cnn(random_state=0).fit(["good", "bad"], ["pos", "neg"])[-1].classes_.tolist()
    ['neg', 'pos']
    """

    def __init__(
        self, module: type[nn.Module], *, criterion: Any = nn.CrossEntropyLoss, **kwargs: Any
    ) -> None:
        super().__init__(module, criterion=criterion, **kwargs)

    def _encode_targets(self, y: Any) -> tuple[Array, int]:
        if is_multilabel(y):
            raise ValueError("y holds several labels for each document. Use task='multilabel'.")
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_inferred_, targets = np.unique(y, return_inverse=True)
        if len(self.classes_inferred_) < 2:
            raise ValueError(f"y holds only the class {y.tolist()[0]!r}; at least two are needed.")
        return targets.astype(np.int64), len(self.classes_inferred_)

    def get_default_callbacks(self) -> list[Any]:
        """Record times and losses. skorch's accuracy would compare labels with indices."""
        return [pair for pair in super().get_default_callbacks() if pair[0] != "valid_acc"]

    def decision_function(self, X: Sequence[Array]) -> Array:
        """Return logits (n_documents, n_classes); for two classes, their difference."""
        logits = self._outputs(X)
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    def predict_proba(self, X: Sequence[Array]) -> Array:
        """Return probabilities of shape (n_documents, n_classes)."""
        return softmax(self._outputs(X), axis=1)

    def predict(self, X: Sequence[Array]) -> Array:
        """Return one label for each document."""
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]


@public("skxai.models")
class NetRegressor(TextNet, NeuralNetRegressor):
    """The last step of :func:`make_cnn` and :func:`make_lstm`, for numbers on any scale.

    It trains on standardised targets, which is the scale of the losses in ``history``, and then
    rescales its output layer to the user's units.

    Parameters
    ----------
    module : type
        :class:`CNNModule` or :class:`LSTMModule`. Set its arguments as ``module__name``.
    **kwargs
        ``lr`` (the peak of the one-cycle schedule), ``max_epochs``, ``batch_size`` (``"auto"``: a
        fiftieth of the documents, from 2 to 64), ``early_stopping``, ``patience`` (epochs without a
        better validation loss), ``random_state``, and the arguments of :class:`skorch.NeuralNet`.

    Examples
    --------
    >>> from skxai.models import make_lstm
    >>> model = make_lstm(task="regression", random_state=0).fit(["good", "bad"], [9.0, 2.0])
    >>> model.predict(["good"]).shape
    (1,)
    """

    def __init__(
        self, module: type[nn.Module], *, criterion: Any = nn.MSELoss, **kwargs: Any
    ) -> None:
        super().__init__(module, criterion=criterion, **kwargs)

    def fit(self, X: EncodedTexts, y: Any) -> Self:
        """Train from scratch on the output of a :class:`WordEncoder`."""
        super().fit(X, y)
        with torch.no_grad():
            self.module_.output.weight.mul_(self.target_scale_)
            self.module_.output.bias.mul_(self.target_scale_).add_(self.target_mean_)
        return self

    def _encode_targets(self, y: Any) -> tuple[Array, int]:
        y = column_or_1d(y, warn=True)
        try:
            y = np.asarray_chkfinite(y, dtype=float)
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"Regression needs finite numbers in y ({error}). For labels, use "
                "task='classification'."
            ) from error
        self.target_mean_, self.target_scale_ = float(y.mean()), float(y.std()) or 1.0
        return ((y - self.target_mean_) / self.target_scale_).astype(np.float32)[:, None], 1

    def predict(self, X: Sequence[Array]) -> Array:
        """Return one number for each document."""
        return self._outputs(X)[:, 0]

    @available_if(lambda self: False)
    def predict_proba(self, X: Any) -> None:
        """Hide skorch's method, which would pass a regressor off as a classifier."""


@public("skxai.models")
class NetMultiLabelClassifier(NetClassifier):
    """The last step of :func:`make_cnn` and :func:`make_lstm`, with a sigmoid for each label.

    Parameters
    ----------
    module : type
        :class:`CNNModule` or :class:`LSTMModule`. Set its arguments as ``module__name``.
    **kwargs
        ``lr`` (the peak of the one-cycle schedule), ``max_epochs``, ``batch_size`` (``"auto"``: a
        fiftieth of the documents, from 2 to 64), ``early_stopping``, ``patience`` (epochs without a
        better validation loss), ``random_state``, and the arguments of :class:`skorch.NeuralNet`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_labels,)
        The label of each column of the predictions.

    Examples
    --------
    >>> from skxai.models import make_cnn
    >>> X, y = ["late", "rude", "late and rude"], [["late"], ["rude"], ["late", "rude"]]
    >>> model = make_cnn(task="multilabel", random_state=0).fit(X, y)
    >>> model.classes_.tolist(), model.predict_proba(["late"]).shape
    (['late', 'rude'], (1, 2))
    """

    multilabel_ = True  # scikit-learn's name for it

    def __init__(
        self, module: type[nn.Module], *, criterion: Any = nn.BCEWithLogitsLoss, **kwargs: Any
    ) -> None:
        super().__init__(module, criterion=criterion, **kwargs)

    def _encode_targets(self, y: Any) -> tuple[Array, int]:
        matrix, self.classes_inferred_ = training_labels(y)
        return matrix.astype(np.float32), matrix.shape[1]

    def _strata(self, targets: Array) -> Array:
        return rarest_labels(targets > 0)

    def _train(self, train: LabelledIds, valid: LabelledIds | None) -> None:
        # Most labels are rare. From a bias of zero, the first epochs would learn only that.
        shares = (train.targets.sum(axis=0) + 0.5) / (len(train) + 1)
        self.module_.output.bias.data.copy_(torch.from_numpy(logit(shares)))
        super()._train(train, valid)

    def decision_function(self, X: Sequence[Array]) -> Array:
        """Return logits of shape (n_documents, n_labels)."""
        return self._outputs(X)

    def predict_proba(self, X: Sequence[Array]) -> Array:
        """Return each label's probability, with shape (n_documents, n_labels)."""
        return expit(self._outputs(X))

    def predict(self, X: Sequence[Array]) -> Array:
        """Return 0 or 1 for each document and label, with shape (n_documents, n_labels)."""
        return (self._outputs(X) > 0).astype(np.int64)

    def score(self, X: Sequence[Array], y: Any, sample_weight: Any = None) -> float:
        """Return the share of documents whose whole set of labels is right."""
        return exact_match(self, X, y, sample_weight)
