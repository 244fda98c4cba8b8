#include "bounds.h"

/* Covers the rounding of float64 sums, which the bounds must also stay above. */
#define MARGIN (1 + 1e-9)

void bounds_work_init(bounds_work *work, const simext_index *index, int32_t longest_x,
                      arena *memory) {
    int32_t n = MIN(longest_x, MAX_SKETCH_TERMS);
    *work = (bounds_work){.kernels = index->scoring.kernels};
    work->dense = TAKE(memory, query_term, n);
    work->sparse = TAKE(memory, query_term, n);
    work->skipped = TAKE(memory, query_term, n);
    work->weighted = TAKE(memory, sketch_term, n);
    for (int i = 0; i < index->scoring.n_sums; i++) {
        work->layers[i].sums = TAKE_ZEROS(memory, uint16_t, index->tallest + MAX_GROUPS);
    }
}

void find_terms(bounds_work *work, const sketch *lists, const row *x) {
    int32_t n_dense = 0, n_sparse = 0;
    int64_t n_postings = 0;
    for (int32_t i = 0; i < x->n; i++) {
        query_term term = {directory_find(&lists->terms, x->columns[i]), x->values[i]};
        uint32_t dense = term.list.count >= lists->terms.dense_from;
        PREFETCH(lists->layers[0].postings + (term.list.start & (dense - 1)));
        work->dense[n_dense] = work->sparse[n_sparse] = term;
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

INLINE double mass_of(const sketch_layer *layer, double value) {
    double size = read_value(layer->bound.x, value);
    return layer->by_norm ? size * size : size;
}

/* Moves to `skipped` each term whose list is at least this long and whose mass fits the budget. */
static int32_t skip_from(bounds_work *work, const sketch_layer *layer, query_term *terms, int32_t n,
                         uint32_t length, double *budget) {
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

void skip_common_terms(bounds_work *work, const sketch *lists, const row *x, double share) {
    const sketch_layer *layer = &lists->layers[0];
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

static query_scale scale_for_minimum(const sketch_layer *layer, const row *x, double *unit) {
    query_scale scale = {1 / layer->top_scale, 32768, layer->lossless};
    uint32_t total = 0, grain = layer->grain;
    for (int32_t i = 0; i < x->n; i++) {
        double exact = read_value(layer->bound.x, x->values[i]) * scale.factor;
        uint32_t cap = MAX(round_up(MIN(exact, SKETCH_TOP)), 1);
        scale.exact &= cap == exact;
        grain |= cap;
        total += cap;
    }
    while ((uint64_t)total * scale.weight / 65536 + (uint32_t)x->n >= SKETCH_TOP) scale.weight /= 2;
    scale.exact &= grain * scale.weight % 65536 == 0;
    *unit = 65536.0 / scale.weight * (scale.exact ? 1 : MARGIN);
    return scale;
}

static query_scale scale_for_product(const sketch_layer *layer, const row *x, double *unit) {
    double total = 1e-150, squares = 1e-300;
    for (int32_t i = 0; i < x->n; i++) {
        double size = read_value(layer->bound.x, x->values[i]);
        total += size;
        squares += size * size;
    }
    /* Cauchy-Schwarz where rows are scaled by their norm. Rounding adds under 3 a term. */
    double reach = layer->by_norm ? sqrt(squares) + total / 65536 : total;
    double factor = (SKETCH_TOP - 3.0 * x->n - 1) / reach;
    *unit = 65536 / factor * MARGIN;
    return (query_scale){factor, 0, false};
}

INLINE sketch_term weigh(const sketch_layer *layer, query_scale scale, double value) {
    double exact = read_value(layer->bound.x, value) * scale.factor;
    uint16_t whole = (uint16_t)MAX(round_up(MIN(exact, SKETCH_TOP)), 1);
    return layer->bound.by_minimum ? (sketch_term){NULL, (uint16_t)scale.weight, whole}
                                   : (sketch_term){NULL, whole, SKETCH_TOP};
}

INLINE void scatter(bool by_minimum, const posting *restrict list, uint32_t count, sketch_term term,
                    uint16_t *restrict sums) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t value = by_minimum ? MIN(list[i].value, term.cap) : list[i].value;
        sums[list[i].position] += (uint16_t)((value * term.weight + 65535) >> 16);
    }
}

/* The most that the skipped terms could add to a sum. */
static double skipped_reach(const bounds_work *work, const sketch_layer *layer, query_scale scale) {
    double total = 0, squares = 0;
    for (int32_t i = 0; i < work->n_skipped; i++) {
        sketch_term term = weigh(layer, scale, work->skipped[i].value);
        total += (double)term.weight * term.cap / 65536;
        squares += (double)term.weight * term.weight;
    }
    return layer->by_norm ? sqrt(squares) : total;
}

void add_up_bounds(bounds_work *work, const sketch *lists, const row *x) {
    int32_t height = lists->width * lists->depth;
    for (int l = 0; l < lists->n_layers; l++) {
        const sketch_layer *layer = &lists->layers[l];
        layer_sums *out = &work->layers[l];
        bool by_minimum = layer->bound.by_minimum;
        query_scale scale =
            (by_minimum ? scale_for_minimum : scale_for_product)(layer, x, &out->unit);
        /* Dense terms round down, by less than 1 each. */
        out->offset = (scale.exact ? 0 : work->n_dense) + skipped_reach(work, layer, scale);

        memset(out->sums, 0, (size_t)work->dirty * sizeof *out->sums);
        for (int32_t i = 0; i < work->n_dense; i++) {
            work->weighted[i] = weigh(layer, scale, work->dense[i].value);
            work->weighted[i].values = layer->dense + (int64_t)work->dense[i].list.start * height;
        }
        work->kernels->sketch_sums(by_minimum, work->weighted, work->n_dense, height, out->sums);
        for (int32_t i = 0; i < work->n_sparse; i++)
            work->weighted[i] = weigh(layer, scale, work->sparse[i].value);
        for (int32_t i = 0; i < work->n_sparse; i++) {
            list_place list = work->sparse[i].list;
            if (by_minimum)
                scatter(true, layer->postings + list.start, list.count, work->weighted[i],
                        out->sums);
            else
                scatter(false, layer->postings + list.start, list.count, work->weighted[i],
                        out->sums);
        }
    }
    work->dirty = height;
}
