/* Searching one segment through its quantized lists: choosing, by their bounds, the rows to score
 * exactly.
 */
#ifndef SIMEXT_PRUNING_H
#define SIMEXT_PRUNING_H

#include "search/rescore.h"

/* Rows, or groups of rows, to be bounded together. */
typedef struct {
    uint16_t sums[2][MAX_GROUPS];
    double scales[2][MAX_GROUPS], major[MAX_GROUPS], minor[MAX_GROUPS], keys[MAX_GROUPS];
    int32_t positions[MAX_GROUPS];
} shortlist;

typedef struct {
    const scorer *scoring;
    bounds_work bounds;
    rescorer exact;
    visit now;
    int64_t budget; /* the cycles that scoring every row would take */
    double slack;   /* for merge_common_terms */
    uint16_t highest[2][MAX_GROUPS], levels[2][MAX_GROUPS], second[2][MAX_GROUPS];
    double group_keys[MAX_GROUPS], scaled[2][MAX_GROUPS];
    int32_t groups[MAX_GROUPS], passing[MAX_GROUPS];
    shortlist listed;
} pruner;

/* NULL if memory runs out. */
pruner *pruner_create(const simext_index *index, int32_t longest_x, arena *memory);

/* Returns false if it gave up because too many rows tie; those in work->exact.scored are then done.
 */
bool prune_segment(pruner *work, visit now);

/* A build with SIMEXT_CHECKED scores every row in every visit, and aborts if a bound is too low. */
#ifdef SIMEXT_CHECKED
extern int64_t n_rows_bounded, n_rows_rescored; /* in all visits so far */
void check_bounds(const pruner *work, bool in_postings);
#define CHECK_BOUNDS(work, in_postings) check_bounds(work, in_postings)
#define COUNT_VISIT(work) \
    (add_shared(&n_rows_bounded, (work)->now.rows->n_rows), \
     add_shared(&n_rows_rescored, (work)->exact.n_scored))
#else
#define CHECK_BOUNDS(work, in_postings) ((void)0)
#define COUNT_VISIT(work) ((void)0)
#endif

#endif
