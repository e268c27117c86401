"""The C tools' `-flag value` arguments. argparse cannot do this: the first of a repeat wins."""

import difflib
from collections.abc import Callable
from typing import Any, NamedTuple

from word2vec_fast.cli.console import ContractError
from word2vec_fast.system import files, outputs

HELP_FLAGS = ("--help", "-help", "-h")


class Flag(NamedTuple):
    name: str
    parse: Callable[[str], Any]
    default: Any
    help: str


def switch(value: str) -> int:
    return int(int(value) != 0)


def path(value: str) -> str:
    if not value:
        raise ValueError(value)
    return value


_KINDS = {int: "a whole number", float: "a number", switch: "0 or 1", path: "a path"}


def usage(summary: str, flags: list[Flag], example: str) -> str:
    rows = [
        f"  {flag.name:20}{flag.help}"
        + ("" if flag.default is None else f" (default {flag.default})")
        for flag in flags
    ]
    return "\n".join(
        [summary, "", "Options, each followed by a value:", *rows, "", f"Example: {example}"]
    )


def wants_help(arguments: list[str]) -> bool:
    return not arguments or any(argument in HELP_FLAGS for argument in arguments)


def parse(arguments: list[str], flags: list[Flag]) -> dict[str, Any]:
    """A value for every flag, by its name."""
    known, given = {flag.name: flag for flag in flags}, dict[str, Any]()
    words = iter(arguments)
    for name in words:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            raise ValueError(
                f"unknown flag {name}; " + (f"try {near[0]}" if near else "see --help")
            )
        value = next(words, None)
        if value is None or value in known:
            raise ContractError(f"Argument missing for {name}")
        try:
            given.setdefault(name, known[name].parse(value))
        except ValueError:
            raise ValueError(f"{name} takes {_KINDS[known[name].parse]}, not {value!r}") from None
    return {flag.name: given.get(flag.name, flag.default) for flag in flags}


def corpus_files(train: str | None) -> list[str]:
    """What `-train` names: a file, a pipe, or a folder of files."""
    if train is None or not files.exists(train):
        raise ContractError("ERROR: training data file not found!")
    return files.files_under(train)


def check_outputs(values: dict[str, Any], flags: list[str], inputs: list[str]) -> None:
    """Before any work: each output can be written, and would destroy no other file of the run."""
    targets = [values[flag] for flag in flags if values[flag] is not None]
    for i, target in enumerate(targets):
        outputs.check_writable(target, inputs + targets[:i])
        outputs.check_outside(target, values["-train"])
