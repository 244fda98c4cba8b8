/* Choosing the instruction set. */
#include "kernels/kernels.h"

const kernel_set *choose_kernels(void) {
    const kernel_set *usable[3] = {&portable_kernels};
    int count = 1;
#ifdef HAS_X86_KERNELS
    if (__builtin_cpu_supports("avx2")) usable[count++] = &avx2_kernels;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
        usable[count++] = &avx512_kernels;
    }
#endif
    const char *forced = getenv("SIMEXT_ISA");
    if (!forced || !*forced) return usable[count - 1];
    for (int i = 0; i < count; i++) {
        if (strcmp(forced, usable[i]->name) == 0) return usable[i];
    }
    return NULL;
}

const char *simext_isa(void) {
    const kernel_set *kernels = choose_kernels();
    return kernels ? kernels->name : NULL;
}
