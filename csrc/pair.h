/* The score of one pair: the evaluation that every other path must equal to the bit. */
#ifndef SIMEXT_PAIR_H
#define SIMEXT_PAIR_H

#include "kernels.h"

/* Holds one query in a hash table, against which any number of rows are then scored. */
typedef struct {
    const scorer *scoring;
    row x;
    int bits;
    int32_t *table; /* 1 + a term's place in x, or 0 */
    uint32_t *filled;
    int32_t *maybe;
    double *xs, *ys, *spare;
} pair_work;

void pair_work_init(pair_work *work, const scorer *scoring, int32_t longest_x, int32_t longest_y,
                    arena *memory);
void pair_set_query(pair_work *work, const row *x);
double pair_key(pair_work *work, const row *y);
double pair_shared_sum(pair_work *work, const row *y, sum_kind kind);

/* Replaces a key that has lost digits to cancellation. */
INLINE double mend_key(const scorer *scoring, double key, const row *x, const row *y) {
    const measure_entry *entry = scoring->entry;
    if (!entry->careful) return key;
    double limit = entry->near_each ? entry->near_each * (x->sizes.b + y->sizes.b) : entry->near;
    return -key <= limit ? -entry->careful(x, y, &scoring->with) : key;
}

#endif
