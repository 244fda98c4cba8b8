/* Testing the postings of a prefix join. Part of loops.h. */

INLINE int32_t count_differing(signature x, signature y) {
    return count_bits(x.bits[0] ^ y.bits[0]) + count_bits(x.bits[1] ^ y.bits[1]);
}

/* The weight of the member's terms whose bits the other row lacks. */
INLINE int32_t weigh_missing(const signature *weights, signature y) {
    int32_t missing = 0;
    for (int b = 0; b < WEIGHT_BITS; b++) {
        missing += (count_bits(weights[b].bits[0] & ~y.bits[0]) +
                    count_bits(weights[b].bits[1] & ~y.bits[1]))
                   << b;
    }
    return missing;
}

INLINE int32_t test_postings_by(bool by_count, const prefix_posting *restrict postings, int32_t n,
                                const posting_test *given, uint32_t *restrict passing) {
    const posting_test test = *given;
    int32_t count = 0;
    UNROLL
    for (int32_t i = 0; i < n; i++) {
        const prefix_posting *one = postings + i;
        /* Nearly all fail the first test, which needs nothing of their class. */
        const int32_t gap = by_count ? count_differing(test.terms, one->terms)
                                     : weigh_missing(test.weights, one->terms);
        if (gap > (by_count ? test.most_differing : test.most_missing)) continue;
        const double least = test.own_shares[one->class];
        const double share =
            by_count ? test.share : MIN(test.share, WHOLE_SHARE + 1 - gap * test.step);
        passing[count] = (uint32_t)i;
        count += (one->place < test.place) & (share >= least) &
                 (one->share >= test.other_shares[one->class]) &
                 (!by_count | (gap <= test.n + test.slack[one->class])) &
                 (by_count | !test.by_product | (share * one->share >= (least - 1) * WHOLE_SHARE));
    }
    return count;
}

static int32_t test_postings(const prefix_posting *postings, int32_t n, const posting_test *test,
                             uint32_t *passing) {
    return test->by_count ? test_postings_by(true, postings, n, test, passing)
                          : test_postings_by(false, postings, n, test, passing);
}
