/* The vector loops of the support vector machine. */
#ifndef SIMEXT_KERNELS_SVM_H
#define SIMEXT_KERNELS_SVM_H

#include "kernels/kernels.h"

/* The most classes that are trained side by side: their weights for a column fill a cache line. */
enum { SVM_LANES = 16 };

/* A table has a line of `lanes` weights for each column, where `lanes` is 1, 4, 8 or SVM_LANES. */
struct svm_kernels {
    /* Sets `lanes` sums to the product of a row of n values with the table. */
    void (*row_times_table)(const int32_t *columns, const float *values, int64_t n,
                            const float *table, int lanes, float *sums);
    /* Adds the row to each lane of the table, times that lane's step. */
    void (*add_row)(const int32_t *columns, const float *values, int64_t n, const float *steps,
                    int lanes, float *table);
    /* sums += factor * values */
    void (*add_multiple)(const double *values, int64_t n, double factor, double *sums);
};

#endif
