"""Corpora of several text columns or several files, and where each document came from."""

import pandas as pd
import pytest

from skxai.datasets._readers.texts import read_texts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

MAIL = 'Subject,Body,label\nLate,"It took\nweeks",a\n\n2024,,b\n'


def test_several_text_columns(read):
    corpus = read(MAIL, text=("body", 1))
    assert list(corpus.data.columns) == ["Body", "Subject"]
    assert corpus.data.to_numpy().tolist() == [["It took\nweeks", "Late"], ["", "2024"]]
    assert corpus.source == ["data.csv:2", "data.csv:5"]
    assert read(MAIL, text=["subject"]).data == ["Late", "2024"]


def test_texts_keep_the_names_that_were_asked_for(write):
    assert list(read_texts(write(MAIL), text=["body", "1"])) == [
        ("data.csv:2", {"body": "It took\nweeks", "1": "Late"}),
        ("data.csv:5", {"body": "", "1": "2024"}),
    ]
    assert next(read_texts(write(MAIL), text=["subject"])) == ("data.csv:2", "Late")


@pytest.mark.parametrize(
    ("text", "message"),
    [(["body", 2], "given twice"), (["body", "label"], "same column"), (["body", "x"], "no col")],
)
def test_text_columns_that_cannot_be(text, message, read):
    with pytest.raises(ValueError, match=message):
        read(MAIL, text=text)


def test_a_test_file_is_read_like_the_training_file(read, write):
    test = write("Mood;Words\n1;third one\nB;fourth one\n;fifth\n", "held out.csv")
    corpus = read("words,mood,split\nfirst one,b,\nsecond one,b,valid\n", test=test)
    assert corpus.data == ["first one", "second one", "third one", "fourth one"]
    assert corpus.target.tolist() == ["b", "b", "1", "b"]
    assert corpus.split.tolist() == ["train", "dev", "test", "test"]
    assert corpus.source == ["data.csv:2", "data.csv:3", "held out.csv:2", "held out.csv:3"]
    assert "no label, the first in held out.csv:4" in corpus.notes


def test_marked_columns_may_come_in_another_order(read, write):
    test = write("text,b,a\nthree,1,0\n", "new/data.csv")
    corpus = read("text,a,b\none,1,1\ntwo,1,0\n", test=test)
    assert corpus.target == [["a", "b"], ["a"], ["b"]]
    assert corpus.source[-1] == "new/data.csv:2"


def test_test_files_that_cannot_be(read, write, samples, tmp_path):
    content = "text,label\none,a\n"
    with pytest.raises(ValueError, match=r"^test\.csv: There is no column 'label'"):
        read(content, test=write("text,keyword\ntwo,x\n", "test.csv"))
    with pytest.raises(ValueError, match="given again in the option test"):
        read(content, test=tmp_path / "data.csv")
    with pytest.raises(FileNotFoundError, match=r"gone\.csv"):
        read(content, test=tmp_path / "gone.csv")
    with pytest.raises(ValueError, match="its own test rows"):
        read(samples / "train-and-test", test=tmp_path / "data.csv")


def test_a_folder_of_train_and_test(read, samples):
    corpus = read(samples / "train-and-test")
    assert corpus.data == ["A fine cast", "Slow from the start"] * 8
    assert corpus.split.tolist() == ["train"] * 8 + ["test"] * 8
    assert corpus.source[7:9] == ["train.csv:9", "test.csv:2"]
    texts = list(read_texts(samples / "train-and-test"))
    assert texts == list(zip(corpus.source, corpus.data, strict=True))


@pytest.mark.parametrize("pattern", ["{}.txt", "mail_{}.CSV", "{}/data.csv", "{}-0-of-1.tsv"])
def test_names_of_splits(pattern, read, write, tmp_path):
    for name in ["Test", "validation", "train"]:
        write(f"text,label\n{name},a\n", pattern.format(name))
    write("about", "README.md")
    corpus = read(tmp_path)
    assert corpus.data == ["train", "validation", "Test"]
    assert corpus.split.tolist() == ["train", "dev", "test"]
    assert "Left out 1 file outside the splits, such as README.md" in corpus.notes


def test_two_tables_for_one_split_are_refused(read, write, tmp_path):
    for name in ["train.csv", "test.csv", "test_labels.csv"]:
        write("text,label\none,a\n", name)
    with pytest.raises(ValueError, match=r"test\.csv and test_labels\.csv.* the option test"):
        read(tmp_path)


def test_documents_named_like_splits_stay_documents(read, write, tmp_path):
    write("Late again", "travel/train_delay.txt")
    write("A fine car", "travel/test_drive.txt")
    assert [text for _, text in read_texts(tmp_path / "travel")] == ["A fine car", "Late again"]
    assert read(tmp_path).source == ["travel/test_drive.txt", "travel/train_delay.txt"]


def test_esnli(real_data, read):
    corpus = read(real_data / "esnli_dev.jsonl.gz", text=["premise", "hypothesis"])
    expected = pd.read_json(real_data / "esnli_dev.jsonl.gz", lines=True)
    assert corpus.data.to_dict("list") == expected[["premise", "hypothesis"]].to_dict("list")
    assert corpus.target.tolist() == expected["label"].tolist()
