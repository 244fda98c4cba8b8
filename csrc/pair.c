#include "pair.h"

/* A nearly empty table turns away most of a row's terms at one look. */
static int table_bits(int32_t n) {
    int64_t wanted = (int64_t)n * (n < 4096 ? 16 : 2);
    int bits = 8;
    while (((int64_t)1 << bits) < wanted) bits++;
    return bits;
}

void pair_work_init(pair_work *work, const scorer *scoring, int32_t longest_x, int32_t longest_y,
                    arena *memory) {
    *work = (pair_work){.scoring = scoring};
    int bits = MAX(table_bits(longest_x), table_bits(MIN(longest_x, 4095)));
    work->table = TAKE_ZEROS(memory, int32_t, (int64_t)1 << bits);
    work->filled = TAKE(memory, uint32_t, longest_x);
    work->maybe = TAKE(memory, int32_t, longest_y);
    work->xs = TAKE(memory, double, MIN(longest_x, longest_y));
    work->ys = TAKE(memory, double, MIN(longest_x, longest_y));
    work->spare = TAKE(memory, double, MIN(longest_x, longest_y));
}

void pair_set_query(pair_work *work, const row *x) {
    if (work->x.columns == x->columns && work->x.n == x->n) return;
    int32_t *table = work->table;
    for (int32_t i = 0; i < work->x.n; i++) table[work->filled[i]] = 0;
    work->x = *x;
    int bits = work->bits = table_bits(x->n);
    uint32_t mask = UINT32_MAX >> (32 - bits);
    for (int32_t i = 0; i < x->n; i++) {
        uint32_t place = hash_column(x->columns[i], bits);
        while (table[place]) place = (place + 1) & mask;
        table[place] = i + 1;
        work->filled[i] = place;
    }
}

/* Lines up the values of the shared terms, in column order, and counts them. */
static int32_t align_shared(pair_work *work, const row *y) {
    const int32_t *restrict table = work->table, *restrict columns = y->columns,
                            *x_columns = work->x.columns;
    int32_t *restrict maybe = work->maybe, n_maybe = 0, n = 0;
    const int bits = work->bits;
    const uint32_t mask = UINT32_MAX >> (32 - bits);
    for (int32_t j = 0, length = y->n; j < length; j++) {
        maybe[n_maybe] = j;
        n_maybe += table[hash_column(columns[j], bits)] != 0;
    }
    for (int32_t m = 0; m < n_maybe; m++) {
        int32_t j = maybe[m];
        uint32_t place = hash_column(columns[j], bits);
        int32_t i = table[place] - 1;
        /* One test for "another column, and more to probe", which is rare and so predicted. */
        while ((x_columns[i] != columns[j]) & (table[place = (place + 1) & mask] != 0))
            i = table[place] - 1;
        work->xs[n] = work->x.values[i];
        work->ys[n] = y->indexed[j];
        n += x_columns[i] == columns[j];
    }
    return n;
}

double pair_shared_sum(pair_work *work, const row *y, sum_kind kind) {
    int32_t n = align_shared(work, y);
    return work->scoring->kernels->pair_sum(kind, work->xs, work->ys, n, work->spare);
}

double pair_key(pair_work *work, const row *y) {
    const scorer *scoring = work->scoring;
    int32_t n = align_shared(work, y);
    double sums[2], key;
    for (int i = 0; i < scoring->n_sums; i++) {
        sums[i] =
            scoring->kernels->pair_sum(scoring->entry->sums[i], work->xs, work->ys, n, work->spare);
    }
    finish(scoring, 1, (double *[]){sums, sums + 1}, work->x.sizes, &y->sizes.a, &y->sizes.b, &key);
    return mend_key(scoring, key, &work->x, y);
}
