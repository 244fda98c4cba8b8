/* Adding up one query's bounds on every row of a segment, in 16 bits. docs/algorithm.md says why
 * they hold and cannot overflow. */
#include "search/bounds.h"

#define MARGIN (1 + SUM_ERROR)
enum { LISTS_AHEAD = 6 };

void bounds_work_init(bounds_work *work, const simext_index *index, int32_t longest_x,
                      arena *memory) {
    int32_t n = MIN(longest_x, MAX_BOUNDED_TERMS);
    *work = (bounds_work){.kernels = index->scoring.kernels};
    work->dense = TAKE(memory, query_term, n);
    work->sparse = TAKE(memory, query_term, n);
    work->slots = TAKE(memory, int32_t, n);
    work->gathered = TAKE_ZEROS(memory, posting, GATHERED + POSTING_LANES);
    work->weighted = TAKE(memory, quantized_term, n);
    for (int i = 0; i < index->scoring.n_sums; i++) {
        work->layers[i].sums = TAKE_ZEROS(memory, uint16_t, index->tallest + MAX_GROUPS);
    }
}

INLINE double square(double value) { return value * value; }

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
    work->merged = false;
    work->n_postings = n_postings;
}

int32_t merge_common_terms(bounds_work *work, const quantized_lists *lists, const row *x,
                           double slack) {
    const quantized_layer *layer = &lists->layers[0];
    double whole = 0, merged = 0, common = 0;
    for (int32_t i = 0; i < x->n; i++) whole += square(read_value(layer->bound.x, x->values[i]));
    for (int32_t i = 0; i < work->n_dense; i++)
        common += square(read_value(layer->bound.x, work->dense[i].value));
    const double budget = whole * square(slack) / layer->common_share;
    /* If not all fit, each gets an even part of twice the budget, which most do not use up. */
    const double most_each = common <= budget ? budget : 2 * budget / work->n_dense;
    int32_t kept = work->n_dense;
    for (int32_t i = kept - 1; i >= 0; i--) {
        const query_term term = work->dense[i];
        const double mass = square(read_value(layer->bound.x, term.value));
        if (mass > most_each || merged + mass > budget) continue;
        merged += mass;
        work->dense[i] = work->dense[--kept];
        work->dense[kept] = term;
    }
    const int32_t spared = work->n_dense - kept - 1;
    if (spared < 1) return 0;
    const double value =
        layer->bound.x == AS_ROOT ? merged / square(read_value(AS_ROOT, 1)) : sqrt(merged);
    work->dense[kept] = (query_term){{(uint32_t)lists->terms.n_dense, 0}, value};
    work->n_dense = kept + 1;
    work->merged = true;
    return spared;
}

/* ---- Sums ---- */

/* How the query's values become 16-bit weights or caps, such that no sum can overflow. */
typedef struct {
    double factor;
    uint32_t weight; /* by minimum: one weight for all terms */
    bool exact;      /* nothing is rounded, so ties can be told without scoring them */
    double excess;   /* what the query's values could add past a cut-off */
} query_scale;

static query_scale scale_for_minimum(const quantized_layer *layer, const row *x, double *unit) {
    query_scale scale = {1 / layer->top_scale, 32768, layer->lossless, 0};
    uint32_t total = 0, grain = layer->grain;
    for (int32_t i = 0; i < x->n; i++) {
        double exact = read_value(layer->bound.x, x->values[i]) * scale.factor;
        uint32_t cap = round_up(MIN(exact, QUANTIZED_MAX));
        scale.exact &= cap == exact;
        scale.excess += layer->cut_off ? MAX(exact - QUANTIZED_MAX, 0) : 0;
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

static query_scale scale_for_product(const quantized_layer *layer, const row *x, bool merged,
                                     double *unit) {
    double total = 1e-150, squares = 1e-300;
    for (int32_t i = 0; i < x->n; i++) {
        double size = read_value(layer->bound.x, x->values[i]);
        total += size;
        squares += size * size;
    }
    /* Cauchy-Schwarz where rows are scaled by their norm, plus what rounding up can add. A merged
     * term counts the row's dense terms a second time. */
    double reach = layer->by_norm ? sqrt(merged ? 2 * squares : squares) + total / 256 : total;
    double factor = (QUANTIZED_MAX - 3.0 * x->n - 1) / reach;
    *unit = 65536 / factor * MARGIN;
    return (query_scale){factor, 0, false, 0};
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

/* Sets the unit and offset of a layer's sums. */
static query_scale start_layer(const bounds_work *work, const quantized_layer *layer, const row *x,
                               layer_sums *out) {
    query_scale scale = layer->bound.by_minimum
                            ? scale_for_minimum(layer, x, &out->unit)
                            : scale_for_product(layer, x, work->merged, &out->unit);
    /* Dense terms round down, by less than 1 each. */
    out->offset = scale.exact ? 0 : work->n_dense + scale.excess * scale.weight / 65536;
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
    if (work->dirty) memset(sums, 0, (size_t)work->dirty * sizeof *sums);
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
