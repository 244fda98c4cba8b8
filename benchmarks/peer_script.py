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
    stop_words=None if job == "similar" else "english", sublinear_tf=True, dtype=np.float32
)
X, out = vectorizer.fit_transform(texts), csv.writer(sys.stdout)

if job == "cluster":
    from sklearn.cluster import KMeans

    out.writerows(zip(ids, KMeans(20, random_state=0).fit_predict(X), strict=True))
else:
    from sp_matmul_rs import sp_matmul_topn

    queries, k = (X, 11) if job == "similar" else (vectorizer.transform(texts), 30)
    found = sp_matmul_topn(queries, X.T.tocsr(), k, threshold=0, sort=True, n_threads=2).tocoo()
    if job == "similar":
        out.writerows(
            (ids[i], ids[j], score)
            for i, j, score in zip(found.row, found.col, found.data, strict=True)
            if i != j
        )
    else:
        classes, codes = np.unique(labels, return_inverse=True)
        out.writerows(
            zip(ids, classes[(found @ np.eye(len(classes))[codes]).argmax(axis=1)], strict=True)
        )
