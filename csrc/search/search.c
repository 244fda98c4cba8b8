/* top-k and join: a block of queries visits each segment in turn, which keeps it in cache. */
#include "search/search.h"
#include "search/exhaustive.h"
#include "search/plan.h"
#include "search/pruning.h"

/* The most queries in a block, and the most hits that they hold: both should fit the cache. */
enum { BLOCK = 4096, MAX_HITS_HELD = 1 << 18 };

typedef struct {
    row x;
    collector found;
} query;

typedef struct {
    const simext_index *index, *source;
    const simext_queries *asked;
    query *block;
    join_request *join; /* NULL in a top-k search */
    pair_list *pairs;
    pruner *fast;
    accumulators full;
    /* After the pruner gives up, this many queries are scored exhaustively. */
    int64_t rest, last_rest;
    arena memory;
} search;

static simext_status search_open(search *work, const simext_index *index,
                                 const simext_queries *queries) {
    *work = (search){.index = index, .asked = queries};
    TRY(open_queries(index, queries, &work->source));
    work->block = TAKE_ZEROS(&work->memory, query, MIN(BLOCK, queries->end - queries->begin) + 1);
    work->fast = pruner_create(index, work->source->longest, &work->memory);
    accumulators_init(&work->full, index, work->source->longest, &work->memory);
    return work->memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
}

static query *start_query(search *work, int64_t place, int64_t number, double threshold) {
    query *one = &work->block[place];
    const row_filter filter = filter_for(work->asked, number, work->join && work->join->once);
    *one = (query){index_row(work->source, number),
                   {.threshold = {threshold, INT64_MAX}, .filter = filter}};
    return one;
}

static simext_status search_segment(search *work, segment *rows, int64_t first, query *one) {
    const scorer *scoring = &work->index->scoring;
    int32_t n_done = 0;
    if (work->rest > 0) {
        work->rest--;
    } else if (suits_pruning(rows, scoring, one->found.k)) {
        const quantized_lists *lists = quantized_lists_of(rows, scoring);
        if (!lists) return SIMEXT_NO_MEMORY;
        prefetch_terms(&lists->terms, &one[1].x);
        if (prune_segment(work->fast, (visit){rows, lists, first, &one->x, &one->found})) {
            work->last_rest = 0;
            return SIMEXT_OK;
        }
        n_done = work->fast->exact.n_scored;
        work->rest = work->last_rest;
        work->last_rest = 2 * work->last_rest + 1;
    }
    TRY(score_all_rows(&work->full, rows, &one->x));
    for (int32_t i = 0; i < n_done; i++) work->full.keys[work->fast->exact.scored[i]] = NAN;
    collect_keys(&one->found, scoring->kernels, work->full.keys, rows->n_rows, first,
                 work->full.places, work->full.sums[0]);
    return SIMEXT_OK;
}

static simext_status search_block(search *work, int64_t first, int64_t n) {
    const simext_index *index = work->index;
    for (int64_t s = 0; s < index->n_segments; s++) {
        segment *rows = index->segments[s];
        for (query *one = work->block; one < work->block + n; one++) {
            if (is_raised(work->asked->cancel)) return SIMEXT_CANCELLED;
            if (index->firsts[s] + rows->n_rows <= one->found.filter.first_allowed) continue;
            TRY(search_segment(work, rows, index->firsts[s], one));
            while (work->join && one->found.count > 0)
                TRY(add_pair(work->join, work->pairs, first + (one - work->block),
                             one->found.hits[--one->found.count]));
        }
    }
    return SIMEXT_OK;
}

/* ---- top-k ---- */

static simext_status find_best(search *work, int64_t k, int64_t *rows, double *scores) {
    int64_t begin = work->asked->begin, end = work->asked->end;
    int64_t kept = MAX(MIN(k, work->index->n_rows), 1);
    int64_t step = MIN(MIN(BLOCK, end - begin), MAX(MAX_HITS_HELD / kept, 1));
    hit *spare = TAKE(&work->memory, hit, (step + 1) * kept);
    if (!spare) return SIMEXT_NO_MEMORY;
    for (int64_t first = begin; k && first < end; first += step) {
        int64_t n = MIN(step, end - first);
        for (int64_t i = 0; i < n; i++) {
            collector *found = &start_query(work, i, first + i, -INFINITY)->found;
            found->hits = spare + (i + 1) * kept;
            found->k = kept;
        }
        TRY(search_block(work, first, n));
        for (int64_t i = 0; i < n; i++, rows += k, scores += k) {
            write_best(&work->block[i].found, spare, k, work->index->scoring.sign, rows, scores);
        }
    }
    return SIMEXT_OK;
}

simext_status simext_top_k(const simext_index *index, const simext_queries *queries, int64_t k,
                           int64_t *rows, double *scores) {
    if (k < 0 || !rows || !scores) return SIMEXT_BAD_ARGUMENT;
    search work;
    simext_status status = search_open(&work, index, queries);
    if (!status) status = find_best(&work, k, rows, scores);
    arena_free(&work.memory);
    return status;
}

/* ---- join ---- */

static simext_status find_pairs(search *work) {
    hit *hits = TAKE(&work->memory, hit, work->index->tallest);
    if (!hits) return SIMEXT_NO_MEMORY;
    for (int64_t first = work->asked->begin; first < work->asked->end; first += BLOCK) {
        int64_t n = MIN(BLOCK, work->asked->end - first);
        for (int64_t i = 0; i < n; i++) {
            query *one = start_query(work, i, first + i, work->join->least_key);
            one->found.hits = hits;
        }
        TRY(search_block(work, first, n));
    }
    return SIMEXT_OK;
}

simext_status search_pairs(join_request *join, int64_t begin, int64_t end, pair_list *found) {
    simext_queries some = *join->queries;
    some.begin = begin, some.end = end;
    search work;
    simext_status status = search_open(&work, join->index, &some);
    work.join = join, work.pairs = found;
    if (!status) status = find_pairs(&work);
    arena_free(&work.memory);
    return status;
}
