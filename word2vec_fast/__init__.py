"""Fast word2vec for Python, and a drop-in for the original C toolkit."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Modules are imported on first use, so that a program starts with only what it needs.
_NAMES_BY_MODULE = {
    "corpus.readers": ["IdSentences", "LineSentence", "PathLineSentences", "Text8Corpus"],
    "gensim_patch": ["patch_gensim"],
    "models.cooccurrence": ["Cooccurrence"],
    "models.fasttext": ["FastText"],
    "models.phrases": ["ENGLISH_CONNECTOR_WORDS", "FrozenPhrases", "Phraser", "Phrases"],
    "models.word2vec": ["Word2Vec"],
    "plotting": ["plot_loss", "plot_words"],
    "training.callbacks": ["CallbackAny2Vec", "StopTraining"],
    "vectors.keyed_vectors": ["KeyedVectors"],
    "vectors.loading": ["load_vectors"],
    "vectors.subwords": ["FastTextKeyedVectors", "load_facebook_vectors"],
    "vocabulary": ["RULE_DEFAULT", "RULE_DISCARD", "RULE_KEEP"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
