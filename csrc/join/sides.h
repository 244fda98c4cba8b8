/* The rows of a prefix join, and the two orders that it puts on them: terms from the rarest, and
 * rows from the lightest.
 *
 * A term's mass is the most that it can add to the measure's first sum: 1 where that is a count,
 * the value's square where it is a product, and otherwise its magnitude. A sum over shared terms is
 * then at most the lesser of the two rows' masses in them, or for a product their geometric mean.
 */
#ifndef SIMEXT_SIDES_H
#define SIMEXT_SIDES_H

#include "search/pairs.h"

enum { QUERY_SIDE, ROW_SIDE, MAX_CLASSES = 400 };

/* Masses are taken to be at least this, so that they can divide. */
#define LIGHTEST 1e-290

/* Rows of nearly one mass, on one side. */
typedef struct {
    row_sizes least;
    double most_mass; /* below 0 if there are none */
} mass_class;

typedef struct {
    const join_request *join;
    /* A symmetric self-join of all rows has one side, whose rows play both parts. */
    int n_sides;
    bool by_count, by_product;
    reading mass_of;

    /* Terms. Those below rank `n_lone` are in one row only, and so in no pair. */
    column_map slots;
    int32_t *ranks; /* by slot */
    int32_t n_terms, n_lone;
    double postings_cycles; /* what the pruned search would spend on its lists */

    /* The members are the rows of both sides, in order of class. Each is 2 * number + side. */
    uint32_t *members;
    int64_t n_members, n_values;
    int32_t n_classes;
    int64_t class_starts[MAX_CLASSES + 1];
    mass_class classes[2][MAX_CLASSES];
    arena term_memory, member_memory;
} join_sides;

/* False if the rows are too many for 32 bits. */
bool sides_fit(const join_request *join);
simext_status open_sides(join_sides *sides, const join_request *join,
                         const simext_threads *threads);
void close_sides(join_sides *sides);

INLINE row member_row(const join_sides *sides, uint32_t member) {
    return index_row(member % 2 == ROW_SIDE ? sides->join->index : sides->join->source, member / 2);
}

INLINE const double *side_values(const row *one, uint32_t side) {
    return side == ROW_SIDE ? one->indexed : one->values;
}

INLINE double term_mass(const join_sides *sides, double value) {
    double size = read_value(sides->mass_of, value);
    return sides->by_product ? size * size : size;
}

#endif
