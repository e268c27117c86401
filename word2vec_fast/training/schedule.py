"""The learning rate, the order of the pieces, and how far a run has come."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from word2vec_fast.corpus.encoded import EncodedCorpus
from word2vec_fast.kernels._round import Round
from word2vec_fast.options import Options
from word2vec_fast.training import tuning
from word2vec_fast.training.position import Position


def spread_order(n_pieces: int) -> np.ndarray:
    """Steps by the golden ratio, so that any few pieces in a row come from all over the corpus.

    It does not follow the seed, because the order decides much of a word's neighbours.
    """
    return np.argsort(np.arange(n_pieces) * (5**0.5 - 1) / 2 % 1, kind="stable")


class Schedule:
    def __init__(self, position: Position) -> None:
        # One value, so that a signal handler never sees a position with the wrong round.
        self._now: tuple[Position, Round | None] = position, None

    @property
    def position(self) -> Position:
        """With the finished pieces of a round in progress."""
        start, work = self._now
        if work is None:
            return start
        n_done = work.n_pieces_done
        loss = start.epoch_loss + float(work.losses[:n_done].sum())
        return dataclasses.replace(
            start, n_pieces_done=start.n_pieces_done + n_done, epoch_loss=loss
        )

    @property
    def start(self) -> Position:
        """As it was when the latest round began."""
        return self._now[0]

    def update(self, **changes: Any) -> None:
        self._now = dataclasses.replace(self.start, **changes), self._now[1]

    def follow(self, options: Options) -> None:
        """From here on, fall as if the run had had these rates."""
        self.update(first_alpha=options.first_alpha, last_alpha=options.last_alpha)

    def begin_round(self, work: Round | None) -> None:
        self._now = self.position, work

    def end_round(self, loss: float) -> None:
        n_done, loss = self.start.n_rounds_done + 1, self.start.epoch_loss + loss
        ended = dataclasses.replace(self.start, n_rounds_done=n_done, n_pieces_done=0)
        self._now = dataclasses.replace(ended, epoch_loss=loss), None

    @property
    def highest_alpha(self) -> float:
        return max(self.start.first_alpha, self.start.last_alpha)

    def alphas(self, shares_of_epoch: Any) -> Any:
        now = self.start
        done = (now.epoch + np.minimum(shares_of_epoch, 1)) / now.epochs
        return now.first_alpha + (now.last_alpha - now.first_alpha) * done

    def rounds(
        self,
        corpus: EncodedCorpus,
        span: tuple[float, float],
        part: int,
        n_rounds: int,
        in_order: bool,
        chunk_tokens: int,
        n_threads: int,
    ) -> Iterator[Round]:
        """A pass over a corpus, which is this span of the epoch.

        Its draws follow from the seed, the epoch and the part (of a re-read corpus, or a rank's).
        """
        now, n_pieces = self.start, len(corpus.bounds) - 1
        random = np.random.default_rng([now.seed, now.n_earlier_epochs + now.epoch, part])
        seed = int(random.integers(1 << 63))
        order = np.arange(n_pieces) if in_order else spread_order(n_pieces)
        n_parts = corpus.pieces_per_bound
        chunk = chunk_tokens * n_pieces * n_parts // max(corpus.length, 1)
        most = n_pieces * n_parts // (n_rounds * n_threads * tuning.LEAST_CHUNKS)
        n_before = 0
        for first, last in itertools.pairwise(np.arange(n_rounds + 1) * n_pieces // n_rounds):
            starts, stops = corpus.bounds[order[first:last]], corpus.bounds[order[first:last] + 1]
            corpus.read_ahead(starts, stops)  # a run asks for each round during the one before
            if n_parts > 1:  # a large corpus is read in long pieces, and trained in short ones
                cuts = starts[:, None] + np.outer(stops - starts, np.arange(n_parts + 1)) // n_parts
                mixed = slice(None) if in_order else spread_order(len(starts) * n_parts)
                starts, stops = cuts[:, :-1].ravel()[mixed], cuts[:, 1:].ravel()[mixed]
            done = n_before + np.append(0, np.cumsum(stops - starts))
            shares = span[0] + (span[1] - span[0]) * (done / max(corpus.length, 1))
            n_before = done[-1]
            yield Round(
                *(corpus.tokens, corpus.length, starts, stops, self.alphas(shares), seed),
                *(max(1, min(chunk, most)), (shares[0], shares[-1]), corpus),
            )
