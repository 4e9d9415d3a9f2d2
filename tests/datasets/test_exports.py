"""Nested records, the exports of other tools, and files whose format holds a trap."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from skxai.datasets import read_corpus
from skxai.datasets._internal import read_texts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FILES = Path(__file__).parent / "files"
TEXTS = [
    "The kettle leaks",
    "Boils fast and quietly",
    "The lid broke at once",
    "Nice handle and a fair price",
]
LABELS = ["bad", "good"] * 2


def content(path, **options):
    corpus = read_corpus(path, **options)
    return corpus.data, corpus.target if isinstance(corpus.target, list) else corpus.target.tolist()


def json_lines(folder, records):
    (folder / "data.jsonl").write_text("\n".join(map(json.dumps, records)))
    return folder / "data.jsonl"


@pytest.mark.parametrize(
    "name", ["label-studio.json", "chat.jsonl", "spacy-cats.jsonl", "wrapped.json"]
)
def test_an_export_is_recognised(name):
    assert content(FILES / name) == (TEXTS, LABELS)
    assert [text for _, text in read_texts(FILES / name)] == TEXTS


def test_prodigy_gives_the_accepted_rows_unless_the_answer_is_the_label():
    with pytest.warns(UserWarning, match="Left out 4 records marked as rejected"):
        corpus = read_corpus(FILES / "prodigy.jsonl")
    assert dict(zip(corpus.data, corpus.target, strict=True)) == dict(
        zip(TEXTS, ["FAULT", "PRAISE"] * 2, strict=True)
    )
    assert [source[-1] for source in corpus.source] == ["1", "3", "6", "8"]
    assert len(read_corpus(FILES / "prodigy.jsonl", label="label").data) == 4
    assert len(read_corpus(FILES / "prodigy.jsonl", label="answer").data) == 8
    assert len(list(read_texts(FILES / "prodigy.jsonl"))) == 8


def test_the_choices_of_prodigy(tmp_path):
    rows = [("a", ["x"], "accept"), ("b", ["x", "y"], "accept"), ("c", ["y"], "ignore")]
    records = [dict(zip(["text", "accept", "answer"], row, strict=True)) for row in rows]
    assert content(json_lines(tmp_path, records)) == (["a", "b"], [["x"], ["x", "y"]])


def test_label_studio_leaves_out_what_has_no_one_answer(tmp_path):
    def task(text, *choices, **flags):
        results = [[{"from_name": "mood", "value": {"choices": [one]}}] for one in choices]
        annotations = [{"result": result, **flags} for result in results]
        return {"data": {"text": text, "label": "guess"}, "annotations": annotations}

    tasks = [task("none"), task("a", "x", "x"), task("split", "x", "y"), task("b", "y")]
    path = json_lines(tmp_path, [*tasks, task("skipped", "x", was_cancelled=True)])
    with pytest.warns(UserWarning, match="Left out 3 record"):
        assert content(path) == (["a", "b"], ["x", "y"])
    assert content(path, label="data.label")[1] == ["guess"] * 5


def test_a_plain_label_beside_the_keys_of_an_export_is_still_the_label(tmp_path):
    records = [{"text": text, "label": text * 2, "cats": {"x": 1.0}} for text in "ab"]
    assert content(json_lines(tmp_path, records)) == (["a", "b"], ["aa", "bb"])


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".parquet"])
def test_paths(suffix, tmp_path):
    records = [
        {"post": {"body": text}, "votes": [{"as": label}]}
        for text, label in zip(TEXTS, LABELS, strict=True)
    ]
    path = json_lines(tmp_path, records) if suffix == ".jsonl" else tmp_path / f"data{suffix}"
    if suffix == ".json":
        path.write_text(json.dumps({"version": 1, "items": records}))
    elif suffix == ".parquet":
        parquet.write_table(pa.Table.from_pylist(records), path)
    assert content(path, text="post.body", label="votes[0].as") == (TEXTS, LABELS)
    assert [text for _, text in read_texts(path, text="post.body")] == TEXTS
    with pytest.raises(ValueError, match=r"no column 'post\.title'"):
        read_corpus(path, text="post.title", label="votes[0].as")
    with pytest.raises(ValueError, match="Name it by a path"):
        read_corpus(path, text="post", label="votes[0].as")


def test_a_field_with_a_dot_in_its_name_and_a_single_record(tmp_path):
    record = {"data.text": "flat", "data": {"text": "nested"}, "label": "x", "spans": [{"a": 1}]}
    assert content(json_lines(tmp_path, [record]), text="data.text") == (["flat"], ["x"])


def test_an_object_with_several_lists_and_yaml_are_refused(tmp_path):
    rows = [{"text": "a", "label": "x"}]
    (tmp_path / "data.json").write_text(json.dumps({"train": rows, "test": rows}))
    with pytest.raises(ValueError, match=r"lists of records \['train', 'test'\]"):
        read_corpus(tmp_path / "data.json")
    with pytest.raises(ValueError, match=r"\.yml files cannot be read"):
        read_corpus(FILES / "rasa.yml")


def test_the_rows_below_the_header_of_qualtrics():
    assert content(FILES / "survey.csv") == (TEXTS * 3, LABELS * 3)


def test_one_open_quote_does_not_turn_quoting_off(tmp_path):
    with pytest.raises(ValueError, match="quote in line 3 is never closed"):
        read_corpus(FILES / "one-cut-row.tsv")
    texts = ['"Alien" is good', '"Wow"', '"So it starts', "plain"]
    (tmp_path / "bare.tsv").write_text("text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts))
    assert content(tmp_path / "bare.tsv")[0] == texts


@pytest.mark.parametrize("decimal", [None, ",", "."])
@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".jsonl"])
def test_typed_numbers_are_read_as_stored(suffix, decimal, tmp_path):
    table, path = (
        pd.DataFrame({"text": TEXTS[:2], "score": [2.125, 1.125]}),
        tmp_path / f"data{suffix}",
    )
    if suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        (table.to_excel if suffix == ".xlsx" else table.to_parquet)(path, index=False)
    assert content(path, decimal=decimal)[1] == [2.125, 1.125]


def test_a_workbook_is_read_letter_for_letter_from_its_visible_sheet(tmp_path):
    texts = ["First_x0020_Name", "=) loved it", "plain"]
    workbook = openpyxl.Workbook()
    hidden = workbook.create_sheet("lookup")
    hidden.sheet_state = "hidden"
    for sheet, cells in [(workbook.active, texts), (hidden, TEXTS * 2)]:
        for row in [("text", "label"), *((text, "x") for text in cells)]:
            sheet.append(row)
    workbook.save(tmp_path / "data.xlsx")
    with pytest.warns(UserWarning, match="uncomputed formulas? as text, the first in line 3"):
        assert content(tmp_path / "data.xlsx")[0] == texts


def test_iso_2022(tmp_path):
    texts = ["とても良い映画でした。", "退屈で長すぎると思います。"]
    rows = "text,label\n" + "".join(
        f"{text},{label}\n" for text, label in zip(texts, "ab", strict=True)
    )
    (tmp_path / "data.csv").write_bytes(rows.encode("iso-2022-jp"))
    assert content(tmp_path / "data.csv") == (texts, ["a", "b"])


def test_a_damaged_parquet_page_names_the_file(tmp_path):
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_parquet(path := tmp_path / "data.parquet")
    path.write_bytes(path.read_bytes()[:4] + b"\xff" * 20 + path.read_bytes()[24:])
    with pytest.raises(ValueError, match=r"^data\.parquet: The file is not valid Parquet"):
        read_corpus(path)


@pytest.mark.slow
def test_minus_one_is_no_label_only_where_hugging_face_says_so(tmp_path):
    import datasets

    data = {"text": TEXTS, "label": [0, 1, -1, 1]}
    pd.DataFrame(data).to_parquet(tmp_path / "plain.parquet")
    assert content(tmp_path / "plain.parquet") == (TEXTS, data["label"])
    features = {
        "text": datasets.Value("string"),
        "label": datasets.ClassLabel(names=["bad", "good"]),
    }
    datasets.Dataset.from_dict(data, datasets.Features(features)).to_parquet(
        tmp_path / "hub.parquet"
    )
    assert content(tmp_path / "hub.parquet") == ([*TEXTS[:2], TEXTS[3]], [0, 1, 1])
