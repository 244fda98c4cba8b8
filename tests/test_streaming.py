"""Reading in batches, copying the records to keep, whole tables, and the limits."""

import csv
import datetime
import gzip
import io
import json
import random
import tracemalloc
import zipfile
from functools import partial
from itertools import compress

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet
from test_corpus import FILES, TEXTS, read

import simext
from simext.corpus import Source, read_table


def copied(path, keep):
    target = io.BytesIO()
    Source(path).copy(keep, target)
    return target.getvalue()


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FILES)
def test_a_copy_differs_only_by_the_dropped_records(tmp_path, name, encoding):
    read(tmp_path, name, FILES[name], encoding)
    whole = copied(tmp_path / name, [True] * 4)
    if name == "array.json":
        assert json.loads(whole) == json.loads(FILES[name])
        encoding = "utf-8"
    else:
        assert whole == FILES[name].encode(encoding)
    for keep in ([True, False, True, False], [False, True, False, True]):
        copy = tmp_path / f"copy-{name.removesuffix('.gz')}"
        copy.write_bytes(copied(tmp_path / name, keep))
        assert simext.read_corpus(copy, encoding=encoding).texts == list(compress(TEXTS, keep))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.json", "a.txt"])
@pytest.mark.parametrize("seed", range(5))
def test_batches_may_end_anywhere(tmp_path, monkeypatch, name, seed):
    monkeypatch.setattr("simext.corpus._json.BATCH_ROWS", 3)
    monkeypatch.setattr("simext.corpus._files.BLOCK", 7 + seed)
    monkeypatch.setattr("simext.corpus._delimited.BATCH_ROWS", 3)
    rng = random.Random(seed)
    letters = 'ab é,;"]}\\' + "\n\t" * (name != "a.txt")
    rows = [[f"r{n}", "x" + "".join(rng.choices(letters, k=rng.randrange(12)))] for n in range(60)]

    dumps = partial(json.dumps, ensure_ascii=False)

    def written(rows):
        records = [{"id": id, "text": text} for id, text in rows]
        file = io.StringIO()
        csv.writer(file, delimiter=",\t"[name == "a.tsv"]).writerows([["id", "text"], *rows])
        return {
            "a.jsonl": "".join(json.dumps(record) + "\n" for record in records),
            "a.json": "[\n" + ",\n".join(map(dumps, records)) + "\n]\n",
            "a.txt": "".join(text + "\r\n" for _, text in rows),
        }.get(name, file.getvalue())

    assert read(tmp_path, name, written(rows)).texts == [text for _, text in rows]
    source = Source(tmp_path / name)
    batches = list(source.texts())
    assert len(batches) > 5 and sum(batches, []) == [text for _, text in rows]
    assert source.ids() == [id[name == "a.txt" :] for id, _ in rows] and len(source) == 60
    keep = [rng.random() < 0.5 for _ in rows]
    assert copied(tmp_path / name, keep).decode() == written(list(compress(rows, keep)))


@pytest.mark.parametrize(
    ("name", "start", "record", "end"),
    [
        ("a.txt", "", "{}\n", ""),
        ("a.csv", "id,text\n", "1,{}\n", ""),
        ("a.jsonl", "", '{{"text": "{}"}}\n', ""),
    ],
)
def test_a_pass_does_not_hold_the_file(tmp_path, name, start, record, end):
    (tmp_path / name).write_text(start + record.format("word " * 200) * 30_000 + end)
    tracemalloc.start()
    source = Source(tmp_path / name)
    size = sum(map(len, source.texts()))
    source.copy([False] * size, io.BytesIO())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size >= 30_000 and peak < (tmp_path / name).stat().st_size / 3


def test_a_file_that_changes_is_not_copied(tmp_path):
    (tmp_path / "a.txt").write_text("one\n")
    source = Source(tmp_path / "a.txt")
    (tmp_path / "a.txt").write_text("zero\none\n")
    with pytest.raises(ValueError, match="a.txt: it changed"):
        source.copy([True], io.BytesIO())


def test_parquet(tmp_path):
    table = pyarrow.table(
        {
            "id": [7, 8, 9],
            "text": ["red fox", None, "owl"],
            "label": pyarrow.array(["x", "y", "x"]).dictionary_encode(),
            "vector": [[1.5], [], None],
        }
    )
    parquet.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    assert simext.read_corpus(tmp_path / "a.parquet") == simext.Corpus(
        ["red fox", "", "owl"], list("xyx"), list("789")
    )
    kept = parquet.read_table(io.BytesIO(copied(tmp_path / "a.parquet", [True, False, True])))
    assert kept.to_pylist() == table.take([0, 2]).to_pylist()
    assert kept.schema == parquet.read_schema(tmp_path / "a.parquet")


def test_workbooks(tmp_path):
    day = datetime.date(2020, 1, 2)
    rows = [["Survey"], [], ["id", "text", "day"], [7, "red fox", day], [], ["007", 1.5, True]]
    save_workbook(tmp_path / "a.xlsx", One=rows)
    corpus = simext.read_corpus(tmp_path / "a.xlsx")
    assert (corpus.texts, corpus.ids) == (["red fox", "1.5"], ["7", "007"])
    assert read_table(tmp_path / "a.xlsx", ["day"]).columns[2] == ["2020-01-02", "true"]
    save_workbook(tmp_path / "a.xlsx", Notes=[["Made in May"]], One=rows)
    with pytest.raises(ValueError, match="Notes, One; choose one with sheet= or --sheet"):
        simext.read_corpus(tmp_path / "a.xlsx")
    save_workbook(tmp_path / "a.xlsx", One=rows, Two=[["text"], ["an owl"]])
    with pytest.raises(ValueError, match="One, Two; choose one with sheet= or --sheet"):
        simext.read_corpus(tmp_path / "a.xlsx")
    assert simext.read_corpus(tmp_path / "a.xlsx", sheet="two").texts == ["an owl"]


@pytest.mark.parametrize("texts", [['"Al" Brown', "a, b; c\td", "two\nlines"], ["1,000"]])
def test_a_sheet_of_one_column(tmp_path, texts):
    save_workbook(tmp_path / "a.xlsx", One=[[text] for text in ["text", *texts]])
    assert simext.read_corpus(tmp_path / "a.xlsx").texts == texts


def test_a_gzipped_file_leaves_no_copy(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert read(tmp_path, "a.html.gz", "<p>fox</p>").ids == ["a.html.gz"]
    assert read(tmp_path, "a.csv.gz", "text\nfox").texts == ["fox"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv.gz", "a.html.gz"]


def test_a_table_is_as_typed(tmp_path):
    (tmp_path / "a.csv").write_bytes(
        b'Firms\r\ncode,firm,x,x\r\n007, <b>A</b> ,"1\r\n2",NA\r\n1.0,B\r\n'
    )
    table = read_table(tmp_path / "a.csv", ["Firm", "1"])
    assert (table.names, table.chosen) == (["code", "firm", "x", "x"], [1, 0])
    assert table.columns == [["007", "1.0"], [" <b>A</b> ", "B"], ["1\r\n2", ""], ["NA", ""]]
    (tmp_path / "a.jsonl").write_text('{"firm": "A", "n": 1.50}\n{"firm": null, "on": true}')
    table = read_table(tmp_path / "a.jsonl", ["firm"])
    assert table.columns == [["A", ""], ["1.50", ""], ["", "true"]]


def test_bombs_are_refused(tmp_path):
    megabyte = b"a b\n" * 250_000
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(megabyte) * 8600)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/sharedStrings.xml", megabyte * 201)
    for name in ("a.txt.gz", "a.xlsx"):
        with pytest.raises(ValueError, match=f"{name}: it unpacks to over 200 MB"):
            simext.read_corpus(tmp_path / name)
    assert len(read(tmp_path, "a.txt.gz", "the same line\n" * 100_000)) == 100_000


@pytest.mark.parametrize(("name", "form"), [("a.jsonl", "{}"), ("a.json", "[{}]")])
def test_nesting(tmp_path, name, form):
    def nested(depth):
        return form.format('{"text": "a", "x": ' + "[" * depth + "]" * depth + "}")

    assert read(tmp_path, name, nested(500)).texts == ["a"]
    with pytest.raises(ValueError, match=f"{name}.*nested too deeply"):
        read(tmp_path, name, nested(100_000))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt.gz", gzip.compress(b"some text")[:-9], "cut short"),
        ("a.json", b'[\n"a",\n"b"', "line 3 is not valid JSON"),
        ("a.json", b'["a"]\n["b"]', "line 2 is not valid JSON"),
        ("a.jsonl", b'"a", "b"\n', "line 1 is not valid JSON"),
        ("a.parquet", b"text", "Parquet"),
        ("a.xlsx", b"text", "as a workbook"),
    ],
)
def test_damage_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        simext.read_corpus(tmp_path / name)
