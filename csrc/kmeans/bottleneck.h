/* Moves rows one at a time between clusters, under the information bottleneck. */
#ifndef SIMEXT_BOTTLENECK_H
#define SIMEXT_BOTTLENECK_H

#include "simext.h"

typedef struct bottleneck bottleneck;

/* The arrays are by row, and must outlive the bottleneck. */
typedef struct {
    int64_t *labels;       /* changed by the moves */
    const double *weights; /* about 1 on average, and none near 0 */
    /* A CSR graph of each row's neighbours, and what it gains by sharing a cluster with each. */
    const int64_t *starts, *neighbours;
    const double *pulls;
    /* What a row gains for each nat of its cluster's weight. */
    double size_pull;
} bottleneck_rows;

simext_status bottleneck_create(const simext_index *rows, int32_t n_clusters,
                                const bottleneck_rows *given, bottleneck **state);
void bottleneck_free(bottleneck *state);
/* Gives each row of a range its turn, and returns how many moved. No cluster loses its last row. */
int64_t bottleneck_move(bottleneck *state, int64_t begin, int64_t end);

#endif
