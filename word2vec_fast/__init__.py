"""Fast word2vec for Python, and a drop-in for the original C toolkit."""

import concurrent.futures.thread  # noqa: F401  libraries need it, and it refuses a late import

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi are imported on first use, so a program starts with only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
