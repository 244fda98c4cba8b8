/* Searching one segment through its quantized_lists: choosing, by their bounds, the rows to score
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
    int64_t budget; /* the cycles that the exact_lists would take */
    uint16_t highest[2][MAX_GROUPS], levels[2][MAX_GROUPS], second[2][MAX_GROUPS];
    double group_keys[MAX_GROUPS], scaled[2][MAX_GROUPS];
    int32_t groups[MAX_GROUPS], passing[MAX_GROUPS];
    shortlist listed;
} pruner;

/* NULL if memory runs out. */
pruner *pruner_create(const simext_index *index, int32_t longest_x, arena *memory);

/* `share` is for skip_common_terms. Returns false if it gave up because too many rows tie; those
 * in work->exact.scored are then done. */
bool prune_segment(pruner *work, visit now, double share);

#endif
