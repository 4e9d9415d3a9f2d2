"""Texts without labels, read as they are needed."""

import gzip
import json
import tracemalloc

import pandas as pd
import pytest

from skxai.datasets._readers.formats import decoding as _decoding
from skxai.datasets._readers.formats import sniffing as _sniffing
from skxai.datasets._readers.texts import read_texts
from tests.cases import slow
from tests.datasets.test_corpus import SAME, TEXTS, table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [text for _, text in read_texts(tmp_path / name, **options)]

    return write_and_read


@pytest.mark.parametrize("name", SAME)
def test_every_table_that_training_reads(name, read):
    assert read(SAME[name][0], name) == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("lines.txt", 'slow, dull\r\n\r\n"Fine," he said\r\n', {}),
        ("lines", 'slow, dull\n"Fine," he said'.encode("utf-16"), {}),
        ("one column.csv", 'Review\nslow, dull\n"""Fine,"" he said"\n', {}),
        ("title.csv", 'Spring export\n\ntext\nslow, dull\n"""Fine,"" he said"\n', {}),
        ("no header.csv", '"slow, dull"\n"""Fine,"" he said"\n', {}),
        ("headed.txt", 'words\nslow, dull\n"Fine," he said', {"separator": "none", "header": True}),
        ("commas.txt", 'id,text\n1,"slow, dull"\n2,"""Fine,"" he said"', {}),
    ],
)
def test_texts_alone(name, content, options, read):
    assert read(content, name, **options) == ["slow, dull", '"Fine," he said']


def test_each_text_comes_with_its_place(tmp_path):
    (tmp_path / "a.csv").write_text('text,id\n"two\nlines",1\n\n,2\n')
    assert list(read_texts(tmp_path / "a.csv")) == [("a.csv:2", "two\nlines"), ("a.csv:5", "")]
    assert [source for source, _ in read_texts(tmp_path)] == ["a.csv"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("size", range(60, 72, 2))
def test_what_comes_after_the_head_is_read_alike(encoding, size, read, monkeypatch):
    monkeypatch.setattr(_decoding, "_BLOCK_BYTES", size)
    monkeypatch.setattr(_sniffing, "_HEAD_CHARACTERS", size)
    texts = ["a;\nb,\nc"] * 9 + ["€é€ ’€€"] * 9 + TEXTS
    content = table([["text", "id"], *([text, 1] for text in texts)], delimiter=";")
    assert read(content.encode(encoding), "a.csv") == texts


def test_a_fault_far_down_names_its_line(read):
    with pytest.raises(ValueError, match=r"a\.csv: Line 1502 has 3 cells"):
        read("text,id\n" + "fine,1\n" * 1500 + "slow, dull,2\n", "a.csv")


@pytest.mark.parametrize("name", ["a.csv", slow("a.jsonl.gz"), "a.parquet", slow("a.txt")])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(name, tmp_path, monkeypatch):
    monkeypatch.setattr(_decoding, "_BLOCK_BYTES", 10_000)
    monkeypatch.setattr(_sniffing, "_HEAD_CHARACTERS", 10_000)
    texts, path = [f"{n} " + "long " * 200 for n in range(20_000)], tmp_path / name
    if name == "a.jsonl.gz":
        path.write_bytes(gzip.compress("\n".join(json.dumps({"text": t}) for t in texts).encode()))
    elif name == "a.parquet":
        pd.DataFrame({"text": texts}).to_parquet(path)
    else:
        path.write_text("text\n" * (name == "a.csv") + "\n".join(texts))
    tracemalloc.start()
    n_letters = sum(len(text) for _, text in read_texts(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n_letters == sum(map(len, texts))
    assert peak < n_letters / 3
