"""Errors that lead from a misspelt name, or one of gensim's that we lack, to the right one."""

import difflib
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

GENSIM_3_OPTIONS = {"size": "vector_size", "iter": "epochs"}
GENSIM_3_MODEL_NAMES = GENSIM_3_OPTIONS | {
    name: f"model.wv.{name}"
    for name in ("most_similar", "similarity", "doesnt_match", "save_word2vec_format")
}
GENSIM_3_VECTORS_NAMES = {
    "vocab": "key_to_index, or get_vecattr(key, 'count')",
    "index2word": "index_to_key",
    "index2entity": "index_to_key",
    "syn0": "vectors",
    "vectors_norm": "get_normed_vectors()",
    "add": "add_vectors",
}
# gensim calls these while it trains. We never do, so an override would be skipped in silence.
_GENSIM_HOOKS = (
    *("_do_train_job", "_do_train_epoch", "_train_epoch", "_train_epoch_corpusfile"),
    *("_worker_loop", "_worker_loop_corpusfile", "_job_producer", "_get_next_alpha"),
    *("_get_thread_working_mem", "_scan_vocab", "scan_vocab", "prepare_vocab", "prepare_weights"),
    *("init_weights", "update_weights", "make_cum_table", "create_binary_tree", "seeded_vector"),
)


def with_option_hints(function: Function) -> Function:
    """Name the option that was meant, where Python would only name the one that was not."""
    known = inspect.signature(function).parameters

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        for name in kwargs.keys() - known.keys():
            if name in GENSIM_3_OPTIONS:
                raise TypeError(f"{name}= is gensim 3's spelling; use {GENSIM_3_OPTIONS[name]}=")
            near = difflib.get_close_matches(name, known, n=1)
            raise TypeError(f"unknown option {name}=" + (f"; try {near[0]}=" if near else ""))
        return function(*args, **kwargs)

    return cast(Function, checked)


def no_attribute(owner: object, name: str, old_names: dict[str, str]) -> AttributeError:
    if name in old_names:
        return AttributeError(f"{name} is gensim 3's spelling; use {old_names[name]}")
    return AttributeError(f"{type(owner).__name__!r} object has no attribute {name!r}")


def refuse_gensim_hooks(model_type: type) -> None:
    if hook := next((name for name in _GENSIM_HOOKS if hasattr(model_type, name)), None):
        raise TypeError(
            f"{model_type.__name__} overrides {hook}, a hook of gensim's that word2vec_fast "
            "never calls; pass its sentences as an iterable, or keep this class on gensim"
        )
