"""gensim's path to `KeyedVectors`."""

from word2vec_fast.vectors.keyed_vectors import KeyedVectors

__all__ = ["KeyedVectors"]
