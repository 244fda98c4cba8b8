"""What a user would write in place of a simext command. Usage: JOB FILE.jsonl[.gz]"""

import csv
import gzip
import json
import sys

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

job, path = sys.argv[1:]
with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
    records = [json.loads(line) for line in file]
ids, texts, labels = ([record[key] for record in records] for key in ("id", "text", "label"))
vectorizer = TfidfVectorizer(
    stop_words="english" if job == "cluster" else None, sublinear_tf=True, dtype=np.float32
)
X, out = vectorizer.fit_transform(texts), csv.writer(sys.stdout)

if job == "cluster":
    from sklearn.cluster import KMeans

    out.writerows(zip(ids, KMeans(20, random_state=0).fit_predict(X), strict=True))
elif job == "classify":
    from sklearn.svm import LinearSVC

    predicted = LinearSVC().fit(X, labels).predict(vectorizer.transform(texts))
    out.writerows(zip(ids, predicted, strict=True))
else:
    from sp_matmul_rs import sp_matmul_topn

    found = sp_matmul_topn(X, X.T.tocsr(), 11, threshold=0, sort=True, n_threads=2).tocoo()
    pairs = zip(found.row, found.col, found.data, strict=True)
    out.writerows((ids[i], ids[j], score) for i, j, score in pairs if i != j)
