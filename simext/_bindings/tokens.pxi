# Bindings to csrc/text/tokens.h.

cdef extern from "text/tokens.h" nogil:
    enum:
        CHAR_OTHER, CHAR_SPACE, CHAR_JOINER, CHAR_WORD, CHAR_SPOILER, CHAR_UNSPACED, MAX_TEXT_BYTES
    ctypedef enum cut_kind:
        CUT_WORDS, CUT_GIVEN, CUT_CHARS, CUT_WORD_CHARS
    ctypedef struct dictionary:
        int32_t count
        char *bytes
        int64_t *starts
    ctypedef struct cut_rules:
        cut_kind kind
        const uint8_t *classes
        int32_t n_classes, shortest, longest
        bint lowercase, in_sequence
    ctypedef struct token_counts:
        dictionary tokens
        int64_t *indptr
        int32_t *ids
        int64_t n_stored
    simext_status dictionary_merge(dictionary *, const dictionary *, int32_t *ids)
    void dictionary_heads(const dictionary *, uint64_t *heads)
    void dictionary_free(dictionary *)
    simext_status count_tokens(
        const cut_rules *, const char *, const int64_t *, int64_t, const int32_t *, token_counts *)
    void token_counts_free(token_counts *)
    simext_status count_terms(
        const token_counts *, int64_t, const int32_t *, int64_t, int64_t *, int32_t *, double *)

TEXT_LIMIT = MAX_TEXT_BYTES
CLASSES = {
    "other": CHAR_OTHER,
    "space": CHAR_SPACE,
    "joiner": CHAR_JOINER,
    "word": CHAR_WORD,
    "spoiler": CHAR_SPOILER,
    "unspaced": CHAR_UNSPACED,
}
CUTS = {"words": CUT_WORDS, "given": CUT_GIVEN, "chars": CUT_CHARS, "word_chars": CUT_WORD_CHARS}


cdef class TokenCounts:
    cdef token_counts counts
    cdef readonly int64_t n_texts

    def __cinit__(self, bytes texts, offsets, cut_kind kind, classes, sizes, bint lowercase,
                  bint in_sequence, cancel):
        cdef cut_rules rules = cut_rules(
            kind, <uint8_t *>address(classes), len(classes), sizes[0], sizes[1], lowercase,
            in_sequence)
        cdef const char *start = texts
        cdef const int64_t *ends = <int64_t *>address(offsets)
        cdef const int32_t *flag = <int32_t *>address(cancel)
        self.n_texts = len(offsets) - 1
        with nogil:
            status = count_tokens(&rules, start, ends, self.n_texts, flag, &self.counts)
        check(status)

    def __dealloc__(self):
        token_counts_free(&self.counts)

    def sequences(self):
        """(indptr, ids)"""
        return (
            copy_out(self.counts.indptr, self.n_texts + 1, np.int64),
            copy_out(self.counts.ids, self.counts.n_stored, np.int32),
        )

    def terms(self, columns, int64_t n_columns):
        indptr = np.empty(self.n_texts + 1, np.int64)
        indices, values = np.empty(self.counts.n_stored, np.int32), np.empty(self.counts.n_stored)
        cdef void *given[4]
        given[:] = [address(columns), address(indptr), address(indices), address(values)]
        with nogil:
            status = count_terms(&self.counts, self.n_texts, <int32_t *>given[0], n_columns,
                                 <int64_t *>given[1], <int32_t *>given[2], <double *>given[3])
        check(status)
        return indptr, indices[:indptr[self.n_texts]], values[:indptr[self.n_texts]]


cdef class Dictionary:
    cdef dictionary known

    def __dealloc__(self):
        dictionary_free(&self.known)

    def take_tokens(self, TokenCounts batch not None):
        """Moves the batch's tokens here, and returns the numbers that they have here."""
        ids = np.empty(batch.counts.tokens.count, np.int32)
        cdef int32_t *out = <int32_t *>address(ids)
        with nogil:
            status = dictionary_merge(&self.known, &batch.counts.tokens, out)
            dictionary_free(&batch.counts.tokens)
        check(status)
        return ids

    def tokens(self):
        if self.known.count == 0:
            return []
        return self.known.bytes[:self.known.starts[self.known.count] - 1].decode().split("\0")

    def heads(self):
        """Numbers that are in the order of the tokens' first 8 bytes."""
        heads = np.empty(self.known.count, ">u8")
        dictionary_heads(&self.known, <uint64_t *>address(heads))
        return heads
