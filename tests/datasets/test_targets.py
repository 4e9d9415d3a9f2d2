"""Labels that are lists, 0/1 columns, or names that look like numbers."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from tests.datasets.test_corpus import table


def labelled(labels):
    rows = [[f"text number {row}", label] for row, label in enumerate(labels)]
    return table([["text", "label"], *rows])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["3,12", "7", "", " 1, 10 "], [[3, 12], [7], [], [1, 10]]),
        (["3 12", "[1 2]", "[]"], [[3, 12], [1, 2], []]),
        (["a;b", "b; c;", "credit card"], [["a", "b"], ["b", "c"], ["credit card"]]),
        (["Food, drink|Travel", "Food, drink"], [["Food, drink", "Travel"], ["Food, drink"]]),
        (["['a', 'b, c']", '["it\'s"]', "[]"], [["a", "b, c"], ["it's"], []]),
        (["['a' 'b']", "('a',)", "{'b'}", "[a, b]"], [["a", "b"], ["a"], ["b"], ["a", "b"]]),
        ([json.dumps(["é", "😀"]), "NA"], [["é", "😀"], ["NA"]]),
        (["1.1,1.10", "2"], [["1.1", "1.10"], ["2"]]),
        (["07,7", "7"], [["07", "7"], ["7"]]),
        (["joy,Joy,fear", "joy"], [["joy", "fear"], ["joy"]]),
        (["[0, 1, 1]", "[1, 0, 0]", "[0, 0, 0]"], [[1, 2], [0], []]),
        (["0,1", "1,0"], [[0, 1], [1, 0]]),
        (["a", "b"], [["a"], ["b"]]),
    ],
)
def test_lists_in_cells(cells, expected, read):
    assert read(labelled(cells), task="multilabel").target == expected


@pytest.mark.parametrize("task", [None, "multilabel"])
@pytest.mark.parametrize("lists", [[["a", "b"], [], ["b"]], [[3, 12], [], [7]]])
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_what_is_plainly_lists_needs_no_option(name, lists, task, read):
    frame = pd.DataFrame({"text": ["one", "two", "three"], "labels": lists})
    content = {
        "a.jsonl": frame.to_json(orient="records", lines=True),
        "a.parquet": frame.to_parquet(),
        "a.csv": frame.to_csv(index=False),
    }
    corpus = read(content[name], name, task=task)
    assert corpus.target == lists
    assert ("the option task" in corpus.notes) == (task is None)


def test_commas_that_may_be_decimal_marks_offer_both_readings(read, samples):
    path = samples / "label-lists.tsv"
    with pytest.raises(ValueError, match=r"'3,12' in line 2 .*option task to multilabel.*regress"):
        read(path)
    assert read(path, task="multilabel").target[:4] == [[3], [3, 12], [7], [1, 7]]
    assert read(path, task="regression").target[:4].tolist() == [3, 3.12, 7, 1.7]
    assert read(path, decimal=",").target[:4].tolist() == [3, 3.12, 7, 1.7]
    assert read(path, task="classification").target[:2].tolist() == ["3", "3,12"]


@pytest.mark.parametrize("cells", [["a;b", "b"], ["a|b", "b|c"], ["1,2,3", "2"], ["1,2,3", "4"]])
def test_joined_labels_ask_for_the_task(cells, read):
    with pytest.raises(ValueError, match=r"in line 2 .*option task to multilabel.*classification"):
        read(labelled(cells))


@pytest.mark.parametrize(
    ("cells", "task", "expected"),
    [
        (["1", "1,5", "5", "4,5"], None, [1, 1.5, 5, 4.5]),
        (["3", "3,3", "1,3", "1"], None, [3, 3.3, 1.3, 1]),
        (["1,250,000", "250", "1"], None, [1250000, 250, 1]),
        (["4.5", "4.50", "3"], None, [4.5, 4.5, 3]),
        (["Food, drink", "Food", "Travel"], None, ["Food, drink", "Food", "Travel"]),
        (["[good]", "[bad]"], None, ["[good]", "[bad]"]),
        (["['a']", "['b']"], None, ["a", "b"]),
        (["1.1", "1.10", "2"], None, ["1.1", "1.10", "2"]),
        (["1.1", "1.10", "2"], "classification", ["1.1", "1.10", "2"]),
        (["1.1", "1.10", "02"], "regression", [1.1, 1.1, 2]),
        (["1.5", "1.50", "other"], "classification", ["1.5", "1.50", "other"]),
        (["1", "2.0", "NA"], "classification", [1, 2]),
        (
            ["90071992547409921", "90071992547409922"],
            None,
            ["90071992547409921", "90071992547409922"],
        ),
    ],
)
def test_one_label_a_row(cells, task, expected, read):
    target = read(labelled(cells), task=task).target
    assert isinstance(target, np.ndarray)
    assert target.tolist() == expected


def test_a_doubtful_reading_of_labels_is_noted(read):
    assert "Kept the labels '1.1' and '1.10' apart" in read(labelled(["1.1", "1.10"])).notes
    assert "Read '3,12' in line 2 as one label" in read(labelled(["3,12", "7"])).notes


def test_one_mark_a_row_gives_classes(read, samples):
    classes = ["billing", "delivery", "quality"] * 3
    assert read(samples / "one-hot.csv").target.tolist() == classes
    assert read(samples / "one-hot.csv", task="classification").target.tolist() == classes
    assert read(samples / "one-hot.csv", task="multilabel").target == [[name] for name in classes]
    chosen = read(samples / "one-hot.csv", label=("Quality", 2), task="multilabel")
    assert chosen.target[:3] == [["billing"], [], ["quality"]]


@pytest.mark.parametrize("marks", [("1", "0"), ("1.0", "0.0"), ("TRUE", "FALSE"), ("x", "")])
def test_other_marks_give_lists(marks, read):
    content = "id,text,late,rude\n1,one,{0},{0}\n2,two,{1},{1}\n3,three,{1},{0}\n".format(*marks)
    assert read(content).target == [["late", "rude"], [], ["rude"]]


def test_a_row_that_nobody_marked_is_left_out(read):
    corpus = read("text,a,b\none,1,1\ntwo,,\nthree,0,0\n")
    assert (corpus.target, corpus.source) == ([["a", "b"], []], ["data.csv:2", "data.csv:4"])


def test_a_usual_name_among_the_marked_columns(read):
    content = "text,sentiment,spam\none,1,1\ntwo,0,1\n"
    assert read(content).target.tolist() == [1, 0]
    assert read(content, task="multilabel").target == [["sentiment", "spam"], ["spam"]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,a,b\none,1,0\ntwo,1,1\n", {"task": "classification"}, "line 3 .*option task"),
        ("text,a,b\none,1,0\ntwo,2,1\n", {"label": ["a", "b"]}, "'a' holds '2' in line 3"),
        ("text,a,b\none,1,0\ntwo,,1\n", {"label": ["a", "b"]}, "'a' holds nothing in line 3"),
        ("text,a,b\none,1,0\n", {"label": ["a", "b"], "task": "regression"}, "one column"),
        ("text,label\none,1\ntwo,good\n", {"task": "regression"}, "'good' in line 3"),
        ("text,label\none,1\ntwo,1.2.3\n", {"task": "regression"}, "'1.2.3' in line 3"),
        ("text,label\none,NA\n", {"task": "regression"}, "'NA' in line 2"),
        ("text,label\none,\n", {"task": "multilabel"}, "'label' is empty"),
        ("text,label\none,a\n", {"task": "tagging"}, "task must be one of"),
        ("id,text,date\n1,one,2024-03-04\n2,two,4 March 2024\n", {}, "No column is left for the"),
    ],
)
def test_labels_that_do_not_fit_name_the_cause(content, options, message, read):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_a_list_that_a_spreadsheet_made_a_number(read):
    pd.DataFrame({"text": ["one", "two"], "label": [7, 3.1]}).to_excel(book := io.BytesIO())
    with pytest.raises(ValueError, match=r"line 3 include 3\.1.* format the column as text"):
        read(book.getvalue(), "a.xlsx", task="multilabel")


def test_goemotions(real_data, read):
    paths = [real_data / "goemotions" / f"{split}.tsv.gz" for split in ["train", "test"]]
    corpus = read(paths[0], test=paths[1], task="multilabel")
    expected = pd.concat(pd.read_csv(path, sep="\t", header=None, dtype=str) for path in paths)
    assert corpus.data == expected[0].tolist()
    assert corpus.target == [json.loads(f"[{cell}]") for cell in expected[1]]
    assert corpus.split.tolist() == ["train"] * 43410 + ["test"] * 5427
    with pytest.raises(ValueError, match="option task to multilabel"):
        read(paths[0])
