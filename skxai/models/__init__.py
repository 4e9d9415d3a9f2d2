"""Text models: scikit-learn pipelines from raw text to prediction.

Call the factories. The classes are their steps, public so that saved models can name them.
"""

import importlib
from typing import TYPE_CHECKING, Any

from skxai.models._encoder import WordEncoder
from skxai.models._factories import make_cnn, make_lstm, make_sentence_model, make_svm
from skxai.models._multilabel import MultiLabelClassifier
from skxai.models._sentences import SentenceEncoder
from skxai.models._vectorizer import WordVectorizer

if TYPE_CHECKING:
    from skxai.models._neural import (
        CNNModule,
        LSTMModule,
        NetClassifier,
        NetMultiLabelClassifier,
        NetRegressor,
    )

__all__ = [
    "CNNModule",
    "LSTMModule",
    "MultiLabelClassifier",
    "NetClassifier",
    "NetMultiLabelClassifier",
    "NetRegressor",
    "SentenceEncoder",
    "WordEncoder",
    "WordVectorizer",
    "make_cnn",
    "make_lstm",
    "make_sentence_model",
    "make_svm",
]


def __getattr__(name: str) -> Any:
    """Load the networks on first use, so that users of the SVM never wait for torch."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}._neural"), name)
