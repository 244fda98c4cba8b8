/* Scoring every row of a segment. Terms are added in column order, so each sum has the bits that
 * simext_paired gives. */
#include "search/exhaustive.h"

void accumulators_reserve(accumulators *work, const scorer *scoring, int32_t n_rows,
                          int32_t longest_x, arena *memory) {
    int32_t width = ROUND_UP(n_rows, DOUBLE_LANES);
    work->scoring = scoring;
    work->slots = TAKE(memory, int32_t, longest_x);
    work->places_in_x = TAKE(memory, int32_t, longest_x);
    work->terms = TAKE(memory, exact_term, (int64_t)longest_x + 1);
    for (int i = 0; i < 2; i++) work->sums[i] = TAKE(memory, double, width);
    work->keys = TAKE(memory, double, width);
    work->places = TAKE(memory, int32_t, width);
}

/* Lists the query's terms that the segment has. In three loops, since each waits on memory
 * less. */
static int32_t list_terms(accumulators *work, const exact_lists *lists, const row *x) {
    const term_dictionary terms = lists->terms;
    const double *const bases[] = {lists->values, lists->dense}, *values = x->values;
    const int64_t strides[] = {1, lists->width};
    int32_t *restrict slots = work->slots, *restrict places = work->places_in_x;
    exact_term *restrict found = work->terms;
    int32_t n = 0;
    for (int32_t i = 0, length = x->n; i < length; i++) {
        uint32_t bit = (uint32_t)(slots[n] = column_map_find(&terms.map, x->columns[i])) + 1;
        places[n] = i;
        n += (int32_t)(lists->present[bit / 64] >> bit % 64 & 1);
    }
    for (int32_t i = 0; i < n; i++) {
        list_place list = terms.lists[slots[i]];
        uint32_t dense = list.count >= terms.dense_from;
        found[i] = (exact_term){values[places[i]], bases[dense] + list.start * strides[dense],
                                list.start & (dense - 1), list.count & (dense - 1)};
    }
    for (int32_t i = 0; i < n; i++) {
        PREFETCH(found[i].values);
        PREFETCH(lists->rows + found[i].start);
    }
    return n;
}

simext_status sum_all_rows(accumulators *work, segment *rows, const row *x, const sum_kind *kinds,
                           int n_kinds) {
    const exact_lists *lists = exact_lists_of(rows, work->scoring);
    if (!lists) return SIMEXT_NO_MEMORY;
    int32_t n = list_terms(work, lists, x);
    for (int i = 0; i < n_kinds; i++) {
        work->scoring->kernels->exact_sums(kinds[i], lists->rows, work->terms, n, lists->width,
                                           work->sums[i], work->keys);
    }
    return SIMEXT_OK;
}

void finish_all_rows(accumulators *work, const segment *rows, const row *x) {
    const scorer *scoring = work->scoring;
    const measure_entry *entry = scoring->entry;
    finish(scoring, rows->n_rows, work->sums, x->sizes, rows->major, rows->minor, work->keys);
    if (!entry->stable) return;
    int32_t n = scoring->kernels->find_at_least(work->keys, rows->n_rows,
                                                -cancellation_limit(entry, x), work->places);
    for (int32_t i = 0; i < n; i++) {
        int32_t place = work->places[i];
        row y = segment_row(rows, place);
        work->keys[place] = stabilize_key(scoring, work->keys[place], x, &y);
    }
}

simext_status score_all_rows(accumulators *work, segment *rows, const row *x) {
    TRY(sum_all_rows(work, rows, x, work->scoring->entry->sums, work->scoring->n_sums));
    finish_all_rows(work, rows, x);
    return SIMEXT_OK;
}
