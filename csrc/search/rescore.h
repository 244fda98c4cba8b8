/* Exact scores for the rows that pruning lets through. */
#ifndef SIMEXT_RESCORE_H
#define SIMEXT_RESCORE_H

#include "search/bounds.h"
#include "search/collector.h"

enum { BATCH = 16 };

/* One query's visit to one segment. */
typedef struct {
    const segment *rows;
    const quantized_lists *lists;
    int64_t first; /* the number of the segment's first row */
    const row *x;
    collector *found;
} visit;

typedef struct {
    const scorer *scoring;
    const int32_t *x_slots;
    uint16_t *places; /* by slot: 1 + the term's place in the query, or 0 */
    double *x_values; /* 0, then the query's values */
    double *spare;
    bool loaded;
    /* Rows wait here while memory fetches them. */
    const row_header *waiting[BATCH];
    int n_waiting;
    uint16_t *scored; /* the rows done in this visit */
    int32_t n_scored;
    int64_t cycles; /* spent on them, roughly */
} rescorer;

/* x_slots will hold the slots of each query's terms. */
void rescorer_init(rescorer *work, const simext_index *index, int32_t longest_x,
                   const int32_t *x_slots, arena *memory);
void score_waiting(rescorer *work, const visit *now);
/* Call at the end of each visit. */
void unload_query(rescorer *work, const visit *now);

INLINE void consider(rescorer *work, const visit *now, const row_header *header, double bound) {
    if (!is_wanted(now->found, (hit){bound, now->first + header->number})) return;
    enum { PREFETCHED_TERMS = 256 }; /* by then the processor has seen where the reads are going */
    size_t n = MIN(header->n, PREFETCHED_TERMS);
    prefetch_span(now->lists->slots + header->start, n * sizeof(int32_t));
    prefetch_span(now->rows->indexed + header->start, n * sizeof(double));
    work->waiting[work->n_waiting] = header;
    if (++work->n_waiting == BATCH) score_waiting(work, now);
}

#endif
