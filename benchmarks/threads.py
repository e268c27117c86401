"""Speed and quality by number of threads, beside gensim and beside threads that share nothing."""

import argparse
import itertools
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import harness
from harness import duration, isolated, row
from sweep import write_sample

SAMPLE_TOKENS = 1_000_000  # for each of gensim's threads, whose whole runs would take long


def ours(corpus: str, sg: int, workers: int, deterministic: bool = False) -> list[float]:
    """Seconds from the file to the model, seconds of the epochs alone, and analogies."""
    from word2vec_fast import Word2Vec
    from word2vec_fast.training import crew

    options, hired = {"sg": sg, "workers": workers, "deterministic": deterministic}, []

    def hire(*arguments: Any, original: Any = crew.hire) -> Any:
        hired.append(time.perf_counter())
        return original(*arguments)

    with mock.patch.object(crew, "hire", hire):
        seconds, model = harness.timed(lambda: Word2Vec(corpus_file=corpus, **options))
    return [seconds, time.perf_counter() - hired[0], harness.scores(model.wv)[0]]


def unshared_rate(corpus: str, sg: int, n_processes: int) -> float:
    """Epochs a second of separate one-thread runs at once, which is what the cores can give."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(n_processes, context) as pool:
        jobs = itertools.repeat((corpus, sg, manager.Barrier(n_processes)), n_processes)
        return sum(1 / seconds for seconds in pool.map(one_epoch, *zip(*jobs, strict=True)))


def one_epoch(corpus: str, sg: int, barrier: Any) -> float:
    from word2vec_fast import CallbackAny2Vec, StopTraining, Word2Vec

    times = []

    class Timer(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            barrier.wait()
            times.append(time.perf_counter())

        def on_epoch_end(self, model):
            times.append(time.perf_counter())
            raise StopTraining

    Word2Vec(corpus_file=corpus, sg=sg, workers=1, callbacks=[Timer()])
    return times[1] - times[0]


def gensim_seconds(corpus: str, counts: list[int]) -> dict[tuple[int, int], float]:
    """For five epochs, by model and threads: scaled from part of one, on the whole vocabulary."""
    model, found = harness.library("gensim").Word2Vec(), {}
    model.build_vocab(corpus_file=corpus)
    with tempfile.TemporaryDirectory() as folder:
        for n in counts:
            write_sample(corpus, sample := Path(folder, "sample"), SAMPLE_TOKENS * n, None)
            part = {"corpus_file": str(sample), "total_words": len(sample.read_bytes().split())}
            for model.sg in (1, 0):
                model.workers = n
                seconds, (_, n_read) = harness.timed(lambda p=part: model.train(**p, epochs=1))
                found[model.sg, n] = seconds * 5 * model.corpus_total_words / n_read
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a plain text file")
    parser.add_argument("--workers", type=int, nargs="+", default=[2, 4, 8, 16])
    parser.add_argument("--repeats", type=int, default=3, help="of the runs on several threads")
    given = parser.parse_args()

    counts = [1, *given.workers]
    peer = isolated(gensim_seconds, given.corpus, counts)
    for title, sg in (("Skip-gram", 1), ("CBOW", 0)):
        harness.heading(title, "Whole call", "Epochs", "Speed-up", "Analogies", "gensim's epochs")
        alone = 0.0
        for n, deterministic in [*((n, False) for n in counts), (counts[-1], True)]:
            repeats = range(given.repeats if n > 1 else 1)
            runs = [isolated(ours, given.corpus, sg, n, deterministic) for _ in repeats]
            whole, epochs, score = map(statistics.median, zip(*runs, strict=True))
            alone = alone or epochs
            row(
                f"{n}{', deterministic' * deterministic}",
                *(duration(whole), duration(epochs), f"{alone / epochs:.1f}×", f"{score:.1f}"),
                f"{duration(peer[sg, n])} ({peer[sg, n] / epochs:.1f}×)",
            )
        gain = unshared_rate(given.corpus, sg, counts[-1]) / unshared_rate(given.corpus, sg, 1)
        row(f"{counts[-1]} separate processes", "", "", f"{gain:.1f}×", "", "")


if __name__ == "__main__":
    main()
