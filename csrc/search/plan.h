/* The one place that chooses how a search is done. */
#ifndef SIMEXT_PLAN_H
#define SIMEXT_PLAN_H

#include "index/index.h"

/* With few rows, or where k is a large part of them, scoring all is faster than choosing. */
INLINE bool suits_pruning(const segment *rows, const scorer *scoring, int64_t k) {
    return !scoring->entry->irregular && rows->n_rows >= 256 && k <= rows->n_rows / 100;
}

#endif
