/* Machines with any kernel, a block of rows at a time. The block is solved within its own small
 * square of the kernel, so its long lines are read once, and only for duals that have changed. */
#include "svm/svm.h"

simext_status svm_improve_block(const double *kernel, const double *inner, const int64_t *block,
                                int64_t size, int64_t n, const double *costs, double tolerance,
                                int64_t max_passes, double *duals, double *decisions) {
    const kernel_set *kernels = choose_kernels();
    if (!kernels) return SIMEXT_BAD_ISA;
    arena memory = {0};
    int64_t *order = TAKE(&memory, int64_t, size);
    double *own_duals = TAKE(&memory, double, size), *own_decisions = TAKE(&memory, double, size);
    if (memory.failed) {
        arena_free(&memory);
        return SIMEXT_NO_MEMORY;
    }
    for (int64_t i = 0; i < size; i++) {
        order[i] = i;
        own_duals[i] = duals[block[i]];
        own_decisions[i] = decisions[block[i]];
    }
    uint64_t random = 0;
    bool moved = true;
    for (int64_t pass = 0; pass < max_passes && moved; pass++) {
        shuffle(order, size, &random);
        moved = false;
        for (int64_t place = 0; place < size; place++) {
            int64_t i = order[place];
            double cost = costs[block[i]], own = inner[i * size + i];
            double best = best_dual(own_duals[i], cost, own_decisions[i], own);
            bool dropped = best == 0 && own_duals[i] != 0;
            if (!dropped && !(mended(best - own_duals[i], cost, own) > tolerance)) continue;
            kernels->svm->add_multiple(inner + i * size, size, best - own_duals[i], own_decisions);
            own_duals[i] = best;
            moved = true;
        }
    }
    for (int64_t i = 0; i < size; i++) {
        double step = own_duals[i] - duals[block[i]];
        if (step != 0) kernels->svm->add_multiple(kernel + i * n, n, step, decisions);
        duals[block[i]] = own_duals[i];
    }
    arena_free(&memory);
    return SIMEXT_OK;
}
