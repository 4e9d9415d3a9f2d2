"""Run the real ContextCite, in an environment of its own: CASES.json RESULTS.json."""

import json
import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

# On import it would download a sentence splitter, which is not needed here.
with patch("nltk.download"):
    from context_cite import ContextCiter
    from context_cite.context_partitioner import BaseContextPartitioner
from transformers import AutoModelForCausalLM, AutoTokenizer


class Sentences(BaseContextPartitioner):
    """The same sentences as skxai has, so that the rankings can be compared."""

    def __init__(self, case):
        self.case = case
        super().__init__(self.get_context())

    @property
    def num_sources(self):
        return len(self.case["sentences"])

    def split_context(self):
        pass

    def get_source(self, index):
        source, start, stop = self.case["sentences"][index]
        return self.case["sources"][source][start:stop]

    def get_context(self, mask=None):
        kept = [[] for _ in self.case["sources"]]
        for index in range(self.num_sources) if mask is None else np.flatnonzero(mask):
            kept[self.case["sentences"][index][0]].append(self.get_source(index))
        return "\n\n".join(" ".join(texts) for texts in kept if texts)


def main(job_file, result_file):
    job, path = json.loads(Path(job_file).read_text()), Path(result_file)
    results = json.loads(path.read_text()) if path.exists() else {}
    model = AutoModelForCausalLM.from_pretrained(job["model"], dtype=job["dtype"])
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    template = "Context: {context}\n\nQuestion: {query}"
    for key, case in job["cases"].items():
        if key in results:
            continue
        sentences = Sentences(case)
        citer = ContextCiter(
            model,
            tokenizer,
            sentences.context,
            case["question"],
            prompt_template=template,
            partitioner=sentences,
        )
        # It has no argument for a given answer.
        citer._cache["output"] = citer._get_prompt_ids(return_prompt=True)[1] + case["answer"]
        start = time.perf_counter()
        scores = citer.get_attributions(verbose=False)
        seconds = round(time.perf_counter() - start, 2)
        results[key] = {"scores": scores.astype(float).round(3).tolist(), "seconds": seconds}
        lines = (f"{json.dumps(key)}: {json.dumps(result)}" for key, result in results.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
