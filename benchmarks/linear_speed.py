"""Exclusion-Inclusion on the linear pipelines that users build, beside brute force and LIME."""

import re
import time

from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from benchmarks import subjects
from benchmarks.ratios import faster, seconds
from skxai import EIExplainer

_N_TRAINING, _N_WORDS = 1000, 300


def stems(text):
    return [word[:6] for word in re.findall(r"\w+", text.lower())]


def _characters(analyzer):
    return TfidfVectorizer(analyzer=analyzer, ngram_range=(3, 5), min_df=2)


def _pipelines():
    return {
        "`char_wb` n-grams": [_characters("char_wb"), LinearSVC()],
        "`char` n-grams": [_characters("char"), LinearSVC()],
        "a union of words and `char_wb`": [
            make_union(TfidfVectorizer(), _characters("char_wb")),
            LinearSVC(),
        ],
        "hashing": [HashingVectorizer(n_features=2**18), LinearSVC()],
        "feature selection": [TfidfVectorizer(), SelectKBest(chi2, k=5000), LinearSVC()],
        "a tokenizer function": [TfidfVectorizer(tokenizer=stems, token_pattern=None), LinearSVC()],
        "naive Bayes": [TfidfVectorizer(), MultinomialNB()],
        "a calibrated SVM": [TfidfVectorizer(), CalibratedClassifierCV(LinearSVC())],
    }


def _lime_seconds(model, text):
    from lime.lime_text import LimeTextExplainer

    def probabilities(texts):
        if hasattr(model, "predict_proba"):
            return model.predict_proba(texts)
        return softmax(model.decision_function(texts), axis=1)

    start = time.perf_counter()
    LimeTextExplainer(random_state=0).explain_instance(text, probabilities, top_labels=1)
    return time.perf_counter() - start


def pipelines():
    X, y = (part[:_N_TRAINING] for part in subjects.posts("train"))
    words = next(own for own in map(str.split, subjects.posts("test")[0]) if len(own) >= _N_WORDS)
    texts = [" ".join(words[:_N_WORDS])]
    for name, steps in _pipelines().items():
        model = make_pipeline(*steps).fit(X, y)
        ours, [fast] = seconds(EIExplainer(model, scale="difference").fit(texts).explain, texts)
        brute = EIExplainer(model, scale="difference", algorithm="brute").fit(texts)
        start, [slow] = time.perf_counter(), brute.explain(texts)
        theirs = time.perf_counter() - start
        assert_allclose(fast.span_scores, slow.span_scores, rtol=0, atol=1e-9)
        yield faster(f"EI, {name}", ours, "brute force", theirs, 30)
        yield faster(f"EI, {name}", ours, "LIME", _lime_seconds(model, texts[0]), 100)
