"""Corpora with a way to score what was learnt from them: text, purchases and a graph."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import harness
import numpy as np


class Task(NamedTuple):
    corpus: list[list[str]]
    score: Callable[[Any], dict[str, float]]  # of `KeyedVectors`; each at most 1, higher is better
    keys: list[str] | None  # whose neighbours two seeds should agree on; None for common words
    options: dict[str, Any]
    shuffles: bool = False  # where the sentences are independent, and their order sways the score


def nearest(matrix: np.ndarray, asked: np.ndarray, k: int) -> np.ndarray:
    """The k rows that are nearest by cosine to each asked row, in no order."""
    unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    found = []
    for rows in np.array_split(asked, len(asked) // 200 + 1):
        distances = -unit[rows] @ unit.T
        distances[np.arange(len(rows)), rows] = np.inf
        found.append(np.argpartition(distances, k, axis=1)[:, :k].copy())
    return np.concatenate(found)


def text(path: str, n_tokens: float = np.inf) -> Task:
    """The first lines of a file."""
    corpus, spellings = [], {}
    with open(path, encoding="utf-8") as file:
        for line in file:
            corpus.append([spellings.setdefault(word, word) for word in line.split()])
            if (n_tokens := n_tokens - len(corpus[-1])) <= 0:
                break

    def score(vectors: Any) -> dict[str, float]:
        analogies, wordsim, simlex = harness.scores(vectors)
        return {"analogies": analogies / 100, "WordSim": wordsim, "SimLex": simlex}

    return Task(corpus, score, None, {})


def purchases(path: str) -> Task:
    """How often a customer's last item is among the 10 neighbours of the one before it."""
    baskets = [line.split() for line in Path(path).read_text().splitlines()]
    corpus = [basket[:-1] for basket in baskets]
    items, lasts = zip(*(basket[-2:] for basket in baskets if len(basket) > 1), strict=True)

    def score(vectors: Any) -> dict[str, float]:
        found = nearest(vectors.vectors, np.array([vectors.get_index(item) for item in items]), 10)
        wanted = np.array([vectors.key_to_index.get(last, -1) for last in lasts])
        return {"hit rate": float((found == wanted[:, None]).any(axis=1).mean())}

    return Task(corpus, score, None, {"min_count": 1})


def uniform_walks(network: Any, n_walks: int, length: int) -> np.ndarray:
    random, degrees = np.random.default_rng(0), np.diff(network.indptr)
    steps = [np.concatenate([random.permutation(len(degrees)) for _ in range(n_walks)])]
    while len(steps) < length:
        steps.append(
            network.indices[network.indptr[steps[-1]] + random.integers(degrees[steps[-1]])]
        )
    return np.column_stack(steps)


def graph(path: str, n_walks: int = 10, length: int = 80) -> Task:
    """Micro-F1 on half the nodes, giving each node as many labels as it truly has."""
    from scipy.io import loadmat
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    data = loadmat(path)
    labels = data["group"].toarray() > 0
    names = np.array([str(node) for node in range(len(labels))], object)
    known, hidden = np.array_split(np.random.default_rng(0).permutation(len(labels)), 2)

    def score(vectors: Any) -> dict[str, float]:
        features = vectors[names.tolist()]
        classifier = OneVsRestClassifier(LogisticRegression(max_iter=1000))
        odds = classifier.fit(features[known], labels[known]).predict_proba(features[hidden])
        chosen = (-odds).argsort(axis=1).argsort(axis=1) < labels[hidden].sum(axis=1, keepdims=True)
        return {"F1": float((chosen & labels[hidden]).sum() / chosen.sum())}

    corpus = names[uniform_walks(data["network"].tocsr(), n_walks, length)].tolist()
    return Task(corpus, score, None, {"min_count": 1, "window": 10, "epochs": 1})
