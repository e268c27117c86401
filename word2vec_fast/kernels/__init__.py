"""The compiled loops. `inner` and `search` are the best builds that this processor runs."""

import functools
import importlib.util
import os
from types import ModuleType
from typing import TYPE_CHECKING

from word2vec_fast.kernels._machine import instruction_sets


def _build_of(module: str, instruction_set: str) -> str:
    suffix = "" if instruction_set == "baseline" else f"_{instruction_set}"
    return f"word2vec_fast.{module}{suffix}"


@functools.cache
def supported() -> list[str]:
    """The instruction sets that were built and that this processor runs, fastest first."""
    return [s for s in instruction_sets() if importlib.util.find_spec(_build_of("_inner", s))]


ENVIRONMENT_VARIABLE = "WORD2VEC_FAST_SIMD"
INSTRUCTION_SET = os.environ.get(ENVIRONMENT_VARIABLE) or supported()[0]


def load(module: str, instruction_set: str = INSTRUCTION_SET) -> ModuleType:
    if instruction_set not in supported():
        raise ValueError(
            f"{ENVIRONMENT_VARIABLE}={instruction_set} is not available here; "
            f"choose from {', '.join(supported())}"
        )
    return importlib.import_module(_build_of(module, instruction_set))


if TYPE_CHECKING:
    from word2vec_fast import _inner as inner
    from word2vec_fast.kernels import _search as search
else:
    inner, search = load("_inner"), load("kernels._search")

__all__ = ["INSTRUCTION_SET", "inner", "load", "search", "supported"]
