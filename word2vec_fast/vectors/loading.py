"""Opening vectors in whichever format they are."""

from collections.abc import Iterable

from word2vec_fast.formats import foreign
from word2vec_fast.keys import Key
from word2vec_fast.options import checked_integer
from word2vec_fast.system import files
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.subwords import load_facebook_vectors


def load_vectors(
    path: files.FilePath,
    limit: int | None = None,
    unicode_errors: str = "strict",
    encoding: str = "utf-8",
    *,
    key_type: type | None = None,
    mmap: str | None = None,
    keys: Iterable[Key] | None = None,
) -> KeyedVectors:
    """Read a native, gensim, word2vec, GloVe or fastText file. A pipe must hold word2vec or GloVe.

    Parameters
    ----------
    path, limit, unicode_errors, encoding, key_type, keys
        As for `KeyedVectors.load_word2vec_format`.
    mmap
        As for `KeyedVectors.load`; only native and gensim files can be mapped.
    """
    head = b""
    if not files.is_pipe(path):
        with files.reading(path) as stream:
            head = files.read(stream, 64, files.name_of(path))
    vectors: KeyedVectors
    if foreign.is_native(head) or foreign.is_pickle(head) or mmap:
        is_part = limit or keys is not None
        is_skimmed = is_part and foreign.is_native(head) and files.plain_size(path)
        vectors = KeyedVectors.load(path, "r" if is_skimmed else mmap, key_type=key_type)
        if limit and is_skimmed and not 0 < limit < len(vectors):
            vectors = KeyedVectors.load(path, mmap, key_type=key_type)
    elif foreign.is_fasttext(head):
        vectors = load_facebook_vectors(path, encoding, key_type=key_type)
    else:
        return KeyedVectors.load_word2vec_format(
            path, None, None, encoding, unicode_errors, limit, key_type=key_type, keys=keys
        )
    if limit and checked_integer("limit", limit, 0) < len(vectors):  # so without any n-grams
        vectors = vectors._at(list(range(int(limit))))
    return vectors._listed(keys)
