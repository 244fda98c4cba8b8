/* The sequential information bottleneck (Slonim, Friedman and Tishby, 2002).
 *
 * Each row spreads its weight evenly over its terms. In turn it is drawn out of its cluster, and
 * put where the clusters lose least of their information about the terms. Being drawn out first is
 * what frees it: in k-means a row's own rare terms hold it where it is. */
#include "kmeans/bottleneck.h"

#include "index/index.h"
#include "kernels/kmeans.h"

/* 256 MB. Past this the rarest terms are left out. */
enum { MAX_CELLS = 1 << 26 };

struct bottleneck {
    const simext_index *rows;
    bottleneck_rows given;
    int32_t n_clusters, width;
    int32_t *lines; /* each column's line of the table, or -1 */
    float *table;   /* lines x width: each cluster's weight of each term */
    double *weights, *gains;
    int64_t *counts; /* of each cluster's rows */
    int32_t *row_lines;
    arena memory;
};

/* Lines go to the terms of at least 2 rows, since the others say nothing about clusters. */
static int64_t choose_lines(const bottleneck *state) {
    int32_t *lines = state->lines;
    for (int64_t i = 0; i < state->rows->n_rows; i++) {
        const row x = index_row(state->rows, i);
        for (int32_t j = 0; j < x.n; j++) lines[x.columns[j]] += lines[x.columns[j]] < INT32_MAX;
    }
    int64_t least = 1, n_lines;
    do {
        least *= 2;
        n_lines = 0;
        for (int64_t j = 0; j < state->rows->n_columns; j++) n_lines += lines[j] >= least;
    } while (n_lines * state->width > MAX_CELLS);
    int32_t next = 0;
    for (int64_t j = 0; j < state->rows->n_columns; j++) lines[j] = lines[j] >= least ? next++ : -1;
    return n_lines;
}

/* Fills row_lines, and returns how many the row has. */
static int32_t list_lines(const bottleneck *state, int64_t i) {
    const row x = index_row(state->rows, i);
    int32_t n = 0;
    for (int32_t j = 0; j < x.n; j++) n += (state->row_lines[n] = state->lines[x.columns[j]]) >= 0;
    return n;
}

/* Adds row i, whose n lines are listed, to its cluster; or with sign -1 draws it out. */
static void add_row(const bottleneck *state, int64_t i, int32_t n, int sign) {
    const int64_t label = state->given.labels[i];
    const double weight = sign * state->given.weights[i];
    const float share = (float)(weight / n);
    for (int32_t j = 0; j < n; j++) {
        float *cell = state->table + state->row_lines[j] * (int64_t)state->width + label;
        *cell = MAX(*cell + share, 0);
    }
    state->weights[label] = MAX(state->weights[label] + weight, 0);
    state->counts[label] += sign;
}

simext_status bottleneck_create(const simext_index *rows, int32_t n_clusters,
                                const bottleneck_rows *given, bottleneck **state) {
    bottleneck made = {rows, *given, n_clusters, .width = ROUND_UP(n_clusters, FLOAT_LANES)};
    *state = TAKE(&made.memory, bottleneck, 1);
    made.lines = TAKE_ZEROS(&made.memory, int32_t, rows->n_columns);
    made.weights = TAKE_ZEROS(&made.memory, double, made.width);
    made.gains = TAKE(&made.memory, double, made.width);
    made.counts = TAKE_ZEROS(&made.memory, int64_t, n_clusters);
    made.row_lines = TAKE(&made.memory, int32_t, rows->longest);
    const int64_t n_cells = made.memory.failed ? 0 : choose_lines(&made) * made.width;
    made.memory.huge = n_cells > MANY_CELLS;
    made.table = TAKE_ZEROS(&made.memory, float, n_cells);
    if (made.memory.failed) {
        arena_free(&made.memory);
        *state = NULL;
        return SIMEXT_NO_MEMORY;
    }
    for (int64_t i = 0; i < rows->n_rows; i++) {
        const int32_t n = list_lines(&made, i);
        if (n) add_row(&made, i, n, 1);
    }
    **state = made;
    return SIMEXT_OK;
}

void bottleneck_free(bottleneck *state) {
    if (state) arena_free(&state->memory);
}

int64_t bottleneck_move(bottleneck *state, int64_t begin, int64_t end) {
    const bottleneck_rows *given = &state->given;
    double *gains = state->gains;
    int64_t moved = 0;
    for (int64_t i = begin; i < end; i++) {
        const int32_t n = list_lines(state, i);
        const int64_t was = given->labels[i];
        if (!n || state->counts[was] == 1) continue;
        add_row(state, i, n, -1);
        state->rows->scoring.kernels->kmeans->merge_gains(
            state->table, state->width, state->row_lines, n, given->weights[i], state->weights,
            1 - given->size_pull, gains);
        for (int64_t j = given->starts[i]; j < given->starts[i + 1]; j++)
            gains[given->labels[given->neighbours[j]]] += given->pulls[j];
        double second;
        const int32_t best = highest_two(gains, state->n_clusters, &second);
        if (gains[best] > gains[was]) given->labels[i] = best;
        moved += given->labels[i] != was;
        add_row(state, i, n, 1);
    }
    return moved;
}
