/* Exact scores for chosen rows: each row's terms are looked up in a table of the query's. */
#include "search/rescore.h"
#include "search/plan.h"

void rescorer_init(rescorer *work, const simext_index *index, int32_t longest_x,
                   const int32_t *x_slots, arena *memory) {
    *work = (rescorer){.scoring = &index->scoring, .x_slots = x_slots};
    /* One more place before the first, for slot -1. */
    uint16_t *places = TAKE_ZEROS(memory, uint16_t, index->most_slots + 1);
    work->places = places ? places + 1 : NULL;
    work->x_values = TAKE_ZEROS(memory, double, MIN(longest_x, MAX_BOUNDED_TERMS) + 1);
    work->spare = TAKE(memory, double, 4 * (int64_t)MAX(index->longest, longest_x));
    work->scored = TAKE(memory, uint16_t, index->tallest);
}

static void load_query(rescorer *work, const row *x) {
    for (int32_t i = 0; i < x->n; i++) work->places[work->x_slots[i]] = (uint16_t)(i + 1);
    memcpy(work->x_values + 1, x->values, (size_t)x->n * sizeof *x->values);
    work->loaded = true;
}

void unload_query(rescorer *work, const visit *now) {
    for (int32_t i = 0, n = work->loaded ? now->x->n : 0; i < n; i++)
        work->places[work->x_slots[i]] = 0;
    work->loaded = false;
}

void score_waiting(rescorer *work, const visit *now) {
    const scorer *scoring = work->scoring;
    int n = work->n_waiting;
    if (n == 0) return;
    if (!work->loaded) load_query(work, now->x);
    double sums[2][BATCH], major[BATCH], minor[BATCH], keys[BATCH];
    for (int i = 0; i < n; i++) {
        const row_header *header = work->waiting[i];
        double both[2] = {0};
        scoring->kernels->row_sums(
            scoring->entry->sums, work->x_values, work->places, now->lists->slots + header->start,
            now->rows->indexed + header->start, (int32_t)header->n, work->spare, both);
        sums[0][i] = both[0];
        sums[1][i] = both[1];
        major[i] = header->sizes.major;
        minor[i] = header->sizes.minor;
        work->scored[work->n_scored++] = (uint16_t)header->number;
        work->cycles += RESCORED_TERM_CYCLES * (int64_t)header->n + RESCORED_ROW_CYCLES;
    }
    finish(scoring, n, (double *[]){sums[0], sums[1]}, now->x->sizes, major, minor, keys);
    for (int i = 0; i < n; i++) {
        hit one = {keys[i], now->first + work->waiting[i]->number};
        if (scoring->entry->stable) {
            row y = segment_row(now->rows, work->waiting[i]->number);
            one.key = stabilize_key(scoring, one.key, now->x, &y);
        }
        if (beats(one, now->found->threshold)) collect(now->found, one);
    }
    work->n_waiting = 0;
}
