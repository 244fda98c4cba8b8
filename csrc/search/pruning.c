/* The pruned search of one segment. Every row gets an upper bound on its key, and only those whose
 * bound beats the query's threshold are scored exactly, the most promising first. */
#include "search/pruning.h"
#include "search/plan.h"

/* The slack is a part of the sum that a row needs. It settles where 1 visit in 6 is too loose. */
#define FIRST_SLACK 0.2
#define LEAST_SLACK 0.05
#define MOST_SLACK 0.7
#define SLACK_RISES 1.02
#define SLACK_FALLS 0.9

enum {
    /* Each band of groups is this many times as wide as the last. */
    BAND_GROWTH = 3
};

pruner *pruner_create(const simext_index *index, int32_t longest_x, arena *memory) {
    pruner *work = TAKE(memory, pruner, 1);
    if (!work) return NULL;
    work->scoring = &index->scoring;
    work->slack = FIRST_SLACK;
    bounds_work_init(&work->bounds, index, longest_x, memory);
    rescorer_init(&work->exact, index, longest_x, work->bounds.slots, memory);
    return work;
}

static void scale_layer(pruner *work, int l, const uint16_t *sums, int32_t n,
                        const double *scales) {
    const layer_sums *layer = &work->bounds.layers[l];
    work->scoring->kernels->scale_sums(sums, n, layer->offset, layer->unit, scales,
                                       work->scaled[l]);
}

/* Keys from work->scaled. Where one layer serves both sums, it is read twice. */
static void bound_keys(pruner *work, int32_t n, const double *major, const double *minor,
                       double *keys) {
    double *sums[] = {work->scaled[0], work->scaled[work->now.lists->n_layers - 1]};
    bound_scores(work->scoring, n, sums, work->now.x->sizes, major, minor, keys);
}

static void bound_listed(pruner *work, int32_t n) {
    shortlist *listed = &work->listed;
    for (int l = 0; l < work->now.lists->n_layers; l++)
        scale_layer(work, l, listed->sums[l], n, listed->scales[l]);
    bound_keys(work, n, listed->major, listed->minor, listed->keys);
}

/* Lists a row with its group's sizes, which unlike its own are in cache. */
INLINE void list_row(pruner *work, int32_t i, int32_t group, int32_t position) {
    const quantized_lists *lists = work->now.lists;
    shortlist *listed = &work->listed;
    for (int l = 0; l < lists->n_layers; l++) {
        listed->sums[l][i] = work->bounds.layers[l].sums[position];
        listed->scales[l][i] = lists->layers[l].scales[group];
    }
    listed->major[i] = lists->group_major[group];
    listed->minor[i] = lists->group_minor[group];
    listed->positions[i] = position;
}

/* Considers the listed rows with floor <= bound < ceiling. */
static void consider_listed(pruner *work, int32_t n, double floor, double ceiling) {
    const shortlist *listed = &work->listed;
    const row_header *headers = work->now.lists->headers;
    bound_listed(work, n);
    n = work->scoring->kernels->find_at_least(
        listed->keys, n, MAX(floor, work->now.found->threshold.key), work->passing);
    for (int32_t i = 0; i < n; i++) PREFETCH(headers + listed->positions[work->passing[i]]);
    for (int32_t i = 0; i < n; i++) {
        double bound = listed->keys[work->passing[i]];
        const row_header *header = headers + listed->positions[work->passing[i]];
        if (!(bound >= ceiling) && header->number >= 0)
            consider(&work->exact, &work->now, header, bound);
    }
}

/* ---- Queries that touch few rows ---- */

/* A sum below which no row can beat the threshold; 0 if untouched rows might. */
static uint32_t lowest_useful_sum(pruner *work) {
    enum { STEPS = 32, STEP = 65536 / STEPS };
    const quantized_lists *lists = work->now.lists;
    shortlist *listed = &work->listed;
    for (int i = 0; i < STEPS; i++) {
        listed->sums[0][i] = (uint16_t)(i * STEP);
        listed->scales[0][i] = lists->layers[0].top_scale;
        listed->major[i] = lists->least.major;
        listed->minor[i] = lists->least.minor;
    }
    bound_listed(work, STEPS);
    const hit threshold = work->now.found->threshold;
    if (beats((hit){listed->keys[0], work->now.first}, threshold)) return 0;
    uint32_t losing = 0;
    for (int i = 1; i < STEPS; i++) losing += listed->keys[i] < threshold.key;
    return losing * STEP + 1;
}

/* Considers the summed postings from `least` to below `limit`. False if they are too many. */
static bool consider_postings(pruner *work, posting least, uint64_t limit) {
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
        PREFETCH(work->now.lists->headers + position);
    }
    if (kept) consider_listed(work, kept, -INFINITY, NAN);
    score_waiting(&work->exact, &work->now);
    return true;
}

/* Works on the postings alone, in place of a pass over all sums. False if that will not do. */
static bool prune_by_postings(pruner *work) {
    const quantized_lists *lists = work->now.lists;
    bounds_work *bounds = &work->bounds;
    collector *found = work->now.found;
    if (lists->n_layers > 1 || bounds->n_dense ||
        bounds->n_postings > work->now.rows->n_rows / ROWS_A_POSTING)
        return false;
    add_up_in_postings(bounds, lists, work->now.x);
    CHECK_BOUNDS(work, true);
    bool starting = found->count == 0 && found->k > 0;
    uint64_t limit = UINT64_MAX;
    if (starting && found->k < POSTING_LANES / 2) {
        /* The highest sums are a good guess at the best rows, and set a threshold. */
        posting least = work->scoring->kernels->high_posting(
            bounds->gathered, (int32_t)bounds->n_postings, (int32_t)found->k + 1);
        if (consider_postings(work, MAX(least, 1 << 16), limit)) limit = MAX(least, 1 << 16);
    }
    uint32_t lowest = lowest_useful_sum(work);
    if (lowest && (lowest << 16 >= limit || consider_postings(work, lowest << 16, limit)))
        return true;
    if (starting) {
        /* Start over, keeping what was learnt of the threshold. */
        found->count = work->exact.n_scored = 0;
        found->threshold.row = INT64_MAX;
    }
    return false;
}

/* ---- Queries that touch many ---- */

static void bound_groups(pruner *work) {
    const quantized_lists *lists = work->now.lists;
    add_up_bounds(&work->bounds, lists, work->now.x);
    for (int l = 0; l < lists->n_layers; l++) {
        work->scoring->kernels->rank_groups(work->bounds.layers[l].sums, lists->depth, lists->width,
                                            work->highest[l], work->levels[l], work->second[l]);
        scale_layer(work, l, work->highest[l], lists->n_groups, lists->layers[l].scales);
    }
    bound_keys(work, lists->n_groups, lists->group_major, lists->group_minor, work->group_keys);
    CHECK_BOUNDS(work, false);
}

/* Considers the rows with floor <= bound < ceiling, in the first n of work->groups. Mostly only
 * the row with a group's highest sum, in either layer, is a contender, and the others are never
 * looked at. */
static bool consider_band(pruner *work, int32_t n, double floor, double ceiling) {
    const quantized_lists *lists = work->now.lists;
    const collector *found = work->now.found;
    const int last = lists->n_layers - 1;
    shortlist *listed = &work->listed;
    for (int32_t i = 0; i < n; i++) {
        int32_t group = work->groups[i];
        list_row(work, i, group, work->levels[0][group] * lists->width + group);
        PREFETCH(lists->headers + listed->positions[i]);
        listed->sums[0][i] = work->second[0][group];
        listed->sums[1][i] = work->second[last][group];
    }
    bound_listed(work, n);
    double others[MAX_GROUPS];
    memcpy(others, listed->keys, (size_t)n * sizeof *others);

    int32_t n_listed = 0;
    for (int32_t i = 0; i < n && work->exact.cycles <= work->budget; i++) {
        int32_t group = work->groups[i];
        int64_t first = work->now.first + lists->group_lowest_row[group];
        if (others[i] >= floor && beats((hit){others[i], first}, found->threshold)) {
            for (int32_t level = 0; level < lists->depth; level++)
                list_row(work, n_listed++, group, level * lists->width + group);
        } else if (beats((hit){work->group_keys[group], first}, found->threshold)) {
            const int32_t level = work->levels[0][group], other = work->levels[last][group];
            list_row(work, n_listed++, group, level * lists->width + group);
            if (other != level) list_row(work, n_listed++, group, other * lists->width + group);
        }
        if (n_listed > 2 * MAX_DEPTH || i == n - 1) {
            consider_listed(work, n_listed, floor, ceiling);
            n_listed = 0;
        }
    }
    score_waiting(&work->exact, &work->now);
    return work->exact.cycles <= work->budget;
}

/* Takes the groups in bands of falling bounds, so that the first lift the threshold for the rest.
 */
static bool prune_by_groups(pruner *work) {
    const kernel_set *kernels = work->scoring->kernels;
    const collector *found = work->now.found;
    const double *keys = work->group_keys;
    const int32_t n_groups = work->now.lists->n_groups;
    bound_groups(work);
    double ceiling = NAN;
    for (int64_t wanted = found->k + (found->filter.itself >= 0);; wanted *= BAND_GROWTH) {
        bool has_threshold = found->threshold.key > -INFINITY;
        int32_t n = has_threshold
                        ? kernels->find_at_least(keys, n_groups, found->threshold.key, work->groups)
                        : n_groups;
        if (n == 0) return true;
        double floor = -INFINITY;
        if (found->k && n > wanted + wanted / 2)
            floor = key_reached_by(wanted, kernels, keys, n_groups, work->scaled[0]);
        if (floor >= ceiling) continue;
        if (floor > found->threshold.key || !has_threshold)
            n = kernels->find_at_least(keys, n_groups, floor, work->groups);
        if (!consider_band(work, n, floor, ceiling)) return false;
        if (found->threshold.key >= floor) return true;
        ceiling = floor;
    }
}

/* ---- Merging common terms ---- */

/* The least part of its sum with itself that a row of the query's size needs, to be wanted. */
static double needed_share(pruner *work) {
    enum { STEPS = 32 };
    const scorer *scoring = work->scoring;
    const row *x = work->now.x;
    shortlist *listed = &work->listed;
    double whole = scoring->kernels->pair_sum(scoring->entry->sums[0], x->values, x->indexed, x->n,
                                              work->exact.spare);
    for (int i = 0; i < STEPS; i++) {
        work->scaled[0][i] = whole * (i + 1) / STEPS;
        listed->major[i] = x->sizes.major;
        listed->minor[i] = x->sizes.minor;
    }
    bound_keys(work, STEPS, listed->major, listed->minor, listed->keys);
    int too_low = 0;
    for (int i = 0; i < STEPS; i++) too_low += listed->keys[i] < work->now.found->threshold.key;
    return (double)too_low / STEPS;
}

/* Looser bounds spare dense columns but let more rows through. How loose pays depends on the
 * measure and the text, so it is learnt from visit to visit. No result depends on it. */
static void adjust_slack(pruner *work, int32_t spared) {
    const double spared_cycles = spared * DENSE_ROW_CYCLES * work->now.rows->n_rows;
    work->slack *= (double)work->exact.cycles > spared_cycles ? SLACK_FALLS : SLACK_RISES;
    work->slack = MIN(MAX(work->slack, LEAST_SLACK), MOST_SLACK);
}

bool prune_segment(pruner *work, visit now) {
    work->now = now;
    work->exact.cycles = work->exact.n_scored = 0;
    if (now.x->n > MAX_BOUNDED_TERMS) return false;

    bounds_work *bounds = &work->bounds;
    find_terms(bounds, now.lists, now.x);
    work->budget =
        exhaustive_cycles(work->scoring, now.rows->n_rows, bounds->n_dense, bounds->n_postings);
    int32_t spared = 0;
    if (bounds->n_dense > 1 && now.lists->n_layers == 1 && now.lists->layers[0].by_norm &&
        now.found->threshold.key > -INFINITY)
        spared = merge_common_terms(bounds, now.lists, now.x, work->slack * needed_share(work));
    /* Giving up would build the exact lists, for what is only the fault of a loose bound. */
    if (spared && work->slack > LEAST_SLACK) work->budget = INT64_MAX;
    bool done = prune_by_postings(work) || prune_by_groups(work);
    unload_query(&work->exact, &now);
    if (spared) adjust_slack(work, spared);
    if (done) COUNT_VISIT(work);
    return done;
}
