"""How often the effect of a phrase within its sentence has the sign of people's label for it."""

from functools import partial

import numpy as np

from benchmarks import subjects
from pipelines import sst2
from skxai import EIExplainer
from skxai.models import make_lstm


def _lstm(*, has_vectors=False, sees_phrases=False, **settings):
    """Train `make_lstm` on the treebank's own tokens, so that its phrases can be found again."""
    vectors = subjects.data_file("vectors_300d.bin.gz") if has_vectors else None
    model = make_lstm(tokenizer=str.split, embeddings=vectors, random_state=0, **settings)
    if not sees_phrases:
        return model.fit(*subjects.sentences("train"))
    model.set_params(net__max_epochs=3, net__batch_size=256)  # there are eleven times as many
    return model.fit(*sst2.training_phrases(subjects.trees("train")))


MODELS = {
    "the defaults, trained on sentences": _lstm,
    'with `pooling="max"` in both directions': partial(_lstm, pooling="max", bidirectional=True),
    'with `pooling="sum"`': partial(_lstm, pooling="sum"),
    "with pretrained word vectors": partial(_lstm, has_vectors=True),
    "trained on phrases": partial(_lstm, sees_phrases=True),
    "with vectors, trained on phrases": partial(_lstm, has_vectors=True, sees_phrases=True),
    "the paper's three layers": subjects.sentiment_lstm,
    "a regressor of ratings": subjects.rating_lstm,
}


def _subtrees(tree, start=0):
    yield start, tree
    for child in tree:
        if not isinstance(child, str):
            yield from _subtrees(child, start)
            start += len(child.leaves())


def _phrases(trees):
    """Yield (sentence, start, stop, sign) for each phrase of 2 to 5 words that is not neutral."""
    for row, tree in enumerate(trees):
        for start, phrase in _subtrees(tree):
            size, rating = len(phrase.leaves()), int(phrase.label())
            if 2 <= size <= 5 and rating != 2:
                yield row, start, start + size, np.sign(rating - 2)


def signs(model, trees):
    """Return people's signs, those of the effects, and the model's for each phrase by itself."""
    X, phrases = [" ".join(tree.leaves()) for tree in trees], list(_phrases(trees))
    is_classifier = hasattr(model, "classes_")
    explainer = EIExplainer(model, response="score", scale="difference").fit(X)
    effects = {}
    for row, why in enumerate(explainer.explain(X, target="positive" if is_classifier else None)):
        assert list(why.tokens) == trees[row].leaves()
        for (start, stop), effect in zip(why.spans.tolist(), why.span_scores, strict=True):
            effects[row, start, stop] = effect
    alone = model.predict([" ".join(trees[row].leaves()[a:b]) for row, a, b, _ in phrases])
    is_positive = alone == "positive" if is_classifier else alone > 2
    within = np.sign([effects[phrase[:3]] for phrase in phrases])
    return np.array([phrase[3] for phrase in phrases]), within, np.where(is_positive, 1, -1)


def print_table(names=tuple(MODELS)):
    print("| LSTM | The effect within the sentence | The prediction for the phrase alone |")
    print("|---|---|---|")
    for name in names:
        people, within, alone = signs(MODELS[name](), subjects.trees("dev"))
        shares = f"{np.mean(within == people):.1%} | {np.mean(alone == people):.1%}"
        print(f"| {name} | {shares} |", flush=True)
    print(f"\nThere are {len(people):,} phrases.")
