/* Choosing each member's prefix, and listing the members under the terms of theirs. */
#include "join/prefixes.h"
#include "search/plan.h"

enum { MOST_IN_BATCH = 1 << 14, MEMBERS_AHEAD = 8, TERMS_AHEAD = 24 };

typedef struct {
    int32_t *ranks, *sorted_ranks;
    double *masses, *sorted_masses;
    uint64_t *keys;
} sorting_space;

static void sort_by_rarity(const join_sides *sides, const row *one, uint32_t side,
                           sorting_space *space) {
    const column_map slots = sides->slots;
    const double *values = side_values(one, side);
    const int32_t n = one->n;
    for (int32_t j = 0; j < n; j++)
        space->ranks[j] = sides->ranks[column_map_find(&slots, one->columns[j])];
    for (int32_t j = 0; !sides->by_count && j < n; j++)
        space->masses[j] = term_mass(sides, values[j]);
    if (n <= SHORT_ROW) {
        sides->join->index->scoring.kernels->sort_by_rank(
            space->ranks, space->masses, n, space->sorted_ranks, space->sorted_masses);
        return;
    }
    for (int32_t j = 0; j < n; j++) space->keys[j] = (uint64_t)space->ranks[j] << 32 | (uint32_t)j;
    const uint64_t *keys =
        sort_by_high_half(space->keys, space->keys + n, n, (uint32_t)sides->n_terms);
    for (int32_t j = 0; j < n; j++) {
        space->sorted_ranks[j] = (int32_t)(keys[j] >> 32);
        space->sorted_masses[j] = space->masses[(uint32_t)keys[j]];
    }
}

/* Counts are compared through the bits that an odd number of terms set, which do not fill up. */
static signature sign_row(const row *one, bool by_count) {
    signature all = {0};
    for (int32_t j = 0; j < one->n; j++) {
        const signature term = sign_term(one->columns[j]);
        for (int half = 0; half < 2; half++)
            all.bits[half] =
                by_count ? all.bits[half] ^ term.bits[half] : all.bits[half] | term.bits[half];
    }
    return all;
}

/* Writes the terms of a member's prefix, and counts them. `terms` holds one more than the row. */
static int32_t choose_prefix(const prefix_index *index, const row *one, uint32_t side,
                             int32_t class, sorting_space *space, prefix_term *terms) {
    const join_sides *sides = index->sides;
    const uint16_t least =
        MIN(index->least->to_probe[side][class], index->least->to_list[side][class]);
    if (least == OUT_OF_REACH) return 0;
    sort_by_rarity(sides, one, side, space);
    const double unit = WHOLE_SHARE * (1 + SUM_ERROR) / sides->classes[side][class].most_mass;
    double *rest = space->sorted_masses;
    for (int32_t j = one->n - 2; !sides->by_count && j >= 0; j--) rest[j] += rest[j + 1];
    int32_t n = 0;
    for (int32_t j = 0; j < one->n; j++) {
        double share = (sides->by_count ? one->n - j : rest[j]) * unit + 1;
        if (share < least) break;
        int32_t list = space->sorted_ranks[j] - sides->n_lone;
        terms[n] = (prefix_term){(uint32_t)(list * sides->n_sides) + side,
                                 (uint16_t)MIN(share, WHOLE_SHARE)};
        n += list >= 0;
    }
    /* Rows that can be close with nothing in common meet under one more term, which has no mass. */
    terms[n] =
        (prefix_term){(uint32_t)((sides->n_terms - sides->n_lone) * sides->n_sides) + side, 0};
    return n + (least == 0);
}

static simext_status fill_batch(const prefix_index *index, prefix_batch *batch, int64_t begin,
                                int64_t end, sorting_space *space) {
    const join_sides *sides = index->sides;
    if (!RESIZE(batch->owners, end - begin)) return SIMEXT_NO_MEMORY;
    int64_t n_terms = 0;
    int32_t class = 0;
    for (int64_t i = begin; i < end; i++) {
        /* A sample takes one member at random from each stride, since copies lie side by side. */
        uint64_t random = (uint64_t)i * 0x9e3779b97f4a7c15u;
        int64_t place = i * index->stride;
        if (index->stride > 1) place += (int64_t)(next_random(&random) % (uint64_t)index->stride);
        const row later =
            member_row(sides, sides->members[MIN(place + MEMBERS_AHEAD, sides->n_members - 1)]);
        prefetch_span(later.columns, 128);
        if (!sides->by_count) prefetch_span(later.indexed, 128);
        const uint32_t side = sides->members[place] % 2;
        const row one = member_row(sides, sides->members[place]);
        while (place >= sides->class_starts[class + 1]) class++;
        if (n_terms + one.n >= batch->capacity &&
            !RESIZE(batch->terms, batch->capacity = 2 * (n_terms + one.n) + 4 * (end - begin)))
            return SIMEXT_NO_MEMORY;
        int32_t n = choose_prefix(index, &one, side, class, space, batch->terms + n_terms);
        if (n == 0) continue;
        batch->owners[batch->n_owners++] = (prefix_owner){sign_row(&one, sides->by_count),
                                                          (uint32_t)place,
                                                          (uint32_t)(n_terms += n),
                                                          (uint16_t)class,
                                                          (uint16_t)side,
                                                          one.n};
    }
    return is_raised(sides->join->queries->cancel) ? SIMEXT_CANCELLED : SIMEXT_OK;
}

static simext_status choose_prefixes(void *argument, int64_t task) {
    const prefix_index *index = argument;
    const join_request *join = index->sides->join;
    const int64_t longest = MAX(join->index->longest, join->source->longest),
                  n = index->sides->n_members / index->stride;
    arena memory = {0};
    sorting_space space = {TAKE_ZEROS(&memory, int32_t, longest + RANK_LANES),
                           TAKE(&memory, int32_t, longest), TAKE_ZEROS(&memory, double, longest),
                           TAKE(&memory, double, longest), TAKE(&memory, uint64_t, 2 * longest)};
    simext_status status =
        memory.failed
            ? SIMEXT_NO_MEMORY
            : fill_batch(index, &index->batches[task], part_start(n, index->n_batches, task),
                         part_start(n, index->n_batches, task + 1), &space);
    arena_free(&memory);
    return status;
}

/* Moves each listed term's place in `ends` on by one, and writes its posting if they are given. */
static void file_batch(const prefix_index *index, const prefix_batch *batch,
                       uint32_t *restrict ends, prefix_posting *restrict postings) {
    const prefix_term *terms = batch->terms;
    const uint32_t last = batch->n_owners ? batch->owners[batch->n_owners - 1].end - 1 : 0;
    for (uint32_t i = 0, j = 0; i < batch->n_owners; j = batch->owners[i++].end) {
        const prefix_owner owner = batch->owners[i];
        const uint16_t least = index->least->to_list[owner.side][owner.class];
        for (; j < owner.end && terms[j].share >= least; j++) {
            PREFETCH(ends + terms[MIN(j + TERMS_AHEAD, last)].list);
            uint32_t place = ends[terms[j].list]++;
            if (postings)
                postings[place] =
                    (prefix_posting){owner.terms, owner.place, terms[j].share, owner.class};
        }
    }
}

static simext_status fill_lists(void *argument, int64_t task) {
    prefix_index *index = argument;
    const join_sides *sides = index->sides;
    const int64_t n_lists = (int64_t)(sides->n_terms - sides->n_lone + 1) * sides->n_sides;
    index->memory.huge =
        sides->n_values / index->stride * (int64_t)sizeof(uint32_t) > WORTH_HUGE_PAGES;
    /* Counted two places on and filled one place on, the ends are left as the starts. */
    uint32_t *starts = index->starts = TAKE_ZEROS(&index->memory, uint32_t, n_lists + 2);
    if (!starts) return SIMEXT_NO_MEMORY;
    for (int64_t b = 0; b < index->n_batches; b++)
        file_batch(index, &index->batches[b], starts + 2, NULL);
    for (int64_t l = 2; l < n_lists + 2; l++) starts[l] += starts[l - 1];
    index->postings = TAKE(&index->memory, prefix_posting, starts[n_lists + 1]);
    if (!index->postings) return SIMEXT_NO_MEMORY;
    for (int64_t b = 0; b < index->n_batches; b++) {
        file_batch(index, &index->batches[b], starts + 1, index->postings);
        if (is_raised(sides->join->queries->cancel)) return SIMEXT_CANCELLED;
    }
    return (void)task, SIMEXT_OK;
}

simext_status build_prefix_index(prefix_index *index, const join_sides *sides,
                                 const least_shares *least, int64_t stride,
                                 const simext_threads *threads, double join_cycles) {
    const int64_t n = sides->n_members / stride;
    const double cycles = prefix_build_cycles(sides->n_members, sides->n_values) / (double)stride;
    *index = (prefix_index){sides, least, stride, .n_batches = 0};
    const int64_t n_batches = count_tasks(threads, n, MOST_IN_BATCH, join_cycles);
    if (!(index->batches = TAKE_ZEROS(&index->memory, prefix_batch, n_batches)))
        return SIMEXT_NO_MEMORY;
    index->n_batches = n_batches;
    TRY(run_tasks(threads, choose_prefixes, index, n_batches, cycles));
    return run_tasks(threads, fill_lists, index, 1, cycles / 4);
}

void prefix_index_free(prefix_index *index) {
    for (int64_t b = 0; b < index->n_batches; b++) {
        free(index->batches[b].owners);
        free(index->batches[b].terms);
    }
    arena_free(&index->memory);
}
