#include "kernels.h"

#ifdef HAS_X86_KERNELS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

INLINE unsigned at_least_8(const double *values, double floor) {
    __m256d bar = _mm256_set1_pd(floor);
    int low = _mm256_movemask_pd(_mm256_cmp_pd(_mm256_loadu_pd(values), bar, _CMP_GE_OQ));
    int high = _mm256_movemask_pd(_mm256_cmp_pd(_mm256_loadu_pd(values + 4), bar, _CMP_GE_OQ));
    return (unsigned)(low | high << 4);
}

#define KERNELS avx2_kernels
#define KERNELS_NAME "avx2"
#include "kernel_loops.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
