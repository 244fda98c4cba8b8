/* k-means passes through running sums, which simext.h calls a tally. */
#include "kmeans/running_sums.h"

#include "rows/transform.h"

simext_status simext_tally_create(const simext_index *rows, int32_t n_clusters,
                                  running_sums **sums) {
    if (!rows || n_clusters < 1 || n_clusters > SEGMENT_ROWS || !sums) return SIMEXT_BAD_ARGUMENT;
    transform_kind kind = rows->scoring.entry->transform;
    if (kind != AS_SQUARES && kind != AS_SCALED && kind != AS_ROOTS) return SIMEXT_BAD_ARGUMENT;
    running_sums made = {rows, n_clusters, .width = ROUND_UP(n_clusters, DOUBLE_LANES)};
    const int64_t n_cells = rows->n_columns * made.width;
    *sums = TAKE(&made.memory, running_sums, 1);
    made.sizes = TAKE_ZEROS(&made.memory, sum_sizes, n_clusters);
    made.labels = TAKE(&made.memory, int32_t, rows->n_rows);
    made.movers = TAKE(&made.memory, int64_t, 2 * rows->n_rows);
    made.starts = TAKE(&made.memory, int64_t, 2 * n_clusters + 2);
    made.changes = adder_for(rows, &made.memory);
    made.memory.huge = n_cells > MANY_CELLS;
    made.table = TAKE_ZEROS(&made.memory, double, n_cells);
    if (made.memory.failed) {
        arena_free(&made.memory);
        *sums = NULL;
        return SIMEXT_NO_MEMORY;
    }
    memset(made.labels, -1, (size_t)rows->n_rows * sizeof *made.labels);
    **sums = made;
    return SIMEXT_OK;
}

void simext_tally_free(running_sums *sums) {
    if (sums) arena_free(&sums->memory);
}

/* A counting sort of the rows whose label changes. */
static simext_status list_movers(running_sums *sums, const int64_t *labels) {
    const int32_t k = sums->n_clusters;
    int64_t *starts = sums->starts;
    memset(starts, 0, (size_t)(2 * k + 2) * sizeof *starts);
    for (int64_t i = 0; i < sums->rows->n_rows; i++) {
        if (labels[i] == sums->labels[i]) continue;
        if (labels[i] < 0 || labels[i] >= k) return SIMEXT_BAD_ARGUMENT;
        starts[2 * labels[i] + 2]++;
        if (sums->labels[i] >= 0) starts[2 * sums->labels[i] + 3]++;
    }
    for (int32_t i = 1; i < 2 * k + 2; i++) starts[i] += starts[i - 1];
    for (int64_t i = 0; i < sums->rows->n_rows; i++) {
        if (labels[i] == sums->labels[i]) continue;
        sums->movers[starts[2 * labels[i] + 1]++] = i;
        if (sums->labels[i] >= 0) sums->movers[starts[2 * sums->labels[i] + 2]++] = i;
        sums->labels[i] = (int32_t)labels[i];
    }
    return SIMEXT_OK;
}

/* Adds the first n of sums->changes to one cluster. */
static void apply_changes(running_sums *sums, int32_t cluster, int64_t n) {
    const int32_t *columns = sums->changes.columns;
    const int64_t width = sums->width, rounded_width = sums->rounded_width;
    double squares = 0, cross = 0;
    for (int64_t j = 0; j < n; j++) {
        const int32_t later = columns[MIN(j + FETCH_AHEAD, n - 1)];
        PREFETCH(sums->table + later * width + cluster);
        double *sum = sums->table + columns[j] * width + cluster, added = sums->changes.sums[j];
        squares += added * added;
        cross += added * *sum;
        *sum += added;
        if (!sums->rounded) continue;
        PREFETCH(sums->rounded + later * rounded_width + cluster);
        sums->rounded[columns[j] * rounded_width + cluster] = to_bfloat((float)(*sum * sums->unit));
    }
    sum_sizes *sizes = sums->sizes + cluster;
    *sizes = (sum_sizes){MAX(sizes->squares + (2 * cross + squares), 0), squares, cross};
}

simext_status simext_tally_move(running_sums *sums, const int64_t *labels, const double *weights,
                                double *norms) {
    if (!sums || !labels || !weights || !norms) return SIMEXT_BAD_ARGUMENT;
    TRY(list_movers(sums, labels));
    for (int32_t c = 0; c < sums->n_clusters; c++) {
        const int64_t *at = sums->starts + 2 * c;
        add_rows(&sums->changes, sums->movers + at[0], at[1] - at[0], weights, 1);
        add_rows(&sums->changes, sums->movers + at[1], at[2] - at[1], weights, -1);
        apply_changes(sums, c, at[2] > at[0] ? collect_sums(&sums->changes) : 0);
        norms[c] = sqrt(sums->sizes[c].squares);
    }
    return SIMEXT_OK;
}

/* A centre's sizes are those of a one-term row of its norm, whose value gives the scale too. */
simext_status scale_centres(const running_sums *sums, const double *norms, scaled_sums *centres,
                            arena *memory) {
    double **arrays[] = {&centres->scales, &centres->major, &centres->minor, &centres->sums,
                         &centres->keys};
    for (int i = 0; i < 5; i++) *arrays[i] = TAKE(memory, double, sums->width);
    if (memory->failed) return SIMEXT_NO_MEMORY;
    for (int32_t c = 0, column = 0; c < sums->n_clusters; c++) {
        double value = norms[c], squares = sums->sizes[c].squares;
        row_sizes sizes;
        if (!isfinite(value)) return SIMEXT_NOT_FINITE;
        TRY(transform_row(&sums->rows->scoring, value != 0, &column, &value, NULL, &sizes));
        centres->scales[c] = squares > 0 ? value / sqrt(squares) : 0;
        centres->major[c] = sizes.major;
        centres->minor[c] = sizes.minor;
    }
    return SIMEXT_OK;
}

int32_t closest_centre(const running_sums *sums, const scaled_sums *centres, const row *x,
                       double *score) {
    const scorer *scoring = &sums->rows->scoring;
    const int32_t k = sums->n_clusters;
    double *products = centres->sums, *keys = centres->keys;
    scoring->kernels->kmeans->table_sums(sums->table, sums->width, x, products);
    for (int32_t c = 0; c < k; c++) products[c] *= centres->scales[c];
    finish(scoring, k, (double *[]){products, products}, x->sizes, centres->major, centres->minor,
           keys);
    double second;
    int32_t best = highest_two(keys, k, &second);
    bool in_doubt = scoring->entry->stable && -second <= cancellation_limit(scoring->entry, x);
    *score = in_doubt ? NAN : scoring->sign * keys[best];
    return best;
}

simext_status simext_tally_assign(const running_sums *sums, const double *norms,
                                  const simext_queries *queries, int64_t *labels, double *scores) {
    const simext_index *source;
    if (!sums || !norms || !queries || queries->rows || !labels || !scores)
        return SIMEXT_BAD_ARGUMENT;
    TRY(open_queries(sums->rows, queries, &source));
    arena memory = {0};
    scaled_sums centres;
    simext_status status = scale_centres(sums, norms, &centres, &memory);
    for (int64_t q = queries->begin; !status && q < queries->end; q++) {
        row x = index_row(source, q);
        *labels++ = closest_centre(sums, &centres, &x, scores++);
        if (is_raised(queries->cancel)) status = SIMEXT_CANCELLED;
    }
    arena_free(&memory);
    return status;
}
