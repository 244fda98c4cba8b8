"""What a user would write in place of simext.dedupe: MinHash of word 3-grams, and an LSH index.

As a command: minhash.py LINES CLEAN
"""

import re
import sys

THRESHOLD, HASHES, BANDS = 0.8, 128, 8


def shingles(text):
    words = re.findall(r"\w+", text.lower())
    return [" ".join(words[i : i + 3]) for i in range(len(words) - 2)] or [" ".join(words) or text]


def originals(hashes, index):
    """For each text, a kept one that the index finds for it, or -1."""
    found = []
    for position, minhash in enumerate(hashes):
        found.append(min(index.query(minhash), default=-1))
        if found[-1] < 0:
            index.insert(position, minhash)
    return found


def by_rensa(texts):
    from rensa import RMinHash, RMinHashLSH

    def hashed(text):
        minhash = RMinHash(HASHES, 0)
        minhash.update(shingles(text))
        return minhash

    return originals(map(hashed, texts), RMinHashLSH(THRESHOLD, HASHES, BANDS))


def by_datasketch(texts):
    from datasketch import MinHash, MinHashLSH

    encoded = ([one.encode() for one in shingles(text)] for text in texts)
    return originals(MinHash.generator(encoded, num_perm=HASHES), MinHashLSH(THRESHOLD, HASHES))


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        lines = file.readlines()
    with open(sys.argv[2], "w", encoding="utf-8") as file:
        file.writelines(line for line, i in zip(lines, by_rensa(lines), strict=True) if i < 0)
