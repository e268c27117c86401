"""The cheapest way to move one weighted set of points onto another."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t

import numpy as np


@cython.final
@cython.internal
cdef class Shipment:
    """Successive shortest paths. Prices keep cost - source price - sink price from going negative,
    and hold it at 0 wherever something flows, so that Dijkstra's search applies."""

    cdef const double[:, ::1] costs
    cdef int64_t[:, ::1] flows  # by sink, then source
    cdef int64_t[::1] supply, demand, source_before, sink_before
    cdef double[::1] source_prices, sink_prices, source_distances, sink_distances
    cdef uint8_t[::1] is_settled
    cdef Py_ssize_t n_sources, n_sinks

    def __cinit__(self, costs, supply, demand):
        self.costs = costs
        n, m = self.n_sources, self.n_sinks = costs.shape
        self.flows = np.zeros((m, n), np.int64)
        self.supply, self.sink_before = np.array([supply, supply], np.int64)
        self.demand, self.source_before = np.array([demand, demand], np.int64)
        self.source_prices, self.source_distances = np.zeros((2, n))
        self.sink_prices, self.sink_distances = np.zeros((2, m))
        self.is_settled = np.zeros(m, np.uint8)

    cdef void reach(self, Py_ssize_t source, double distance) noexcept nogil:
        cdef Py_ssize_t sink
        cdef double further
        self.source_distances[source] = distance
        distance -= self.source_prices[source]
        for sink in range(self.n_sinks):
            further = distance + self.costs[source, sink] - self.sink_prices[sink]
            if further < self.sink_distances[sink] and not self.is_settled[sink]:
                self.sink_distances[sink], self.source_before[sink] = further, source

    cdef Py_ssize_t find_room(self, Py_ssize_t start) noexcept nogil:
        """The nearest sink with demand left, going back along flows from those that are full."""
        cdef Py_ssize_t i, sink = 0
        cdef double nearest
        self.source_distances[:] = INFINITY
        self.sink_distances[:] = INFINITY
        self.is_settled[:] = False
        self.reach(start, 0)
        while True:
            nearest = INFINITY
            for i in range(self.n_sinks):
                if self.sink_distances[i] < nearest and not self.is_settled[i]:
                    sink, nearest = i, self.sink_distances[i]
            if self.demand[sink]:
                break
            self.is_settled[sink] = True
            for i in range(self.n_sources):
                if self.flows[sink, i] and self.source_distances[i] == INFINITY:
                    self.sink_before[i] = sink
                    self.reach(i, nearest)
        for i in range(self.n_sources):
            self.source_prices[i] += max(nearest - self.source_distances[i], 0)
        for i in range(self.n_sinks):
            self.sink_prices[i] -= max(nearest - self.sink_distances[i], 0)
        return sink

    cdef void send(self, Py_ssize_t start, Py_ssize_t sink) noexcept nogil:
        """As much as the path found allows."""
        cdef int64_t amount = min(self.supply[start], self.demand[sink])
        cdef Py_ssize_t source = self.source_before[sink]
        while source != start:
            amount = min(amount, self.flows[self.sink_before[source], source])
            source = self.source_before[self.sink_before[source]]
        self.supply[start] -= amount
        self.demand[sink] -= amount
        while True:
            source = self.source_before[sink]
            self.flows[sink, source] += amount
            if source == start:
                return
            sink = self.sink_before[source]
            self.flows[sink, source] -= amount


def least_cost(costs, source_counts, sink_counts):
    """The mean cost of a unit, with each side's positive counts scaled to a total of 1."""
    cdef Py_ssize_t source
    if costs.shape != (len(source_counts), len(sink_counts)) or not costs.size:
        raise ValueError("the counts do not match the costs")
    if not (0 <= costs.min() <= costs.max() < 1e100 and min(source_counts + sink_counts) > 0):
        raise ValueError("the distance cannot be found, because a vector is not finite")
    n_sources, n_sinks = sum(source_counts), sum(sink_counts)
    cdef Shipment shipment = Shipment(
        costs, [n * n_sinks for n in source_counts], [n * n_sources for n in sink_counts]
    )
    with nogil:
        for source in range(shipment.n_sources):
            while shipment.supply[source]:
                shipment.send(source, shipment.find_room(source))
    return float((costs.T * shipment.flows).sum()) / (n_sources * n_sinks)
