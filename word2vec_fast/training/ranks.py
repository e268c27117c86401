"""Where a run takes place. `distributed.py` has the same interface for MPI."""

import contextlib
from typing import Any, TypeVar

from word2vec_fast.corpus.sources import Source
from word2vec_fast.counting import Tally
from word2vec_fast.training import tuning
from word2vec_fast.training.plan import Plan
from word2vec_fast.training.schedule import Schedule
from word2vec_fast.training.weights import Weights

Value = TypeVar("Value")


class Ranks:
    """One machine."""

    rank = 0
    is_alone = True  # so rounds need not be counted beforehand, nor finished for a checkpoint
    n_bytes_sent = 0

    def aborting(self) -> contextlib.AbstractContextManager[None]:
        """An error in the block ends the other ranks too."""
        return contextlib.nullcontext()

    def total(self, value: Any) -> Any:
        return value

    def from_first(self, value: Value) -> Value:
        return value

    def require_same(self, what: str, value: Any) -> None:
        pass

    def shard(self, source: Source, workers: int) -> Source:
        """This rank's part of the corpus."""
        return source

    def combine(self, mine: Tally) -> Tally:
        """The counts of the whole corpus."""
        return mine

    def rounds_in_epoch(self, n_tokens: int, n_threads: int) -> int:
        return n_tokens // (tuning.ROUND_TOKENS * n_threads) + 1

    def start_from(self, weights: Weights, plan: Plan) -> None:
        """Give every rank the first one's weights."""

    def synchronise(self, schedule: Schedule, n_tokens: int) -> bool:
        """Call it after each round of an epoch of that size. Returns whether all ranks agree."""
        return True


def ranks_of(comm: Any) -> Ranks:
    if comm is None:
        return Ranks()
    from word2vec_fast.training.distributed import MpiRanks

    return MpiRanks(comm)
