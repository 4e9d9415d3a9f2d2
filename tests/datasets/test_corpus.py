"""Files as people save them give the corpus of the clean file, or a message with the cause."""

import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skxai.datasets import read_corpus

TEXTS = [
    'A "fine" café, naïve; but\nlong',
    "NA",
    "null",
    "'Tis dull'",
    "#1 film – it’s €5\r\nwell spent",
    " spaces\tand a tab ",
    "1+1 C:\\films\\",
]
LABELS = ["pos", "neg", "pos", "neg", "pos", "neg", "pos"]
ROWS = [list(pair) for pair in zip(TEXTS, LABELS, strict=True)]
HEADER = ["text", "label"]


def table(rows=(HEADER, *ROWS), **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def records(**settings):
    return [json.dumps(dict(zip(HEADER, row, strict=True)), **settings) for row in ROWS]


def saved(method, **settings):
    getattr(pd.DataFrame(ROWS, columns=HEADER), method)(out := io.BytesIO(), **settings)
    return out.getvalue()


SAME = {
    "clean.csv": (table(), ""),
    "semicolons.csv": (table(delimiter=";"), ""),
    "tabs.TXT": (table(delimiter="\t", lineterminator="\n"), ""),
    "all quoted.csv": (table(quoting=csv.QUOTE_ALL), ""),
    "bom.csv": (table().encode("utf-8-sig"), ""),
    "utf16.txt": (table(delimiter="\t").encode("utf-16"), ""),
    "windows.csv": (table(delimiter=";").encode("cp1252"), "encoding cp1252"),
    "packed.csv.gz": (gzip.compress(table().encode()), ""),
    "header case.csv": (table([[" Text", "LABEL "], *ROWS]), ""),
    "empty rows.csv": (table([[], HEADER, ["", ""], *ROWS[:3], [], *ROWS[3:], ["", ""]]), ""),
    "stray columns.csv": (
        table([["", *HEADER, "", ""], *([i, *r, "", ""] for i, r in enumerate(ROWS))]),
        "",
    ),
    "stray note.csv": (table([[*HEADER, ""], [*ROWS[0], "check"], *ROWS[1:]]), ""),
    "title.csv": (
        table([["Reviews, spring"], [], HEADER, *ROWS], delimiter=";"),
        "title above line 3",
    ),
    "wide title.csv": (table([["Exported", "today"], HEADER, *ROWS]), "title above line 2"),
    "excel hint.csv": ("sep=;\r\n" + table(delimiter=";"), "title"),
    "other names.csv": (
        table([["Id", "Words", "Mood"], *([i, *r] for i, r in enumerate(ROWS))]),
        "'Mood' as the label",
    ),
    "no header.csv": (table(ROWS), "line 1 as data"),
    "no header.tsv": (table([row[::-1] for row in ROWS], delimiter="\t"), "column '2' as the text"),
    "numbered.csv": (pd.DataFrame(ROWS).to_csv(index=False), "line 1 as the header"),
    "numbered with index.csv": (pd.DataFrame(ROWS).to_csv(), "line 1 as the header"),
    "lines.jsonl": ("\r\n".join(["", *records(ensure_ascii=False), ""]).encode("utf-8-sig"), ""),
    "lines.jsonl.gz": (gzip.compress("\n".join(records()).encode()), ""),
    "old mac.jsonl": ("\r".join(records()), ""),
    "list.json": ("[\n" + ",\n".join(records()) + "]", ""),
    "columns.parquet": (saved("to_parquet"), ""),
}


@pytest.mark.parametrize("name", SAME)
def test_texts_come_back_letter_for_letter(name, read):
    content, note = SAME[name]
    corpus = read(content, name)
    assert (corpus.data, corpus.target.tolist(), corpus.split) == (TEXTS, LABELS, None)
    assert note in corpus.notes if note else not corpus.notes


def test_a_workbook(read):
    corpus = read(saved("to_excel", startrow=2), "book.xlsx")
    assert [text.replace("\r", "") for text in corpus.data] == [t.replace("\r", "") for t in TEXTS]
    assert corpus.target.tolist() == LABELS


cells = st.lists(
    st.sampled_from([*"\"',;\t|\\#\n ", "good", "a film", "é", "1,5"]), max_size=7
).map("".join)


@pytest.mark.filterwarnings("ignore:.*whose text is empty")
@given(texts=st.lists(cells, min_size=2, max_size=6), separator=st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes(texts, separator, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "drawn.csv"
    path.write_bytes(
        table([HEADER, *([text, "a"] for text in texts)], delimiter=separator).encode()
    )
    assert read_corpus(path).data == texts


def test_tabs_with_unescaped_quotes(read):
    texts = ['"Go," he said', 'a 5" nail', '"open', "plain"]
    assert read("text\tlabel\n" + "".join(f"{t}\tx\n" for t in texts), "a.tsv").data == texts


def test_a_typed_table_with_spaces_and_a_total(read):
    corpus = read('id, text, label\n1, "slow, dull", 2\n2, fine, 5\nTotal, , 7\n')
    assert (corpus.data, corpus.target.tolist()) == (["slow, dull", "fine"], [2, 5])
    assert "total in line 4" in corpus.notes
    assert read('id, text, label\n1,"slow, dull", 2\n2, fine, 5\n').data == corpus.data


def test_empty_texts_are_kept_and_counted(read):
    corpus = read("text,label\n,a\ngood,b\n")
    assert (corpus.data, corpus.notes) == (
        ["", "good"],
        "data.csv: Kept 1 row whose text is empty.",
    )


def test_quotes_escaped_by_backslashes(read):
    assert read('text,label\n"a \\"b\\", c",x\nd,y\n').data == ['a "b", c', "d"]


@pytest.mark.filterwarnings("ignore:.*Guessed the encoding cp1252")
@pytest.mark.parametrize("folders", [["{label}"], ["Train", "{label}"]])
def test_a_folder_for_each_class(folders, tmp_path):
    for index, (text, label) in enumerate(ROWS):
        folder = tmp_path.joinpath(*(name.format(label=label) for name in folders))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{index}.txt").write_bytes(text.encode("cp1252" if index else "utf-16"))
    (folder / ".DS_Store").write_bytes(b"\0")
    (tmp_path / "README").write_text("about")
    with pytest.warns(UserWarning, match="Left out 1 file.*README"):
        corpus = read_corpus(tmp_path)
    assert sorted(map(list, zip(corpus.data, corpus.target, strict=True))) == sorted(ROWS)
    assert corpus.split is None if len(folders) == 1 else set(corpus.split) == {"train"}


@pytest.mark.parametrize(
    ("labels", "expected", "note"),
    [
        (["1", "2.0", " 3 "], [1, 2, 3], ""),
        (["４．５", "1\u00a0000"], [4.5, 1000], ""),
        (["1,5", "2", "−0,25"], [1.5, 2, -0.25], ""),
        (["1.234,5", "1.000", "7"], [1234.5, 1000, 7], ""),
        (["0.125", "1.250", "7"], [0.125, 1.25, 7], ""),
        (["4.5", "N/A", ""], [4.5], "Left out 2 rows with no label, the first in line 3"),
        (["Pos", "pos ", "pos"], ["pos"] * 3, "'Pos' as 'pos' in 1 row"),
        (["NA", "EU", "none"], ["NA", "EU", "none"], ""),
        (["007", "7", "10"], ["007", "7", "10"], ""),
    ],
)
def test_labels(labels, expected, note, read):
    corpus = read(table([HEADER, *(["some words", label] for label in labels)], delimiter=";"))
    assert corpus.target.tolist() == expected
    assert len(corpus.data) == len(expected)
    assert note in corpus.notes if note else not corpus.notes


def test_options_settle_what_is_ambiguous(read):
    content = "title;body;stars;price;Split\nx;good;1;1,250;Valid\ny;bad;2;2,500;TRAIN\n"
    corpus = read(content, text="Title", label=4, decimal=",")
    assert (corpus.data, corpus.target.tolist()) == (["x", "y"], [1.25, 2.5])
    assert corpus.split.tolist() == ["dev", "train"]
    assert read("good film,a\nbad film,b\n", header=False).data == ["good film", "bad film"]
    assert read("text,label\nплохо,a\n".encode("koi8_r"), encoding="KOI8-R").data == ["плохо"]
    assert read("a;b,1\nc;d,2\n", separator=",").data == ["a;b", "c;d"]


@pytest.mark.parametrize("content", ["good film,{}\nbad film,2\n", "{},good film\n2,bad film\n"])
@pytest.mark.parametrize("label", [0, 1])
def test_a_first_label_that_equals_its_position_is_no_header(content, label, read):
    corpus = read(content.format(label))
    assert (corpus.data, corpus.target.tolist()) == (["good film", "bad film"], [label, 2])


def test_decimal_commas_are_no_separators(read):
    assert read("good;1,5\nbad;2,5\n").target.tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("text,label\n", {}, "header but no rows"),
        ("text,label\ngood,\n", {}, "label column 'label' is empty"),
        ("text\ngood film\nbad film\n", {}, "No column is left for the label"),
        (table(), {"text": "body"}, "no column 'body'. The columns are 'text', 'label'"),
        ("text,a,b\ngood,1,2\nbad,1,2\n", {}, "any of the columns 'a', 'b'.* option label"),
        ("text,label\na,1.5\nb,#DIV/0!\nc,2\n", {}, "numbers, except for '#DIV/0!' in line 3"),
        ("text;label\ngood;1,250\n", {}, "line 2 may be 1250 or 1.25.* option decimal"),
        ("text;label\ngood;1,5\nbad;2.5\n", {}, "'1,5' in line 2"),
        ("text,label\nfine,a\nslow, dull,b\nbad,b\n", {}, "Line 3 has 3 cells.* double quotes"),
        ('text,label\nfine,a\n"never closed,b\nbad,b\n', {}, "quotes of the row at line 3"),
        (b"\x81\x8d\x00\xff\xd8\x00\xd8", {}, "option encoding"),
        ('{"text": "a", "label": 1}\n{"text": \n', {"name": "a.jsonl"}, "Line 2 is not valid JSON"),
        (
            '{"text": "a", "label": [1, 2]}',
            {"name": "a.jsonl", "task": "classification"},
            "needs one label",
        ),
        (gzip.compress(table().encode())[:-9], {"name": "a.csv.gz"}, "not a complete gzip"),
        (table(), {"name": "a.xlsx"}, "not a valid xlsx"),
        (table(), {"name": "a.parquet"}, "not valid Parquet"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_names_the_cause(content, options, message, read):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.filterwarnings("ignore:.*Took column")
def test_real_files(real_data):
    essays = read_corpus(real_data / "asap_set1.tsv.gz", label="domain1_score")
    expected = pd.read_csv(real_data / "asap_set1.tsv.gz", sep="\t")
    assert essays.data == expected["essay"].tolist()
    assert essays.target.tolist() == expected["domain1_score"].tolist()
    posts = read_corpus(real_data / "20newsgroups.jsonl.gz")
    assert (len(set(posts.target)), sum(posts.split == "test"), len(posts.data)) == (
        20,
        7532,
        18846,
    )
