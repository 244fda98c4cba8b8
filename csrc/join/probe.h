/* Finding each member's close pairs among the members before it. */
#ifndef SIMEXT_PROBE_H
#define SIMEXT_PROBE_H

#include "join/prefixes.h"

/* Probes with one batch of members, and adds its work to *cycles, stopping once that passes the
 * budget. With no list of pairs it only counts the work. */
simext_status probe_batch(const prefix_index *index, const prefix_batch *batch, join_request *join,
                          pair_list *found, double budget, double *cycles);

#endif
