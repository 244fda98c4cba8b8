#include "sieve.h"

/* Up to this many postings, visiting their rows is faster than a pass over all the sums. */
enum { FEW_POSTINGS = 128 };

void sieve_init(sieve *work, const simext_index *index, int32_t longest_x, arena *memory) {
    work->scoring = &index->scoring;
    bounds_work_init(&work->bounds, index, longest_x, memory);
    pair_work_init(&work->pair, &index->scoring, MIN(longest_x, MAX_SKETCH_TERMS), index->longest,
                   memory);
    double **arrays[] = {&work->sums[0], &work->sums[1],    &work->a,
                         &work->b,       &work->group_keys, &work->spare};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        *arrays[i] = TAKE(memory, double, MAX_GROUPS);
    work->row_keys = TAKE(memory, double, index->tallest);
    work->groups = TAKE(memory, int32_t, MAX_GROUPS);
    work->places = TAKE(memory, int32_t, MAX_GROUPS);
    work->scored = TAKE(memory, uint16_t, index->tallest);
}

/* Keys from work->sums. Where one layer serves both sums, it is read twice. */
static void bound_keys(const sieve *work, int32_t n, const double *a, const double *b,
                       double *keys) {
    double *sums[] = {work->sums[0], work->sums[work->lists->n_layers - 1]};
    finish(work->scoring, n, sums, work->x->sizes, a, b, keys);
}

/* ---- Exact scores ---- */

static void score_waiting(sieve *work) {
    if (work->n_waiting) pair_set_query(&work->pair, work->x);
    for (int i = 0; i < work->n_waiting; i++) {
        hit one = work->waiting[i];
        if (!beats(one, work->found->bar)) continue;
        int32_t place = (int32_t)(one.row - work->first);
        row y = segment_row(work->rows, place);
        one.key = pair_key(&work->pair, &y);
        if (beats(one, work->found->bar)) collect(work->found, one);
        work->scored[work->n_scored++] = (uint16_t)place;
        work->budget -= 2 * y.n + 60;
    }
    work->n_waiting = 0;
}

/* Rows wait in a short queue while memory fetches them. */
static void consider(sieve *work, double bound, int32_t rank) {
    int32_t place = work->lists->rows[rank];
    hit one = {bound, work->first + place};
    if (!is_wanted(work->found, one)) return;
    uint32_t start = work->rows->starts[place];
    PREFETCH(work->rows->columns + start);
    PREFETCH(work->rows->indexed + start);
    PREFETCH(work->rows->a + place);
    PREFETCH(work->rows->b + place);
    work->waiting[work->n_waiting++] = one;
    if (work->n_waiting == BATCH) score_waiting(work);
}

/* ---- Queries that touch few rows ---- */

static bool untouched_rows_lose(sieve *work) {
    const sketch *lists = work->lists;
    for (int l = 0; l < lists->n_layers; l++) {
        const layer_sums *layer = &work->bounds.layers[l];
        work->sums[l][0] = layer->offset * (layer->unit * lists->layers[l].top_scale);
    }
    hit best = {0, work->first};
    bound_keys(work, 1, &lists->least.a, &lists->least.b, &best.key);
    return !beats(best, work->found->bar);
}

static void sieve_touched_rows(sieve *work) {
    const sketch *lists = work->lists;
    bounds_work *bounds = &work->bounds;
    int32_t n = 0, *positions = work->groups;
    for (int32_t i = 0; i < bounds->n_sparse; i++) {
        const posting *list = lists->layers[0].postings + bounds->sparse[i].list.start;
        for (uint32_t j = 0; j < bounds->sparse[i].list.count; j++)
            positions[n++] = list[j].position;
    }
    for (int l = 0; l < lists->n_layers; l++) {
        /* A row listed twice reads 0 the second time, and so loses as an untouched one does. */
        const layer_sums layer = bounds->layers[l];
        for (int32_t i = 0; i < n; i++) {
            double scale = lists->layers[l].scales[positions[i] % lists->width];
            work->sums[l][i] = (layer.sums[positions[i]] + layer.offset) * (layer.unit * scale);
            layer.sums[positions[i]] = 0;
        }
    }
    bounds->dirty = 0;
    for (int32_t i = 0; i < n; i++) {
        work->a[i] = lists->a[lists->ranks[positions[i]]];
        work->b[i] = lists->b[lists->ranks[positions[i]]];
    }
    bound_keys(work, n, work->a, work->b, work->group_keys);
    n = work->scoring->kernels->find_at_least(work->group_keys, n, work->found->bar.key,
                                              work->places);
    for (int32_t i = 0; i < n; i++) {
        consider(work, work->group_keys[work->places[i]], lists->ranks[positions[work->places[i]]]);
    }
    score_waiting(work);
}

/* ---- Queries that touch many ---- */

INLINE int32_t group_size(const sieve *work, int32_t group) {
    return MIN(work->lists->depth, work->rows->n_rows - group * work->lists->depth);
}

static void bound_rows(sieve *work, int32_t group) {
    const sketch *lists = work->lists;
    int32_t n = group_size(work, group), rank = group * lists->depth;
    for (int l = 0; l < lists->n_layers; l++) {
        const layer_sums *layer = &work->bounds.layers[l];
        work->scoring->kernels->column_sums(layer->sums + group, n, lists->width, layer->offset,
                                            layer->unit * lists->layers[l].scales[group],
                                            work->sums[l]);
    }
    bound_keys(work, n, lists->a + rank, lists->b + rank, work->row_keys + rank);
}

static void bound_groups(sieve *work) {
    const sketch *lists = work->lists;
    if (work->scoring->entry->irregular) {
        for (int32_t group = 0; group < lists->n_groups; group++) {
            bound_rows(work, group);
            const double *keys = work->row_keys + group * lists->depth;
            double highest = -INFINITY;
            for (int32_t i = group_size(work, group) - 1; i >= 0; i--)
                highest = MAX(highest, keys[i]);
            work->group_keys[group] = highest;
        }
        return;
    }
    for (int l = 0; l < lists->n_layers; l++) {
        const layer_sums *layer = &work->bounds.layers[l];
        work->scoring->kernels->group_sums(layer->sums, lists->depth, lists->width, layer->offset,
                                           layer->unit, lists->layers[l].scales, work->sums[l]);
    }
    bound_keys(work, lists->n_groups, lists->group_a, lists->group_b, work->group_keys);
}

/* Considers the rows with floor <= bound < ceiling, in the first n of work->groups. */
static bool sieve_band(sieve *work, int32_t n, double floor, double ceiling) {
    const sketch *lists = work->lists;
    for (int32_t i = 0; i < n && work->budget >= 0; i++) {
        int32_t group = work->groups[i], rank = group * lists->depth;
        hit best = {work->group_keys[group], work->first + lists->group_first[group]};
        if (!beats(best, work->found->bar)) continue;
        if (!work->scoring->entry->irregular) bound_rows(work, group);
        const double *keys = work->row_keys + rank;
        int32_t count = work->scoring->kernels->find_at_least(
            keys, group_size(work, group), MAX(floor, work->found->bar.key), work->places);
        for (int32_t j = 0; j < count; j++) {
            if (!(keys[work->places[j]] >= ceiling))
                consider(work, keys[work->places[j]], rank + work->places[j]);
        }
    }
    score_waiting(work);
    return work->budget >= 0;
}

static bool sieve_groups(sieve *work) {
    const kernel_set *kernels = work->scoring->kernels;
    const collector *found = work->found;
    const double *keys = work->group_keys;
    int32_t n_groups = work->lists->n_groups, n = n_groups;
    bound_groups(work);
    if (found->count >= found->k)
        n = kernels->find_at_least(keys, n_groups, found->bar.key, work->groups);
    double ceiling = NAN;
    if (found->count < found->k || n > found->k + found->k / 2 + 2) {
        double promising = promising_key(found, kernels, keys, n_groups, work->spare);
        if (promising > found->bar.key) {
            n = kernels->find_at_least(keys, n_groups, promising, work->groups);
            if (!sieve_band(work, n, promising, NAN)) return false;
            if (found->bar.key >= promising) return true;
            ceiling = promising;
        }
        n = kernels->find_at_least(keys, n_groups, found->bar.key, work->groups);
    }
    return sieve_band(work, n, -INFINITY, ceiling);
}

bool sieve_segment(sieve *work, const segment *rows, const sketch *lists, int64_t first,
                   const row *x, double share, collector *found) {
    work->rows = rows;
    work->lists = lists;
    work->first = first;
    work->x = x;
    work->found = found;
    work->n_waiting = work->n_scored = 0;
    if (x->n > MAX_SKETCH_TERMS) return false;

    bounds_work *bounds = &work->bounds;
    find_terms(bounds, lists, x);
    /* In cycles, roughly. Logarithms and exponentials make the panel several times slower. */
    work->budget = (2 * bounds->n_postings + (int64_t)rows->n_rows * (4 + bounds->n_dense / 2)) *
                   (work->scoring->entry->sums[0] >= SUM_GAUSSIAN ? 4 : 1);
    if (share > 0) skip_common_terms(bounds, lists, x, share);
    add_up_bounds(bounds, lists, x);
    if (bounds->n_dense == 0 && bounds->n_postings <= FEW_POSTINGS && untouched_rows_lose(work)) {
        sieve_touched_rows(work);
        return true;
    }
    return sieve_groups(work);
}
