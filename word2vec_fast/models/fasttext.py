"""`FastText`: word2vec in which a word is the mean of its own row and its n-grams' rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from word2vec_fast.corpus.sources import CorpusFile, Sentences
from word2vec_fast.counting import TrimRule
from word2vec_fast.forwarding import option
from word2vec_fast.interop import spellings
from word2vec_fast.models import running
from word2vec_fast.models.word2vec import Word2Vec
from word2vec_fast.system import files
from word2vec_fast.vectors.subwords import FastTextKeyedVectors, load_facebook_vectors

__all__ = ["FastText", "FastTextKeyedVectors", "load_facebook_vectors"]


class FastText(Word2Vec):
    """`Word2Vec` with character n-grams, whose `wv` has a vector for any string.

    It takes the other arguments of `Word2Vec` too, but for `pretrained` and `freeze`.

    Parameters
    ----------
    min_n, max_n
        The characters in the shortest and the longest n-gram. `max_n=0` uses none.
    bucket
        The rows that n-grams are hashed to.
    word_ngrams
        Accepted for gensim programs; it must be 1.
    """

    _kind = "subwords"
    _vectors_type = FastTextKeyedVectors
    if TYPE_CHECKING:
        wv: FastTextKeyedVectors

    min_n: int = option("min_n")
    max_n: int = option("max_n")
    bucket: int = option("bucket")
    word_ngrams: int = option("word_ngrams")

    @spellings.with_option_hints
    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float | None = None,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = -1,
        min_alpha: float | None = None,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: object = None,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = 3,
        max_n: int = 6,
        sorted_vocab: int = 1,
        bucket: int = 2_000_000,
        trim_rule: TrimRule | None = None,
        batch_words: int = 10000,
        callbacks: Sequence[Any] = (),
        max_final_vocab: int | None = None,
        shrink_windows: int = True,
        *,
        compute_loss: int = False,
        comment: str | None = None,
        exact: int = False,
        softmax: int = False,
        progress: int | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        sentence_break: str | None = None,
        checkpoint: files.FilePath | None = None,
        checkpoint_seconds: float = running.CHECKPOINT_SECONDS,
        comm: Any = None,
    ) -> None:
        self._start(dict(locals()))
