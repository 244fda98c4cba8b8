/* Each cluster's sum of rows as a dense table, which only the rows that move have to change. */
#ifndef SIMEXT_RUNNING_SUMS_H
#define SIMEXT_RUNNING_SUMS_H

#include "kernels/kmeans.h"
#include "kmeans/adder.h"

/* A cluster's sum S, and the change D that the last move made to it. */
typedef struct {
    double squares;        /* S.S, after the change */
    double change_squares; /* D.D */
    double cross;          /* S.D, before the change */
} sum_sizes;

typedef struct simext_tally {
    const simext_index *rows;
    int32_t n_clusters, width;
    double *table; /* columns x width */
    sum_sizes *sizes;
    int32_t *labels; /* -1 before the first move */
    /* Optionally a second table, columns x rounded_width, of each sum times `unit`. */
    bfloat *rounded;
    int32_t rounded_width;
    double unit;
    /* For a move: the rows that join cluster c start at starts[2c], and those that leave next. */
    int64_t *movers, *starts;
    adder changes;
    arena memory;
} running_sums;

/* The centres that are the sums scaled to given norms, and room to score a row against them. */
typedef struct {
    double *scales, *major, *minor, *sums, *keys;
} scaled_sums;

simext_status scale_centres(const running_sums *sums, const double *norms, scaled_sums *centres,
                            arena *memory);
/* The score is NaN where cancellation may have picked the wrong centre. */
int32_t closest_centre(const running_sums *sums, const scaled_sums *centres, const row *x,
                       double *score);

#endif
