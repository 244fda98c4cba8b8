/* Making, joining and freeing indexes. */
#include "index/index.h"
#include "rows/csr.h"
#include "rows/transform.h"
#include "index/exact_lists.h"
#include "index/quantized_lists.h"

/* Keeps offsets within 32 bits. One longer row still gets a segment to itself. */
#define SEGMENT_VALUES ((int64_t)1 << 28)

static simext_status fill_segment(segment *rows, const scorer *scoring, csr_reader *reader,
                                  int64_t begin, int64_t end) {
    int64_t stored = csr_offset(reader->matrix, end) - csr_offset(reader->matrix, begin);
    rows->memory.huge = (int64_t)sizeof(double) * (stored + 2 * (end - begin)) > WORTH_HUGE_PAGES;
    TRY(reserve_segment(rows, scoring, (int32_t)(end - begin), stored));
    for (int64_t i = begin; i < end; i++) TRY(append_row(rows, scoring, reader, i));
    return SIMEXT_OK;
}

static simext_index *new_index(const scorer *scoring, int64_t n_columns, int64_t n_segments) {
    arena memory = {0};
    simext_index *index = TAKE(&memory, simext_index, 1);
    segment **segments = TAKE(&memory, segment *, n_segments);
    int64_t *firsts = TAKE(&memory, int64_t, n_segments);
    if (memory.failed) {
        arena_free(&memory);
        return NULL;
    }
    *index = (simext_index){*scoring, .n_columns = n_columns, .segments = segments,
                            .firsts = firsts, .memory = memory};
    return index;
}

static void append_segment(simext_index *index, segment *rows) {
    index->firsts[index->n_segments] = index->n_rows;
    index->segments[index->n_segments++] = rows;
    index->n_rows += rows->n_rows;
    index->n_values += rows->starts[rows->n_rows];
    index->width = MAX(index->width, rows->width);
    index->longest = MAX(index->longest, rows->longest);
    int64_t slots = has_direct_slots(rows) ? (int64_t)rows->width : rows->starts[rows->n_rows];
    index->most_slots = MAX(index->most_slots, slots);
    index->tallest = MAX(index->tallest, rows->n_rows);
}

/* Segments are equally tall, since a short last one would cost a search nearly as much. Long rows
 * want their sums in the L1 cache; short ones touch few sums, and want few segments. */
int64_t simext_segment_rows(int64_t n_rows, int64_t n_stored) {
    if (n_rows < 1) return 1;
    enum { ROWS_IN_L1 = 16384, USUAL_VALUES = 1 << 21, MOST_VALUES = 1 << 24, STRETCH = 4 };
    int64_t length = MAX(n_stored / n_rows, 1),
            height = MIN(MAX(USUAL_VALUES / length, ROWS_IN_L1), SEGMENT_ROWS);
    height = MAX(MIN(height, MOST_VALUES / length), 1);
    /* Each segment costs a query its own best rows, so stretch a little before adding one. */
    int64_t n_segments = (n_rows - 1) / MIN(height + height / STRETCH, SEGMENT_ROWS) + 1;
    return (n_rows - 1) / n_segments + 1;
}

static int64_t segment_end(const simext_csr *matrix, int64_t begin, int64_t end) {
    int64_t height =
        simext_segment_rows(end - begin, csr_offset(matrix, end) - csr_offset(matrix, begin));
    while (height > 1 &&
           csr_offset(matrix, begin + height) - csr_offset(matrix, begin) > SEGMENT_VALUES)
        height /= 2;
    return begin + height;
}

static simext_status fill_index(simext_index **made, const simext_measure *measure,
                                csr_reader *reader, int64_t begin, int64_t end) {
    const simext_csr *matrix = reader->matrix;
    scorer scoring;
    TRY(scorer_init(&scoring, measure, matrix->n_columns));
    int64_t n_segments = 0;
    for (int64_t i = begin; i < end; i = segment_end(matrix, i, end)) n_segments++;
    simext_index *index = *made = new_index(&scoring, matrix->n_columns, n_segments);
    segment *segments = index ? TAKE_ZEROS(&index->memory, segment, n_segments) : NULL;
    if (!segments) return SIMEXT_NO_MEMORY;
    index->owns_segments = true;
    for (segment *rows = segments; begin < end; begin += rows++->n_rows) {
        simext_status status =
            fill_segment(rows, &scoring, reader, begin, segment_end(matrix, begin, end));
        if (status) arena_free(&rows->memory);
        TRY(status);
        append_segment(index, rows);
    }
    return SIMEXT_OK;
}

simext_status simext_index_create(const simext_measure *measure, const simext_csr *rows,
                                  int64_t begin, int64_t end, simext_index **index) {
    if (!measure || !rows || !index) return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    csr_reader reader;
    simext_index *made = NULL;
    simext_status status = csr_open(&reader, rows, begin, end, &memory);
    if (!status) status = fill_index(&made, measure, &reader, begin, end);
    arena_free(&memory);
    if (status) simext_index_free(made);
    *index = status ? NULL : made;
    return status;
}

/* Width matters only to the share that smoothing gives each column. */
static bool are_alike(const simext_index *one, const simext_index *other) {
    return one->scoring.source == other->scoring.source &&
           (!one->scoring.entry->info.reads_width ||
            one->scoring.with.e == other->scoring.with.e) &&
           one->scoring.number == other->scoring.number;
}

simext_status simext_index_concatenate(const simext_index *const *parts, int64_t n_parts,
                                       simext_index **index) {
    if (!parts || n_parts < 1 || !index) return SIMEXT_BAD_ARGUMENT;
    *index = NULL;
    int64_t n_segments = 0;
    for (int64_t i = 0; i < n_parts; i++) {
        if (!parts[i]) return SIMEXT_BAD_ARGUMENT;
        if (!are_alike(parts[0], parts[i])) return SIMEXT_MISMATCH;
        n_segments += parts[i]->n_segments;
    }
    *index = new_index(&parts[0]->scoring, parts[0]->n_columns, n_segments);
    if (!*index) return SIMEXT_NO_MEMORY;
    for (int64_t i = 0; i < n_parts; i++) {
        (*index)->n_columns = MAX((*index)->n_columns, parts[i]->n_columns);
        for (int64_t j = 0; j < parts[i]->n_segments; j++)
            append_segment(*index, parts[i]->segments[j]);
    }
    return SIMEXT_OK;
}

void simext_index_free(simext_index *index) {
    if (!index) return;
    for (int64_t i = 0; index->owns_segments && i < index->n_segments; i++) {
        exact_lists_free(index->segments[i]->exact);
        quantized_lists_free(index->segments[i]->quantized);
        arena_free(&index->segments[i]->memory);
    }
    arena_free(&index->memory);
}

int64_t simext_index_rows(const simext_index *index) { return index ? index->n_rows : 0; }

simext_status open_queries(const simext_index *index, const simext_queries *queries,
                           const simext_index **rows) {
    if (!index || !queries) return SIMEXT_BAD_ARGUMENT;
    *rows = queries->rows ? queries->rows : index;
    if (queries->begin < 0 || queries->begin > queries->end || queries->end > (*rows)->n_rows)
        return SIMEXT_BAD_ARGUMENT;
    return are_alike(index, *rows) ? SIMEXT_OK : SIMEXT_MISMATCH;
}
