/* The body of kernels_*.c, in plain loops for the compiler to vectorize. The including file
 * defines KERNELS, KERNELS_NAME and at_least_8. */

/* ---- Scores ---- */

INLINE double positive(double value) { return value > 0 ? value : 0; }

INLINE double part(double top, double bottom) {
    double least = MAX(fabs(top), DBL_MIN);
    return top / MAX(bottom, least);
}

#define MEASURE(label, score, ...) \
    static void finish_##label(int32_t n, const double *restrict first, \
                               const double *restrict second, row_sizes x, \
                               const double *restrict a, const double *restrict b, \
                               const scorer *scoring, double *restrict keys) { \
        const double p[] = {scoring->with.p[0], scoring->with.p[1]}, sign = scoring->sign; \
        for (int32_t i = 0; i < n; i++) { \
            const double s = first[i], t = second[i]; \
            const row_sizes y = {a[i], b[i]}; \
            (void)t, (void)x, (void)y, (void)p; \
            keys[i] = sign * (score); \
        } \
    }
#include "measure_table.h"
#undef MEASURE

static finish_function *const finishers[] = {
#define MEASURE(label, ...) finish_##label,
#include "measure_table.h"
#undef MEASURE
};

/* ---- Rows ---- */

static int copy_row(const simext_csr *matrix, int64_t start, int32_t n, int32_t *restrict columns,
                    double *restrict values) {
    if (matrix->indices_type == SIMEXT_INT32) {
        memcpy(columns, (const int32_t *)matrix->indices + start, (size_t)n * sizeof *columns);
    } else {
        const uint64_t *wide = (const uint64_t *)matrix->indices + start;
        for (int32_t i = 0; i < n; i++) columns[i] = (int32_t)MIN(wide[i], INT32_MAX);
    }
    if (matrix->values_type == SIMEXT_FLOAT64) {
        memcpy(values, (const double *)matrix->values + start, (size_t)n * sizeof *values);
    } else {
        const float *narrow = (const float *)matrix->values + start;
        for (int32_t i = 0; i < n; i++) values[i] = narrow[i];
    }
    int faults = 0;
    uint32_t n_columns = (uint32_t)matrix->n_columns;
    for (int32_t i = 0; i < n; i++) {
        faults |= ((uint32_t)columns[i] >= n_columns ? ROW_BAD_COLUMN : 0) |
                  (values[i] == 0 ? ROW_HAS_ZERO : 0) |
                  (fabs(values[i]) <= DBL_MAX ? 0 : ROW_NOT_FINITE);
    }
    for (int32_t i = 1; i < n; i++) faults |= columns[i - 1] >= columns[i] ? ROW_UNSORTED : 0;
    return faults;
}

static bool sort_by_rank(int32_t *restrict columns, const double *restrict values, int32_t n,
                         int32_t *restrict sorted_columns, double *restrict sorted_values) {
    int32_t total = 0;
    for (int i = 0; i < RANK_LANES; i++) columns[n + i] = 0;
    for (int32_t first = 0; first < n; first += RANK_LANES) {
        int32_t ranks[RANK_LANES] = {0};
        for (int32_t j = 0; j < n; j++) {
            KEEP_LOOP
            for (int i = 0; i < RANK_LANES; i++) ranks[i] += columns[j] < columns[first + i];
        }
        for (int i = 0; i < MIN(RANK_LANES, n - first); i++) {
            sorted_columns[ranks[i]] = columns[first + i];
            sorted_values[ranks[i]] = values[first + i];
            total += ranks[i];
        }
    }
    return total == n * (n - 1) / 2;
}

static double largest_magnitude(const double *values, int32_t n, bool *negative) {
    /* As integers, because compilers will not vectorize a floating-point maximum. */
    int64_t largest = 0;
    uint64_t any = 0;
    for (int32_t i = 0; i < n; i++) {
        int64_t magnitude = (int64_t)(bits_of(values[i]) & INT64_MAX);
        largest = MAX(largest, magnitude);
        any |= bits_of(values[i]);
    }
    *negative = any >> 63;
    return from_bits((uint64_t)largest);
}

static void log_ratios(const double *restrict values, int32_t n, double factor,
                       double *restrict logs) {
    for (int32_t i = 0; i < n; i++) logs[i] = logarithm(1 + factor * values[i]);
}

/* ---- Exact sums ---- */

INLINE double pair_sum_of(sum_kind kind, const double *restrict x, const double *restrict y,
                          int32_t n, double *restrict terms) {
    double sum = 0;
    if (kind == SUM_COUNT) return n;
    if (kind < SUM_GAUSSIAN) {
        for (int32_t i = 0; i < n; i++) sum += sum_term(kind, x[i], y[i]);
    } else {
        for (int32_t i = 0; i < n; i++) terms[i] = sum_term(kind, x[i], y[i]);
        for (int32_t i = 0; i < n; i++) sum += terms[i];
    }
    return sum;
}

static double pair_sum(sum_kind kind, const double *x, const double *y, int32_t n, double *spare) {
#define CASE(known) \
    if (kind == known) return pair_sum_of(known, x, y, n, spare);
    FOR_EACH_SUM(CASE)
#undef CASE
    return 0;
}

INLINE void add_dense_term(sum_kind kind, double x, const double *restrict values, int32_t width,
                           double *restrict sums) {
    for (int32_t first = 0; first < width; first += PANEL_LANES) {
        KEEP_LOOP
        for (int i = 0; i < PANEL_LANES; i++)
            (sums + first)[i] += sum_term(kind, x, (values + first)[i]);
    }
}

INLINE void add_sparse_term(sum_kind kind, panel_term term, double *restrict sums) {
    if (kind < SUM_GAUSSIAN) {
        for (uint32_t i = 0; i < term.count; i++)
            sums[term.rows[i]] += sum_term(kind, term.x, term.values[i]);
        return;
    }
    /* Costly terms are made a vector at a time, reading a little past the list's end. */
    for (uint32_t first = 0; first < term.count; first += PANEL_LANES) {
        double made[PANEL_LANES] = {0};
        add_dense_term(kind, term.x, term.values + first, PANEL_LANES, made);
        for (uint32_t i = 0; i < MIN(PANEL_LANES, term.count - first); i++)
            sums[term.rows[first + i]] += made[i];
    }
}

static void panel_sums(sum_kind kind, const panel_term *terms, int32_t n_terms, int32_t width,
                       double *sums) {
    memset(sums, 0, (size_t)width * sizeof *sums);
#define CASE(known) \
    for (int32_t i = 0; kind == known && i < n_terms; i++) { \
        if (terms[i].rows) add_sparse_term(known, terms[i], sums); \
        else add_dense_term(known, terms[i].x, terms[i].values, width, sums); \
    }
    FOR_EACH_SUM(CASE)
#undef CASE
}

/* ---- Bounds ---- */

INLINE uint16_t sketch_product(bool by_minimum, sketch_term term, int32_t i) {
    uint16_t value = by_minimum ? MIN(term.cap, term.values[i]) : term.values[i];
    return (uint16_t)((uint32_t)value * term.weight >> 16);
}

/* Four terms a pass, so that the sums are loaded and stored a quarter as often. */
INLINE void sketch_sums_by(bool by_minimum, const sketch_term *terms, int32_t n_terms,
                           int32_t width, uint16_t *restrict sums) {
    for (; n_terms >= 4; terms += 4, n_terms -= 4) {
        const sketch_term a = terms[0], b = terms[1], c = terms[2], d = terms[3];
        for (int32_t i = 0; i < width; i++) {
            sums[i] +=
                (uint16_t)(sketch_product(by_minimum, a, i) + sketch_product(by_minimum, b, i) +
                           sketch_product(by_minimum, c, i) + sketch_product(by_minimum, d, i));
        }
    }
    for (; n_terms > 0; terms++, n_terms--) {
        const sketch_term a = terms[0];
        for (int32_t i = 0; i < width; i++) sums[i] += sketch_product(by_minimum, a, i);
    }
}

static void sketch_sums(bool by_minimum, const sketch_term *terms, int32_t n_terms, int32_t width,
                        uint16_t *sums) {
    if (by_minimum) sketch_sums_by(true, terms, n_terms, width, sums);
    else sketch_sums_by(false, terms, n_terms, width, sums);
}

static void group_sums(const uint16_t *restrict sums, int32_t depth, int32_t width, double offset,
                       double unit, const double *restrict scales, double *restrict highest) {
    for (int32_t first = 0; first < width; first += SKETCH_LANES) {
        uint16_t top[SKETCH_LANES] = {0};
        for (int32_t level = 0; level < depth; level++) {
            const uint16_t *line = sums + level * width + first;
            KEEP_LOOP
            for (int i = 0; i < SKETCH_LANES; i++) top[i] = MAX(top[i], line[i]);
        }
        for (int i = 0; i < SKETCH_LANES; i++)
            (highest + first)[i] = (top[i] + offset) * (unit * (scales + first)[i]);
    }
}

static void column_sums(const uint16_t *restrict sums, int32_t n, int32_t width, double offset,
                        double unit, double *restrict column) {
    for (int32_t i = 0; i < n; i++) column[i] = (sums[i * width] + offset) * unit;
}

/* ---- Selection ---- */

static void fold_highest(const double *restrict values, int32_t n, int32_t lanes,
                         double *restrict highest) {
    for (int32_t i = 0; i < lanes; i++) highest[i] = -INFINITY;
    for (; n > 0; values += lanes, n -= lanes) {
        int32_t count = MIN(lanes, n);
        for (int32_t i = 0; i < count; i++) highest[i] = MAX(values[i], highest[i]);
    }
}

static int32_t find_at_least(const double *values, int32_t n, double floor, int32_t *places) {
    int32_t count = 0;
    for (int32_t first = 0; first < n; first += 64) {
        int32_t size = MIN(64, n - first), i = 0;
        uint64_t found = 0;
        for (; i + 8 <= size; i += 8) found |= (uint64_t)at_least_8(values + first + i, floor) << i;
        for (; i < size; i++) found |= (uint64_t)(values[first + i] >= floor) << i;
        for (; found; found &= found - 1) places[count++] = first + lowest_bit(found);
    }
    return count;
}

const kernel_set KERNELS = {
    KERNELS_NAME, finishers,   copy_row,   sort_by_rank, largest_magnitude, log_ratios,   pair_sum,
    panel_sums,   sketch_sums, group_sums, column_sums,  fold_highest,      find_at_least};
