import gzip
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skxai import EIExplainer
from skxai.models import make_cnn
from skxai.models._vectors import read_vectors

X, y = ["good film", "bad film", "good plot twist", "bad plot"], [1, 0, 1, 0]
VECTORS = {"good": [1, 0.5], "bad": [-1, 0.25], "film": [0, 1], "plot": [0, -2], "naïve": [1, 0.5]}
LINES = "".join(f"{word} {a} {b}\n" for word, (a, b) in VECTORS.items())
BINARY = b"5 2\n" + b"".join(
    w.encode() + b" " + np.float32(v).tobytes() for w, v in VECTORS.items()
)


def fit(**settings):
    return make_cnn(embeddings=VECTORS, n_filters=4, random_state=0, **settings).fit(X, y)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", LINES.encode()),
        ("windows.txt", LINES.replace("\n", "\r\n").encode()),
        ("notepad.txt", f"{LINES}\n".encode("utf-8-sig")),
        ("fasttext.vec", ("5 2\n" + LINES.replace("\n", " \n")).encode()),
        ("notepad.vec", f"5 2\n{LINES}".encode("utf-8-sig")),
        ("word2vec.bin", BINARY),
        ("word2vec.BIN.gz", gzip.compress(BINARY)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_format_gives_the_same_vectors(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    rows, matrix = read_vectors(tmp_path / name, lowercase=True)
    assert {word: matrix[row].tolist() for word, row in rows.items()} == VECTORS


def test_a_bad_file_names_the_formats(tmp_path):
    with pytest.raises(FileNotFoundError, match="no vector file"):
        read_vectors(tmp_path / "missing.bin", lowercase=True)
    for content in (b"", b"text,label\ngood film,1\n", BINARY):
        (tmp_path / "other.txt").write_bytes(content)
        with pytest.raises(ValueError, match="word2vec, GloVe or fastText"):
            read_vectors(tmp_path / "other.txt", lowercase=True)


def test_lower_case_prefers_the_lower_case_entry():
    rows, _ = read_vectors({"Paris": [1], "PARIS": [2], "The": [3], "the": [4]}, lowercase=True)
    assert rows == {"paris": 0, "the": 3}


def test_a_word_unseen_in_training_keeps_its_vector():
    model = pickle.loads(pickle.dumps(fit()))
    assert_array_equal(*model.predict_proba(["good film", "naïve film"]))
    [why] = EIExplainer(model).fit(X).explain(["naïve twist"])
    assert why.unknown.tolist() == [False, True]


def test_frozen_vectors_are_standardised_and_stay_so():
    for freeze in (True, False):
        model = fit(freeze_embeddings=freeze)
        tokens = model[0].transform([" ".join(X).replace("twist", "")])[0]
        vectors = model[-1].module_.embedding.weight.detach().numpy()
        assert np.allclose(vectors[tokens].mean(axis=0), 0, atol=1e-6) == freeze
        assert_allclose(vectors[tokens].std(axis=0), 0.3, atol=1e-6 if freeze else 0.05)
        assert ("twist" in model[0].vocabulary_) != freeze
        assert not vectors[0].any()


@pytest.mark.parametrize(
    ("embeddings", "groups", "share"),
    [(VECTORS, None, 0.03), (None, None, 1), (VECTORS, [("embedding.*", {"lr": 0.05})], 0.5)],
)
def test_pretrained_vectors_learn_slowly(embeddings, groups, share):
    model = make_cnn(embeddings=embeddings, freeze_embeddings=False, n_filters=4, max_epochs=1)
    model.set_params(net__lr=0.1, **({"net__optimizer__param_groups": groups} if groups else {}))
    net = model.fit(X, y)[-1]
    rates = {id(p): group["lr"] for group in net.optimizer_.param_groups for p in group["params"]}
    vectors, output = net.module_.embedding.weight, net.module_.output.weight
    assert rates[id(vectors)] == pytest.approx(share * rates[id(output)])
