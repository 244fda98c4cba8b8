/* What each measure does to a row before any sum. Sizes are added in column order, as the sums
 * over shared terms are, which is why identical rows score exactly 1. */
#include "rows/transform.h"

static double sum_of_magnitudes(const double *values, int32_t n) {
    double sum = 0;
    for (int32_t i = 0; i < n; i++) sum += fabs(values[i]);
    return sum;
}

static double sum_of_squares(const double *values, int32_t n) {
    double sum = 0;
    for (int32_t i = 0; i < n; i++) sum += values[i] * values[i];
    return sum;
}

/* Sizes from this to twice this are near enough to 1. Unit rows lie well inside. */
#define NEAR_ONE 0.75

/* Divides, without rounding, by the power of two that brings `size` near 1. */
static void rescale(double *values, int32_t n, double size) {
    int exponent;
    frexp(size * (0.5 / NEAR_ONE), &exponent);
    /* In two steps, because the whole factor may not be a double. */
    double first = ldexp(1, -exponent / 2), second = ldexp(1, -exponent - -exponent / 2);
    for (int32_t i = 0; i < n; i++) values[i] = values[i] * first * second;
}

static void to_shares(double *values, int32_t n) {
    double total = sum_of_magnitudes(values, n);
    for (int32_t i = 0; i < n; i++) values[i] = MAX(values[i] / total, 2 * DBL_MIN);
}

static void weigh_by_rarity(const corpus_statistics *corpus, int32_t n, const int32_t *columns,
                            double *values) {
    for (int32_t i = 0; i < n; i++) {
        int32_t slot = column_map_find(&corpus->map, columns[i]);
        values[i] *=
            logarithm((double)MAX(corpus->n_rows, 1) / (slot < 0 ? 1 : corpus->counts[slot]));
    }
}

static void standardize(const corpus_statistics *corpus, int32_t n, const int32_t *columns,
                        double *values) {
    for (int32_t i = 0; i < n; i++) {
        int32_t slot = column_map_find(&corpus->map, columns[i]);
        double sigma = slot < 0 ? 0 : sqrt(corpus->deviations[slot] / corpus->counts[slot]);
        /* With no spread, any difference must count as infinitely many sigmas. */
        double z = sigma > 1e-160 ? (values[i] - corpus->means[slot]) / sigma : values[i] * 1e160;
        values[i] = z != 0 ? z : 1e-100; /* 0 would mean absent */
    }
}

/* With L(v) = ln(v' / e), ln q' is ln e + L(q), and L is 0 outside the row. */
static row_sizes smooth(const scorer *scoring, int32_t n, const double *values, double *indexed) {
    if (n == 0) return sizes_of(INFINITY, INFINITY);
    double kept = 1 - scoring->with.p[0], e = scoring->with.e, logs = 0, weighted = 0;
    scoring->kernels->log_ratios(values, n, kept / e, indexed);
    if (scoring->entry->transform == AS_CROSS) return sizes_of(0, -logarithm(e));
    for (int32_t i = 0; i < n; i++) {
        logs += indexed[i];
        weighted += values[i] * indexed[i];
    }
    return sizes_of(-e * logs, kept * weighted + e * logs);
}

static bool reads_scale(transform_kind kind) {
    return kind == AS_SQUARES || kind == AS_TOTAL || kind == AS_COUNTED || kind == AS_STANDARD;
}

simext_status transform_row(const scorer *scoring, int32_t n, const int32_t *columns,
                            double *values, double *indexed, row_sizes *sizes) {
    const transform_kind kind = scoring->entry->transform;
    bool negative;
    double largest = scoring->kernels->largest_magnitude(values, n, &negative);
    if (negative && !scoring->entry->info.allows_negative) return SIMEXT_NEGATIVE;
    if (n && kind != AS_PRESENCE && (largest > LARGEST || largest < SMALLEST)) {
        if (reads_scale(kind)) return SIMEXT_BAD_MAGNITUDE;
        rescale(values, n, largest);
    }
    transform_usual_row(scoring, n, columns, values, indexed, sizes);
    return SIMEXT_OK;
}

void transform_usual_row(const scorer *scoring, int32_t n, const int32_t *columns, double *values,
                         double *indexed, row_sizes *sizes) {
    const transform_kind kind = scoring->entry->transform;
    *sizes = sizes_of(n, n);
    if (kind == AS_PRESENCE) return;
    if (!reads_scale(kind) && kind != AS_SCALED) to_shares(values, n);

    switch (kind) {
    case AS_SQUARES:
        sizes->squares = sum_of_squares(values, n);
        sizes->norm = sqrt(sizes->squares);
        break;
    case AS_SCALED:
        /* Any size scores an empty row 0; 1 keeps the bounds of its group tight. */
        sizes->scaled_squares = n ? sum_of_squares(values, n) : 1;
        if (sizes->scaled_squares < NEAR_ONE * NEAR_ONE ||
            sizes->scaled_squares >= 4 * NEAR_ONE * NEAR_ONE) {
            rescale(values, n, sqrt(sizes->scaled_squares));
            sizes->scaled_squares = sum_of_squares(values, n);
        }
        sizes->scaled_norm = sqrt(sizes->scaled_squares);
        break;
    case AS_TOTAL: sizes->total = sizes->norm = sum_of_magnitudes(values, n); break;
    case AS_ROOTS:
        for (int32_t i = 0; i < n; i++) values[i] = sqrt(values[i]);
        sizes->squares = sum_of_squares(values, n);
        break;
    case AS_INFORMED:
        weigh_by_rarity(&scoring->source->corpus, n, columns, values);
        sizes->total = sum_of_magnitudes(values, n);
        break;
    case AS_STANDARD: standardize(&scoring->source->corpus, n, columns, values); break;
    case AS_KL:
    case AS_CROSS: *sizes = smooth(scoring, n, values, indexed); break;
    default: sizes->total = sum_of_magnitudes(values, n);
    }
}

simext_status scorer_init(scorer *scoring, const simext_measure *measure, int64_t n_columns) {
    scoring->source = measure;
    scoring->number = measure->listed +
                      (measure_table[measure->listed].has_zero_form && measure->parameters[0] == 0);
    scoring->entry = &measure_table[scoring->number];
    scoring->n_sums = scoring->entry->sums[1] == SUM_NONE ? 1 : 2;
    scoring->sign = scoring->entry->info.is_distance ? -1 : 1;
    memcpy(scoring->with.p, measure->parameters, sizeof scoring->with.p);
    if (measure->corpus.n_columns) n_columns = measure->corpus.n_columns;
    scoring->with.e = measure->parameters[0] / (double)MAX(n_columns, 1);
    scoring->kernels = choose_kernels();
    return scoring->kernels ? SIMEXT_OK : SIMEXT_BAD_ISA;
}

simext_status simext_measure_no_overlap(const simext_measure *measure, int64_t n_columns,
                                        double *score) {
    if (!measure || n_columns < 0 || !score) return SIMEXT_BAD_ARGUMENT;
    scorer scoring;
    row_sizes sizes;
    double one = 1, indexed, none = 0, key;
    TRY(scorer_init(&scoring, measure, n_columns));
    TRY(transform_row(&scoring, 1, &(int32_t){0}, &one, &indexed, &sizes));
    finish(&scoring, 1, (double *[]){&none, &none}, sizes, &sizes.major, &sizes.minor, &key);
    *score = scoring.entry->reads_unshared ? NAN : scoring.sign * key;
    return SIMEXT_OK;
}
