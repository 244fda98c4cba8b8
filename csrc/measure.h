/* What a measure is made of. The measures themselves are in measure_table.h. */
#ifndef SIMEXT_MEASURE_H
#define SIMEXT_MEASURE_H

#include "column_map.h"
#include "sums.h"

/* Two numbers that describe a row; its transform says what they are. */
typedef struct {
    double a, b;
} row_sizes;

typedef struct {
    int32_t n;
    const int32_t *columns; /* rising */
    const double *values;   /* what the sums read when the row is a query */
    const double *indexed;  /* what they read when it is searched; the same for most measures */
    row_sizes sizes;
} row;

typedef enum {              /* values               a                    b */
               AS_PRESENCE, /* unread               terms                terms */
               AS_SQUARES,  /* unchanged            sum of squares       norm */
               AS_SCALED,   /* times a power of 2   norm, near 1         sum of squares */
               AS_TOTAL,    /* unchanged            sum of magnitudes    the same */
               AS_COUNTED,  /* unchanged            sum                  terms */
               AS_SHARES,   /* p                    sum, near 1          terms */
               AS_ROOTS,    /* sqrt(p)              sum of squares       terms */
               AS_INFORMED, /* p ln(N / df)         sum                  terms */
               AS_STANDARD, /* (x - mean) / sigma   terms                terms */
               AS_KL,       /* p, and ln(q' / e)    what the row adds to the score as y, and as x */
               AS_CROSS     /* the same             the same */
} transform_kind;

/* The parameters, and e: the share that smoothing gives to each column. */
typedef struct {
    double p[SIMEXT_MAX_PARAMETERS], e;
} settings;

typedef double careful_function(const row *x, const row *y, const settings *with);

typedef struct {
    simext_measure_info info;
    transform_kind transform;
    sum_kind sums[2];
    /* The score is not monotone, so it has no bound and searches score every row. */
    bool irregular;
    /* A distance up to near + near_each * (x.b + y.b) has lost digits to cancellation, and is
     * worked out again term by term. */
    careful_function *careful;
    double near, near_each;
    /* The next entry takes over when the first parameter is 0. */
    bool has_zero_form;
} measure_entry;

/* Per column in use, by its slot in `map`. */
typedef struct {
    int64_t n_rows, n_columns, capacity;
    column_map map;
    double *counts, *means, *deviations;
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

simext_status scorer_init(scorer *scoring, const simext_measure *measure, int64_t n_columns);
void statistics_free(corpus_statistics *corpus);

INLINE bool has_indexed_values(transform_kind kind) { return kind == AS_KL || kind == AS_CROSS; }
/* Checks and rewrites a clean row's values in place, and fills `indexed` if the measure has it. */
simext_status transform_row(const scorer *scoring, int32_t n, const int32_t *columns,
                            double *values, double *indexed, row_sizes *sizes);

careful_function careful_euclidean, careful_manhattan, careful_hellinger, careful_bhattacharyya,
    careful_jensen_shannon, careful_kl, careful_cross_entropy;

#endif
