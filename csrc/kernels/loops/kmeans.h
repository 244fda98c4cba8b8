/* The loops of kernels/kmeans.h. Part of loops.h. */
#include "kernels/kmeans.h"

INLINE void table_lanes(const double *restrict table, int64_t width, const row *x, const int lanes,
                        double *restrict sums) {
    double held[4][DOUBLE_LANES] = {{0}};
    for (int32_t j = 0; j < x->n; j++)
        add_lanes(SUM_PRODUCT, x->values[j], table + x->columns[j] * width, lanes, held);
    memcpy(sums, held, (size_t)lanes * sizeof *sums);
}

static void table_sums(const double *table, int32_t width, const row *x, double *sums) {
#define STEP(first, lanes) table_lanes(table + first, width, x, lanes, sums + first)
    IN_REGISTERS(width, STEP);
#undef STEP
}

static const struct kmeans_kernels kmeans_loops = {table_sums};
