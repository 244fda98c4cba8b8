/* Choosing how a search is done, and building what that needs. */
#include "search/plan.h"
#include "index/exact_lists.h"
#include "index/quantized_lists.h"

simext_status simext_index_prepare(const simext_index *index, int64_t k) {
    if (!index || k < 0) return SIMEXT_BAD_ARGUMENT;
    for (int64_t i = 0; i < index->n_segments; i++) {
        segment *rows = index->segments[i];
        bool built = suits_pruning(rows, &index->scoring, k)
                         ? quantized_lists_of(rows, &index->scoring) != NULL
                         : exact_lists_of(rows, &index->scoring) != NULL;
        if (!built) return SIMEXT_NO_MEMORY;
    }
    return SIMEXT_OK;
}
