/* Probing the prefix index. A posting becomes a pair only if it passes four tests, cheapest first:
 * its class, which picks the part of a list to read; its signature and share; for long rows, how
 * much of the member's mass its columns could hold; and the exact score. */
#include "join/probe.h"
#include "search/collector.h"
#include "search/pair_score.h"
#include "search/plan.h"

enum {
    /* Rows up to this long are told apart by their signatures alone. */
    SHORT_ENOUGH = 24,
    HASH_BITS = 12,
    POSTINGS_AT_ONCE = 1024,
    SHORT_LIST = 8,
    TERMS_AHEAD = 4,
    PAIRS_AT_ONCE = 32
};

typedef struct {
    const prefix_index *index;
    const join_sides *sides;
    pair_scorer exact;
    double cycles;

    /* For the class and side in hand, by the other member's class. */
    int32_t class, side, lowest;
    double unit; /* the share of a mass of 1 */
    uint16_t other_shares[MAX_CLASSES];
    uint16_t least_up_to[MAX_CLASSES]; /* the least of its own shares, from `lowest` to there */
    int32_t slack[MAX_CLASSES], slack_up_to[MAX_CLASSES];

    /* For the member in hand. */
    posting_test test;
    uint32_t *candidates, passing[POSTINGS_AT_ONCE];
    uint16_t *candidate_classes;
    int64_t n_candidates;
    uint64_t *seen;                          /* a bit for each member */
    uint32_t shares_by_hash[1 << HASH_BITS]; /* all 0 between members */

    /* Pairs wait to be scored together, so that their rows are fetched together. */
    scored_pair waiting[PAIRS_AT_ONCE];
    int n_waiting;
} prober;

static void enter_class(prober *work, int32_t class, int32_t side) {
    const least_shares *least = work->index->least;
    const uint16_t *own = work->test.own_shares = shares_for(least, (uint32_t)side, class);
    const double most_mass = work->sides->classes[side][class].most_mass;
    work->unit = WHOLE_SHARE / most_mass;
    work->class = class, work->side = side, work->lowest = 0;
    while (work->lowest < class && own[work->lowest] == OUT_OF_REACH) work->lowest++;
    for (int32_t c = work->lowest; c <= class; c++) {
        work->other_shares[c] = shares_for(least, !side, c)[class];
        work->slack[c] = INT32_MIN / 2;
        if (work->sides->by_count && own[c] != OUT_OF_REACH) {
            /* Signatures differ in no more bits than the rows do in terms: n + m - 2 * shared. */
            int64_t shared = (own[c] * (int64_t)most_mass + WHOLE_SHARE - 1) / WHOLE_SHARE;
            work->slack[c] =
                (int32_t)((int64_t)work->sides->classes[!side][c].most_mass - 2 * shared);
        }
        int32_t before = MAX(c - 1, work->lowest);
        work->least_up_to[c] = c == before ? own[c] : MIN(own[c], work->least_up_to[before]);
        work->slack_up_to[c] =
            c == before ? work->slack[c] : MAX(work->slack[c], work->slack_up_to[before]);
    }
}

/* Writes each term's mass, rounded down to WEIGHT_BITS, at its bit of the signature. Returns the
 * share that a weight of 1 stands for. */
static double weigh_signature(prober *work, const row *x) {
    const double *values = side_values(x, (uint32_t)work->side);
    double heaviest = LIGHTEST;
    for (int32_t j = 0; j < x->n; j++) heaviest = MAX(heaviest, term_mass(work->sides, values[j]));
    const double step = heaviest / ((1 << WEIGHT_BITS) - 0.5), per_step = 1 / step;
    signature weights[WEIGHT_BITS] = {0};
    for (int32_t j = 0; j < x->n; j++) {
        const uint64_t weight = (uint64_t)(int64_t)(term_mass(work->sides, values[j]) * per_step);
        const signature term = sign_term(x->columns[j]);
        for (int b = 0; b < WEIGHT_BITS; b++) {
            for (int half = 0; half < 2; half++)
                weights[b].bits[half] |= term.bits[half] & (0 - (weight >> b & 1));
        }
    }
    memcpy(work->test.weights, weights, sizeof weights);
    return step * work->unit;
}

/* Narrows a list to about the members from `first` to before `last`. The two searches share a loop,
 * so that they wait for memory together, and stop where reading on is cheaper. */
INLINE void narrow(const prefix_posting **from, const prefix_posting **to, int64_t first,
                   int64_t last) {
    const prefix_posting *low = *from, *high = low;
    int64_t n = *to - low;
    for (int64_t half; n > SHORT_LIST; n -= half) {
        half = n / 2;
        low += low[half].place < first ? half : 0;
        high += high[half].place < last ? half : 0;
    }
    *from = low, *to = high + n;
}

/* Fetches about the postings that the first three steps of `narrow` will read. */
INLINE void prefetch_list(const prefix_posting *postings, const uint32_t *start) {
    for (uint64_t i = 0; i < 8; i++) PREFETCH(postings + start[0] + (start[1] - start[0]) * i / 8);
}

static void read_postings(prober *work, const prefix_posting *from, const prefix_posting *to) {
    const kernel_set *kernels = work->exact.scoring->kernels;
    work->cycles += (double)(to - from) *
                    (work->sides->by_count ? COUNTED_POSTING_CYCLES : WEIGHTED_POSTING_CYCLES);
    for (int32_t n; from < to; from += n) {
        n = (int32_t)MIN(to - from, POSTINGS_AT_ONCE);
        int32_t n_passing = kernels->test_postings(from, n, &work->test, work->passing);
        for (int32_t i = 0; i < n_passing; i++) {
            const prefix_posting *one = from + work->passing[i];
            uint64_t *word = work->seen + one->place / 64, bit = (uint64_t)1 << one->place % 64;
            work->candidates[work->n_candidates] = one->place;
            work->candidate_classes[work->n_candidates] = one->class;
            work->n_candidates += !(*word & bit);
            *word |= bit;
        }
        work->cycles += n_passing * CANDIDATE_CYCLES;
    }
}

static void find_candidates(prober *work, const prefix_owner *owner, const prefix_term *terms,
                            const prefix_term *end, const prefix_term *last) {
    const join_sides *sides = work->sides;
    const uint32_t *starts = work->index->starts, other = (uint32_t)sides->n_sides - 1;
    const prefix_posting *postings = work->index->postings;
    posting_test *test = &work->test;
    test->terms = owner->terms, test->n = owner->n, test->place = owner->place, test->step = -1;
    for (int32_t highest = owner->class; terms < end; terms++) {
        PREFETCH(starts + (terms + MIN(4 * TERMS_AHEAD, last - terms))->list);
        prefetch_list(postings, starts + ((terms + MIN(TERMS_AHEAD, last - terms))->list ^ other));
        /* As less of its mass is left, heavier members drop out of reach. */
        while (highest >= work->lowest && test->own_shares[highest] > terms->share) highest--;
        if (highest < work->lowest) return;
        const uint32_t list = terms->list ^ other;
        const prefix_posting *from = postings + starts[list], *to = postings + starts[list + 1];
        if (from == to || from->place >= owner->place) continue;
        narrow(&from, &to, sides->class_starts[work->lowest],
               MIN(owner->place, sides->class_starts[highest + 1]));
        if (!sides->by_count && test->step < 0) {
            row x = member_row(sides, sides->members[owner->place]);
            test->step = weigh_signature(work, &x);
        }
        test->share = terms->share;
        test->most_differing = owner->n + work->slack_up_to[highest];
        if (!sides->by_count)
            test->most_missing = (int32_t)MIN(
                (WHOLE_SHARE + 1 - work->least_up_to[highest]) / test->step, INT32_MAX);
        read_postings(work, from, to);
    }
}

/* Adds a row's shares under the hashes of their columns, or clears them. */
static void spread_shares(prober *work, const row *x, bool clearing) {
    const double *values = side_values(x, (uint32_t)work->side);
    for (int32_t j = 0; j < x->n; j++) {
        uint32_t *cell = work->shares_by_hash + hash_column(x->columns[j], HASH_BITS);
        *cell =
            clearing ? 0 : *cell + (uint32_t)(term_mass(work->sides, values[j]) * work->unit) + 1;
    }
}

static bool could_hold_enough(const prober *work, const row *y, uint16_t least) {
    uint64_t share = 0;
    for (int32_t j = 0; j < y->n; j++)
        share += work->shares_by_hash[hash_column(y->columns[j], HASH_BITS)];
    return share >= least;
}

static simext_status score_waiting_pairs(prober *work, join_request *join, pair_list *found) {
    const int n = found ? work->n_waiting : 0;
    row rows[PAIRS_AT_ONCE][2];
    work->n_waiting = 0;
    for (int i = 0; i < n; i++) {
        rows[i][0] = index_row(join->source, work->waiting[i].query);
        rows[i][1] = index_row(join->index, work->waiting[i].found.row);
        for (int side = 0; side < 2; side++) {
            prefetch_span(rows[i][side].columns, 128);
            prefetch_span(side_values(&rows[i][side], (uint32_t)side), 128);
        }
    }
    for (int i = 0; i < n; i++) {
        scored_pair pair = work->waiting[i];
        pair.found.key = pair_key(&work->exact, &rows[i][0], &rows[i][1]);
        if (pair.found.key >= join->least_key) TRY(add_pair(join, found, pair.query, pair.found));
    }
    return SIMEXT_OK;
}

static simext_status score_candidates(prober *work, const prefix_owner *owner, join_request *join,
                                      pair_list *found) {
    const join_sides *sides = work->sides;
    const uint32_t member = sides->members[owner->place];
    const bool is_long = owner->n > SHORT_ENOUGH;
    const row own = is_long ? member_row(sides, member) : (row){0};
    spread_shares(work, &own, false);
    for (int64_t i = 0; i < work->n_candidates; i++) {
        const uint32_t place = work->candidates[i], partner = sides->members[place];
        work->seen[place / 64] = 0;
        /* With one side, the lower row is the query. */
        const bool is_query = sides->n_sides == 1 ? member < partner : member % 2 == QUERY_SIDE;
        const int64_t query = (is_query ? member : partner) / 2,
                      number = (is_query ? partner : member) / 2;
        if (!may_return(filter_for(join->queries, query, join->once), number)) continue;
        work->cycles += FETCH_CYCLES;
        if (is_long) {
            const row other = member_row(sides, partner);
            work->cycles += HASHED_TERM_CYCLES * other.n;
            if (!could_hold_enough(work, &other, work->test.own_shares[work->candidate_classes[i]]))
                continue;
        }
        work->cycles += MERGE_CYCLES * 2.0 * owner->n;
        work->waiting[work->n_waiting++] = (scored_pair){query, {0, number}};
        if (work->n_waiting == PAIRS_AT_ONCE) TRY(score_waiting_pairs(work, join, found));
    }
    spread_shares(work, &own, true);
    work->n_candidates = 0;
    return SIMEXT_OK;
}

simext_status probe_batch(const prefix_index *index, const prefix_batch *batch, join_request *join,
                          pair_list *found, double budget, double *cycles) {
    const join_sides *sides = index->sides;
    if (batch->n_owners == 0) return SIMEXT_OK;
    const prefix_owner *last = batch->owners + batch->n_owners - 1;
    arena memory = {0};
    prober *work = TAKE_ZEROS(&memory, prober, 1);
    if (!work) return SIMEXT_NO_MEMORY;
    work->index = index, work->sides = sides, work->cycles = *cycles, work->class = -1;
    work->exact = pair_scorer_for(join->index, join->source, &memory);
    work->candidates = TAKE(&memory, uint32_t, last->place + 1);
    work->candidate_classes = TAKE(&memory, uint16_t, last->place + 1);
    work->seen = TAKE_ZEROS(&memory, uint64_t, last->place / 64 + 1);
    work->test = (posting_test){sides->by_count, sides->by_product,
                                .other_shares = work->other_shares, .slack = work->slack};
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    const prefix_term *terms = batch->terms;
    for (const prefix_owner *owner = batch->owners;
         !status && owner <= last && work->cycles <= budget; terms = batch->terms + owner++->end) {
        if (owner->class != work->class || owner->side != work->side)
            enter_class(work, owner->class, owner->side);
        find_candidates(work, owner, terms, batch->terms + owner->end,
                        batch->terms + last->end - 1);
        if (work->n_candidates) status = score_candidates(work, owner, join, found);
        if (is_raised(join->queries->cancel)) status = SIMEXT_CANCELLED;
    }
    if (!status) status = score_waiting_pairs(work, join, found);
    *cycles = work->cycles;
    arena_free(&memory);
    return status;
}
