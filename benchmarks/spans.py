"""`explain` beside Captum's integrated gradients, on entities and extracted answers.

python -m benchmarks.spans [entities|answers] [areas|times]
"""

import gzip
import os
import random
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch

import skxai
from benchmarks.citations.cases import ROWS, records, remembered
from benchmarks.intervals import lead, ratio
from skxai._adapters import adapt
from skxai._adapters.torch import Batch
from skxai.metrics import deletion_area


def sentences(split):
    """List sentences of Universal NER in which people marked an entity."""
    with gzip.open(Path(os.environ["SKXAI_DATA"], "uner_en.iob2.gz"), "rt") as file:
        blocks = [block for block in file.read().split("\n\n") if "\tB-" in block]
    texts = [block.partition("# text = ")[2].partition("\n")[0] for block in blocks]
    half = texts[: len(texts) // 2] if split == "dev" else texts[len(texts) // 2 :]
    return random.Random(0).sample(half, len(half))


def questions(split):
    return [
        (records("qed")[row]["question"], records("qed")[row]["passage"]) for row in ROWS[split]
    ]


# Each has the baseline of integrated gradients that did better on development texts.
CASES = {
    "entities": ("dslim/bert-base-NER", sentences, 60, "pad"),
    "answers": ("distilbert/distilbert-base-cased-distilled-squad", questions, 40, "mask"),
}
N_TIMED = {"entities": 12, "answers": 3}


def integrated_gradients(adapter, baseline, model, text, target):
    """Integrate the span's log-odds in 50 steps, from the mask or the padding token."""
    from captum.attr import LayerIntegratedGradients

    [document] = adapter.read(adapter.validate([text]))
    bound = adapter.bind(document).with_targets([target])
    ids, types = (None if row is None else torch.tensor(row[None]) for row in document.encoding[:2])

    def log_odds(batch):
        lengths = torch.full((len(batch),), batch.shape[1])
        own_types = None if types is None else types.expand_as(batch)
        return bound._scores(Batch([], batch, lengths, None, own_types))

    is_word = torch.from_numpy(document.token_to_word >= 0)
    reference = ids.masked_fill(is_word, getattr(bound.tokenizer, f"{baseline}_token_id"))
    found = LayerIntegratedGradients(log_odds, bound.module.get_input_embeddings()).attribute(
        ids, reference, 0, internal_batch_size=max(2048 // ids.shape[1], 1)
    )
    return np.bincount(document.token_to_word + 1, found[0].sum(dim=1).detach().numpy())[1:]


def explainers(key, X):
    name, *_, baseline = CASES[key]
    model = skxai.TransformersTextModel(name)
    peer = partial(integrated_gradients, adapt(model, X)[0], baseline)
    return skxai.AutoExplainer(model, check=False).fit(X), skxai.ExternalExplainer(model, peer).fit(
        X
    )


def areas(key, split="test"):
    X = CASES[key][1](split)[: CASES[key][2]]
    both = explainers(key, X)

    def judge(document):
        explanations = [explainer.explain([document])[0] for explainer in both]
        model = both[0].estimator
        return [deletion_area(model, [why]) for why in explanations if why.target is not None]

    rows = [remembered(f"{key}-{split}-{i}", partial(judge, one)) for i, one in enumerate(X)]
    ours, theirs = np.transpose([row for row in rows if row])
    print(f"{len(ours)} {key}: {ours.mean():.3f} beside {theirs.mean():.3f}", lead(ours, theirs, 3))


def times(key, split="test"):
    X = CASES[key][1](split)[: N_TIMED[key]]
    both, rows = explainers(key, X), []
    for document in X:  # in turns, so that both meet the same state of the machine
        marks = [time.perf_counter()]
        for explainer in both:
            [why] = explainer.explain([document])
            marks.append(time.perf_counter())
        if why.target is not None:
            rows.append(np.diff(marks))
    ours, theirs = np.transpose(rows)
    print(
        f"{len(ours)} {key}: {ours.mean():.2f} s beside {theirs.mean():.2f} s", ratio(ours, theirs)
    )


if __name__ == "__main__":
    for table in (areas, times):
        for key in CASES:
            if {*sys.argv[1:]} <= {table.__name__, key}:
                table(key)
