#include "search/bounds.h"

#define MARGIN (1 + SUM_ERROR)
enum { LISTS_AHEAD = 6 };

void bounds_work_init(bounds_work *work, const simext_index *index, int32_t longest_x,
                      arena *memory) {
    int32_t n = MIN(longest_x, MAX_BOUNDED_TERMS);
    *work = (bounds_work){.kernels = index->scoring.kernels};
    work->dense = TAKE(memory, query_term, n);
    work->sparse = TAKE(memory, query_term, n);
    work->skipped = TAKE(memory, query_term, n);
    work->slots = TAKE(memory, int32_t, n);
    work->gathered = TAKE_ZEROS(memory, posting, GATHERED + POSTING_LANES);
    work->weighted = TAKE(memory, quantized_term, n);
    for (int i = 0; i < index->scoring.n_sums; i++) {
        work->layers[i].sums = TAKE_ZEROS(memory, uint16_t, index->tallest + MAX_GROUPS);
    }
}

void find_terms(bounds_work *work, const quantized_lists *lists, const row *x) {
    const term_dictionary terms = lists->terms;
    query_term *restrict dense_terms = work->dense, *restrict sparse_terms = work->sparse;
    int32_t n_dense = 0, n_sparse = 0;
    int64_t n_postings = 0;
    for (int32_t i = 0, n = x->n; i < n; i++) {
        int32_t slot = work->slots[i] = column_map_find(&terms.map, x->columns[i]);
        query_term term = {terms.lists[slot], x->values[i]};
        uint32_t dense = term.list.count >= terms.dense_from;
        PREFETCH(lists->layers[0].postings + (term.list.start & (dense - 1)));
        dense_terms[n_dense] = sparse_terms[n_sparse] = term;
        n_dense += (int32_t)dense;
        n_sparse += !dense & (term.list.count != 0);
        n_postings += term.list.count & (dense - 1);
    }
    work->n_dense = n_dense;
    work->n_sparse = n_sparse;
    work->n_skipped = 0;
    work->n_postings = n_postings;
}

/* ---- Prefix filtering ---- */

INLINE double mass_of(const quantized_layer *layer, double value) {
    double size = read_value(layer->bound.x, value);
    return layer->by_norm ? size * size : size;
}

/* Moves to `skipped` each term whose list is at least this long and whose mass fits the budget. */
static int32_t skip_from(bounds_work *work, const quantized_layer *layer, query_term *terms,
                         int32_t n, uint32_t length, double *budget) {
    int32_t kept = 0;
    for (int32_t i = 0; i < n; i++) {
        query_term term = terms[i];
        double mass = mass_of(layer, term.value);
        bool skip = (term.list.count >= length) & (mass <= *budget);
        *budget -= mass * skip;
        terms[kept] = work->skipped[work->n_skipped] = term;
        work->n_skipped += skip;
        kept += !skip;
    }
    return kept;
}

void skip_common_terms(bounds_work *work, const quantized_lists *lists, const row *x,
                       double share) {
    const quantized_layer *layer = &lists->layers[0];
    double budget = 0;
    for (int32_t i = 0; i < x->n; i++) budget += mass_of(layer, x->values[i]);
    budget *= layer->by_norm ? share * share : share;
    work->n_dense = skip_from(work, layer, work->dense, work->n_dense, 0, &budget);
    for (uint32_t length = lists->terms.dense_from / 2; length >= 32; length /= 2) {
        work->n_sparse = skip_from(work, layer, work->sparse, work->n_sparse, length, &budget);
    }
    work->n_postings = 0;
    for (int32_t i = 0; i < work->n_sparse; i++) work->n_postings += work->sparse[i].list.count;
}

/* ---- Sums ---- */

/* How the query's values become 16-bit weights or caps, such that no sum can overflow. */
typedef struct {
    double factor;
    uint32_t weight; /* by minimum: one weight for all terms */
    bool exact;      /* nothing is rounded, so ties can be told without scoring them */
} query_scale;

static query_scale scale_for_minimum(const quantized_layer *layer, const row *x, double *unit) {
    query_scale scale = {1 / layer->top_scale, 32768, layer->lossless};
    uint32_t total = 0, grain = layer->grain;
    for (int32_t i = 0; i < x->n; i++) {
        double exact = read_value(layer->bound.x, x->values[i]) * scale.factor;
        uint32_t cap = round_up(MIN(exact, QUANTIZED_MAX));
        scale.exact &= cap == exact;
        grain |= cap;
        total += cap;
    }
    /* Halve until no sum can overflow, with room for each term to be rounded up. */
    while (total / 256 * (uint64_t)scale.weight / 256 + 2 * (uint32_t)x->n + 128 >= QUANTIZED_MAX)
        scale.weight /= 2;
    scale.exact &= grain * scale.weight % 65536 == 0;
    *unit = 65536.0 / scale.weight * (scale.exact ? 1 : MARGIN);
    return scale;
}

static query_scale scale_for_product(const quantized_layer *layer, const row *x, double *unit) {
    double total = 1e-150, squares = 1e-300;
    for (int32_t i = 0; i < x->n; i++) {
        double size = read_value(layer->bound.x, x->values[i]);
        total += size;
        squares += size * size;
    }
    /* Cauchy-Schwarz where rows are scaled by their norm, plus what rounding up can add. */
    double reach = layer->by_norm ? sqrt(squares) + total / 256 : total;
    double factor = (QUANTIZED_MAX - 3.0 * x->n - 1) / reach;
    *unit = 65536 / factor * MARGIN;
    return (query_scale){factor, 0, false};
}

INLINE quantized_term weigh(const quantized_layer *layer, query_scale scale, double value) {
    double exact = read_value(layer->bound.x, value) * scale.factor;
    uint16_t whole = (uint16_t)round_up(MIN(exact, QUANTIZED_MAX));
    return layer->bound.by_minimum ? (quantized_term){NULL, (uint16_t)scale.weight, whole}
                                   : (quantized_term){NULL, whole, QUANTIZED_MAX};
}

/* The same term for a dense column whose values are `finer` bits larger than the postings'. */
INLINE quantized_term for_dense(quantized_term term, const uint16_t *values, int finer) {
    return (quantized_term){values, (uint16_t)((term.weight + (1 << finer) - 1) >> finer),
                            (uint16_t)MIN(term.cap << finer, QUANTIZED_MAX)};
}

static void scatter(const posting *restrict gathered, uint32_t n, uint16_t *restrict sums) {
    UNROLL
    for (uint32_t i = 0; i < n; i++) sums[gathered[i] & 0xffff] += (uint16_t)(gathered[i] >> 16);
}

/* Returns how many postings are left in `gathered`, still to be added. */
static uint32_t add_sparse_terms(bounds_work *work, const quantized_layer *layer, query_scale scale,
                                 uint16_t *sums) {
    uint32_t held = 0;
    for (int32_t i = 0; i < work->n_sparse; i++) {
        list_place list = work->sparse[i].list;
        const posting *later =
            layer->postings + work->sparse[MIN(i + LISTS_AHEAD, work->n_sparse - 1)].list.start;
        prefetch_span(later, 512);
        if (held + list.count > GATHERED) {
            scatter(work->gathered, held, sums);
            held = 0;
        }
        work->kernels->weigh_postings(layer->postings + list.start, list.count,
                                      weigh(layer, scale, work->sparse[i].value),
                                      work->gathered + held);
        held += list.count;
    }
    return held;
}

/* The most that the skipped terms could add to a sum. */
static double skipped_reach(const bounds_work *work, const quantized_layer *layer,
                            query_scale scale) {
    double total = 0, squares = 0;
    for (int32_t i = 0; i < work->n_skipped; i++) {
        quantized_term term = weigh(layer, scale, work->skipped[i].value);
        total += (double)term.weight * term.cap / 65536;
        squares += (double)term.weight * term.weight;
    }
    return layer->by_norm ? sqrt(squares) : total;
}

/* Clears a layer's sums, and sets their unit and offset. */
static query_scale start_layer(bounds_work *work, const quantized_layer *layer, const row *x,
                               layer_sums *out) {
    query_scale scale =
        (layer->bound.by_minimum ? scale_for_minimum : scale_for_product)(layer, x, &out->unit);
    /* Dense terms round down, by less than 1 each. */
    out->offset = (scale.exact ? 0 : work->n_dense) + skipped_reach(work, layer, scale);
    if (work->dirty) memset(out->sums, 0, (size_t)work->dirty * sizeof *out->sums);
    return scale;
}

void add_up_bounds(bounds_work *work, const quantized_lists *lists, const row *x) {
    int32_t height = lists->width * lists->depth;
    for (int l = 0; l < lists->n_layers; l++) {
        const quantized_layer *layer = &lists->layers[l];
        uint16_t *sums = work->layers[l].sums;
        query_scale scale = start_layer(work, layer, x, &work->layers[l]);
        for (int32_t i = 0; i < work->n_dense; i++) {
            int64_t column = work->dense[i].list.start;
            work->weighted[i] =
                for_dense(weigh(layer, scale, work->dense[i].value),
                          layer->dense + column * height / 2, 8 - layer->shifts[column]);
        }
        if (work->n_dense)
            work->kernels->quantized_sums(layer->bound.by_minimum, work->weighted, work->n_dense,
                                          height, sums);
        scatter(work->gathered, add_sparse_terms(work, layer, scale, sums), sums);
    }
    work->dirty = height;
}

/* Moves the longest sparse list to the end, and returns its length. */
static uint32_t put_longest_last(bounds_work *work) {
    if (work->n_sparse == 0) return 0;
    query_term *longest = work->sparse, *last = work->sparse + work->n_sparse - 1;
    for (query_term *term = work->sparse; term <= last; term++)
        longest = term->list.count > longest->list.count ? term : longest;
    query_term moved = *longest;
    *longest = *last;
    *last = moved;
    return moved.list.count;
}

void add_up_in_postings(bounds_work *work, const quantized_lists *lists, const row *x) {
    uint16_t *restrict sums = work->layers[0].sums;
    query_scale scale = start_layer(work, lists->layers, x, work->layers);
    work->dirty = 0;
    /* The longest list has most of the postings, and need only look up the others' sums. */
    const uint32_t n_longest = put_longest_last(work),
                   n = add_sparse_terms(work, lists->layers, scale, sums), n_others = n - n_longest;
    posting *restrict gathered = work->gathered;
    scatter(gathered, n_others, sums);
    /* Few of its rows are in another list. Finding those first spares the rest any write. */
    uint16_t shared[GATHERED];
    size_t n_shared = 0;
    UNROLL
    for (size_t i = n_others; i < n; i++) {
        shared[n_shared] = (uint16_t)i;
        n_shared += sums[gathered[i] & 0xffff] != 0;
    }
    for (size_t i = 0; i < n_shared; i++) {
        uint16_t *sum = sums + (gathered[shared[i]] & 0xffff);
        gathered[shared[i]] += (uint32_t)*sum << 16;
        *sum = 0;
    }
    UNROLL
    for (uint32_t i = 0; i < n_others; i++) {
        uint32_t position = gathered[i] & 0xffff;
        gathered[i] = (uint32_t)sums[position] << 16 | position;
        sums[position] = 0;
    }
}
