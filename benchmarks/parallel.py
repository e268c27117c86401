"""Speed and quality by number of threads, and by number of MPI ranks on this machine."""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys

import harness
from harness import duration, isolated, row
from lockstep import many_cores


def with_threads(corpus: str, sg: int, workers: int, mode: str) -> tuple[float, float]:
    from word2vec_fast import Word2Vec

    with many_cores(in_lockstep=True) if mode else contextlib.nullcontext():
        seconds, model = harness.timed(lambda: Word2Vec(corpus_file=corpus, sg=sg, workers=workers))
    return seconds, harness.scores(model.wv)[0]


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

    # Without this, MPICH spins while it waits, and more ranks than cores make no progress.
    os.environ["MPIR_CVAR_ENABLE_HEAVY_YIELD"] = "1"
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
