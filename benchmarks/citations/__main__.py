"""Print the tables on citations: python -m benchmarks.citations [TABLE] [SPLIT].

ContextCite takes an hour, so its scores are kept in context_cite.json. It runs, in the environment
that CONTEXT_CITE_PYTHON names, only for the table of times and for answers that the file lacks.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

import skxai
from benchmarks.citations import cases
from benchmarks.citations.planted import KINDS, planted_case
from benchmarks.intervals import lead, ratio
from skxai._citations.proposals import shared_words

N_QUESTIONS, N_PLANTED, N_LONG, N_TIMED, BUDGET = 60, 50, 20, 3, 16
HERE = Path(__file__).parent


@cache
def generator():
    model, tokenizer = cases.load()
    return skxai.GenerativeTextModel(model, tokenizer=tokenizer)


def cite(case, budget):
    """Return the ranking and the cited sentences, as positions among the case's sentences."""
    start = time.perf_counter()
    cited = skxai.cite(
        generator(), case["question"], case["sources"], answer=case["answer"], budget=budget
    )
    seconds = time.perf_counter() - start
    position = {tuple(place): index for index, place in enumerate(case["sentences"])}
    citations = [citation for claim in cited.claims for citation in claim.citations]
    return {
        "ranking": [position[place] for place in cited.ranking],
        "cited": [position[one.source, one.start, one.stop] for one in citations],
        "groups": [one.group for one in citations],
        "from_sources": any(claim.from_sources for claim in cited.claims),
        "passes": cited.n_evaluations,
        "seconds": seconds,
    }


def remembered_cite(case, budget):
    return cases.remembered(f"cite-{cases.checksum(case)}-{budget}", lambda: cite(case, budget))


def context_cite(questions, path):
    """Return the peer's result for each question."""
    by_key = {str(cases.checksum(case)): case for case in questions}
    if not path.exists() or not by_key.keys() <= json.loads(path.read_text()).keys():
        with tempfile.NamedTemporaryFile("w") as job:
            json.dump({"model": cases.MODEL, "dtype": cases.DTYPE, "cases": by_key}, job)
            job.flush()
            python = os.environ["CONTEXT_CITE_PYTHON"]
            subprocess.run([python, HERE / "other_context_cite.py", job.name, path], check=True)
    results = json.loads(path.read_text())
    return [results[key] for key in by_key]


def best_first(scores):
    return np.argsort(-np.asarray(scores), kind="stable").tolist()


def word_scores(case):
    return shared_words(cases.sentence_texts(case), [case["answer"]])[:, 0]


def falls(split):
    questions = [cases.qed_case(split, index) for index in range(N_QUESTIONS)]
    rankings = {
        "`cite`": [remembered_cite(case, BUDGET)["ranking"] for case in questions],
        "Leave-one-out": [
            best_first([cases.fall(case, [i]) for i in range(len(case["sentences"]))])
            for case in questions
        ],
        "Shared words": [best_first(word_scores(case)) for case in questions],
    }
    peer = context_cite(questions, HERE / "context_cite.json")
    rankings["ContextCite"] = [best_first(result["scores"]) for result in peer]
    table = {
        name: [list(map(cases.fall, questions, (one[:k] for one in ranked))) for k in (1, 3)]
        for name, ranked in rankings.items()
    }
    print("| Ranking | Without the top 1 | Without the top 3 |\n|---|---|---|")
    for name, by_k in table.items():
        pairs = zip(table["`cite`"], by_k, strict=True)
        cells = [f"{np.mean(theirs):.1f} ({lead(ours, theirs, 1)})" for ours, theirs in pairs]
        print(f"| {name} |", " | ".join(cells), "|")
    print("Share of ContextCite's fall:", *map(ratio, table["`cite`"], table["ContextCite"]))
    print("Sentences:", np.mean([len(case["sentences"]) for case in questions]))


def times(split):
    questions = [cases.qed_case(split, index) for index in range(N_TIMED)]
    cite(questions[0], 3)  # warms up
    ours = [cite(case, BUDGET)["seconds"] for case in questions]
    with tempfile.TemporaryDirectory() as folder:
        theirs = [one["seconds"] for one in context_cite(questions, Path(folder, "timed.json"))]
    print(f"cite {np.mean(ours):.1f} s, ContextCite {np.mean(theirs):.1f} s:", ratio(ours, theirs))
    long = [hotpot_case(index) for index in range(2)]
    print([(len(cases.prompt_ids(case)), round(cite(case, BUDGET)["seconds"])) for case in long])


def share_of_words(case):
    """Return the most of the answer's weight that one sentence shares."""
    texts = cases.sentence_texts(case)
    *of_sentences, of_itself = shared_words([*texts, case["answer"]], [case["answer"]])[:, 0]
    return max(of_sentences) / of_itself


def planted(split):
    # The baseline calls a claim unsourced below the share that errs least on the development cases.
    tuning = [(planted_case("dev", kind, i), kind) for kind in KINDS for i in range(N_PLANTED)]
    shares, is_none = np.array([[share_of_words(c), kind == "none"] for c, kind in tuning]).T
    least = max(shares, key=lambda share: np.mean((shares < share) == is_none))
    print("| Sources with the fact | `cite` | Shared words | Passes |\n|---|---|---|---|")
    for kind, n_holders in KINDS.items():
        ours, theirs, passes, exact = [], [], [], []
        for case in (planted_case(split, kind, index) for index in range(N_PLANTED)):
            found, holders = remembered_cite(case, "auto"), set(case["holders"])
            named = best_first(word_scores(case))[:n_holders]
            if kind == "none":
                ours.append(not found["from_sources"])
                theirs.append(share_of_words(case) < least)
            else:
                ours.append(holders <= set(found["cited"][: 1 if kind == "one" else None]))
                theirs.append(holders == set(named))
            exact.append(set(found["cited"]) == holders and len(set(found["groups"])) <= 1)
            passes.append(found["passes"])
        print(f"| {kind} | {sum(ours)} | {sum(theirs)} ({lead(ours, theirs, 2)}) |", end=" ")
        print(f"{np.mean(passes):.1f} |  exactly those, as one group: {sum(exact)}", flush=True)


def hotpot_case(index):
    record = cases.records("hotpotqa")[index]
    sources = ["".join(sentences) for _, sentences in record["context"]]
    return cases.remembered(f"hotpot-{index}", lambda: cases.make_case(record["question"], sources))


def hotpot(split):
    """Cite the model's own answer, and compare with the sentences that people chose."""
    rows = []
    for index, record in enumerate(cases.records("hotpotqa")[:N_LONG]):
        case = hotpot_case(index)
        chosen = [
            (source, len("".join(texts[:i])), len("".join(texts[: i + 1])))
            for source, (title, texts) in enumerate(record["context"])
            for i in range(len(texts))
            if [title, i] in record["supporting_facts"]
        ]
        is_chosen = np.array(
            [
                any(s == source and low <= (start + stop) / 2 < high for s, low, high in chosen)
                for source, start, stop in case["sentences"]
            ]
        )
        found, by_words = remembered_cite(case, BUDGET), best_first(word_scores(case))
        hits = [is_chosen[one[:k]].any() for one in (found["ranking"], by_words) for k in (1, 3)]
        sizes = len(cases.prompt_ids(case)), len(is_chosen), is_chosen.mean()
        rows.append([*hits, *sizes])
    names = (
        "cite top 1",
        "top 3",
        "words top 1",
        "top 3 ",
        "tokens",
        "sentences",
        "chance",
    )
    print(dict(zip(names, np.mean(rows, axis=0).round(2).tolist(), strict=True)))


def memory(split):
    """Cite an answer of 200 tokens in a prompt of 4,000, with the default float32."""
    model = skxai.GenerativeTextModel(cases.MODEL)
    module, tokenizer = model._loaded
    cases.load = lambda: (module, tokenizer)
    case = cases.make_case("What do these texts say?", [], "-")
    for row in cases.ROWS[split]:
        if len(cases.prompt_ids(case)) < 4000:
            sources = [*case["sources"], cases.records("qed")[row]["passage"]]
            case = cases.make_case(case["question"], sources, "-")
    texts, answer = iter(cases.sentence_texts(case)[5::17]), ""
    while len(tokenizer(answer)["input_ids"]) < 200:
        answer = f"{answer} {next(texts)}".strip()
    start = time.perf_counter()
    cited = skxai.cite(model, case["question"], case["sources"], answer=answer, budget=BUDGET)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    sizes = len(cases.prompt_ids(case)), len(tokenizer(answer)["input_ids"]), len(cited.claims)
    print(f"Prompt, answer and claims {sizes}: {peak / 1e6:.2f} GB, {seconds:.0f} s", flush=True)
    gaps = cases.gaps_to_cutting_by_hand({**case, "answer": answer}, cited)
    print(f"{len(gaps)} effects differ from cutting by hand by at most {max(gaps):.1g}")


TABLES = {table.__name__: table for table in (memory, falls, times, planted, hotpot)}

if __name__ == "__main__":
    if len(sys.argv) > 1:
        TABLES[sys.argv[1]](sys.argv[2] if len(sys.argv) > 2 else "test")
    for name in TABLES if len(sys.argv) == 1 else ():  # each in a process of its own, for its peak
        subprocess.run([sys.executable, "-m", "benchmarks.citations", name], check=True)
