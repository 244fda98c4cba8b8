/* The version, and the message of each status. */
#include "simext.h"

int simext_abi_version(void) { return SIMEXT_ABI_VERSION; }

const char *simext_status_message(simext_status status) {
    switch (status) {
    case SIMEXT_OK: return "no error";
    case SIMEXT_NO_MEMORY: return "out of memory";
    case SIMEXT_BAD_ARGUMENT: return "an argument is NULL or out of range";
    case SIMEXT_UNKNOWN_MEASURE: return "no measure has that name";
    case SIMEXT_UNKNOWN_PARAMETER: return "the measure has no such parameter";
    case SIMEXT_BAD_PARAMETER: return "a parameter is outside its range";
    case SIMEXT_BAD_INDPTR: return "indptr falls, or points outside the stored values";
    case SIMEXT_BAD_COLUMN: return "a column index is out of range";
    case SIMEXT_NOT_FINITE: return "the input contains NaN or infinity";
    case SIMEXT_NEGATIVE: return "the measure is not defined for negative values";
    case SIMEXT_BAD_MAGNITUDE: return "a row's largest value is outside 1e-140 to 1e140 in size";
    case SIMEXT_TOO_WIDE: return "the matrix has more than 2147483647 columns";
    case SIMEXT_MISMATCH: return "the indexes differ in measure or in number of columns";
    case SIMEXT_TOO_MANY_PAIRS: return "the join has more pairs than allowed";
    case SIMEXT_CANCELLED: return "cancelled";
    case SIMEXT_BAD_ISA:
        return "SIMEXT_ISA must be portable, avx2 or avx512, and one that this processor has";
    }
    return "unknown status";
}
