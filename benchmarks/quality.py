"""The quality panel: the default mode beside `exact=True` and gensim, on many kinds of data.

Exits with 1 if the default mode is behind the exact one by more than noise in any cell.
"""

import argparse
import functools
import hashlib
import json
import pickle
import random
import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import harness
import judge
import planted
import tasks
from threadpoolctl import threadpool_limits

MODELS = {"skip-gram": {"sg": 1}, "CBOW": {"sg": 0}}
TEXT = "text, 1 M"
# name: (options, the data that it is run on). Every corpus also runs at the usual settings.
SETTINGS: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    "hs": ({"hs": 1, "negative": 0}, ("circle", "clusters", "long sentences", "purchases", TEXT)),
    "hs and negatives": ({"hs": 1}, ("hierarchy", "ring walks")),
    "cbow_mean=0": ({"cbow_mean": 0}, ("circle", "ring walks", "topics", "purchases", TEXT)),
    "subwords": ({"bucket": 200_000}, ("clusters", "purchases", TEXT)),
    "ns_exponent=-0.5": ({"ns_exponent": -0.5}, ("clusters", "grammar", "purchases")),
    "ns_exponent=0": ({"ns_exponent": 0}, ("dominant token", TEXT)),
    "ns_exponent=1": ({"ns_exponent": 1}, ("dominant token", "pairs", "purchases")),
    "sample=0": ({"sample": 0}, ("few items", "dominant token", "topics", TEXT)),
    "window=1": ({"window": 1}, ("circle", "grammar", "long sentences", TEXT)),
    "window=20": ({"window": 20}, ("ring walks", "long sentences", "purchases")),
    "window=100": ({"window": 100, "epochs": 2}, ("topics", "long sentences", "purchases")),
    "negative=1": ({"negative": 1}, ("circle", "clusters", "purchases", TEXT)),
    "negative=30": ({"negative": 30}, ("few items", "hierarchy", "topics", "purchases")),
    "twice alpha": ({"alpha": 2}, ("circle", "ring walks", "topics", "prefixed ids", TEXT)),
    "epochs=1": ({"epochs": 1}, ("circle", "ring walks", "grammar", "purchases", "text, 4 M")),
    "epochs=50": ({"epochs": 50}, ("few items", "circle", "pairs", "purchases")),
    "vector_size=16": ({"vector_size": 16}, ("torus", "hierarchy", "purchases", TEXT)),
    "vector_size=300": ({"vector_size": 300}, ("circle", "grammar", "purchases")),
}
# Rows are private only in a run that is long for its workers, so these train for longer.
_ANY_LOAD = (
    "circle",
    "ring walks",
    "clusters",
    "topics",
    "dominant token",
    "long tail",
    "purchases",
)
SETTINGS["2 workers, 30 epochs"] = (
    {"workers": 2, "epochs": 30},
    ("best sellers", "popular items", "small shop"),
)
for _n, _epochs, _data in (
    (2, 5, (*_ANY_LOAD, TEXT)),
    (4, 10, (*_ANY_LOAD, "best sellers")),
    (16, 30, (*_ANY_LOAD, "best sellers", "small shop")),
    (64, 50, ("circle", "long tail", "small shop")),
):
    _workers = {"workers": _n, "epochs": _epochs}
    SETTINGS[f"{_n} workers, {_epochs} epochs"] = _workers, _data
    SETTINGS[f"{_n} workers"] = {"workers": _n}, ("text, whole", "graph")
    for _name, _on in (
        ("hs", ("circle", "long tail")),
        ("cbow_mean=0", ("ring walks", "topics", "long tail")),
        ("sample=0", ("few items", "dominant token", "long tail")),
    ):
        if _n in (4, 16) or (_n, _name) == (64, "hs"):
            SETTINGS[f"{_n} workers, {_epochs} epochs, {_name}"] = (
                SETTINGS[_name][0] | _workers,
                _on,
            )


class Cell(NamedTuple):
    data: str
    model: str
    settings: tuple[str, ...]

    def __str__(self) -> str:
        return " | ".join([self.data, self.model, "; ".join(self.settings) or "usual"])

    @property
    def options(self) -> dict[str, Any]:
        options = dict(MODELS[self.model])
        for name in self.settings:
            options |= SETTINGS[name][0]
        usual_alpha = 0.025 if options["sg"] else 0.05
        return options | {"alpha": options.get("alpha", 1) * usual_alpha}


def corpora(given: argparse.Namespace) -> dict[str, Callable[[], tasks.Task]]:
    real = {
        "purchases": (tasks.purchases, given.purchases),
        "graph": (tasks.graph, given.graph),
        TEXT: (tasks.text, given.text, 1e6),
        "text, 4 M": (tasks.text, given.text, 4e6),
        "other text": (tasks.text, given.other_text),
        "text, whole": (tasks.text, given.text),
    }
    return planted.STRUCTURES | {name: functools.partial(*r) for name, r in real.items() if r[1]}


def panel(data: list[str]) -> list[Cell]:
    return [
        Cell(corpus, model, settings)
        for corpus in data
        for settings in [(), *((name,) for name, (_, on) in SETTINGS.items() if corpus in on)]
        for model in MODELS
    ]


def random_cells(n: int, seed: int) -> list[Cell]:
    """Pairs of settings on planted data, which nothing has been tuned to."""
    draw = random.Random(seed)
    small = [name for name in planted.STRUCTURES if name != "catalogue"]
    cheap = [name for name, (options, _) in SETTINGS.items() if options.get("epochs", 0) <= 30]
    return sorted(
        Cell(draw.choice(small), draw.choice(list(MODELS)), tuple(draw.sample(cheap, 2)))
        for _ in range(n)
    )


@functools.lru_cache(1)
def _load(make: bytes) -> tuple[tasks.Task, str]:
    task = pickle.loads(make)()
    described = repr((task.corpus, task.options)) + "shuffled" * task.shuffles
    return task, hashlib.sha256(described.encode()).hexdigest()


@functools.cache
def _exact_fingerprint() -> bytes:
    """Changes when the exact mode does, which outdates its stored trials."""
    model_type, corpus = harness.library("word2vec_fast").Word2Vec, planted.few_items().corpus
    return b"".join(
        model_type(corpus, exact=True, workers=1, hs=1, sg=sg).wv.vectors.tobytes() for sg in (0, 1)
    )


def measure(cell: Cell, make: bytes, given: argparse.Namespace) -> tuple[list[list], bool]:
    """The cell's rows, and whether it fails."""
    task, digest = _load(make)
    mode = {"deterministic": True} if given.deterministic else {}

    def trial_of(trainer: str, number: int) -> judge.Scores:
        options = cell.options | (mode if trainer == "default" else {})
        run = functools.partial(judge.run_trial, task, options, trainer, number)
        if trainer == "default" or not given.store:
            return run()
        setting = sorted(({"epochs": 5} | task.options | options | {"workers": 1}).items())
        key = digest, setting, trainer, number, _exact_fingerprint() if trainer == "exact" else ""
        path = given.store / hashlib.sha256(repr(key).encode()).hexdigest()
        if not path.exists():
            path.write_text(json.dumps(run()))
        return json.loads(path.read_text())

    with threadpool_limits(1):
        comparisons = judge.compare(trial_of)
        peer = [trial_of("gensim", number) for number in range(given.gensim_trials)]
    rows = [
        [
            *(cell, found.name, found.default, found.exact),
            judge.estimate(peer, found.name) if peer else "",
            *(2 * found.default.n_trials, "BEHIND" if found.is_behind else ""),
        ]
        for found in comparisons
    ]
    return rows, any(found.is_behind for found in comparisons)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", help="a plain text file of 10 million tokens or more")
    parser.add_argument("--other-text", help="one from another source")
    parser.add_argument("--purchases", help="one customer's items a line")
    parser.add_argument("--graph", help="BlogCatalog, as a .mat file")
    parser.add_argument("--only", default="", help="a pattern for 'data | model | settings'")
    parser.add_argument("--random", type=int, nargs=2, metavar=("N", "SEED"), help="other cells")
    parser.add_argument("--gensim-trials", type=int, default=2, help="of two seeds each")
    parser.add_argument("--deterministic", action="store_true", help="judge that mode instead")
    parser.add_argument("--store", type=Path, help="a folder for the exact and gensim trials")
    parser.add_argument("--processes", type=int, help="one for each CPU by default")
    given = parser.parse_args()
    if given.store:
        given.store.mkdir(parents=True, exist_ok=True)

    data = corpora(given)
    cells = [
        cell
        for cell in (random_cells(*given.random) if given.random else panel(list(data)))
        if re.search(given.only, str(cell))
        and not (cell.options["sg"] and "cbow_mean" in cell.options)
    ]
    harness.heading("Data", "Model", "Settings", "Score", "Default", "Exact", "gensim", "Seeds", "")
    n_failed = 0
    with ProcessPoolExecutor(given.processes) as pool:
        makers = [pickle.dumps(data[cell.data]) for cell in cells]
        for rows, fails in pool.map(functools.partial(measure, given=given), cells, makers):
            n_failed += fails
            for row in rows:
                harness.row(*row)
    print(f"\nThe default mode is behind the exact one in {n_failed} of {len(cells)} cells.")
    return int(n_failed > 0)


if __name__ == "__main__":
    sys.exit(main())
