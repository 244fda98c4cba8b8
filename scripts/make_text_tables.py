"""Writes a table in simext/text/data: make_text_tables.py english | stopwords | unicode.

The first two need NLTK's wordnet and stopwords data, and the last Python 3.11. Saved indexes and
models cut their queries by these tables, so a change to one is a new VERSION in
simext/text/_analyzer.py.
"""

import sys
import unicodedata
import zipfile
from collections import defaultdict
from pathlib import Path

from nltk.corpus import stopwords, wordnet

from simext.text._characters import HAN_PLANES, kinds_in_this_python
from simext.text._lexicon import language_stop_words

TARGET = Path(__file__).parent.parent / "simext" / "text" / "data"


def forms(parts_of_speech):
    """Every single word that WordNet's rules and exception lists lead back to an entry."""
    found = set()
    for pos in parts_of_speech:
        name = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}[pos]
        with wordnet.open(f"{name}.exc") as exceptions:
            found.update(line.split()[0] for line in exceptions)
        for base in wordnet.all_lemma_names(pos):
            found.add(base)
            for ending, base_ending in wordnet.MORPHOLOGICAL_SUBSTITUTIONS[pos]:
                if base.endswith(base_ending):
                    found.add(base.removesuffix(base_ending) + ending)
    return sorted(word for word in found if word.isalpha())


def lemma(word, stop_words):
    """NLTK's lemmatizer takes the shortest candidate, and so gives "dos", "wa" and "u"."""
    candidates = wordnet._morphy(word, "n")
    # Two-letter nouns are mostly symbols and abbreviations; "oxen" has no other reading.
    candidates = [base for base in candidates if len(base) > 2] or candidates * (len(word) > 3)
    if word in stop_words or not candidates:
        return word
    shortest = min(candidates, key=len)

    def uses(base):
        return sum(entry.count() for entry in wordnet.lemmas(base, "n"))

    if shortest != word and uses(shortest) == 0:
        return max(candidates, key=lambda base: (uses(base), -len(base)))
    return shortest


def synonym(word):
    senses = wordnet.synsets(word)
    return min(name.lower() for name in senses[0].lemma_names()) if senses else word


def grouped(words, change):
    groups = defaultdict(list)
    for word in words:
        if (target := change(word)) != word:
            groups[target].append(word)
    return [" ".join([target, *groups[target]]) for target in sorted(groups)]


def english():
    (TARGET / "WORDNET-LICENSE").write_text(wordnet.license())
    stop_words = language_stop_words("english")
    return {
        "lemma.txt": grouped(forms("n"), lambda word: lemma(word, stop_words)),
        "synonym.txt": grouped(forms("nvar"), synonym),
    }


def stop_word_lists():
    return {name: list(map(str.strip, stopwords.words(name))) for name in stopwords.fileids()}


def unicode():
    assert unicodedata.unidata_version == "14.0.0"
    return {"kinds.txt": [kinds_in_this_python(HAN_PLANES[0]).decode()]}


def main(table):
    members = {"english": english, "stopwords": stop_word_lists, "unicode": unicode}[table]()
    with zipfile.ZipFile(TARGET / f"{table}.zip", "w") as archive:
        for name, lines in members.items():
            # A bare ZipInfo has a fixed date, so the same data gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), "\n".join(lines), zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main(*sys.argv[1:])
