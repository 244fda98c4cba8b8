#include "panel.h"
#include "pair.h"

void panel_free(panel *lists) {
    if (!lists) return;
    column_map_free(&lists->terms.map);
    arena_free(&lists->memory);
    free(lists);
}

static bool fill_panel(panel *lists, const segment *rows, arena *passing) {
    lists->width = ROUND_UP(rows->n_rows, PANEL_LANES);
    uint32_t dense_from = (uint32_t)MAX(2, lists->width / 6);
    const int32_t *slots = directory_plan(&lists->terms, rows, dense_from, &lists->memory, passing);
    lists->dense = TAKE_ZEROS(&lists->memory, double, lists->terms.n_dense * lists->width);
    lists->values = TAKE_ZEROS(&lists->memory, double, lists->terms.n_postings + PANEL_LANES);
    lists->rows = TAKE(&lists->memory, uint16_t, lists->terms.n_postings);
    if (!slots || lists->memory.failed) return false;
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

const panel *panel_of(segment *rows) {
    panel *lists = load_published(&rows->panel);
    if (lists) return lists;
    arena passing = {0};
    lists = calloc(1, sizeof *lists);
    if (!lists || !fill_panel(lists, rows, &passing) || !publish(&rows->panel, lists))
        panel_free(lists);
    arena_free(&passing);
    return load_published(&rows->panel);
}

void panel_work_init(panel_work *work, const simext_index *index, int32_t longest_x,
                     arena *memory) {
    int32_t width = ROUND_UP(index->tallest, PANEL_LANES);
    work->scoring = &index->scoring;
    work->terms = TAKE(memory, panel_term, longest_x);
    for (int i = 0; i < 2; i++) work->sums[i] = TAKE(memory, double, width);
    work->keys = TAKE(memory, double, width);
    work->places = TAKE(memory, int32_t, width);
}

simext_status panel_sum(panel_work *work, segment *rows, const row *x, const sum_kind *kinds,
                        int n_kinds) {
    const panel *lists = panel_of(rows);
    if (!lists) return SIMEXT_NO_MEMORY;
    int32_t n = 0;
    for (int32_t i = 0; i < x->n; i++) {
        list_place list = directory_find(&lists->terms, x->columns[i]);
        bool dense = list.count >= lists->terms.dense_from;
        const double *values = (dense ? lists->dense : lists->values) +
                               (int64_t)list.start * (dense ? lists->width : 1);
        PREFETCH(values);
        work->terms[n] =
            (panel_term){x->values[i], values, dense ? NULL : lists->rows + list.start, list.count};
        n += list.count != 0;
    }
    for (int i = 0; i < n_kinds; i++) {
        work->scoring->kernels->panel_sums(kinds[i], work->terms, n, lists->width, work->sums[i]);
    }
    return SIMEXT_OK;
}

simext_status panel_score(panel_work *work, segment *rows, const row *x) {
    const scorer *scoring = work->scoring;
    const measure_entry *entry = scoring->entry;
    TRY(panel_sum(work, rows, x, entry->sums, scoring->n_sums));
    finish(scoring, rows->n_rows, work->sums, x->sizes, rows->a, rows->b, work->keys);
    if (!entry->careful) return SIMEXT_OK;
    /* A row that close to x is about x's size, so this finds all that mend_key would change. */
    double limit = entry->near_each ? 3 * entry->near_each * x->sizes.b : entry->near;
    int32_t n = scoring->kernels->find_at_least(work->keys, rows->n_rows, -limit, work->places);
    for (int32_t i = 0; i < n; i++) {
        int32_t place = work->places[i];
        row y = segment_row(rows, place);
        work->keys[place] = mend_key(scoring, work->keys[place], x, &y);
    }
    return SIMEXT_OK;
}
