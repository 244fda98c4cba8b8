/* simext: exact similarity between sparse vectors. This header is the reference.
 *
 * Errors    Every function that can fail returns a simext_status. None aborts or prints. After a
 *           failure nothing needs freeing, and output arrays hold unspecified values.
 * Memory    The caller owns every array that it passes, and none is kept after the call. Handles
 *           are released by their own _free function, which accepts NULL.
 * Threads   The library starts none. A function that takes a handle as const may run on it in any
 *           number of threads at once; give each thread its own range [begin, end) of query rows.
 * Results   Best score first, then lowest row number, with the same bits however the work is cut.
 */
#ifndef SIMEXT_H
#define SIMEXT_H

#include <stdint.h>

#if defined(SIMEXT_STATIC)
#define SIMEXT_API
#elif defined(_WIN32) && defined(SIMEXT_BUILDING)
#define SIMEXT_API __declspec(dllexport)
#elif defined(_WIN32)
#define SIMEXT_API __declspec(dllimport)
#else
#define SIMEXT_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The library ---- */

/* Rises whenever a program must be recompiled. Compare it with simext_abi_version(). */
#define SIMEXT_ABI_VERSION 1

typedef enum {
    SIMEXT_OK = 0,
    SIMEXT_NO_MEMORY,
    SIMEXT_BAD_ARGUMENT,
    SIMEXT_UNKNOWN_MEASURE,
    SIMEXT_UNKNOWN_PARAMETER,
    SIMEXT_BAD_PARAMETER,
    SIMEXT_BAD_INDPTR,
    SIMEXT_BAD_COLUMN,
    SIMEXT_NOT_FINITE,
    SIMEXT_NEGATIVE,
    SIMEXT_BAD_MAGNITUDE,
    SIMEXT_TOO_WIDE,
    SIMEXT_MISMATCH,
    SIMEXT_TOO_MANY_PAIRS,
    SIMEXT_CANCELLED,
    SIMEXT_BAD_ISA
} simext_status;

/* These three are safe in any thread. The strings are static. */
SIMEXT_API int simext_abi_version(void);
SIMEXT_API const char *simext_status_message(simext_status status);
/* "portable", "avx2" or "avx512": what indexes made now will use. The environment variable
 * SIMEXT_ISA forces one; if this processor lacks it, the result is NULL. */
SIMEXT_API const char *simext_isa(void);

/* ---- Matrices ---- */

typedef enum { SIMEXT_INT32, SIMEXT_INT64, SIMEXT_FLOAT32, SIMEXT_FLOAT64 } simext_type;

/* A view of compressed sparse rows. Columns may be unsorted or repeated (repeats add up), and
 * stored zeros count as absent. Everything is checked against the three counts. */
typedef struct {
    int64_t n_rows;
    int64_t n_columns;  /* at most 2^31 - 1 */
    int64_t n_stored;   /* length of indices and of values */
    const void *indptr; /* n_rows + 1 offsets */
    const void *indices;
    const void *values;
    simext_type indptr_type, indices_type; /* SIMEXT_INT32 or SIMEXT_INT64 */
    simext_type values_type;               /* SIMEXT_FLOAT32 or SIMEXT_FLOAT64 */
} simext_csr;

/* ---- Measures ---- */

#define SIMEXT_MAX_PARAMETERS 2

typedef struct {
    const char *name; /* NULL in unused places */
    double initial;
    double highest; /* the lowest is 0 */
} simext_parameter;

typedef struct {
    const char *name;
    const char *formula;
    const char *centre;     /* the k-means centre rule that suits it */
    double lowest, highest; /* range of scores under the initial parameters */
    int is_distance;        /* lower is closer */
    int asymmetric;
    int allows_negative;
    int needs_statistics; /* reads simext_statistics of a corpus */
    simext_parameter parameters[SIMEXT_MAX_PARAMETERS];
    int on_presence;  /* it reads which terms a row has, and not their values */
    int reads_width;  /* the score depends on the number of columns */
    int squared_loss; /* its centre minimises the sum of squared scores, not of scores */
    /* Where the score is the dot product of rows that are each mapped alone, how they are mapped:
     * "plain" (unchanged), "unit" (to norm 1) or "roots" (to the roots of their shares). Else NULL.
     */
    const char *embedding;
} simext_measure_info;

/* What smtp and it_sim know of a corpus: for each column in use, the number of non-zero values,
 * their mean, and the sum of their squared deviations. kl and cross_entropy smooth over n_columns
 * where it is not 0, and otherwise over the width of the matrix. */
typedef struct {
    int64_t n_rows, n_columns, n_used;
    const int32_t *columns;
    const double *counts, *means, *deviations;
} simext_statistics;

typedef struct simext_measure simext_measure;

/* The built-in measures, numbered from 0; NULL past the last. Static, and safe in any thread. */
SIMEXT_API const simext_measure_info *simext_measure_at(int number);

/* Makes a measure with its initial parameters. The caller frees it, after every index made
 * with it. */
SIMEXT_API simext_status simext_measure_create(const char *name, simext_measure **measure);
SIMEXT_API void simext_measure_free(simext_measure *measure);
/* Static, and safe in any thread; NULL for NULL. */
SIMEXT_API const simext_measure_info *simext_measure_describe(const simext_measure *measure);

/* What every two rows with terms, but none in common, score in a matrix of this width; NaN if that
 * depends on the rows, as under euclidean. Safe in any thread. */
SIMEXT_API simext_status simext_measure_no_overlap(const simext_measure *measure, int64_t n_columns,
                                                   double *score);

/* The next three change the measure: call them from one thread, before making an index with it. */
SIMEXT_API simext_status simext_measure_set(simext_measure *measure, const char *parameter,
                                            double value);
/* Adds rows to the measure's statistics. Where needs_statistics is set, observe the corpus first.
 * After a failure, some of the rows may have been added. */
SIMEXT_API simext_status simext_measure_observe(simext_measure *measure, const simext_csr *rows);
/* Replaces the statistics with a copy of those given. */
SIMEXT_API simext_status simext_measure_set_statistics(simext_measure *measure,
                                                       const simext_statistics *statistics);
/* A view that lasts until the measure is changed or freed. Safe in any thread. */
SIMEXT_API simext_status simext_measure_get_statistics(const simext_measure *measure,
                                                       simext_statistics *statistics);
/* What each of those means has past float64's precision; simext_measure_set_statistics makes them
 * 0. To go on observing in another handle with the same bits, copy them over after that call. */
SIMEXT_API double *simext_measure_residuals(simext_measure *measure);

/* ---- Indexes ---- */

/* A checked copy of some rows, ready for one measure. Queries are given as an index too: the
 * inverted lists are built only when an index is first searched. */
typedef struct simext_index simext_index;

/* An index keeps its rows in segments. This is the height it would choose for a matrix, and so
 * the size of parts that lose no speed by being built apart. Safe in any thread. */
SIMEXT_API int64_t simext_segment_rows(int64_t n_rows, int64_t n_stored);

/* Copies rows [begin, end), which become rows 0, 1, ... The caller frees the index. Threads may
 * make indexes from one matrix and one measure at once. */
SIMEXT_API simext_status simext_index_create(const simext_measure *measure, const simext_csr *rows,
                                             int64_t begin, int64_t end, simext_index **index);
/* One index holding the rows of each part in turn; this is how to build in several threads, or to
 * grow. Nothing is copied: the caller frees the result, and the parts only after it. */
SIMEXT_API simext_status simext_index_concatenate(const simext_index *const *parts, int64_t n_parts,
                                                  simext_index **index);
SIMEXT_API void simext_index_free(simext_index *index);
/* The number of rows; 0 for NULL. Safe in any thread. */
SIMEXT_API int64_t simext_index_rows(const simext_index *index);

/* Builds now what the first call would build, so that threads do not each do it: for
 * simext_top_k with this k, for simext_join (k = 1), or for the functions that score every row
 * (k = SIMEXT_EVERY_ROW). Optional, and safe beside searches in other threads. */
#define SIMEXT_EVERY_ROW INT64_MAX
SIMEXT_API simext_status simext_index_prepare(const simext_index *index, int64_t k);

/* ---- Scoring ---- */

/* Which queries a call answers. Its output arrays start at query `begin`. */
typedef struct {
    /* Made with the same measure handle as the searched index. Widths may differ, as when a
     * vocabulary grows, unless the measure reads_width and its statistics do not fix it. NULL means
     * the index's own rows: top_k and join then leave out each row itself, and under a symmetric
     * measure join lists a pair once, lower row first. */
    const simext_index *rows;
    int64_t begin, end;
    /* top_k and join: one byte per searched row, 0 to leave it out. NULL keeps all. */
    const uint8_t *where;
    /* If not NULL, another thread may store 1 here atomically to end the call early, with
     * SIMEXT_CANCELLED. */
    const volatile int32_t *cancel;
} simext_queries;

/* All of the following are safe in any number of threads, and write only to their outputs. */

/* scores: (end - begin) x rows of the index. */
SIMEXT_API simext_status simext_pairwise(const simext_index *index, const simext_queries *queries,
                                         double *scores);
/* Query i with row i. scores: end - begin. */
SIMEXT_API simext_status simext_paired(const simext_index *index, const simext_queries *queries,
                                       double *scores);
/* rows, scores: (end - begin) x k. Places past the last candidate hold row -1 and the worst
 * infinity. */
SIMEXT_API simext_status simext_top_k(const simext_index *index, const simext_queries *queries,
                                      int64_t k, int64_t *rows, double *scores);

typedef struct {
    int64_t count;
    int64_t *queries, *rows;
    double *scores;
} simext_pairs;

/* Every pair at least as close as the threshold, give or take 4 ulps, ordered by query. More than
 * max_pairs is an error. The caller releases the arrays with simext_pairs_free. */
SIMEXT_API simext_status simext_join(const simext_index *index, const simext_queries *queries,
                                     double threshold, int64_t max_pairs, simext_pairs *pairs);
/* The caller's threads. `run` calls task(work, i) for each i below n_tasks, starting them in order,
 * and returns once all that it started have ended, with the status of any that failed. `seconds`
 * is a rough guess at their whole time on one thread. */
typedef simext_status simext_task(void *work, int64_t number);
typedef struct {
    int count;
    simext_status (*run)(void *context, simext_task *task, void *work, int64_t n_tasks,
                         double seconds);
    void *context;
} simext_threads;

/* As simext_join. A large join first builds a prefix filter for its threshold: one call in several
 * threads builds that once, where a call in each thread would build one each. */
SIMEXT_API simext_status simext_join_in_threads(const simext_index *index,
                                                const simext_queries *queries, double threshold,
                                                int64_t max_pairs, const simext_threads *threads,
                                                simext_pairs *pairs);
SIMEXT_API void simext_pairs_free(simext_pairs *pairs);

/* ---- Rows that are searched once ---- */

typedef struct {
    int scan;          /* simext_scan_top_k will be faster than making an index */
    int64_t part_rows; /* otherwise: make and prepare parts of this height, one in each task */
} simext_plan;

/* How best to make one search in this many threads. `queries` is NULL for the rows themselves, and
 * k is as for simext_index_prepare, or 0 for a join, which prepares its own parts. Thread-safe. */
SIMEXT_API simext_status simext_plan_search(const simext_measure *measure, const simext_csr *rows,
                                            const simext_csr *queries, int64_t k, int n_threads,
                                            simext_plan *plan);
/* What simext_top_k would give from an index of the matrix. queries->rows is not NULL, has the
 * matrix's width, and brings the measure. `threads` may be NULL. Thread-safe. */
SIMEXT_API simext_status simext_scan_top_k(const simext_csr *matrix, const simext_queries *queries,
                                           int64_t k, const simext_threads *threads, int64_t *rows,
                                           double *scores);

/* ---- k-means ---- */

/* The closest of at least one centre to each query. labels, scores: end - begin. Thread-safe. */
SIMEXT_API simext_status simext_assign(const simext_index *centres, const simext_queries *queries,
                                       int64_t *labels, double *scores);

/* Adds up groups of rows, each row times weights[row], as the index holds them: unchanged if it was
 * made with "dot". Group g is rows[starts[g]] up to rows[starts[g + 1]]. Writes a CSR matrix of
 * n_groups rows, each cut to its max_terms largest values; `columns` and `sums` hold `capacity`
 * and too little is an error. Needs memory in proportion to the index's width, so drop unused
 * columns first. Thread-safe. */
SIMEXT_API simext_status simext_sum_rows(const simext_index *index, const int64_t *rows,
                                         const int64_t *starts, int64_t n_groups,
                                         const double *weights, int64_t max_terms, int64_t capacity,
                                         int64_t *indptr, int32_t *columns, double *sums);

/* Running sums of each cluster's rows, as a dense columns x clusters table. A pass through it is
 * several times faster than making centres and calling simext_assign, because only rows that
 * changed cluster are added again; its scores are right only up to rounding. It serves the
 * measures whose centre is a multiple of that sum: dot, cosine, euclidean, tanimoto, isc,
 * bhattacharyya and hellinger. */
typedef struct simext_tally simext_tally;

/* No row is in a cluster at first. The caller frees the tally, before the index. */
SIMEXT_API simext_status simext_tally_create(const simext_index *rows, int32_t n_clusters,
                                             simext_tally **tally);
SIMEXT_API void simext_tally_free(simext_tally *tally);
/* Puts each row, times its weight, in the cluster of its label, and writes the norm of each
 * cluster's sum. A row's weight must be the same in every call. Call from one thread. */
SIMEXT_API simext_status simext_tally_move(simext_tally *tally, const int64_t *labels,
                                           const double *weights, double *norms);
/* As simext_assign for the tally's own rows (queries->rows is NULL), with each centre a cluster's
 * sum scaled to the norm in `norms`. Under euclidean, bhattacharyya and hellinger, a score is NaN
 * where two centres are so near the row that cancellation may have picked the wrong one. The other
 * measures never give NaN. Thread-safe between moves. */
SIMEXT_API simext_status simext_tally_assign(const simext_tally *tally, const double *norms,
                                             const simext_queries *queries, int64_t *labels,
                                             double *scores);

/* ---- For measures defined by the caller ---- */

typedef enum {
    SIMEXT_SUM_COUNT,
    SIMEXT_SUM_PRODUCT,
    SIMEXT_SUM_MINIMUM, /* of the magnitudes, where the signs agree */
    SIMEXT_SUM_X,
    SIMEXT_SUM_Y
} simext_sum;

/* As simext_pairwise and simext_paired, but giving one sum over each pair's shared terms. Use an
 * index made with "dot", which holds values unchanged. Thread-safe. */
SIMEXT_API simext_status simext_pairwise_sums(const simext_index *index,
                                              const simext_queries *queries, simext_sum sum,
                                              double *sums);
SIMEXT_API simext_status simext_paired_sums(const simext_index *index,
                                            const simext_queries *queries, simext_sum sum,
                                            double *sums);
/* The places of the k highest of n values, highest first, then lowest place. NaN is passed over,
 * and -1 fills what is left. Thread-safe. */
SIMEXT_API simext_status simext_select(const double *values, int64_t n, int64_t k, int64_t *places);

#ifdef __cplusplus
}
#endif
#endif
