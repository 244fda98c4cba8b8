/* The loops of kernels/svm.h. Part of loops.h. */
#include "kernels/svm.h"

static const struct svm_kernels svm_loops = {DOUBLE_LANES};
