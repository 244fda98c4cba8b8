"""Reading corpora and writing records, beside what a script would do."""

import gzip
import json
import os
from functools import partial

import numpy as np
import pandas as pd
from harness import Case
from workloads import path, sentences_file

import simext
from simext._base.exports import Writer


def reading():
    """Reading a corpus, with its encoding and any HTML detected"""

    def json_lines():
        with gzip.open(path("20ng"), "rt", encoding="utf-8") as file:
            return [json.loads(line)["text"] for line in file]

    def lines():
        with open(sentences_file(), encoding="utf-8") as file:
            texts = [line.rstrip("\n") for line in file if line.strip()]
        return texts, list(map(str, range(len(texts))))

    yield Case("20NG", partial(simext.read_corpus, path("20ng")), {"json.loads": json_lines})
    yield Case("a million lines", partial(simext.read_corpus, sentences_file()), {"open": lines})


def writing(n=2_000_000):
    """Writing two million rows of id, match and score as CSV"""
    rng = np.random.default_rng(0)
    ids = np.array(list(map(str, range(n // 5))), object)
    columns = {
        "id": ids.repeat(5),
        "match": rng.choice(ids, n),
        "score": rng.random(n).round(6),
    }

    def ours():
        with open(os.devnull, "w", encoding="utf-8") as file:
            Writer(file, "csv").columns(list(columns), [list(columns.values())])

    yield Case(
        "CSV", ours, {"pandas": partial(pd.DataFrame(columns).to_csv, os.devnull, index=False)}
    )
