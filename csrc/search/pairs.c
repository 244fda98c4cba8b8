/* Holding a join's pairs within its limit, and putting them in order. */
#include "search/pairs.h"
#include "search/collector.h"
#include "search/pair_score.h"

enum {
    /* Tasks tell each other of their pairs this many at a time. */
    REPORTED = 1024,
    /* A join that has found this many looks ahead, by scoring SAMPLED pairs at random. */
    LOOK_AHEAD_AT = 1024 * REPORTED,
    SAMPLED = 1 << 14,
    ORDERING_CYCLES = 60
};

/* Refuses a join that is sure to pass its limit, before it has filled the memory. */
static simext_status look_ahead(const join_request *join) {
    const simext_queries *queries = join->queries;
    const uint64_t n_queries = (uint64_t)(queries->end - queries->begin),
                   n_rows = (uint64_t)join->index->n_rows;
    arena memory = {0};
    pair_scorer exact = pair_scorer_for(join->index, join->source, &memory);
    double n_close = 0;
    uint64_t random = 1;
    for (int i = 0; i < SAMPLED && !memory.failed && !is_raised(queries->cancel); i++) {
        int64_t query = queries->begin + (int64_t)(next_random(&random) % n_queries),
                number = (int64_t)(next_random(&random) % n_rows);
        row x = index_row(join->source, query), y = index_row(join->index, number);
        n_close += may_return(filter_for(queries, query, join->once), number) &&
                   pair_key(&exact, &x, &y) >= join->least_key;
    }
    /* Four standard errors below the estimate. */
    double fewest = (n_close - 4 * sqrt(n_close)) / SAMPLED * (double)n_queries * (double)n_rows;
    simext_status status = memory.failed                      ? SIMEXT_NO_MEMORY
                           : fewest > (double)join->max_pairs ? SIMEXT_TOO_MANY_PAIRS
                                                              : SIMEXT_OK;
    arena_free(&memory);
    return status;
}

simext_status add_pair(join_request *join, pair_list *list, int64_t query, hit found) {
    if (list->count == list->capacity) {
        int64_t capacity = list->capacity + list->capacity / 2 + REPORTED;
        if (!RESIZE(list->pairs, capacity)) return SIMEXT_NO_MEMORY;
        list->capacity = capacity;
    }
    list->pairs[list->count++] = (scored_pair){query, found};
    if (list->count % REPORTED) return SIMEXT_OK;
    int64_t n_found = add_shared(&join->n_found, REPORTED);
    if (n_found > join->max_pairs) return SIMEXT_TOO_MANY_PAIRS;
    return n_found == LOOK_AHEAD_AT ? look_ahead(join) : SIMEXT_OK;
}

typedef struct {
    const join_request *join;
    pair_list *lists;
    int64_t n_lists, n_tasks;
    simext_pairs *pairs;
} ordering;

/* A counting sort. The scores stay keys for now. */
static simext_status group_by_query(void *argument, int64_t task) {
    const ordering *work = argument;
    const int64_t first = work->join->queries->begin, n = work->join->queries->end - first;
    simext_pairs *out = work->pairs;
    int64_t *places = calloc((size_t)n + 1, sizeof *places);
    if (!places) return SIMEXT_NO_MEMORY;
    for (pair_list *list = work->lists; list < work->lists + work->n_lists; list++) {
        for (int64_t i = 0; i < list->count; i++) places[list->pairs[i].query - first + 1]++;
    }
    for (int64_t q = 0; q < n; q++) places[q + 1] += places[q];
    for (pair_list *list = work->lists; list < work->lists + work->n_lists; list++) {
        for (const scored_pair *pair = list->pairs; list->count > 0; list->count--, pair++) {
            int64_t place = places[pair->query - first]++;
            out->queries[place] = pair->query;
            out->rows[place] = pair->found.row;
            out->scores[place] = pair->found.key;
        }
        pair_lists_free(list, 1);
    }
    free(places);
    return (void)task, SIMEXT_OK;
}

/* Sorts the pairs of each query whose first pair is in this task's part. */
static simext_status sort_queries(void *argument, int64_t task) {
    const ordering *work = argument;
    const simext_pairs *out = work->pairs;
    int64_t begin = part_start(out->count, work->n_tasks, task), n, capacity = 0,
            end = part_start(out->count, work->n_tasks, task + 1);
    while (0 < begin && begin < end && out->queries[begin] == out->queries[begin - 1]) begin++;
    hit *hits = NULL;
    for (; begin < end; begin += n) {
        for (n = 1; begin + n < out->count && out->queries[begin + n] == out->queries[begin];) n++;
        if (n > capacity && !RESIZE(hits, 2 * (capacity = 2 * n))) break;
        for (int64_t i = 0; i < n; i++)
            hits[i] = (hit){out->scores[begin + i], out->rows[begin + i]};
        sort_hits(hits, hits + n, n);
        for (int64_t i = 0; i < n; i++) {
            out->rows[begin + i] = hits[i].row;
            out->scores[begin + i] = work->join->index->scoring.sign * hits[i].key;
        }
    }
    free(hits);
    return begin < end ? SIMEXT_NO_MEMORY : SIMEXT_OK;
}

simext_status order_pairs(const join_request *join, pair_list *lists, int64_t n_lists,
                          const simext_threads *threads, simext_pairs *pairs) {
    for (int64_t i = 0; i < n_lists; i++) pairs->count += lists[i].count;
    const int64_t n = pairs->count;
    if (n > join->max_pairs) return SIMEXT_TOO_MANY_PAIRS;
    if (n == 0) return SIMEXT_OK;
    if (!RESIZE(pairs->queries, n) || !RESIZE(pairs->rows, n) || !RESIZE(pairs->scores, n))
        return SIMEXT_NO_MEMORY;
    ordering work = {join, lists, n_lists, count_threads(threads) + n / LOOK_AHEAD_AT, pairs};
    TRY(run_tasks(threads, group_by_query, &work, 1, (double)n * ORDERING_CYCLES));
    return run_tasks(threads, sort_queries, &work, work.n_tasks, (double)n * ORDERING_CYCLES);
}

void pair_lists_free(pair_list *lists, int64_t n_lists) {
    for (int64_t i = 0; lists && i < n_lists; i++) {
        free(lists[i].pairs);
        lists[i] = (pair_list){0};
    }
}

void simext_pairs_free(simext_pairs *pairs) {
    if (!pairs) return;
    free(pairs->queries);
    free(pairs->rows);
    free(pairs->scores);
    *pairs = (simext_pairs){0};
}
