/* The public joins: plan one, then run it by the prefix filter or by the pruned search. */
#include "join/probe.h"
#include "search/plan.h"
#include "search/search.h"

/* A block of the pruned search keeps a segment in cache while its queries visit it. */
enum { MOST_IN_BLOCK = 4096 };

typedef struct {
    join_request request;
    join_sides sides;
    least_shares least;
    prefix_index prefixes;
    pair_list *lists; /* one for each task */
    int64_t n_lists;
    double pruned_cycles, prefix_cycles;
    arena memory;
} join_work;

/* Later batches hold the heavier rows, so they go first. */
static simext_status probe_task(void *argument, int64_t task) {
    join_work *work = argument;
    double cycles = 0;
    return probe_batch(&work->prefixes, &work->prefixes.batches[work->n_lists - 1 - task],
                       &work->request, &work->lists[task], INFINITY, &cycles);
}

static simext_status prepare_task(void *argument, int64_t task) {
    const simext_index *index = ((join_work *)argument)->request.index;
    return prepare_segment(index->segments[task], &index->scoring, 1);
}

static simext_status search_task(void *argument, int64_t task) {
    join_work *work = argument;
    const int64_t first = work->request.queries->begin, n = work->request.queries->end - first;
    return search_pairs(&work->request, first + part_start(n, work->n_lists, task),
                        first + part_start(n, work->n_lists, task + 1), &work->lists[task]);
}

/* Joins a sample of the members with itself, and scales its work up to all of them. */
static simext_status try_sample(join_work *work) {
    TRY(find_least_shares(&work->least, &work->sides, &work->memory));
    const int64_t stride = sample_stride(work->sides.n_members);
    const double scale = (double)stride * (double)stride;
    double cycles = 0;
    prefix_index sample;
    simext_status status = build_prefix_index(&sample, &work->sides, &work->least, stride, NULL, 0);
    for (int64_t b = 0; !status && b < sample.n_batches; b++) {
        status = probe_batch(&sample, &sample.batches[b], &work->request, NULL,
                             work->pruned_cycles / scale, &cycles);
    }
    prefix_index_free(&sample);
    work->prefix_cycles += cycles * scale;
    return status;
}

static simext_status find_pairs(join_work *work, const simext_threads *threads) {
    const join_request *join = &work->request;
    const int64_t n_queries = join->queries->end - join->queries->begin;
    work->pruned_cycles = pruned_join_cycles(join, NAN);
    bool by_prefix = sides_fit(join) && prefix_may_win(join);
    if (by_prefix) {
        TRY(open_sides(&work->sides, join, threads));
        work->pruned_cycles = pruned_join_cycles(join, work->sides.postings_cycles);
        work->prefix_cycles = prefix_build_cycles(work->sides.n_members, work->sides.n_values);
        TRY(try_sample(work));
        by_prefix = prefix_wins(work->prefix_cycles, work->pruned_cycles);
    }
    int64_t n_lists = count_tasks(threads, n_queries, MOST_IN_BLOCK, work->pruned_cycles);
    if (by_prefix) {
        TRY(build_prefix_index(&work->prefixes, &work->sides, &work->least, 1, threads,
                               work->prefix_cycles));
        n_lists = work->prefixes.n_batches;
    } else {
        close_sides(&work->sides);
        TRY(run_tasks(threads, prepare_task, work, join->index->n_segments,
                      preparing_cycles(join->index)));
    }
    if (!(work->lists = TAKE_ZEROS(&work->memory, pair_list, n_lists))) return SIMEXT_NO_MEMORY;
    work->n_lists = n_lists;
    return run_tasks(threads, by_prefix ? probe_task : search_task, work, n_lists,
                     by_prefix ? work->prefix_cycles : work->pruned_cycles);
}

simext_status simext_join_in_threads(const simext_index *index, const simext_queries *queries,
                                     double threshold, int64_t max_pairs,
                                     const simext_threads *threads, simext_pairs *pairs) {
    const simext_index *source;
    if (!pairs) return SIMEXT_BAD_ARGUMENT;
    *pairs = (simext_pairs){0};
    if (isnan(threshold) || max_pairs < 0 || (threads && !threads->run)) return SIMEXT_BAD_ARGUMENT;
    TRY(open_queries(index, queries, &source));
    double least_key = index->scoring.sign * threshold;
    if (isfinite(least_key)) least_key -= 4 * DBL_EPSILON * fabs(least_key);
    const bool once = !queries->rows && !simext_measure_describe(index->scoring.source)->asymmetric;

    join_work *work = calloc(1, sizeof *work);
    if (!work) return SIMEXT_NO_MEMORY;
    work->request = (join_request){index, source, queries, least_key, once, max_pairs, 0};
    simext_status status = find_pairs(work, threads);
    prefix_index_free(&work->prefixes);
    close_sides(&work->sides);
    if (!status) status = order_pairs(&work->request, work->lists, work->n_lists, threads, pairs);
    if (status) simext_pairs_free(pairs);
    pair_lists_free(work->lists, work->n_lists);
    arena_free(&work->memory);
    free(work);
    return status;
}

simext_status simext_join(const simext_index *index, const simext_queries *queries,
                          double threshold, int64_t max_pairs, simext_pairs *pairs) {
    return simext_join_in_threads(index, queries, threshold, max_pairs, NULL, pairs);
}
