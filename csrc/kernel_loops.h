/* The body of kernels_*.c, in plain loops for the compiler to vectorize. The including file
 * defines KERNELS, KERNELS_NAME, and the two comparisons that give bit masks. */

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
    if (!is_costly(kind)) {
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

/* For the terms that are 0 where x is: adding 0 changes no bit. */
INLINE double masked_sum(sum_kind kind, const double *restrict x, const uint16_t *restrict places,
                         const int32_t *restrict slots, const double *restrict y, int32_t n) {
    double sum = 0;
    for (int32_t j = 0; j < n; j++) sum += sum_term(kind, x[places[slots[j]]], y[j]);
    return sum;
}

static void row_sums(const sum_kind kinds[2], const double *restrict x,
                     const uint16_t *restrict places, const int32_t *restrict slots,
                     const double *restrict y, int32_t n, double *restrict spare, double sums[2]) {
    int32_t shared = 0;
    if (!kinds[1] && kinds[0] == SUM_PRODUCT) {
        sums[0] = masked_sum(SUM_PRODUCT, x, places, slots, y, n);
    } else if (!kinds[1] && kinds[0] == SUM_MINIMUM) {
        sums[0] = masked_sum(SUM_MINIMUM, x, places, slots, y, n);
    } else if (!kinds[1] && kinds[0] == SUM_COUNT) {
        for (int32_t j = 0; j < n; j++) shared += places[slots[j]] != 0;
        sums[0] = shared;
    } else {
        int32_t *restrict found = (int32_t *)(spare + 2 * (int64_t)n);
        for (int32_t j = 0; j < n; j++) {
            found[shared] = j;
            shared += places[slots[j]] != 0;
        }
        for (int32_t i = 0; i < shared; i++) {
            spare[i] = x[places[slots[found[i]]]];
            spare[n + i] = y[found[i]];
        }
        for (int i = 0; i < 2; i++)
            sums[i] = pair_sum(kinds[i], spare, spare + n, shared, spare + 3 * (int64_t)n);
    }
}

/* Calls STEP(first, lanes) across a width, with `lanes` a constant that fits the registers. */
#define IN_REGISTERS(width, STEP) \
    for (int32_t first = 0; first < width; first += 4 * PANEL_LANES) { \
        if (width - first == PANEL_LANES) STEP(first, PANEL_LANES); \
        else if (width - first == 2 * PANEL_LANES) STEP(first, 2 * PANEL_LANES); \
        else if (width - first == 3 * PANEL_LANES) STEP(first, 3 * PANEL_LANES); \
        else STEP(first, 4 * PANEL_LANES); \
    }

INLINE void add_lanes(sum_kind kind, double x, const double *restrict values, const int lanes,
                      double (*restrict held)[PANEL_LANES]) {
    for (int v = 0; v < lanes / PANEL_LANES; v++) {
        KEEP_LOOP
        for (int i = 0; i < PANEL_LANES; i++)
            held[v][i] += sum_term(kind, x, values[v * PANEL_LANES + i]);
    }
}

INLINE void add_dense_lanes(sum_kind kind, const panel_term *terms, int32_t n_terms, int32_t first,
                            const int lanes, double *restrict sums) {
    double held[4][PANEL_LANES];
    memcpy(held, sums + first, (size_t)lanes * sizeof *sums);
    for (int32_t t = 0; t < n_terms; t++)
        add_lanes(kind, terms[t].x, terms[t].values + first, lanes, held);
    memcpy(sums + first, held, (size_t)lanes * sizeof *sums);
}

INLINE void add_dense_terms(sum_kind kind, const panel_term *terms, int32_t n_terms, int32_t width,
                            double *restrict sums) {
#define STEP(first, lanes) add_dense_lanes(kind, terms, n_terms, first, lanes, sums)
    IN_REGISTERS(width, STEP);
#undef STEP
}

INLINE void add_sparse_term(sum_kind kind, panel_term term, const uint16_t *rows,
                            double *restrict sums) {
    if (!is_costly(kind)) {
        for (uint32_t i = 0; i < term.count; i++)
            sums[rows[i]] += sum_term(kind, term.x, term.values[i]);
        return;
    }
    /* Costly terms are made in whole vectors first, reading a little past the list's end. */
    enum { RUN = 128 };
    for (uint32_t first = 0; first < term.count; first += RUN, rows += RUN) {
        const double *values = term.values + first;
        int32_t n = (int32_t)MIN(RUN, term.count - first);
        double made[RUN];
        for (int32_t i = 0; i < ROUND_UP(n, PANEL_LANES); i++)
            made[i] = sum_term(kind, term.x, values[i]);
        for (int32_t i = 0; i < n; i++) sums[rows[i]] += made[i];
    }
}

INLINE void panel_sums_of(sum_kind kind, const uint16_t *rows, const panel_term *terms,
                          int32_t n_terms, int32_t width, double *sums) {
    for (const panel_term *end = terms + n_terms; terms < end;) {
        int32_t run = 0;
        while (terms + run < end && !terms[run].count && run < 16) run++;
        if (run) add_dense_terms(kind, terms, run, width, sums);
        for (terms += run; terms < end && terms->count; terms++)
            add_sparse_term(kind, *terms, rows + terms->start, sums);
    }
}

static void panel_sums(sum_kind kind, const uint16_t *rows, const panel_term *terms,
                       int32_t n_terms, int32_t width, double *sums) {
#define CASE(known) \
    if (kind == known) panel_sums_of(known, rows, terms, n_terms, width, sums);
    FOR_EACH_SUM(CASE)
#undef CASE
}

INLINE void table_lanes(const double *restrict table, int64_t width, const row *x, const int lanes,
                        double *restrict sums) {
    double held[4][PANEL_LANES] = {{0}};
    for (int32_t j = 0; j < x->n; j++)
        add_lanes(SUM_PRODUCT, x->values[j], table + x->columns[j] * width, lanes, held);
    memcpy(sums, held, (size_t)lanes * sizeof *sums);
}

static void table_sums(const double *table, int32_t width, const row *x, double *sums) {
#define STEP(first, lanes) table_lanes(table + first, width, x, lanes, sums + first)
    IN_REGISTERS(width, STEP);
#undef STEP
}

/* ---- Bounds ---- */

INLINE uint32_t quantize_as(reading as, const double *restrict values, int32_t n, double factor,
                            uint16_t position, posting *restrict postings) {
    uint32_t all = 0;
    for (int32_t i = 0; i < n; i++) {
        double exact = read_value(as, values[i]) * factor;
        uint32_t value = round_up(exact);
        postings[i] = value << 16 | position;
        all |= value << 16 | ((int32_t)value != exact);
    }
    return all;
}

static uint32_t quantize(reading as, const double *values, int32_t n, double factor,
                         uint16_t position, posting *postings) {
#define CASE(known) \
    if (as == known) return quantize_as(known, values, n, factor, position, postings);
    CASE(AS_MAGNITUDE)
    CASE(AS_ROOT)
#undef CASE
    return quantize_as(AS_ONE, values, n, factor, position, postings);
}

INLINE uint16_t sketch_product(bool by_minimum, sketch_term term, uint16_t value) {
    if (by_minimum) value = MIN(term.cap, value);
    return (uint16_t)((uint32_t)value * term.weight >> 16);
}

/* Several terms a pass, so that the sums are loaded and stored less often. */
INLINE void add_columns(bool by_minimum, const sketch_term *given, const int n_terms, int32_t half,
                        uint16_t *restrict low, uint16_t *restrict high) {
    sketch_term terms[4];
    for (int t = 0; t < n_terms; t++) terms[t] = given[t];
    for (int32_t i = 0; i < half; i++) {
        uint16_t low_sum = low[i], high_sum = high[i];
        for (int t = 0; t < n_terms; t++) {
            uint16_t both = terms[t].values[i];
            low_sum += sketch_product(by_minimum, terms[t], (uint16_t)(both << 8));
            high_sum += sketch_product(by_minimum, terms[t], both & 0xff00);
        }
        low[i] = low_sum;
        high[i] = high_sum;
    }
}

INLINE void sketch_sums_by(bool by_minimum, const sketch_term *terms, int32_t n_terms, int32_t half,
                           uint16_t *sums) {
    int32_t t = 0;
    for (; t + 4 <= n_terms; t += 4) add_columns(by_minimum, terms + t, 4, half, sums, sums + half);
    for (; t < n_terms; t++) add_columns(by_minimum, terms + t, 1, half, sums, sums + half);
}

static void sketch_sums(bool by_minimum, const sketch_term *terms, int32_t n_terms, int32_t width,
                        uint16_t *sums) {
    if (by_minimum) sketch_sums_by(true, terms, n_terms, width / 2, sums);
    else sketch_sums_by(false, terms, n_terms, width / 2, sums);
}

static void weigh_postings(const posting *restrict list, uint32_t n, sketch_term term,
                           posting *restrict weighed) {
    const uint32_t cap = term.cap, weight = term.weight;
    for (const posting *end = list + n; list < end;
         list += POSTING_LANES, weighed += POSTING_LANES) {
        KEEP_LOOP
        for (int i = 0; i < POSTING_LANES; i++) {
            weighed[i] =
                ((MIN(list[i] >> 16, cap) * weight + 0xffff) & 0xffff0000) | (list[i] & 0xffff);
        }
    }
}

static void rank_groups(const uint16_t *restrict sums, int32_t depth, int32_t width,
                        uint16_t *restrict highest, uint16_t *restrict levels,
                        uint16_t *restrict second) {
    for (int32_t first = 0; first < width; first += SKETCH_LANES) {
        uint16_t top[SKETCH_LANES] = {0}, at[SKETCH_LANES] = {0}, next[SKETCH_LANES] = {0};
        for (uint16_t level = 0; level < depth; level++) {
            const uint16_t *line = sums + level * width + first;
            KEEP_LOOP
            for (int i = 0; i < SKETCH_LANES; i++) {
                uint16_t value = line[i], lower = MIN(top[i], value);
                at[i] = value > top[i] ? level : at[i];
                next[i] = MAX(next[i], lower);
                top[i] = MAX(top[i], value);
            }
        }
        memcpy(highest + first, top, sizeof top);
        memcpy(levels + first, at, sizeof at);
        memcpy(second + first, next, sizeof next);
    }
}

static void scale_sums(const uint16_t *restrict sums, int32_t n, double offset, double unit,
                       const double *restrict scales, double *restrict scaled) {
    for (int32_t i = 0; i < n; i++) scaled[i] = (sums[i] + offset) * (unit * scales[i]);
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

static posting high_posting(const posting *postings, int32_t n, int32_t k) {
    posting highest[POSTING_LANES] = {0}, chosen = 0;
    for (int32_t first = 0; first < n; first += POSTING_LANES) {
        KEEP_LOOP
        for (int i = 0; i < POSTING_LANES; i++) {
            posting one = (postings + first)[i] & -(posting)(i < n - first);
            highest[i] = MAX(highest[i], one);
        }
    }
    int32_t reaching[POSTING_LANES] = {0};
    for (int j = 0; j < POSTING_LANES; j++) {
        KEEP_LOOP
        for (int i = 0; i < POSTING_LANES; i++) reaching[i] += highest[j] >= highest[i];
    }
    for (int i = 0; i < POSTING_LANES; i++) {
        posting one = highest[i] & -(posting)(reaching[i] >= k);
        chosen = MAX(chosen, one);
    }
    return chosen;
}

static int32_t find_postings(const posting *postings, int32_t n, posting least, int32_t limit,
                             posting *found) {
    int32_t count = 0;
    for (int32_t first = 0; first < n && count <= limit; first += POSTING_LANES) {
        uint64_t high = 0;
        for (int i = 0; i < POSTING_LANES; i += 16)
            high |= (uint64_t)postings_at_least_16(postings + first + i, least) << i;
        high &= ((uint64_t)1 << MIN(n - first, POSTING_LANES)) - 1;
        for (; high; high &= high - 1) found[count++] = postings[first + lowest_bit(high)];
    }
    return count;
}

const kernel_set KERNELS = {
    .name = KERNELS_NAME,
    .finish = finishers,
    .copy_row = copy_row,
    .sort_by_rank = sort_by_rank,
    .largest_magnitude = largest_magnitude,
    .log_ratios = log_ratios,
    .row_sums = row_sums,
    .pair_sum = pair_sum,
    .panel_sums = panel_sums,
    .table_sums = table_sums,
    .quantize = quantize,
    .sketch_sums = sketch_sums,
    .weigh_postings = weigh_postings,
    .high_posting = high_posting,
    .find_postings = find_postings,
    .rank_groups = rank_groups,
    .scale_sums = scale_sums,
    .fold_highest = fold_highest,
    .find_at_least = find_at_least,
};
