"""Worker threads. The calling thread stays free for signals, progress and reading ahead."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from word2vec_fast.kernels import inner
from word2vec_fast.kernels._round import Round
from word2vec_fast.options import Options
from word2vec_fast.system.threads import Pool
from word2vec_fast.training.plan import Plan
from word2vec_fast.training.softmax import SoftmaxWorker
from word2vec_fast.training.weights import Weights

POLL_SECONDS = 0.1


class Hand(NamedTuple):
    """One of the threads that run lanes."""

    lanes: inner.Lanes
    home: int

    def begin(self, work: Round) -> None:
        if self.home == 0:
            self.lanes.begin(work)

    def train(self, work: Round, max_jobs: int = -1) -> int:
        return self.lanes.train(work, max_jobs, self.home)


class Worker(Protocol):
    def begin(self, work: Round, /) -> None: ...

    def train(self, work: Round, /) -> int | None: ...


Workers = Sequence[Worker]


def hire(options: Options, weights: Weights, plan: Plan, n_threads: int) -> Workers:
    if options.softmax:
        return [SoftmaxWorker(weights, plan)]
    if plan.n_lanes:
        lanes, n_threads = inner.Lanes(weights, plan), min(n_threads, plan.n_lanes)
        return [Hand(lanes, i * plan.n_lanes // n_threads) for i in range(n_threads)]
    return [inner.Worker(weights, plan) for _ in range(n_threads)]


@contextmanager
def working(pool: Pool, workers: Workers, work: Round) -> Iterator[Iterator[None]]:
    """Start on a round, and give an iterator that wakes now and then until it is done.

    However the block ends, every worker has stopped after it.
    """
    futures: list[Future[int | None]] = []

    def polls() -> Iterator[None]:
        while True:
            done, running = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not running:
                return
            yield

    try:
        for worker in workers:
            worker.begin(work)
        for worker in workers:
            futures.append(pool.submit(worker.train, work))
        yield polls()
    finally:
        work.cancel()
        wait(futures)
