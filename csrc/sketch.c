/* Building the sketch. */
#include "sketch.h"
#include "ordering.h"

/* A dense column costs about as much as one posting for every this many rows. */
enum { ROWS_PER_POSTING = 20 };

void sketch_free(sketch *lists) {
    if (!lists) return;
    column_map_free(&lists->terms.map);
    arena_free(&lists->memory);
    free(lists);
}

/* 18 bits that rise with the size, coarse enough that rounding noise does not shuffle rows. */
static uint64_t size_class(double size) {
    float near = (float)MIN(fabs(size), FLT_MAX);
    uint32_t bits;
    memcpy(&bits, &near, sizeof bits);
    return (bits + (1u << 12)) >> 13;
}

/* Fills in the ranks and the groups, and each row's position. */
static void rank_rows(sketch *lists, const segment *rows, uint64_t *keys, uint16_t *positions) {
    int32_t n = rows->n_rows;
    for (int32_t i = 0; i < n; i++) keys[i] = size_class(rows->a[i]) << 32 | (uint32_t)i;
    const uint64_t *sorted = sort_by_high_half(keys, keys + n, n, (1u << 18) - 1);
    lists->least = (row_sizes){INFINITY, INFINITY};
    for (int32_t group = 0, rank = 0; rank < n; group++) {
        row_sizes least = {INFINITY, INFINITY};
        uint16_t first = UINT16_MAX;
        for (int32_t level = 0; level < lists->depth && rank < n; level++, rank++) {
            uint16_t i = lists->rows[rank] = (uint16_t)sorted[rank];
            positions[i] = (uint16_t)(level * lists->width + group);
            lists->ranks[positions[i]] = (uint16_t)rank;
            lists->a[rank] = rows->a[i];
            lists->b[rank] = rows->b[i];
            least = (row_sizes){MIN(least.a, rows->a[i]), MIN(least.b, rows->b[i])};
            first = MIN(first, i);
        }
        lists->group_a[group] = least.a;
        lists->group_b[group] = least.b;
        lists->group_first[group] = first;
        lists->least = (row_sizes){MIN(lists->least.a, least.a), MIN(lists->least.b, least.b)};
    }
}

static void choose_scales(sketch_layer *layer, const sketch *lists, const segment *rows,
                          const uint16_t *positions) {
    double top = 1e-150;
    for (int32_t group = 0; group < lists->width; group++) layer->scales[group] = top;
    for (int32_t i = 0; i < rows->n_rows; i++) {
        double squares = 0, size = 0;
        for (uint32_t j = rows->starts[i]; j < rows->starts[i + 1]; j++) {
            double value = read_value(layer->bound.y, rows->indexed[j]);
            squares += value * value;
            size = MAX(size, value);
        }
        if (layer->by_norm) size = sqrt(squares) * (1 + 1e-6);
        double *scale = &layer->scales[positions[i] % lists->width];
        *scale = MAX(*scale, size / (SKETCH_TOP - 1));
        top = MAX(top, *scale);
    }
    if (!layer->by_norm) {
        /* A power of two stores counts without loss. */
        int exponent;
        frexp(top, &exponent);
        top = ldexp(1, exponent);
        for (int32_t group = 0; group < lists->width; group++) layer->scales[group] = top;
    }
    layer->top_scale = top;
}

static void fill_layer(sketch_layer *layer, sketch *lists, const segment *rows,
                       const int32_t *slots, const uint16_t *positions) {
    const int64_t height = lists->width * lists->depth;
    const uint32_t dense_from = lists->terms.dense_from;
    const reading as = layer->bound.y;
    uint32_t grain = 0, rounded = 0;
    for (int32_t i = rows->n_rows - 1; i >= 0; i--) {
        const uint16_t position = positions[i];
        const double factor = 1 / layer->scales[position % lists->width];
        for (uint32_t j = rows->starts[i], end = rows->starts[i + 1]; j < end; j++) {
            double exact = read_value(as, rows->indexed[j]) * factor;
            uint32_t value = MAX(round_up(exact), 1); /* so that a sum of 0 means no shared term */
            rounded |= value != exact;
            grain |= value;
            list_place *list = &lists->terms.lists[slots[j]];
            /* Either kind of list is written through one pointer, to avoid a branch. */
            uint32_t sparse = list->count < dense_from, start = list->start -= sparse;
            uint16_t unused,
                *cells[2][2] = {{&unused, layer->dense + (sparse ? 0 : start) * height + position},
                                {&layer->postings[sparse ? start : 0].position,
                                 &layer->postings[sparse ? start : 0].value}};
            *cells[sparse][0] = position;
            *cells[sparse][1] = (uint16_t)value;
        }
    }
    layer->lossless = !rounded;
    layer->grain = (uint16_t)grain;
}

/* Puts the lists' starts back at their ends, for the next layer to fill. */
static void rewind_lists(directory *terms) {
    for (int32_t slot = 0; slot < terms->map.count; slot++) {
        list_place *list = &terms->lists[slot];
        if (list->count < terms->dense_from) list->start += list->count;
    }
}

static bool fill_sketch(sketch *lists, const segment *rows, const scorer *scoring, arena *passing) {
    arena *memory = &lists->memory;
    int32_t n = rows->n_rows;
    lists->width = MIN(ROUND_UP(n / 24 + 1, SKETCH_LANES), MAX_GROUPS);
    lists->depth = (n + lists->width - 1) / lists->width;
    lists->n_groups = (n + lists->depth - 1) / lists->depth;
    int32_t height = lists->width * lists->depth;
    const int32_t *slots =
        directory_plan(&lists->terms, rows, (uint32_t)(height / ROWS_PER_POSTING), memory, passing);
    uint64_t *keys = TAKE(passing, uint64_t, 2 * n);
    uint16_t *positions = TAKE(passing, uint16_t, n);
    lists->rows = TAKE(memory, uint16_t, n);
    lists->ranks = TAKE(memory, uint16_t, height);
    lists->a = TAKE(memory, double, n);
    lists->b = TAKE(memory, double, n);
    lists->group_a = TAKE(memory, double, lists->width);
    lists->group_b = TAKE(memory, double, lists->width);
    lists->group_first = TAKE(memory, uint16_t, lists->width);
    if (!slots || memory->failed || passing->failed) return false;
    rank_rows(lists, rows, keys, positions);

    for (int i = 0; i < scoring->n_sums; i++) {
        sum_bound bound = bound_of(scoring->entry->sums[i]), first = lists->layers[0].bound;
        if (i && bound.by_minimum == first.by_minimum && bound.x == first.x && bound.y == first.y)
            break;
        sketch_layer *layer = &lists->layers[lists->n_layers++];
        layer->bound = bound;
        layer->by_norm = !bound.by_minimum && bound.y != AS_ONE;
        layer->scales = TAKE(memory, double, lists->width);
        layer->dense = TAKE_ZEROS(memory, uint16_t, (lists->terms.n_dense + 1) * height);
        layer->postings = TAKE(memory, posting, lists->terms.n_postings);
        if (memory->failed) return false;
        if (i) rewind_lists(&lists->terms);
        choose_scales(layer, lists, rows, positions);
        fill_layer(layer, lists, rows, slots, positions);
    }
    return true;
}

const sketch *sketch_of(segment *rows, const scorer *scoring) {
    sketch *lists = load_published(&rows->sketch);
    if (lists) return lists;
    arena passing = {0};
    lists = calloc(1, sizeof *lists);
    if (!lists || !fill_sketch(lists, rows, scoring, &passing) || !publish(&rows->sketch, lists))
        sketch_free(lists);
    arena_free(&passing);
    return load_published(&rows->sketch);
}
