/* Finding the highest keys and postings. Part of loops.h. */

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
