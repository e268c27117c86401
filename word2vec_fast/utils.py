"""The place where gensim programs look for `simple_preprocess`."""

from word2vec_fast.corpus.normalizing import simple_preprocess

__all__ = ["simple_preprocess"]
