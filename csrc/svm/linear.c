/* Machines whose kernel is the dot product. They keep w itself, so a pass over the rows takes time
 * linear in their values, and one reading of a row serves all the machines in a table's lanes. */
#include "svm/svm.h"

static void decide(const struct svm_kernels *loops, const svm_rows *rows, int64_t i,
                   svm_table table, float *decisions) {
    int64_t start = rows->indptr[i];
    const float *last = table.weights + table.n_columns * table.lanes;
    loops->row_times_table(rows->columns + start, rows->values + start, rows->indptr[i + 1] - start,
                           table.weights, table.lanes, decisions);
    for (int lane = 0; lane < table.lanes; lane++) decisions[lane] += rows->constant * last[lane];
}

static bool any(const float *values, int n) {
    bool found = false;
    for (int i = 0; i < n; i++) found |= values[i] != 0;
    return found;
}

static void add(const struct svm_kernels *loops, const svm_rows *rows, int64_t i,
                const float *steps, svm_table table) {
    if (!any(steps, table.lanes)) return;
    int64_t start = rows->indptr[i];
    float *last = table.weights + table.n_columns * table.lanes;
    loops->add_row(rows->columns + start, rows->values + start, rows->indptr[i + 1] - start, steps,
                   table.lanes, table.weights);
    for (int lane = 0; lane < table.lanes; lane++) last[lane] += rows->constant * steps[lane];
}

static double squared_length(const svm_rows *rows, int64_t i) {
    double sum = (double)rows->constant * rows->constant;
    for (int64_t j = rows->indptr[i]; j < rows->indptr[i + 1]; j++)
        sum += (double)rows->values[j] * rows->values[j];
    return sum;
}

/* Lists the rows that any machine learns from. */
static int64_t list_rows(const float *costs, int64_t n_rows, int lanes, int64_t *order) {
    int64_t n = 0;
    for (int64_t i = 0; i < n_rows; i++)
        if (any(costs + i * lanes, lanes)) order[n++] = i;
    return n;
}

/* Rows come in random order, so the processor cannot see the next one coming. */
static void prefetch_row(const svm_rows *rows, int64_t i, const float *costs, const float *duals,
                         int lanes) {
    enum { FIRST_BYTES = 192 };
    prefetch_span(rows->columns + rows->indptr[i], FIRST_BYTES);
    prefetch_span(rows->values + rows->indptr[i], FIRST_BYTES);
    PREFETCH(costs + i * lanes);
    PREFETCH(duals + i * lanes);
}

simext_status svm_train(const svm_rows *rows, const float *costs, double tolerance,
                        int64_t max_passes, const volatile int32_t *cancel, svm_table table,
                        float *duals, double *violation, int64_t *n_passes) {
    const kernel_set *kernels = choose_kernels();
    if (!kernels) return SIMEXT_BAD_ISA;
    arena memory = {0};
    int64_t *order = TAKE(&memory, int64_t, rows->n_rows);
    double *squares = TAKE(&memory, double, rows->n_rows);
    if (memory.failed) {
        arena_free(&memory);
        return SIMEXT_NO_MEMORY;
    }
    const int lanes = table.lanes;
    int64_t n_all = list_rows(costs, rows->n_rows, lanes, order), n = n_all;
    uint64_t random = 0;
    *violation = INFINITY;
    for (int64_t pass = 0; pass < max_passes && !is_raised(cancel); pass++) {
        shuffle(order, n, &random);
        double worst = 0;
        int64_t n_kept = 0;
        for (int64_t place = 0; place < n && !is_raised(cancel); place++) {
            int64_t i = order[place];
            if (place + 2 < n) {
                PREFETCH(rows->indptr + order[place + 2]);
                PREFETCH(squares + order[place + 2]);
                prefetch_row(rows, order[place + 1], costs, duals, lanes);
            }
            if (pass == 0) squares[i] = squared_length(rows, i);
            float decisions[SVM_LANES], steps[SVM_LANES];
            decide(kernels->svm, rows, i, table, decisions);
            bool matters = false;
            /* Every step jolts the weights of common columns. Steps that fade away during the last
             * pass leave those settled, which is worth several passes more. */
            double fade = pass + 1 < max_passes ? 1 : (double)(n - place) / (double)n;
            for (int lane = 0; lane < lanes; lane++) {
                float cost = costs[i * lanes + lane], *dual = duals + i * lanes + lane;
                float margin = cost > 0 ? decisions[lane] : -decisions[lane];
                steps[lane] = 0;
                if (cost == 0) continue;
                matters |= *dual != 0 || margin < 1 + *violation;
                if (*dual == 0 && margin >= 1) continue;
                double step = best_dual(*dual, cost, decisions[lane], squares[i]) - *dual;
                float moved = (float)(*dual + fade * step);
                steps[lane] = moved - *dual;
                *dual = moved;
                worst = MAX(worst, mended(step, cost, squares[i]));
            }
            add(kernels->svm, rows, i, steps, table);
            /* Shrinking: a row well clear of every margin is set aside until the rest are solved.
             */
            if (matters) order[n_kept++] = i;
        }
        *violation = worst;
        *n_passes = pass + 1;
        if (worst <= tolerance && n == n_all) break;
        n = worst <= tolerance ? list_rows(costs, rows->n_rows, lanes, order) : n_kept;
    }
    arena_free(&memory);
    return is_raised(cancel) ? SIMEXT_CANCELLED : SIMEXT_OK;
}

simext_status svm_add_rows(const svm_rows *rows, const float *duals, const volatile int32_t *cancel,
                           svm_table table) {
    const kernel_set *kernels = choose_kernels();
    if (!kernels) return SIMEXT_BAD_ISA;
    for (int64_t i = 0; i < rows->n_rows; i++) {
        if (is_raised(cancel)) return SIMEXT_CANCELLED;
        add(kernels->svm, rows, i, duals + i * table.lanes, table);
    }
    return SIMEXT_OK;
}

simext_status svm_decide(const svm_rows *rows, svm_table table, const volatile int32_t *cancel,
                         float *decisions) {
    const kernel_set *kernels = choose_kernels();
    if (!kernels) return SIMEXT_BAD_ISA;
    for (int64_t i = 0; i < rows->n_rows; i++) {
        if (is_raised(cancel)) return SIMEXT_CANCELLED;
        decide(kernels->svm, rows, i, table, decisions + i * table.lanes);
    }
    return SIMEXT_OK;
}
