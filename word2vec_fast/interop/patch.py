"""Making packages that import gensim use our classes."""

import contextvars
import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import word2vec_fast

_READERS = ["LineSentence", "PathLineSentences", "Text8Corpus"]
_NAMES_BY_MODULE = {
    "word2vec": ["Word2Vec", "KeyedVectors", *_READERS],
    "keyedvectors": ["KeyedVectors"],
    "fasttext": ["FastText", "load_facebook_model", "load_facebook_vectors", "save_facebook_model"],
}
_TOP_LEVEL_NAMES = ["Word2Vec", "KeyedVectors", "FastText"]

# gensim's pickles name its classes, so while it saves or loads, the names are its own again.
_is_gensim_pickling = contextvars.ContextVar("is_gensim_pickling", default=False)


def original(module: str, name: str) -> Any:
    """gensim's own, with or without the patch."""
    return _with_gensim_names(getattr)(importlib.import_module(f"gensim.models.{module}"), name)


def _loading_ours_too(load: Callable[..., Any]) -> Any:
    def either(cls: type, fname_or_handle: Any, mmap: str | None = None) -> Any:
        is_subclass = cls is not original("fasttext", "FastTextKeyedVectors")
        return (
            load(cls, fname_or_handle, mmap=mmap)
            if is_subclass
            else word2vec_fast.KeyedVectors.load(fname_or_handle, mmap)
        )

    return classmethod(either)


def _front_of(original: ModuleType, names: list[str]) -> ModuleType:
    """Stands in for one of gensim's modules, whose own globals stay as they were."""

    def look_up(name: str) -> Any:
        is_ours = name in names and not _is_gensim_pickling.get()
        return getattr(word2vec_fast if is_ours else original, name)

    front = ModuleType(original.__name__)
    vars(front).update({name: value for name, value in vars(original).items() if name not in names})
    public = [name for name in vars(original) if not name.startswith("_")]
    vars(front).update(__getattr__=look_up, __all__=public)
    return front


def _with_gensim_names(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        token = _is_gensim_pickling.set(True)
        try:
            return function(*args, **kwargs)
        finally:
            _is_gensim_pickling.reset(token)

    return wrapper


def patch_gensim() -> None:
    """Make gensim's `Word2Vec`, `KeyedVectors` and `FastText` ours, for later imports."""
    models = importlib.import_module("gensim.models")
    if models.Word2Vec is word2vec_fast.Word2Vec:
        return
    importlib.import_module("gensim.models.poincare")  # it must subclass gensim's KeyedVectors
    storable = importlib.import_module("gensim.utils").SaveLoad
    storable.save = _with_gensim_names(storable.save)
    storable.load = classmethod(_with_gensim_names(storable.load.__func__))
    # Packages subclass this one for its internals, so the name stays gensim's.
    subwords = models.fasttext.FastTextKeyedVectors
    subwords.load = _loading_ours_too(subwords.load.__func__)
    # Plain pickle must find the class of a Doc2Vec's vectors too, with or without this patch.
    models.KeyedVectors.__module__ = "gensim.models.doc2vec"

    for short_name, names in _NAMES_BY_MODULE.items():
        front = _front_of(getattr(models, short_name), names)
        sys.modules[front.__name__] = front
        setattr(models, short_name, front)
    for name in _TOP_LEVEL_NAMES:
        setattr(models, name, getattr(word2vec_fast, name))
