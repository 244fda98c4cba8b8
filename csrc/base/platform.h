/* What differs between compilers, and allocation. */
#ifndef SIMEXT_PLATFORM_H
#define SIMEXT_PLATFORM_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "simext.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(n, step) (((n) + (step) - 1) / (step) * (step))
#define TRY(call) \
    do { \
        simext_status tried = (call); \
        if (tried != SIMEXT_OK) return tried; \
    } while (0)

#ifdef _MSC_VER
#include <intrin.h>
#define INLINE static __forceinline
#define PREFETCH(address) ((void)(address))
INLINE int lowest_bit(uint64_t bits) {
    unsigned long place;
    _BitScanForward64(&place, bits);
    return (int)place;
}
INLINE void *load_published(void **place) {
    return _InterlockedCompareExchangePointer(place, NULL, NULL);
}
INLINE bool publish(void **place, void *value) {
    return _InterlockedCompareExchangePointer(place, value, NULL) == NULL;
}
INLINE bool is_raised(const volatile int32_t *flag) { return flag && *flag; }
INLINE int64_t add_shared(int64_t *total, int64_t n) {
    return _InterlockedExchangeAdd64(total, n) + n;
}
INLINE int count_bits(uint64_t bits) { return (int)__popcnt64(bits); }
#else
#define INLINE static inline __attribute__((always_inline))
#define PREFETCH(address) __builtin_prefetch(address)
INLINE int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }
INLINE int count_bits(uint64_t bits) { return __builtin_popcountll(bits); }
/* Adds to a total that threads share, and returns the sum. */
INLINE int64_t add_shared(int64_t *total, int64_t n) {
    return __atomic_add_fetch(total, n, __ATOMIC_RELAXED);
}
INLINE void *load_published(void **place) { return __atomic_load_n(place, __ATOMIC_ACQUIRE); }
/* Sets an empty place; false if another thread came first. A lock could be left held by fork. */
INLINE bool publish(void **place, void *value) {
    void *empty = NULL;
    return __atomic_compare_exchange_n(place, &empty, value, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}
INLINE bool is_raised(const volatile int32_t *flag) {
    return flag && __atomic_load_n(flag, __ATOMIC_RELAXED);
}
#endif

/* GCC would unroll a short loop before it sees that the loop is one vector operation. */
#if defined(__GNUC__) && !defined(__clang__)
#define KEEP_LOOP _Pragma("GCC unroll 4")
#define UNROLL KEEP_LOOP
#else
#define KEEP_LOOP
#define UNROLL
#endif

INLINE void prefetch_span(const void *start, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += 64) PREFETCH((const char *)start + offset);
}

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_MSC_VER)
#define HAS_X86_KERNELS 1
#endif

/* In bytes: from here on, arrays that are read at random gain more than clearing a huge page costs.
 */
enum { WORTH_HUGE_PAGES = 3 << 18 };

/* Arrays that are freed together. Take all, then test `failed` once. Zero is an empty arena. */
typedef struct {
    void *last;
    bool failed;
    bool huge; /* set this to draw on huge pages */
    char *spare;
    size_t n_spare;
} arena;

/* Aligned to a cache line. */
void *arena_take(arena *memory, int64_t count, size_t size, bool zeroed);
void arena_free(arena *memory);
#define TAKE(memory, type, count) ((type *)arena_take(memory, count, sizeof(type), false))
#define TAKE_ZEROS(memory, type, count) ((type *)arena_take(memory, count, sizeof(type), true))

/* Reallocates *array, a pointer of any type; leaves it as it was on failure. */
bool resize_array(void *array, int64_t count, size_t size);
#define RESIZE(array, count) resize_array(&(array), count, sizeof *(array))

#endif
