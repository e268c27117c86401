"""The order of the pieces, their learning rates, and where a run stands."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from word2vec_fast.corpus.blocks import BREAK, Block
from word2vec_fast.corpus.encoded import EncodedCorpus, Encoder
from word2vec_fast.kernels._round import Round
from word2vec_fast.options import Options
from word2vec_fast.training.plan import Plan
from word2vec_fast.training.shortcuts import PIECE_TOKENS, chunk_tokens

LEAST_CHUNKS = 16  # for each thread in a round, so that all finish together
ROUND_TOKENS = 1 << 23  # for each thread, between chances of a checkpoint
SEGMENT_TOKENS = 1 << 21  # of a re-read corpus, shuffled and trained while the next is read


class Extent(NamedTuple):
    """The expected size of one pass over a re-read corpus."""

    size: int
    in_sentences: bool

    def share(self, block: Block) -> float:
        n_breaks = int(np.count_nonzero(block.ids == BREAK))
        return (n_breaks if self.in_sentences else len(block.ids) - n_breaks) / max(self.size, 1)


@dataclass
class Position:
    """All that a checkpoint needs, besides the weights, to go on."""

    epochs: int
    first_alpha: float
    last_alpha: float
    seed: int
    n_earlier_epochs: int  # of the model, so that a second run draws differently
    measures_loss: bool
    epoch: int = 0
    n_rounds_done: int = 0  # in this epoch
    n_rounds: int = 0  # in each epoch, once known
    epoch_loss: float = 0.0
    corpus_checksum: int | None = None
    extent: Extent | None = None

    @property
    def settings(self) -> tuple[int, float, float, bool]:
        return self.epochs, self.first_alpha, self.last_alpha, self.measures_loss

    @property
    def highest_alpha(self) -> float:
        return max(self.first_alpha, self.last_alpha)

    def alphas(self, shares_of_epoch: np.ndarray) -> np.ndarray:
        done = (self.epoch + np.minimum(shares_of_epoch, 1)) / self.epochs
        return self.first_alpha + (self.last_alpha - self.first_alpha) * done


class Stretch(NamedTuple):
    """A round, with the part of its epoch that it covers."""

    round: Round
    begin: float
    end: float
    run_tokens: float  # in all epochs, as far as can be told
    corpus: EncodedCorpus  # keeps the round's file open


def spread_order(n_pieces: int) -> np.ndarray:
    """Steps by the golden ratio, so that any few pieces in a row come from all over the corpus.

    It does not follow the seed, because the order decides much of a word's neighbours.
    """
    return np.argsort(np.arange(n_pieces) * (5**0.5 - 1) / 2 % 1, kind="stable")


def stretches(
    corpus: EncodedCorpus,
    position: Position,
    options: Options,
    plan: Plan,
    n_threads: int,
    n_rounds: int,
    span: tuple[float, float] = (0, 1),
    part: int = 0,
) -> Iterator[Stretch]:
    """One pass. Its draws follow from the seed, the epoch and the part (a segment or a rank)."""
    random = np.random.default_rng(
        [position.seed, position.n_earlier_epochs + position.epoch, part]
    )
    seed = int(random.integers(1 << 63))
    n_pieces = len(corpus.bounds) - 1
    order = np.arange(n_pieces) if options.exact else spread_order(n_pieces)
    starts, stops = corpus.bounds[order], corpus.bounds[order + 1]
    done = np.append(0, np.cumsum(stops - starts)) / max(corpus.length, 1)
    shares = span[0] + (span[1] - span[0]) * done
    alphas = position.alphas(shares)
    run_tokens = position.epochs * corpus.length / max(span[1] - span[0], 1e-9)
    chunk = chunk_tokens(plan, options, position.highest_alpha, run_tokens, n_threads)
    chunk = chunk * n_pieces // max(corpus.length, 1)
    chunk = max(1, min(chunk, n_pieces // (n_rounds * n_threads * LEAST_CHUNKS)))
    for first, last in itertools.pairwise(np.arange(n_rounds + 1) * n_pieces // n_rounds):
        pieces = starts[first:last], stops[first:last], alphas[first : last + 1]
        work = Round(corpus.tokens, corpus.length, *pieces, seed, chunk)
        corpus.read_ahead(*pieces[:2])  # a run asks for each round during the one before
        yield Stretch(work, shares[first], shares[last], run_tokens, corpus)


def streamed_stretches(
    blocks: Iterable[Block],
    encoder: Encoder,
    position: Position,
    options: Options,
    plan: Plan,
    n_threads: int,
) -> Iterator[Stretch]:
    assert position.extent is not None
    blocks, done, extent = iter(blocks), 0.0, Extent(*position.extent)
    for part in itertools.count():
        begin, encoded = done, []
        for block in blocks:
            encoded.append(encoder(block))
            done += extent.share(block)
            if sum(map(len, encoded)) >= SEGMENT_TOKENS:
                break
        if not encoded:
            return
        corpus = EncodedCorpus(encoded, PIECE_TOKENS)
        yield from stretches(corpus, position, options, plan, n_threads, 1, (begin, done), part)
