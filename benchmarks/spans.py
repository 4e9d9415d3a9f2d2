"""`explain` beside Captum's integrated gradients, on entities and extracted answers.

python -m benchmarks.spans [entities|answers] [dev|test] [N_DOCUMENTS]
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
from benchmarks.citations.cases import ROWS, records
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
    "entities": ("dslim/bert-base-NER", sentences, 100, "mask"),
    "answers": ("distilbert/distilbert-base-cased-distilled-squad", questions, 60, "mask"),
}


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


def print_row(key, split="test", n_documents=None, baseline=None):
    name, documents, n_default, best_baseline = CASES[key]
    model, X = skxai.TransformersTextModel(name), documents(split)[: int(n_documents or n_default)]
    peer = partial(integrated_gradients, adapt(model, X)[0], baseline or best_baseline)
    ours, theirs = skxai.AutoExplainer(model).fit(X), skxai.ExternalExplainer(model, peer).fit(X)
    rows = []
    for document in X:  # in turns, so that both meet the same state of the machine
        row = []
        for explainer in (ours, theirs):
            start = time.perf_counter()
            [why] = explainer.explain([document])
            row += [time.perf_counter() - start, why]
        if why.target is not None:
            rows.append([row[0], row[2], *(deletion_area(model, [why]) for why in row[1::2])])
    our_times, their_times, our_areas, their_areas = np.transpose(rows)
    print(
        f"| {key}, {len(rows)} | {our_areas.mean():.3f} | {their_areas.mean():.3f} | "
        f"{lead(our_areas, their_areas, 3)} | {our_times.mean():.2f} s | "
        f"{their_times.mean():.2f} s | {ratio(our_times, their_times)} |"
    )


if __name__ == "__main__":
    for arguments in [sys.argv[1:]] if len(sys.argv) > 1 else [[key] for key in CASES]:
        print_row(*arguments)
