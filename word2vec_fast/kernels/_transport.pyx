"""The cheapest way to move one weighted set of points onto another, by the network simplex."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

import numpy as np


cdef struct Node:  # sources come first, then sinks
    int64_t parent, first_child, next_sibling, previous_sibling, depth
    int64_t flow  # on the route to the parent
    double price  # on each route of the tree, the two prices add up to the cost


@cython.final
@cython.internal
cdef class Shipment:
    """A spanning tree of the routes in use."""

    cdef const double[:, ::1] costs
    cdef double[::1] sink_prices  # side by side, for the search
    cdef object memory
    cdef Node* nodes
    cdef Py_ssize_t n_sources, n_sinks

    def __cinit__(self, costs):
        self.costs, self.sink_prices = costs, np.zeros(costs.shape[1])
        self.n_sources, self.n_sinks = costs.shape
        cdef int64_t[:, ::1] memory = np.full((sum(costs.shape), sizeof(Node) // 8), -1, np.int64)
        self.memory, self.nodes = memory, <Node*>&memory[0, 0]

    cdef void attach(self, int64_t child, int64_t parent, int64_t flow) noexcept nogil:
        cdef Node* node = self.nodes + child
        node.parent, node.flow, node.previous_sibling = parent, flow, -1
        node.next_sibling = self.nodes[parent].first_child
        if node.next_sibling >= 0:
            self.nodes[node.next_sibling].previous_sibling = child
        self.nodes[parent].first_child = child

    cdef void detach(self, int64_t child) noexcept nogil:
        cdef Node* node = self.nodes + child
        if node.previous_sibling >= 0:
            self.nodes[node.previous_sibling].next_sibling = node.next_sibling
        else:
            self.nodes[node.parent].first_child = node.next_sibling
        if node.next_sibling >= 0:
            self.nodes[node.next_sibling].previous_sibling = node.previous_sibling

    cdef void reprice(self, int64_t top) noexcept nogil:
        """Set the depths and prices from `top` down."""
        cdef int64_t at = top, parent
        cdef Node* node
        while True:
            node = self.nodes + at
            parent, node.depth, node.price = node.parent, 0, 0
            if parent >= 0:
                node.depth = self.nodes[parent].depth + 1
                node.price = self.costs[min(at, parent), max(at, parent) - self.n_sources]
                node.price -= self.nodes[parent].price
            if at >= self.n_sources:
                self.sink_prices[at - self.n_sources] = node.price
            if node.first_child >= 0:
                at = node.first_child
                continue
            while at != top and self.nodes[at].next_sibling < 0:
                at = self.nodes[at].parent
            if at == top:
                return
            at = self.nodes[at].next_sibling

    cdef void start(self, int64_t[::1] supply, int64_t[::1] demand) noexcept nogil:
        """Each source in turn fills the cheapest sinks that have room."""
        cdef Py_ssize_t source, sink = 0, j
        cdef double least
        for source in range(self.n_sources):
            while supply[source]:
                least = INFINITY
                for j in range(self.n_sinks):
                    if self.costs[source, j] < least and demand[j]:
                        sink, least = j, self.costs[source, j]
                if supply[source] <= demand[sink]:
                    self.attach(source, self.n_sources + sink, supply[source])
                    demand[sink], supply[source] = demand[sink] - supply[source], 0
                else:
                    self.attach(self.n_sources + sink, source, demand[sink])
                    supply[source], demand[sink] = supply[source] - demand[sink], 0
        self.reprice(self.n_sources + sink)

    cdef void pivot(self, int64_t source, int64_t sink) noexcept nogil:
        """Open this route, and send around its cycle until another route is empty."""
        cdef int64_t[2] ends = [source, sink]
        cdef int64_t amount = 1LL << 62, emptied = 0, at, above, flow, parent
        cdef int side, emptied_side = 0
        while ends[0] != ends[1]:
            side = self.nodes[ends[0]].depth < self.nodes[ends[1]].depth
            at = ends[side]
            if (at >= self.n_sources) == side and self.nodes[at].flow < amount:
                amount, emptied, emptied_side = self.nodes[at].flow, at, side
            ends[side] = self.nodes[at].parent
        for side in range(2):
            at = sink if side else source
            while at != ends[0]:
                self.nodes[at].flow += -amount if (at >= self.n_sources) == side else amount
                at = self.nodes[at].parent
        at, parent = (sink, source) if emptied_side else (source, sink)
        while parent != emptied:  # the part that was cut off now hangs from the new route
            above, flow = self.nodes[at].parent, self.nodes[at].flow
            self.detach(at)
            self.attach(at, parent, amount)
            at, parent, amount = above, at, flow
        self.reprice(sink if emptied_side else source)

    cdef bint improve(self, double tolerance) noexcept nogil:
        """Give each source its best route, if that is a gain. Returns whether any was."""
        cdef Py_ssize_t source, sink, j
        cdef double least
        cdef const double* costs
        cdef const double* prices = &self.sink_prices[0]
        cdef bint has_gained = False
        for source in range(self.n_sources):
            costs, sink, least = &self.costs[source, 0], -1, self.nodes[source].price - tolerance
            for j in range(self.n_sinks):
                if costs[j] - prices[j] < least:
                    sink, least = j, costs[j] - prices[j]
            if sink >= 0:
                self.pivot(source, self.n_sources + sink)
                has_gained = True
        return has_gained


def cheapest_routes(costs, source_counts, sink_counts):
    """(sources, sinks, shares moved), with each side's positive counts scaled to a total of 1."""
    n, totals, dearest = len(source_counts), (sum(source_counts), sum(sink_counts)), costs.max()
    if costs.shape != (n, len(sink_counts)) or min(source_counts + sink_counts) <= 0:
        raise ValueError("the counts do not match the costs")
    if not 0 <= costs.min() <= dearest < 1e100:
        raise ValueError("the distance cannot be found, because a vector is not finite")
    # A grain more at each source keeps every route of a tree in use, so pivots cannot cycle.
    grains = 2 * n + 1
    if totals[0] * totals[1] * grains >= 1 << 61:
        raise ValueError("the documents are too long")
    cdef int64_t[::1] supply = np.array([c * totals[1] * grains + 1 for c in source_counts], "i8")
    cdef int64_t[::1] demand = np.array([c * totals[0] * grains for c in sink_counts], "i8")
    cdef double tolerance = 1e-10 * dearest
    cdef Shipment shipment = Shipment(costs)
    cdef bint has_gained = True
    demand[0] += n
    with nogil:
        shipment.start(supply, demand)
    while has_gained:
        with nogil:
            has_gained = shipment.improve(tolerance)
        PyErr_CheckSignals()
    nodes = shipment.memory.base
    children = np.flatnonzero(nodes[:, 0] >= 0)
    parents, flows = nodes[children, 0], (nodes[children, 5] + n) // grains
    shares = flows / (totals[0] * totals[1])
    return np.minimum(children, parents), np.maximum(children, parents) - n, shares
