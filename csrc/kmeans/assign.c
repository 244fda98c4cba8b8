/* The first half of a k-means pass: each row's closest centre, under any measure. */
#include "base/ordering.h"
#include "search/exhaustive.h"

simext_status simext_assign(const simext_index *centres, const simext_queries *queries,
                            int64_t *labels, double *scores) {
    const simext_index *source;
    TRY(open_queries(centres, queries, &source));
    if (!labels || !scores || centres->n_rows == 0) return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    accumulators work;
    accumulators_init(&work, centres, source->longest, &memory);
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    for (int64_t q = queries->begin; !status && q < queries->end; q++) {
        row x = index_row(source, q);
        hit best = {-INFINITY, 0};
        for (int64_t s = 0; s < centres->n_segments; s++) {
            if ((status = score_all_rows(&work, centres->segments[s], &x)) != SIMEXT_OK) break;
            for (int32_t i = 0; i < centres->segments[s]->n_rows; i++) {
                if (work.keys[i] > best.key) best = (hit){work.keys[i], centres->firsts[s] + i};
            }
        }
        labels[q - queries->begin] = best.row;
        scores[q - queries->begin] = centres->scoring.sign * best.key;
        if (is_raised(queries->cancel)) status = SIMEXT_CANCELLED;
    }
    arena_free(&memory);
    return status;
}
