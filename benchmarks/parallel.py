"""Speed and quality by number of threads, and by number of MPI ranks on this machine."""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
from unittest import mock

import harness
from harness import duration, isolated, row
from lockstep import many_cores


def with_threads(corpus: str, sg: int, workers: int, mode: str) -> tuple[float, float]:
    from word2vec_fast import Word2Vec

    with many_cores(in_lockstep=True) if mode else contextlib.nullcontext():
        seconds, model = harness.timed(lambda: Word2Vec(corpus_file=corpus, sg=sg, workers=workers))
    return seconds, harness.scores(model.wv)[0]


def multiply_adds(corpus: str) -> tuple[float, float]:
    """Rates of the kernel and of BLAS. A pair makes three for each value of its six rows."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    from word2vec_fast import Word2Vec
    from word2vec_fast.training.trainer import Trainer

    with mock.patch.object(Trainer, "events", autospec=True, side_effect=Trainer.events) as events:
        model = Word2Vec(corpus_file=corpus, sg=1, workers=1, epochs=2)
    n_pairs, square = events.call_args.args[0].n_examples, np.ones((3072, 3072), np.float32)
    with threadpool_limits(1):
        peak = len(square) ** 3 / harness.median_seconds(lambda: square @ square, 2)
    return n_pairs * 3 * 6 * model.vector_size / model.total_train_time, peak


def as_rank(corpus: str, sg: int) -> None:
    from mpi4py import MPI

    from word2vec_fast import Word2Vec

    comm = MPI.COMM_WORLD
    seconds, model = harness.timed(
        lambda: Word2Vec(corpus_file=corpus, sg=sg, workers=1, comm=comm)
    )
    n_bytes = comm.allreduce(model.bytes_sent) / comm.size / model.epochs
    if comm.rank == 0:
        print(json.dumps([seconds, harness.scores(model.wv)[0], n_bytes]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a plain text file")
    parser.add_argument("--sg", type=int, nargs="+", default=[1, 0])
    parser.add_argument("--workers", type=int, nargs="*", default=[2, 64])
    parser.add_argument("--lockstep", type=int, nargs="*", default=[16, 64])
    parser.add_argument("--ranks", type=int, nargs="*", default=[2, 4, 8])
    parser.add_argument("--repeats", type=int, default=1, help="of the runs with --workers")
    parser.add_argument("--as-rank", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.as_rank:
        return as_rank(given.corpus, given.sg[0])

    harness.heading("One thread, skip-gram", "Multiply-adds a second", "Share of the peak")
    ours, peak = isolated(multiply_adds, given.corpus)
    row("The kernel, less its padding", f"{ours / 1e9:.1f} billion", f"{ours / peak:.0%}")
    row("A large matrix product in BLAS", f"{peak / 1e9:.1f} billion", "")
    for sg in given.sg:
        title = "Skip-gram" if sg else "CBOW"
        harness.heading(title, "Time", "Speed-up", "Analogies", "MB a rank sends an epoch")
        alone, quality = isolated(with_threads, given.corpus, sg, 1, "")
        row("1 worker", duration(alone), "", f"{quality:.1f}", "")
        for n in given.workers:
            runs = [isolated(with_threads, given.corpus, sg, n, "") for _ in range(given.repeats)]
            times, qualities = zip(*runs, strict=True)
            gain = f"{alone / statistics.median(times):.2f}× (worst {alone / max(times):.2f}×)"
            row(
                f"{n} workers",
                duration(statistics.median(times)),
                gain,
                f"{statistics.mean(qualities):.1f}",
                "",
            )
        for n in given.lockstep:
            quality = isolated(with_threads, given.corpus, sg, n, "lockstep")[1]
            row(f"{n} workers in lockstep", "", "", f"{quality:.1f}", "")
        for n in given.ranks:
            rank = [sys.executable, __file__, given.corpus, "--as-rank", "--sg", str(sg)]
            printed = subprocess.check_output([harness.our_command("mpiexec"), "-n", str(n), *rank])
            seconds, quality, n_bytes = json.loads(printed)
            gain = f"{alone / seconds:.2f}×"
            row(
                f"{n} ranks of 1 thread",
                duration(seconds),
                gain,
                f"{quality:.1f}",
                round(n_bytes / 1e6),
            )


if __name__ == "__main__":
    main()
