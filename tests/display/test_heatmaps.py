import dataclasses
import io
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from skxai import EIExplainer, Explanation, Explanations, Phrase
from skxai.display import plot_deletion_curves, plot_epi_curves, plot_heatmap, print_heatmap
from skxai.metrics import DeletionCurve, explanatory_power_index
from tests import zoo

WHY = Explanation(
    text="Not  good,\nzzqx fine. Cut off",
    offsets=[[0, 3], [5, 9], [11, 15], [16, 20]],
    scores=[-2.0, -1.0, 0.0, 0.5],
    phrases=[Phrase(0, 2, -3.0, "Not  good"), Phrase(3, 4, 0.5, "fine")],
    unknown=[False, False, True, False],
    truncated=True,
    target="pos",
    prediction="neg",
    value=0.25,
    method="EI",
    unit="% of the probability",
)
MARKUP = 'x<b>y </script> {{z}} $a_$ [red]" onclick="&amp;'


class Page(HTMLParser):
    """Each element of a page, with its attributes and all the text inside it."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.open = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append({"tag": tag, "text": "", **dict(attributes)})
        self.open += self.elements[-1:] * (tag != "meta")

    def handle_endtag(self, tag):
        assert self.open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self.open:
            element["text"] += data

    def texts(self, name):
        return [element["text"] for element in self.elements if element.get("class") == name]


@given(
    st.lists(st.sampled_from([MARKUP, "good", "İß don’t", " ", "  ", "\r\n\t", "😀", "not"])).map(
        "".join
    )
)
def test_html_shows_the_text_unchanged(text):
    explanations = EIExplainer(zoo.model("svm")).fit([""]).explain([text])
    for html in (explanations.to_html(), explanations[0]._repr_html_()):
        assert Page(html).texts("text") == [text]
        assert "\r" not in html


def test_html_marks_phrases_and_unseen_words_and_explains_itself():
    page = Page(WHY.to_html())
    assert page.texts("phrase") == ["Not  good", "fine", "phrase"]
    assert page.texts("unknown") == ["zzqx", "unknown to the model"]
    assert page.texts("unread") == [". Cut off", "not read by the model"]
    assert "for pos" in page.texts("legend")[0]
    assert "% of the probability" in page.texts("caption")[0]
    words = {element["text"]: element for element in page.elements if "title" in element}
    assert words["good"]["title"] == "-1; phrase -3"
    assert [words[word].get("style") for word in ("Not", "good", "zzqx", "fine")] == [
        "background:rgba(0,114,178,0.72)",
        "background:rgba(0,114,178,0.36)",
        None,
        "background:rgba(213,94,0,0.18)",
    ]
    assert not any({"src", "href"} & element.keys() for element in page.elements)


def test_a_class_name_stays_text_everywhere():
    why = dataclasses.replace(WHY, target=MARKUP, prediction=MARKUP)
    page, plain = Page(why.to_html()), Page(WHY.to_html())
    assert [list(e) for e in page.elements] == [list(e) for e in plain.elements]
    assert f"for {MARKUP}" in page.texts("legend")[0]
    print_heatmap(why, file=(out := io.StringIO()))
    assert f"Why {MARKUP}?" in out.getvalue()
    ax = plot_heatmap(why, ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert "$a_$" in [text.get_text() for text in ax.texts]


def test_a_notebook_shows_the_first_twenty_and_says_so():
    explanations = Explanations([WHY] * 25)
    assert len(Page(explanations.to_html()).texts("text")) == 25
    assert len(Page(explanations._repr_html_()).texts("text")) == 20
    assert "first 20 of 25" in explanations._repr_html_()


def test_the_terminal_gets_colours_but_none_of_the_texts_own_escapes(monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    print_heatmap(dataclasses.replace(WHY, text=WHY.text + "\x1b[2J"), file=(out := io.StringIO()))
    assert "48;2;71;153;200mNot" in out.getvalue()
    assert "\x1b[2J" not in out.getvalue()


@pytest.mark.parametrize("size", [None, (3, 2)])
def test_a_figure_holds_every_word_in_order(size):
    text = " ".join(zoo.X[:6])
    [why] = EIExplainer(zoo.model("svm")).fit([""]).explain([text])
    ax = plot_heatmap(why, ax=size and Figure(figsize=size).subplots())
    ax.figure.draw_without_rendering()
    assert text.replace(" ", "") in "".join(label.get_text() for label in ax.texts)
    for label in ax.texts:
        assert all(ax.bbox.padded(12).contains(*c) for c in label.get_window_extent().corners())


def test_curves_are_drawn_as_given():
    curve = DeletionCurve(accuracy=None, change=[0, -1, -3], output="prediction")
    ax = plot_deletion_curves({"_a": curve}, ax=Figure().subplots())
    assert ax.lines[0].get_xydata().tolist() == [[0, 0], [1, -1], [2, -3]]
    assert (ax.get_ylabel(), ax.get_legend().texts[0].get_text()) == ("Change in prediction", "_a")
    epi = explanatory_power_index([[1, 0], [0, 1]] * 5, [0, 1] * 5, random_state=0)
    [line] = plot_epi_curves({"a": epi}, ax=Figure().subplots()).lines
    assert line.get_xydata().tolist() == [[k + 1, value] for k, value in enumerate(epi.curve)]


def test_each_segment_stands_under_its_name(capsys):
    X = pd.DataFrame({"<b>query</b>": ["good film"], "passage": ["a bad\nplot"]})
    explainer = EIExplainer(zoo.model("pairs-function"), max_phrase_length=1).fit(X)
    [why], [held] = explainer.explain(X), explainer.explain(X, segments="passage")
    assert Page(why.to_html()).texts("segment") == ["<b>query</b>", "passage"]
    assert Page(why.to_html()).texts("text") == ["good film", "a bad\nplot"]
    print_heatmap(held)
    lines = capsys.readouterr().out.splitlines()
    assert lines[2:7] == [
        "| <b>query</b> (not explained):",
        "| good film",
        "| passage:",
        "| a [bad]",
        "| plot",
    ]
    drawn = [text.get_text() for text in plot_heatmap(why).texts]
    assert drawn.index("film") < drawn.index("passage:") < drawn.index("bad")


@pytest.mark.parametrize(
    ("text", "target", "title"),
    [
        ("music", None, "Why music?"),
        ("good music", "praise", "Why praise? Predicted: music, praise"),
        ("music", "acting", "Why not acting? Predicted: music"),
        ("nothing", None, "Why not acting? Predicted: no label"),
    ],
)
def test_the_title_names_all_predicted_labels(text, target, title):
    explainer = EIExplainer(zoo.model("tags-function")).fit([text])
    assert f"<bdi>{title}</bdi>" in explainer.explain([text], target=target).to_html()
