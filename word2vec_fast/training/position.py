"""Where a run stands."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from word2vec_fast.options import checked_integer, checked_real


class Extent(NamedTuple):
    """The size of one pass over a corpus that is read again for each epoch."""

    size: int
    in_sentences: bool


@dataclass(frozen=True)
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
    n_pieces_done: int = 0  # in this round
    n_rounds: int = 0  # in each epoch, once known
    epoch_loss: float = 0.0
    corpus_checksum: int | None = None
    extent: Extent | None = None
    n_workers: int = 0  # of a deterministic run, which must go on with as many
    run_tokens: float = 0  # in all epochs, once that can be told

    def checked(self) -> Self:
        """For one that was read from a file."""
        for name, value in vars(self).items():
            if name in ("first_alpha", "last_alpha", "epoch_loss", "run_tokens"):
                checked_real(name, value, 0)
            elif name == "extent":
                checked_integer(name, Extent(*value).size if value else 0, 0)
            elif name != "corpus_checksum" and not (isinstance(value, int) and value >= 0):
                raise ValueError(f"{name} must be a whole number, not {value!r:.60}")
        return self
