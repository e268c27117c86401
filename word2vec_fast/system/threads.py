"""How many threads to run, and running them in order."""

import functools
import itertools
import os
import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import numpy as np

from word2vec_fast.system.limits import usable_cpus

SLAB_VALUES = 1 << 20

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pool:
    """Like `ThreadPoolExecutor`, which refuses work in a thread that outlives the main one.

    With no threads, `submit` does the job itself.
    """

    def __init__(self, n_threads: int) -> None:
        self._n_threads, self._threads = n_threads, list[threading.Thread]()
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]
        self._jobs = queue.SimpleQueue()

    def submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        if len(self._threads) < self._n_threads:
            (thread := threading.Thread(target=self._serve, daemon=True)).start()
            self._threads.append(thread)
        future: Future[Result] = Future()
        if self._threads:
            self._jobs.put((future, functools.partial(function, item)))
        else:
            future.set_result(function(item))
        return future

    def _serve(self) -> None:
        while job := self._jobs.get():
            try:
                job[0].set_result(job[1]())
            except BaseException as error:
                job[0].set_exception(error)
            del job  # an idle thread must not keep a matrix alive

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        for _thread in self._threads:
            self._jobs.put(None)
        for thread in () if sys.is_finalizing() else self._threads:
            thread.join()


def thread_count(workers: int = -1) -> int:
    """Threads beyond the CPUs would only wait, and their copies of rows would go stale."""
    return usable_cpus() if workers == -1 else min(workers, usable_cpus())


def blas_threads(workers: int) -> AbstractContextManager[object]:
    from threadpoolctl import threadpool_limits

    return threadpool_limits(thread_count(workers), "blas")


@functools.cache
def _standing_pool(process_id: int) -> Pool:
    """One for each process, because threads do not survive a fork."""
    return Pool(usable_cpus())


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
    with Pool(n_threads) as pool:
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
