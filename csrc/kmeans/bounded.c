/* Most of a pass is spent fetching the table of sums, and this avoids it in two ways.
 *
 * The closest centre c to a row x has the highest key x.c - |c|^2 / 2.
 *
 * 1. Each row keeps a lower bound on its centre's lead over all others. When a centre moves by d,
 *    x.c changes by at most |x| |d|, so the lead shrinks by a known amount, and the row is skipped
 *    while any is left (Hamerly's bound, on keys).
 * 2. Other rows are scored against sums rounded to 16 bits, with a bound on the error. Only a row
 *    whose two best keys are within it reads the exact sums. */
#include "kmeans/bounded.h"

#include "kmeans/running_sums.h"

/* Relative errors: of a bfloat, with a little to spare; of each term added in floats; and of all
 * that is worked out in doubles, over many passes. */
#define BFLOAT_ERROR 0x1.02p-8
#define TERM_ERROR 0x1p-22
#define DOUBLE_ERROR 1e-9
/* More than a product with the rounded sums can lose to underflow. */
#define UNDERFLOW_ERROR 1e-30

struct bounded_passes {
    running_sums *sums;
    bool any_negative;
    /* By row. */
    double *lengths, *leads;
    int32_t *leaders;
    /* By centre: its norm, its ratio to its sum, how far it moved, and how much |c|^2 / 2 rose. */
    double *norms, *scales, *drifts, *rises;
    double most_drift, least_rise;
};

simext_status bounded_create(running_sums *sums, const double *weights, bounded_passes **passes) {
    const int64_t n = sums->rows->n_rows;
    arena *memory = &sums->memory;
    bounded_passes made = {.sums = sums};
    made.lengths = TAKE(memory, double, n);
    made.leads = TAKE_ZEROS(memory, double, n);
    made.leaders = TAKE_ZEROS(memory, int32_t, n);
    double **arrays[] = {&made.norms, &made.scales, &made.drifts, &made.rises};
    for (int i = 0; i < 4; i++) *arrays[i] = TAKE_ZEROS(memory, double, sums->n_clusters);
    sums->rounded_width = ROUND_UP(sums->n_clusters, BFLOAT_LANES);
    const int64_t n_cells = sums->rows->n_columns * sums->rounded_width;
    sums->rounded = TAKE_ZEROS(memory, bfloat, n_cells);
    *passes = TAKE(memory, bounded_passes, 1);
    if (memory->failed) return SIMEXT_NO_MEMORY;
    double total = 0;
    for (int64_t i = 0; i < n; i++) {
        const row x = index_row(sums->rows, i);
        double squares = 0;
        for (int32_t j = 0; j < x.n; j++) {
            squares += x.values[j] * x.values[j];
            made.any_negative |= x.values[j] < 0;
        }
        made.lengths[i] = sqrt(squares);
        total += weights[i] * made.lengths[i];
    }
    sums->unit = total >= DBL_MIN ? 1 / total : 1; /* no sum then exceeds 1 */
    **passes = made;
    return SIMEXT_OK;
}

void bounded_follow(bounded_passes *passes, const double *norms) {
    passes->most_drift = 0;
    passes->least_rise = INFINITY;
    for (int32_t c = 0; c < passes->sums->n_clusters; c++) {
        /* The centre was (scale - step) S, and is now scale (S + D). */
        const sum_sizes sizes = passes->sums->sizes[c];
        const double scale = sizes.squares > 0 ? norms[c] / sqrt(sizes.squares) : 0;
        const double step = scale - passes->scales[c], old_norm = passes->norms[c];
        const double old_squares = sizes.squares - 2 * sizes.cross - sizes.change_squares;
        const double squares = scale * (scale * sizes.change_squares + 2 * step * sizes.cross) +
                               step * (step * old_squares);
        passes->drifts[c] = sqrt(MAX(squares, 0) + DOUBLE_ERROR * norms[c] * norms[c]);
        passes->rises[c] = (norms[c] - old_norm) * (norms[c] + old_norm) / 2;
        passes->scales[c] = scale;
        passes->norms[c] = norms[c];
        passes->most_drift = MAX(passes->most_drift, passes->drifts[c]);
        passes->least_rise = MIN(passes->least_rise, passes->rises[c]);
    }
}

/* Sets the row's leader by the rounded sums, and returns the least that its lead can be. */
static double find_lead(bounded_passes *passes, int64_t i, const row *x, float *products,
                        double *restrict highs, double *restrict errors) {
    const running_sums *sums = passes->sums;
    const double length = passes->lengths[i], error = BFLOAT_ERROR + x->n * TERM_ERROR;
    sums->rows->scoring.kernels->kmeans->rounded_sums(sums->rounded, sums->rounded_width, x,
                                                      length > 0 ? 1 / length : 0, products);
    /* The error is a share of the sum of |x_j c_j|: at most |x| |c|, and x.c if none is negative.
     */
    const double of_product = passes->any_negative ? 0 : error, per_unit = length / sums->unit;
    const double of_norm = length * (DOUBLE_ERROR + error - of_product);
    for (int32_t c = 0; c < sums->n_clusters; c++) {
        const double norm = passes->norms[c], scale = passes->scales[c] * per_unit;
        errors[c] = scale * (of_product * products[c] + UNDERFLOW_ERROR) +
                    norm * (of_norm + DOUBLE_ERROR * norm);
        highs[c] = scale * products[c] - norm * norm / 2 + errors[c];
    }
    double second;
    const int32_t best = passes->leaders[i] = highest_two(highs, sums->n_clusters, &second);
    return highs[best] - 2 * errors[best] - second;
}

/* Takes the last move off each row's lead, and lists the rows that have none left. */
static int64_t shrink_leads(bounded_passes *passes, int64_t begin, int64_t end, int64_t *unsure) {
    int64_t n = 0;
    for (int64_t i = begin; i < end; i++) {
        const int32_t leader = passes->leaders[i];
        passes->leads[i] -= passes->lengths[i] * (passes->drifts[leader] + passes->most_drift) +
                            (passes->rises[leader] - passes->least_rise);
        unsure[n] = i;
        n += !(passes->leads[i] > 0);
    }
    return n;
}

static void fetch_lines(const running_sums *sums, int64_t i) {
    const row x = index_row(sums->rows, i);
    const int64_t width = sums->rounded_width;
    for (int32_t j = 0; j < x.n; j++)
        prefetch_span(sums->rounded + x.columns[j] * width, (size_t)width * sizeof(bfloat));
}

simext_status bounded_assign(bounded_passes *passes, const simext_queries *queries, int64_t *labels,
                             double *scores) {
    const running_sums *sums = passes->sums;
    const int64_t begin = queries->begin, n_rows = queries->end - begin;
    arena memory = {0};
    float *products = TAKE(&memory, float, sums->rounded_width);
    int64_t *unsure = TAKE(&memory, int64_t, n_rows);
    scaled_sums centres;
    simext_status status = scale_centres(sums, passes->norms, &centres, &memory);
    const int64_t n = status ? 0 : shrink_leads(passes, begin, queries->end, unsure);
    memset(scores, 0, (size_t)n_rows * sizeof *scores);
    for (int64_t u = 0; !status && u < n; u++) {
        const int64_t i = unsure[u];
        const row x = index_row(sums->rows, i);
        if (u + 1 < n) fetch_lines(sums, unsure[u + 1]);
        passes->leads[i] = find_lead(passes, i, &x, products, centres.keys, centres.sums);
        if (!(passes->leads[i] > 0))
            passes->leaders[i] = closest_centre(sums, &centres, &x, scores + (i - begin));
        if (is_raised(queries->cancel)) status = SIMEXT_CANCELLED;
    }
    for (int64_t i = 0; i < n_rows; i++) labels[i] = passes->leaders[begin + i];
    arena_free(&memory);
    return status;
}
