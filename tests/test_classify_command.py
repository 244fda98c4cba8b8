"""simext classify."""

from conftest import SAMPLE, rows


def test_classify(run):
    train = "text,kind\nthe,=1+1\nred fox,-1\nred hen,-1\nblue sea,+1\ngreen ink,=1+1\n"
    status, out, err = run(
        "classify",
        "t.csv",
        "n.txt",
        "--label-column",
        "kind",
        "--measure",
        "euclidean",
        "--k",
        "1",
        t_csv=train,
        n_txt="a fox\nthe sea\nink\n",
    )
    assert (status, err) == (0, "") and rows(out) == [
        ["0", "-1", "1.0"],
        ["1", "+1", "1.0"],
        ["2", "'=1+1", "1.0"],
    ]
    assert (
        run("classify", SAMPLE, SAMPLE, "--k", "1", "-o", "out.jsonl")[1]
        == "accuracy 1.0000 on 200 labelled texts\n"
    )


def test_classify_says_what_it_could_not_judge(run):
    files = {"t_tsv": "0\tfox\n1\tred hen\n1\tblue sea\n", "n_tsv": "1.0\tzyzzyva\n"}
    _, out, err = run("classify", "t.tsv", "n.tsv", "--measure", "euclidean", **files)
    assert rows(out) == [["0", "1", "0.6667"]]
    assert "1 texts have no term" in err and "no accuracy" in err
