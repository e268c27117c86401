"""Worker threads. The calling thread stays free for signals, progress and reading ahead."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from typing import Protocol

from word2vec_fast.kernels._round import Round
from word2vec_fast.system.threads import Pool

POLL_SECONDS = 0.1


class Worker(Protocol):
    def refresh(self) -> None: ...

    def train(self, round: Round, /) -> int: ...


@contextmanager
def working(
    pool: Pool, workers: Sequence[Worker], work: Round, poll: Callable[[], None]
) -> Iterator[None]:
    """Train a round during the block. However that ends, every worker has stopped after it."""
    futures: list[Future[int]] = []
    try:
        for worker in workers:
            worker.refresh()
        for worker in workers:
            futures.append(pool.submit(worker.train, work))
        yield
        while True:
            done, running = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            poll()
            if not running:
                return
    finally:
        work.cancel()
        wait(futures)
