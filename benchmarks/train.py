"""Whole processes on one corpus: this package, gensim, and any program with the C tool's flags."""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import harness

SKIP_GRAM = {"-cbow": 0, "-alpha": 0.025}
TREE = {"-hs": 1, "-negative": 0}
JOBS = {
    "skip-gram": SKIP_GRAM,
    "cbow": {},
    "skip-gram-hs": SKIP_GRAM | TREE,
    "cbow-hs": TREE,
    "skip-gram-300": SKIP_GRAM | {"-size": 300},
    "cbow-1000": {"-size": 1000},
    "cbow-1-negative": {"-negative": 1},
    "cbow-window-500": {"-window": 500, "-alpha": 0.005},
    "cbow-demo": {"-size": 200, "-window": 8, "-negative": 25, "-sample": 1e-4},
}
USUAL = {"-cbow": 1, "-alpha": 0.05, "-size": 100, "-window": 5, "-negative": 5, "-hs": 0}
USUAL |= {"-sample": 1e-3, "-binary": 1, "-debug": 0}


def contenders(job: str, given: argparse.Namespace) -> dict[str, list[list]]:
    """Each name's commands, one for each repeat."""
    ours = harness.our_command("word2vec")
    found = {"word2vec_fast": [[ours, "-seed", seed + 1] for seed in range(given.seeds)]}
    if job in ("skip-gram", "cbow"):
        commands = found["word2vec_fast"]
        found["word2vec_fast, deterministic"] = [[*c, "-deterministic", 1] for c in commands]
    if job == "skip-gram":
        found["word2vec_fast, exact"] = [[ours, "-exact", 1]]
    if job not in given.without_gensim:
        found["gensim"] = [[sys.executable, Path(__file__).with_name("gensim_word2vec.py")]]
    for name, path, *jobs in given.peer:
        if job in jobs or not jobs:
            found[name] = [[path]]
    return found


def draw_chart(times: dict[str, dict[str, tuple[float, float]]], path: str) -> None:
    from matplotlib.figure import Figure

    heights = [len(results) + 0.3 for results in times.values()]
    figure = Figure((7.5, 0.27 * sum(heights) + 0.35 * len(times)), dpi=110, layout="constrained")
    panels = figure.subplots(len(times), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (job, results) in zip(panels, times.items(), strict=True):
        colours = ["#1f5fa8" if name.startswith("word2vec_fast") else "#a8a8a8" for name in results]
        bars = axes.barh(list(results), [seconds for seconds, _ in results.values()], color=colours)
        labels = [
            f"{seconds:.1f} s, {score:.1f}% of analogies" for seconds, score in results.values()
        ]
        axes.bar_label(bars, labels, padding=4, fontsize=9)
        axes.set_title(job, loc="left", fontsize=10, fontweight="bold")
        axes.set(xticks=[], xmargin=0.5)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a plain text file")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=["skip-gram", "cbow"])
    parser.add_argument("--peer", nargs="+", action="append", default=[], help="NAME PATH [JOB...]")
    parser.add_argument("--without-gensim", nargs="+", choices=JOBS, default=[])
    parser.add_argument("--workers", type=int, default=2, help="the C tool is faulty with 1")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=3, help="runs of ours; each peer runs once")
    parser.add_argument("--chart", default="training.png")
    given = parser.parse_args()

    harness.heading("Job", "Trainer", "Time", "÷ ours", "Peak MB", *harness.SCORE_TITLES)
    times: dict[str, dict[str, tuple[float, float]]] = {job: {} for job in given.jobs}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "vectors.bin")
        shared = {"-train": given.corpus, "-output": output, "-threads": given.workers}
        for job in given.jobs:
            flags = USUAL | JOBS[job] | shared | {"-iter": given.epochs}
            commands, usages, scores = contenders(job, given), defaultdict(list), defaultdict(list)
            for repeat in range(given.seeds):  # interleaved, since the machine's speed drifts
                for name in (name for name in commands if repeat < len(commands[name])):
                    command = *commands[name][repeat], *sum(flags.items(), ())
                    usages[name].append(harness.run_command(*command))
                    scores[name].append(harness.isolated(harness.scores_of_file, output))
                    output.unlink()
            for name, runs in usages.items():
                seconds = statistics.median(usage.seconds for usage in runs)
                means = [statistics.mean(column) for column in zip(*scores[name], strict=True)]
                times[job][name] = seconds, means[0]
                spread = f" ({min(runs)[0]:.1f}–{max(runs)[0]:.1f})" * (len(runs) > 1)
                harness.row(
                    job,
                    name,
                    f"{seconds:.1f} s{spread}",
                    f"{seconds / times[job]['word2vec_fast'][0]:.1f}",
                    round(max(usage.peak_mb for usage in runs)),
                    *harness.score_cells(means),
                )
    draw_chart(times, given.chart)


if __name__ == "__main__":
    main()
