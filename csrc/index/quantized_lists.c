/* Building a segment's quantized lists. */
#include "index/quantized_lists.h"
#include "base/ordering.h"

enum {
    /* In a shallower group, bounding it costs more than its sums; in a deeper one, more often two
     * of its rows are contenders, and then all must be listed. */
    USUAL_DEPTH = 24,
    ROWS_AHEAD = 4
};

void quantized_lists_free(quantized_lists *lists) {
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
static void rank_rows(quantized_lists *lists, const segment *rows, uint64_t *keys,
                      uint16_t *positions) {
    int32_t n = rows->n_rows;
    for (int32_t i = 0; i < n; i++) keys[i] = size_class(rows->major[i]) << 32 | (uint32_t)i;
    const uint64_t *sorted = sort_by_high_half(keys, keys + n, n, (1u << 18) - 1);
    lists->least = sizes_of(INFINITY, INFINITY);
    for (int32_t rank = n; rank < lists->width * lists->depth; rank++) {
        lists->headers[rank % lists->depth * lists->width + rank / lists->depth] =
            (row_header){.number = -1};
    }
    for (int32_t group = 0, rank = 0; rank < n; group++) {
        row_sizes least = sizes_of(INFINITY, INFINITY);
        uint16_t first = UINT16_MAX;
        for (int32_t level = 0; level < lists->depth && rank < n; level++, rank++) {
            uint16_t i = (uint16_t)sorted[rank];
            positions[i] = (uint16_t)(level * lists->width + group);
            lists->headers[positions[i]] =
                (row_header){rows->starts[i], rows->starts[i + 1] - rows->starts[i],
                             sizes_of(rows->major[i], rows->minor[i]), i};
            least = lesser_sizes(least, lists->headers[positions[i]].sizes);
            first = MIN(first, i);
        }
        lists->group_major[group] = least.major;
        lists->group_minor[group] = least.minor;
        lists->group_lowest_row[group] = first;
        lists->least = lesser_sizes(lists->least, least);
    }
}

/* The norm of a row's values as the layer reads them, or else their highest. */
static double row_reach(const quantized_layer *layer, const kernel_set *kernels, row y) {
    bool negative;
    if (layer->bound.y == AS_ONE) return 1;
    if (layer->bound.y == AS_MAGNITUDE && !layer->by_norm)
        return kernels->largest_magnitude(y.indexed, y.n, &negative);
    double squares = 0, highest = 0;
    for (int32_t j = 0; j < y.n; j++) {
        double value = read_value(layer->bound.y, y.indexed[j]);
        squares += value * value;
        highest = MAX(highest, value);
    }
    return layer->by_norm ? sqrt(squares) * (1 + 1e-6) : highest;
}

/* Values that share a scale may be far apart. Those of a few outlying rows are cut off, or they
 * would leave all others a few coarse steps. Reorders `needed`. */
static double without_outliers(quantized_layer *layer, double *needed, int32_t n, double top) {
    enum { ROWS_AN_OUTLIER = 100 };
    const double usual = 2 * kth_highest(needed, n, n / ROWS_AN_OUTLIER + 1);
    layer->cut_off = layer->bound.by_minimum && usual > 1e-150 && usual < top;
    return layer->cut_off ? usual : top;
}

/* `needed` holds a value for each row. */
static void choose_scales(quantized_layer *layer, const quantized_lists *lists, const segment *rows,
                          const kernel_set *kernels, const uint16_t *positions, double *needed) {
    double top = 1e-150;
    for (int32_t group = 0; group < lists->width; group++) layer->scales[group] = top;
    for (int32_t i = 0; i < rows->n_rows; i++) {
        double *scale = &layer->scales[positions[i] % lists->width];
        needed[i] = row_reach(layer, kernels, segment_row(rows, i)) / (QUANTIZED_MAX - 1);
        *scale = MAX(*scale, needed[i]);
        top = MAX(top, needed[i]);
    }
    if (!layer->by_norm) {
        /* A power of two stores counts without loss. */
        int exponent;
        frexp(without_outliers(layer, needed, rows->n_rows, top), &exponent);
        top = ldexp(1, exponent);
        for (int32_t group = 0; group < lists->width; group++) layer->scales[group] = top;
    }
    layer->top_scale = top;
}

/* Under one shared scale most columns hold only small values, which need finer steps. */
static void choose_shifts(quantized_layer *layer, const quantized_lists *lists, const segment *rows,
                          const int32_t *slots) {
    bool varied = layer->bound.by_minimum && layer->bound.y == AS_MAGNITUDE;
    memset(layer->shifts, varied ? 0 : 8, (size_t)lists->terms.n_dense + 1);
    const double factor = 1 / layer->top_scale;
    for (uint32_t j = 0; varied && j < rows->starts[rows->n_rows]; j++) {
        list_place list = lists->terms.lists[slots[j]];
        uint8_t *shift =
            &layer
                 ->shifts[list.count < lists->terms.dense_from ? lists->terms.n_dense : list.start];
        while (*shift < 8 && fabs(rows->indexed[j]) * factor > 255 << *shift) ++*shift;
    }
}

/* Files a row's postings in their sparse lists, and counts the rest, which it moves to the front,
 * noting their dense columns. */
static int32_t file_sparse(term_dictionary *terms, const int32_t *restrict slots, int32_t n,
                           posting *restrict row_postings, uint32_t *restrict columns,
                           posting *restrict postings) {
    list_place *restrict lists = terms->lists;
    const uint32_t dense_from = terms->dense_from, spare = (uint32_t)terms->n_postings;
    int32_t n_dense = 0;
    for (int32_t j = 0; j < n; j++) {
        /* Each is written as both kinds, once to a spare place, to avoid a branch. */
        list_place *list = &lists[slots[j]];
        uint32_t sparse = list->count < dense_from, start = list->start -= sparse;
        postings[spare ^ ((spare ^ start) & (0 - sparse))] = row_postings[n_dense] =
            row_postings[j];
        columns[n_dense] = start;
        n_dense += !sparse;
    }
    return n_dense;
}

static bool fill_layer(quantized_layer *layer, quantized_lists *lists, const segment *rows,
                       const kernel_set *kernels, arena *passing) {
    const int32_t half = lists->width * lists->depth / 2;
    posting *postings = TAKE(passing, posting, rows->longest);
    uint32_t *columns = TAKE(passing, uint32_t, rows->longest), all = 0, lost = 0;
    if (passing->failed) return false;
    /* In order of position, so that the dense columns fill a cache line at a time. */
    for (int32_t position = 2 * half - 1; position >= 0; position--) {
        const row_header header = lists->headers[position];
        const row_header *later = &lists->headers[MAX(position - ROWS_AHEAD, 0)];
        prefetch_span(rows->indexed + later->start, 256);
        prefetch_span(lists->slots + later->start, 128);
        all |= kernels->quantize(layer->bound.y, rows->indexed + header.start, (int32_t)header.n,
                                 1 / layer->scales[position % lists->width], (uint16_t)position,
                                 postings);
        int32_t n = file_sparse(&lists->terms, lists->slots + header.start, (int32_t)header.n,
                                postings, columns, layer->postings);
        uint16_t *cells = layer->dense + position % half;
        const int byte = position < half ? 0 : 8;
        uint64_t squares = 0;
        for (int32_t j = 0; j < n; j++) {
            uint32_t value = postings[j] >> 16, shift = layer->shifts[columns[j]],
                     below = (1u << shift) - 1;
            lost |= value & below;
            cells[(int64_t)columns[j] * half] |= (uint16_t)((value + below) >> shift << byte);
            squares += value * value;
        }
        uint32_t norm = squares ? round_up(MIN(sqrt((double)squares) / 256 + SUM_ERROR, 255)) : 0;
        cells[lists->terms.n_dense * half] |= (uint16_t)(norm << byte);
        layer->common_share += norm * norm / (255.0 * 255 * rows->n_rows);
    }
    layer->lossless = !lost && !(all & 1);
    layer->grain = (uint16_t)(all >> 16);
    return true;
}

/* Puts the lists' starts back at their ends, for the next layer to fill. */
static void rewind_lists(term_dictionary *terms) {
    for (int32_t slot = 0; slot < terms->map.count; slot++) {
        list_place *list = &terms->lists[slot];
        if (list->count < terms->dense_from) list->start += list->count;
    }
}

/* A dense column costs about as much as one posting for this many rows. Among very short rows it
 * costs more, since it forces a pass over all sums on a query that would touch few. */
static uint32_t shortest_dense(const segment *rows, int32_t height) {
    enum { ROWS_A_POSTING = 24, ROWS_IF_SHORT = 12, SHORT_LENGTH = 8 };
    const bool are_short = rows->starts[rows->n_rows] < SHORT_LENGTH * (uint32_t)rows->n_rows;
    return (uint32_t)height / (are_short ? ROWS_IF_SHORT : ROWS_A_POSTING);
}

static bool fill_lists(quantized_lists *lists, const segment *rows, const scorer *scoring,
                       arena *passing) {
    arena *memory = &lists->memory;
    memory->huge = rows->memory.huge;
    int32_t n = rows->n_rows;
    lists->width = MIN(ROUND_UP(n / USUAL_DEPTH + 1, QUANTIZED_LANES), MAX_GROUPS);
    lists->depth = (n + lists->width - 1) / lists->width;
    lists->n_groups = (n + lists->depth - 1) / lists->depth;
    int32_t height = lists->width * lists->depth;
    const int32_t *slots = lists->slots =
        plan_lists(&lists->terms, rows, shortest_dense(rows, height), memory, memory);
    uint64_t *keys = TAKE(passing, uint64_t, 2 * n);
    uint16_t *positions = TAKE(passing, uint16_t, n);
    double *needed = TAKE(passing, double, n);
    lists->headers = TAKE(memory, row_header, height);
    lists->group_major = TAKE(memory, double, lists->width);
    lists->group_minor = TAKE(memory, double, lists->width);
    lists->group_lowest_row = TAKE(memory, uint16_t, lists->width);
    if (!slots || memory->failed || passing->failed) return false;
    rank_rows(lists, rows, keys, positions);

    for (int i = 0; i < scoring->n_sums; i++) {
        sum_bound bound = bound_of(scoring->entry->sums[i]), first = lists->layers[0].bound;
        if (i && bound.by_minimum == first.by_minimum && bound.x == first.x && bound.y == first.y)
            break;
        quantized_layer *layer = &lists->layers[lists->n_layers++];
        layer->bound = bound;
        layer->by_norm = !bound.by_minimum && bound.y != AS_ONE;
        layer->scales = TAKE(memory, double, lists->width);
        layer->dense = TAKE_ZEROS(memory, uint16_t, (lists->terms.n_dense + 1) * height / 2);
        layer->shifts = TAKE(memory, uint8_t, lists->terms.n_dense + 1);
        layer->postings = TAKE(memory, posting, lists->terms.n_postings + POSTING_LANES);
        if (memory->failed) return false;
        if (i) rewind_lists(&lists->terms);
        choose_scales(layer, lists, rows, scoring->kernels, positions, needed);
        choose_shifts(layer, lists, rows, slots);
        if (!fill_layer(layer, lists, rows, scoring->kernels, passing)) return false;
    }
    return true;
}

const quantized_lists *quantized_lists_of(segment *rows, const scorer *scoring) {
    quantized_lists *lists = load_published(&rows->quantized);
    if (lists) return lists;
    arena passing = {0};
    lists = calloc(1, sizeof *lists);
    if (!lists || !fill_lists(lists, rows, scoring, &passing) || !publish(&rows->quantized, lists))
        quantized_lists_free(lists);
    arena_free(&passing);
    return load_published(&rows->quantized);
}
