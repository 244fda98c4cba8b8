/* Numbering word n-grams exactly, without spelling them out.
 *
 * A corpus is one sequence of word numbers, with at least one NO_WORD after each text. Its places
 * are sorted by their first word, then each group of them by the next word, and so on. Every group
 * is one n-gram, and the groups come up in the n-grams' sorted order. Places with different first
 * words never meet, so threads can each take a range of first words. */
#ifndef SIMEXT_GRAMS_H
#define SIMEXT_GRAMS_H

#include "text/tokens.h"

enum { NO_WORD = -1, LONGEST_GRAM = 100 };

/* Writes a batch's words, with token t as words[t] or dropped where that is NO_WORD. Text i starts
 * at indptr[i] + i, and NO_WORD fills it out. Adds each token's occurrences to `totals`. */
void list_words(const token_rows *tokens, const int32_t *words, int32_t *sequence, int64_t *totals);

typedef struct {
    const int32_t *sequence;
    int64_t length;        /* under 2^32 */
    const int64_t *starts; /* by word, and one more: the occurrences of all lower words */
    int32_t n_words;
    int32_t shortest, longest;
    bool keep_short; /* a text of fewer than `shortest` words is one n-gram */
    int32_t
        *numbers; /* out: by place, then by size from `shortest`, the n-gram that starts there */
} gram_job;

/* Zero is an empty list that only counts. */
typedef struct {
    bool spelt;
    int32_t *words; /* if spelt: `longest` for each n-gram, filled out with NO_WORD */
    int64_t count, capacity;
} gram_list;

/* Numbers, from 0, the n-grams whose first word is from `begin` to before `end`. Where none starts,
 * `numbers` is left alone. Free out->words whatever the status. */
simext_status number_grams(const gram_job *job, int32_t begin, int32_t end,
                           const volatile int32_t *cancel, gram_list *out);

typedef struct {
    const int32_t *words;
    int64_t count;
    int32_t width;
} gram_table;

/* Each wanted n-gram's place in `known`, or -1. Both tables are sorted. Word w of `wanted` is
 * words[w] of `known`, or NO_WORD if that lacks it; the others must keep their order. */
void find_grams(const gram_table *known, const gram_table *wanted, const int32_t *words,
                int32_t *places);

#endif
