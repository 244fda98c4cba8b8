/* The loops of kernels/svm.h. Part of loops.h. */
#include "kernels/svm.h"

/* Makes the number of lanes a constant, so that each line of the table is one vector. */
#define WITH_LANES(lanes, STEP) \
    do { \
        if (lanes == 1) STEP(1); \
        else if (lanes == 4) STEP(4); \
        else if (lanes == 8) STEP(8); \
        else STEP(SVM_LANES); \
    } while (0)

INLINE void add_line(const float *restrict line, float factor, const int lanes,
                     float *restrict sums) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC unroll 1 /* unrolled, a loop of 4 lanes would not become a vector operation */
#endif
    for (int lane = 0; lane < lanes; lane++) sums[lane] += factor * line[lane];
}

/* Alternate values go to two sums, so that an addition need not wait for the one before. */
INLINE void product_in_lanes(const int32_t *columns, const float *values, int64_t n,
                             const float *table, const int lanes, float *sums) {
    float even[SVM_LANES] = {0}, odd[SVM_LANES] = {0};
    for (int64_t j = 0; j + 1 < n; j += 2) {
        add_line(table + (int64_t)columns[j] * lanes, values[j], lanes, even);
        add_line(table + (int64_t)columns[j + 1] * lanes, values[j + 1], lanes, odd);
    }
    if (n % 2) add_line(table + (int64_t)columns[n - 1] * lanes, values[n - 1], lanes, even);
    for (int lane = 0; lane < lanes; lane++) sums[lane] = even[lane] + odd[lane];
}

static void row_times_table(const int32_t *columns, const float *values, int64_t n,
                            const float *table, int lanes, float *sums) {
#define STEP(fixed) product_in_lanes(columns, values, n, table, fixed, sums)
    WITH_LANES(lanes, STEP);
#undef STEP
}

INLINE void add_in_lanes(const int32_t *columns, const float *values, int64_t n, const float *steps,
                         const int lanes, float *table) {
    float held[SVM_LANES];
    memcpy(held, steps, (size_t)lanes * sizeof *held);
    for (int64_t j = 0; j < n; j++)
        add_line(held, values[j], lanes, table + (int64_t)columns[j] * lanes);
}

static void add_row(const int32_t *columns, const float *values, int64_t n, const float *steps,
                    int lanes, float *table) {
#define STEP(fixed) add_in_lanes(columns, values, n, steps, fixed, table)
    WITH_LANES(lanes, STEP);
#undef STEP
}

static void add_multiple(const double *restrict values, int64_t n, double factor,
                         double *restrict sums) {
    for (int64_t j = 0; j < n; j++) sums[j] += factor * values[j];
}

static const struct svm_kernels svm_loops = {row_times_table, add_row, add_multiple};
