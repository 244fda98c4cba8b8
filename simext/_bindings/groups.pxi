# Two walks over scored pairs in which each step depends on the last, so that NumPy cannot do them.

cdef struct linkage_graph:
    # Each group has a linked list of edges. An edge's end may since have merged into another group.
    int64_t *head
    int64_t *tail
    int64_t *following
    int64_t *ends
    double *totals  # of the scores of all the pairs of rows that the edge stands for
    double *sizes
    int64_t *parents
    int64_t *edge_to  # scratch: by group, the edge that reaches it, or -1
    uint8_t *states


cdef enum:
    GROUP_OPEN, GROUP_IN_CHAIN, GROUP_FINISHED


cdef inline int64_t group_of(int64_t *parents, int64_t row) noexcept nogil:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


cdef void tidy_edges(linkage_graph *graph, int64_t group) noexcept nogil:
    """Leaves one edge to each unfinished neighbour."""
    cdef int64_t edge = graph.head[group], other
    cdef int64_t *link = &graph.head[group]
    while edge >= 0:
        other = group_of(graph.parents, graph.ends[edge])
        if other != group and graph.states[other] != GROUP_FINISHED:
            if graph.edge_to[other] >= 0:
                graph.totals[graph.edge_to[other]] += graph.totals[edge]
            else:
                graph.ends[edge] = other
                graph.edge_to[other] = graph.tail[group] = link[0] = edge
                link = &graph.following[edge]
        edge = graph.following[edge]
    link[0] = -1


cdef int64_t nearest_group(
    linkage_graph *graph, int64_t group, int64_t previous, double least
) noexcept nogil:
    """The neighbour of highest mean score, or -1 if none reaches `least`.

    `previous` wins ties and the rest of the chain is passed over, so rounding cannot make a cycle.
    """
    tidy_edges(graph, group)
    cdef int64_t edge = graph.head[group], nearest = -1, other
    cdef double mean, best = least
    while edge >= 0:
        other = graph.ends[edge]
        graph.edge_to[other] = -1
        mean = graph.totals[edge] / (graph.sizes[group] * graph.sizes[other])
        if other == previous or graph.states[other] == GROUP_OPEN:
            if mean > best or (mean == best and (nearest < 0 or other == previous)):
                best, nearest = mean, other
        edge = graph.following[edge]
    return nearest


def average_linkage(indptr, ends, totals, sizes, double least, cancel):
    """Each row's group, named by one of its rows, from a symmetric CSR graph, which is used up.

    The nearest-neighbour chain (Murtagh 1983): follow nearest neighbours until two groups are each
    other's, and merge those. A merged group is never nearer to a third than the nearer of its parts
    was, so this gives the groups that merging the best pair each time would.
    """
    cdef int64_t n = len(sizes), first, length, group, previous, nearest
    filled = np.diff(indptr) > 0
    head, tail = np.where(filled, indptr[:-1], -1), indptr[1:] - 1
    following = np.arange(1, len(ends) + 1, dtype=np.int64)
    following[tail[filled]] = -1
    parents, edge_to = np.arange(n, dtype=np.int64), np.full(n, -1, np.int64)
    states, chain_array = np.zeros(n, np.uint8), np.empty(n, np.int64)
    cdef linkage_graph graph = linkage_graph(
        <int64_t *>address(head), <int64_t *>address(tail), <int64_t *>address(following),
        <int64_t *>address(ends), <double *>address(totals), <double *>address(sizes),
        <int64_t *>address(parents), <int64_t *>address(edge_to), <uint8_t *>address(states))
    cdef int64_t *chain = <int64_t *>address(chain_array)
    cdef volatile int32_t *stop = <int32_t *>address(cancel)
    with nogil:
        first = length = 0
        while first < n and not (stop != NULL and stop[0]):
            if length == 0:
                if graph.parents[first] != first or graph.states[first] == GROUP_FINISHED:
                    first += 1
                    continue
                chain[0], length = first, 1
            group = chain[length - 1]
            previous = chain[length - 2] if length > 1 else -1
            graph.states[group] = GROUP_IN_CHAIN
            nearest = nearest_group(&graph, group, previous, least)
            if nearest < 0:
                graph.states[group] = GROUP_FINISHED
                length -= 1
            elif nearest == previous:
                # The lower row names the group, so that `first` has not passed it.
                group, nearest = min(group, nearest), max(group, nearest)
                graph.parents[nearest] = group
                graph.sizes[group] += graph.sizes[nearest]
                graph.following[graph.tail[group]] = graph.head[nearest]
                graph.tail[group] = graph.tail[nearest]
                graph.states[group] = GROUP_OPEN
                length -= 2
            else:
                chain[length] = nearest
                length += 1
        for group in range(n):
            graph.parents[group] = group_of(graph.parents, group)
    return parents


def take_in_turn(lefts, rights, spare):
    """How often each pair is taken, if each in turn takes all that both its ends have spare."""
    taken = np.empty(len(lefts), np.int64)
    cdef int64_t *left = <int64_t *>address(lefts)
    cdef int64_t *right = <int64_t *>address(rights)
    cdef int64_t *free = <int64_t *>address(spare)
    cdef int64_t *out = <int64_t *>address(taken)
    cdef int64_t i, n = len(lefts)
    with nogil:
        for i in range(n):
            out[i] = min(free[left[i]], free[right[i]])
            free[left[i]] -= out[i]
            free[right[i]] -= out[i]
    return taken
