"""`KeyedVectors` to the word2vec formats, with their file of counts."""

import numpy as np

from word2vec_fast.formats import word2vec_writer, word_counts
from word2vec_fast.parameters import Parameters
from word2vec_fast.system import files, outputs
from word2vec_fast.vectors.editing import falling_order


def write(
    rows: Parameters,
    paths: tuple[files.FilePath, files.FilePath | None],
    style: word2vec_writer.Style,
    n_rows_in_header: int | None,
    prefix: str,
    append: bool,
    sort_attr: str | None,
) -> None:
    (path, counts_path), keys, order = paths, rows.vocabulary.keys, None
    values = rows.vocabulary.attributes.get(sort_attr or "")
    if values is not None and (values[1:] > values[:-1]).any():
        order = falling_order(values)
        keys, values = [keys[row] for row in order], values[order]
    if counts_path is not None:
        if values is None:
            raise ValueError(f"fvocab needs the attribute {sort_attr!r}, which is not set")
        outputs.check_writable(counts_path, filter(files.is_path, [path]))
    keys = [f"{prefix}{key}" for key in keys] if prefix else keys
    with rows.settled():
        matrix = rows.arrays["vectors"]
        word2vec_writer.write(path, keys, matrix, style, n_rows_in_header, order, append)
    if counts_path is not None:
        word_counts.write(counts_path, keys, np.asarray(values), append)
