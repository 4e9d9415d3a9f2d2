"""Explain texts with LXT or autoLRP. It runs in an environment of its own, without skxai.

Arguments: the library, and a BERT classifier's folder that also holds texts.json. It prints the
median time for all texts, and each token's relevance for the predicted class, as JSON.
"""

import json
import statistics
import sys
import time
from pathlib import Path
from unittest.mock import MagicMock

import torch
from transformers import AutoTokenizer
from transformers.models.bert import modeling_bert


def patch_for_lxt():
    # LXT imports these for images, and installing them would replace torch.
    for name in ("lxt.efficient.zennit_patches", "lxt.efficient.models.vit_torch"):
        sys.modules[name] = MagicMock()
    from lxt.efficient import monkey_patch

    monkey_patch(modeling_bert)


def lxt(model, vectors):
    logits = model(inputs_embeds=vectors.requires_grad_()).logits[0]
    logits.max().backward()
    return vectors.grad * vectors


def autolrp(model, vectors):
    import autolrp

    vectors = autolrp.tensor(vectors)
    logits = model(inputs_embeds=vectors).logits
    config = autolrp.LRPConfig(rule={**autolrp.BASE, **autolrp.ATTNLRP})
    logits[0, int(logits.argmax())].lrp(config=config)
    return vectors.relevance


if __name__ == "__main__":
    library, folder = sys.argv[1:]
    if library == "LXT":
        patch_for_lxt()
    explain = {"LXT": lxt, "autoLRP": autolrp}[library]
    model = modeling_bert.BertForSequenceClassification.from_pretrained(folder).eval()
    model.requires_grad_(False)
    tokenizer, times = AutoTokenizer.from_pretrained(folder), []
    for _ in range(4):  # the first round is left out
        start, relevances = time.perf_counter(), []
        for text in json.loads(Path(folder, "texts.json").read_text()):
            ids = torch.tensor([tokenizer(text, truncation=True)["input_ids"]])
            found = explain(model, model.get_input_embeddings()(ids))
            relevances.append(found[0].sum(dim=1).tolist())
        times.append(time.perf_counter() - start)
    print(json.dumps([statistics.median(times[1:]), relevances]))
