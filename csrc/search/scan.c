/* Top-k for few queries, straight from the caller's matrix. It goes by in chunks that stay in the
 * cache. Only rows that share a term with a query are made ready, and only the queries' terms get
 * lists. Sums are added in column order, as everywhere. */
#include "search/collector.h"
#include "search/exhaustive.h"
#include "search/plan.h"
#include "rows/transform.h"

enum {
    CHUNK_ROWS = 4096,
    CHUNK_VALUES = 1 << 16,
    /* The first chunk is scored in full, to give each query k rows, so it is short. */
    FIRST_CHUNK_ROWS = 256,
    /* A byte for each query term, by the low bits of its column. Common ones stay in the cache. */
    FILTER_SIZE = 1 << 16
};

typedef struct {
    const simext_csr *matrix;
    const simext_queries *asked;
    const scorer *scoring;
    int64_t n_queries, k, n_tasks;
    double no_overlap_key; /* NaN if it depends on the rows */
    row *queries;
    column_map terms; /* of all the queries */
    int32_t *slots;   /* of each query's terms in turn */
    uint8_t *filter;
    collector *found; /* by task, then by query */
} scan;

typedef struct {
    const scan *whole;
    csr_reader reader;
    segment rows;
    /* Hits are numbered among the rows made ready, which `numbers` maps to the matrix's. */
    int64_t first, *numbers;
    uint32_t *passing, *row_of;
    uint32_t *starts; /* of each query term's list */
    uint16_t *listed_rows;
    double *listed_values, *running[2], *major, *minor;
    accumulators sums;
    arena memory;
} scan_part;

INLINE uint32_t may_be_asked(const uint8_t *filter, int32_t column) {
    return filter[(uint32_t)column % FILTER_SIZE];
}

/* A query with k rows that are no farther than one that shares nothing can pass over all such. */
INLINE bool needs_shared_term(const scan *whole, const collector *found) {
    return found->count == found->k && found->threshold.key >= whole->no_overlap_key;
}

/* Makes ready the rows of the reader's run, up to `end`: all, or those that may have an asked term.
 */
static simext_status take_rows(scan_part *part, int64_t end, bool all) {
    csr_reader *reader = &part->reader;
    const uint8_t *where = part->whole->asked->where, *filter = part->whole->filter;
    const int64_t begin = reader->begin, first = reader->first_value,
                  n_values = csr_offset(reader->matrix, end) - first;
    /* An unusual value may be refused, and only its row's own check can tell. */
    all |= !are_usual(part->whole->scoring, reader->traits);
    uint32_t *restrict before = part->passing, count = before[0] = 0;
    for (int64_t i = 0; !all && i < n_values; i++)
        before[i + 1] = count += may_be_asked(filter, reader->columns[i]);
    int64_t *numbers = part->numbers + part->first, n = part->rows.n_rows;
    for (int64_t i = begin; i < end; i++) {
        numbers[n] = i;
        n += all || before[csr_offset(reader->matrix, i + 1) - first] !=
                        before[csr_offset(reader->matrix, i) - first];
    }
    for (int64_t i = part->rows.n_rows; i < n; i++) {
        numbers[part->rows.n_rows] = numbers[i];
        TRY(append_row(&part->rows, part->whole->scoring, reader, numbers[i]));
        part->rows.n_rows -= where && !where[numbers[i]];
    }
    return SIMEXT_OK;
}

static void list_asked_terms(scan_part *part) {
    const segment *rows = &part->rows;
    const column_map terms = part->whole->terms;
    const uint8_t *filter = part->whole->filter;
    const uint32_t n_values = rows->starts[rows->n_rows];
    uint32_t *restrict passing = part->passing, *restrict row_of = part->row_of,
                       *starts = part->starts, n = 0;
    /* Each value's row is the count of rows that have ended, which takes no branch for each row. */
    memset(row_of, 0, (n_values + 1) * sizeof *row_of);
    for (int32_t i = 1; i <= rows->n_rows; i++) row_of[rows->starts[i]]++;
    for (uint32_t i = 0, number = 0; i < n_values; i++) {
        number += row_of[i];
        passing[n] = i;
        row_of[n] = number;
        n += may_be_asked(filter, rows->columns[i]);
    }
    /* Slot -1 gathers what only the filter let through. */
    int32_t *slots = (int32_t *)passing + n_values;
    memset(starts - 1, 0, ((size_t)terms.count + 2) * sizeof *starts);
    for (uint32_t i = 0; i < n; i++)
        starts[slots[i] = column_map_find(&terms, rows->columns[passing[i]])]++;
    for (int32_t slot = 0; slot <= terms.count; slot++) starts[slot] += starts[slot - 1];
    for (uint32_t i = n; i-- > 0;) {
        uint32_t place = --starts[slots[i]];
        part->listed_rows[place] = (uint16_t)row_of[i];
        part->listed_values[place] = rows->indexed[passing[i]];
    }
}

/* Scores each posting's row. One that comes again has sums of 0 by then, and so cannot enter. */
static void score_touched_rows(scan_part *part, const row *x, int32_t n_terms, collector *found) {
    const scorer *scoring = part->whole->scoring;
    const exact_term *terms = part->sums.terms;
    uint32_t *restrict touched = part->passing;
    int32_t n = 0;
    for (int s = 0; s < scoring->n_sums; s++)
        scoring->kernels->add_exact_terms(scoring->entry->sums[s], part->listed_rows, terms,
                                          n_terms, 0, part->running[s]);
    for (const exact_term *term = terms; term < terms + n_terms; term++) {
        for (uint32_t i = 0; i < term->count; i++)
            touched[n++] = part->listed_rows[term->start + i];
    }
    for (int s = 0; s < scoring->n_sums; s++) {
        for (int32_t i = 0; i < n; i++) {
            part->sums.sums[s][i] = part->running[s][touched[i]];
            part->running[s][touched[i]] = 0;
            part->major[i] = part->rows.major[touched[i]];
            part->minor[i] = part->rows.minor[touched[i]];
        }
    }
    finish(scoring, n, part->sums.sums, x->sizes, part->major, part->minor, part->sums.keys);
    double floor = found->threshold.key;
    if (scoring->entry->stable) floor = MIN(floor, -cancellation_limit(scoring->entry, x));
    n = scoring->kernels->find_at_least(part->sums.keys, n, floor, part->sums.places);
    for (const int32_t *place = part->sums.places; n > 0; n--, place++) {
        const row y = segment_row(&part->rows, (int32_t)touched[*place]);
        hit one = {stabilize_key(scoring, part->sums.keys[*place], x, &y),
                   part->first + touched[*place]};
        if (one.key > part->whole->no_overlap_key && beats(one, found->threshold))
            collect(found, one);
    }
}

static void score_query(scan_part *part, const row *x, const int32_t *slots, collector *found) {
    const scorer *scoring = part->whole->scoring;
    const int32_t n_rows = part->rows.n_rows;
    int32_t n_terms = 0;
    int64_t n_postings = 0;
    for (int32_t j = 0; j < x->n; j++) {
        const uint32_t start = part->starts[slots[j]], count = part->starts[slots[j] + 1] - start;
        part->sums.terms[n_terms] =
            (exact_term){x->values[j], part->listed_values + start, start, count};
        n_terms += count > 0;
        n_postings += count;
    }
    if (needs_shared_term(part->whole, found) && touches_few(n_postings, n_rows)) {
        if (n_postings) score_touched_rows(part, x, n_terms, found);
        return;
    }
    for (int s = 0; s < scoring->n_sums; s++) {
        scoring->kernels->exact_sums(scoring->entry->sums[s], part->listed_rows, part->sums.terms,
                                     n_terms, ROUND_UP(n_rows, DOUBLE_LANES), part->sums.sums[s],
                                     part->sums.keys);
    }
    finish_all_rows(&part->sums, &part->rows, x);
    collect_keys(found, scoring->kernels, part->sums.keys, n_rows, part->first, part->sums.places,
                 part->sums.sums[0]);
}

static simext_status scan_rows(scan_part *part, int64_t begin, int64_t end, collector *found) {
    const scan *whole = part->whole;
    bool all = true;
    for (int64_t height = FIRST_CHUNK_ROWS; begin < end; height = CHUNK_ROWS) {
        part->first += part->rows.n_rows;
        part->rows.n_rows = 0;
        while (begin < end && part->rows.n_rows < height &&
               part->rows.starts[part->rows.n_rows] < CHUNK_VALUES) {
            TRY(csr_read_run(&part->reader, begin));
            begin = MIN(part->reader.end, begin + height - part->rows.n_rows);
            TRY(take_rows(part, begin, all));
            if (is_raised(whole->asked->cancel)) return SIMEXT_CANCELLED;
        }
        list_asked_terms(part);
        all = false;
        const int32_t *slots = whole->slots;
        for (int64_t q = 0; q < whole->n_queries; slots += whole->queries[q++].n) {
            if (is_raised(whole->asked->cancel)) return SIMEXT_CANCELLED;
            score_query(part, &whole->queries[q], slots, &found[q]);
            all |= !needs_shared_term(whole, &found[q]);
        }
    }
    for (const collector *one = found; one < found + whole->n_queries; one++) {
        for (int64_t i = 0; i < one->count; i++) one->hits[i].row = part->numbers[one->hits[i].row];
    }
    return SIMEXT_OK;
}

static simext_status scan_task(void *argument, int64_t task) {
    const scan *whole = argument;
    const int64_t begin = part_start(whole->matrix->n_rows, whole->n_tasks, task),
                  end = part_start(whole->matrix->n_rows, whole->n_tasks, task + 1);
    scan_part part = {.whole = whole};
    arena *memory = &part.memory;
    simext_status status = csr_open(&part.reader, whole->matrix, begin, end, memory);
    const int64_t n_values = CHUNK_VALUES + MAX(RUN_VALUES, part.reader.longest) + DOUBLE_LANES;
    if (!status) status = reserve_segment(&part.rows, whole->scoring, CHUNK_ROWS, n_values);
    accumulators_reserve(&part.sums, whole->scoring, CHUNK_ROWS, whole->asked->rows->longest,
                         memory);
    part.numbers = TAKE(memory, int64_t, end - begin + 1);
    part.passing = TAKE(memory, uint32_t, 2 * n_values);
    part.row_of = TAKE(memory, uint32_t, n_values);
    part.listed_rows = TAKE(memory, uint16_t, n_values);
    part.listed_values = TAKE_ZEROS(memory, double, n_values);
    for (int s = 0; s < 2; s++) part.running[s] = TAKE_ZEROS(memory, double, CHUNK_ROWS);
    part.major = TAKE(memory, double, CHUNK_ROWS);
    part.minor = TAKE(memory, double, CHUNK_ROWS);
    uint32_t *starts = TAKE(memory, uint32_t, (int64_t)whole->terms.count + 2);
    if (!status && memory->failed) status = SIMEXT_NO_MEMORY;
    if (!status) part.starts = starts + 1;
    if (!status) status = scan_rows(&part, begin, end, whole->found + task * whole->n_queries);
    arena_free(&part.rows.memory);
    arena_free(memory);
    return status;
}

static simext_status scan_in_parts(scan *whole, const simext_threads *threads, int64_t k,
                                   int64_t *rows, double *scores, arena *memory) {
    const simext_index *source = whole->asked->rows;
    const int64_t n = whole->n_queries, n_collectors = whole->n_tasks * n;
    hit *hits = TAKE(memory, hit, (n_collectors + 1) * whole->k);
    int32_t *slots = whole->slots = TAKE(memory, int32_t, source->n_values);
    whole->queries = TAKE(memory, row, n);
    whole->found = TAKE(memory, collector, n_collectors);
    whole->filter = TAKE_ZEROS(memory, uint8_t, FILTER_SIZE);
    if (memory->failed) return SIMEXT_NO_MEMORY;
    for (int64_t q = 0; q < n; q++) {
        const row x = whole->queries[q] = index_row(source, whole->asked->begin + q);
        for (int32_t j = 0; j < x.n; j++) {
            if ((*slots++ = column_map_add(&whole->terms, x.columns[j])) < 0)
                return SIMEXT_NO_MEMORY;
            whole->filter[x.columns[j] % FILTER_SIZE] = 1;
        }
    }
    for (int64_t i = 0; i < n_collectors; i++)
        whole->found[i] = empty_collector(hits + (i + 1) * whole->k, whole->k);
    TRY(run_tasks(threads, scan_task, whole, whole->n_tasks, scan_cycles(whole->matrix, n)));
    for (int64_t q = 0; q < n; q++) {
        collector *best = &whole->found[q];
        if (best->count == best->k) best->threshold = worst_hit(best);
        for (const collector *other = best + n; other < whole->found + n_collectors; other += n) {
            for (int64_t i = 0; i < other->count; i++) {
                if (beats(other->hits[i], best->threshold)) collect(best, other->hits[i]);
            }
        }
        write_best(best, hits, k, whole->scoring->sign, rows + q * k, scores + q * k);
    }
    return SIMEXT_OK;
}

simext_status simext_scan_top_k(const simext_csr *matrix, const simext_queries *queries, int64_t k,
                                const simext_threads *threads, int64_t *rows, double *scores) {
    const simext_index *source;
    if (!matrix || !queries || k < 0 || !rows || !scores) return SIMEXT_BAD_ARGUMENT;
    TRY(open_queries(queries->rows, queries, &source));
    if (matrix->n_columns != source->n_columns) return SIMEXT_MISMATCH;
    const scorer *scoring = &source->scoring;
    scan whole = {matrix,
                  queries,
                  scoring,
                  queries->end - queries->begin,
                  MAX(MIN(k, matrix->n_rows), 1),
                  .n_tasks =
                      MIN(count_threads(threads), MAX(matrix->n_stored, 0) / CHUNK_VALUES + 1)};
    TRY(simext_measure_no_overlap(scoring->source, matrix->n_columns, &whole.no_overlap_key));
    /* Its one sum is kept as a product, which only the exhaustive path does. */
    whole.no_overlap_key *= scoring->entry->irregular ? NAN : scoring->sign;
    arena memory = {0};
    simext_status status = scan_in_parts(&whole, threads, k, rows, scores, &memory);
    column_map_free(&whole.terms);
    arena_free(&memory);
    return status;
}
