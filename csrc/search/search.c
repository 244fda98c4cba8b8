/* top-k and join: a block of queries visits each segment in turn, which keeps it in cache. */
#include "search/exhaustive.h"
#include "search/plan.h"
#include "search/pruning.h"

enum { BLOCK = 4096, MAX_HITS_HELD = 1 << 18 };

typedef struct {
    row x;
    double share; /* for skip_common_terms */
    collector found;
} query;

typedef struct {
    const simext_index *index, *source;
    const simext_queries *asked;
    query *block;
    int64_t room; /* how many more pairs a join may hold */
    pruner *fast;
    accumulators full;
    /* After the pruner gives up, this many queries go straight to the exact_lists. */
    int64_t rest, last_rest;
    arena memory;
} search;

static simext_status search_open(search *work, const simext_index *index,
                                 const simext_queries *queries) {
    *work = (search){.index = index, .asked = queries, .room = INT64_MAX};
    TRY(open_queries(index, queries, &work->source));
    work->block = TAKE_ZEROS(&work->memory, query, MIN(BLOCK, queries->end - queries->begin) + 1);
    work->fast = pruner_create(index, work->source->longest, &work->memory);
    accumulators_init(&work->full, index, work->source->longest, &work->memory);
    return work->memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
}

static query *start_query(search *work, int64_t place, int64_t number, double threshold) {
    query *one = &work->block[place];
    *one = (query){index_row(work->source, number),
                   0,
                   {.threshold = {threshold, INT64_MAX},
                    .itself = work->asked->rows ? -1 : number,
                    .where = work->asked->where}};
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
        if (prune_segment(work->fast, (visit){rows, lists, first, &one->x, &one->found},
                          one->share)) {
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

static simext_status search_block(search *work, int64_t n) {
    const simext_index *index = work->index;
    for (int64_t s = 0; s < index->n_segments; s++) {
        segment *rows = index->segments[s];
        for (query *one = work->block; one < work->block + n; one++) {
            if (is_raised(work->asked->cancel)) return SIMEXT_CANCELLED;
            if (index->firsts[s] + rows->n_rows <= one->found.first_allowed) continue;
            int64_t before = one->found.count;
            TRY(search_segment(work, rows, index->firsts[s], one));
            if (one->found.failed) return SIMEXT_NO_MEMORY;
            if ((work->room -= one->found.count - before) < 0) return SIMEXT_TOO_MANY_PAIRS;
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
        TRY(search_block(work, n));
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

/* How much of x may be skipped: somewhat less than the share of its sum with itself that a row of
 * its size needs to reach the threshold. Any answer is safe; a good one leaves few rows to score.
 */
static double skippable_share(search *work, const query *one) {
    enum { STEPS = 32 };
    const scorer *scoring = &work->index->scoring;
    if (scoring->n_sums > 1 || one->x.n > MAX_BOUNDED_TERMS || one->x.n > work->index->longest)
        return 0;
    double sums[STEPS], major[STEPS], minor[STEPS], keys[STEPS];
    double whole = scoring->kernels->pair_sum(scoring->entry->sums[0], one->x.values,
                                              one->x.indexed, one->x.n, work->fast->exact.spare);
    for (int i = 0; i < STEPS; i++) {
        sums[i] = whole * (i + 1) / STEPS;
        major[i] = one->x.sizes.major;
        minor[i] = one->x.sizes.minor;
    }
    finish(scoring, STEPS, (double *[]){sums, sums}, one->x.sizes, major, minor, keys);
    int too_low = 0;
    for (int i = 0; i < STEPS; i++) too_low += keys[i] < one->found.threshold.key;
    return (double)too_low / STEPS - 0.3;
}

static simext_status append_pairs(search *work, int64_t first, int64_t n, simext_pairs *pairs,
                                  int64_t *capacity) {
    int64_t count = pairs->count, longest = 0;
    for (int64_t i = 0; i < n; i++) {
        count += work->block[i].found.count;
        longest = MAX(longest, work->block[i].found.count);
    }
    if (count > *capacity) {
        *capacity = MAX(count, *capacity + *capacity / 2);
        if (!RESIZE(pairs->queries, *capacity) || !RESIZE(pairs->rows, *capacity) ||
            !RESIZE(pairs->scores, *capacity))
            return SIMEXT_NO_MEMORY;
    }
    hit *spare = NULL;
    if (!RESIZE(spare, longest)) return SIMEXT_NO_MEMORY;
    for (int64_t i = 0; i < n; i++) {
        collector *found = &work->block[i].found;
        if (found->count == 0) continue;
        write_best(found, spare, found->count, work->index->scoring.sign,
                   pairs->rows + pairs->count, pairs->scores + pairs->count);
        for (int64_t j = 0; j < found->count; j++) pairs->queries[pairs->count++] = first + i;
    }
    free(spare);
    return SIMEXT_OK;
}

static simext_status find_pairs(search *work, double wanted, simext_pairs *pairs) {
    const scorer *scoring = &work->index->scoring;
    double threshold = scoring->sign * wanted;
    if (isfinite(threshold)) threshold -= 4 * DBL_EPSILON * fabs(threshold);
    bool once = !work->asked->rows && !simext_measure_describe(scoring->source)->asymmetric;
    int64_t capacity = 0;
    for (int64_t first = work->asked->begin; first < work->asked->end; first += BLOCK) {
        int64_t n = MIN(BLOCK, work->asked->end - first);
        for (int64_t i = 0; i < n; i++) {
            query *one = start_query(work, i, first + i, threshold);
            one->found.first_allowed = once ? first + i + 1 : 0;
            one->share = skippable_share(work, one);
        }
        simext_status status = search_block(work, n);
        if (!status) status = append_pairs(work, first, n, pairs, &capacity);
        for (int64_t i = 0; i < n; i++) free(work->block[i].found.hits);
        TRY(status);
    }
    return SIMEXT_OK;
}

simext_status simext_join(const simext_index *index, const simext_queries *queries,
                          double threshold, int64_t max_pairs, simext_pairs *pairs) {
    if (!pairs) return SIMEXT_BAD_ARGUMENT;
    *pairs = (simext_pairs){0};
    if (isnan(threshold) || max_pairs < 0) return SIMEXT_BAD_ARGUMENT;
    search work;
    simext_status status = search_open(&work, index, queries);
    work.room = max_pairs;
    if (!status) status = find_pairs(&work, threshold, pairs);
    arena_free(&work.memory);
    if (status) simext_pairs_free(pairs);
    return status;
}

void simext_pairs_free(simext_pairs *pairs) {
    if (!pairs) return;
    free(pairs->queries);
    free(pairs->rows);
    free(pairs->scores);
    *pairs = (simext_pairs){0};
}
