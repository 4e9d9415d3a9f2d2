import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from skxai import FunctionTextModel, LRPExplainer
from skxai._text import Tokenizer
from skxai.audit import TermRemover, find_shortcuts
from skxai.audit._traits.ngrams import associated_ngrams
from skxai.audit._traits.words import WordIndex
from skxai.datasets import make_reviews
from skxai.models import make_svm
from tests import zoo
from tests.audit.planted import reviews, trained
from tests.cases import slow

SIGN_OFF = "Thanks for reading, see you next week"
LONG = " ".join(f"word{n}" for n in range(30))


def suspects(*arguments, **settings):
    found = find_shortcuts(*arguments, **settings)
    return found[found["suspect"]]


@pytest.mark.parametrize(
    ("name", "planted", "share", "place", "reason"),
    [
        ("svm", "zorblax", 0.2, "anywhere", "overrules"),
        ("svm", "zorblax", 1, "anywhere", "overrules"),
        ("svm", "Sent from my phone", 0.5, "anywhere", "reads on"),
        ("svm", "Verified purchase.", 1, "start", "start"),
        ("svm", f"{SIGN_OFF}.", 0.3, "end", "end"),
        ("svm", LONG, 0.5, "end", "end"),
        ("svm", "[via app]", 0.5, "anywhere", "apart"),
        slow("cnn", "zorblax", 0.5, "anywhere", "overrules"),
    ],
)
def test_what_was_planted_is_found_whole_with_the_true_counts(name, planted, share, place, reason):
    model, X, y = trained(name, 11, planted, share, place)
    found = suspects(model, X, y)
    first = found[found["target"] == "positive"].iloc[0]
    without = model.predict([text.replace(planted, "") for text in X])
    assert first.text == re.sub(r"^\W+|\W+$", "", planted)
    assert first.n_documents == first.n_tested == sum(planted in text for text in X)
    assert first.n_changed == np.sum(model.predict(X) != without)
    assert first.accuracy_without == pytest.approx(np.mean(without == y))
    assert reason in first.reason
    assert all(planted in X[row] for row in first.rows)
    assert len(found) == 1


def test_markup_is_one_finding():
    model, X, _ = trained("svm", 11, '<img alt="star">', 0.5, "anywhere")
    [found] = suspects(model, X).itertuples()
    assert (found.text, found.kind) == ("<markup>", "markup")
    assert 'such as “<img alt="star">”' in found.reason


def test_reliance_is_the_discounted_share_of_the_margin():
    model, X, _ = trained("svm", 11, "zorblax", 0.2, "anywhere")
    found = find_shortcuts(model, X)
    assert found["reliance"].is_monotonic_decreasing
    assert {*found["target"]} >= {"negative", "positive"}
    for term in found.dropna(subset="target").head(8).itertuples():
        sign = 1 if term.target == "positive" else -1
        edited = TermRemover([term.text]).transform(X)
        before, after = (sign * model.decision_function(texts) for texts in (X, edited))
        counts = (np.array(X) != np.array(edited)) & (before > 0)
        losses = np.clip(1 - after[counts] / before[counts], -1, 1)
        assert term.reliance == pytest.approx(losses.sum() / (len(losses) + 10), abs=1e-4)
        spread = stats.tstd([*losses, 0])  # so that equal losses still have an interval
        half_width = 1.96 * spread * len(losses) ** 0.5 / (len(losses) + 10)
        assert term.reliance - term.reliance_low == pytest.approx(half_width, rel=1e-2)
        assert term.reliance_high - term.reliance == pytest.approx(half_width, rel=1e-2)


@pytest.mark.parametrize("step", [1, 3])
def test_a_token_for_each_class(step):
    corpus = make_reviews(1000, random_state=11)
    y, tokens = corpus.target, {"positive": "zorblax", "negative": "quenth"}
    X = [text + f" {tokens[y[i]]}" * (i % step == 0) for i, text in enumerate(corpus.data)]
    assert {*suspects(make_svm().fit(X[200:], y[200:]), X[:200])["text"]} == {*tokens.values()}


def test_a_regressor_changes_when_it_passes_its_median():
    model, X, y = trained("regressor", 11, "zorblax", 0.7, "end")
    before, after = model.predict(X), model.predict([text.replace("zorblax", "") for text in X])
    first = suspects(model, X, y).iloc[0]
    assert first.text == "zorblax"
    assert first.n_changed == np.sum((before >= np.median(before)) != (after >= np.median(before)))
    assert first.error_without == pytest.approx(np.abs(after - y).mean())


@pytest.mark.parametrize(
    ("name", "seed"),
    [("svm", 11), ("svm", 15), ("regressor", 11), slow("cnn", 11)]
    + [slow("svm", seed) for seed in (12, 13, 14, 16)],
)
def test_real_evidence_raises_no_alarm_and_that_is_never_all_it_says(name, seed):
    found = find_shortcuts(*trained(name, seed))
    assert len(found) >= 20
    assert not found["suspect"].any()
    outcome = r"(nearest miss is .+|none came close)\..* on 300 texts"
    assert re.search(outcome, found.attrs["summary"])


@pytest.mark.slow
def test_what_the_test_texts_lack_is_found_in_the_training_texts():
    settings = 11, f"{SIGN_OFF}.", 0.5, "end"
    model, clean = trained("svm", *settings)[0], reviews()[0][:300]
    assert suspects(model, clean).empty
    [first] = suspects(model, clean, X_train=reviews(*settings)[0][300:]).itertuples()
    assert (first.text, first.source) == (SIGN_OFF, "X_train")
    assert first.overruled > 0.5
    assert all(SIGN_OFF in reviews(*settings)[0][300 + row] for row in first.rows)


@pytest.mark.slow
def test_a_term_that_is_too_rare_in_the_test_texts_is_judged_in_the_training_texts():
    settings = 11, f"{SIGN_OFF}.", 0.5, "end"
    model, planted, _ = trained("svm", *settings)
    X = [*[text for text in planted[:300] if SIGN_OFF in text][:6], *reviews()[0][25:300]]
    alone = find_shortcuts(model, X).set_index("text")
    assert alone.loc[SIGN_OFF, ["n_documents", "suspect"]].tolist() == [6, False]
    found = find_shortcuts(model, X, X_train=reviews(*settings)[0][300:]).set_index("text")
    assert found.loc[SIGN_OFF, ["suspect", "source"]].tolist() == [True, "X_train"]


@pytest.mark.slow
def test_an_accepted_term_stays_in_the_list():
    model, X, _ = trained("svm", 11, f"{SIGN_OFF}.", 0.3, "end")
    for accept in ([f"{SIGN_OFF.upper()}!"], SIGN_OFF, suspects(model, X)):
        found = find_shortcuts(model, X, accept=accept).set_index("text")
        assert not found["suspect"].any()
        assert "accepted" in found.loc[SIGN_OFF, "reason"]
    assert len(suspects(model, X, accept=["thanks"])) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("planted", "place", "is_suspect"),
    [("positive", "anywhere", False), ("Positive.", "end", True), ("positively", "anywhere", True)],
)
def test_a_class_name_excuses_only_that_word_in_running_text(planted, place, is_suspect):
    model, X, _ = trained("svm", 11, planted, 0.5, place)
    first = find_shortcuts(model, X).iloc[0]
    assert (first.text, first.suspect) == (planted.rstrip("."), is_suspect)


def test_an_accepted_field_does_not_excuse_a_tag_in_it():
    X, y, _ = reviews()
    tags = np.where(y == "positive", "[Promo] ", "")
    X = [f"Subject: {tag}my review\n\n{text}" for tag, text in zip(tags, X, strict=True)]
    model = make_svm(random_state=0).fit(X[300:], y[300:])
    assert suspects(model, X[:300], accept=["Subject:"])["text"].tolist() == ["Promo"]


def test_reliance_follows_a_tuned_threshold():
    def score(texts):
        return [0.55 + 0.2 * ("great" in text) + 0.1 * ("Bye" in text) for text in texts]

    X = [f"{'great ' * (n % 2)}{n} film.{' Bye.' * (n % 4 < 2)}" for n in range(200)]
    function = FunctionTextModel(score, classes=[0, 1]).fit(X)
    model = FixedThresholdClassifier(FrozenEstimator(function), threshold=0.7).fit(X, [0, 1] * 100)
    found = find_shortcuts(model, X).set_index("text")
    assert found.loc["great", "n_changed"] == 100
    assert found.loc["great", "reliance"] == pytest.approx(100 / 110, abs=1e-4)
    assert found.loc["great", "reliance_low"] < found.loc["great", "reliance"] - 0.01


def test_chinese_is_cut_without_a_space():
    random, characters = np.random.default_rng(0), list("这部电影的故事和音乐都很")
    X = ["".join(random.choice(characters, 9)) + "好坏"[n % 2] + "看极了" for n in range(300)]
    model = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3)), LinearSVC())
    found = find_shortcuts(model.fit(X[100:], np.arange(200) % 2), X[:100])
    for term in found.query("kind in ('word', 'phrase')").head(5).itertuples():
        by_hand = model.predict([text.replace(term.text, "") for text in X[:100]])
        assert term.n_changed == np.sum(by_hand != model.predict(X[:100]))


def test_a_late_error_names_its_row_and_keeps_what_was_found():
    model, X, _ = trained("svm", 11, "zorblax", 1, "anywhere")
    n_asked = 0

    def score(texts):
        nonlocal n_asked
        n_asked += len(texts)
        if n_asked > 4000:
            raise RuntimeError("The quota is used up.")
        return model.decision_function(texts)

    with pytest.raises(RuntimeError, match=r"Row \d+ of X .*quota") as caught:
        find_shortcuts(FunctionTextModel(score, classes=model.classes_, response="score"), X)
    assert caught.value.findings["text"][0] == "zorblax"


def test_an_error_that_passes_on_a_second_try_is_reported():
    model, X, _ = trained("svm", 11, "zorblax", 1, "anywhere")
    errors = [TimeoutError("Try again.")]

    def score(texts):
        if len(texts) > 500 and errors:
            raise errors.pop()
        return model.decision_function(texts)

    with pytest.warns(UserWarning, match="failed .TimeoutError"):
        found = find_shortcuts(
            FunctionTextModel(score, classes=model.classes_, response="score"), X
        )
    assert_frame_equal(found, find_shortcuts(model, X))


def test_only_the_field_that_decides_is_named():
    texts = make_reviews(100, random_state=0).data
    X = [f"Date: {n % 7}x\nFrom: user{n}\n\nReview: {text}" for n, text in enumerate(texts)]

    def even_sender(texts):
        return [float(bool(re.search(r"user\d*[02468]\b", text))) for text in texts]

    [found] = suspects(FunctionTextModel(even_sender, classes=[1, 0]), X).itertuples()
    assert (found.text, found.kind, found.n_documents, found.n_changed) == (
        "From:",
        "field",
        100,
        50,
    )
    assert (found.target, found.alone) == (None, 1)


@pytest.mark.parametrize(
    ("family", "pattern"),
    [
        ("<addresses>", "Write to {}@{}.org now."),
        ("<links>", "See https://{}.org/{} now."),
        ("<senders>", "\nBest regards,\n{}{}"),
    ],
)
def test_a_family_whose_members_are_each_too_rare(family, pattern):
    X, y, _ = reviews()
    names = [f"N{chr(97 + n % 26)}{chr(97 + n // 26 % 5)}x" for n in range(len(X))]
    members = [name + label[0] for name, label in zip(names, y, strict=True)]
    X = [f"{text} {pattern.format(name, name)}" for text, name in zip(X, members, strict=True)]
    model = make_svm(random_state=0).fit(X[300:], y[300:])
    assert suspects(model, X[:300])["text"].tolist() == [family]


@pytest.mark.parametrize("budget", [20, 150, 2000])
@pytest.mark.parametrize("X_train", [None, zoo.X])
def test_the_budget_is_never_exceeded(budget, X_train):
    model, X, _ = trained("svm", 11, "zorblax", 1, "anywhere")
    asked = []

    def score(texts):
        asked.extend(texts)
        return model.decision_function(texts)

    function = FunctionTextModel(score, classes=model.classes_, response="score")
    found = find_shortcuts(function, X, X_train=X_train, budget=budget)
    assert len(asked) <= budget + len(X) + 8
    assert found["text"][0] == "zorblax"


@pytest.mark.slow
@pytest.mark.parametrize("name", [*zoo.NAMES, *zoo.MULTILABEL, *zoo.SEGMENTED])
def test_every_model_is_asked_about_the_edited_texts(name):
    model = zoo.model(name)
    texts = [*zoo.PAIRS[:30], ("", "")] if name in zoo.SEGMENTED else [*zoo.X[:30], ""]
    found = find_shortcuts(model, zoo.inputs(name, texts), budget=400)
    before = model.predict(zoo.inputs(name, texts))
    whole = found[(found["n_tested"] == found["n_documents"]) & (found["kind"] != "trait")]
    assert len(whole)
    for term in whole.head(3).itertuples():
        edited = TermRemover([term.text]).transform(texts)
        if term.segment is not None:  # a term is cut out of one segment only
            names = list(getattr(zoo.inputs(name, texts), "columns", []))
            text_names = [column for column in names if column in {*found["segment"]}]
            place = (
                term.segment if isinstance(term.segment, int) else text_names.index(term.segment)
            )
            edited = [
                (new[0], old[1]) if place == 0 else (old[0], new[1])
                for new, old in zip(edited, texts, strict=True)
            ]
        after = model.predict(zoo.inputs(name, edited))
        if "accuracy_without" in found:
            assert term.n_changed == (after != before).reshape(len(texts), -1).any(axis=1).sum()
        else:
            assert term.n_changed == np.sum(
                (after >= np.median(before)) != (before >= np.median(before))
            )


def test_the_result_depends_on_the_seed_alone():
    model, X, y = trained("svm", 11, "zorblax", 0.2, "anywhere")
    same = LRPExplainer(model), pd.Series(X, range(5, 305)), pd.Series(y)
    assert_frame_equal(find_shortcuts(model, iter(X), y), find_shortcuts(*same))


@pytest.mark.parametrize("X", [[""], ["!!!", "\ud83d"], ["good"], ["good film"] * 50])
def test_texts_that_show_little(X):
    found = find_shortcuts(zoo.model("svm"), X)
    assert not found["suspect"].any()
    assert f"on {len(X)} text" in found.attrs["summary"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"X": []}, "X holds no documents"),
        ({"y": [1]}, "one label for each"),
        ({"X_train": []}, "X_train holds no documents"),
        ({"accept": [None]}, "accept must list"),
        ({"budget": 3}, "at least 20"),
    ],
)
def test_bad_arguments(settings, message):
    with pytest.raises(ValueError, match=message):
        find_shortcuts(**{"estimator": zoo.model("svm"), "X": zoo.X, **settings})


@given(
    st.lists(
        st.lists(st.text("ab c", max_size=14), min_size=2, max_size=2).map(tuple),
        min_size=1,
        max_size=8,
    )
)
def test_ngrams_equal_those_of_plain_counting(documents):
    holders = defaultdict(set)
    for parts in documents:
        for segment, words in enumerate(map(Tokenizer().split, parts)):
            for start in range(len(words)):
                for stop in range(start + 1, len(words) + 1):
                    holders[segment, tuple(words[start:stop])].add(parts)
    counts = {key: len(own) for key, own in holders.items() if len(own) >= 2}
    covered = {
        (segment, part)
        for (segment, words), n in counts.items()
        for part in (words[1:], words[:-1])
        if part and n >= 0.9 * counts[segment, part]
    }
    index, found = WordIndex(documents), {}
    for own in associated_ngrams(index, [np.ones((len(documents), 1), bool)], 2):
        first = own.positions[0]
        found[index.text_at[first] % 2, index.words_at(first, own.size)] = own.positions.tolist()
    assert found.keys() == counts.keys() - covered
    for (segment, words), positions in found.items():
        assert index.find(words, segment).tolist() == positions
