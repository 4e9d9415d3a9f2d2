"""What the scripts read and count."""

import codecs
import pickle

import numpy as np
import pytest
from nltk import Tree
from sklearn.utils import Bunch

from pipelines import asap, claims, data, newsgroups, newsgroups_figures, sst2
from skxai import Explanation, FunctionTextModel, Phrase


def test_scikit_learns_loader_gives_bodies_and_names(tmp_path, monkeypatch):
    posts = ["Subject: a\n\nFirst body.\n", "Subject: b\n\nSecond body.\n"]
    half = Bunch(data=posts, target=np.arange(2), target_names=["x", "y"], filenames=np.arange(2))
    cache = codecs.encode(pickle.dumps({"train": half, "test": half}), "zlib_codec")
    (tmp_path / "20news-bydate_py3.pkz").write_bytes(cache)  # as the loader leaves its download
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    for part in data.newsgroups(None):
        assert sorted(zip(*part, strict=True)) == [("First body.\n", "x"), ("Second body.\n", "y")]


def test_kaggles_file_is_cut_down_to_set_1_and_split(tmp_path):
    rows = [f'{n}\t{1 + n // 10}\t"It’s essay {n}."\t\t{2 + n % 10}' for n in range(30)]
    header = "essay_id\tessay_set\tessay\trater3_domain1\tdomain1_score"
    (path := tmp_path / "training_set_rel3.tsv").write_text("\n".join([header, *rows]), "cp1252")
    parts = data.essays(path)
    assert [len(part.X) for part in parts] == [6, 2, 2]
    pairs = sorted(pair for part in parts for pair in zip(*part, strict=True))
    assert pairs == [(f"It’s essay {n}.", 2 + n) for n in range(10)]


def test_training_phrases_are_distinct_and_not_neutral():
    trees = [Tree.fromstring("(1 (2 not) (3 good))"), Tree.fromstring("(2 (3 good) (2 enough))")]
    phrases = sst2.training_phrases(trees)
    assert dict(zip(*phrases, strict=True)) == {"good": "positive", "not good": "negative"}


def test_the_real_data_has_the_known_sizes_and_the_papers_examples(real_data):
    posts = data.newsgroups(real_data / "20newsgroups.jsonl.gz")
    sentences = list(map(data.polar, data.treebank(real_data / "sst")))
    essays = data.essays(real_data / "asap_set1.tsv.gz")
    assert [len(part.X) for part in posts + sentences] == [11314, 7532, 6920, 872, 1821]
    assert sum(len(part.X) for part in essays) == 1783
    assert posts[1].find(newsgroups_figures.POST).y.tolist() == ["sci.space"]
    assert [sum(len(part.find(cue).X) for part in sentences) for cue in sst2.TABLE_1] == [1] * 5
    assert essays[2].find(asap.FIGURE_3).X


def test_random_orders_take_known_words_first_if_asked():
    fields = {"target": 1, "prediction": 1, "value": 1.0, "method": "LRP", "unit": "logit"}
    why = Explanation(
        text="a b", offsets=[[0, 1], [2, 3]], scores=[1, 0], unknown=[True, False], **fields
    )
    for known_first, firsts in [(False, {0, 1}), (True, {1})]:
        shuffled = list(newsgroups.shuffle([why], 0, known_first))
        assert len(shuffled) == 10
        assert {each.scores.argmax() for each in shuffled} == firsts


def test_agreement_counts_spans_and_minds_the_sign():
    def phrases(*triples):
        return [Phrase(*triple, "") for triple in triples]

    wanted = [phrases((0, 2, 5), (3, 4, 1)), phrases((0, 2, -5)), phrases((1, 2, 3)), []]
    found = [phrases((0, 1, 4), (3, 4, 1)), phrases((1, 3, 2)), phrases((1, 2, 3)), []]
    expected = {"all phrases": 2 / 4, "strongest": 1 / 3, "strongest, in part": 2 / 3}
    assert claims.agreement(wanted, found) == pytest.approx(expected)


def test_junk_is_told_from_a_documents_own_words():
    def lengths(texts):
        return [sum(3 if word in data.JUNK else word == "own" for word in t.split()) for t in texts]

    part = data.Part(["own " * 40], np.array([40]))
    table = claims.junk_effects(FunctionTextModel(lengths), part, seed=0).set_index("words")
    assert table[["effect", "masked", "count"]].T.to_dict("list") == {
        "known junk": [3, 0, 2],
        "own, known": [1, 6 / 40, 40],  # the first words are masked until the error of 6 is gone
        "unknown junk": [0, 0, 2],
    }
