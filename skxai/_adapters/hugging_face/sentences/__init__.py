"""Sentence encoders: with a scikit-learn head, in SetFit, and for the similarity of a pair."""

from skxai._adapters.hugging_face.sentences.sentence import SentenceAdapter

__all__ = ["SentenceAdapter"]
