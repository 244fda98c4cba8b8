/* The assertions of a build with SIMEXT_CHECKED: no bound is below its row's exact key. */
#include "search/pair_score.h"
#include "search/pruning.h"

#ifdef SIMEXT_CHECKED
#include <assert.h>

int64_t n_rows_bounded, n_rows_rescored;

static uint16_t sum_in_postings(const bounds_work *bounds, int32_t position) {
    uint32_t sum = 0;
    for (int64_t i = 0; i < bounds->n_postings; i++) {
        if ((int32_t)(bounds->gathered[i] & 0xffff) == position) sum += bounds->gathered[i] >> 16;
    }
    return (uint16_t)sum;
}

void check_bounds(const pruner *work, bool in_postings) {
    const quantized_lists *lists = work->now.lists;
    const row *x = work->now.x;
    double *spare = work->exact.spare;
    const int64_t n = work->now.rows->longest;
    const pair_scorer exact = {work->scoring, spare, spare + n, spare + 2 * n};
    for (int32_t position = 0; position < lists->width * lists->depth; position++) {
        const int32_t group = position % lists->width, number = lists->headers[position].number;
        if (number < 0) continue;
        double sums[2], bound;
        for (int l = 0; l < lists->n_layers; l++) {
            const layer_sums *layer = &work->bounds.layers[l];
            uint16_t sum =
                in_postings ? sum_in_postings(&work->bounds, position) : layer->sums[position];
            work->scoring->kernels->scale_sums(&sum, 1, layer->offset, layer->unit,
                                               lists->layers[l].scales + group, sums + l);
        }
        bound_scores(work->scoring, 1, (double *[]){sums, sums + lists->n_layers - 1}, x->sizes,
                     lists->group_major + group, lists->group_minor + group, &bound);
        const row y = segment_row(work->now.rows, number);
        assert(bound >= pair_key(&exact, x, &y));
        assert(in_postings || work->group_keys[group] >= bound);
    }
}
#endif
