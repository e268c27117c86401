"""What every command does around its work: output bytes, signals, errors and the exit status."""

import functools
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

from word2vec_fast.system import portable
from word2vec_fast.system.text import printable

Command: TypeAlias = Callable[[list[str]], None]


class ContractError(Exception):
    """A message and status that scripts may expect from the C tools, which print it to stdout."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


USER_ERRORS = (
    *(ArithmeticError, EOFError, ImportError, LookupError, MemoryError, OSError, RuntimeError),
    *(TypeError, ValueError, Warning),
)


def describe(error: BaseException) -> str:
    return printable(" ".join(str(error).split("\n"))) or type(error).__name__


def for_terminal(word: str) -> str:
    """To a script, the C tools' commands pass every byte."""
    return printable(word) if sys.stdout.isatty() else word


def command(name: str) -> Callable[[Command], Callable[..., int]]:
    """Turn a function of the arguments into an entry point that returns the exit status."""

    def decorate(function: Command) -> Callable[..., int]:
        def show_warning(message: Any, *_: Any, **__: Any) -> None:
            print(f"{name}: warning: {describe(message)}", file=sys.stderr)

        @functools.wraps(function)
        def main(arguments: list[str] | None = None) -> int:
            if isinstance(sys.stdout, io.TextIOWrapper):  # words are bytes, and pass through
                sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="\n")
            # Leaving by an exception removes any unfinished output file.
            previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            try:
                with warnings.catch_warnings():
                    warnings.showwarning = show_warning
                    function(sys.argv[1:] if arguments is None else arguments)
                sys.stdout.flush()
            except ContractError as error:
                print(error)
                return error.status
            except KeyboardInterrupt:
                return 128 + signal.SIGINT
            except USER_ERRORS as error:
                if isinstance(error, OSError) and portable.is_broken_pipe(error):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                    return 128 + portable.SIGPIPE
                print(f"{name}: error: {describe(error)}", file=sys.stderr)
                return 1
            finally:
                signal.signal(signal.SIGTERM, previous)
            return 0

        return main

    return decorate
