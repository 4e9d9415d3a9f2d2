"""The CNN and the LSTM, their training and their fast paths. Importing this package loads torch."""

from skxai.models._neural.cnn import CNNModule
from skxai.models._neural.lstm import LSTMModule
from skxai.models._neural.networks import NetClassifier, NetMultiLabelClassifier, NetRegressor

__all__ = ["CNNModule", "LSTMModule", "NetClassifier", "NetMultiLabelClassifier", "NetRegressor"]
