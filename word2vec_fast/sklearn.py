"""A scikit-learn transformer. It needs the `sklearn` extra."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from word2vec_fast.corpus.readers import RawTexts
from word2vec_fast.models.word2vec import Word2Vec


def _corpus(documents: Any) -> Any:
    if isinstance(documents, RawTexts):
        return documents
    if isinstance(documents, str | bytes):
        raise ValueError("expected an iterable of documents, not one string")
    if hasattr(documents, "columns") or getattr(documents, "shape", ())[1:] == (1,):
        raise TypeError("expected one column of documents, not a table")
    documents = list(documents.to_pylist() if hasattr(documents, "to_pylist") else documents)
    are_raw = [isinstance(document, str) for document in documents]
    if any(are_raw) and not all(are_raw):
        odd = are_raw.index(False)
        raise ValueError(f"document {odd} is {documents[odd]!r:.60}, and others are strings")
    if any(are_raw):
        return RawTexts(documents)
    return [list(tokens) if isinstance(tokens, Iterator) else tokens for tokens in documents]


class Word2VecVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learns word vectors, and turns each document into their mean.

    A document is a list of tokens, or a string, which is split as by `normalize=True`.

    Parameters
    ----------
    vector_size, window, min_count, sg, negative, ns_exponent, sample, alpha, epochs
        As for `Word2Vec`.
    seed, workers, deterministic
        Likewise.
    pre_normalize, post_normalize
        As for `KeyedVectors.document_vectors`.

    Attributes
    ----------
    wv_
        The `KeyedVectors`, once it is fitted.
    """

    def __init__(
        self,
        *,
        vector_size: int = 100,
        window: int | tuple[int, int] = 5,
        min_count: int = 5,
        sg: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        sample: float = 1e-3,
        alpha: float | None = None,
        epochs: int = 5,
        seed: int | None = 1,
        workers: int = -1,
        deterministic: bool = False,
        pre_normalize: bool = True,
        post_normalize: bool = False,
    ) -> None:
        self.vector_size, self.window, self.min_count, self.sg = vector_size, window, min_count, sg
        self.negative, self.ns_exponent, self.sample = negative, ns_exponent, sample
        self.alpha, self.epochs, self.seed, self.workers = alpha, epochs, seed, workers
        self.deterministic = deterministic
        self.pre_normalize, self.post_normalize = pre_normalize, post_normalize

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        tags.non_deterministic = self.workers != 1 and not self.deterministic
        return tags

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Learn vectors from the documents `X`. `y` is unused."""
        options = {n: v for n, v in self.get_params().items() if not n.endswith("_normalize")}
        self.wv_ = Word2Vec(_corpus(X), **options).wv
        self._n_features_out = self.wv_.vector_size
        return self

    def transform(self, X: Iterable[Any]) -> np.ndarray:
        """Give a row for each of the documents `X`."""
        check_is_fitted(self)
        return self.wv_.document_vectors(_corpus(X), self.pre_normalize, self.post_normalize)

    def fit_transform(self, X: Iterable[Any], y: object = None) -> np.ndarray:
        """`fit` and `transform`, reading `X` only once. `y` is unused."""
        documents = _corpus(X)
        return self.fit(documents).transform(documents)
