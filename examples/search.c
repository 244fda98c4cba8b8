/* Each row's k nearest rows, in several threads.
 *
 *     cc -O2 search.c -pthread $(simext config --cflags --libs) -o search
 *     ./search MATRIX MEASURE K THREADS
 *
 * MATRIX is binary: int64 rows, columns and stored values; int64 indptr; int32 indices; float32
 * values. Prints "query row score" lines, and the time taken on standard error. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <simext.h>

enum { MAX_THREADS = 256 };

static simext_csr matrix;
static simext_measure *measure;
static simext_index **parts, *whole;
static int64_t k, *rows;
static double *scores;

/* The work in hand: `task` is called for each block of `step` rows. */
static void (*task)(int64_t begin, int64_t end);
static int64_t step;
static _Atomic int64_t next;

static void require(int condition, const char *message) {
    if (condition) return;
    fprintf(stderr, "search: %s\n", message);
    exit(1);
}

static void check(simext_status status) {
    require(status == SIMEXT_OK, simext_status_message(status));
}

static void *allocate(int64_t count, size_t size) {
    void *array = calloc((size_t)count + 1, size);
    require(array != NULL, "out of memory");
    return array;
}

static void *read_array(FILE *file, int64_t count, size_t size) {
    void *array = allocate(count, size);
    require(fread(array, size, (size_t)count, file) == (size_t)count, "the matrix is cut short");
    return array;
}

static void read_matrix(const char *path) {
    FILE *file = fopen(path, "rb");
    require(file != NULL, "cannot open the matrix");
    int64_t *sizes = read_array(file, 3, sizeof *sizes);
    matrix = (simext_csr){sizes[0], sizes[1],     sizes[2],     NULL,          NULL,
                          NULL,     SIMEXT_INT64, SIMEXT_INT32, SIMEXT_FLOAT32};
    require(matrix.n_rows > 0, "the matrix has no rows");
    matrix.indptr = read_array(file, matrix.n_rows + 1, sizeof(int64_t));
    matrix.indices = read_array(file, matrix.n_stored, sizeof(int32_t));
    matrix.values = read_array(file, matrix.n_stored, sizeof(float));
    free(sizes);
    fclose(file);
}

static void build_part(int64_t begin, int64_t end) {
    check(simext_index_create(measure, &matrix, begin, end, &parts[begin / step]));
    check(simext_index_prepare(parts[begin / step], k));
}

static void search_block(int64_t begin, int64_t end) {
    simext_queries queries = {.rows = NULL, .begin = begin, .end = end}; /* the index's own rows */
    check(simext_top_k(whole, &queries, k, rows + begin * k, scores + begin * k));
}

static void *take_blocks(void *unused) {
    for (int64_t begin; (begin = atomic_fetch_add(&next, step)) < matrix.n_rows;) {
        task(begin, begin + step < matrix.n_rows ? begin + step : matrix.n_rows);
    }
    return unused;
}

static void in_threads(int n_threads, void (*chosen)(int64_t, int64_t), int64_t block) {
    pthread_t threads[MAX_THREADS];
    task = chosen, step = block, next = 0;
    for (int i = 0; i < n_threads; i++)
        require(!pthread_create(&threads[i], NULL, take_blocks, NULL), "cannot start a thread");
    for (int i = 0; i < n_threads; i++) pthread_join(threads[i], NULL);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    require(argc == 5, "usage: search MATRIX MEASURE K THREADS");
    require(simext_abi_version() == SIMEXT_ABI_VERSION, "recompile for this libsimext");
    int n_threads = atoi(argv[4]);
    k = atoi(argv[3]);
    require(k > 0 && n_threads > 0 && n_threads <= MAX_THREADS, "K or THREADS is out of range");
    read_matrix(argv[1]);

    double started = now();
    check(simext_measure_create(argv[2], &measure));
    if (simext_measure_describe(measure)->needs_statistics)
        check(simext_measure_observe(measure, &matrix));
    simext_plan plan;
    check(simext_plan_search(measure, &matrix, NULL, k, n_threads, &plan));
    int64_t n_parts = (matrix.n_rows - 1) / plan.part_rows + 1;
    parts = allocate(n_parts, sizeof *parts);
    rows = allocate(matrix.n_rows * k, sizeof *rows);
    scores = allocate(matrix.n_rows * k, sizeof *scores);
    in_threads(n_threads, build_part, plan.part_rows);
    check(simext_index_concatenate((const simext_index *const *)parts, n_parts, &whole));
    in_threads(n_threads, search_block, matrix.n_rows / (6 * n_threads) + 1);
    fprintf(stderr, "%.6f seconds\n", now() - started);

    for (int64_t i = 0; i < matrix.n_rows * k; i++) {
        if (rows[i] >= 0) printf("%" PRId64 " %" PRId64 " %.17g\n", i / k, rows[i], scores[i]);
    }
    simext_index_free(whole);
    for (int64_t i = 0; i < n_parts; i++) simext_index_free(parts[i]);
    simext_measure_free(measure);
    return 0;
}
