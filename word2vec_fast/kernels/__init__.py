"""The compiled loops. `inner` is the best build of `_inner.pyx` that this processor runs."""

import importlib
import os
from types import ModuleType
from typing import TYPE_CHECKING

from word2vec_fast.kernels._cpu import supported

ENVIRONMENT_VARIABLE = "WORD2VEC_FAST_SIMD"


def load(instruction_set: str) -> ModuleType:
    if instruction_set not in supported():
        raise ValueError(
            f"{ENVIRONMENT_VARIABLE}={instruction_set} is not available here; "
            f"choose from {', '.join(supported())}"
        )
    suffix = "" if instruction_set == "baseline" else f"_{instruction_set}"
    return importlib.import_module(f"word2vec_fast._inner{suffix}")


INSTRUCTION_SET = os.environ.get(ENVIRONMENT_VARIABLE) or supported()[0]

if TYPE_CHECKING:
    from word2vec_fast import _inner as inner
else:
    inner = load(INSTRUCTION_SET)

__all__ = ["INSTRUCTION_SET", "inner", "load", "supported"]
