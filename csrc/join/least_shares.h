/* What a threshold asks of a pair: how much of each row's mass must lie in shared terms. */
#ifndef SIMEXT_LEAST_SHARES_H
#define SIMEXT_LEAST_SHARES_H

#include "join/sides.h"

/* A share is a mass over the most in its class, times WHOLE_SHARE. A row's own shares are rounded
 * up, and the least ones down. A least share of 0 means that the rows need no term in common. */
enum { OUT_OF_REACH = WHOLE_SHARE + 1 };

typedef struct {
    int32_t n_classes;
    uint16_t *table[2]; /* by side: its own class x the other row's */
    /* Each pair is found by its later member, so these are the least over the classes below and
     * above: how far a row must look up its terms, and how far it must be listed under them. */
    uint16_t to_probe[2][MAX_CLASSES], to_list[2][MAX_CLASSES];
} least_shares;

simext_status find_least_shares(least_shares *least, const join_sides *sides, arena *memory);

INLINE const uint16_t *shares_for(const least_shares *least, uint32_t side, int32_t class) {
    return least->table[side] + class * least->n_classes;
}

#endif
