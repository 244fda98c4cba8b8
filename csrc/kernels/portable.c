/* The vector loops, compiled for any processor. */
#include "kernels/kernels.h"

/* One bit for each of 8 values, set where it is >= floor. */
INLINE unsigned at_least_8(const double *values, double floor) {
    unsigned found = 0;
    for (int i = 0; i < 8; i++) found |= (unsigned)(values[i] >= floor) << i;
    return found;
}

INLINE unsigned postings_at_least_16(const posting *postings, posting least) {
    unsigned found = 0;
    for (int i = 0; i < 16; i++) found |= (unsigned)(postings[i] >= least) << i;
    return found;
}

#define KERNELS portable_kernels
#define KERNELS_NAME "portable"
#include "kernels/loops.h"
