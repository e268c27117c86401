"""Training options, validated once."""

import math
import numbers
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from word2vec_fast.spelling import named
from word2vec_fast.system.text import Decoding

MAX_VECTOR_SIZE = 100_000
MAX_WINDOW = 1_000_000
MAX_NEGATIVE = 10_000
MAX_WORKERS = 4096
MAX_NGRAM = 100
MAX_PRIOR = 1_000_000
MAX_TOPICS = 10_000
MAX_SOFTMAX_WORDS = 50_000  # every step reads and writes every output row
_HUGE = 1 << 62

_INTEGER_RANGES = {
    "vector_size": (1, MAX_VECTOR_SIZE),
    "window": (1, MAX_WINDOW),
    "min_count": (0, _HUGE),
    "max_vocab_size": (1, _HUGE),
    "max_final_vocab": (1, _HUGE),
    "seed": (-math.inf, math.inf),
    "workers": (-1, MAX_WORKERS),
    "negative": (0, MAX_NEGATIVE),
    "epochs": (1, _HUGE),
    "batch_words": (1, _HUGE),
    "min_n": (0, MAX_NGRAM),
    "max_n": (0, MAX_NGRAM),
    "bucket": (0, 1 << 30),
    "word_ngrams": (1, 1),
    "null_word": (0, 0),
    "n_topics": (1, MAX_TOPICS),
    "drop_commonest": (0, _HUGE),
}
_LOWEST_REALS = {"alpha": 0, "min_alpha": 0, "sample": 0, "ns_exponent": -math.inf}
_LOWEST_REALS |= {"x_max": 1e-9, "beta": 1e-9}
_SWITCHES = (
    *("sg", "hs", "cbow_mean", "sorted_vocab", "compute_loss", "shrink_windows"),
    *("exact", "deterministic", "softmax", "progress", "normalize", "keep_rare_counts"),
)
_UNSET = {"sample": 0.0, "max_vocab_size": None}  # gensim takes None and 0 alike for these
_OPTIONAL = ("alpha", "min_alpha", "max_vocab_size", "max_final_vocab", "seed", "progress")


def checked_integer(name: str, value: Any, low: float, high: float = _HUGE) -> int:
    if not isinstance(value, numbers.Real) or not math.isfinite(value) or value != int(value):  # type: ignore[call-overload]
        raise TypeError(f"{named(name)} must be a whole number, not {value!r}")
    number = int(value)  # type: ignore[call-overload]
    if not low <= number <= high:
        allowed = f"at least {low}" if number < low and high >= _HUGE else f"from {low} to {high:,}"
        raise ValueError(f"{named(name)} must be {low if low == high else allowed}, not {value}")
    return number


def checked_real(name: str, value: Any, low: float) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{named(name)} must be a number, not {value!r}")
    if not (math.isfinite(value) and float(value) >= low):
        bar = f" and at least {low}" if math.isfinite(low) else ""
        raise ValueError(f"{named(name)} must be finite{bar}, not {value}")
    return float(value)


def checked_choice(name: str, value: Any, choices: Collection[str]) -> Any:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{named(name)} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value


def checked_workers(value: Any) -> int:
    if not (workers := checked_integer("workers", value, -1, MAX_WORKERS)):
        raise ValueError(f"{named('workers')} must be positive, or -1 for every usable CPU, not 0")
    return workers


def _checked_reach(sides: Any) -> tuple[int, ...]:
    if len(sides) != 2 or not any(sides):
        raise ValueError(
            f"window must be a number or (before, after), not both 0; got {sides!r:.60}"
        )
    return tuple(checked_integer("window", side, 0, MAX_WINDOW) for side in sides)


@dataclass(frozen=True, kw_only=True)
class Options:
    """`Word2Vec` explains each."""

    vector_size: int = 100
    alpha: float | None = None
    window: int | tuple[int, int] = 5
    min_count: int = 5
    max_vocab_size: int | None = None
    sample: float = 1e-3
    seed: int | None = 1
    workers: int = -1
    min_alpha: float | None = None
    sg: int = 0
    hs: int = 0
    negative: int = 5
    ns_exponent: float = 0.75
    cbow_mean: int = 1
    epochs: int = 5
    sorted_vocab: int = 1
    compute_loss: int = 0
    max_final_vocab: int | None = None
    shrink_windows: int = 1
    exact: int = 0
    deterministic: int = 0
    softmax: int = 0
    progress: int | None = None
    encoding: str = "utf-8"
    unicode_errors: str = "strict"
    normalize: int = 0
    sentence_break: str | None = None
    keep_rare_counts: int = 0
    # Accepted for gensim programs; they change nothing.
    batch_words: int = 10000
    null_word: int = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None and name in _OPTIONAL:
                continue
            if name in _UNSET and (value is None or value == 0):
                object.__setattr__(self, name, _UNSET[name])
                continue
            if isinstance(value, np.generic):
                value = value.item()
            if name == "window" and isinstance(value, tuple | list):
                value = _checked_reach(value)
            elif name in _INTEGER_RANGES:
                value = checked_integer(name, value, *_INTEGER_RANGES[name])
            elif name in _LOWEST_REALS:
                value = checked_real(name, value, _LOWEST_REALS[name])
            elif name in _SWITCHES:
                value = checked_integer(name, value, 0, 1)
            object.__setattr__(self, name, value)
        checked_workers(self.workers)
        Decoding(self.encoding, self.unicode_errors)

    def changed(self, values: dict[str, Any]) -> Self:
        """With these values, which are checked unless they are the present ones."""
        is_same = all(getattr(self, name) is value for name, value in values.items())
        return self if is_same else replace(self, **values)

    def check_objective(self) -> None:
        """Apart from the rest, because attributes are assigned one at a time."""
        if not self.outputs:
            raise ValueError(f"{named('hs', 0)} with {named('negative', 0)} would train nothing")
        if self.softmax and self.hs:
            raise ValueError(f"{named('softmax')} and {named('hs')} are different objectives")

    def even_window(self) -> int:
        """For gensim and fastText, which have no other."""
        if len(set(self.reach)) > 1:
            warnings.warn(
                f"the window {self.window} becomes {max(self.reach)} on both sides", stacklevel=2
            )
        return max(self.reach)

    def generator(self, *stream: int) -> "np.random.Generator":
        return np.random.default_rng(None if self.seed is None else [self.seed % 2**64, *stream])

    @property
    def decoding(self) -> Decoding:
        return Decoding(self.encoding, self.unicode_errors)

    @property
    def reach(self) -> tuple[int, int]:
        """Of a window, before and after its centre."""
        return self.window if isinstance(self.window, tuple) else (self.window, self.window)

    @property
    def first_alpha(self) -> float:
        return (0.025 if self.sg else 0.05) if self.alpha is None else self.alpha

    @property
    def last_alpha(self) -> float:
        return self.first_alpha * 1e-4 if self.min_alpha is None else self.min_alpha

    @property
    def outputs(self) -> list[str]:
        """The output matrices that the objective needs."""
        return ["syn1neg"] * bool(self.negative or self.softmax) + ["syn1"] * self.hs

    @property
    def ngram_lengths(self) -> tuple[int, int]:
        return 0, 0

    @property
    def n_buckets(self) -> int | None:
        return None


@dataclass(frozen=True, kw_only=True)
class SubwordOptions(Options):
    min_n: int = 3
    max_n: int = 6
    bucket: int = 2_000_000
    word_ngrams: int = 1

    @property
    def ngram_lengths(self) -> tuple[int, int]:
        return self.min_n, self.max_n

    @property
    def n_buckets(self) -> int:
        return self.bucket if self.max_n >= max(self.min_n, 1) else 0


@dataclass(frozen=True, kw_only=True)
class CountedOptions(Options):
    alpha: float = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_real("alpha", self.alpha, 1e-9)


@dataclass(frozen=True, kw_only=True)
class GloVeOptions(CountedOptions):
    x_max: float = 10.0


@dataclass(frozen=True, kw_only=True)
class TopicOptions(CountedOptions):
    n_topics: int = 100
    beta: float = 0.01
    drop_commonest: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if max(self.alpha, self.beta) > MAX_PRIOR:
            raise ValueError(f"alpha and beta must be at most {MAX_PRIOR:,}")
