/* A segment's inverted lists in float64. Terms are added in column order, so each
 * sum has the bits that simext_paired gives. */
#ifndef SIMEXT_EXACT_LISTS_H
#define SIMEXT_EXACT_LISTS_H

#include "index/term_dictionary.h"

typedef struct {
    term_dictionary terms;
    int32_t width; /* rows, padded to whole vectors */
    double *dense, *values;
    uint16_t *rows;
    uint64_t *present; /* bit slot + 1 is set if that list is not empty; unlike them, it fits L1 */
    arena memory;
} exact_lists;

/* Builds it on first use; NULL if memory runs out. */
const exact_lists *exact_lists_of(segment *rows, const scorer *scoring);
void exact_lists_free(exact_lists *lists);

#endif
