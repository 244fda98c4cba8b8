/* The C interface: results, refused input, failed allocations and threads. See `run`. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "search/pruning.h"
#include "text/tokens.h"
#include "simext.h"

#define CHECK(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            exit(1); \
        } \
    } while (0)
#define OK(call) CHECK((call) == SIMEXT_OK)

/* ---- The linker sends the library's allocations here, so that the n-th can fail. ---- */

static long failing = -1, n_allocations;
void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
static bool refuses(void) { return failing >= 0 && n_allocations++ == failing; }
void *__wrap_malloc(size_t size) { return refuses() ? NULL : __real_malloc(size); }
void *__wrap_calloc(size_t n, size_t size) { return refuses() ? NULL : __real_calloc(n, size); }
void *__wrap_realloc(void *old, size_t size) {
    return refuses() ? NULL : __real_realloc(old, size);
}

/* ---- Data ---- */

enum { ROWS = 900, LONGEST = 40, QUERIES = 12, K = 5 };
static int64_t indptr[ROWS + 1];
static int32_t indices[ROWS * LONGEST];
static double values[ROWS * LONGEST];

static uint32_t draw(uint32_t below) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % below;
}

/* Unsorted rows with repeats and zeros. A large `spacing` makes the columns look hashed. */
static simext_csr make_matrix(int32_t spacing) {
    int64_t n = 0;
    for (int i = 0; i < ROWS; indptr[++i] = n) {
        for (uint32_t left = draw(1 + draw(LONGEST)); left > 0; left--, n++) {
            indices[n] = (int32_t)draw(1 + draw(1 + draw(2000))) * spacing;
            values[n] = draw(5) * 0.7;
        }
    }
    return (simext_csr){ROWS,         2000 * spacing, n, indptr, indices, values, SIMEXT_INT64,
                        SIMEXT_INT32, SIMEXT_FLOAT64};
}

typedef struct {
    double all[QUERIES * ROWS], own[QUERIES], best[QUERIES * K], assigned[QUERIES],
        scanned[QUERIES * K];
    int64_t rows[QUERIES * K], scanned_rows[QUERIES * K], labels[QUERIES], n_pairs;
} results;

static simext_status search(const simext_index *index, results *out) {
    simext_queries queries = {index, 0, QUERIES, NULL, NULL};
    simext_pairs pairs;
    TRY(simext_top_k(index, &queries, K, out->rows, out->best));
    TRY(simext_pairwise(index, &queries, out->all));
    TRY(simext_paired(index, &queries, out->own));
    TRY(simext_assign(index, &queries, out->labels, out->assigned));
    TRY(simext_join(index, &queries, out->best[K - 1], INT64_MAX, &pairs));
    out->n_pairs = pairs.count;
    simext_pairs_free(&pairs);
    return SIMEXT_OK;
}

static simext_status cluster(const simext_index *index) {
    static int64_t labels[ROWS], members[] = {3, 1, 4, 1, 5}, starts[] = {0, 2, 5}, ends[3];
    static double weights[ROWS], norms[2], scores[ROWS], sums[20];
    static int32_t columns[20];
    for (int i = 0; i < ROWS; i++) weights[i] = 1, labels[i] = i % 2;
    simext_tally *tally;
    TRY(simext_sum_rows(index, members, starts, 2, weights, 10, 20, ends, columns, sums));
    TRY(simext_select(weights, ROWS, 3, ends));
    TRY(simext_tally_create(index, 2, &tally));
    simext_status status = simext_tally_move(tally, labels, weights, norms);
    if (!status)
        status = simext_tally_assign(tally, norms, &(simext_queries){.end = ROWS}, labels, scores);
    simext_tally_free(tally);
    return status;
}

/* A whole life cycle, which frees what it made whatever fails. */
static simext_status use(const char *name, const simext_csr *matrix, results *out) {
    simext_measure *measure = NULL;
    simext_index *parts[2] = {NULL}, *index = NULL;
    simext_statistics statistics;
    simext_status status = simext_measure_create(name, &measure);
    if (!status) status = simext_measure_observe(measure, matrix);
    if (!status) status = simext_measure_get_statistics(measure, &statistics);
    if (!status) status = simext_measure_set_statistics(measure, &statistics);
    if (!status) status = simext_index_create(measure, matrix, 0, 800, &parts[0]);
    if (!status) status = simext_index_create(measure, matrix, 800, ROWS, &parts[1]);
    if (!status) status = simext_index_concatenate((const simext_index *const *)parts, 2, &index);
    if (!status) status = search(index, out);
    if (!status) {
        status = simext_scan_top_k(matrix, &(simext_queries){.rows = index, .end = QUERIES}, K,
                                   NULL, out->scanned_rows, out->scanned);
    }
    if (!status && matrix->n_columns < 10000 && !strcmp(name, "cosine")) status = cluster(index);
    simext_index_free(index);
    simext_index_free(parts[0]);
    simext_index_free(parts[1]);
    simext_measure_free(measure);
    return status;
}

/* ---- Tests ---- */

static results first, second;

static void test_searches_agree_with_pairwise(const simext_csr *matrix) {
    const simext_measure_info *info;
    for (int m = 0; (info = simext_measure_at(m)); m++) {
        OK(use(info->name, matrix, &first));
        double sign = info->is_distance ? -1 : 1, bar = sign * first.best[K - 1];
        int64_t n_pairs = 0;
        for (int q = 0; q < QUERIES; q++) {
            const double *line = first.all + q * ROWS;
            CHECK(first.own[q] == line[q] && first.labels[q] == first.rows[q * K]);
            for (int rank = 0; rank < K; rank++) {
                int64_t found = first.rows[q * K + rank], ahead = 0;
                for (int i = 0; i < ROWS; i++)
                    ahead += sign * line[i] > sign * line[found] ||
                             (line[i] == line[found] && i < found);
                CHECK(ahead == rank && first.best[q * K + rank] == line[found]);
            }
            for (int i = 0; i < ROWS; i++)
                n_pairs +=
                    sign * line[i] >= (isfinite(bar) ? bar - 4 * DBL_EPSILON * fabs(bar) : bar);
        }
        CHECK(n_pairs == first.n_pairs);
        CHECK(!memcmp(first.scanned_rows, first.rows, sizeof first.rows));
        CHECK(!memcmp(first.scanned, first.best, sizeof first.best));
    }
}

/* Prints a digest of every score, which `run` compares between processors and compilers. */
static void print_digest(const simext_csr *matrix) {
    uint64_t digest = 0, bits;
    for (int m = 0; simext_measure_at(m); m++) {
        OK(use(simext_measure_at(m)->name, matrix, &first));
        for (int i = 0; i < QUERIES * ROWS; i++) {
            memcpy(&bits, &first.all[i], sizeof bits);
            digest = (digest ^ digest >> 31) * 1099511628211u + bits;
        }
    }
    printf("digest %016llx\n", (unsigned long long)digest);
}

static void test_failed_allocations(const char *name, const simext_csr *matrix) {
    OK(use(name, matrix, &first));
    for (failing = 0;; failing++) {
        n_allocations = 0;
        simext_status status = use(name, matrix, &second);
        if (n_allocations <= failing) break;
        CHECK(status == SIMEXT_NO_MEMORY);
    }
    CHECK(failing > 50 && !memcmp(&first, &second, sizeof first));
    failing = -1;
}

static void test_tokenizer_with_failed_allocations(void) {
    static char text[4000];
    uint8_t classes[128] = {[' '] = CHAR_SPACE};
    memset(&classes['a'], CHAR_WORD, 26);
    for (size_t i = 0; i < sizeof text; i++) text[i] = (char)(draw(6) ? 'a' + draw(26) : ' ');
    for (cut_kind kind = CUT_WORDS; kind <= CUT_WORD_CHARS; kind++) {
        simext_status status = SIMEXT_NO_MEMORY;
        for (failing = 0; status; failing++) {
            token_counts counts = {0};
            n_allocations = 0;
            status = count_tokens(&(cut_rules){kind, classes, 128, 1, 3, .lowercase = true}, text,
                                  (int64_t[]){0, 0, 100, sizeof text}, 3, NULL, &counts);
            CHECK(status == (n_allocations > failing ? SIMEXT_NO_MEMORY : SIMEXT_OK));
            token_counts_free(&counts);
        }
    }
    failing = -1;
}

static simext_status index_status(const char *name, simext_csr matrix) {
    return use(name, &matrix, &first);
}

static void test_refused_input(simext_csr good) {
    simext_csr bad = good;
    CHECK(index_status("cosin", good) == SIMEXT_UNKNOWN_MEASURE);
    CHECK(index_status("unsmoothed_kl", good) == SIMEXT_UNKNOWN_MEASURE);
    CHECK((bad = good, bad.n_columns = 5, index_status("dot", bad) == SIMEXT_BAD_COLUMN));
    CHECK((bad = good, bad.n_columns = 1LL << 31, index_status("dot", bad) == SIMEXT_TOO_WIDE));
    CHECK((bad = good, bad.n_stored--, index_status("dot", bad) == SIMEXT_BAD_INDPTR));
    CHECK((bad = good, bad.values = NULL, index_status("dot", bad) == SIMEXT_BAD_ARGUMENT));
    CHECK((bad = good, bad.values_type = SIMEXT_INT32,
           index_status("dot", bad) == SIMEXT_BAD_ARGUMENT));
    CHECK((indptr[5] += 1000, index_status("dot", good) == SIMEXT_BAD_INDPTR));
    indptr[5] -= 1000;
    CHECK((values[0] = NAN, index_status("dot", good) == SIMEXT_NOT_FINITE));
    CHECK((values[0] = -99, index_status("stb", good) == SIMEXT_NEGATIVE));
    CHECK((values[0] = 1e150, index_status("dot", good) == SIMEXT_BAD_MAGNITUDE));
    values[0] = 1;

    simext_measure *measure;
    simext_index *index, *narrow;
    simext_pairs pairs;
    int32_t raised = 1;
    OK(simext_measure_create("kl", &measure));
    CHECK(simext_measure_set(measure, "alpha", 1) == SIMEXT_UNKNOWN_PARAMETER);
    CHECK(simext_measure_set(measure, "smoothing", 2) == SIMEXT_BAD_PARAMETER);
    OK(simext_index_create(measure, &good, 0, ROWS, &index));
    good.n_columns++;
    OK(simext_index_create(measure, &good, 0, 1, &narrow));
    CHECK(simext_pairwise(index, &(simext_queries){.rows = narrow, .end = 1}, first.all) ==
          SIMEXT_MISMATCH);
    CHECK(simext_pairwise(index, &(simext_queries){.end = ROWS + 1}, first.all) ==
          SIMEXT_BAD_ARGUMENT);
    CHECK(simext_pairwise(NULL, NULL, NULL) == SIMEXT_BAD_ARGUMENT);
    CHECK(simext_top_k(index, &(simext_queries){.end = 1, .cancel = &raised}, K, first.rows,
                       first.best) == SIMEXT_CANCELLED);
    CHECK(simext_join(index, &(simext_queries){.end = 9}, INFINITY, 10, &pairs) ==
          SIMEXT_TOO_MANY_PAIRS);
    OK(simext_top_k(narrow, &(simext_queries){.end = 1}, 2, first.rows, first.best));
    CHECK(first.rows[0] == -1 && first.best[1] == INFINITY);
    simext_index_free(index);
    simext_index_free(narrow);
    simext_measure_free(measure);
}

static void *search_in_thread(void *index) {
    results *found = malloc(sizeof *found);
    memcpy(found, &first, sizeof first);
    memset(found->all, 0, sizeof found->all);
    memset(found->best, 0, sizeof found->best);
    OK(search(index, found));
    CHECK(!memcmp(found, &first, sizeof first));
    free(found);
    return NULL;
}

/* The index is unprepared, so the threads race to build its lists. */
static void test_threads(const simext_csr *matrix) {
    simext_measure *measure;
    simext_index *index;
    pthread_t threads[8];
    OK(use("pdsm", matrix, &first));
    OK(simext_measure_create("pdsm", &measure));
    OK(simext_index_create(measure, matrix, 0, ROWS, &index));
    for (int i = 0; i < 8; i++) CHECK(!pthread_create(&threads[i], NULL, search_in_thread, index));
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
    simext_index_free(index);
    simext_measure_free(measure);
}

/* ---- Joins in the caller's threads ---- */

typedef struct {
    simext_task *task;
    void *work;
    int64_t first, n;
    simext_status status;
} share;

static void *run_share(void *argument) {
    share *mine = argument;
    for (int64_t i = mine->first; !mine->status && i < mine->n; i += 2)
        mine->status = mine->task(mine->work, i);
    return NULL;
}

static simext_status run_in_two(void *context, simext_task *task, void *work, int64_t n,
                                double seconds) {
    share shares[] = {{task, work, 0, n, SIMEXT_OK}, {task, work, 1, n, SIMEXT_OK}};
    pthread_t other;
    CHECK(!context && seconds >= 0 && !pthread_create(&other, NULL, run_share, &shares[1]));
    run_share(&shares[0]);
    pthread_join(other, NULL);
    return shares[0].status ? shares[0].status : shares[1].status;
}

static void test_self_joins_agree(const simext_csr *matrix) {
    const simext_threads threads = {2, run_in_two, NULL};
    static uint8_t where[ROWS];
    for (int i = 0; i < ROWS; i++) where[i] = i % 5 != 0;
    for (int m = 0; simext_measure_at(m); m++) {
        simext_measure *measure;
        simext_index *index;
        simext_pairs pairs[2];
        OK(use(simext_measure_at(m)->name, matrix, &first));
        OK(simext_measure_create(simext_measure_at(m)->name, &measure));
        OK(simext_measure_observe(measure, matrix));
        OK(simext_index_create(measure, matrix, 0, ROWS, &index));
        for (int i = 0; i < 2; i++) {
            const simext_queries own = {NULL, m % 2 * 100, ROWS, where, NULL};
            setenv("SIMEXT_METHOD", i ? "prefix" : "pruned", 1);
            OK(simext_join_in_threads(index, &own, first.best[K - 1], INT64_MAX, &threads,
                                      &pairs[i]));
        }
        const size_t n = (size_t)pairs[0].count;
        CHECK(n > 0 && pairs[0].count == pairs[1].count);
        CHECK(!memcmp(pairs[0].queries, pairs[1].queries, n * sizeof(int64_t)));
        CHECK(!memcmp(pairs[0].rows, pairs[1].rows, n * sizeof(int64_t)));
        CHECK(!memcmp(pairs[0].scores, pairs[1].scores, n * sizeof(double)));
        for (int i = 0; i < 2; i++) simext_pairs_free(&pairs[i]);
        simext_index_free(index);
        simext_measure_free(measure);
    }
    unsetenv("SIMEXT_METHOD");
}

#ifdef SIMEXT_CHECKED
/* Searches would stay right without pruning, so only a count of their work can see it stop. */
static void test_pruning_happens(const simext_csr *matrix) {
    for (int m = 0; simext_measure_at(m); m++) {
        const char *name = simext_measure_at(m)->name;
        if (!strcmp(name, "shared_surprisal")) continue;
        setenv("SIMEXT_METHOD", "pruned", 1);
        n_rows_bounded = n_rows_rescored = 0;
        OK(use(name, matrix, &first));
        CHECK(n_rows_bounded > QUERIES * ROWS / 2 && n_rows_rescored < n_rows_bounded / 20);
    }
    unsetenv("SIMEXT_METHOD");
}
#endif

int main(void) {
    CHECK(simext_abi_version() == SIMEXT_ABI_VERSION && simext_isa());
    simext_csr matrix = make_matrix(1000000);
    test_searches_agree_with_pairwise(&matrix);
    test_failed_allocations("smtp", &matrix);
    matrix = make_matrix(1);
    test_searches_agree_with_pairwise(&matrix);
    test_failed_allocations("cosine", &matrix);
    setenv("SIMEXT_METHOD", "prefix", 1);
    test_searches_agree_with_pairwise(&matrix);
    test_failed_allocations("jaccard", &matrix);
    test_self_joins_agree(&matrix);
#ifdef SIMEXT_CHECKED
    test_pruning_happens(&matrix);
#endif
    test_threads(&matrix);
    print_digest(&matrix);
    test_refused_input(matrix);
    test_tokenizer_with_failed_allocations();
    return 0;
}
