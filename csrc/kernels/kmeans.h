/* The vector loops of k-means. */
#ifndef SIMEXT_KERNELS_KMEANS_H
#define SIMEXT_KERNELS_KMEANS_H

#include "kernels/kernels.h"

struct kmeans_kernels {
    /* Sets `width` sums to the product of a row with a dense columns x width table. */
    void (*table_sums)(const double *table, int32_t width, const row *x, double *sums);
};

#endif
