/* The loops that gain from vectors. kernel_loops.h is compiled once per instruction set, and each
 * copy gives the same bits: no loop reorders a floating-point sum. */
#ifndef SIMEXT_KERNELS_H
#define SIMEXT_KERNELS_H

#include "measure.h"

enum { ROW_UNSORTED = 1, ROW_HAS_ZERO = 2, ROW_BAD_COLUMN = 4, ROW_NOT_FINITE = 8 };
enum { RANK_LANES = 16, PANEL_LANES = 8, SKETCH_LANES = 32 };

/* One term of a query with its exact inverted list. Without `rows` the list is dense. */
typedef struct {
    double x;
    const double *values;
    const uint16_t *rows;
    uint32_t count;
} panel_term;

/* One term of a query with its dense 16-bit column. It adds weight * min(cap, y) / 65536. */
typedef struct {
    const uint16_t *values;
    uint16_t weight, cap;
} sketch_term;

/* Keys of one query with n rows, from the sums s and t and the rows' sizes a and b. */
typedef void finish_function(int32_t n, const double *s, const double *t, row_sizes x,
                             const double *a, const double *b, const scorer *scoring, double *keys);

typedef struct kernel_set {
    const char *name;
    finish_function *const *finish; /* by place in the measure table */

    /* Copies n stored values, and returns the ROW_ flags that apply. */
    int (*copy_row)(const simext_csr *matrix, int64_t start, int32_t n, int32_t *columns,
                    double *values);
    /* False if a column repeats. `columns` has RANK_LANES spare places. */
    bool (*sort_by_rank)(int32_t *columns, const double *values, int32_t n, int32_t *sorted_columns,
                         double *sorted_values);
    double (*largest_magnitude)(const double *values, int32_t n, bool *negative);
    /* ln(1 + factor * value) */
    void (*log_ratios)(const double *values, int32_t n, double factor, double *logs);

    /* The sum over n aligned pairs of values. `spare` holds n. */
    double (*pair_sum)(sum_kind kind, const double *x, const double *y, int32_t n, double *spare);
    /* Sets `width` sums, a multiple of PANEL_LANES. */
    void (*panel_sums)(sum_kind kind, const panel_term *terms, int32_t n_terms, int32_t width,
                       double *sums);

    /* Adds to `width` sums, a multiple of SKETCH_LANES, rounding each term down. */
    void (*sketch_sums)(bool by_minimum, const sketch_term *terms, int32_t n_terms, int32_t width,
                        uint16_t *sums);
    /* (highest of each column of a depth x width table + offset) * unit * its scale */
    void (*group_sums)(const uint16_t *sums, int32_t depth, int32_t width, double offset,
                       double unit, const double *scales, double *highest);
    /* (each of one column's n values + offset) * unit */
    void (*column_sums)(const uint16_t *sums, int32_t n, int32_t width, double offset, double unit,
                        double *column);
    /* The highest value in each of `lanes` interleaved slices, ignoring NaN. */
    void (*fold_highest)(const double *values, int32_t n, int32_t lanes, double *highest);
    /* Lists the places of values >= floor. */
    int32_t (*find_at_least)(const double *values, int32_t n, double floor, int32_t *places);
} kernel_set;

extern const kernel_set portable_kernels, avx2_kernels, avx512_kernels;

/* The best that this processor has, or the one in SIMEXT_ISA; NULL if that cannot run here. */
const kernel_set *choose_kernels(void);

INLINE void finish(const scorer *scoring, int32_t n, double *const sums[2], row_sizes x,
                   const double *a, const double *b, double *keys) {
    scoring->kernels->finish[scoring->number](n, sums[0], sums[scoring->n_sums - 1], x, a, b,
                                              scoring, keys);
}

#endif
