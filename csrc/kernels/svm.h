/* The vector loops of the support vector machine. */
#ifndef SIMEXT_KERNELS_SVM_H
#define SIMEXT_KERNELS_SVM_H

#include "kernels/kernels.h"

struct svm_kernels {
    int lanes;
};

#endif
