/* Exact sums over shared terms. Part of loops.h. */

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
    if (kind != SUM_SURPRISAL) return 0;
    double product = 1, power = 0;
    for (int32_t i = 0; i < n; i++) {
        product = with_term(product, SUM_SURPRISAL, x[i], y[i]);
        move_power(&product, &power);
    }
    return surprisal(product, power);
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
    for (int32_t first = 0; first < width; first += 4 * DOUBLE_LANES) { \
        if (width - first == DOUBLE_LANES) STEP(first, DOUBLE_LANES); \
        else if (width - first == 2 * DOUBLE_LANES) STEP(first, 2 * DOUBLE_LANES); \
        else if (width - first == 3 * DOUBLE_LANES) STEP(first, 3 * DOUBLE_LANES); \
        else STEP(first, 4 * DOUBLE_LANES); \
    }

INLINE void add_lanes(sum_kind kind, double x, const double *restrict values, const int lanes,
                      double (*restrict held)[DOUBLE_LANES]) {
    for (int v = 0; v < lanes / DOUBLE_LANES; v++) {
        KEEP_LOOP
        for (int i = 0; i < DOUBLE_LANES; i++)
            held[v][i] = with_term(held[v][i], kind, x, values[v * DOUBLE_LANES + i]);
    }
}

INLINE void add_dense_lanes(sum_kind kind, const exact_term *terms, int32_t n_terms, int32_t first,
                            const int lanes, double *restrict sums) {
    double held[4][DOUBLE_LANES];
    memcpy(held, sums + first, (size_t)lanes * sizeof *sums);
    for (int32_t t = 0; t < n_terms; t++)
        add_lanes(kind, terms[t].x, terms[t].values + first, lanes, held);
    memcpy(sums + first, held, (size_t)lanes * sizeof *sums);
}

INLINE void add_dense_terms(sum_kind kind, const exact_term *terms, int32_t n_terms, int32_t width,
                            double *restrict sums) {
#define STEP(first, lanes) add_dense_lanes(kind, terms, n_terms, first, lanes, sums)
    IN_REGISTERS(width, STEP);
#undef STEP
}

INLINE void add_sparse_term(sum_kind kind, exact_term term, const uint16_t *rows,
                            double *restrict sums) {
    if (!is_costly(kind)) {
        /* A listed row has the term, so some kinds need no test for 0, and some no value. */
        const bool by_presence = kind == SUM_COUNT || kind == SUM_X;
        UNROLL
        for (uint32_t i = 0; i < term.count; i++) {
            if (kind == SUM_SURPRISAL) sums[rows[i]] *= term.x + term.values[i];
            else sums[rows[i]] += sum_term(kind, term.x, by_presence ? 1 : term.values[i]);
        }
        return;
    }
    /* Costly terms are made in whole vectors first, reading a little past the list's end. */
    enum { RUN = 128 };
    for (uint32_t first = 0; first < term.count; first += RUN, rows += RUN) {
        const double *values = term.values + first;
        int32_t n = (int32_t)MIN(RUN, term.count - first);
        double made[RUN];
        for (int32_t i = 0; i < ROUND_UP(n, DOUBLE_LANES); i++)
            made[i] = sum_term(kind, term.x, values[i]);
        UNROLL
        for (int32_t i = 0; i < n; i++) sums[rows[i]] += made[i];
    }
}

INLINE void exact_sums_of(sum_kind kind, const uint16_t *rows, const exact_term *terms,
                          int32_t n_terms, int32_t width, double *sums) {
    for (const exact_term *end = terms + n_terms; terms < end;) {
        int32_t run = 0;
        while (terms + run < end && !terms[run].count && run < 16) run++;
        if (run) add_dense_terms(kind, terms, run, width, sums);
        for (terms += run; terms < end && terms->count; terms++)
            add_sparse_term(kind, *terms, rows + terms->start, sums);
    }
}

static void exact_surprisals(const uint16_t *rows, const exact_term *terms, int32_t n_terms,
                             int32_t width, double *restrict products, double *restrict powers) {
    for (int32_t i = 0; i < width; i++) products[i] = 1, powers[i] = 0;
    for (int32_t run; n_terms > 0; terms += run, n_terms -= run) {
        /* As many terms as cannot take a product out of range: each factor is above its x. */
        double least = terms[0].x;
        for (run = 1; run < n_terms && (least *= terms[run].x) > 1e-300;) run++;
        exact_sums_of(SUM_SURPRISAL, rows, terms, run, width, products);
        for (int32_t i = 0; i < width; i++) move_power(products + i, powers + i);
    }
    for (int32_t i = 0; i < width; i++) products[i] = surprisal(products[i], powers[i]);
}

static void add_exact_terms(sum_kind kind, const uint16_t *rows, const exact_term *terms,
                            int32_t n_terms, int32_t width, double *sums) {
#define CASE(known) \
    if (kind == known) exact_sums_of(known, rows, terms, n_terms, width, sums);
    FOR_EACH_SUM(CASE)
#undef CASE
}

static void exact_sums(sum_kind kind, const uint16_t *rows, const exact_term *terms,
                       int32_t n_terms, int32_t width, double *sums, double *spare) {
    if (kind == SUM_SURPRISAL) exact_surprisals(rows, terms, n_terms, width, sums, spare);
    else memset(sums, 0, (size_t)width * sizeof *sums);
    add_exact_terms(kind, rows, terms, n_terms, width, sums);
}
