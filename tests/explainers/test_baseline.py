import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer

from skxai import BaselineExplainer
from tests import zoo

X = ["the cast was good good zzqx", "a dull plot"]


def test_bag_of_words_summaries_are_the_models_tfidf_and_word_presence():
    svm = zoo.model("svm")
    tfidf = svm[0].transform(X).toarray()
    assert_allclose(BaselineExplainer(svm).fit(X).transform(X).toarray(), tfidf)
    assert_allclose(
        BaselineExplainer(svm, weights="uniform").fit(X).transform(X).toarray(), tfidf > 0
    )


@pytest.mark.parametrize("weights", ["tfidf", "uniform"])
def test_embedding_summaries_are_weighted_sums_of_word_vectors(weights):
    cnn = zoo.model("cnn")
    table, ids = cnn[-1].module_.embedding.weight.detach().numpy(), cnn[0].vocabulary_
    reference = TfidfVectorizer(token_pattern=r"\w+").fit(zoo.X)
    idf = dict(zip(reference.get_feature_names_out(), reference.idf_, strict=True))
    expected = [
        sum((idf[w] if weights == "tfidf" else 1) * table[ids[w]] for w in text.split() if w in ids)
        for text in X
    ]
    assert_allclose(
        BaselineExplainer(cnn, weights=weights).fit(zoo.X).transform(X), expected, atol=1e-5
    )


def test_random_weights_follow_the_seed_and_can_skip_unknown_words():
    def scores(weights, seed):
        explainer = BaselineExplainer(zoo.model("svm"), weights=weights, random_state=seed)
        return explainer.fit(X).explain(X)[0].scores

    assert np.all(scores("random", 0) != scores("random", 1))
    assert scores("random", 0).all()
    assert_allclose(scores("random_known", 0), [*scores("random", 0)[:-1], 0])
