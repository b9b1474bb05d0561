"""MDI: a prefix tree whose states are merged while the likelihood lost, per state removed, is under α.

Every node of the tree stands for a state and for the edge into it. States that are kept are red.
The busiest state just outside them is folded, on trial, into the few red states that it looks most
like; it joins the best of them or turns red. Trials are taken back from a log of what they wrote.
"""

from libc.math cimport INFINITY, log

import numpy as np

cdef enum:
    END = 0  # the symbol that ends a string; it leads nowhere
    TRIES = 6
    TABLE = 4096

cdef struct Node:
    int symbol, count, target, sibling  # the edge; `target` is the node itself until it is merged
    int first, total, red  # the state: its first edge, their counts' sum, its number among the red or -1

cdef struct Write:
    int* place
    int value

cdef struct Pair:
    int kept, folded, depth

cdef struct Tree:
    Node* nodes
    Pair* pairs
    Write* log
    int written

cdef double[TABLE] XLOGX
XLOGX[0] = 0
for _count in range(1, TABLE):
    XLOGX[_count] = _count * log(_count)


cdef inline double xlogx(int count) noexcept nogil:
    return XLOGX[count] if count < TABLE else count * log(count)


cdef inline double pooling(int a, int b) noexcept nogil:
    return xlogx(a + b) - xlogx(a) - xlogx(b)


cdef inline int* link(Node* nodes, int state, int symbol) noexcept nogil:
    """Where the state's edge for this symbol is named, or would be: node 0 is nobody's edge."""
    cdef int* place = &nodes[state].first
    while place[0] and nodes[place[0]].symbol != symbol:
        place = &nodes[place[0]].sibling
    return place


cdef inline void write(Tree* tree, int* place, int value) noexcept nogil:
    tree.log[tree.written] = Write(place, place[0])
    tree.written += 1
    place[0] = value


cdef void undo(Tree* tree) noexcept nogil:
    while tree.written:
        tree.written -= 1
        tree.log[tree.written].place[0] = tree.log[tree.written].value


cdef double fold(Tree* tree, int red, int blue, int horizon) noexcept nogil:
    """Merge, `horizon` symbols deep, and return the log likelihood lost for each state removed."""
    cdef Node* nodes = tree.nodes
    cdef int pending = 1, removed = 0, edge, following
    cdef int* place
    cdef double loss = 0
    cdef Pair pair
    tree.written = 0
    write(tree, &nodes[blue].target, red)
    tree.pairs[0] = Pair(red, blue, 1)
    while pending:
        pending -= 1
        pair = tree.pairs[pending]
        removed += 1
        loss += pooling(nodes[pair.kept].total, nodes[pair.folded].total)
        write(tree, &nodes[pair.kept].total, nodes[pair.kept].total + nodes[pair.folded].total)
        edge = nodes[pair.folded].first
        while edge:
            following = nodes[edge].sibling
            place = link(nodes, pair.kept, nodes[edge].symbol)
            if place[0]:
                loss -= pooling(nodes[place[0]].count, nodes[edge].count)
                write(tree, &nodes[place[0]].count, nodes[place[0]].count + nodes[edge].count)
                if nodes[edge].total and pair.depth < horizon:
                    tree.pairs[pending] = Pair(nodes[place[0]].target, edge, pair.depth + 1)
                    pending += 1
            else:
                write(tree, place, edge)
                write(tree, &nodes[edge].sibling, 0)
            edge = following
    return loss / removed


cdef int grow(Node* nodes, const int[::1] symbols) noexcept nogil:
    cdef int size = 1, state = 0
    cdef int* place
    cdef Py_ssize_t i
    nodes[0] = Node(0, 0, 0, 0, 0, 0, 0)
    for i in range(symbols.shape[0]):
        if symbols[i] >= 0:
            place = link(nodes, state, symbols[i])
            if not place[0]:
                place[0], nodes[size] = size, Node(symbols[i], 0, size, 0, 0, 0, -1)
                size += 1
            nodes[state].total += 1
            state = place[0]
            nodes[state].count += 1
        if symbols[i] <= END:
            state = 0
    return size


cdef int shortlist(
    const Node* nodes, int blue, const int[::1] reds, int red_count,
    const int[::1] types, bint same_entry, int[::1] counts, int* best,
) noexcept nogil:
    """The red states of the same type whose next symbol alone would lose least by the merge."""
    cdef double losses[TRIES]
    cdef double loss
    cdef int r, k, found = 0, edge = nodes[blue].first
    cdef int kind = types[nodes[edge].symbol]
    counts[:] = 0
    while edge:
        counts[nodes[edge].symbol], edge = nodes[edge].count, nodes[edge].sibling
    for r in range(red_count):
        edge = nodes[reds[r]].first
        if types[nodes[edge].symbol] != kind or same_entry and nodes[reds[r]].symbol != nodes[blue].symbol:
            continue
        loss = pooling(nodes[reds[r]].total, nodes[blue].total)
        while edge:
            if counts[nodes[edge].symbol]:
                loss -= pooling(nodes[edge].count, counts[nodes[edge].symbol])
            edge = nodes[edge].sibling
        if found == TRIES and loss >= losses[TRIES - 1]:
            continue
        found = min(found + 1, TRIES)
        k = found - 1
        while k and losses[k - 1] > loss:
            losses[k], best[k] = losses[k - 1], best[k - 1]
            k -= 1
        losses[k], best[k] = loss, reds[r]
    return found


def merge_states(
    const int[::1] symbols, const int[::1] types, double alpha, int horizon, int min_count, int max_states,
    bint same_entry=False,
):
    cdef Py_ssize_t size = symbols.shape[0] + 1
    if not (1 < size < 2**28 and max_states > 0 and min_count > 0):
        raise ValueError("merge_states needs some symbols, and limits above zero")
    if not 0 <= np.max(symbols) < types.shape[0]:
        raise ValueError("a symbol lies outside the alphabet")
    # A fold meets each node once as a state and once as an edge, and writes at most twice for it.
    cdef unsigned char[::1] node_memory = np.empty(size * sizeof(Node), np.uint8)
    cdef unsigned char[::1] pair_memory = np.empty(size * sizeof(Pair), np.uint8)
    cdef unsigned char[::1] log_memory = np.empty((2 * size + 2) * sizeof(Write), np.uint8)
    cdef int[::1] reds = np.zeros(max_states, np.intc)
    cdef int[::1] counts = np.zeros(types.shape[0], np.intc)
    cdef Node* nodes = <Node*>&node_memory[0]
    cdef Tree tree = Tree(nodes, <Pair*>&pair_memory[0], <Write*>&log_memory[0], 0)
    cdef int candidates[TRIES]
    cdef int red_count = 1, busiest, busy, r, k, edge, chosen, tries
    cdef double loss, least

    with nogil:
        grow(nodes, symbols)
        while True:
            busiest = 0
            for r in range(red_count):
                edge = nodes[reds[r]].first
                while edge:
                    if nodes[nodes[edge].target].red < 0:
                        busiest = max(busiest, nodes[edge].total)
                    edge = nodes[edge].sibling
            if busiest < min_count:
                break
            # A sweep takes all that are nearly as busy, which saves searching for each in turn.
            busy = max(min_count, busiest - busiest // 4)
            for r in range(red_count):
                edge = nodes[reds[r]].first
                while edge:
                    if nodes[nodes[edge].target].red < 0 and nodes[edge].total >= busy:
                        chosen, least = -1, alpha if red_count < max_states else INFINITY
                        tries = shortlist(nodes, edge, reds, red_count, types, same_entry, counts, candidates)
                        for k in range(tries):
                            loss = fold(&tree, candidates[k], edge, horizon)
                            undo(&tree)
                            if loss < least:
                                chosen, least = candidates[k], loss
                        if chosen >= 0:
                            fold(&tree, chosen, edge, <int>size)
                        elif red_count < max_states:
                            nodes[edge].red, reds[red_count] = red_count, edge
                            red_count += 1
                        else:
                            nodes[edge].target = 0  # no room, and no state of its type
                    edge = nodes[edge].sibling

    table = np.zeros((2, red_count, types.shape[0]), np.intc)
    table[1] = -1
    cdef int[:, :, ::1] found = table
    for r in range(red_count):
        edge = nodes[reds[r]].first
        while edge:
            found[0, r, nodes[edge].symbol] = nodes[edge].count
            found[1, r, nodes[edge].symbol] = nodes[nodes[edge].target].red
            edge = nodes[edge].sibling
    return table[0], table[1]
