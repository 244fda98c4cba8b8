/* The two halves of a k-means pass. */
#include "ordering.h"
#include "panel.h"

simext_status simext_assign(const simext_index *centres, const simext_queries *queries,
                            int64_t *labels, double *scores) {
    const simext_index *source;
    TRY(open_queries(centres, queries, &source));
    if (!labels || !scores || centres->n_rows == 0) return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    panel_work work;
    panel_work_init(&work, centres, source->longest, &memory);
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    for (int64_t q = queries->begin; !status && q < queries->end; q++) {
        row x = index_row(source, q);
        hit best = {-INFINITY, 0};
        for (int64_t s = 0; s < centres->n_segments; s++) {
            if ((status = panel_score(&work, centres->segments[s], &x)) != SIMEXT_OK) break;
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

/* Keeps the max_terms columns of largest magnitude, the lowest of those that tie. */
static int64_t keep_heaviest(int32_t *columns, int64_t n, const double *totals, int64_t max_terms,
                             double *spare) {
    if (n <= max_terms) return n;
    for (int64_t i = 0; i < n; i++) spare[i] = fabs(totals[columns[i]]);
    double least = kth_highest(spare, n, max_terms);
    int64_t ties = max_terms, kept = 0;
    for (int64_t i = 0; i < n; i++) ties -= spare[i] > least;
    for (int64_t i = 0; i < n; i++) {
        double size = fabs(totals[columns[i]]);
        if (size > least || (size == least && ties-- > 0)) columns[kept++] = columns[i];
    }
    return kept;
}

/* Sums start afresh each pass. Subtracting the rows that left would leave rounding residue, which
 * presence measures would count as terms. */
simext_status simext_sum_rows(const simext_index *index, const int64_t *rows, int64_t n_rows,
                              const double *weights, int64_t max_terms, int32_t *columns,
                              double *sums, double *presence, int64_t *n_terms) {
    if (!index || !rows || n_rows < 0 || !weights || max_terms < 1 || !columns || !sums || !n_terms)
        return SIMEXT_BAD_ARGUMENT;
    for (int64_t i = 0; i < n_rows; i++) {
        if (rows[i] < 0 || rows[i] >= index->n_rows) return SIMEXT_BAD_ARGUMENT;
    }
    arena memory = {0};
    int64_t width = index->n_columns;
    double *totals = TAKE_ZEROS(&memory, double, width);
    double *present = TAKE_ZEROS(&memory, double, presence ? width : 0);
    int32_t *used = TAKE(&memory, int32_t, width);
    double *spare = TAKE(&memory, double, max_terms < width ? width : 0);
    if (memory.failed) {
        arena_free(&memory);
        return SIMEXT_NO_MEMORY;
    }
    for (int64_t i = 0; i < n_rows; i++) {
        row member = index_row(index, rows[i]);
        double weight = weights[rows[i]];
        for (int32_t j = 0; j < member.n; j++)
            totals[member.columns[j]] += weight * member.values[j];
        for (int32_t j = 0; presence && j < member.n; j++) present[member.columns[j]] += weight;
    }
    int64_t n = 0;
    for (int32_t column = 0; column < width; column++) {
        used[n] = column;
        n += totals[column] != 0;
    }
    *n_terms = n = keep_heaviest(used, n, totals, max_terms, spare);
    for (int64_t i = 0; i < n; i++) {
        columns[i] = used[i];
        sums[i] = totals[used[i]];
        if (presence) presence[i] = present[used[i]];
    }
    arena_free(&memory);
    return SIMEXT_OK;
}
