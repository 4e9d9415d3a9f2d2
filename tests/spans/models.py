"""Small random models that give spans, and their outputs computed without skxai."""

from functools import cache

import numpy as np
import tokenizers
import torch
import transformers

from skxai import GenerativeTextModel, TransformersTextModel
from tests import zoo

TAGS = "O", "B-PER", "I-PER", "B-LOC", "I-LOC"
CHAT = "<|start|>{{ messages[0]['content'] }}<|end|>\n<|start|>"


def with_head(loader, max_length=128, **settings):
    classifier, tokenizer = zoo.tiny_bert(max_length=max_length)
    config = classifier.config
    config.update(settings)
    tokenizer.model_max_length = max_length
    return zoo.seeded(loader.from_config, config).eval(), tokenizer


def tiny_tagger(tags=TAGS, **settings):
    names = {"id2label": dict(enumerate(tags)), "label2id": {t: i for i, t in enumerate(tags)}}
    module, tokenizer = with_head(transformers.AutoModelForTokenClassification, **names, **settings)
    # Without this, a random model gives nearly every word the same tag.
    with torch.no_grad():
        batches = (tokenizer(text[:30], return_tensors="pt") for text in zoo.X[:40])
        module.classifier.bias -= torch.cat([module(**one).logits[0] for one in batches]).mean(
            dim=0
        )
        module.classifier.bias[0] -= 0.5
    return module, tokenizer


def tiny_reader(**settings):
    return with_head(transformers.AutoModelForQuestionAnswering, **settings)


def byte_tokenizer(chat_template=CHAT):
    """Return one that reads every space, so that a cut that leaves one behind shows."""
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    merges = [("Ġ", letter) for letter in "abcdefghijklmnopqrstuvwxyzT"] + [("h", "e"), ("o", "o")]
    pieces = ["<|pad|>", "<|start|>", "<|end|>", *letters, *map("".join, merges)]
    backend = tokenizers.Tokenizer(
        tokenizers.models.BPE({piece: i for i, piece in enumerate(pieces)}, merges)
    )
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = tokenizers.decoders.ByteLevel()
    special = {"pad_token": "<|pad|>", "bos_token": "<|start|>", "eos_token": "<|end|>"}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special)
    tokenizer.chat_template = chat_template
    return tokenizer


def tiny_writer(architecture="llama", max_length=512, chat_template=CHAT, **settings):
    """Return a language model that writes only letters, spaces and full stops."""
    tokenizer = byte_tokenizer(chat_template)
    if architecture == "t5":
        sizes = {"d_model": 8, "d_kv": 4, "d_ff": 12, "num_layers": 1, "num_heads": 2}
        sizes["decoder_start_token_id"], loader = 0, transformers.AutoModelForSeq2SeqLM
    else:
        sizes = {**zoo.SIZES, "num_key_value_heads": 1, "max_position_embeddings": max_length}
        loader = transformers.AutoModelForCausalLM
    ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), **{**ids, **sizes, **settings}
    )
    module = zoo.seeded(loader.from_config, config).eval()
    # The tokenizer never splits these otherwise, so an answer is read as it was written.
    allowed = tokenizer.convert_tokens_to_ids(["Ġa", "Ġb", "Ġc", "Ġw", "x", "y", "z", "."])
    module.generation_config.suppress_tokens = sorted({*range(len(tokenizer))} - {*allowed})
    tokenizer.model_max_length = max_length
    return module, tokenizer


def writer(architecture="llama", template=None, **settings):
    module, tokenizer = tiny_writer(architecture, **settings)
    return GenerativeTextModel(module, template, tokenizer=tokenizer, max_new_tokens=6)


@cache
def model(name):
    if name in ("tagger", "reader"):
        return TransformersTextModel(*(tiny_tagger() if name == "tagger" else tiny_reader()))
    return writer(name)


def chat(content):
    return f"<|start|>{content}<|end|>\n<|start|>"


def token_log_probabilities(generator, prompt, answer):
    """Return the log-probability of each token of the answer, and the character where it stops."""
    module, tokenizer = generator._loaded
    before = tokenizer(prompt)["input_ids"] if isinstance(prompt, str) else prompt
    encoded = tokenizer(answer, return_offsets_mapping=True)
    after = encoded["input_ids"]
    with torch.no_grad():
        if module.config.is_encoder_decoder:
            logits = module(input_ids=torch.tensor([before]), labels=torch.tensor([after])).logits
        else:
            logits = module(torch.tensor([before + after])).logits[:, len(before) - 1 : -1]
    values = logits[0].double().log_softmax(dim=1)[range(len(after)), after].numpy()
    return values, np.array(encoded["offset_mapping"])[:, 1]


def log_probability(generator, prompt, answer, start=0, stop=None):
    values, stops = token_log_probabilities(generator, prompt, answer)
    return values[(start < stops) & (stops <= (stop or len(answer)))].sum()
