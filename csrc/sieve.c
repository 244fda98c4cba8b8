#include "sieve.h"

sieve *sieve_create(const simext_index *index, int32_t longest_x, arena *memory) {
    sieve *work = TAKE(memory, sieve, 1);
    if (!work) return NULL;
    work->scoring = &index->scoring;
    bounds_work_init(&work->bounds, index, longest_x, memory);
    rescorer_init(&work->exact, index, longest_x, work->bounds.slots, memory);
    return work;
}

static void scale_layer(sieve *work, int l, const uint16_t *sums, int32_t n, const double *scales) {
    const layer_sums *layer = &work->bounds.layers[l];
    work->scoring->kernels->scale_sums(sums, n, layer->offset, layer->unit, scales,
                                       work->scaled[l]);
}

/* Keys from work->scaled. Where one layer serves both sums, it is read twice. */
static void bound_keys(sieve *work, int32_t n, const double *a, const double *b, double *keys) {
    double *sums[] = {work->scaled[0], work->scaled[work->now.lists->n_layers - 1]};
    finish(work->scoring, n, sums, work->now.x->sizes, a, b, keys);
}

static void bound_listed(sieve *work, int32_t n) {
    shortlist *listed = &work->listed;
    for (int l = 0; l < work->now.lists->n_layers; l++)
        scale_layer(work, l, listed->sums[l], n, listed->scales[l]);
    bound_keys(work, n, listed->a, listed->b, listed->keys);
}

/* Lists a row with its group's sizes, which unlike its own are in cache. */
INLINE void list_row(sieve *work, int32_t i, int32_t group, int32_t position) {
    const sketch *lists = work->now.lists;
    shortlist *listed = &work->listed;
    for (int l = 0; l < lists->n_layers; l++) {
        listed->sums[l][i] = work->bounds.layers[l].sums[position];
        listed->scales[l][i] = lists->layers[l].scales[group];
    }
    listed->a[i] = lists->group_a[group];
    listed->b[i] = lists->group_b[group];
    listed->positions[i] = position;
}

/* Considers the listed rows with floor <= bound < ceiling. */
static void sieve_listed(sieve *work, int32_t n, double floor, double ceiling) {
    const shortlist *listed = &work->listed;
    const row_card *cards = work->now.lists->cards;
    bound_listed(work, n);
    n = work->scoring->kernels->find_at_least(listed->keys, n, MAX(floor, work->now.found->bar.key),
                                              work->passing);
    for (int32_t i = 0; i < n; i++) PREFETCH(cards + listed->positions[work->passing[i]]);
    for (int32_t i = 0; i < n; i++) {
        double bound = listed->keys[work->passing[i]];
        const row_card *card = cards + listed->positions[work->passing[i]];
        if (!(bound >= ceiling) && card->number >= 0)
            consider(&work->exact, &work->now, card, bound);
    }
}

/* ---- Queries that touch few rows ---- */

/* A sum below which no row can beat the bar; 0 if untouched rows might. */
static uint32_t lowest_useful_sum(sieve *work) {
    enum { STEPS = 32, STEP = 65536 / STEPS };
    const sketch *lists = work->now.lists;
    shortlist *listed = &work->listed;
    for (int i = 0; i < STEPS; i++) {
        listed->sums[0][i] = (uint16_t)(i * STEP);
        listed->scales[0][i] = lists->layers[0].top_scale;
        listed->a[i] = lists->least.a;
        listed->b[i] = lists->least.b;
    }
    bound_listed(work, STEPS);
    const hit bar = work->now.found->bar;
    if (beats((hit){listed->keys[0], work->now.first}, bar)) return 0;
    uint32_t losing = 0;
    for (int i = 1; i < STEPS; i++) losing += listed->keys[i] < bar.key;
    return losing * STEP + 1;
}

/* Considers the lifted postings from `least` to below `limit`. False if they are too many. */
static bool sieve_lifted(sieve *work, posting least, uint64_t limit) {
    const int32_t width = work->now.lists->width;
    posting found[MAX_GROUPS + POSTING_LANES];
    int32_t n = work->scoring->kernels->find_postings(
        work->bounds.gathered, (int32_t)work->bounds.n_postings, least, MAX_GROUPS, found);
    if (n > MAX_GROUPS) return false;
    int32_t kept = 0;
    for (int32_t i = 0; i < n; i++) {
        int32_t position = found[i] & 0xffff;
        list_row(work, kept, position % width, position);
        work->listed.sums[0][kept] = (uint16_t)(found[i] >> 16);
        kept += found[i] < limit;
        PREFETCH(work->now.lists->cards + position);
    }
    if (kept) sieve_listed(work, kept, -INFINITY, NAN);
    score_waiting(&work->exact, &work->now);
    return true;
}

/* Works on the postings alone, in place of a pass over all sums. False if that will not do. */
static bool sieve_touched_rows(sieve *work) {
    const sketch *lists = work->now.lists;
    bounds_work *bounds = &work->bounds;
    collector *found = work->now.found;
    if (lists->n_layers > 1 || bounds->n_dense || bounds->n_postings > work->now.rows->n_rows / 8)
        return false;
    add_up_in_postings(bounds, lists, work->now.x);
    bool starting = found->count == 0 && found->k > 0;
    uint64_t limit = UINT64_MAX;
    if (starting && found->k < POSTING_LANES / 2) {
        /* The highest sums are a good guess at the best rows, and set a bar. */
        posting least = work->scoring->kernels->high_posting(
            bounds->gathered, (int32_t)bounds->n_postings, (int32_t)found->k + 1);
        if (sieve_lifted(work, MAX(least, 1 << 16), limit)) limit = MAX(least, 1 << 16);
    }
    uint32_t lowest = lowest_useful_sum(work);
    if (lowest && (lowest << 16 >= limit || sieve_lifted(work, lowest << 16, limit))) return true;
    if (starting) {
        /* Start over, keeping what was learnt of the bar. */
        found->count = work->exact.n_scored = 0;
        found->bar.row = INT64_MAX;
    }
    return false;
}

/* ---- Queries that touch many ---- */

static void bound_groups(sieve *work) {
    const sketch *lists = work->now.lists;
    add_up_bounds(&work->bounds, lists, work->now.x);
    for (int l = 0; l < lists->n_layers; l++) {
        work->scoring->kernels->rank_groups(work->bounds.layers[l].sums, lists->depth, lists->width,
                                            work->highest[l], work->levels[l], work->second[l]);
        scale_layer(work, l, work->highest[l], lists->n_groups, lists->layers[l].scales);
    }
    bound_keys(work, lists->n_groups, lists->group_a, lists->group_b, work->group_keys);
}

/* Considers the rows with floor <= bound < ceiling, in the first n of work->groups. Mostly only
 * the row with a group's highest sum is a contender, and the others are never looked at. */
static bool sieve_band(sieve *work, int32_t n, double floor, double ceiling) {
    const sketch *lists = work->now.lists;
    const collector *found = work->now.found;
    shortlist *listed = &work->listed;
    for (int32_t i = 0; i < n; i++) {
        int32_t group = work->groups[i];
        list_row(work, i, group, work->levels[0][group] * lists->width + group);
        PREFETCH(lists->cards + listed->positions[i]);
        listed->sums[0][i] = work->second[0][group];
        listed->sums[1][i] = lists->n_layers > 1 ? work->highest[1][group] : 0;
    }
    bound_listed(work, n);
    double others[MAX_GROUPS];
    memcpy(others, listed->keys, (size_t)n * sizeof *others);

    int32_t n_listed = 0;
    for (int32_t i = 0; i < n && work->exact.cycles <= work->budget; i++) {
        int32_t group = work->groups[i];
        int64_t first = work->now.first + lists->group_first[group];
        if (others[i] >= floor && beats((hit){others[i], first}, found->bar)) {
            for (int32_t level = 0; level < lists->depth; level++)
                list_row(work, n_listed++, group, level * lists->width + group);
        } else if (beats((hit){work->group_keys[group], first}, found->bar)) {
            list_row(work, n_listed++, group, work->levels[0][group] * lists->width + group);
        }
        if (n_listed > 2 * MAX_DEPTH || i == n - 1) {
            sieve_listed(work, n_listed, floor, ceiling);
            n_listed = 0;
        }
    }
    score_waiting(&work->exact, &work->now);
    return work->exact.cycles <= work->budget;
}

/* Takes the groups in bands of falling bounds, so that the first lift the bar for the rest. */
static bool sieve_groups(sieve *work) {
    const kernel_set *kernels = work->scoring->kernels;
    const collector *found = work->now.found;
    const double *keys = work->group_keys;
    const int32_t n_groups = work->now.lists->n_groups;
    bound_groups(work);
    double ceiling = NAN;
    for (int64_t wanted = found->k + (found->itself >= 0);; wanted *= 3) {
        bool has_bar = found->bar.key > -INFINITY;
        int32_t n = has_bar ? kernels->find_at_least(keys, n_groups, found->bar.key, work->groups)
                            : n_groups;
        if (n == 0) return true;
        double floor = -INFINITY;
        if (found->k && n > wanted + wanted / 2)
            floor = key_reached_by(wanted, kernels, keys, n_groups, work->scaled[0]);
        if (floor >= ceiling) continue;
        if (floor > found->bar.key || !has_bar)
            n = kernels->find_at_least(keys, n_groups, floor, work->groups);
        if (!sieve_band(work, n, floor, ceiling)) return false;
        if (found->bar.key >= floor) return true;
        ceiling = floor;
    }
}

bool sieve_segment(sieve *work, visit now, double share) {
    work->now = now;
    work->exact.cycles = work->exact.n_scored = 0;
    if (now.x->n > MAX_SKETCH_TERMS) return false;

    bounds_work *bounds = &work->bounds;
    find_terms(bounds, now.lists, now.x);
    work->budget =
        (2 * bounds->n_postings + (int64_t)now.rows->n_rows * (4 + bounds->n_dense / 2)) *
        (is_costly(work->scoring->entry->sums[0]) ? 4 : 1);
    if (share > 0) skip_common_terms(bounds, now.lists, now.x, share);
    bool done = sieve_touched_rows(work) || sieve_groups(work);
    unload_query(&work->exact, &now);
    return done;
}
