"""How many threads to run, and running them in order."""

import functools
import itertools
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import numpy as np

SLAB_VALUES = 1 << 20

Item = TypeVar("Item")
Result = TypeVar("Result")


@functools.cache
def _container_quota() -> float:
    root = Path("/sys/fs/cgroup")
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if (root / names[0]).exists():
            quota, period = " ".join((root / name).read_text() for name in names).split()
            if quota.isdigit():
                return math.ceil(int(quota) / int(period))
    return math.inf


def usable_cpus() -> int:
    """The CPUs that this process may use, within its affinity and its container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(min(allowed or 1, _container_quota()))


def thread_count(workers: int = -1) -> int:
    """Threads beyond the CPUs would only wait, and their copies of rows would go stale."""
    return usable_cpus() if workers == -1 else min(workers, usable_cpus())


def blas_threads(workers: int) -> AbstractContextManager[object]:
    from threadpoolctl import threadpool_limits

    return threadpool_limits(thread_count(workers), "blas")


@functools.cache
def _standing_pool(process_id: int) -> ThreadPoolExecutor:
    """One for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(usable_cpus())


def run_shares(function: Callable[[int], None], n_shares: int) -> None:
    """function(0), function(1)... at once, for jobs too short to start threads for."""
    others = [_standing_pool(os.getpid()).submit(function, i) for i in range(1, n_shares)]
    function(0)
    for future in others:
        future.result()


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int = -1
) -> Iterator[Result]:
    """`map` on threads, reading only a few items ahead. A single item starts no thread."""
    n_threads = thread_count(workers)
    items = iter(items)
    head = list(itertools.islice(items, 2))
    is_serial = n_threads == 1 or len(head) < 2
    items = itertools.chain(head, items)
    del head
    if is_serial:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def for_slabs(function: Callable[[slice], object], matrix: np.ndarray, workers: int) -> None:
    """Call it on every slab of rows. Slabs do not depend on `workers`, so results need not."""
    step = SLAB_VALUES // matrix.shape[1] + 1
    slabs = (slice(start, start + step) for start in range(0, len(matrix), step))
    deque(ordered_map(function, slabs, workers), maxlen=0)
