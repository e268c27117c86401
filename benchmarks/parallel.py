"""MPI ranks on this machine, and what can be told of more cores than it has."""

import argparse
import contextlib
import itertools
import json
import subprocess
import sys
from unittest import mock

import harness
from harness import duration, isolated, row
from lockstep import many_cores


def with_threads(corpus: str, sg: int, workers: int) -> tuple[float, float]:
    from word2vec_fast import Word2Vec

    with many_cores(in_lockstep=True) if workers > 1 else contextlib.nullcontext():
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


def shared_writes(corpus: str, sg: int) -> list[tuple[str, int, float, float]]:
    """(mode, workers, shared cache lines written for each token, those of the busiest row)

    It counts the expected visits under the real plans. Steps on one row in quick succession,
    as in a window or a turn, are one visit.
    """
    import numpy as np

    from word2vec_fast import Word2Vec
    from word2vec_fast.training import shortcuts
    from word2vec_fast.training.weights import open_weights

    model, found = Word2Vec(sg=sg), []
    model.build_vocab(corpus_file=corpus)
    data, options, n_tokens = model._data, model.options, model.epochs * model.corpus_total_words
    weights, plain = open_weights(data.inputs, data.outputs, options, False), data.plan(options)
    for n, in_lanes in itertools.product((2, 16, 64), (False, True)):
        run = weights, model.alpha, n_tokens
        plan = shortcuts.with_shortcuts(plain, options, *run, 1 if in_lanes else n)
        plan = shortcuts.in_lanes(plan, *run, n) if in_lanes else plan
        draws = plan.kept_shares.sum() * plan.negative / plan.n_strands * plan.noise_probabilities
        writes = {"inputs": plan.kept_shares, "word_outputs": plan.kept_shares + draws}
        for name, private in plan.private_rows.items():
            step = plan.chunk_tokens * (plan.n_lanes or 1)
            writes[name][: len(private)] = (
                -np.expm1(-writes[name] * step) if in_lanes else 1
            ) / step
        each = np.concatenate(list(writes.values())) * weights.inputs.shape[1] / 16
        mode = "deterministic" if in_lanes else "default"
        found.append((mode, plan.n_lanes or n, each.sum(), each.max()))
    return found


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
    parser.add_argument("--lockstep", type=int, nargs="*", default=[16, 64])
    parser.add_argument("--ranks", type=int, nargs="*", default=[2, 5])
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
        harness.heading(title, "Workers", "Shared lines written for a token", "Of the busiest row")
        for mode, n, n_lines, busiest in isolated(shared_writes, given.corpus, sg):
            row(mode, n, f"{n_lines:.1f}", f"{busiest:.4f}")
        harness.heading(title, "Time", "Speed-up", "Analogies", "MB a rank sends an epoch")
        alone, quality = isolated(with_threads, given.corpus, sg, 1)
        row("1 worker", duration(alone), "", f"{quality:.1f}", "")
        for n in given.lockstep:
            quality = isolated(with_threads, given.corpus, sg, n)[1]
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
