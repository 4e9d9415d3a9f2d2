"""Questions with their passages, and a judge that calls the model without skxai."""

import gzip
import json
import os
import random
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from skxai._text import sentence_spans

MODEL, DTYPE, MAX_NEW_TOKENS = "HuggingFaceTB/SmolLM2-135M-Instruct", "bfloat16", 64
CACHE = Path(__file__).parents[1] / ".cache"
# Settings are chosen on the first range. Its passages never stand beside a question of the second.
ROWS = {"dev": range(300), "test": range(400, 800)}


@cache
def load():
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=DTYPE)
    return model, AutoTokenizer.from_pretrained(MODEL)


@cache
def records(name):
    with gzip.open(Path(os.environ["SKXAI_DATA"], f"{name}.jsonl.gz"), "rt") as file:
        return list(map(json.loads, file))


def remembered(name, compute):
    """Keep a slow result on disk, so that a run can be resumed."""
    path = CACHE / "citations" / f"{name}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def make_case(question, sources, answer=None):
    """`sentences` lists (source, start, stop). Without an answer, the model gives one."""
    sentences = [[i, *span] for i, source in enumerate(sources) for span in sentence_spans(source)]
    case = {"question": question, "sources": sources, "sentences": sentences}
    return {**case, "answer": answer or generate(case)}


def qed_case(split, index):
    def make():
        rows, draw = ROWS[split], random.Random(ROWS[split][index])
        others = draw.sample([row for row in rows if row != rows[index]], 2)
        sources = [records("qed")[row]["passage"] for row in draw.sample([rows[index], *others], 3)]
        return make_case(records("qed")[rows[index]]["question"], sources)

    return remembered(f"qed-{split}-{index}", make)


def checksum(case):
    """Tell whether a stored result is of the same prompt and answer."""
    return zlib.crc32(json.dumps(case, sort_keys=True).encode())


def sentence_texts(case):
    return [case["sources"][source][start:stop] for source, start, stop in case["sentences"]]


def prompt_ids(case, without=()):
    kept = [[] for _ in case["sources"]]
    for index, text in enumerate(sentence_texts(case)):
        if index not in without:
            kept[case["sentences"][index][0]].append(text)
    context = "\n\n".join(" ".join(texts) for texts in kept if texts)
    message = {"role": "user", "content": f"Context: {context}\n\nQuestion: {case['question']}"}
    tokenizer = load()[1]
    prompt = tokenizer.apply_chat_template([message], tokenize=False, add_generation_prompt=True)
    return tokenizer(prompt, add_special_tokens=False)["input_ids"]


def generate(case):
    (model, tokenizer), ids = load(), torch.tensor([prompt_ids(case)])
    mask = torch.ones_like(ids)
    new = model.generate(ids, attention_mask=mask, max_new_tokens=MAX_NEW_TOKENS, do_sample=False)
    return tokenizer.decode(new[0, ids.shape[1] :], skip_special_tokens=True)


def token_log_probabilities(case, without=()):
    """Return those of the answer's tokens, with some sentences cut out."""
    model, tokenizer = load()
    answer = tokenizer(case["answer"], add_special_tokens=False)["input_ids"]
    ids = torch.tensor([prompt_ids(case, without) + answer[:-1]])
    with torch.no_grad():
        logits = model(ids, logits_to_keep=len(answer)).logits[0].double()
    return logits.log_softmax(dim=1)[range(len(answer)), answer].numpy()


def fall(case, without):
    """Return how far the whole answer's log-probability falls without some sentences."""

    def total(cut):
        name = "-".join(map(str, [checksum(case), *sorted(cut)]))
        return remembered(name, lambda: token_log_probabilities(case, cut).sum())

    return total([]) - total(without)


def gaps_to_cutting_by_hand(case, cited):
    """Return how far each reported effect is from the one that is measured here."""
    offsets = load()[1](case["answer"], return_offsets_mapping=True)["offset_mapping"]
    stops, whole, gaps = np.array(offsets)[:, 1], token_log_probabilities(case), []
    for claim in cited.claims:
        groups = {(): (claim.effect, list(range(len(case["sentences"]))))}
        for one in claim.citations:
            position = case["sentences"].index([one.source, one.start, one.stop])
            groups.setdefault(one.group, (one.effect, []))[1].append(position)
        # A token that is only a space belongs to the claim that follows it.
        before = len(case["answer"][: claim.start].rstrip())
        is_inside = (before < stops) & (stops <= claim.stop)
        for effect, without in groups.values():
            falls = whole - token_log_probabilities(case, without)
            gaps.append(abs(falls[is_inside].sum() - effect))
    return gaps
