# Bindings to csrc/text.

from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdlib cimport free
from libc.string cimport memset

cdef extern from "text/tokens.h" nogil:
    enum:
        CHAR_OTHER, CHAR_SPACE, CHAR_JOINER, CHAR_WORD, CHAR_SPOILER, CHAR_UNSPACED, CHAR_EMOJI
        MAX_TEXT_BYTES
    ctypedef enum cut_kind:
        CUT_WORDS, CUT_GIVEN, CUT_CHARS, CUT_WORD_CHARS
    ctypedef struct dictionary:
        int32_t count
        char *bytes
        int64_t *starts
    ctypedef struct term_bytes:
        const char *start
        int64_t length
        int32_t number
    ctypedef struct cut_rules:
        cut_kind kind
        const uint8_t *classes
        int32_t n_classes, shortest, longest
        bint lowercase, in_sequence, signs
    ctypedef struct token_counts:
        dictionary tokens
        int64_t *indptr
        int32_t *ids
        int32_t *counts
        int64_t n_stored
    ctypedef struct token_rows:
        int64_t n_rows
        const int64_t *indptr
        const int32_t *ids
        const int32_t *counts
    simext_status dictionary_merge(dictionary *, const dictionary *, int32_t *ids)
    simext_status c_sort_terms "sort_terms" (const term_bytes *, int32_t, int32_t *)
    void dictionary_free(dictionary *)
    simext_status count_tokens(
        const cut_rules *, const char *, const int64_t *, int64_t, const int32_t *, token_counts *)
    void token_counts_free(token_counts *)
    simext_status c_count_terms "count_terms" (
        const token_rows *, const int32_t *, int64_t, int64_t *, int32_t *, double *)

cdef extern from "text/grams.h" nogil:
    enum:
        LONGEST_GRAM
    ctypedef struct gram_job:
        const int32_t *sequence
        int64_t length
        const int64_t *starts
        int32_t n_words, shortest, longest
        bint keep_short
        int32_t *numbers
    ctypedef struct gram_list:
        bint spelt
        int32_t *words
        int64_t count, capacity
    ctypedef struct gram_table:
        const int32_t *words
        int64_t count
        int32_t width
    void c_list_words "list_words" (const token_rows *, const int32_t *, int32_t *, int64_t *)
    simext_status c_number_grams "number_grams" (
        const gram_job *, int32_t, int32_t, const int32_t *, gram_list *)
    void c_find_grams "find_grams" (
        const gram_table *, const gram_table *, const int32_t *, int32_t *)

cdef extern from "text/copies.h" nogil:
    simext_status c_first_copies "first_copies" (
        const int64_t *, const int32_t *, const double *, int64_t, const int32_t *, int64_t *)
    void c_keep_firsts "keep_firsts" (const int64_t *, const int64_t *, int64_t, bint, uint8_t *)

TEXT_LIMIT = MAX_TEXT_BYTES
GRAM_LIMIT = LONGEST_GRAM
CLASSES = {
    "other": CHAR_OTHER,
    "space": CHAR_SPACE,
    "joiner": CHAR_JOINER,
    "word": CHAR_WORD,
    "spoiler": CHAR_SPOILER,
    "unspaced": CHAR_UNSPACED,
    "emoji": CHAR_EMOJI,
}
CUTS = {"words": CUT_WORDS, "given": CUT_GIVEN, "chars": CUT_CHARS, "word_chars": CUT_WORD_CHARS}


cdef class Dictionary:
    cdef dictionary known

    def __dealloc__(self):
        dictionary_free(&self.known)

    def merge(self, Dictionary other not None):
        """Adds the other's tokens, and returns the numbers that they have here."""
        ids = np.empty(other.known.count, np.int32)
        cdef int32_t *out = <int32_t *>address(ids)
        with nogil:
            status = dictionary_merge(&self.known, &other.known, out)
        check(status)
        return ids

    def tokens(self, int32_t begin):
        if begin >= self.known.count:
            return []
        cdef int64_t *starts = self.known.starts
        return self.known.bytes[starts[begin]:starts[self.known.count] - 1].decode().split("\0")


def sort_terms(list terms):
    """Each term's place among the distinct ones in order, or -1 for ""."""
    cdef int32_t i, n = len(terms)
    cdef Py_ssize_t length
    room, places = np.empty(n * sizeof(term_bytes), np.uint8), np.empty(n, np.int32)
    cdef term_bytes *spelt = <term_bytes *>address(room)
    cdef int32_t *out = <int32_t *>address(places)
    for i in range(n):
        spelt[i].start = PyUnicode_AsUTF8AndSize(terms[i], &length)
        spelt[i].length, spelt[i].number = length, i
    with nogil:
        status = c_sort_terms(spelt, n, out)
    check(status)
    return places


def pack(list texts, fold):
    """(UTF-8, offsets). Texts that are not ASCII, or have a terminal's codes, go through `fold`."""
    cdef Py_ssize_t i, length
    cdef list pieces = texts[:]
    offsets = np.zeros(len(pieces) + 1, np.int64)
    cdef int64_t *ends = <int64_t *>address(offsets)
    for i in range(len(pieces)):
        if not pieces[i].isascii() or "\x1b" in pieces[i]:
            pieces[i] = fold(pieces[i]).encode("utf-8", "replace")
        ends[i + 1] = ends[i] + len(pieces[i])
    data = bytearray(ends[len(pieces)])
    cdef char *out = <char *>address(data)
    cdef const char *start
    for i in range(len(pieces)):
        if type(pieces[i]) is bytes:
            start, length = <bytes>pieces[i], ends[i + 1] - ends[i]
        else:
            start = PyUnicode_AsUTF8AndSize(pieces[i], &length)
        memcpy(out + ends[i], start, min(length, ends[i + 1] - ends[i]))
    return data, offsets


def cut(texts, offsets, cut_kind kind, classes, sizes, bint lowercase, bint in_sequence,
        bint signs, cancel):
    """(tokens, indptr, ids, counts). In sequence, the counts are None."""
    cdef cut_rules rules = cut_rules(
        kind, <uint8_t *>address(classes), len(classes), sizes[0], sizes[1], lowercase,
        in_sequence, signs)
    cdef const char *start = <char *>address(texts)
    cdef const int64_t *ends = <int64_t *>address(offsets)
    cdef const int32_t *flag = <int32_t *>address(cancel)
    cdef int64_t n_texts = len(offsets) - 1
    cdef Dictionary tokens = Dictionary()
    cdef token_counts out
    memset(&out, 0, sizeof(out))
    try:
        with nogil:
            status = count_tokens(&rules, start, ends, n_texts, flag, &out)
        check(status)
        tokens.known, out.tokens = out.tokens, tokens.known
        return (
            tokens,
            copy_out(out.indptr, n_texts + 1, np.int64),
            copy_out(out.ids, out.n_stored, np.int32),
            None if in_sequence else copy_out(out.counts, out.n_stored, np.int32),
        )
    finally:
        token_counts_free(&out)


cdef token_rows as_token_rows(indptr, ids, counts) except *:
    return token_rows(len(indptr) - 1, <int64_t *>address(indptr), <int32_t *>address(ids),
                      <int32_t *>address(counts))


def count_terms(starts, ids, counts, columns, int64_t n_columns):
    """(indptr, indices, values)"""
    cdef token_rows tokens = as_token_rows(starts, ids, counts)
    indptr = np.empty(len(starts), np.int64)
    indices, values = np.empty(len(ids), np.int32), np.empty(len(ids))
    cdef void *given[4]
    given[:] = [address(columns), address(indptr), address(indices), address(values)]
    with nogil:
        status = c_count_terms(&tokens, <int32_t *>given[0], n_columns, <int64_t *>given[1],
                               <int32_t *>given[2], <double *>given[3])
    check(status)
    return indptr, indices[:indptr[-1]], values[:indptr[-1]]


def list_words(indptr, ids, words, sequence):
    """Returns each token's occurrences."""
    cdef token_rows tokens = as_token_rows(indptr, ids, None)
    totals = np.zeros(len(words), np.int64)
    cdef void *given[3]
    given[:] = [address(words), address(sequence), address(totals)]
    with nogil:
        c_list_words(&tokens, <int32_t *>given[0], <int32_t *>given[1], <int64_t *>given[2])
    return totals


def number_grams(sequence, starts, sizes, bint keep_short, bint spelt, int32_t begin, int32_t end,
                 numbers, cancel):
    """Returns a line for each n-gram, which has its words if they are to be spelt."""
    cdef gram_job job = gram_job(
        <int32_t *>address(sequence), len(sequence), <int64_t *>address(starts), len(starts) - 1,
        sizes[0], sizes[1], keep_short, <int32_t *>address(numbers))
    cdef const int32_t *flag = <int32_t *>address(cancel)
    cdef gram_list out = gram_list(spelt, NULL, 0, 0)
    cdef int64_t width = job.longest if spelt else 0
    try:
        with nogil:
            status = c_number_grams(&job, begin, end, flag, &out)
        check(status)
        return copy_out(out.words, out.count * width, np.int32).reshape(out.count, width)
    finally:
        free(out.words)


def find_grams(known, wanted, words, places):
    cdef gram_table first = gram_table(<int32_t *>address(known), len(known), known.shape[1])
    cdef gram_table second = gram_table(<int32_t *>address(wanted), len(wanted), wanted.shape[1])
    cdef void *given[2]
    given[:] = [address(words), address(places)]
    with nogil:
        c_find_grams(&first, &second, <int32_t *>given[0], <int32_t *>given[1])


def first_copies(indptr, indices, values, cancel):
    cdef int64_t n_rows = len(indptr) - 1
    firsts = np.empty(n_rows, np.int64)
    cdef void *given[5]
    given[:] = [address(indptr), address(indices), address(values), address(cancel), address(firsts)]
    with nogil:
        status = c_first_copies(<int64_t *>given[0], <int32_t *>given[1], <double *>given[2],
                                n_rows, <int32_t *>given[3], <int64_t *>given[4])
    check(status)
    return firsts


def keep_firsts(rows, columns, int64_t n_rows, bint symmetric):
    keep = np.ones(n_rows, np.bool_)
    c_keep_firsts(<int64_t *>address(rows), <int64_t *>address(columns), len(rows), symmetric,
                  <uint8_t *>address(keep))
    return keep
