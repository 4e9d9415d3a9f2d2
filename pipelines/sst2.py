"""Maji et al. (2020) on SST-2: python -m pipelines.sst2 --help."""

import argparse
from collections.abc import Sequence

import mlflow
import numpy as np
from nltk import Tree
from sklearn.pipeline import Pipeline

from pipelines import claims, common, data
from skxai import EIExplainer, tracking
from skxai.models import make_lstm

# Enough of each sentence of the paper's Table 1 to find it, and the class that its model predicts.
TABLE_1 = {
    "happened to good actors": "negative",
    "bottomlessly": "negative",
    "sneeze at these": "negative",
    "^A fun ride": "positive",
    "visual hideousness": "positive",
}


def training_phrases(trees: list[Tree]) -> data.Part:
    """Return each distinct phrase that is not neutral."""
    phrases = data.polar(phrase for tree in trees for phrase in tree.subtrees())
    return phrases.take(np.unique(np.array(phrases.X, dtype=object), return_index=True)[1])


def make_model(options: argparse.Namespace, seed: int) -> Pipeline:
    """Return the paper's three layers of 128 units on trainable vectors."""
    model = make_lstm(
        tokenizer=str.split,  # the treebank comes split, and its punctuation helps
        embeddings=options.embeddings,
        freeze_embeddings=False,
        n_layers=3,
        hidden_size=8 if options.quick else 128,
        max_epochs=4,
        random_state=seed,
    )
    batch_size = 16 if options.quick else 128
    return model.set_params(net__batch_size=batch_size, net__module__word_dropout=0.2)


def log_table_1(model: Pipeline, parts: dict[str, data.Part]) -> None:
    """Explain the true class of the paper's five sentences, from whichever split has them."""
    found = [
        (split, part.find(cue), predicted)
        for cue, predicted in TABLE_1.items()
        for split, part in parts.items()
    ]
    rows = [row for row in found if row[1].X] or [("test", parts["test"].take([0]), "")]
    texts, labels = [part.X[0] for _, part, _ in rows], [part.y[0] for _, part, _ in rows]
    explainer = EIExplainer(model, response="score", **claims.PAPER_RULES).fit(texts)
    explanations = explainer.explain(texts, target=labels)
    tracking.log_explanations(explanations, name="table-1")
    table = []
    for (split, _, predicted), why in zip(rows, explanations, strict=True):
        ranked = sorted(why.phrases, key=lambda phrase: phrase.score)
        table.append(
            {
                "split": split,
                "label": why.target,
                "predicted": why.prediction,
                "in the paper": predicted,
                "most for": next((p.text for p in ranked[::-1] if p.score > 0), ""),
                "most against": next((p.text for p in ranked if p.score < 0), ""),
            }
        )
    common.log_table("table-1", table)


def main(argv: Sequence[str] | None = None) -> None:
    """Run the script."""
    source = "the treebank's folder, with train.txt, dev.txt and test.txt in tree format"
    options = common.start(argv, name="SST-2", source=source)
    trees = data.generated_trees() if options.quick else data.treebank(options.data)
    parts = dict(zip(["train", "dev", "test"], map(data.polar, trees), strict=True))
    phrases = training_phrases(trees[0])
    headlines: common.Headlines = {}
    with common.run("SST-2" if not options.quick else "sst2, quick"):
        for seed in options.seeds:
            with common.run(f"seed {seed}"):
                model = common.train(make_model(options, seed), phrases)
                mlflow.log_param("n_train", len(phrases.X))
                scores = {
                    "dev_accuracy": model.score(*parts["dev"]),
                    "accuracy": model.score(*parts["test"]),
                }
                mlflow.log_metrics(scores)
                if not headlines:
                    log_table_1(model, parts)
                    rows = np.random.default_rng(0).permutation(len(parts["test"].X))
                    sample = parts["test"].take(rows[: 3 if options.quick else 200])
                    common.log_table("searches", claims.compare_searches(model, sample.X, None))
                    common.log_table("junk", claims.junk_effects(model, sample, seed))
                headlines[seed] = scores
        common.log_seeds(headlines)


if __name__ == "__main__":
    main()
