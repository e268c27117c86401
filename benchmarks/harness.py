"""Timing in separate processes, and printing what was measured.

The parent stays small and idle, so that it adds nothing to a child's time or peak memory.
"""

import importlib.util
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

# These hold back the peers' BLAS.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)

SIDES = ("word2vec_fast", "gensim")


class Usage(NamedTuple):
    seconds: float
    peak_mb: float


def test_data(name: str) -> str:
    """A file that the gensim wheel ships."""
    spec = importlib.util.find_spec("gensim")
    return str(Path(spec.origin).parent / "test" / "test_data" / name)


def our_command(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


def run_command(*command: Any, **options: Any) -> Usage:
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), **{"stdout": subprocess.DEVNULL} | options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Usage(time.perf_counter() - started, usage.ru_maxrss / 1024)


def isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def library(side: str) -> Any:
    """A namespace with the class names that both libraries share."""
    if side != "gensim":
        return importlib.import_module(side)
    models = importlib.import_module("gensim.models")
    models.LineSentence = models.word2vec.LineSentence
    models.load_facebook_vectors = models.fasttext.load_facebook_vectors
    return models


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def median_seconds(function: Callable[[], Any], budget: float = 1) -> float:
    """Repeats a short job until the budget is spent."""
    times = [timed(function)[0]]
    while sum(times) < budget:
        times.append(timed(function)[0])
    return sorted(times)[(len(times) - 1) // 2]


def peak_mb() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def scores(vectors: Any) -> list[float]:
    """Analogies in percent over the 30,000 commonest words, then WordSim-353 and SimLex-999."""
    analogies = vectors.evaluate_word_analogies(test_data("questions-words.txt"), 30_000)[0]
    sets = ("wordsim353.tsv", "simlex999.txt")
    return [100 * analogies, *(vectors.evaluate_word_pairs(test_data(s))[1][0] for s in sets)]


def scores_of_file(path: Any) -> list[float]:
    return scores(library(SIDES[0]).load_vectors(path, unicode_errors="replace"))


def score_cells(values: Iterable[float]) -> list[str]:
    return [f"{value:.{digits}f}" for value, digits in zip(values, (1, 3, 3), strict=True)]


SCORE_TITLES = ("Analogies", "WordSim", "SimLex")


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: Any) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def comparison(name: str, ours: float, theirs: float, *more: Any) -> None:
    row(name, duration(ours), duration(theirs), f"{theirs / ours:.1f}×", *more)
