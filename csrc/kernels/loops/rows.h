/* Checking, sorting and transforming rows. Part of loops.h. */

static int copy_values(const simext_csr *matrix, int64_t start, int32_t n,
                       int32_t *restrict columns, double *restrict values, int32_t *n_falls) {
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
    /* As integers, which keep the order of magnitudes and put NaN above infinity. */
    uint64_t signs = 0;
    int64_t least = INT64_MAX, most = 0;
    for (int32_t i = 0; i < n; i++) {
        int64_t magnitude = (int64_t)(bits_of(values[i]) & INT64_MAX);
        signs |= bits_of(values[i]);
        least = MIN(least, magnitude);
        most = MAX(most, magnitude);
    }
    uint32_t highest = (uint32_t)columns[0];
    int32_t falls = 0;
    for (int32_t i = 1; i < n; i++) {
        highest = MAX(highest, (uint32_t)columns[i]);
        falls += columns[i - 1] >= columns[i];
    }
    *n_falls = falls;
    const double smallest = from_bits((uint64_t)least), largest = from_bits((uint64_t)most);
    return (signs >> 63 ? VALUES_NEGATIVE : 0) | (smallest < SMALLEST ? VALUES_TINY : 0) |
           (largest * n > LARGEST ? VALUES_HUGE : 0) |
           (highest >= matrix->n_columns ? VALUES_BAD_COLUMN : 0) |
           (largest <= DBL_MAX ? 0 : VALUES_NOT_FINITE);
}

/* Several vectors at once, since each addition waits for the last one to the same vector. */
INLINE void rank_columns(const int32_t *restrict columns, int32_t n, int32_t first,
                         const int n_vectors, int32_t *restrict ranks) {
    uint32_t held[4][RANK_LANES] = {{0}};
    for (int32_t j = 0; j < n; j++) {
        for (int v = 0; v < n_vectors; v++) {
            KEEP_LOOP
            for (int i = 0; i < RANK_LANES; i++)
                held[v][i] += (uint32_t)(columns[j] - (columns + first)[v * RANK_LANES + i]) >> 31;
        }
    }
    memcpy(ranks + first, held, (size_t)n_vectors * sizeof *held);
}

static bool sort_by_rank(const int32_t *restrict columns, const double *restrict values, int32_t n,
                         int32_t *restrict sorted_columns, double *restrict sorted_values) {
    int32_t ranks[SHORT_ROW], total = 0;
    for (int32_t first = 0; first < n; first += 4 * RANK_LANES) {
        if (n - first <= RANK_LANES) rank_columns(columns, n, first, 1, ranks);
        else if (n - first <= 2 * RANK_LANES) rank_columns(columns, n, first, 2, ranks);
        else if (n - first <= 3 * RANK_LANES) rank_columns(columns, n, first, 3, ranks);
        else rank_columns(columns, n, first, 4, ranks);
    }
    for (int32_t i = 0; i < n; i++) {
        sorted_columns[ranks[i]] = columns[i];
        sorted_values[ranks[i]] = values[i];
        total += ranks[i];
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
