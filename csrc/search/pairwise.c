/* The calls that score every pair they are given. */
#include "search/exhaustive.h"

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

/* Lines up the values of the shared terms, in column order, and counts them. */
static int32_t align_shared(const row *x, const row *y, double *xs, double *ys) {
    int32_t n = 0;
    for (int32_t i = 0, j = 0; i < x->n && j < y->n;) {
        int32_t left = x->columns[i], right = y->columns[j];
        xs[n] = x->values[i];
        ys[n] = y->indexed[j];
        n += left == right;
        i += left <= right;
        j += left >= right;
    }
    return n;
}

/* The evaluation that every other path must equal to the bit. */
static double score_pair(const scorer *scoring, sum_kind kind, const row *x, const row *y,
                         double *const spare[3]) {
    bool same = x->columns == y->columns && x->n == y->n;
    const double *xs = same ? x->values : spare[0], *ys = same ? y->indexed : spare[1];
    int32_t n = same ? x->n : align_shared(x, y, spare[0], spare[1]);
    if (kind) return scoring->kernels->pair_sum(kind, xs, ys, n, spare[2]);
    double sums[2], key;
    for (int i = 0; i < scoring->n_sums; i++) {
        sums[i] = scoring->kernels->pair_sum(scoring->entry->sums[i], xs, ys, n, spare[2]);
    }
    finish(scoring, 1, (double *[]){sums, sums + 1}, x->sizes, &y->sizes.major, &y->sizes.minor,
           &key);
    return scoring->sign * stabilize_key(scoring, key, x, y);
}

static simext_status fill_diagonal(const simext_index *index, const simext_queries *queries,
                                   sum_kind kind, double *scores) {
    const simext_index *source;
    TRY(open_queries(index, queries, &source));
    if (!scores || queries->end > index->n_rows) return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    double *spare[3];
    for (int i = 0; i < 3; i++)
        spare[i] = TAKE(&memory, double, MIN(source->longest, index->longest));
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    for (int64_t q = queries->begin; !status && q < queries->end; q++) {
        row x = index_row(source, q), y = index_row(index, q);
        scores[q - queries->begin] = score_pair(&index->scoring, kind, &x, &y, spare);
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
