import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skxai._text import Tokenizer
from skxai._text.patterns import _ASCII_WORD, _UNICODE_WORD, chunk_spans, word_spans


def slices(tokenizer, text):
    return [text[start:stop] for start, stop in tokenizer.locate(text).spans]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("First.  Second.\r\n\tThird", ["First", "Second", "Third"]),
        ("İstanbul Straße", ["İstanbul", "Straße"]),
        ("I don’t, 'tis 3 o'clock", ["I", "don’t", "tis", "3", "o'clock"]),
        ("फिल्म अच्छी है", ["फिल्म", "अच्छी", "है"]),
        ("😀 😡👍🏽", ["😀", "😡", "👍🏽"]),
        ("这部iPhone很好", ["这", "部", "iPhone", "很", "好"]),
        ("!!! ...", []),
    ],
)
def test_words(text, words):
    assert slices(Tokenizer(), text) == words


def test_nltk_follows_arras_et_al():
    text = 'He said "don’t go" to the U.S. in 1993. Well-known, e.g. x86!'
    expected = "He said do n’t go to the U.S in Well-known e.g".split()
    assert [word.rstrip(".") for word in slices(Tokenizer("nltk"), text)] == expected


@given(
    st.text(st.sampled_from("ab İß.'’\"`-,\n\t(é好😀1"), max_size=40) | st.text(max_size=20),
    st.sampled_from(["words", "nltk"]),
    st.booleans(),
    st.sampled_from([None, 2]),
)
def test_tokens_are_slices_of_the_text(text, kind, lowercase, limit):
    tokenizer = Tokenizer(kind, lowercase, limit)
    spelled = [word.replace("’", "'") for word in slices(tokenizer, text)]
    assert tokenizer.split(text) == [word.lower() if lowercase else word for word in spelled]
    everything = Tokenizer(kind).split(text)
    assert tokenizer.locate(text).truncated == (len(everything) > len(spelled))


@given(st.text(st.characters(max_codepoint=127)) | st.text("a1' _"))
def test_the_quick_pattern_agrees_on_ascii(text):
    assert _ASCII_WORD.findall(text) == _UNICODE_WORD.findall(text)
    assert word_spans(text).tolist() == [[*m.span()] for m in _UNICODE_WORD.finditer(text)]


def test_a_long_text_is_halved_without_a_trace():
    text = "it's plain " * 700 + "café 👍🏽 don’t " * 200 + "好" * 3000
    assert word_spans(text).tolist() == [[*m.span()] for m in _UNICODE_WORD.finditer(text)]


LEMMAS = {"was": "be", "films": "film"}


@pytest.mark.parametrize(
    ("tokenize", "text", "words"),
    [
        (
            lambda t: [LEMMAS.get(w, w) for w in t.split()],
            "it was because",
            ["it", "was", "because"],
        ),
        (lambda t: [w for w in t.lower().split() if w != "the"], "The the theme", ["theme"]),
        (lambda t: ["<s>", *t.split()], "<b> s", ["", "<b>", "s"]),
        (lambda t: re.findall(r"n't|\w+?(?=n't)|\w+|!", t), "don't!", ["do", "n't", "!"]),
        (lambda t: re.findall("..", t), "这部电影很好", ["这部", "电影", "很好"]),
        (
            lambda t: t.replace("New York", "New_York").split(),
            "in New York now",
            ["in", "New York", "now"],
        ),
    ],
)
def test_a_users_tokens_are_found_in_the_text(tokenize, text, words):
    assert slices(Tokenizer(tokenize), text) == words


def test_nltk_reads_a_text_once_and_hands_out_passes(monkeypatch):
    text = "Read me only once, please."
    Tokenizer("nltk", max_tokens=2).locate(text).spans[:] = 0
    assert len(slices(Tokenizer("nltk"), text)) == 5
    monkeypatch.setattr("skxai._text.tokenizers._nltk_spans", None)
    assert slices(Tokenizer("nltk", max_tokens=2), text) == ["Read", "me"]


@given(st.text("aB1' ._\n\x1c-", max_size=20))
def test_the_shortcuts_for_ascii_equal_the_patterns(text):
    assert Tokenizer(lowercase=False).split(text) == _UNICODE_WORD.findall(text)
    assert chunk_spans(text).tolist() == [list(one.span()) for one in re.finditer(r"\S+", text)]
