/* Choosing how a search is done, and building what that needs. */
#include "search/plan.h"
#include "index/exact_lists.h"
#include "index/quantized_lists.h"
#include "rows/transform.h"

enum {
    /* Building a segment's lists, for each stored value and each row. */
    LIST_VALUE_CYCLES = 35,
    LIST_ROW_CYCLES = 150,
    /* Choosing and listing prefixes: for each of those, and for each join. */
    PREFIX_VALUE_CYCLES = 25,
    PREFIX_ROW_CYCLES = 300,
    PREFIX_START_CYCLES = 1000000,
    /* One query's visit to one segment, and each of its terms there. */
    VISIT_CYCLES = 1000,
    VISIT_TERM_CYCLES = 30
};
/* Clearing and ranking a row's sum, in each visit. */
#define ROW_CYCLES 0.1
/* What is left of a join's cost where its common terms can be merged. */
#define MERGED_SHARE 0.55
/* In text, two rows share about this much of a query's terms. */
#define USUAL_OVERLAP 0.02

/* Scoring a row exhaustively, and adding one of its postings. */
#define EXHAUSTIVE_ROW_CYCLES 1.0
#define EXHAUSTIVE_POSTING_CYCLES 1.4
/* A query's visit to a chunk of a scan, for each of its rows. */
#define CHUNK_ROW_CYCLES 0.2
/* A posting in the pruned search, where most lie in dense columns. */
#define PRUNED_POSTING_CYCLES 0.2

/* "pruned", "prefix" or "scan", so that tests can reach each with small inputs. */
static const char *forced_method(void) {
    const char *name = getenv("SIMEXT_METHOD");
    return name && *name ? name : NULL;
}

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

static double building_cycles(const simext_csr *rows) {
    return LIST_VALUE_CYCLES * (double)rows->n_stored + LIST_ROW_CYCLES * (double)rows->n_rows;
}

double scan_cycles(const simext_csr *rows, int64_t n_queries) {
    return building_cycles(rows) + (double)n_queries * (double)rows->n_rows * ROW_CYCLES;
}

/* How many terms the queries share with the rows in all, from a sample of the rows' values. */
static double count_postings(const simext_csr *rows, const simext_csr *queries) {
    enum { SAMPLED = 2048, HASH_BITS = 16 };
    uint64_t random = 1;
    uint16_t *counts = calloc(1 << HASH_BITS, sizeof *counts);
    if (!counts) return INFINITY;
    double n_shared = 0;
    for (int i = 0; i < SAMPLED; i++) {
        int64_t place = (int64_t)((double)next_random(&random) * 0x1p-31 * (double)rows->n_stored);
        counts[hash_column(csr_column(rows, place), HASH_BITS)]++;
    }
    for (int64_t i = 0; i < queries->n_stored; i++)
        n_shared += counts[hash_column(csr_column(queries, i), HASH_BITS)];
    free(counts);
    /* Less those that only share a hash. */
    n_shared -= (double)queries->n_stored * SAMPLED / (1 << HASH_BITS);
    return MAX(n_shared, 0) / SAMPLED * (double)rows->n_stored;
}

static bool scan_wins(const scorer *scoring, const simext_csr *rows, const simext_csr *queries,
                      int64_t k) {
    /* Each thread holds every query's hits, and small rows are soon indexed. */
    enum { MOST_HITS = 1 << 18, FEWEST_VALUES = 20000, ROWS_A_QUERY = 10 };
    if (forced_method()) return strcmp(forced_method(), "scan") == 0;
    if (k > MOST_HITS / MAX(queries->n_rows, 1) || rows->n_stored < FEWEST_VALUES ||
        queries->n_rows > rows->n_rows / ROWS_A_QUERY)
        return false;
    const double n_postings = count_postings(rows, queries),
                 n_pairs = (double)queries->n_rows * (double)rows->n_rows;
    const bool by_touch = !scoring->entry->reads_unshared && !scoring->entry->irregular;
    const double scored = by_touch ? MIN(n_pairs, TOUCHED_ROW_COST * n_postings) : n_pairs;
    return n_pairs * CHUNK_ROW_CYCLES + scored * EXHAUSTIVE_ROW_CYCLES +
               n_postings * EXHAUSTIVE_POSTING_CYCLES <
           building_cycles(rows) + n_pairs * ROW_CYCLES + n_postings * PRUNED_POSTING_CYCLES;
}

simext_status simext_plan_search(const simext_measure *measure, const simext_csr *rows,
                                 const simext_csr *queries, int64_t k, int n_threads,
                                 simext_plan *plan) {
    if (!measure || !rows || k < 0 || n_threads < 1 || !plan) return SIMEXT_BAD_ARGUMENT;
    scorer scoring;
    TRY(csr_check(rows));
    if (queries) TRY(csr_check(queries));
    TRY(scorer_init(&scoring, measure, rows->n_columns));
    const bool by_top_k = k > 0 && k != SIMEXT_EVERY_ROW;
    /* More parts build faster and search slower, so a long search takes fewer: each costs a query
     * its own k best rows. */
    enum { ROWS_A_QUERY = 4, FEWEST_VALUES = 50000, VALUES_A_HIT = 100000, USUAL_K = 10 };
    const bool is_long = by_top_k && (!queries || queries->n_rows >= rows->n_rows / ROWS_A_QUERY);
    const int64_t n_parts =
        MIN(n_threads, 1 + (is_long ? rows->n_stored / VALUES_A_HIT / MAX(k, USUAL_K)
                                    : rows->n_stored / FEWEST_VALUES));
    plan->part_rows =
        MIN(simext_segment_rows(rows->n_rows, rows->n_stored), (rows->n_rows - 1) / n_parts + 1);
    plan->part_rows = MAX(plan->part_rows, 1);
    plan->scan = by_top_k && queries && scan_wins(&scoring, rows, queries, k);
    return SIMEXT_OK;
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
    if (!bound_of(join->index->scoring.entry->sums[0]).by_minimum &&
        join->index->scoring.n_sums == 1)
        cycles *= MERGED_SHARE;
    return cycles * join->index->scoring.n_sums + preparing_cycles(join->index);
}

double prefix_build_cycles(int64_t n_members, int64_t n_values) {
    return PREFIX_START_CYCLES + PREFIX_ROW_CYCLES * (double)n_members +
           PREFIX_VALUE_CYCLES * (double)n_values;
}

bool prefix_wins(double prefix_cycles, double pruned_cycles) {
    return forced_method() ? strcmp(forced_method(), "prefix") == 0 : prefix_cycles < pruned_cycles;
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
