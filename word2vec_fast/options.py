"""Training options, validated once."""

import dataclasses
import difflib
import math
import numbers
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from word2vec_fast.spelling import named
from word2vec_fast.system.text import Decoding

MAX_VECTOR_SIZE = 100_000
MAX_WINDOW = 1_000_000
MAX_NEGATIVE = 10_000
MAX_WORKERS = 4096
_HUGE = 1 << 62

_GENSIM_3_NAMES = {"size": "vector_size", "iter": "epochs"}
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
    "min_n": (0, 100),
    "max_n": (0, 100),
    "bucket": (0, 1 << 30),
    "word_ngrams": (1, 1),
    "null_word": (0, 0),
}
_LOWEST_REALS = {"alpha": 0, "min_alpha": 0, "sample": 0, "ns_exponent": -math.inf}
_SWITCHES = (
    *("sg", "hs", "cbow_mean", "sorted_vocab", "compute_loss", "shrink_windows"),
    *("exact", "softmax", "progress"),
)
_OPTIONAL = ("alpha", "min_alpha", "max_vocab_size", "max_final_vocab", "seed", "progress")


def checked_integer(name: str, value: Any, low: float, high: float = _HUGE) -> int:
    if not isinstance(value, numbers.Real) or not math.isfinite(value) or value != int(value):  # type: ignore[call-overload]
        raise TypeError(f"{named(name)} must be a whole number, not {value!r}")
    number = int(value)  # type: ignore[call-overload]
    if not low <= number <= high:
        allowed = f"at least {low}" if high >= _HUGE else f"from {low} to {high:,}"
        raise ValueError(f"{named(name)} must be {low if low == high else allowed}, not {value}")
    return number


def checked_real(name: str, value: Any, low: float) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{named(name)} must be a number, not {value!r}")
    if not (math.isfinite(value) and float(value) >= low):
        bar = f" and at least {low}" if math.isfinite(low) else ""
        raise ValueError(f"{named(name)} must be finite{bar}, not {value}")
    return float(value)


@dataclass(frozen=True, kw_only=True)
class Options:
    """docs/api.md explains each."""

    # gensim's order of arguments
    POSITIONAL: ClassVar[str] = (
        "vector_size alpha window min_count max_vocab_size sample seed workers min_alpha sg hs "
        "negative ns_exponent cbow_mean"
    )

    vector_size: int = 100
    alpha: float | None = None
    window: int = 5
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
    softmax: int = 0
    progress: int | None = None
    encoding: str = "utf-8"
    unicode_errors: str = "strict"
    sentence_break: str | None = None
    # Accepted for gensim programs; they change nothing.
    batch_words: int = 10000
    null_word: int = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None and name in _OPTIONAL:
                continue
            if isinstance(value, np.generic):
                value = value.item()
            if name in _INTEGER_RANGES:
                value = checked_integer(name, value, *_INTEGER_RANGES[name])
            elif name in _LOWEST_REALS:
                value = checked_real(name, value, _LOWEST_REALS[name])
            elif name in _SWITCHES:
                value = checked_integer(name, value, 0, 1)
            object.__setattr__(self, name, value)
        if self.workers == 0:
            raise ValueError("workers must be positive, or -1 for every usable CPU, not 0")
        Decoding(self.encoding, self.unicode_errors)

    @classmethod
    def from_arguments(cls, *args: Any, **kwargs: Any) -> Self:
        names = [field.name for field in dataclasses.fields(cls)]
        for name in kwargs:
            if name in _GENSIM_3_NAMES:
                raise TypeError(f"{name}= is gensim 3's spelling; use {_GENSIM_3_NAMES[name]}=")
            if name not in names:
                near = difflib.get_close_matches(name, names, n=1)
                raise TypeError(f"unknown option {name}=" + (f"; try {near[0]}=" if near else ""))
        if len(args) > len(order := cls.POSITIONAL.split()):
            raise TypeError(f"pass the options after {order[-1]} by name")
        options = cls(**dict(zip(order, args, strict=False)), **kwargs)
        options.check_objective()
        return options

    def check_objective(self) -> None:
        """Apart from the rest, because attributes are assigned one at a time."""
        if not (self.hs or self.negative or self.softmax):
            raise ValueError(
                f"{named('hs', 0)} with {named('negative', 0)} would train nothing; set one of them"
            )
        if self.softmax and self.hs:
            raise ValueError(
                f"{named('softmax')} and {named('hs')} are different objectives; choose one"
            )

    @property
    def decoding(self) -> Decoding:
        return Decoding(self.encoding, self.unicode_errors)

    @property
    def first_alpha(self) -> float:
        return (0.025 if self.sg else 0.05) if self.alpha is None else self.alpha

    @property
    def last_alpha(self) -> float:
        return self.first_alpha * 1e-4 if self.min_alpha is None else self.min_alpha

    @property
    def has_word_outputs(self) -> bool:
        return bool(self.negative or self.softmax)


@dataclass(frozen=True, kw_only=True)
class SubwordOptions(Options):
    POSITIONAL: ClassVar[str] = (
        "sg hs vector_size alpha window min_count max_vocab_size word_ngrams sample seed workers "
        "min_alpha negative ns_exponent cbow_mean"
    )

    min_n: int = 3
    max_n: int = 6
    bucket: int = 2_000_000
    word_ngrams: int = 1
