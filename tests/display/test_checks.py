"""What a heatmap says of real deletions, its colours for two classes, and shared scales."""

import io
import re
from dataclasses import replace

import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from rich.console import Console

import skxai
from skxai import Deletion, Explanation, Explanations, Span
from skxai.display import plot_heatmap, print_heatmap
from skxai.display._internal import Heatmap, as_record, draw_heatmap
from tests import zoo
from tests.display.test_heatmaps import MARKUP, Page
from tests.display.test_wording import printed
from tests.explainers.test_shapley import counting

ORANGE, BLUE = "rgba(213,94,0", "rgba(0,114,178"


def checked(text, scores, effects, predictions, **fields):
    words, offsets, start = text.split(), [], 0
    for word in words:
        offsets.append((start, start + len(word)))
        start += len(word) + 1
    tried = enumerate(zip(words, effects, predictions, strict=False))
    fields = {"target": "pos", "prediction": "pos", "classes": ("neg", "pos"), **fields}
    return Explanation(
        **{"value": 1.0, "method": "LRP", "unit": "share of the margin", **fields},
        text=text,
        offsets=offsets,
        scores=scores,
        deletions=[Deletion(place, place + 1, *rest) for place, rest in tried],
    )


def sentence(why):
    [found] = Page(why.to_html()).texts("check")
    assert found in printed(why)
    drawn = " ".join(text.get_text() for text in plot_heatmap(why, ax=Figure().subplots()).texts)
    assert found in drawn
    return found


@pytest.mark.parametrize(
    ("text", "predictions", "expected"),
    [
        ("a b c", "pos pos pos", "Deleting any one word leaves the answer as it is."),
        ("a b c", "pos neg pos", "Deleting “b” changes the answer to neg."),
        ("a b a", "pos neg neg", "Deleting “b” or the second “a” changes the answer to neg."),
        ("a b c", "neg neg neg", "Deleting any one of “a”, “b” or “c” changes the answer to neg."),
        (
            "a b c",
            "x y pos",
            "Deleting “a” changes the answer to x. Deleting “b” changes the answer to y.",
        ),
        (
            "a b c",
            "pos pos",
            "No deletion that was tried changes the answer. Only the strongest words were tried: "
            "2 of 3.",
        ),
    ],
)
def test_the_sentence_names_each_deletion_that_changes_the_answer(text, predictions, expected):
    assert sentence(checked(text, [1, 1, 1], [1, 1, 1], predictions.split())) == expected


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        ([4, 2, 0.1], ""),
        ([4, -0.2, 0.1], ""),
        ([4, -2, 0.1], "deleting “b” does the opposite of what its colour suggests."),
        ([4, 2, 3], "deleting “c” matters far more than its pale colour suggests."),
        ([0.1, 2, 0.1], "“a” is the darkest word, but the model barely misses it"),
    ],
)
def test_a_disagreement_is_said(effects, expected):
    found = sentence(checked("a b c", [4, 2, 0.1], effects, ["pos"] * 3))
    disagreement = found.partition("The colours and the deletions disagree: ")[2]
    assert disagreement.startswith(expected)
    assert bool(disagreement) == bool(expected)


def test_every_word_that_flips_the_answer_is_marked_and_named():
    words = [f"w{i}" for i in range(40)]

    def all_needed(text):
        return 0.9 if set(words[::3]) <= set(text.split()) else 0.2

    why = skxai.explain(counting(all_needed, classes=["no", "yes"])[0], " ".join(words))
    assert Page(why.to_html()).texts("flips")[:-1] == words[::3]
    assert all(f"“{word}”" in printed(why) for word in words[::3])


def test_a_regressor_an_entity_and_markup():
    number = {"target": None, "prediction": 5.0, "classes": ()}
    assert sentence(checked("a b", [1, -2], [1, -2], [4.0, 7.0], **number)) == (
        "Deleting “b” moves the prediction most: from 5 to 7."
    )
    rome = Span("Rome", 3, 7, "LOC")
    entity = {"target": rome, "prediction": (rome,), "classes": ()}
    why = checked("to Rome", [1, 1], [1, float("inf")], [(), ()], **entity)
    assert sentence(why) == "Deleting “to” makes the model miss “Rome” (LOC)."
    assert [one["effect"] for one in as_record(why)["deletions"]] == [1, None]
    assert MARKUP in sentence(checked("a", [1], [1], [MARKUP]))


def colours_of(why, **settings):
    """Return the hue of the first word in HTML, in a terminal and in a figure."""
    [word, *_] = [one for one in Page(why.to_html()).elements if "title" in one]
    console = Console(file=io.StringIO(), force_terminal=True, color_system="truecolor")
    draw_heatmap(Heatmap(why), console)
    red, _, blue = console.file.getvalue().partition("48;2;")[2].partition("m")[0].split(";")
    patch = plot_heatmap(why, ax=Figure().subplots()).patches[0]
    return (
        word["style"].split(":")[1].rpartition(",")[0],
        int(red) > int(blue),
        to_hex(patch.get_fc()),
    )


@pytest.mark.parametrize("explainer", [skxai.AutoExplainer, skxai.EIExplainer, skxai.LRPExplainer])
def test_with_two_classes_a_colour_means_one_class(explainer):
    fitted = explainer(zoo.model("svm")).fit(zoo.X)
    for target in ("negative", "positive"):
        good, bad = fitted.explain(["superb", "terrible"], target=target)
        assert colours_of(good) == (ORANGE, True, "#d55e00")
        assert colours_of(bad) == (BLUE, False, "#0072b2")
        page = Page(bad.to_html())
        left, _, right = page.texts("legend")[0].strip().partition("  ")
        assert (left.split()[:2], right.split()[1:3]) == (["for", "negative"], ["for", "positive"])
        [scale] = [one["style"] for one in page.elements if one.get("class") == "scale"]
        assert scale.index(BLUE) < scale.index(ORANGE)
        assert re.search(r"Strongest: terrible [\d.]+ \(for negative\)", printed(bad))


def test_heatmaps_share_a_scale():
    weak, strong = checked("a", [1], [], []), checked("b", [4], [], [])
    both = Explanations([weak, strong])

    def opacities(html):
        return [one["style"][-5:-1] for one in Page(html).elements if "title" in one]

    assert opacities(both.to_html()) == ["0.72", "0.72"]
    assert opacities(both.to_html(shared_scale=True)) == ["0.18", "0.72"]
    assert plot_heatmap(weak, ax=Figure().subplots(), scale_of=both).patches[0].get_alpha() == 0.18
    with pytest.raises(ValueError, match="need one unit"):
        print_heatmap(weak, scale_of=[replace(strong, unit="share of the probability")])


def test_percentages_share_a_scale_as_differences_if_one_of_them_has_to():
    percent = {"unit": "% of the probability", "method": "EI"}
    likely, unlikely = (checked("a", [50], [], [], value=v, **percent) for v in (0.8, 0.02))
    page = Page(Explanations([likely, unlikely]).to_html(shared_scale=True))
    assert [one["title"] for one in page.elements if "title" in one] == [
        "0.4 for pos",
        "0.01 for pos",
    ]


@pytest.mark.parametrize(
    ("classes", "names"),
    [((), ["first text", "second text"]), (("ENTAILMENT", "other"), ["premise", "hypothesis"])],
)
def test_the_members_of_a_pair_get_names(classes, names):
    why = checked("a b", [1, 1], [], [], segments=[(0, 0, 1), (1, 2, 3)], classes=classes)
    assert Page(why.to_html()).texts("segment") == names


def test_the_method_comes_last_in_plain_words():
    why = skxai.explain(zoo.model("svm"), "a superb cast")
    ending = "Method: layer-wise relevance propagation (LRP)."
    assert printed(why).strip().endswith(ending)
    assert Page(why.to_html()).elements[-1]["text"].endswith(ending)
