/* Ordering a prefix join's terms by rarity and its rows by mass. */
#include "join/sides.h"
#include "search/plan.h"

enum {
    /* A class spans 1/32 of an octave, so that rows of up to 64 terms are told apart exactly. */
    CLASS_SHIFT = 52 - 5,
    N_BINS = 1 << (63 - CLASS_SHIFT),
    /* Terms in more rows than this are left in column order: they are in no useful prefix. */
    COMMONEST = 65535,
    CYCLES_A_VALUE = 6
};

/* The rows of one side that lie in one segment. */
typedef struct {
    const segment *rows;
    int64_t first;
    int32_t begin, end;
} stretch;

static const simext_index *side_index(const join_sides *sides, int side) {
    return side == ROW_SIDE ? sides->join->index : sides->join->source;
}

static stretch stretch_of(const join_sides *sides, int side, int64_t s) {
    const simext_index *index = side_index(sides, side);
    const int64_t first = index->firsts[s], n = index->segments[s]->n_rows;
    if (side == ROW_SIDE) return (stretch){index->segments[s], first, 0, (int32_t)n};
    int64_t begin = sides->join->queries->begin - first, end = sides->join->queries->end - first;
    return (stretch){index->segments[s], first, (int32_t)MIN(MAX(begin, 0), n),
                     (int32_t)MIN(MAX(end, 0), n)};
}

/* ---- Terms ---- */

/* Adds to counts[slot], or with no counts gives each column a slot. */
static simext_status count_side(join_sides *sides, int side, uint32_t *counts) {
    for (int64_t s = 0; s < side_index(sides, side)->n_segments; s++) {
        const stretch part = stretch_of(sides, side, s);
        const int32_t *columns = part.rows->columns;
        const column_map slots = sides->slots;
        uint32_t i = part.rows->starts[part.begin], end = part.rows->starts[part.end];
        for (; counts && i < end; i++) counts[column_map_find(&slots, columns[i])]++;
        for (; i < end; i++) {
            if (column_map_add(&sides->slots, columns[i]) < 0) return SIMEXT_NO_MEMORY;
        }
        if (is_raised(sides->join->queries->cancel)) return SIMEXT_CANCELLED;
    }
    return SIMEXT_OK;
}

static simext_status rank_terms(join_sides *sides, arena *passing) {
    const simext_index *index = sides->join->index, *source = sides->join->source;
    const int32_t width = MAX(index->width, source->width);
    if (suits_direct_slots(width, sides->n_values)) sides->slots.count = width;
    for (int side = 0; sides->slots.count != width && side < sides->n_sides; side++)
        TRY(count_side(sides, side, NULL));
    const int32_t n = sides->n_terms = sides->slots.count;
    uint32_t *counts = TAKE_ZEROS(&sides->term_memory, uint32_t, n);
    uint32_t *in_rows = sides->n_sides == 1 ? counts : TAKE_ZEROS(passing, uint32_t, n);
    int32_t *starts = TAKE_ZEROS(passing, int32_t, COMMONEST + 2);
    if (!counts || passing->failed) return SIMEXT_NO_MEMORY;
    TRY(count_side(sides, QUERY_SIDE, counts));
    if (sides->n_sides == 2) TRY(count_side(sides, ROW_SIDE, in_rows));
    double cycles = 0;
    for (int32_t slot = 0; slot < n; slot++) {
        cycles += counts[slot] * list_cycles(in_rows[slot], index->n_rows);
        if (sides->n_sides == 2)
            counts[slot] = counts[slot] && in_rows[slot] ? counts[slot] + in_rows[slot] : 0;
        counts[slot] = MIN(counts[slot], COMMONEST);
        starts[counts[slot] + 1]++;
    }
    for (int32_t count = 0; count <= COMMONEST; count++) starts[count + 1] += starts[count];
    sides->postings_cycles = cycles;
    sides->n_lone = starts[2];
    sides->ranks = (int32_t *)counts;
    for (int32_t slot = 0; slot < n; slot++) sides->ranks[slot] = starts[counts[slot]]++;
    return SIMEXT_OK;
}

/* ---- Rows ---- */

typedef struct {
    double mass;
    row_sizes sizes;
    uint32_t member, bin;
} weighed_row;

static int64_t weigh_side(const join_sides *sides, int side, weighed_row *out) {
    const uint8_t *where = side == ROW_SIDE ? sides->join->queries->where : NULL;
    int64_t n = 0;
    for (int64_t s = 0; s < side_index(sides, side)->n_segments; s++) {
        const stretch part = stretch_of(sides, side, s);
        for (int32_t i = part.begin; i < part.end; i++) {
            if (where && !where[part.first + i]) continue;
            const row one = segment_row(part.rows, i);
            const double *values = side_values(&one, (uint32_t)side);
            double mass = sides->by_count ? one.n : 0;
            for (int32_t j = 0; !sides->by_count && j < one.n; j++)
                mass += term_mass(sides, values[j]);
            /* Rounded, so that unit rows share a class. */
            uint64_t bin = (bits_of(mass) + ((uint64_t)1 << (CLASS_SHIFT - 1))) >> CLASS_SHIFT;
            out[n++] = (weighed_row){mass, one.sizes, (uint32_t)(2 * (part.first + i) + side),
                                     (uint32_t)MIN(bin, N_BINS - 1)};
        }
    }
    return n;
}

static simext_status classify_rows(join_sides *sides, arena *passing) {
    weighed_row *rows = TAKE(passing, weighed_row, sides->n_members);
    uint16_t *class_of = TAKE_ZEROS(passing, uint16_t, N_BINS);
    sides->members = TAKE(&sides->member_memory, uint32_t, sides->n_members);
    if (!sides->members || passing->failed) return SIMEXT_NO_MEMORY;
    int64_t n = 0, places[MAX_CLASSES + 1] = {0};
    for (int side = 0; side < sides->n_sides; side++) n += weigh_side(sides, side, rows + n);
    int32_t n_used = 0;
    for (int64_t i = 0; i < n; i++) class_of[rows[i].bin] = 1;
    for (int32_t bin = 0; bin < N_BINS; bin++) n_used += class_of[bin];
    /* Where the bins in use are too many, neighbours share a class. */
    const int32_t step = n_used / MAX_CLASSES + 1;
    for (int32_t bin = 0, seen = 0; bin < N_BINS; bin++) {
        if (class_of[bin]) class_of[bin] = (uint16_t)(seen++ / step);
    }
    sides->n_members = n;
    sides->n_classes = (n_used + step - 1) / step;
    for (int32_t c = 0; c < sides->n_classes; c++)
        sides->classes[0][c] = sides->classes[1][c] = (mass_class){sizes_of(DBL_MAX, DBL_MAX), -1};
    for (const weighed_row *one = rows; one < rows + n; one++) {
        mass_class *class = &sides->classes[one->member % 2][class_of[one->bin]];
        class->least = lesser_sizes(class->least, one->sizes);
        class->most_mass = MAX(class->most_mass, MAX(one->mass, LIGHTEST));
        places[class_of[one->bin] + 1]++;
    }
    if (sides->n_sides == 1) memcpy(sides->classes[1], sides->classes[0], sizeof *sides->classes);
    for (int32_t c = 0; c < sides->n_classes; c++) places[c + 1] += places[c];
    memcpy(sides->class_starts, places, sizeof places);
    for (int64_t i = 0; i < n; i++)
        sides->members[places[class_of[rows[i].bin]]++] = rows[i].member;
    return SIMEXT_OK;
}

static simext_status put_in_order(void *sides, int64_t task) {
    arena passing = {.huge = ((join_sides *)sides)->n_values > WORTH_HUGE_PAGES};
    simext_status status = (task ? classify_rows : rank_terms)(sides, &passing);
    arena_free(&passing);
    return status;
}

bool sides_fit(const join_request *join) {
    const simext_index *index = join->index, *source = join->source;
    return index->n_rows + index->n_values + source->n_rows + source->n_values < INT32_MAX;
}

simext_status open_sides(join_sides *sides, const join_request *join,
                         const simext_threads *threads) {
    const int64_t n_queries = join->queries->end - join->queries->begin;
    const sum_bound bound = bound_of(join->index->scoring.entry->sums[0]);
    const bool one_sided = join->once && n_queries == join->index->n_rows;
    *sides =
        (join_sides){join,
                     one_sided ? 1 : 2,
                     .by_count = bound.x == AS_ONE && bound.y == AS_ONE,
                     .by_product = !bound.by_minimum && bound.x == bound.y,
                     .n_members = n_queries + (one_sided ? 0 : join->index->n_rows),
                     .n_values = join->source->n_values + (one_sided ? 0 : join->index->n_values)};
    sides->mass_of = bound.x == bound.y ? bound.x : AS_MAGNITUDE;
    sides->term_memory.huge = sides->n_values > WORTH_HUGE_PAGES;
    return run_tasks(threads, put_in_order, sides, 2, CYCLES_A_VALUE * (double)sides->n_values);
}

void close_sides(join_sides *sides) {
    column_map_free(&sides->slots);
    arena_free(&sides->term_memory);
    arena_free(&sides->member_memory);
}
