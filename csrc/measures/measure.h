/* What a measure is made of. The measures themselves are in table.h. */
#ifndef SIMEXT_MEASURE_H
#define SIMEXT_MEASURE_H

#include "base/column_map.h"
#include "measures/sums.h"

/* Between these, squares and sums of squares neither overflow nor vanish. */
#define LARGEST 1e140
#define SMALLEST 1e-140

/* Two numbers that describe a row. The search knows them as major and minor, and groups rows by the
 * first. Measures read them by the names that their transform fills, listed below. */
typedef struct {
    union {
        double major, total, squares, scaled_norm, as_row;
    };
    union {
        double minor, terms, norm, scaled_squares, as_query;
    };
} row_sizes;

INLINE row_sizes sizes_of(double major, double minor) { return (row_sizes){{major}, {minor}}; }

INLINE row_sizes lesser_sizes(row_sizes one, row_sizes other) {
    return sizes_of(MIN(one.major, other.major), MIN(one.minor, other.minor));
}

typedef struct {
    int32_t n;
    const int32_t *columns; /* rising */
    const double *values;   /* what the sums read when the row is a query */
    const double *indexed;  /* what they read when it is searched; the same for most measures */
    row_sizes sizes;
} row;

/* clang-format off */
typedef enum {   /* values             sizes */
    AS_PRESENCE, /* unread             total, terms: both the number of terms */
    AS_SQUARES,  /* unchanged          squares, norm */
    AS_SCALED,   /* times a power of 2 scaled_norm (near 1), scaled_squares */
    AS_TOTAL,    /* unchanged          total, norm: both the sum of magnitudes */
    AS_COUNTED,  /* unchanged          total, terms */
    AS_SHARES,   /* p                  total (near 1), terms */
    AS_ROOTS,    /* sqrt(p)            squares (near 1), terms */
    AS_INFORMED, /* p ln(N / df)       total, terms */
    AS_STANDARD, /* (x - mean) / sigma total, terms: both the number of terms */
    AS_KL,       /* p, and ln(q' / e)  as_row, as_query: what the row adds to the score on each side */
    AS_CROSS     /* the same           the same */
} transform_kind;
/* clang-format on */

/* The parameters, and e: the share that smoothing gives to each column. */
typedef struct {
    double p[SIMEXT_MAX_PARAMETERS], e;
} settings;

typedef double stable_function(const row *x, const row *y, const settings *with);

typedef struct {
    simext_measure_info info;
    transform_kind transform;
    sum_kind sums[2];
    /* The score is not monotone, so it has no bound and searches score every row. */
    bool irregular;
    /* Rows that share nothing still score differently, by the terms that each has alone. */
    bool reads_unshared;
    /* A distance up to near + near_each * (x.minor + y.minor) has lost digits to cancellation, and
     * is worked out again term by term. */
    stable_function *stable;
    double near, near_each;
    /* The next entry takes over when the first parameter is 0. */
    bool has_zero_form;
} measure_entry;

/* Per column in use, by its slot in `map`. */
typedef struct {
    int64_t n_rows, n_columns, capacity;
    column_map map;
    double *counts, *means, *deviations;
    double *residuals; /* what each mean has past float64's precision */
} corpus_statistics;

struct simext_measure {
    int listed; /* place in the table */
    double parameters[SIMEXT_MAX_PARAMETERS];
    corpus_statistics corpus;
};

/* A measure fixed for one width and one instruction set. Inside the library scores are "keys",
 * sign * score, so that higher is always closer. */
typedef struct {
    const simext_measure *source;
    const measure_entry *entry;
    const struct kernel_set *kernels;
    int number, n_sums;
    settings with;
    double sign;
} scorer;

extern const measure_entry measure_table[];

void statistics_free(corpus_statistics *corpus);

stable_function stable_euclidean, stable_manhattan, stable_hellinger, stable_bhattacharyya,
    stable_jensen_shannon, stable_kl, stable_cross_entropy;

#endif
