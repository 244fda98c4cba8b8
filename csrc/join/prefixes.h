/* Each member's prefix: its rarest terms, up to where the rest hold too little of its mass for any
 * close pair. The first term that a close pair shares is in the prefixes of both. */
#ifndef SIMEXT_PREFIXES_H
#define SIMEXT_PREFIXES_H

#include "join/least_shares.h"

typedef struct {
    uint32_t list;  /* where the member is listed; the other side's list is beside it */
    uint16_t share; /* of this term and all commoner ones */
} prefix_term;

typedef struct {
    signature terms;
    uint32_t place; /* among the members */
    uint32_t end;   /* of its prefix, in the batch's terms */
    uint16_t class, side;
    int32_t n;
} prefix_owner;

/* The prefixes of a run of members. Those with no term that another row has are left out. */
typedef struct {
    prefix_owner *owners;
    prefix_term *terms;
    int64_t n_owners, capacity;
} prefix_batch;

typedef struct {
    const join_sides *sides;
    const least_shares *least;
    int64_t stride; /* above 1, only a sample of the members takes part */
    prefix_batch *batches;
    int64_t n_batches;
    /* List l is postings[starts[l]] to postings[starts[l + 1]], in the members' order. */
    uint32_t *starts;
    prefix_posting *postings;
    arena memory;
} prefix_index;

/* `join_cycles`, with the probing to come, sets the number of batches. Free the index whatever the
 * status. */
simext_status build_prefix_index(prefix_index *index, const join_sides *sides,
                                 const least_shares *least, int64_t stride,
                                 const simext_threads *threads, double join_cycles);
void prefix_index_free(prefix_index *index);

INLINE signature sign_term(int32_t column) {
    const uint64_t place = hash_column(column, 7), bit = (uint64_t)1 << place % 64,
                   is_high = 0 - place / 64;
    return (signature){{bit & ~is_high, bit & is_high}};
}

#endif
