/* A segment's inverted lists in 16 bits, or 8 where dense, rounded up, so that
 * their sums bound the true sums from above. Searches score exactly only the rows whose bound could
 * still win.
 *
 * Rows are ranked by size and cut into groups of `depth`. Rank g * depth + d has its sum at
 * position d * width + g, so a vertical maximum gives each group's highest sum. With the group's
 * smallest sizes, one evaluation of the measure then bounds all of its rows. */
#ifndef SIMEXT_QUANTIZED_LISTS_H
#define SIMEXT_QUANTIZED_LISTS_H

#include "index/term_dictionary.h"

enum { MAX_GROUPS = 512, MAX_DEPTH = SEGMENT_ROWS / MAX_GROUPS };

/* What scoring a row needs first, in one place because each is a cache miss. */
typedef struct {
    uint32_t start, n;
    row_sizes sizes;
    int32_t number;
} row_header;

/* The values for one of the measure's sums. A stored 1 stands for scales[group]. */
typedef struct {
    sum_bound bound;
    bool by_norm; /* each row's values have norm <= QUANTIZED_MAX; otherwise all share one scale */
    double *scales, top_scale;
    bool cut_off;    /* a stored QUANTIZED_MAX may stand for any higher value */
    bool lossless;   /* no value was rounded */
    uint16_t grain;  /* all stored values, ORed */
    uint16_t *dense; /* 8 bits a row, laid out as quantized_term says */
    uint8_t *shifts; /* by dense column: a stored 1 there stands for 1 << shift */
    posting *postings;
    /* By norm: one more dense column holds each row's norm in all the dense terms, so that it can
     * stand for several of them. This is the mean of its square, where a row's whole norm is 1. */
    double common_share;
} quantized_layer;

typedef struct {
    term_dictionary terms;
    int32_t n_groups, depth, width; /* width is n_groups, padded to whole vectors */
    int n_layers;                   /* one serves both sums where their bounds are the same */
    quantized_layer layers[2];
    row_header *headers;  /* by position; number is -1 where there is no row */
    const int32_t *slots; /* of each stored value */
    double *group_major, *group_minor;
    uint16_t *group_lowest_row; /* each group's lowest row */
    row_sizes least;
    arena memory;
} quantized_lists;

/* Builds it on first use; NULL if memory runs out. */
const quantized_lists *quantized_lists_of(segment *rows, const scorer *scoring);
void quantized_lists_free(quantized_lists *lists);

#endif
