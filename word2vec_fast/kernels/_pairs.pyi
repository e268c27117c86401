from collections.abc import Iterable

import numpy as np

from word2vec_fast.kernels._table import WordTable, _Packed

def count_pairs(
    ids: np.ndarray, words: _Packed, is_connector: np.ndarray, delimiter: bytes
) -> WordTable: ...
def find_ends(table: WordTable, glue: int, min_count: int) -> np.ndarray: ...
def find_splits(
    table: WordTable, words: WordTable, connectors: WordTable, delimiter: bytes
) -> np.ndarray: ...
def join_tokens(
    sentence: Iterable[str],
    connectors: frozenset[str],
    delimiter: str,
    scores: dict[str, float],
    threshold: float,
    split_scores: dict[tuple[str, str, str], float],
    found: dict[str, float] | None,
) -> list[str]: ...
def join_ids(
    ids: np.ndarray,
    words: _Packed,
    is_connector: np.ndarray,
    delimiter: bytes,
    phrases: WordTable,
    refused: WordTable,
) -> tuple[np.ndarray, WordTable, int]: ...
def join_text(
    ids: np.ndarray, words: _Packed, pairs: WordTable, previous: bytes
) -> tuple[memoryview, bytes]: ...
