"""Libraries that only some features need."""

import importlib
from typing import Any


def needed(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {module}; install word2vec-fast with its extra: pip install '.[{extra}]'",
            name=error.name,
        ) from error
