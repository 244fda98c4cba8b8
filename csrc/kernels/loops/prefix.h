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
        int32_t differing = by_count ? count_differing(test.terms, one->terms) : 0;
        if (by_count ? differing > test.most_differing
                     : weigh_missing(test.weights, one->terms) > test.most_missing)
            continue;
        const uint32_t least = test.own_shares[one->class];
        passing[count] = (uint32_t)i;
        count += (test.share >= least) & (one->share >= test.other_shares[one->class]) &
                 (!by_count | (differing <= test.n + test.slack[one->class])) &
                 (!test.by_product |
                  ((uint32_t)test.share * one->share + WHOLE_SHARE >= least * WHOLE_SHARE));
    }
    return count;
}

static int32_t test_postings(const prefix_posting *postings, int32_t n, const posting_test *test,
                             uint32_t *passing) {
    return test->by_count ? test_postings_by(true, postings, n, test, passing)
                          : test_postings_by(false, postings, n, test, passing);
}
