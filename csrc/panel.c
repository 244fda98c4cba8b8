#include "panel.h"

void panel_free(panel *lists) {
    if (!lists) return;
    column_map_free(&lists->terms.map);
    arena_free(&lists->memory);
    free(lists);
}

static bool fill_panel(panel *lists, const segment *rows, const scorer *scoring, arena *passing) {
    lists->memory.huge = rows->memory.huge;
    lists->width = ROUND_UP(rows->n_rows, PANEL_LANES);
    /* A dense column also works out the terms of the rows that lack it. */
    uint32_t dense_from =
        (uint32_t)MAX(2, lists->width / (is_costly(scoring->entry->sums[0]) ? 2 : 6));
    const int32_t *slots = directory_plan(&lists->terms, rows, dense_from, &lists->memory, passing);
    lists->dense = TAKE_ZEROS(&lists->memory, double, lists->terms.n_dense * lists->width);
    lists->values = TAKE_ZEROS(&lists->memory, double, lists->terms.n_postings + PANEL_LANES);
    lists->rows = TAKE(&lists->memory, uint16_t, lists->terms.n_postings);
    uint64_t *present = lists->present =
        TAKE_ZEROS(&lists->memory, uint64_t, lists->terms.map.count / 64 + 2);
    if (!slots || lists->memory.failed) return false;
    for (uint32_t bit = 1; bit <= (uint32_t)lists->terms.map.count; bit++)
        present[bit / 64] |= (uint64_t)(lists->terms.lists[bit - 1].count != 0) << bit % 64;
    for (int32_t i = rows->n_rows - 1; i >= 0; i--) {
        for (uint32_t j = rows->starts[i], end = rows->starts[i + 1]; j < end; j++) {
            list_place *list = &lists->terms.lists[slots[j]];
            if (list->count >= dense_from) {
                lists->dense[(int64_t)list->start * lists->width + i] = rows->indexed[j];
            } else {
                lists->rows[--list->start] = (uint16_t)i;
                lists->values[list->start] = rows->indexed[j];
            }
        }
    }
    return true;
}

const panel *panel_of(segment *rows, const scorer *scoring) {
    panel *lists = load_published(&rows->panel);
    if (lists) return lists;
    arena passing = {0};
    lists = calloc(1, sizeof *lists);
    if (!lists || !fill_panel(lists, rows, scoring, &passing) || !publish(&rows->panel, lists))
        panel_free(lists);
    arena_free(&passing);
    return load_published(&rows->panel);
}

void panel_work_init(panel_work *work, const simext_index *index, int32_t longest_x,
                     arena *memory) {
    int32_t width = ROUND_UP(index->tallest, PANEL_LANES);
    work->scoring = &index->scoring;
    work->slots = TAKE(memory, int32_t, longest_x);
    work->places_in_x = TAKE(memory, int32_t, longest_x);
    work->terms = TAKE(memory, panel_term, (int64_t)longest_x + 1);
    for (int i = 0; i < 2; i++) work->sums[i] = TAKE(memory, double, width);
    work->keys = TAKE(memory, double, width);
    work->places = TAKE(memory, int32_t, width);
}

/* Lists the query's terms that the panel has. In three loops, since each waits on memory less. */
static int32_t list_terms(panel_work *work, const panel *lists, const row *x) {
    const directory terms = lists->terms;
    const double *const bases[] = {lists->values, lists->dense}, *values = x->values;
    const int64_t strides[] = {1, lists->width};
    int32_t *restrict slots = work->slots, *restrict places = work->places_in_x;
    panel_term *restrict found = work->terms;
    int32_t n = 0;
    for (int32_t i = 0, length = x->n; i < length; i++) {
        uint32_t bit = (uint32_t)(slots[n] = column_map_find(&terms.map, x->columns[i])) + 1;
        places[n] = i;
        n += (int32_t)(lists->present[bit / 64] >> bit % 64 & 1);
    }
    for (int32_t i = 0; i < n; i++) {
        list_place list = terms.lists[slots[i]];
        uint32_t dense = list.count >= terms.dense_from;
        found[i] = (panel_term){values[places[i]], bases[dense] + list.start * strides[dense],
                                list.start & (dense - 1), list.count & (dense - 1)};
    }
    for (int32_t i = 0; i < n; i++) {
        PREFETCH(found[i].values);
        PREFETCH(lists->rows + found[i].start);
    }
    return n;
}

simext_status panel_sum(panel_work *work, segment *rows, const row *x, const sum_kind *kinds,
                        int n_kinds) {
    const panel *lists = panel_of(rows, work->scoring);
    if (!lists) return SIMEXT_NO_MEMORY;
    int32_t n = list_terms(work, lists, x);
    for (int i = 0; i < n_kinds; i++) {
        work->scoring->kernels->panel_sums(kinds[i], lists->rows, work->terms, n, lists->width,
                                           work->sums[i], work->keys);
    }
    return SIMEXT_OK;
}

simext_status panel_score(panel_work *work, segment *rows, const row *x) {
    const scorer *scoring = work->scoring;
    const measure_entry *entry = scoring->entry;
    TRY(panel_sum(work, rows, x, entry->sums, scoring->n_sums));
    finish(scoring, rows->n_rows, work->sums, x->sizes, rows->a, rows->b, work->keys);
    if (!entry->careful) return SIMEXT_OK;
    int32_t n = scoring->kernels->find_at_least(work->keys, rows->n_rows, -careful_limit(entry, x),
                                                work->places);
    for (int32_t i = 0; i < n; i++) {
        int32_t place = work->places[i];
        row y = segment_row(rows, place);
        work->keys[place] = mend_key(scoring, work->keys[place], x, &y);
    }
    return SIMEXT_OK;
}
