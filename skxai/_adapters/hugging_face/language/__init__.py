"""Language models, prompted as classifiers or writing answers."""

from skxai._adapters.hugging_face.language.causal import CausalAdapter
from skxai._adapters.hugging_face.language.generative import (
    CausalGenerator,
    EncoderDecoderGenerator,
)
from skxai._adapters.hugging_face.language.prompt import EncoderDecoderAdapter
from skxai._adapters.hugging_face.language.template import check_template, split_template
from skxai._adapters.hugging_face.language.verbalizer import check_answers

__all__ = [
    "CausalAdapter",
    "CausalGenerator",
    "EncoderDecoderAdapter",
    "EncoderDecoderGenerator",
    "check_answers",
    "check_template",
    "split_template",
]
