/* The vector loops, compiled for AVX2. */
#include "kernels/kernels.h"

#ifdef HAS_X86_KERNELS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,popcnt"))), apply_to = function)
#else
#pragma GCC target("avx2,popcnt")
#endif

INLINE unsigned at_least_8(const double *values, double floor) {
    __m256d threshold = _mm256_set1_pd(floor);
    int low = _mm256_movemask_pd(_mm256_cmp_pd(_mm256_loadu_pd(values), threshold, _CMP_GE_OQ));
    int high =
        _mm256_movemask_pd(_mm256_cmp_pd(_mm256_loadu_pd(values + 4), threshold, _CMP_GE_OQ));
    return (unsigned)(low | high << 4);
}

INLINE unsigned postings_at_least_16(const posting *postings, posting least) {
    unsigned found = 0;
    for (int i = 0; i < 16; i += 8) {
        __m256i some = _mm256_loadu_si256((const __m256i *)(postings + i));
        __m256i high =
            _mm256_cmpeq_epi32(_mm256_max_epu32(some, _mm256_set1_epi32((int)least)), some);
        found |= (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(high)) << i;
    }
    return found;
}

#define KERNELS avx2_kernels
#define KERNELS_NAME "avx2"
#include "kernels/loops.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
