/* The panel: a segment's inverted lists in float64. Terms are added in column order, so each sum
 * has the bits that simext_paired gives. */
#ifndef SIMEXT_PANEL_H
#define SIMEXT_PANEL_H

#include "directory.h"

typedef struct {
    directory terms;
    int32_t width; /* rows, padded to whole vectors */
    double *dense, *values;
    uint16_t *rows;
    uint64_t *present; /* bit slot + 1 is set if that list is not empty; unlike them, it fits L1 */
    arena memory;
} panel;

/* Builds it on first use; NULL if memory runs out. */
const panel *panel_of(segment *rows, const scorer *scoring);
void panel_free(panel *lists);

typedef struct {
    const scorer *scoring;
    int32_t *slots, *places_in_x; /* of the query's terms that the panel has */
    panel_term *terms;
    double *sums[2], *keys;
    int32_t *places;
} panel_work;

void panel_work_init(panel_work *work, const simext_index *index, int32_t longest_x, arena *memory);
/* Fills work->sums, one for each of the kinds, and uses up work->keys. */
simext_status panel_sum(panel_work *work, segment *rows, const row *x, const sum_kind *kinds,
                        int n_kinds);
/* Fills work->keys. */
simext_status panel_score(panel_work *work, segment *rows, const row *x);

#endif
