/* Looking measures up and setting their parameters. */
#include "measures/measure.h"

const measure_entry measure_table[] = {
#define MEASURE(label, score, ...) {.info.name = #label, __VA_ARGS__},
#include "measures/table.h"
#undef MEASURE
};
enum { N_ENTRIES = sizeof measure_table / sizeof *measure_table };

/* The place of the next measure that users can name. */
static int next_listed(int place) { return place + 1 + measure_table[place].has_zero_form; }

const simext_measure_info *simext_measure_at(int number) {
    for (int place = 0; number >= 0 && place < N_ENTRIES; place = next_listed(place)) {
        if (number-- == 0) return &measure_table[place].info;
    }
    return NULL;
}

simext_status simext_measure_create(const char *name, simext_measure **measure) {
    if (!name || !measure) return SIMEXT_BAD_ARGUMENT;
    *measure = NULL;
    int place = 0;
    while (place < N_ENTRIES && strcmp(measure_table[place].info.name, name))
        place = next_listed(place);
    if (place == N_ENTRIES) return SIMEXT_UNKNOWN_MEASURE;
    simext_measure *made = *measure = calloc(1, sizeof *made);
    if (!made) return SIMEXT_NO_MEMORY;
    made->listed = place;
    for (int i = 0; i < SIMEXT_MAX_PARAMETERS; i++) {
        made->parameters[i] = measure_table[place].info.parameters[i].initial;
    }
    return SIMEXT_OK;
}

const simext_measure_info *simext_measure_describe(const simext_measure *measure) {
    return measure ? &measure_table[measure->listed].info : NULL;
}

void statistics_free(corpus_statistics *corpus) {
    column_map_free(&corpus->map);
    free(corpus->counts);
    free(corpus->means);
    free(corpus->deviations);
    free(corpus->residuals);
    *corpus = (corpus_statistics){0};
}

void simext_measure_free(simext_measure *measure) {
    if (measure) statistics_free(&measure->corpus);
    free(measure);
}

simext_status simext_measure_set(simext_measure *measure, const char *parameter, double value) {
    if (!measure || !parameter) return SIMEXT_BAD_ARGUMENT;
    for (int i = 0; i < SIMEXT_MAX_PARAMETERS; i++) {
        const simext_parameter *known = &measure_table[measure->listed].info.parameters[i];
        if (!known->name || strcmp(known->name, parameter)) continue;
        if (!(value == 0 || (value >= 1e-100 && value <= known->highest)))
            return SIMEXT_BAD_PARAMETER;
        measure->parameters[i] = value;
        return SIMEXT_OK;
    }
    return SIMEXT_UNKNOWN_PARAMETER;
}
