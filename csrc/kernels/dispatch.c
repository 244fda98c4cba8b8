/* Choosing the instruction set. It asks the processor itself, since __builtin_cpu_supports needs a
 * part of the compiler's runtime that some toolchains never start. */
#include "kernels/kernels.h"

#ifdef HAS_X86_KERNELS
#include <cpuid.h>

/* Each needs all that the one before it needs. */
static const kernel_set *const sets[] = {&portable_kernels, &avx2_kernels, &avx512_kernels};

/* The registers that the operating system must save, as bits of XCR0. */
enum { SAVES_AVX = 0x06, SAVES_AVX512 = 0xe6 };

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static int ask_processor(void) {
    unsigned a, b, c, d, saved;
    /* Without OSXSAVE, xgetbv is an illegal instruction. */
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_POPCNT))
        return 1;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 1;
    if (!has_all(saved, SAVES_AVX) || !has_all(b, bit_AVX2)) return 1;
    unsigned avx512 = bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | (unsigned)bit_AVX512VL;
    return has_all(saved, SAVES_AVX512) && has_all(b, avx512) ? 3 : 2;
}

/* Remembered, because a virtual machine traps cpuid. Threads that race store the same number. */
static int count_usable(void) {
    static int known;
    int count = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!count) __atomic_store_n(&known, count = ask_processor(), __ATOMIC_RELAXED);
    return count;
}
#else
static const kernel_set *const sets[] = {&portable_kernels};

static int count_usable(void) { return 1; }
#endif

const kernel_set *choose_kernels(void) {
    int count = count_usable();
    const char *forced = getenv("SIMEXT_ISA");
    if (!forced || !*forced) return sets[count - 1];
    for (int i = 0; i < count; i++) {
        if (strcmp(forced, sets[i]->name) == 0) return sets[i];
    }
    return NULL;
}

const char *simext_isa(void) {
    const kernel_set *kernels = choose_kernels();
    return kernels ? kernels->name : NULL;
}
