"""The compiled loops. `inner` and `search` are the best builds that this processor runs."""

import importlib
import os
from types import ModuleType
from typing import TYPE_CHECKING

from word2vec_fast.kernels._cpu import supported

ENVIRONMENT_VARIABLE = "WORD2VEC_FAST_SIMD"
INSTRUCTION_SET = os.environ.get(ENVIRONMENT_VARIABLE) or supported()[0]


def load(module: str, instruction_set: str = INSTRUCTION_SET) -> ModuleType:
    if instruction_set not in supported():
        raise ValueError(
            f"{ENVIRONMENT_VARIABLE}={instruction_set} is not available here; "
            f"choose from {', '.join(supported())}"
        )
    suffix = "" if instruction_set == "baseline" else f"_{instruction_set}"
    return importlib.import_module(f"word2vec_fast.{module}{suffix}")


if TYPE_CHECKING:
    from word2vec_fast import _inner as inner
    from word2vec_fast.kernels import _search as search
else:
    inner, search = load("_inner"), load("kernels._search")

__all__ = ["INSTRUCTION_SET", "inner", "load", "search", "supported"]
