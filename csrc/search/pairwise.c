/* The calls that score every pair they are given. */
#include "search/exhaustive.h"
#include "search/pair_score.h"

/* Scores where `kind` is SUM_NONE, and otherwise that one sum. */
static simext_status fill_table(const simext_index *index, const simext_queries *queries,
                                sum_kind kind, double *table) {
    const simext_index *source;
    TRY(open_queries(index, queries, &source));
    if (!table) return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    accumulators work;
    accumulators_init(&work, index, source->longest, &memory);
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    const double *found = kind ? work.sums[0] : work.keys, sign = kind ? 1 : index->scoring.sign;
    for (int64_t s = 0; s < index->n_segments; s++) {
        segment *rows = index->segments[s];
        for (int64_t q = queries->begin; !status && q < queries->end; q++) {
            row x = index_row(source, q);
            status =
                kind ? sum_all_rows(&work, rows, &x, &kind, 1) : score_all_rows(&work, rows, &x);
            double *line = table + (q - queries->begin) * index->n_rows + index->firsts[s];
            for (int32_t i = 0, n = status ? 0 : rows->n_rows; i < n; i++)
                line[i] = sign * found[i];
            if (is_raised(queries->cancel)) status = SIMEXT_CANCELLED;
        }
    }
    arena_free(&memory);
    return status;
}

simext_status simext_pairwise(const simext_index *index, const simext_queries *queries,
                              double *scores) {
    return fill_table(index, queries, SUM_NONE, scores);
}

simext_status simext_pairwise_sums(const simext_index *index, const simext_queries *queries,
                                   simext_sum sum, double *sums) {
    if ((unsigned)sum > SIMEXT_SUM_Y) return SIMEXT_BAD_ARGUMENT;
    return fill_table(index, queries, (sum_kind)(SUM_COUNT + (int)sum), sums);
}

static simext_status fill_diagonal(const simext_index *index, const simext_queries *queries,
                                   sum_kind kind, double *scores) {
    const simext_index *source;
    TRY(open_queries(index, queries, &source));
    if (!scores || queries->end > index->n_rows) return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    const pair_scorer exact = pair_scorer_for(index, source, &memory);
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    for (int64_t q = queries->begin; !status && q < queries->end; q++) {
        row x = index_row(source, q), y = index_row(index, q);
        scores[q - queries->begin] = kind ? pair_total(&exact, kind, &x, &y)
                                          : index->scoring.sign * pair_key(&exact, &x, &y);
        if (is_raised(queries->cancel)) status = SIMEXT_CANCELLED;
    }
    arena_free(&memory);
    return status;
}

simext_status simext_paired(const simext_index *index, const simext_queries *queries,
                            double *scores) {
    return fill_diagonal(index, queries, SUM_NONE, scores);
}

simext_status simext_paired_sums(const simext_index *index, const simext_queries *queries,
                                 simext_sum sum, double *sums) {
    if ((unsigned)sum > SIMEXT_SUM_Y) return SIMEXT_BAD_ARGUMENT;
    return fill_diagonal(index, queries, (sum_kind)(SUM_COUNT + (int)sum), sums);
}
