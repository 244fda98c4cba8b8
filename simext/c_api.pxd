# The C interface for Cython: `from simext.c_api cimport *`. simext.h is the reference.

from libc.stdint cimport int32_t, int64_t, uint8_t

cdef extern from "simext.h" nogil:
    enum:
        SIMEXT_ABI_VERSION
        SIMEXT_MAX_PARAMETERS
    const int64_t SIMEXT_EVERY_ROW

    ctypedef enum simext_status:
        SIMEXT_OK
        SIMEXT_NO_MEMORY
        SIMEXT_BAD_ARGUMENT
        SIMEXT_UNKNOWN_MEASURE
        SIMEXT_UNKNOWN_PARAMETER
        SIMEXT_BAD_PARAMETER
        SIMEXT_BAD_INDPTR
        SIMEXT_BAD_COLUMN
        SIMEXT_NOT_FINITE
        SIMEXT_NEGATIVE
        SIMEXT_BAD_MAGNITUDE
        SIMEXT_TOO_WIDE
        SIMEXT_MISMATCH
        SIMEXT_TOO_MANY_PAIRS
        SIMEXT_CANCELLED
        SIMEXT_BAD_ISA

    ctypedef enum simext_type:
        SIMEXT_INT32
        SIMEXT_INT64
        SIMEXT_FLOAT32
        SIMEXT_FLOAT64

    ctypedef enum simext_sum:
        SIMEXT_SUM_COUNT
        SIMEXT_SUM_PRODUCT
        SIMEXT_SUM_MINIMUM
        SIMEXT_SUM_X
        SIMEXT_SUM_Y

    ctypedef struct simext_csr:
        int64_t n_rows, n_columns, n_stored
        const void *indptr
        const void *indices
        const void *values
        simext_type indptr_type, indices_type, values_type

    ctypedef struct simext_parameter:
        const char *name
        double initial, highest

    ctypedef struct simext_measure_info:
        const char *name
        const char *formula
        const char *centre
        double lowest, highest
        int is_distance, asymmetric, allows_negative, needs_statistics
        simext_parameter parameters[2]
        int on_presence, reads_width, squared_loss
        const char *embedding

    ctypedef struct simext_statistics:
        int64_t n_rows, n_columns, n_used
        const int32_t *columns
        const double *counts
        const double *means
        const double *deviations

    ctypedef struct simext_measure
    ctypedef struct simext_index
    ctypedef struct simext_tally

    ctypedef struct simext_queries:
        const simext_index *rows
        int64_t begin, end
        const uint8_t *where
        const int32_t *cancel

    ctypedef struct simext_pairs:
        int64_t count
        int64_t *queries
        int64_t *rows
        double *scores

    ctypedef simext_status simext_task(void *work, int64_t number) noexcept
    ctypedef struct simext_threads:
        int count
        simext_status (*run)(void *context, simext_task *, void *work, int64_t, double) noexcept
        void *context

    ctypedef struct simext_plan:
        int scan
        int64_t part_rows

    int simext_abi_version()
    const char *simext_status_message(simext_status)
    const char *simext_isa()

    const simext_measure_info *simext_measure_at(int number)
    simext_status simext_measure_create(const char *name, simext_measure **)
    void simext_measure_free(simext_measure *)
    const simext_measure_info *simext_measure_describe(const simext_measure *)
    simext_status simext_measure_no_overlap(const simext_measure *, int64_t n_columns, double *)
    simext_status simext_measure_set(simext_measure *, const char *parameter, double value)
    simext_status simext_measure_observe(simext_measure *, const simext_csr *)
    simext_status simext_measure_set_statistics(simext_measure *, const simext_statistics *)
    simext_status simext_measure_get_statistics(const simext_measure *, simext_statistics *)
    double *simext_measure_residuals(simext_measure *)

    int64_t simext_segment_rows(int64_t n_rows, int64_t n_stored)
    simext_status simext_index_create(
        const simext_measure *, const simext_csr *, int64_t begin, int64_t end, simext_index **)
    simext_status simext_index_concatenate(
        const simext_index **parts, int64_t n_parts, simext_index **)
    void simext_index_free(simext_index *)
    int64_t simext_index_rows(const simext_index *)
    simext_status simext_index_prepare(const simext_index *, int64_t k)

    simext_status simext_pairwise(const simext_index *, const simext_queries *, double *scores)
    simext_status simext_paired(const simext_index *, const simext_queries *, double *scores)
    simext_status simext_top_k(
        const simext_index *, const simext_queries *, int64_t k, int64_t *rows, double *scores)
    simext_status simext_join(
        const simext_index *, const simext_queries *, double threshold, int64_t max_pairs,
        simext_pairs *)
    simext_status simext_join_in_threads(
        const simext_index *, const simext_queries *, double threshold, int64_t max_pairs,
        const simext_threads *, simext_pairs *)
    void simext_pairs_free(simext_pairs *)

    simext_status simext_plan_search(
        const simext_measure *, const simext_csr *rows, const simext_csr *queries, int64_t k,
        int n_threads, simext_plan *)
    simext_status simext_scan_top_k(
        const simext_csr *, const simext_queries *, int64_t k, const simext_threads *,
        int64_t *rows, double *scores)

    simext_status simext_assign(
        const simext_index *, const simext_queries *, int64_t *labels, double *scores)
    simext_status simext_sum_rows(
        const simext_index *, const int64_t *rows, const int64_t *starts, int64_t n_groups,
        const double *weights, int64_t max_terms, int64_t capacity, int64_t *indptr,
        int32_t *columns, double *sums)
    simext_status simext_tally_create(const simext_index *, int32_t n_clusters, simext_tally **)
    void simext_tally_free(simext_tally *)
    simext_status simext_tally_move(
        simext_tally *, const int64_t *labels, const double *weights, double *norms)
    simext_status simext_tally_assign(
        const simext_tally *, const double *norms, const simext_queries *, int64_t *labels,
        double *scores)

    simext_status simext_pairwise_sums(
        const simext_index *, const simext_queries *, simext_sum, double *sums)
    simext_status simext_paired_sums(
        const simext_index *, const simext_queries *, simext_sum, double *sums)
    simext_status simext_select(const double *values, int64_t n, int64_t k, int64_t *places)
