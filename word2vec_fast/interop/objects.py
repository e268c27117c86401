"""Converting models, vectors and phrases to and from gensim's, in memory."""

import copy
import dataclasses
import importlib
import inspect
import itertools
from typing import Any

import numpy as np

from word2vec_fast import sampling, storage
from word2vec_fast.formats.stored import Lacking
from word2vec_fast.interop import gensim_phrases, gensim_state
from word2vec_fast.interop.patch import original
from word2vec_fast.models.phrases import FrozenPhrases, PhraseJoiner, Phrases, scorer_name
from word2vec_fast.models.word2vec import Word2Vec
from word2vec_fast.parameters import Parameters
from word2vec_fast.system.threads import thread_count
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.subwords import FastTextKeyedVectors


class _OwnNgrams:
    """Asks a subclass of gensim's vectors that has its own idea of a word's n-grams."""

    def __init__(self, vectors: Any) -> None:
        self._vectors = copy.copy(vectors)

    def __call__(self, words: list[Any]) -> tuple[np.ndarray, np.ndarray]:
        asked = copy.copy(self._vectors)
        asked.index_to_key = [word for word in words if word is not None]
        asked.recalc_char_ngram_buckets()
        found = iter(asked.buckets_word)
        bags: list[Any] = [
            np.zeros(0, int),
            *([] if word is None else next(found) for word in words),
        ]
        return np.cumsum([len(bag) for bag in bags]), np.concatenate(bags).astype(np.int32)


def _own_ngrams(vectors: Any) -> _OwnNgrams | None:
    method = getattr(vectors, "recalc_char_ngram_buckets", None)
    return _OwnNgrams(vectors) if method and not method.__module__.startswith("gensim.") else None


def _rows_of(vectors: Any) -> Parameters:
    if hasattr(vectors, "bucket") and not len(vectors):  # its matrices come with its vocabulary
        rows = FastTextKeyedVectors(
            vectors.vector_size, vectors.min_n, vectors.max_n, vectors.bucket
        )._rows
    else:
        rows = gensim_state.vectors_of(gensim_state.Fields(vectors))
    rows.own_ngrams = _own_ngrams(vectors)
    return rows


def from_gensim(obj: Any) -> Any:
    """Make our equal of gensim's `obj`: a model, vectors or phrases. They share no array."""
    if isinstance(obj, Word2Vec | KeyedVectors | PhraseJoiner):
        return obj
    fields = gensim_state.Fields(obj)
    try:
        if fields.has("delimiter"):
            return Phrases._from_data(gensim_phrases.phrases_of(fields))
        if fields.has("wv"):
            rows, state = gensim_state.model_of(fields)
            rows.own_ngrams = _own_ngrams(obj.wv)
            return copy.deepcopy(Word2Vec._around(rows, state))
        rows = _rows_of(obj) if fields.has("key_to_index") else gensim_state.vectors_of(fields)
        rows.arrays = {name: np.array(array) for name, array in rows.arrays.items()}
        return storage.class_for(rows, "vectors_class", KeyedVectors)._around(rows)
    except Lacking as error:
        raise TypeError(f"the object {error}") from None


def _vectors(ours: KeyedVectors) -> Any:
    rows = ours._rows
    storage.check_whole(rows, ours.vector_size)
    if rows.has_ngrams:
        theirs = original("fasttext", "FastTextKeyedVectors")(
            ours.vector_size, rows.min_n, rows.max_n, 0
        )
        theirs.bucket = len(rows.arrays["vectors_ngrams"])
    else:
        theirs = original("keyedvectors", "KeyedVectors")(ours.vector_size)
    arrays = rows.snapshot()
    vars(theirs).update({name: np.array(arrays[name]) for name in arrays.keys() - {"whole_words"}})
    theirs.index_to_key, theirs.key_to_index = list(ours.index_to_key), dict(ours.key_to_index)
    theirs.expandos, theirs.next_index = copy.deepcopy(ours.expandos), len(ours)
    if rows.has_ngrams:
        theirs.vectors_vocab = rows.own_rows_for([f"<{key}>" for key in ours], "utf-8")
        theirs.recalc_char_ngram_buckets()
    return theirs


def _model(ours: Word2Vec) -> Any:
    ours._data.vocabulary.check_unmoved()
    names = ("fasttext", "FastText") if ours._kind == "subwords" else ("word2vec", "Word2Vec")
    known = inspect.signature(model_type := original(*names)).parameters
    given = {f.name: getattr(ours, f.name) for f in dataclasses.fields(ours.options)}
    given |= {"workers": thread_count(ours.workers), "seed": (ours.seed or 0) % 2**32}
    given["window"] = ours.options.even_window()
    theirs = model_type(**{name: value for name, value in given.items() if name in known})
    theirs.wv = _vectors(ours.wv)
    for name in storage.HISTORY.keys() & {*vars(theirs), "effective_min_count"}:
        setattr(theirs, name, getattr(ours, name))
    if not len(ours.wv):
        return theirs
    counts = ours._data.vocabulary.counts
    theirs.wv.expandos["sample_int"] = sampling.keep_thresholds(counts, ours.sample)
    if ours.syn1neg is not None:
        theirs.syn1neg = np.array(ours.syn1neg)
        theirs.make_cum_table()
    if tree := ours._data.vocabulary.tree:
        (offsets, turns), last = tree.paths(), len(counts) - 2
        theirs.syn1 = np.vstack([ours.syn1[last::-1], ours.syn1[last + 1 :]])
        steps = {"code": (turns & 1).astype(np.uint8), "point": (last - (turns >> 1)).astype("u4")}
        for name, flat in steps.items():
            paths = (flat[start:stop] for start, stop in itertools.pairwise(offsets))
            theirs.wv.expandos[name] = np.fromiter(paths, object)
    return theirs


def _phrases(ours: PhraseJoiner) -> Any:
    module = importlib.import_module("gensim.models.phrases")
    theirs = module.Phrases(delimiter=ours.delimiter, connector_words=ours.connector_words)
    if isinstance(ours, Phrases):
        theirs.vocab, theirs.corpus_word_count = ours.vocab.summed(), ours.corpus_word_count
        theirs.max_vocab_size = ours.max_vocab_size or 1 << 62
    elif isinstance(ours, FrozenPhrases):
        theirs = theirs.freeze()
        theirs.phrasegrams = dict(ours.phrasegrams)
    own = {short: getattr(module, name) for name, short in gensim_phrases.SCORERS.items()}
    theirs.scoring = own.get(scorer_name(ours.scoring), ours.scoring)
    theirs.threshold, theirs.min_count = ours.threshold, ours.min_count
    return theirs


def to_gensim(obj: Word2Vec | KeyedVectors | Phrases | FrozenPhrases) -> Any:
    """Make gensim's equal of our `obj`: a model, vectors or phrases. It needs gensim 4."""
    if isinstance(obj, Word2Vec):
        with obj._data.inputs.settled():
            return _model(obj)
    if isinstance(obj, KeyedVectors):
        return _vectors(obj)
    if isinstance(obj, PhraseJoiner):
        return _phrases(obj)
    raise TypeError(f"expected a model, vectors or phrases of word2vec_fast, not {obj!r:.60}")
