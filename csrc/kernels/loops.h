/* The body of kernels_*.c, in plain loops for the compiler to vectorize. The including file
 * defines KERNELS, KERNELS_NAME, and the two comparisons that give bit masks. */

#include "kernels/loops/bounds.h"
#include "kernels/loops/prefix.h"
#include "kernels/loops/rows.h"
#include "kernels/loops/scores.h"
#include "kernels/loops/select.h"
#include "kernels/loops/sums.h"

/* These build on the above. */
#include "kernels/loops/kmeans.h"
#include "kernels/loops/svm.h"

const kernel_set KERNELS = {
    .name = KERNELS_NAME,
    .finish = finishers,
    .kmeans = &kmeans_loops,
    .svm = &svm_loops,
    .copy_values = copy_values,
    .sort_by_rank = sort_by_rank,
    .largest_magnitude = largest_magnitude,
    .log_ratios = log_ratios,
    .row_sums = row_sums,
    .pair_sum = pair_sum,
    .exact_sums = exact_sums,
    .add_exact_terms = add_exact_terms,
    .quantize = quantize,
    .quantized_sums = quantized_sums,
    .weigh_postings = weigh_postings,
    .high_posting = high_posting,
    .find_postings = find_postings,
    .rank_groups = rank_groups,
    .scale_sums = scale_sums,
    .test_postings = test_postings,
    .fold_highest = fold_highest,
    .find_at_least = find_at_least,
};
