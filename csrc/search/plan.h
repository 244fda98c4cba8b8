/* The one place that chooses how a search is done. Costs are in cycles, as measured on a Zen 5.
 * Only their ratios matter, and a wrong choice costs time but changes no result. */
#ifndef SIMEXT_PLAN_H
#define SIMEXT_PLAN_H

#include "search/pairs.h"

/* ---- One segment: pruned or exhaustive ---- */

/* With few rows, or where k is a large part of them, scoring all is faster than choosing. */
INLINE bool suits_pruning(const segment *rows, const scorer *scoring, int64_t k) {
    enum { FEWEST_ROWS = 256, ROWS_FOR_EACH_HIT = 100 };
    return !scoring->entry->irregular && rows->n_rows >= FEWEST_ROWS &&
           k <= rows->n_rows / ROWS_FOR_EACH_HIT;
}

/* Adding a dense quantized column, for each row. */
#define DENSE_ROW_CYCLES 0.05
/* Scoring one chosen row exactly. */
enum { RESCORED_ROW_CYCLES = 60, RESCORED_TERM_CYCLES = 2 };

/* A pruned visit that has spent this much on exact scores gives up. */
INLINE int64_t exhaustive_cycles(const scorer *scoring, int64_t n_rows, int64_t n_dense,
                                 int64_t n_postings) {
    enum { A_POSTING = 2, A_ROW = 4, DENSE_ROWS_A_CYCLE = 2, COSTLY_TIMES = 4 };
    int64_t cycles = A_POSTING * n_postings + n_rows * (A_ROW + n_dense / DENSE_ROWS_A_CYCLE);
    return is_costly(scoring->entry->sums[0]) ? COSTLY_TIMES * cycles : cycles;
}

/* Builds the lists that a search for k rows will use. */
simext_status prepare_segment(segment *rows, const scorer *scoring, int64_t k);
/* The cost of that for a join, in the segments that still lack them. */
double preparing_cycles(const simext_index *index);

/* ---- Top-k: through an index, or by a scan ---- */

/* In a chunk of a scan, scoring the row of each posting costs this many times what scoring all
 * does. */
enum { TOUCHED_ROW_COST = 5 };

INLINE bool touches_few(int64_t n_postings, int64_t n_rows) {
    return TOUCHED_ROW_COST * n_postings <= n_rows;
}

/* Only a guide to how many threads are worth starting. */
double scan_cycles(const simext_csr *rows, int64_t n_queries);

/* ---- A join: through those lists, or by the prefix filter ---- */

/* What probing spends on each posting read, by count and by weight; on each that passes; on
 * fetching a candidate's row; on each term of a long one; and on each of a pair that it scores. */
#define COUNTED_POSTING_CYCLES 3.5
#define WEIGHTED_POSTING_CYCLES 12.0
enum { CANDIDATE_CYCLES = 60, FETCH_CYCLES = 250, HASHED_TERM_CYCLES = 3, MERGE_CYCLES = 12 };

/* What a term of a query costs the pruned search, if this many of the rows have it. */
INLINE double list_cycles(double count, int64_t n_rows) {
    const double a_posting = 1.5;
    return MIN(count * a_posting, (double)n_rows * DENSE_ROW_CYCLES);
}

/* `postings_cycles` adds up list_cycles over the queries' terms; NaN if that is not yet known. */
double pruned_join_cycles(const join_request *join, double postings_cycles);
double prefix_build_cycles(int64_t n_members, int64_t n_values);
/* Whether it is worth counting terms and joining a sample, to learn what probing would cost. */
bool prefix_may_win(const join_request *join);
/* That sample takes one member in this many. */
int64_t sample_stride(int64_t n_members);
bool prefix_wins(double prefix_cycles, double pruned_cycles);

#endif
