"""Opening vectors in whichever format they are."""

from word2vec_fast.formats import foreign
from word2vec_fast.system import files
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.subwords import load_facebook_vectors


def load_vectors(
    path: files.FilePath,
    limit: int | None = None,
    unicode_errors: str = "strict",
    encoding: str = "utf-8",
) -> KeyedVectors:
    """Read a native, word2vec, GloVe or fastText file. A pipe must hold word2vec or GloVe.

    Parameters
    ----------
    path, limit, unicode_errors, encoding
        As for `KeyedVectors.load_word2vec_format`.
    """
    head = b""
    if not files.is_pipe(path):
        with files.reading(path) as stream:
            head = files.read(stream, 64, files.name_of(path))
    vectors: KeyedVectors
    if foreign.is_native(head):
        vectors = KeyedVectors.load(path, "r" if files.plain_size(path) else None)
    elif foreign.is_fasttext(head):
        vectors = load_facebook_vectors(path, encoding)
    else:
        return KeyedVectors.load_word2vec_format(path, None, None, encoding, unicode_errors, limit)
    if limit and limit < len(vectors):  # the first rows alone, so without any n-grams
        return vectors.vectors_for_all(vectors.index_to_key[:limit], copy_vecattrs=True)
    return vectors
