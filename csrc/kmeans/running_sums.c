/* k-means passes through running sums. */
#include "index/index.h"
#include "kernels/kmeans.h"
#include "rows/transform.h"

struct simext_tally {
    const simext_index *rows;
    int32_t n_clusters, width;
    double *table;   /* columns x width */
    double *squares; /* of each cluster's sum */
    int32_t *labels; /* -1 before the first move */
    arena memory;
};

simext_status simext_tally_create(const simext_index *rows, int32_t n_clusters,
                                  simext_tally **tally) {
    if (!rows || n_clusters < 1 || n_clusters > SEGMENT_ROWS || !tally) return SIMEXT_BAD_ARGUMENT;
    transform_kind kind = rows->scoring.entry->transform;
    if (kind != AS_SQUARES && kind != AS_SCALED && kind != AS_ROOTS) return SIMEXT_BAD_ARGUMENT;
    simext_tally made = {rows, n_clusters, .width = ROUND_UP(n_clusters, DOUBLE_LANES)};
    *tally = TAKE(&made.memory, simext_tally, 1);
    made.squares = TAKE_ZEROS(&made.memory, double, n_clusters);
    made.labels = TAKE(&made.memory, int32_t, rows->n_rows);
    made.memory.huge = rows->n_columns * made.width > 1 << 17;
    made.table = TAKE_ZEROS(&made.memory, double, rows->n_columns *made.width);
    if (made.memory.failed) {
        arena_free(&made.memory);
        *tally = NULL;
        return SIMEXT_NO_MEMORY;
    }
    memset(made.labels, -1, (size_t)rows->n_rows * sizeof *made.labels);
    **tally = made;
    return SIMEXT_OK;
}

void simext_tally_free(simext_tally *tally) {
    if (tally) arena_free(&tally->memory);
}

static void add_row(simext_tally *tally, const row *x, int32_t label, double weight) {
    double *restrict sums = tally->table + label, change = 0;
    const int64_t width = tally->width;
    for (int32_t j = 0; j < x->n; j++) {
        double *sum = sums + x->columns[j] * width, added = weight * x->values[j];
        change += added * (2 * *sum + added);
        *sum += added;
    }
    tally->squares[label] += change;
}

simext_status simext_tally_move(simext_tally *tally, const int64_t *labels, const double *weights,
                                double *norms) {
    if (!tally || !labels || !weights || !norms) return SIMEXT_BAD_ARGUMENT;
    for (int64_t i = 0; i < tally->rows->n_rows; i++) {
        if (labels[i] == tally->labels[i]) continue;
        if (labels[i] < 0 || labels[i] >= tally->n_clusters) return SIMEXT_BAD_ARGUMENT;
        row x = index_row(tally->rows, i);
        for (int32_t j = 0; j < x.n; j++) {
            const double *line = tally->table + x.columns[j] * (int64_t)tally->width;
            PREFETCH(line + labels[i]);
            PREFETCH(line + MAX(tally->labels[i], 0));
        }
        if (tally->labels[i] >= 0) add_row(tally, &x, tally->labels[i], -weights[i]);
        add_row(tally, &x, tally->labels[i] = (int32_t)labels[i], weights[i]);
    }
    for (int32_t c = 0; c < tally->n_clusters; c++) norms[c] = sqrt(MAX(tally->squares[c], 0));
    return SIMEXT_OK;
}

/* A centre's sizes are those of a one-term row of its norm, whose value gives the scale too. */
static simext_status size_centres(const simext_tally *tally, const double *norms, double *scales,
                                  double *major, double *minor) {
    for (int32_t c = 0, column = 0; c < tally->n_clusters; c++) {
        double value = norms[c];
        row_sizes sizes;
        if (!isfinite(value)) return SIMEXT_NOT_FINITE;
        TRY(transform_row(&tally->rows->scoring, value != 0, &column, &value, NULL, &sizes));
        scales[c] = tally->squares[c] > 0 ? value / sqrt(tally->squares[c]) : 0;
        major[c] = sizes.major;
        minor[c] = sizes.minor;
    }
    return SIMEXT_OK;
}

simext_status simext_tally_assign(const simext_tally *tally, const double *norms,
                                  const simext_queries *queries, int64_t *labels, double *scores) {
    const simext_index *source;
    if (!tally || !norms || !queries || queries->rows || !labels || !scores)
        return SIMEXT_BAD_ARGUMENT;
    TRY(open_queries(tally->rows, queries, &source));
    const scorer *scoring = &source->scoring;
    const int32_t k = tally->n_clusters, width = tally->width;
    arena memory = {0};
    double *sums = TAKE(&memory, double, width), *keys = TAKE(&memory, double, k);
    double *scales = TAKE(&memory, double, k), *major = TAKE(&memory, double, k),
           *minor = TAKE(&memory, double, k);
    simext_status status =
        memory.failed ? SIMEXT_NO_MEMORY : size_centres(tally, norms, scales, major, minor);
    for (int64_t q = queries->begin; !status && q < queries->end; q++) {
        row x = index_row(source, q);
        scoring->kernels->kmeans->table_sums(tally->table, width, &x, sums);
        for (int32_t c = 0; c < k; c++) sums[c] *= scales[c];
        finish(scoring, k, (double *[]){sums, sums}, x.sizes, major, minor, keys);
        double highest = keys[0], second = -INFINITY;
        int32_t best = 0;
        for (int32_t c = 1; c < k; c++) {
            double lower = MIN(keys[c], highest);
            second = MAX(second, lower);
            best = keys[c] > highest ? c : best;
            highest = MAX(keys[c], highest);
        }
        *labels++ = best;
        *scores++ = scoring->entry->stable && -second <= cancellation_limit(scoring->entry, &x)
                        ? NAN
                        : scoring->sign * highest;
        if (is_raised(queries->cancel)) status = SIMEXT_CANCELLED;
    }
    arena_free(&memory);
    return status;
}
