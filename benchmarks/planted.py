"""Invented corpora with a known answer, sized so that no trainer finds all of it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from tasks import Task, nearest

Relation = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _task(
    rows: Any, is_right: Relation, k: int = 4, names: list[str] | None = None, **options: Any
) -> Task:
    """The score is the share of each item's k nearest neighbours that `is_right` accepts."""
    items = np.unique(np.concatenate(list(rows)))
    spelling = np.array(names or list(map(str, range(items[-1] + 1))), object)
    keys = spelling[items].tolist()
    asked = np.arange(0, len(items), len(items) // 2000 + 1)

    def score(vectors: Any) -> dict[str, float]:
        found = items[nearest(vectors[keys], asked, k)]
        return {"right": float(is_right(items[asked, None], found).mean())}

    corpus = [spelling[row].tolist() for row in rows]
    return Task(corpus, score, keys, {"min_count": 1} | options)


def _zipf(random: np.random.Generator, n: int, shape: Any, exponent: float = 1) -> np.ndarray:
    weights = 1 / np.arange(1, n + 1) ** exponent
    return random.choice(n, shape, p=weights / weights.sum())


def _around(n: int, reach: int) -> Relation:
    return lambda a, b: np.minimum((a - b) % n, (b - a) % n) <= reach


def _alike(n_groups: int) -> Relation:
    return lambda a, b: a % n_groups == b % n_groups


def _grouped(
    shape: tuple[int, int], n_groups: int, size: int, noise: float, exponent: float = 1
) -> np.ndarray:
    """Item i is in group i % n_groups. A row draws on one group, but for a share of noise."""
    random = np.random.default_rng(0)
    own, other = (random.integers(n_groups, size=(shape[0], n)) for n in (1, shape[1]))
    groups = np.where(random.random(shape) < noise, other, own)
    return _zipf(random, size, shape, exponent) * n_groups + groups


def circle() -> Task:
    """300 items on a circle; a basket holds 10 from near one point."""
    random = np.random.default_rng(0)
    places = random.integers(300, size=(20_000, 1)) + 15 * random.standard_normal((20_000, 10))
    return _task(np.rint(places).astype(int) % 300, _around(300, 3))


def few_items() -> Task:
    """30 items on a circle, with little data."""
    random = np.random.default_rng(0)
    places = random.integers(30, size=(3_000, 1)) + 6 * random.standard_normal((3_000, 8))
    return _task(np.rint(places).astype(int) % 30, _around(30, 1), k=2, sample=0.01)


def ring_walks() -> Task:
    """Walks on a ring of 1,000 nodes, which come back to the same few again and again."""
    random = np.random.default_rng(0)
    steps = random.choice([-3, -2, -1, 1, 2, 3], (5_000, 40)).cumsum(axis=1)
    return _task((random.integers(1000, size=(5_000, 1)) + steps) % 1000, _around(1000, 1), k=2)


def torus() -> Task:
    """10,000 places on a 100 by 100 torus; a trip visits 12 near one point."""
    random = np.random.default_rng(0)
    places = random.integers(100, size=(2, 40_000, 1)) + 3 * random.standard_normal((2, 40_000, 12))
    x, y = np.rint(places).astype(int) % 100
    beside = _around(100, 1)
    return _task(100 * x + y, lambda a, b: beside(a // 100, b // 100) & beside(a % 100, b % 100))


def clusters() -> Task:
    """2,000 items in 40 clusters, common and rare, with most tokens noise."""
    return _task(_grouped((20_000, 10), 40, 50, 0.65), _alike(40))


def catalogue() -> Task:
    """100,000 items in 2,000 clusters, most of them seen a few times."""
    return _task(_grouped((100_000, 15), 2000, 50, 0.3, 0.7), _alike(2000))


def long_tail() -> Task:
    """5,000 items in 100 clusters, whose frequencies fall off over all items as words' do."""
    random = np.random.default_rng(0)
    anything = _zipf(random, 5000, (30_000, 12))
    odds = np.cumsum(1 / np.arange(1, 5001).reshape(50, 100), axis=0)[:, anything[:, :1] % 100]
    members = (odds < odds[-1] * random.random(anything.shape)).sum(axis=0)
    own = members * 100 + anything[:, :1] % 100
    return _task(np.where(random.random(own.shape) < 0.5, anything, own), _alike(100))


def _with_best_sellers(n_clusters: int, noise: float, n_common: int) -> Task:
    rows = _grouped((45_000, 10), n_clusters, 50, noise, 0)
    is_common = np.random.default_rng(1).random(rows.shape) < 0.3
    return _task(np.where(is_common, rows % n_common, rows), _alike(n_clusters), sample=0)


def best_sellers() -> Task:
    """20,000 rare items in 400 clusters, which take long to learn, and 10 common ones."""
    return _with_best_sellers(400, 0.22, 10)


def popular_items() -> Task:
    """The same with 30 common ones, of which none dominates."""
    return _with_best_sellers(400, 0.22, 30)


def small_shop() -> Task:
    """3,000 items in 60 clusters, and 4 so common that even 64 workers keep copies of them."""
    return _with_best_sellers(60, 0.55, 4)


def hierarchy() -> Task:
    """The 1,024 leaves of a tree of fours. Only siblings are right, and they are hard to tell."""
    random = np.random.default_rng(0)
    levels = random.choice(6, (20_000, 10), p=[0, 0.2, 0.3, 0.2, 0.15, 0.15])
    kin = random.integers(1024, size=(20_000, 1)) ^ random.integers(4**levels)
    return _task(kin, lambda a, b: a // 4 == b // 4, k=3)


def pairs() -> Task:
    """Two-token sentences: the edges of a graph of 1,000 nodes in 20 communities."""
    return _task(_grouped((100_000, 2), 20, 50, 0.55, 0.7), _alike(20))


def topics() -> Task:
    """Documents of 500 tokens on 25 topics."""
    return _task(_grouped((400, 500), 25, 40, 0.7), _alike(25))


def long_sentences() -> Task:
    """Sentences of 10,000 tokens, the most that gensim reads, whose topic changes every 2,000."""
    return _task(_grouped((150, 2000), 10, 200, 0.7).reshape(30, -1), _alike(10))


def dominant_token() -> Task:
    """Clusters, with one token in half of all places."""
    rows = _grouped((30_000, 12), 25, 40, 0.7)
    return _task(np.where(np.random.default_rng(1).random(rows.shape) < 0.5, 0, rows), _alike(25))


def grammar() -> Task:
    """3,000 words in 30 classes, each of which is likely to be followed by a few others."""
    random = np.random.default_rng(0)
    successors, classes = random.integers(30, size=(30, 3)), [random.integers(30, size=15_000)]
    while len(classes) < 20:
        classes.append(successors[classes[-1], random.integers(3, size=15_000)])
    return _task(_zipf(random, 100, (15_000, 20)) * 30 + np.transpose(classes), _alike(30))


def prefixed_ids() -> Task:
    """Clusters of ids that share most of their n-grams, for subwords."""
    numbers = np.random.default_rng(1).permutation(100_000)[:500]
    names = [f"shop:article:{number}" for number in numbers]
    task = _task(_grouped((10_000, 10), 25, 20, 0.45, 0.5), _alike(25), names=names, bucket=50_000)
    return task._replace(shuffles=True)


def genes() -> Task:
    """Reads from 20 genomes as overlapping 6-mers, for subwords. Right ones share a genome."""
    random = np.random.default_rng(0)
    genomes = random.integers(4, size=(20, 150))
    kmers = np.lib.stride_tricks.sliding_window_view(genomes, 6, axis=1) @ 4 ** np.arange(6)
    is_in = np.array([np.isin(np.arange(4**6), genome) for genome in kmers]).T
    starts = random.integers(kmers.shape[1] - 30, size=(3_000, 1))
    reads = kmers[random.integers(20, size=(3_000, 1)), starts + np.arange(30)]
    names = ["".join("ACGT"[kmer >> 2 * i & 3] for i in range(6)) for kmer in range(4**6)]
    return _task(reads, lambda a, b: (is_in[a] & is_in[b]).any(axis=-1), 20, names, bucket=50_000)


STRUCTURES = {
    make.__name__.replace("_", " "): make
    for make in (
        *(circle, few_items, ring_walks, torus, clusters, catalogue, hierarchy, pairs, topics),
        *(long_tail, best_sellers, popular_items, small_shop, long_sentences, dominant_token),
        *(grammar, prefixed_ids, genes),
    )
}
