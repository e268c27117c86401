"""A model's options and output weights, to and from fastText's."""

import warnings
from typing import Any

import numpy as np

from word2vec_fast.formats import fasttext
from word2vec_fast.huffman import Tree
from word2vec_fast.options import Options, SubwordOptions
from word2vec_fast.training.trainable import Trainable


def _mirrored(nodes: np.ndarray) -> np.ndarray:
    """fastText's root comes last, and its label is our turn's opposite."""
    return np.vstack([-nodes[-2::-1], nodes[-1:]])


def _tree(counts: np.ndarray) -> Tree:
    return Tree.build(counts, are_sorted=True)  # as fastText takes them to be


def state_of(contents: fasttext.Contents) -> dict[str, Any]:
    header, rows, outputs, n_tokens = contents
    is_tree = header.loss == fasttext.TREE
    shared = "window", "epochs", "min_count", "bucket", "min_n", "max_n"
    options = SubwordOptions(
        **{name: getattr(header, name) for name in shared},
        vector_size=header.size,
        sample=header.sample if header.sample < 1 else 0,  # from 1 on, ours is a count
        sg=header.model == fasttext.SKIP_GRAM,
        hs=is_tree,
        negative=0 if is_tree else header.negative,
        softmax=header.loss == fasttext.SOFTMAX,
    )
    state = {"options": options, "corpus_total_words": n_tokens, "n_epochs_trained": header.epochs}
    if is_tree:
        return state | {"_tree": _tree(rows.vocabulary.counts), "syn1": _mirrored(outputs)}
    return state | {"syn1neg": outputs}


def contents_of(data: Trainable, options: Options, n_tokens: int) -> fasttext.Contents:
    data.check_ready(options)
    rows, outputs = data.inputs, data.outputs.arrays[options.outputs[0]]
    loss = fasttext.SOFTMAX if options.softmax else fasttext.NEGATIVES
    if options.outputs == ["syn1"]:
        trees = _tree(data.vocabulary.counts), data.vocabulary.tree
        loss, outputs = fasttext.TREE, _mirrored(outputs)
        if not all(map(np.array_equal, *(vars(tree).values() for tree in trees))):
            warnings.warn(
                "fastText builds its tree from the counts, and this model has another; the file "
                "has all the word vectors, but its output weights start again",
                stacklevel=3,
            )
            outputs = np.zeros_like(outputs)
    n_buckets = len(rows.arrays["vectors_ngrams"])
    share = options.sample / (1 if options.sample < 1 else data.vocabulary.counts.sum())
    header = fasttext.Header(
        *(
            options.vector_size,
            options.even_window(),
            options.epochs,
            options.min_count,
            options.negative,
        ),
        *(1, loss, fasttext.SKIP_GRAM if options.sg else fasttext.CBOW, n_buckets),
        *(rows.min_n, rows.max_n if n_buckets else 0, 100, share or 1),
    )
    return fasttext.Contents(header, rows, outputs, n_tokens)
