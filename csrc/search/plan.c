/* Choosing how a search is done, and building what that needs. */
#include "search/plan.h"
#include "index/exact_lists.h"
#include "index/quantized_lists.h"

enum {
    /* Building a segment's lists, for each stored value and each row. */
    LIST_VALUE_CYCLES = 20,
    LIST_ROW_CYCLES = 100,
    /* Choosing and listing prefixes: for each of those, and for each join. */
    PREFIX_VALUE_CYCLES = 12,
    PREFIX_ROW_CYCLES = 150,
    PREFIX_START_CYCLES = 1000000,
    /* One query's visit to one segment, and each of its terms there. */
    VISIT_CYCLES = 1000,
    VISIT_TERM_CYCLES = 30
};
/* Clearing and ranking a row's sum, in each visit. */
#define ROW_CYCLES 0.1
/* In text, two rows share about this much of a query's terms. */
#define USUAL_OVERLAP 0.02

simext_status prepare_segment(segment *rows, const scorer *scoring, int64_t k) {
    bool built = suits_pruning(rows, scoring, k) ? quantized_lists_of(rows, scoring) != NULL
                                                 : exact_lists_of(rows, scoring) != NULL;
    return built ? SIMEXT_OK : SIMEXT_NO_MEMORY;
}

simext_status simext_index_prepare(const simext_index *index, int64_t k) {
    if (!index || k < 0) return SIMEXT_BAD_ARGUMENT;
    for (int64_t i = 0; i < index->n_segments; i++)
        TRY(prepare_segment(index->segments[i], &index->scoring, k));
    return SIMEXT_OK;
}

double preparing_cycles(const simext_index *index) {
    double cycles = 0;
    for (int64_t i = 0; i < index->n_segments; i++) {
        segment *rows = index->segments[i];
        if (load_published(suits_pruning(rows, &index->scoring, 1) ? &rows->quantized
                                                                   : &rows->exact))
            continue;
        cycles +=
            LIST_VALUE_CYCLES * (double)rows->starts[rows->n_rows] + LIST_ROW_CYCLES * rows->n_rows;
    }
    return cycles;
}

double pruned_join_cycles(const join_request *join, double postings_cycles) {
    const double n_queries = (double)(join->queries->end - join->queries->begin),
                 n_rows = (double)join->index->n_rows, n_segments = (double)join->index->n_segments,
                 n_terms = n_queries * (double)join->source->n_values /
                           (double)MAX(join->source->n_rows, 1);
    if (isnan(postings_cycles)) postings_cycles = n_terms * n_rows * USUAL_OVERLAP;
    double cycles = postings_cycles + n_queries * n_rows * ROW_CYCLES +
                    n_segments * (n_queries * VISIT_CYCLES + n_terms * VISIT_TERM_CYCLES);
    /* A query passes over the segments that lie wholly before it. */
    if (join->once) cycles *= (n_segments + 1) / MAX(2 * n_segments, 1);
    return cycles * join->index->scoring.n_sums + preparing_cycles(join->index);
}

double prefix_build_cycles(int64_t n_members, int64_t n_values) {
    return PREFIX_START_CYCLES + PREFIX_ROW_CYCLES * (double)n_members +
           PREFIX_VALUE_CYCLES * (double)n_values;
}

/* The environment variable SIMEXT_JOIN forces a method, so that tests can reach both. */
bool prefix_wins(double prefix_cycles, double pruned_cycles) {
    const char *forced = getenv("SIMEXT_JOIN");
    return forced && *forced ? strcmp(forced, "prefix") == 0 : prefix_cycles < pruned_cycles;
}

bool prefix_may_win(const join_request *join) {
    const simext_index *index = join->index, *source = join->source;
    const bool two = source != index;
    double cycles = prefix_build_cycles(index->n_rows + two * source->n_rows,
                                        index->n_values + two * source->n_values);
    return !index->scoring.entry->irregular && prefix_wins(cycles, pruned_join_cycles(join, NAN));
}

/* A sample of 1 in s costs 1 / s of the build and sees 1 / s^2 of the pairs. */
int64_t sample_stride(int64_t n_members) {
    enum { SHORTEST_STRIDE = 12, LARGEST_SAMPLE = 8192 };
    return MAX(SHORTEST_STRIDE, n_members / LARGEST_SAMPLE);
}
