/* Scoring one pair by a merge of its rows. */
#include "search/pair_score.h"

pair_scorer pair_scorer_for(const simext_index *index, const simext_index *source, arena *memory) {
    int64_t n = MIN(source->longest, index->longest);
    double *values = TAKE(memory, double, 3 * n);
    return values ? (pair_scorer){&index->scoring, values, values + n, values + 2 * n}
                  : (pair_scorer){0};
}

/* Takes the given sums over the shared terms, in column order. */
static void add_up(const pair_scorer *work, const sum_kind *kinds, int n_kinds, const row *x,
                   const row *y, double *sums) {
    const bool same = x->columns == y->columns && x->n == y->n;
    int32_t n = same ? x->n : 0;
    for (int32_t i = n, j = 0; i < x->n && j < y->n;) {
        int32_t left = x->columns[i], right = y->columns[j];
        work->xs[n] = x->values[i];
        work->ys[n] = y->indexed[j];
        n += left == right;
        i += left <= right;
        j += left >= right;
    }
    for (int i = 0; i < n_kinds; i++) {
        sums[i] = work->scoring->kernels->pair_sum(kinds[i], same ? x->values : work->xs,
                                                   same ? y->indexed : work->ys, n, work->spare);
    }
}

double pair_key(const pair_scorer *work, const row *x, const row *y) {
    const scorer *scoring = work->scoring;
    double sums[2], key;
    add_up(work, scoring->entry->sums, scoring->n_sums, x, y, sums);
    finish(scoring, 1, (double *[]){sums, sums + 1}, x->sizes, &y->sizes.major, &y->sizes.minor,
           &key);
    return stabilize_key(scoring, key, x, y);
}

double pair_total(const pair_scorer *work, sum_kind kind, const row *x, const row *y) {
    double sum;
    add_up(work, &kind, 1, x, y, &sum);
    return sum;
}
