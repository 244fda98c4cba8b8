/* Building a segment's exact lists. */
#include "index/exact_lists.h"

void exact_lists_free(exact_lists *lists) {
    if (!lists) return;
    column_map_free(&lists->terms.map);
    arena_free(&lists->memory);
    free(lists);
}

static bool fill_lists(exact_lists *lists, const segment *rows, const scorer *scoring,
                       arena *passing) {
    lists->memory.huge = rows->memory.huge;
    lists->width = ROUND_UP(rows->n_rows, DOUBLE_LANES);
    /* A dense column costs about one posting for this many rows. It also works out the terms of the
     * rows that lack it. */
    enum { ROWS_A_POSTING = 6, ROWS_A_COSTLY_POSTING = 2 };
    const bool costly = is_costly(scoring->entry->sums[0]);
    uint32_t dense_from =
        (uint32_t)MAX(2, lists->width / (costly ? ROWS_A_COSTLY_POSTING : ROWS_A_POSTING));
    const int32_t *slots = plan_lists(&lists->terms, rows, dense_from, &lists->memory, passing);
    lists->dense = TAKE_ZEROS(&lists->memory, double, lists->terms.n_dense * lists->width);
    lists->values = TAKE_ZEROS(&lists->memory, double, lists->terms.n_postings + DOUBLE_LANES);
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

const exact_lists *exact_lists_of(segment *rows, const scorer *scoring) {
    exact_lists *lists = load_published(&rows->exact);
    if (lists) return lists;
    arena passing = {0};
    lists = calloc(1, sizeof *lists);
    if (!lists || !fill_lists(lists, rows, scoring, &passing) || !publish(&rows->exact, lists))
        exact_lists_free(lists);
    arena_free(&passing);
    return load_published(&rows->exact);
}
