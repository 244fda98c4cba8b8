/* Rows of terms made ready for a machine. Each column has a kind, such as words or word pairs. */
#include "base/elementary.h"
#include "svm/svm.h"

void svm_place(int64_t n_rows, const int64_t *indptr, const int32_t *terms, const double *counts,
               int32_t first_column, int64_t *ends, int32_t *columns, float *values) {
    enum { SMALL = 64 };
    float damped[SMALL] = {0};
    for (int count = 1; count < SMALL; count++) damped[count] = (float)sqrt(1 + logarithm(count));
    for (int64_t i = 0; i < n_rows; i++) {
        int64_t end = ends[i];
        for (int64_t j = indptr[i]; j < indptr[i + 1]; j++, end++) {
            columns[end] = first_column + terms[j];
            values[end] =
                counts[j] < SMALL ? damped[(int)counts[j]] : (float)sqrt(1 + logarithm(counts[j]));
        }
        ends[i] = end;
    }
}

void svm_fold(const svm_rows *rows, const uint8_t *kinds, int32_t n_shared, int32_t *lines,
              float *shares, int64_t *indptr, int32_t *columns, float *values) {
    int64_t n = indptr[0] = 0;
    int32_t width = n_shared;
    for (int64_t i = 0; i < rows->n_rows; i++) {
        double lengths[SVM_KINDS] = {0};
        int32_t own[SVM_KINDS] = {0};
        for (int64_t j = rows->indptr[i]; j < rows->indptr[i + 1]; j++) {
            int32_t column = rows->columns[j];
            if (lines[column] < 0) {
                lengths[kinds[column]] += (double)rows->values[j] * rows->values[j];
            } else {
                columns[n] = lines[column];
                values[n++] = rows->values[j];
            }
        }
        for (int kind = 0; kind < SVM_KINDS; kind++) {
            if (lengths[kind] == 0) continue;
            lengths[kind] = sqrt(lengths[kind]);
            columns[n] = own[kind] = width++;
            values[n++] = (float)lengths[kind];
        }
        indptr[i + 1] = n;
        for (int64_t j = rows->indptr[i]; j < rows->indptr[i + 1]; j++) {
            int32_t column = rows->columns[j];
            if (lines[column] >= 0) continue;
            lines[column] = own[kinds[column]];
            shares[column] = (float)(rows->values[j] / lengths[kinds[column]]);
        }
    }
}

void svm_weigh(const svm_rows *rows, const uint8_t *kinds, const float *weights, double length,
               float *values) {
    for (int64_t i = 0; i < rows->n_rows; i++) {
        double squares[SVM_KINDS] = {0};
        for (int64_t j = rows->indptr[i]; j < rows->indptr[i + 1]; j++) {
            values[j] = rows->values[j] * weights[rows->columns[j]];
            /* Adding to each sum keeps them in registers, and no branch has to guess the kind. */
            double square = (double)values[j] * values[j];
            for (int kind = 0; kind < SVM_KINDS; kind++)
                squares[kind] += square * (kinds[rows->columns[j]] == kind);
        }
        float scales[SVM_KINDS];
        for (int kind = 0; kind < SVM_KINDS; kind++)
            scales[kind] = squares[kind] > 0 ? (float)(length / sqrt(squares[kind])) : 0;
        for (int64_t j = rows->indptr[i]; j < rows->indptr[i + 1]; j++)
            values[j] *= scales[kinds[rows->columns[j]]];
    }
}
