/* The sketch: a segment's inverted lists in 16 bits, or 8 where dense, rounded up, so that their
 * sums bound the true sums from above. Searches score exactly only the rows whose bound could still
 * win.
 *
 * Rows are ranked by size and cut into groups of `depth`. Rank g * depth + d has its sum at
 * position d * width + g, so a vertical maximum gives each group's highest sum. With the group's
 * smallest sizes, one evaluation of the measure then bounds all of its rows. */
#ifndef SIMEXT_SKETCH_H
#define SIMEXT_SKETCH_H

#include "directory.h"

enum { SKETCH_TOP = 255 * 256, MAX_GROUPS = 512, MAX_DEPTH = SEGMENT_ROWS / MAX_GROUPS };

/* What scoring a row needs first, in one place because each is a cache miss. */
typedef struct {
    uint32_t start, n;
    row_sizes sizes;
    int32_t number;
} row_card;

/* The values for one of the measure's sums. A stored 1 stands for scales[group]. */
typedef struct {
    sum_bound bound;
    bool by_norm; /* each row's values have norm <= SKETCH_TOP; otherwise all share one scale */
    double *scales, top_scale;
    bool lossless;   /* no value was rounded */
    uint16_t grain;  /* all stored values, ORed */
    uint16_t *dense; /* 8 bits a row, laid out as sketch_term says */
    uint8_t *shifts; /* by dense column: a stored 1 there stands for 1 << shift */
    posting *postings;
} sketch_layer;

typedef struct {
    directory terms;
    int32_t n_groups, depth, width; /* width is n_groups, padded to whole vectors */
    int n_layers;                   /* one serves both sums where their bounds are the same */
    sketch_layer layers[2];
    row_card *cards;      /* by position; number is -1 where there is no row */
    const int32_t *slots; /* of each stored value */
    double *group_a, *group_b;
    uint16_t *group_first; /* each group's lowest row */
    row_sizes least;
    arena memory;
} sketch;

/* With few rows, or where k is a large part of them, scoring all is faster than choosing. */
INLINE bool suits_sketch(const segment *rows, const scorer *scoring, int64_t k) {
    return !scoring->entry->irregular && rows->n_rows >= 256 && k <= rows->n_rows / 100;
}

/* Builds it on first use; NULL if memory runs out. */
const sketch *sketch_of(segment *rows, const scorer *scoring);
void sketch_free(sketch *lists);

#endif
