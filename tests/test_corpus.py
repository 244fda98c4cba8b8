"""read_corpus, on files as people really save them."""

import csv
import gzip
import io
import json

import pytest
from test_text import needs_nltk

import simext

TEXTS = ["Café; “fine”, £5", 'He said "no"\nand left', "=1+1 <script>", "naïve"]
LABELS = ["NA", "null", "01", "sport"]


def table(delimiter=",", header=("text", "label"), ending="\n", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator=ending, **options).writerows(
        [header, *zip(TEXTS, [*LABELS[:3], " sport "], strict=True)]
    )
    return file.getvalue()


def read(tmp_path, name, content, encoding="utf-8", **options):
    data = content.encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return simext.read_corpus(tmp_path / name, **options)


RECORDS = [{"Text": text, "class": label} for text, label in zip(TEXTS, LABELS, strict=True)]
FILES = {
    "plain.csv": table(),
    "semicolons.csv": table(";", ending="\r\n"),
    "tabs.CSV": table("\t"),
    "quoted.csv.gz": table(quoting=csv.QUOTE_ALL),
    "titled.csv": "Export of text, 2027\n,\n\n" + table() + ",\n\n",
    "excel.csv": "sep=;\n" + table(";", (" TEXT ", "Category")),
    "commas.txt": table(),
    "sheet.tsv": table("\t"),
    "sheet.txt": table("\t", ending="\r\n"),
    "lines.jsonl": "\n\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS),
    "array.json": json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_clean_result(tmp_path, name, encoding):
    corpus = read(tmp_path, name, FILES[name], encoding)
    assert (corpus.texts, corpus.labels, corpus.ids) == (TEXTS, LABELS, list("0123"))


def test_late_accent_and_long_cell(tmp_path):
    text = "word " * 250_000 + "é"
    assert read(tmp_path, "long.csv", f"label,text\na,{text}\n", "cp1252").texts == [text]


def test_named_columns_and_encoding(tmp_path):
    (tmp_path / "a.csv").write_bytes("номер,отзыв,тема\n7,хорошо,+1\n".encode("koi8-r"))
    corpus = simext.read_corpus(
        tmp_path / "a.csv",
        text_column="Отзыв",
        label_column="тема",
        id_column="номер",
        encoding="koi8-r",
    )
    assert (corpus.ids, corpus.texts, corpus.labels) == (["7"], ["хорошо"], ["+1"])


def test_lines(tmp_path):
    names = read(tmp_path, "names.txt", 'Smith, Jo\r\n\r\n"Al" Brown\r\ntext\u2028more')
    assert (names.texts, names.labels) == (["Smith, Jo", '"Al" Brown', "text\u2028more"], None)
    quotes = read(tmp_path, "raw.tsv", 'a\t"open quote\nb\tin between\na\tends with one"\n')
    assert (quotes.texts, quotes.labels) == (
        ['"open quote', "in between", 'ends with one"'],
        list("aba"),
    )
    assert read(tmp_path, "one.csv", "name\nSmith, Jo\nLee\n").texts == ["Smith, Jo", "Lee"]
    assert read(
        tmp_path, "a.jsonl", '{"id": 1.50, "text": "x", "label": 0}\n{"text": "y", "label": null}'
    ).labels == ["0", None]


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        ("a.csv", "id,tweet_text,name\n1,good bread,Al\n2,late goal,Jo\n", None),
        ("a.csv", "title,comments\ngood bread,12\nlate goal,7\n", None),
        ("a.csv", "Title,Review Text\ngood,bread\n,late goal\n", None),
        ("a.csv", "Reviews,\nauthor,text\nAl,good bread\nJo,late goal\n", None),
        ("a.csv", "name,type,field\ngood bread,a,b\nlate goal,Title,Category\n", None),
        ("a.csv", "id,text,label\n1,good bread,x,\n2,late goal,y,\n", ["x", "y"]),
        ("a.csv", "Title,Survey\nBy,Al\n\ntext,label\ngood bread,x\nlate goal,y\n", ["x", "y"]),
        ("a.tsv", "label\tutterance\nx\tgood bread\ny\tlate goal\n", ["x", "y"]),
        ("a.csv", ";text\n0;good bread\n1;late goal\n", None),
        ("a.tsv", "\ttext\n0\tgood bread\n1\tlate goal\n", None),
        ("a.tsv", "name\ngood bread\nlate goal\n", None),
        ("a.tsv", "Label\tComment_Text\nx\tgood bread\ny\tlate goal\n", ["x", "y"]),
        ("a.txt", "review\tgood bread\nreview\tlate goal\n", ["review"] * 2),
        ("a.txt", '"text"\t"label"\n"1"\t"good bread"\t"x"\n"2"\t"late goal"\t"y"\n', ["x", "y"]),
        ("a.txt", '{"name": "Al", "post_body": "good bread"}\n{"post_body": "late goal"}', None),
    ],
)
def test_the_text_column_is_found(tmp_path, name, content, labels):
    corpus = read(tmp_path, name, content)
    assert (corpus.texts, corpus.labels) == (["good bread", "late goal"], labels)


def test_composed_and_decomposed_labels_are_one(tmp_path):
    assert read(tmp_path, "a.csv", "text,label\na,caf\xe9\nb,cafe\u0301\n").labels == ["café"] * 2


def test_a_missing_id_is_not_another_documents(tmp_path):
    assert read(tmp_path, "a.csv", "id,text\n1,a\n,b\n").ids == ["1", "#1"]


def test_late_windows_punctuation(tmp_path, sample):
    texts = [text.encode("ascii", "ignore").decode() for text in sample.texts] * 12
    content = "\n".join([*texts, "Škoda it’s €5"])
    assert read(tmp_path, "a.txt", content, "cp1252").texts[-1] == "Škoda it’s €5"


def test_folder_layouts(tmp_path):
    for name in ("train/license/1", "val/license/2", "test/sales/3", "vocab", "parts/a.csv"):
        file = tmp_path / ("splits" * (name != "parts/a.csv")) / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("text\n")
    corpus = simext.read_corpus(tmp_path / "splits")
    assert corpus.labels == ["sales", "license", "license", None]
    assert corpus.splits == ["test", "train", "val", None]
    with pytest.raises(ValueError, match="holds tables"):
        simext.read_corpus(tmp_path / "parts")


def test_prose_about_tags_is_not_a_page(tmp_path):
    prose = ["I put <script> before </body>. Why?", "Is <p>this</p> before <style> wrong?"]
    corpus = read(tmp_path, "a.txt", "\n".join([*prose, "Good<br />film &amp; cast"]))
    assert corpus.texts == [*prose, "Good film & cast"]


def test_pages_become_text(tmp_path):
    page = (
        "Server: "
        "x\n\n<html><title>One</title><script>no()</script><p><b>T</b>wo&amp;</p><td>three<br>four</html>"
    )
    assert read(tmp_path, "a.jsonl", json.dumps({"text": page})).texts[0].split() == [
        "Server:",
        "x",
        "One",
        "Two&",
        "three",
        "four",
    ]
    assert read(tmp_path, "a.jsonl", json.dumps({"text": page}), html=False).texts == [page]
    assert read(tmp_path, "a.txt", "if a<b and c>d use <html>").texts == [
        "if a<b and c>d use <html>"
    ]


@pytest.mark.parametrize("top", ["", "news-train/"])
def test_folders(tmp_path, top):
    files = {
        "b/uni/2": b"<p>caf\xe9</p>",
        "a/1.txt.gz": gzip.compress(b"one"),
        "a/.DS_Store": b"\0\1",
        "README.TXT": b"x",
        "a/empty": b"",
    }
    for name, data in files.items():
        (tmp_path / top / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / top / name).write_bytes(data)
    corpus = simext.read_corpus(tmp_path)
    assert (corpus.texts, corpus.labels, corpus.ids[2]) == (
        ["one", "", "café"],
        list("aab"),
        f"{top}b/uni/2",
    )
    assert corpus.splits == (["train"] * 3 if top else None)
    assert simext.read_corpus(tmp_path / top / "a").labels is None


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "foo,bar\n1,2\n", "the columns are foo, bar.*--text-column"),
        ("a.csv", "label,text\na,one, two\n", "line 2 has 3 cells"),
        ("a.csv", "label,text\na,one\ntwo\n", "line 3 has 1 cells"),
        ("a.csv", 'label,text\na,"one\nb,two\n', "line 2: a quoted cell"),
        ("a.csv", "text,text\na,b\n", "two columns"),
        ("a.csv", "text,label\n", "no documents"),
        ("a.csv", "", "no documents"),
        ("a.txt", "a\tone\nb\ttwo\nthree\n", "line 3 has no tab"),
        ("a.tsv", "a long text\tx\nanother text\ty\n", "add a header row"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2 is not valid JSON"),
        ("a.tsv", "id\tlabel\n1\tsport\n", "the columns are id, label"),
        ("a.tsv", "Report\t\nx\tsome text\n", "line 1 may be a title"),
        ("a.jsonl", '{"text": "a"}\n{"body": "c"}', "record 2 has no field 'text'"),
        ("a.json", '{"text": {"0": "a"}}', "orient='records'"),
        ("a.json", '{\n"data": []\n}', "one JSON object"),
        ("a.csv", "Acme Ltd\nBolt Co\n", "no header row, give its number"),
        ("a.csv", "id,text\n1,one, two\n2,three, four\n", "line 2 has 3 cells"),
        ("a.docx", "PK\3\4\0\0\0\1\2\0\0\0" * 9, "not a text file"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(tmp_path, name, content)


def test_r8_from_nltk():
    needs_nltk("reuters")
    corpus = simext.read_corpus("nltk:r8")
    assert len(set(corpus.labels)) == 8 and abs(len(corpus) - 7690) <= 1
