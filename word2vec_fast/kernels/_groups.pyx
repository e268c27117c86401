"""Events by their group and then their time."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from word2vec_fast.kernels._table cimport prefetch
from word2vec_fast.kernels.simd cimport trailing_zeros

import numpy as np

from word2vec_fast.kernels.checks import check_indices

cdef enum:
    RUN = 32  # events that are sorted by counting
    AHEAD = 16  # events between a prefetch and its use


cdef struct Event:
    int64_t time, row


cdef void sort(Event* events, Py_ssize_t n, Event* spare) noexcept nogil:
    """A stable merge sort."""
    cdef Py_ssize_t i, place, j, left = 0, half = n // 2, right = half
    cdef bint takes_right
    cdef uint64_t taken = 0
    if n <= RUN:  # without a branch to mispredict
        memcpy(spare, events, n * sizeof(Event))
        for i in range(n):
            place = 0
            for j in range(n):
                place += spare[j].time < spare[i].time
            # Equal times have one place, and take the free ones from there in turn.
            place += trailing_zeros(~taken >> place)
            events[place], taken = spare[i], taken | <uint64_t>1 << place
        return
    sort(events, half, spare)
    sort(events + half, n - half, spare)
    memcpy(spare, events, half * sizeof(Event))
    while left < half:
        takes_right = right < n and events[right].time < spare[left].time
        events[left + right - half] = events[right] if takes_right else spare[left]
        left, right = left + 1 - takes_right, right + takes_right


def by_group(const int32_t[::1] groups not None, Py_ssize_t n_groups, const int64_t[::1] times):
    """Each event's (time, row), group by group in the order of the rows; and the groups' bounds."""
    cdef Py_ssize_t i, at, last = groups.shape[0] - 1
    cdef int64_t[:, ::1] events = np.empty((groups.shape[0], 2), np.int64)
    cdef int64_t[::1] ends = np.zeros(n_groups + 2, np.int64)
    cdef bint has_times = times is not None
    check_indices(groups, n_groups)
    if has_times and times.shape[0] != groups.shape[0]:
        raise ValueError("the times do not match the groups")
    with nogil:
        for i in range(groups.shape[0]):
            ends[groups[i] + 2] += 1
        for i in range(2, n_groups + 2):
            ends[i] += ends[i - 1]
        for i in range(groups.shape[0]):
            prefetch(&ends[groups[min(i + 2 * AHEAD, last)] + 1])
            prefetch(&events[min(ends[groups[min(i + AHEAD, last)] + 1], <int64_t>last), 0])
            at = ends[groups[i] + 1]
            events[at, 0], events[at, 1] = times[i] if has_times else 0, i
            ends[groups[i] + 1] = at + 1
    return events.base, ends.base[:n_groups + 1]


def by_time(int64_t[:, ::1] events not None, const int64_t[::1] bounds not None):
    """Sort the events between each two bounds."""
    cdef Py_ssize_t group, at
    cdef int64_t[:, ::1] spare = np.empty((np.diff(bounds).max(initial=0) // 2 + RUN, 2), np.int64)
    check_indices(bounds, events.shape[0] + 1 if events.shape[1] == 2 else 0)
    with nogil:
        for group in range(bounds.shape[0] - 1):
            for at in range(bounds[group] + 1, bounds[group + 1]):
                if events[at, 0] < events[at - 1, 0]:
                    at = bounds[group]
                    sort(<Event*>&events[at, 0], bounds[group + 1] - at, <Event*>&spare[0, 0])
                    break
