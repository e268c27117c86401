"""Many workers on few cores, as many cores would run them.

The system would give each thread a long turn. Here they take one chunk each in rotation,
so every worker's private rows are as stale as they are when all run at once.
"""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock


@contextlib.contextmanager
def _in_rotation(pool: Any, workers: Any, work: Any) -> Iterator[Iterator[None]]:
    for worker in workers:
        worker.begin(work)
    while sum(worker.train(work, 1) for worker in workers):
        pass
    yield iter(())


@contextlib.contextmanager
def many_cores(in_lockstep: bool) -> Iterator[None]:
    """Lets `workers` exceed the CPUs, as real threads or in lockstep."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch("word2vec_fast.system.threads.usable_cpus", lambda: 4096))
        if in_lockstep:
            stack.enter_context(mock.patch("word2vec_fast.training.crew.working", _in_rotation))
        yield
