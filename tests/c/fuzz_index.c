/* libFuzzer: any matrix is either refused, or searched exactly as pairwise says. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "simext.h"

enum { MAX_ROWS = 700, QUERIES = 3, K = 3 };
static const uint8_t *input, *input_end;

static uint8_t next(void) { return input < input_end ? *input++ : 0; }

static void next_bytes(void *value, size_t size) {
    for (size_t i = 0; i < size; i++) ((uint8_t *)value)[i] = next();
}

static void check_search(const simext_index *index, double sign) {
    static double all[QUERIES * MAX_ROWS];
    double best[QUERIES * K];
    int64_t rows[QUERIES * K], n = simext_index_rows(index);
    simext_queries queries = {index, 0, QUERIES, NULL, NULL};
    simext_pairs pairs;
    if (simext_pairwise(index, &queries, all) || simext_top_k(index, &queries, K, rows, best))
        abort();
    if (simext_join(index, &queries, best[1], INT64_MAX, &pairs)) abort();
    int64_t passing = 0;
    for (int64_t i = 0; i < QUERIES * n; i++) {
        if (isnan(all[i])) abort();
        passing += sign * all[i] >= sign * best[1];
    }
    if (pairs.count < passing) abort();
    simext_pairs_free(&pairs);
    for (int place = 0; place < QUERIES * K; place++) {
        const double *line = all + place / K * n;
        int64_t ahead = 0;
        for (int64_t i = 0; i < n; i++)
            ahead +=
                sign * line[i] > sign * best[place] || (line[i] == best[place] && i < rows[place]);
        if (ahead != place % K || line[rows[place]] != best[place]) abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input = data, input_end = data + size;
    const simext_measure_info *info = simext_measure_at(next());
    if (!info) return 0;
    simext_measure *measure;
    if (simext_measure_create(info->name, &measure)) abort();
    for (int i = 0; i < SIMEXT_MAX_PARAMETERS && info->parameters[i].name; i++) {
        double value = next() / 16.0;
        if (value > 15) next_bytes(&value, sizeof value);
        simext_measure_set(measure, info->parameters[i].name, value);
    }

    /* The input is read round and round, so that a few bytes fill enough rows for a sketch. */
    int64_t n_rows = QUERIES + next() * 2, n = 0, width = next() % 2 ? 300 : INT32_MAX;
    int64_t *indptr = calloc((size_t)n_rows + 1, sizeof *indptr),
            *indices = malloc((size_t)n_rows * 8 * sizeof *indices);
    double *values = malloc((size_t)n_rows * 8 * sizeof *values);
    uint8_t damage[3];
    next_bytes(damage, 3);
    const uint8_t *start = input;
    for (int64_t i = 0; i < n_rows; indptr[++i] = n) {
        if (input == input_end) input = start;
        for (int left = next() % 9; left > 0; left--, n++) {
            uint8_t column = next(), value = next();
            indices[n] = column > 200 ? (column + i * 7) % 300 : column % 40;
            values[n] = value % 16 * (value < 128 ? 1 : 0.37 + (double)(i % 13));
            if (column == 255) next_bytes(&indices[n], 4);
            if (value == 255) next_bytes(&values[n], 8);
        }
    }
    if (damage[0] == 255) indptr[damage[1] % (n_rows + 1)] += (int8_t)damage[2];
    simext_csr matrix = {n_rows,       width,         n, indptr, indices, values, SIMEXT_INT64,
                         SIMEXT_INT64, SIMEXT_FLOAT64};
    simext_index *index = NULL;
    if (!simext_measure_observe(measure, &matrix) &&
        !simext_index_create(measure, &matrix, 0, n_rows, &index)) {
        check_search(index, info->is_distance ? -1 : 1);
    }
    simext_index_free(index);
    simext_measure_free(measure);
    free(indptr), free(indices), free(values);
    return 0;
}
