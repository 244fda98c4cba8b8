"""One sensible reading of a file is taken, and two give a message that names the option."""

import csv
import json
import os

import pytest
from test_corpus import read

import simext


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1251", ["Очень хороший товар", "Доставка была долгой"]),
        ("koi8-r", ["Очень хороший товар", "Доставка была долгой"]),
        ("gbk", ["我喜欢这家商店的面包", "今天的天气很好"]),
        ("shift_jis", ["猫が好きです", "今日は天気がいいですね"]),
        ("iso-2022-jp", ["猫が好きです", "今日は天気がいいですね"]),
        ("iso8859-2", ["Książka jest świetna", "Dzień dobry, proszę pana"]),
        ("cp1250", ["Książka jest świetna", "Dzień dobry, proszę pana"]),
        ("cp1254", ["Çok güzel bir ürün", "Kargo hızlı, teşekkürler"]),
        ("cp1252", ["it’s fine", "it costs £5"]),
        ("utf-16-le", ["red fox", "blue café"]),
    ],
)
@pytest.mark.parametrize("n_before", [0, 40_000])
def test_encodings(tmp_path, encoding, texts, n_before):
    if "2022" in encoding:  # all ASCII bytes, so only the start is looked at
        n_before = 0
    content = "text\n" + "plain words\n" * n_before + "\n".join(texts)
    assert read(tmp_path, "a.csv", content, encoding).texts[n_before:] == texts


@pytest.mark.parametrize("name", ["abt-buy/Abt", "abt-buy/Buy", "dblp-acm/DBLP2", "dblp-acm/ACM"])
def test_english_tables_with_a_few_symbols(large, name):
    path = f"{os.environ['SIMEXT_CORPORA']}/../tables/{name}.csv"
    encoding = "cp1252" if name.endswith(("Abt", "DBLP2")) else "utf-8"
    assert simext.read_corpus(path) == simext.read_corpus(path, encoding=encoding)


def test_a_page_names_its_encoding(tmp_path):
    page = '<html>\n<meta charset="iso-8859-2">\n<p>Ťuk</p></html>'
    assert read(tmp_path, "a.html", page, "iso8859-2").texts == ["Ťuk"]
    page = '<meta charset="iso-8859-1"><p>it’s</p>'  # which browsers take for Windows-1252
    assert read(tmp_path, "a.html", page, "cp1252").texts == ["it’s"]


@pytest.mark.parametrize("line", [1, 1500, 30_001])
def test_a_stray_byte_garbles_nothing(tmp_path, line):
    rows = ["café crème".encode()] * 30_001
    rows[line - 1] += b" \xe9"
    (tmp_path / "a.txt").write_bytes(b"\n".join(rows))
    with pytest.raises(ValueError, match=f"line {line} is not valid utf-8.*--encoding"):
        simext.read_corpus(tmp_path / "a.txt")


def test_a_stray_nul_does_not_hide_utf8(tmp_path):
    assert read(tmp_path, "a.txt", "a\0\n" + "plain\n" * 100_000 + "café").texts[-1] == "café"


@pytest.mark.parametrize("word", ["café", "disk"])
def test_a_log_with_colours(tmp_path, word):
    log = [f"\x1b[31mERROR\x1b[0m {word}", "\x1b[32mok\x1b[0m"] * 50
    assert read(tmp_path, "a.log", "\n".join(log)).texts == log


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        (
            "Good.<br />It costs<half of the rest and lasts",
            "Good. It costs<half of the rest and lasts",
        ),
        ("It costs<half of it or >5.<br>Good", "It costs<half of it or >5. Good"),
        ("a.<br><br>b", "a. b"),
        ("<a>Home</a><a>About</a>", "Home About"),
        ("un<wbr>done", "undone"),
        ("<iframe><p>no <b>f</b>rames</p></iframe>", "no frames"),
        ('<p title="a > b" hidden>x<!-- <p>y --></p><o:p>&lt;z&gt;</o:p>', "x <z>"),
        ("<strong>very</strong> good", "very good"),
        ("write to <jo@example.org> or <b>", "write to <jo@example.org> or <b>"),
    ],
)
def test_markup(tmp_path, markup, words):
    assert read(tmp_path, "a.txt", markup).texts[0].split() == words.split()


def test_pages_have_the_words_that_a_browsers_parser_finds(large):
    from selectolax.lexbor import LexborHTMLParser

    path = os.environ["SIMEXT_CORPORA"] + "/webkb.jsonl.gz"
    pages, texts = (simext.read_corpus(path, html=html).texts[::10] for html in (False, True))
    same = 0
    for page, text in zip(pages, texts, strict=True):
        tree = LexborHTMLParser(page)
        tree.strip_tags(["script", "style"])
        same += "".join(tree.root.text().split()) == "".join(text.split())
    assert same > 0.9 * len(pages)


@pytest.mark.parametrize(
    "piece", ["<font>", "<div>", "<b ", '<a x="<a " ', "<!--", "<script ", "<!", "</p ", "<a href"]
)
def test_broken_markup_ends(tmp_path, piece):
    """Quadratic time would be hours."""
    page = "<html><p>first</p> " + piece * 100_000
    assert read(tmp_path, "a.html", page).texts[0].startswith("first")


def test_one_column_is_read_as_written(tmp_path):
    corpus = read(tmp_path, "a.csv", 'text\nit costs 1,000 dollars\n""\n"a, b\nc"\ntext\n')
    assert corpus.texts == ["it costs 1,000 dollars", "", "a, b\nc", "text"]
    assert (corpus.ids, corpus.n_blank) == (list("0123"), 1)
    assert read(tmp_path, "a.csv", 'name\n"Al" Brown\nJo\n').texts == ['"Al" Brown', "Jo"]


def test_numbers_are_those_of_pandas(tmp_path):
    import pandas

    corpus = read(tmp_path, "a.csv", "text,n\na,1\n\n,\nb,2\ntext,n\n,3\nc,4\n")
    table = pandas.read_csv(tmp_path / "a.csv", keep_default_na=False)
    assert corpus.texts == ["a", "b", "", "c"] == [table.text[int(n)] for n in corpus.ids]


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("a.txt", "7\tred fox\n0\tred hen\n1\tan owl\n", "7 0 1"),
        ("a.txt", "7\ttext\n0\ttext\n1\ttext\n", "7 0 1"),
        ("a.tsv", "7\tsome text\n0\tmore text\n1\tlast text\n", "7 0 1"),
        ("a.csv", "user_id,review_id,review\n5,7,a\n6,0,b\n8,1,c\n", "7 0 1"),
        ("a.csv", "userId,postId,text\n5,7,a\n5,0,b\n8,1,c\n", "7 0 1"),
        ("a.csv", ",text\n7,a\n0,b\n1,c\n", "7 0 1"),
        ("a.csv", "Unnamed: 0,text\n7,a\n0,b\n1,c\n", "7 0 1"),
        ("a.csv", '"text"\n"7","a"\n"0","b"\n"1","c"\n', "7 0 1"),
        ("a.csv", "url,text\nx.org,a\ny.org,b\nx.org,c\n", "0 1 2"),
        ("a.csv", "id,text\n2,a\n2,b\n0,c\n", "#0 #1 #2"),
        (
            "a.jsonl",
            lines({"_id": {"$oid": "x"}, "text": "a"}, {"_id": {"$oid": "y"}, "text": "b"}),
            "x y",
        ),
    ],
)
def test_ids(tmp_path, name, content, ids):
    corpus = read(tmp_path, name, content)
    assert (corpus.ids, corpus.labels) == (ids.split(), None)


@pytest.mark.parametrize(
    "content",
    [
        "name,complaint\nAnn Lee,The parcel came late\n",
        "name,complaint\nChristopher Robinson,Too slow\n",
        "review,description\ngood bread,a long steel kettle\n",
        "title,plot\nUp,An old man flies his house away\n",
        "topic,Sharp shears\nnews,Rain is due\n",
        "review,comment\ngood bread,Yes\n",
        "id,vendor,city\n1,Acme,Leeds\n",
        "review,The shears are sharp\nnews,Rain is due\n",
        "text,Sharp shears\nnews,Rain is due\ntext,Blunt blades\n",
        '"3","Stocks fall","Markets closed lower"\n"4","A new chip","It is faster"\n',
        "0,1467,Mon Apr 06,NO_QUERY,al,so tired today\n4,1468,Mon Apr 06,NO_QUERY,jo,great day\n",
    ],
)
def test_an_unclear_text_names_the_option(tmp_path, content):
    with pytest.raises(ValueError, match="--text-column"):
        read(tmp_path, "a.csv", content)


@pytest.mark.parametrize(
    ("content", "options", "text"),
    [
        ("id,complaint\n1,came late\n", {}, "came late"),
        ("id,Customer feedback\n1,came late\n", {}, "came late"),
        ('id,text\n1, "late, again"\n', {}, "late, again"),
        ("name,city\nAcme Trading,New York\n", {}, "Acme Trading"),
        ("sentence,label,label_text\ncame late,0,very bad\n", {}, "came late"),
        ("name,review\nAl,came late\n", {}, "came late"),
        ("text,title\ncame late,Parcel\n", {}, "Parcel came late"),
        ("name,description\nKettle,of steel\n", {}, "Kettle of steel"),
        ("title,authors\nOn Owls,Jo\n", {"text_column": ["authors", "title"]}, "Jo On Owls"),
        ("text,label\ncame late,x\n", {"text_column": 1}, "came late"),
        ("a,b\nx,came late\n", {"text_column": 2, "label_column": "a"}, "came late"),
        ("id,2019\n1,came late\n", {"text_column": "2019"}, "came late"),
        (",0,1\n0,x,came late\n", {"text_column": "1"}, "came late"),
    ],
)
def test_the_text(tmp_path, content, options, text):
    assert read(tmp_path, "a.csv", content, **options).texts == [text]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("first", ["review", "2", "topic"])
def test_numbers_read_a_file_with_no_header(tmp_path, delimiter, first):
    content = f'{first},Shears,"They are sharp"\nnews,Rain,It is due\n'.replace(",", delimiter)
    corpus = read(tmp_path, "a.csv", content, label_column=1, text_column=[2, "3"])
    assert corpus.texts == ["Shears They are sharp", "Rain It is due"]
    assert corpus.labels == [first, "news"] and "no header" in corpus.origin


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,topic,sentiment\na,x,y\n", "'topic' or 'sentiment'.*--label-column"),
        ("a.jsonl", lines({"text": "a", "tags": ["a", "b"]}), "'tags' holds lists"),
        ("a.txt", "__label__x __label__y a\n", "holds lists"),
    ],
)
def test_unclear_labels_matter_only_where_needed(tmp_path, name, content, message):
    with pytest.warns(UserWarning, match=message):
        corpus = read(tmp_path, name, content)
    assert (corpus.texts, corpus.labels) == (["a"], None)
    with pytest.raises(ValueError, match=message):
        corpus.required_labels(name)


@pytest.mark.parametrize("n_before", [1, 20_000])
def test_one_field_is_the_label_of_a_file(tmp_path, n_before):
    content = lines({"text": "a", "topic": "t"}) * n_before + lines({"text": None, "label": "x"})
    for options in ({}, {"label_column": "label"}):
        corpus = read(tmp_path, "a.jsonl", content, **options)
        assert corpus.labels == [None] * n_before + ["x"] and corpus.texts[-1] == ""


def test_labels(tmp_path):
    corpus = read(tmp_path, "a.txt", "__label__garden prune the hedge\n__label__Food\tbake\n")
    assert (corpus.texts, corpus.labels) == (["prune the hedge", "bake"], ["garden", "Food"])
    corpus = read(
        tmp_path, "a.txt", "Spam\tgreat content\nspam\tbuy now\nHam\thello\nspam\tdo buy\n"
    )
    assert corpus.labels == ["spam", "spam", "Ham", "spam"]


@pytest.mark.parametrize(
    ("header", "row"),
    [("", "x\t{}"), ("label\ttext\n", "x\t{}"), ("text\tlabel\n", "{}\tx"), ("text\n", "{}")],
)
def test_a_stray_quote_swallows_no_rows(tmp_path, header, row):
    texts = ['"Best pan ever', "it is light", 'and measures 12"', "fine"]
    if not header:
        texts[1] += '\tand ""cheap""'
    assert read(tmp_path, "a.tsv", header + "\n".join(map(row.format, texts))).texts == texts


def test_the_csv_modules_limit_is_left_as_it_was(tmp_path):
    before = csv.field_size_limit()
    assert len(read(tmp_path, "a.csv", "id,text\n1," + "a" * 2 * before).texts[0]) == 2 * before
    with pytest.raises(ValueError, match="line 3: a quoted cell"):
        read(tmp_path, "a.csv", 'id,text\n1,a\n2,"b')
    assert csv.field_size_limit() == before
