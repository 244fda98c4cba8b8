/* Handing tasks to the caller's threads. */
#ifndef SIMEXT_THREADS_H
#define SIMEXT_THREADS_H

#include "base/platform.h"

/* Work is estimated in cycles of a core of about this speed. */
#define CYCLES_A_SECOND 3.5e9

INLINE int count_threads(const simext_threads *threads) {
    return threads ? MAX(threads->count, 1) : 1;
}

/* Calls task(work, 0) to task(work, n - 1): one after another if there are no threads. */
INLINE simext_status run_tasks(const simext_threads *threads, simext_task *task, void *work,
                               int64_t n, double cycles) {
    if (threads && n)
        return threads->run(threads->context, task, work, n, cycles / CYCLES_A_SECOND);
    for (int64_t i = 0; i < n; i++) TRY(task(work, i));
    return SIMEXT_OK;
}

/* Into how many tasks to cut n things: enough that the threads end together, though tasks differ,
 * and that none has more than `most`; but not so many that starting them costs much. */
INLINE int64_t count_tasks(const simext_threads *threads, int64_t n, int64_t most, double cycles) {
    enum { TASKS_A_THREAD = 12, SHORTEST_TASK = 1000000 };
    double even = count_threads(threads) > 1 ? TASKS_A_THREAD * count_threads(threads) : 1;
    return MIN(n, MAX((int64_t)MIN(even, cycles / SHORTEST_TASK), n / most + 1));
}

/* Where the i-th of n_parts equal parts of n things begins. */
INLINE int64_t part_start(int64_t n, int64_t n_parts, int64_t i) {
    return i * (n / n_parts) + MIN(i, n % n_parts);
}

#endif
