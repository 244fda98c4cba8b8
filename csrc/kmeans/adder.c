/* The second half of a k-means pass: adding up groups of rows. */
#include "kmeans/adder.h"

#include "base/ordering.h"

adder adder_for(const simext_index *index, arena *memory) {
    adder work = {index, .width = (int32_t)index->n_columns};
    work.totals = TAKE_ZEROS(memory, double, work.width);
    work.used = TAKE_ZEROS(memory, uint64_t, work.width / 64 + 1);
    work.columns = TAKE(memory, int32_t, work.width);
    work.sums = TAKE(memory, double, work.width);
    return work;
}

void add_rows(const adder *work, const int64_t *rows, int64_t n_rows, const double *weights,
              double sign) {
    double *restrict totals = work->totals;
    uint64_t *restrict used = work->used;
    for (int64_t i = 0; i < n_rows; i++) {
        const row one = index_row(work->index, rows[i]),
                  later = index_row(work->index, rows[MIN(i + 2, n_rows - 1)]);
        prefetch_span(later.columns, 256);
        prefetch_span(later.values, 512);
        const double weight = sign * weights[rows[i]];
        for (int32_t j = 0; j < one.n; j++) {
            uint32_t column = (uint32_t)one.columns[j];
            totals[column] += weight * one.values[j];
            used[column / 64] |= (uint64_t)1 << column % 64;
        }
    }
}

int64_t collect_sums(const adder *work) {
    double *restrict totals = work->totals;
    uint64_t *restrict used = work->used;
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
static void keep_heaviest(const adder *work, int64_t n, int64_t max_terms, double *spare) {
    for (int64_t i = 0; i < n; i++) spare[i] = fabs(work->sums[i]);
    double least = kth_highest(spare, n, max_terms);
    int64_t ties = max_terms, kept = 0;
    for (int64_t i = 0; i < n; i++) ties -= spare[i] > least;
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

/* Sums start afresh each pass. Subtracting the rows that left would leave rounding residue, which
 * presence measures would count as terms. */
simext_status simext_sum_rows(const simext_index *index, const int64_t *rows, const int64_t *starts,
                              int64_t n_groups, const double *weights, int64_t max_terms,
                              int64_t capacity, int64_t *indptr, int32_t *columns, double *sums) {
    if (!index || !rows || !starts || !weights || max_terms < 1 || !indptr || !columns || !sums ||
        !are_groups(index, rows, starts, n_groups))
        return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    adder work = adder_for(index, &memory);
    double *spare = TAKE(&memory, double, work.width);
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    indptr[0] = 0;
    for (int64_t g = 0; !status && g < n_groups; g++) {
        add_rows(&work, rows + starts[g], starts[g + 1] - starts[g], weights, 1);
        int64_t n = collect_sums(&work);
        if (n > max_terms) keep_heaviest(&work, n, max_terms, spare);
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
