/* Support vector machines with the squared hinge loss, trained by coordinate descent on the dual
 * (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008).
 *
 * Each machine minimises |w|^2 / 2 + sum of C_i max(0, 1 - y_i f(x_i))^2, where
 * f(x) = sum of dual_i K(x_i, x). A row's `cost` is 2 C_i y_i, so its sign is the row's side, and
 * a cost of 0 leaves the row out. At the optimum, dual_i = cost_i max(0, 1 - y_i f(x_i)), and a
 * row's `violation` is how far f(x_i) is from making that true. */
#ifndef SIMEXT_SVM_H
#define SIMEXT_SVM_H

#include "kernels/svm.h"

/* The caller has checked that the columns are within the table. They may repeat, in any order. */
typedef struct {
    int64_t n_rows;
    const int64_t *indptr;
    const int32_t *columns;
    const float *values;
    float constant; /* the value of one more column that every row has: the table's last line */
} svm_rows;

/* The weights of `lanes` machines, with a line for each column and one for the constant. */
typedef struct {
    float *weights;
    int64_t n_columns;
    int lanes;
} svm_table;

/* linear.c. Costs, duals and decisions have a line of `lanes` for each row. */

/* The table and duals start as zeros. `violation` gets the worst one of the last pass. */
simext_status svm_train(const svm_rows *rows, const float *costs, double tolerance,
                        int64_t max_passes, const volatile int32_t *cancel, svm_table table,
                        float *duals, double *violation, int64_t *n_passes);
/* Adds each row to the table, times its duals. */
simext_status svm_add_rows(const svm_rows *rows, const float *duals, const volatile int32_t *cancel,
                           svm_table table);
simext_status svm_decide(const svm_rows *rows, svm_table table, const volatile int32_t *cancel,
                         float *decisions);

/* block.c. Improves one machine's duals for a block of its n rows, and updates all n decisions.
 * `kernel` has a line of n scores for each of the block's rows, and `inner` is its square of
 * scores within the block. */
simext_status svm_improve_block(const double *kernel, const double *inner, const int64_t *block,
                                int64_t size, int64_t n, const double *costs, double tolerance,
                                int64_t max_passes, double *duals, double *decisions);

/* features.c */
enum { SVM_KINDS = 3 };

/* Adds rows of counts to the ends of longer rows, damped to sqrt(1 + ln count), and moves `ends`.
 */
void svm_place(int64_t n_rows, const int64_t *indptr, const int32_t *terms, const double *counts,
               int32_t first_column, int64_t *ends, int32_t *columns, float *values);
/* Columns that one row alone has only add to its score with itself, so those of a kind can be one
 * column. `lines` comes with each shared column's new number, and -1 for the others, which get
 * numbers from n_shared on. A query's values in those must be multiplied by `shares`.
 * The folded rows need no more room than the rows. */
void svm_fold(const svm_rows *rows, const uint8_t *kinds, int32_t n_shared, int32_t *lines,
              float *shares, int64_t *indptr, int32_t *columns, float *values);
/* The values times their columns' weights, with each row's part of each kind at this length. */
void svm_weigh(const svm_rows *rows, const uint8_t *kinds, const float *weights, double length,
               float *values);

/* The dual that is best for one row while the others stay. `own` is the row's score with itself. */
INLINE double best_dual(double dual, double cost, double decision, double own) {
    double best = dual + (cost - fabs(cost) * decision - dual) / (fabs(cost) * own + 1);
    return best * cost > 0 ? best : 0;
}

/* The violation that a step to the best dual has mended. */
INLINE double mended(double step, double cost, double own) {
    return fabs(step) * (own + 1 / MAX(fabs(cost), FLT_MIN));
}

/* Descent in a fixed order can take a hundred times as many passes. */
INLINE void shuffle(int64_t *order, int64_t n, uint64_t *state) {
    for (int64_t i = n - 1; i > 0; i--) {
        *state = *state * 6364136223846793005u + 1442695040888963407u; /* Knuth's MMIX generator */
        int64_t other = (int64_t)((*state >> 32) * (uint64_t)(i + 1) >> 32), held = order[i];
        order[i] = order[other];
        order[other] = held;
    }
}

#endif
