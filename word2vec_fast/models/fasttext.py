"""`FastText`: word2vec in which a word is the mean of its own row and its n-grams' rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from word2vec_fast.corpus.sources import CorpusFile, Sentences
from word2vec_fast.counting import TrimRule
from word2vec_fast.formats import fasttext
from word2vec_fast.forwarding import option
from word2vec_fast.interop import facebook, spellings
from word2vec_fast.models import running
from word2vec_fast.models.word2vec import Word2Vec
from word2vec_fast.options import checked_integer
from word2vec_fast.system import files
from word2vec_fast.vectors.subwords import FastTextKeyedVectors, load_facebook_vectors

__all__ = [
    "FastText",
    "FastTextKeyedVectors",
    "load_facebook_model",
    "load_facebook_vectors",
    "save_facebook_model",
]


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
        window: int | tuple[int, int] = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float | None = 1e-3,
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
        deterministic: int = False,
        softmax: int = False,
        progress: int | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        normalize: int = False,
        sentence_break: str | None = None,
        keep_rare_counts: int = False,
        checkpoint: files.FilePath | None = None,
        checkpoint_seconds: float = running.CHECKPOINT_SECONDS,
        comm: Any = None,
    ) -> None:
        self._start(dict(locals()))


def load_facebook_model(path: files.Source, encoding: str = "utf-8") -> FastText:
    """Read an unsupervised fastText `.bin` model with its output weights, to train on.

    Parameters
    ----------
    path, encoding
        As for `load_facebook_vectors`.
    """
    found = fasttext.read(path, encoding, with_outputs=True)
    return FastText._around(found.rows, facebook.state_of(found))


def save_facebook_model(
    model: FastText,
    path: files.Source,
    encoding: str | None = None,
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    """Write a `.bin` model that the fastText program reads.

    Parameters
    ----------
    model
        A `FastText` whose keys are strings. With both objectives, the tree is left out.
    path
        A path or an open file.
    encoding
        Of the words; by default UTF-8, or the one that the model was loaded with.
    lr_update_rate, word_ngrams
        For the file's header.
    """
    if not isinstance(model, FastText):
        raise TypeError(f"expected a FastText, not {model!r:.60}")
    with model._data.inputs.settled():
        found = facebook.contents_of(model._data, model.options, model.corpus_total_words)
        given = {"lr_update_rate": lr_update_rate, "word_ngrams": word_ngrams}
        header = found.header._replace(
            **{n: checked_integer(n, given[n], 1, 1 << 30) for n in given}
        )
        fasttext.write(path, found._replace(header=header), encoding)
