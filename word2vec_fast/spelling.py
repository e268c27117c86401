"""Options in messages, as the caller spells them: `min_count=5` in Python, `-min-count 5` else."""

import contextlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar

_flags: ContextVar[Mapping[str, str] | None] = ContextVar("flags", default=None)


@contextlib.contextmanager
def as_flags(flag_of_option: Mapping[str, str]) -> Iterator[None]:
    token = _flags.set(flag_of_option)
    try:
        yield
    finally:
        _flags.reset(token)


def named(option: str, value: object = None) -> str:
    flag = (_flags.get() or {}).get(option)
    if value is None:
        return flag or option
    return f"{flag} {value}" if flag else f"{option}={value}"


def any_of(*options: str) -> str:
    """Those that the caller has, joined by "or"."""
    flags = _flags.get()
    return " or ".join(named(option) for option in options if flags is None or option in flags)
