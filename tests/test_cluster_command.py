"""simext cluster."""

from conftest import rows


def test_cluster(run):
    status, out, err = run(
        "cluster",
        "a.tsv",
        "--k",
        "2",
        a_tsv="x\tred fox\nx\tred hen fox\ny\tblue sea\ny\tblue sky sea\n",
    )
    clusters = [row[1] for row in rows(out)]
    assert status == 0 and clusters[0] == clusters[1] != clusters[2] == clusters[3]
    assert "terms:   fox, red, hen" in err and "central: " in err and "purity 1.000" in err
