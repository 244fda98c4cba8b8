/* Turning a threshold into least shares, by bisection on the measure's own formula. A score rises
 * with the sums and falls with the sizes, so each class stands in with its least sizes. */
#include "join/least_shares.h"

/* Each halves the doubt about a least share, which ends at 1 part in 4,096. */
enum { BISECTIONS = 12 };
/* Stands for a sum that the mass does not limit. */
#define UNLIMITED 1e300

/* One class of queries against each class of searched rows that it could be close to. */
typedef struct {
    const join_sides *sides;
    mass_class query;
    int32_t n, classes[MAX_CLASSES];
    double major[MAX_CLASSES], minor[MAX_CLASSES], most_mass[MAX_CLASSES];
} class_pairs;

static bool is_limited(const join_sides *sides, sum_kind kind, int side) {
    sum_bound bound = bound_of(kind);
    if (bound.x == bound.y)
        return bound.x == sides->mass_of && bound.by_minimum != sides->by_product;
    return (side == ROW_SIDE ? bound.y : bound.x) == sides->mass_of && !sides->by_product;
}

/* The best keys of pairs in which this side has these shares, from 0 to 1, in shared terms. */
static void best_keys(const class_pairs *pairs, int side, const double *shares, double *keys) {
    const scorer *scoring = &pairs->sides->join->index->scoring;
    double sums[2][MAX_CLASSES];
    for (int s = 0; s < scoring->n_sums; s++) {
        bool limited = is_limited(pairs->sides, scoring->entry->sums[s], side);
        for (int32_t i = 0; i < pairs->n; i++) {
            double own = side == ROW_SIDE ? pairs->most_mass[i] : pairs->query.most_mass;
            double sum = pairs->sides->by_product
                             ? sqrt(shares[i] * pairs->query.most_mass) * sqrt(pairs->most_mass[i])
                             : shares[i] * own;
            sums[s][i] = limited || shares[i] == 0 ? sum * (1 + SUM_ERROR) : UNLIMITED;
        }
    }
    bound_scores(scoring, pairs->n, (double *[]){sums[0], sums[1]}, pairs->query.least,
                 pairs->major, pairs->minor, keys);
}

static void keep_within_reach(class_pairs *pairs, int side) {
    double shares[MAX_CLASSES], keys[MAX_CLASSES];
    int32_t kept = 0;
    for (int32_t i = 0; i < pairs->n; i++) shares[i] = 1;
    best_keys(pairs, side, shares, keys);
    for (int32_t i = 0; i < pairs->n; i++) {
        pairs->classes[kept] = pairs->classes[i];
        pairs->major[kept] = pairs->major[i];
        pairs->minor[kept] = pairs->minor[i];
        pairs->most_mass[kept] = pairs->most_mass[i];
        kept += pairs->most_mass[i] >= 0 && !(keys[i] < pairs->sides->join->least_key);
    }
    pairs->n = kept;
}

static void bisect(const class_pairs *pairs, int side, uint16_t *least) {
    const double least_key = pairs->sides->join->least_key;
    double failing[MAX_CLASSES] = {0}, tried[MAX_CLASSES], keys[MAX_CLASSES], unshared[MAX_CLASSES];
    best_keys(pairs, side, failing, unshared);
    for (double step = 0.5; step * (1 << BISECTIONS) >= 1; step /= 2) {
        for (int32_t i = 0; i < pairs->n; i++) tried[i] = failing[i] + step;
        best_keys(pairs, side, tried, keys);
        for (int32_t i = 0; i < pairs->n; i++)
            failing[i] = keys[i] < least_key ? tried[i] : failing[i];
    }
    for (int32_t i = 0; i < pairs->n; i++)
        least[i] = (uint16_t)(unshared[i] < least_key ? MAX(failing[i] * WHOLE_SHARE, 1) : 0);
}

simext_status find_least_shares(least_shares *least, const join_sides *sides, arena *memory) {
    const int32_t n = least->n_classes = sides->n_classes;
    for (int side = 0; side < 2; side++) {
        if (!(least->table[side] = TAKE(memory, uint16_t, n *n))) return SIMEXT_NO_MEMORY;
        memset(least->table[side], 0xff, (size_t)(n * n) * sizeof(uint16_t));
    }
    for (int32_t q = 0; q < n; q++) {
        class_pairs pairs;
        pairs.sides = sides;
        pairs.query = sides->classes[QUERY_SIDE][q];
        pairs.n = pairs.query.most_mass < 0 ? 0 : n;
        for (int32_t c = 0; c < pairs.n; c++) {
            const mass_class class = sides->classes[ROW_SIDE][c];
            pairs.classes[c] = c;
            pairs.major[c] = class.least.major;
            pairs.minor[c] = class.least.minor;
            pairs.most_mass[c] = class.most_mass;
        }
        for (int side = 0; side < 2; side++) keep_within_reach(&pairs, side);
        uint16_t found[MAX_CLASSES];
        bisect(&pairs, QUERY_SIDE, found);
        for (int32_t i = 0; i < pairs.n; i++)
            least->table[QUERY_SIDE][q * n + pairs.classes[i]] = found[i];
        if (sides->n_sides == 2) bisect(&pairs, ROW_SIDE, found);
        for (int32_t i = 0; i < pairs.n; i++)
            least->table[ROW_SIDE][pairs.classes[i] * n + q] = found[i];
    }
    if (sides->n_sides == 1) least->table[ROW_SIDE] = least->table[QUERY_SIDE];
    for (uint32_t side = 0; side < 2; side++) {
        for (int32_t own = 0; own < n; own++) {
            const uint16_t *shares = shares_for(least, side, own);
            uint16_t below = OUT_OF_REACH, above = OUT_OF_REACH;
            for (int32_t c = 0; c <= own; c++) below = MIN(below, shares[c]);
            for (int32_t c = own; c < n; c++) above = MIN(above, shares[c]);
            least->to_probe[side][own] = below;
            least->to_list[side][own] = above;
        }
    }
    return SIMEXT_OK;
}
