/* The vector loops, compiled for AVX-512. */
#include "kernels/kernels.h"

#ifdef HAS_X86_KERNELS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("popcnt,avx512f,avx512bw,avx512dq,avx512vl"))), \
                             apply_to = function)
#else
#pragma GCC target("popcnt,avx512f,avx512bw,avx512dq,avx512vl,prefer-vector-width=512")
#endif

INLINE unsigned at_least_8(const double *values, double floor) {
    return _mm512_cmp_pd_mask(_mm512_loadu_pd(values), _mm512_set1_pd(floor), _CMP_GE_OQ);
}

INLINE unsigned postings_at_least_16(const posting *postings, posting least) {
    return _mm512_cmpge_epu32_mask(_mm512_loadu_si512(postings), _mm512_set1_epi32((int)least));
}

#define KERNELS avx512_kernels
#define KERNELS_NAME "avx512"
#include "kernels/loops.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
