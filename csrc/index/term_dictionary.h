/* Where each term's inverted list lies. Exact and quantized lists each have one. */
#ifndef SIMEXT_TERM_DICTIONARY_H
#define SIMEXT_TERM_DICTIONARY_H

#include "index/segment.h"

/* A list of `dense_from` rows or more is a dense column, and `start` is that column's number. */
typedef struct {
    uint32_t start, count;
} list_place;

typedef struct {
    column_map map;
    list_place *lists; /* by slot; lists[-1] is empty */
    uint32_t dense_from;
    int64_t n_dense, n_postings;
} term_dictionary;

/* Plans the lists, and gives the slot of each stored value; NULL if memory runs out. A sparse
 * list's start is left at its end: take each posting's place with --start. */
const int32_t *plan_lists(term_dictionary *terms, const segment *rows, uint32_t dense_from,
                          arena *lasting, arena *passing);

INLINE void prefetch_terms(const term_dictionary *terms, const row *x) {
    for (int32_t i = 0; !terms->map.cells && i < x->n; i++)
        PREFETCH(terms->lists + MIN(x->columns[i], terms->map.count));
}

#endif
