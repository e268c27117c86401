"""`GloVe`."""

from word2vec_fast.corpus.sources import CorpusFile, Sentences
from word2vec_fast.counting import ONE_TOKEN_SENTENCES
from word2vec_fast.counts import documents, glove, matrices
from word2vec_fast.formats import native
from word2vec_fast.interop import spellings
from word2vec_fast.models.counted import CountedModel, options_from
from word2vec_fast.options import GloVeOptions
from word2vec_fast.progress import progress_bar
from word2vec_fast.vectors.keyed_vectors import KeyedVectors


class GloVe(CountedModel):
    """Pennington, Socher and Manning's fit of vectors to the logarithms of co-occurrence counts.

    A seed repeats bit for bit, with any number of workers.

    Parameters
    ----------
    sentences, corpus_file, vector_size, min_count, max_final_vocab, seed, workers, progress
        As for `Word2Vec`.
    encoding, unicode_errors, normalize
        Likewise.
    window
        As for `Word2Vec`. A word at distance d counts 1 / d.
    x_max
        Smaller counts weigh less. The paper has 100, for billions of tokens.
    epochs
        Passes over the counts.
    alpha
        AdaGrad's first learning rate.

    Attributes
    ----------
    wv
        The sum of each word's vector and its context vector.
    loss_history
        The mean weighted loss of a count in each epoch.
    """

    _part, _options_type = "glove", GloVeOptions

    @spellings.with_option_hints
    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        vector_size: int = 100,
        window: int | tuple[int, int] = 10,
        min_count: int = 5,
        x_max: float = 10.0,
        epochs: int = 15,
        workers: int = -1,
        seed: int | None = 1,
        *,
        alpha: float = 0.05,
        max_final_vocab: int | None = None,
        progress: int | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        normalize: int = False,
    ) -> None:
        self.options = options = options_from(locals(), GloVeOptions)
        text = documents.read(sentences, corpus_file, options)
        glove.check_size(options, len(text.keys))
        with progress_bar(options.progress, "counting") as report:
            slabs = matrices.in_windows(text, options, "harmonic", False, report)
        if not any(slab.nnz for slab in slabs):
            raise RuntimeError(
                "no sentence has two words of the vocabulary. Either few are in it, or "
                + ONE_TOKEN_SENTENCES
            )
        with progress_bar(options.progress) as report:
            vectors, self.loss_history = glove.fit(slabs, options, report)
        self.wv = KeyedVectors.from_arrays(text.keys, vectors, text.counts)

    def _store(self, contents: native.Contents) -> None:
        contents.document[self._part]["loss_history"] = self.loss_history

    def _restore(self, contents: native.Contents) -> None:
        self.loss_history = contents.field(self._part, "loss_history", list)
