/* Counting each term's rows, and giving it a dense column or a run of postings. */
#include "index/term_dictionary.h"

static const int32_t *assign_slots(column_map *map, const segment *rows, arena *passing) {
    int64_t stored = rows->starts[rows->n_rows];
    if (has_direct_slots(rows)) {
        map->count = rows->width;
        return rows->columns;
    }
    int32_t *slots = TAKE(passing, int32_t, stored);
    for (int64_t i = 0; slots && i < stored; i++) {
        if ((slots[i] = column_map_add(map, rows->columns[i])) < 0) return NULL;
    }
    return slots;
}

const int32_t *plan_lists(term_dictionary *terms, const segment *rows, uint32_t dense_from,
                          arena *lasting, arena *passing) {
    const int32_t *slots = assign_slots(&terms->map, rows, passing);
    list_place *lists = TAKE_ZEROS(lasting, list_place, (int64_t)terms->map.count + 1);
    if (!slots || !lists) return NULL;
    terms->lists = ++lists;
    terms->dense_from = dense_from;
    for (uint32_t i = 0, stored = rows->starts[rows->n_rows]; i < stored; i++)
        lists[slots[i]].count++;
    uint32_t n_dense = 0, n_postings = 0;
    for (int32_t slot = 0; slot < terms->map.count; slot++) {
        uint32_t dense = lists[slot].count >= dense_from;
        n_postings += lists[slot].count & (dense - 1);
        lists[slot].start = dense ? n_dense : n_postings;
        n_dense += dense;
    }
    terms->n_dense = n_dense;
    terms->n_postings = n_postings;
    return slots;
}
