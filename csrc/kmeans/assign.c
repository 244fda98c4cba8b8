/* The two halves of a k-means pass. */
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

typedef struct {
    int32_t width;
    double *totals; /* by column; all 0 between groups */
    uint64_t *used; /* a bit for each column */
    int32_t *columns;
    double *sums, *spare;
} adder;

/* Sums start afresh each pass. Subtracting the rows that left would leave rounding residue, which
 * presence measures would count as terms. Returns how many of work->columns and sums it filled. */
static int64_t add_rows(const adder *work, const simext_index *index, const int64_t *rows,
                        int64_t n_rows, const double *weights) {
    double *restrict totals = work->totals;
    uint64_t *restrict used = work->used;
    for (int64_t i = 0; i < n_rows; i++) {
        const row one = index_row(index, rows[i]),
                  later = index_row(index, rows[MIN(i + 2, n_rows - 1)]);
        prefetch_span(later.columns, 256);
        prefetch_span(later.values, 512);
        const double weight = weights[rows[i]];
        for (int32_t j = 0; j < one.n; j++) {
            uint32_t column = (uint32_t)one.columns[j];
            totals[column] += weight * one.values[j];
            used[column / 64] |= (uint64_t)1 << column % 64;
        }
    }
    int64_t n = 0;
    for (int32_t word = 0; word <= work->width / 64; used[word++] = 0) {
        for (uint64_t bits = used[word]; bits; bits &= bits - 1) {
            int32_t column = work->columns[n] = 64 * word + lowest_bit(bits);
            work->sums[n] = totals[column];
            n += fabs(totals[column]) > 0;
            totals[column] = 0;
        }
    }
    return n;
}

/* Keeps the max_terms sums of largest magnitude; of those that tie, the lowest columns. */
static void keep_heaviest(const adder *work, int64_t n, int64_t max_terms) {
    for (int64_t i = 0; i < n; i++) work->spare[i] = fabs(work->sums[i]);
    double least = kth_highest(work->spare, n, max_terms);
    int64_t ties = max_terms, kept = 0;
    for (int64_t i = 0; i < n; i++) ties -= work->spare[i] > least;
    for (int64_t i = 0; i < n; i++) {
        double size = fabs(work->sums[i]);
        if (size < least || (size == least && ties-- <= 0)) continue;
        work->columns[kept] = work->columns[i];
        work->sums[kept++] = work->sums[i];
    }
}

static bool are_groups(const simext_index *index, const int64_t *rows, const int64_t *starts,
                       int64_t n_groups) {
    for (int64_t g = 0; g < n_groups; g++) {
        if (starts[g] < 0 || starts[g] > starts[g + 1]) return false;
        for (int64_t i = starts[g]; i < starts[g + 1]; i++) {
            if (rows[i] < 0 || rows[i] >= index->n_rows) return false;
        }
    }
    return n_groups >= 0;
}

simext_status simext_sum_rows(const simext_index *index, const int64_t *rows, const int64_t *starts,
                              int64_t n_groups, const double *weights, int64_t max_terms,
                              int64_t capacity, int64_t *indptr, int32_t *columns, double *sums) {
    if (!index || !rows || !starts || !weights || max_terms < 1 || !indptr || !columns || !sums ||
        !are_groups(index, rows, starts, n_groups))
        return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    adder work = {.width = (int32_t)index->n_columns};
    work.totals = TAKE_ZEROS(&memory, double, work.width);
    work.used = TAKE_ZEROS(&memory, uint64_t, work.width / 64 + 1);
    work.columns = TAKE(&memory, int32_t, work.width);
    work.sums = TAKE(&memory, double, work.width);
    work.spare = TAKE(&memory, double, work.width);
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    indptr[0] = 0;
    for (int64_t g = 0; !status && g < n_groups; g++) {
        int64_t n = add_rows(&work, index, rows + starts[g], starts[g + 1] - starts[g], weights);
        if (n > max_terms) keep_heaviest(&work, n, max_terms);
        n = MIN(n, max_terms);
        indptr[g + 1] = indptr[g] + n;
        if (indptr[g + 1] > capacity) {
            status = SIMEXT_BAD_ARGUMENT;
            break;
        }
        memcpy(columns + indptr[g], work.columns, (size_t)n * sizeof *columns);
        memcpy(sums + indptr[g], work.sums, (size_t)n * sizeof *sums);
    }
    arena_free(&memory);
    return status;
}
