/* The corpus statistics that smtp and it_sim read. */
#include "rows/csr.h"

static int32_t slot_for(corpus_statistics *corpus, int32_t column) {
    int32_t known = corpus->map.count;
    if (known == corpus->capacity) {
        int64_t capacity = 2 * corpus->capacity + 256;
        if (!RESIZE(corpus->counts, capacity) || !RESIZE(corpus->means, capacity) ||
            !RESIZE(corpus->deviations, capacity) || !RESIZE(corpus->residuals, capacity)) {
            return -1;
        }
        corpus->capacity = capacity;
    }
    int32_t slot = column_map_add(&corpus->map, column);
    if (slot == known) {
        corpus->counts[slot] = corpus->deviations[slot] = 0;
        corpus->means[slot] = corpus->residuals[slot] = 0;
    }
    return slot;
}

/* Welford's update: equal values leave the deviation at exactly 0. The mean is kept in two parts,
 * since values a few ulps apart have a spread as small as one float64's rounding. */
static simext_status observe_row(corpus_statistics *corpus, int32_t n, const int32_t *columns,
                                 const double *values) {
    for (int32_t i = 0; i < n; i++) {
        int32_t slot = slot_for(corpus, columns[i]);
        if (slot < 0) return SIMEXT_NO_MEMORY;
        double mean = corpus->means[slot], count = ++corpus->counts[slot];
        double gap = (values[i] - mean) - corpus->residuals[slot], step = gap / count;
        double change = corpus->residuals[slot] + step;
        corpus->deviations[slot] += gap * (gap - step);
        corpus->means[slot] = mean + change;
        corpus->residuals[slot] = change - (corpus->means[slot] - mean);
    }
    corpus->n_rows++;
    return SIMEXT_OK;
}

simext_status simext_measure_observe(simext_measure *measure, const simext_csr *rows) {
    if (!measure || !rows) return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    csr_reader reader;
    simext_status status = csr_open(&reader, rows, 0, rows->n_rows, &memory);
    int32_t *columns = TAKE(&memory, int32_t, reader.longest), n;
    double *values = TAKE(&memory, double, reader.longest);
    if (!status && memory.failed) status = SIMEXT_NO_MEMORY;
    for (int64_t i = 0; !status && i < rows->n_rows; i++) {
        status = csr_read_row(&reader, i, columns, values, &n);
        if (!status) status = observe_row(&measure->corpus, n, columns, values);
    }
    arena_free(&memory);
    return status;
}

simext_status simext_measure_get_statistics(const simext_measure *measure,
                                            simext_statistics *statistics) {
    if (!measure || !statistics) return SIMEXT_BAD_ARGUMENT;
    const corpus_statistics *corpus = &measure->corpus;
    *statistics = (simext_statistics){corpus->n_rows,      corpus->n_columns, corpus->map.count,
                                      corpus->map.columns, corpus->counts,    corpus->means,
                                      corpus->deviations};
    return SIMEXT_OK;
}

static simext_status copy_statistics(corpus_statistics *corpus, const simext_statistics *from) {
    if (from->n_rows < 0 || from->n_columns < 0 || from->n_used < 0) return SIMEXT_BAD_ARGUMENT;
    if (from->n_used && !(from->columns && from->counts && from->means && from->deviations)) {
        return SIMEXT_BAD_ARGUMENT;
    }
    corpus->n_rows = from->n_rows;
    corpus->n_columns = from->n_columns;
    for (int64_t i = 0; i < from->n_used; i++) {
        if (from->columns[i] < 0) return SIMEXT_BAD_COLUMN;
        if (!isfinite(from->means[i])) return SIMEXT_NOT_FINITE;
        if (!(from->counts[i] >= 1 && from->counts[i] <= (double)from->n_rows &&
              from->deviations[i] >= 0)) {
            return SIMEXT_BAD_ARGUMENT;
        }
        int32_t slot = slot_for(corpus, from->columns[i]);
        if (slot < 0) return SIMEXT_NO_MEMORY;
        corpus->counts[slot] = from->counts[i];
        corpus->means[slot] = from->means[i];
        corpus->deviations[slot] = from->deviations[i];
    }
    return SIMEXT_OK;
}

simext_status simext_measure_set_statistics(simext_measure *measure,
                                            const simext_statistics *statistics) {
    if (!measure || !statistics) return SIMEXT_BAD_ARGUMENT;
    corpus_statistics copy = {0};
    simext_status status = copy_statistics(&copy, statistics);
    statistics_free(status ? &copy : &measure->corpus);
    if (!status) measure->corpus = copy;
    return status;
}

double *simext_measure_residuals(simext_measure *measure) {
    return measure ? measure->corpus.residuals : NULL;
}
