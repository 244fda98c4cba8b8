/* Integer sums over quantized lists. Part of loops.h. */

INLINE uint32_t quantize_as(reading as, const double *restrict values, int32_t n, double factor,
                            uint16_t position, posting *restrict postings) {
    uint32_t all = 0;
    for (int32_t i = 0; i < n; i++) {
        double exact = MIN(read_value(as, values[i]) * factor, QUANTIZED_MAX);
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

INLINE uint16_t quantized_product(bool by_minimum, quantized_term term, uint16_t value) {
    if (by_minimum) value = MIN(term.cap, value);
    return (uint16_t)((uint32_t)value * term.weight >> 16);
}

/* Several terms a pass, so that the sums are loaded and stored less often. */
INLINE void add_columns(bool by_minimum, bool first, const quantized_term *given, const int n_terms,
                        int32_t half, uint16_t *restrict low, uint16_t *restrict high) {
    quantized_term terms[4];
    for (int t = 0; t < n_terms; t++) terms[t] = given[t];
    for (int32_t i = 0; i < half; i++) {
        uint16_t low_sum = first ? 0 : low[i], high_sum = first ? 0 : high[i];
        for (int t = 0; t < n_terms; t++) {
            uint16_t both = terms[t].values[i];
            low_sum += quantized_product(by_minimum, terms[t], (uint16_t)(both << 8));
            high_sum += quantized_product(by_minimum, terms[t], both & 0xff00);
        }
        low[i] = low_sum;
        high[i] = high_sum;
    }
}

/* The first pass takes the odd terms and overwrites the sums, which spares clearing them. */
INLINE void quantized_sums_by(bool by_minimum, const quantized_term *terms, int32_t n_terms,
                              int32_t half, uint16_t *sums) {
    int32_t t = n_terms ? (n_terms - 1) % 4 + 1 : 0;
    if (t == 0) memset(sums, 0, 2 * (size_t)half * sizeof *sums);
    else if (t == 1) add_columns(by_minimum, true, terms, 1, half, sums, sums + half);
    else if (t == 2) add_columns(by_minimum, true, terms, 2, half, sums, sums + half);
    else if (t == 3) add_columns(by_minimum, true, terms, 3, half, sums, sums + half);
    else add_columns(by_minimum, true, terms, 4, half, sums, sums + half);
    for (; t < n_terms; t += 4)
        add_columns(by_minimum, false, terms + t, 4, half, sums, sums + half);
}

static void quantized_sums(bool by_minimum, const quantized_term *terms, int32_t n_terms,
                           int32_t width, uint16_t *sums) {
    if (by_minimum) quantized_sums_by(true, terms, n_terms, width / 2, sums);
    else quantized_sums_by(false, terms, n_terms, width / 2, sums);
}

static void weigh_postings(const posting *restrict list, uint32_t n, quantized_term term,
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
    for (int32_t first = 0; first < width; first += QUANTIZED_LANES) {
        uint16_t top[QUANTIZED_LANES] = {0}, at[QUANTIZED_LANES] = {0}, next[QUANTIZED_LANES] = {0};
        for (uint16_t level = 0; level < depth; level++) {
            const uint16_t *line = sums + level * width + first;
            KEEP_LOOP
            for (int i = 0; i < QUANTIZED_LANES; i++) {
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
