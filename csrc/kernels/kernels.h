/* The loops that gain from vectors. loops.h is compiled once per instruction set, and each
 * copy gives the same bits: no loop reorders a floating-point sum. */
#ifndef SIMEXT_KERNELS_H
#define SIMEXT_KERNELS_H

#include "measures/measure.h"

/* A tiny value is 0 or below SMALLEST. A huge one could pass LARGEST once repeats are added up. */
enum {
    VALUES_NEGATIVE = 1,
    VALUES_TINY = 2,
    VALUES_HUGE = 4,
    VALUES_BAD_COLUMN = 8,
    VALUES_NOT_FINITE = 16
};
enum { RANK_LANES = 16, DOUBLE_LANES = 8, QUANTIZED_LANES = 64, POSTING_LANES = 32 };
/* Up to this length, counting each column's smaller ones in vectors beats a real sort. */
enum { SHORT_ROW = 256 };

enum { QUANTIZED_MAX = 255 * 256 };

/* A row's position in the low half and its value in the high half. */
typedef uint32_t posting;

/* One term of a query with its exact inverted list. */
typedef struct {
    double x;
    const double *values;
    uint32_t start, count; /* the list's rows; a count of 0 means that `values` is a dense column */
} exact_term;

/* One term of a query with its dense column. It adds weight * min(cap, 256 y) / 65536, where y is
 * 8 bits: the low bytes of `values` are the first half of the column, and the high the second. */
typedef struct {
    const uint16_t *values;
    uint16_t weight, cap;
} quantized_term;

/* A row's terms, each hashed to one of 128 bits. */
typedef struct {
    uint64_t bits[2];
} signature;

/* join/least_shares.h explains shares and classes. */
enum { WHOLE_SHARE = 65534, WEIGHT_BITS = 4 };

/* A row, listed under one term of its prefix. */
typedef struct {
    signature terms;
    uint32_t place;
    uint16_t share, class;
} prefix_posting;

/* What a posting must show to be a candidate for the row that probes its list. */
typedef struct {
    bool by_count, by_product;
    const uint16_t *own_shares, *other_shares; /* the least, by the posting's class */
    uint16_t share;                            /* the prober's, from this term on */
    uint32_t place;                            /* only rows before the prober's pass */
    /* By count: the signatures may differ in n + slack[class] bits, and never in more than this. */
    signature terms;
    const int32_t *slack;
    int32_t n, most_differing;
    /* Otherwise: bit b of each term's weight, and the most weight that the other row may lack. */
    signature weights[WEIGHT_BITS];
    int32_t most_missing;
    double step; /* the share that a weight of 1 stands for */
} posting_test;

/* Keys of one query with n rows, from the sums s and t and the rows' sizes a and b. */
typedef void finish_function(int32_t n, const double *s, const double *t, row_sizes x,
                             const double *major, const double *minor, const scorer *scoring,
                             double *keys);

typedef struct kernel_set {
    const char *name;
    finish_function *const *finish; /* by place in the measure table */
    const struct kmeans_kernels *kmeans;
    const struct svm_kernels *svm;

    /* Copies n stored values, counts those whose column is not above the one before, and returns
     * the VALUES_ flags that apply. */
    int (*copy_values)(const simext_csr *matrix, int64_t start, int32_t n, int32_t *columns,
                       double *values, int32_t *n_falls);
    /* For n <= SHORT_ROW. False if a column repeats. Reads RANK_LANES more columns, none negative.
     */
    bool (*sort_by_rank)(const int32_t *columns, const double *values, int32_t n,
                         int32_t *sorted_columns, double *sorted_values);
    double (*largest_magnitude)(const double *values, int32_t n, bool *negative);
    /* ln(1 + factor * value) */
    void (*log_ratios)(const double *values, int32_t n, double factor, double *logs);

    /* The sums over a row's n values, where the query's value beside y[j] is x[places[slots[j]]],
     * and place 0 holds 0 for a term that the query lacks. `spare` holds 4n. */
    void (*row_sums)(const sum_kind kinds[2], const double *x, const uint16_t *places,
                     const int32_t *slots, const double *y, int32_t n, double *spare,
                     double sums[2]);
    /* The sum over n aligned pairs of values. `spare` holds n. */
    double (*pair_sum)(sum_kind kind, const double *x, const double *y, int32_t n, double *spare);
    /* Sets `width` sums, a multiple of DOUBLE_LANES. `spare` holds as many. */
    void (*exact_sums)(sum_kind kind, const uint16_t *rows, const exact_term *terms,
                       int32_t n_terms, int32_t width, double *sums, double *spare);

    /* As exact_sums, but adding to sums that are given, and not for SUM_SURPRISAL. */
    void (*add_exact_terms)(sum_kind kind, const uint16_t *rows, const exact_term *terms,
                            int32_t n_terms, int32_t width, double *sums);

    /* Postings at one position for n values, each read, times factor, and rounded up to between 1
     * and QUANTIZED_MAX. Returns them ORed together, with bit 0 set in place of the position if any
     * was rounded. */
    uint32_t (*quantize)(reading as, const double *values, int32_t n, double factor,
                         uint16_t position, posting *postings);
    /* Sets `width` sums, a multiple of QUANTIZED_LANES, rounding each term down. */
    void (*quantized_sums)(bool by_minimum, const quantized_term *terms, int32_t n_terms,
                           int32_t width, uint16_t *sums);
    /* Copies n postings, each with its value replaced by what it adds for this term, rounded up.
     * Reads and writes up to POSTING_LANES past the end. */
    void (*weigh_postings)(const posting *list, uint32_t n, quantized_term term, posting *weighed);
    /* The k-th highest of the maxima of POSTING_LANES interleaved slices: at least k reach it. */
    posting (*high_posting)(const posting *postings, int32_t n, int32_t k);
    /* Copies and counts those >= least, stopping within POSTING_LANES past the limit. */
    int32_t (*find_postings)(const posting *postings, int32_t n, posting least, int32_t limit,
                             posting *found);
    /* For each column of a depth x width table: its highest value, that value's level, and the
     * highest at any other level. */
    void (*rank_groups)(const uint16_t *sums, int32_t depth, int32_t width, uint16_t *highest,
                        uint16_t *levels, uint16_t *second);
    /* (sum + offset) * unit * its scale */
    void (*scale_sums)(const uint16_t *sums, int32_t n, double offset, double unit,
                       const double *scales, double *scaled);
    /* Lists the places of the postings that pass, and counts them. */
    int32_t (*test_postings)(const prefix_posting *postings, int32_t n, const posting_test *test,
                             uint32_t *passing);
    /* The highest value in each of `lanes` interleaved slices, ignoring NaN. */
    void (*fold_highest)(const double *values, int32_t n, int32_t lanes, double *highest);
    /* Lists the places of values >= floor. */
    int32_t (*find_at_least)(const double *values, int32_t n, double floor, int32_t *places);
} kernel_set;

extern const kernel_set portable_kernels, avx2_kernels, avx512_kernels;

/* The best that this processor has, or the one in SIMEXT_ISA; NULL if that cannot run here. */
const kernel_set *choose_kernels(void);

INLINE void finish(const scorer *scoring, int32_t n, double *const sums[2], row_sizes x,
                   const double *major, const double *minor, double *keys) {
    scoring->kernels->finish[scoring->number](n, sums[0], sums[scoring->n_sums - 1], x, major,
                                              minor, scoring, keys);
}

/* No distance from x above this needs mending, since a row that close is about x's size. */
INLINE double cancellation_limit(const measure_entry *entry, const row *x) {
    return entry->near_each > 0 ? 3 * entry->near_each * x->sizes.minor : entry->near;
}

/* As `finish`, from sums that are too high and sizes that are too low: upper bounds on keys. Where
 * a key may be worked out again in its stable form, its bound allows for the digits that it lost.
 * Under `near_each` the sums' own margin does that, as they are then as large as the sizes. */
INLINE void bound_scores(const scorer *scoring, int32_t n, double *const sums[2], row_sizes x,
                         const double *major, const double *minor, double *keys) {
    const double near = scoring->entry->near;
    finish(scoring, n, sums, x, major, minor, keys);
    for (int32_t i = 0; near > 0 && i < n; i++) keys[i] += keys[i] >= -near ? near * SUM_ERROR : 0;
}

/* Replaces a key that has lost digits to cancellation. */
INLINE double stabilize_key(const scorer *scoring, double key, const row *x, const row *y) {
    const measure_entry *entry = scoring->entry;
    if (!entry->stable) return key;
    double limit =
        entry->near_each > 0 ? entry->near_each * (x->sizes.minor + y->sizes.minor) : entry->near;
    return -key <= limit ? -entry->stable(x, y, &scoring->with) : key;
}

#endif
