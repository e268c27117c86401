"""An estimate of the corpus size at which several machines pay off, for skip-gram.

It scales a corpus's counts, and takes the traffic from the timetable that the ranks really use.
"""

import argparse

import harness
import numpy as np

from word2vec_fast import Word2Vec
from word2vec_fast.training import exchange
from word2vec_fast.training.weights import open_weights

SECONDS_PER_ROUND = 500e-6  # the latency of a round's four collectives


def bytes_per_epoch(model: Word2Vec, loads: list, n_tokens: float, n_ranks: int) -> float:
    """What a rank sends, as the mean over the epochs, if every row that is due has changed."""
    n_rounds = exchange.rounds_in_epoch(int(n_tokens), n_ranks)
    n_rows = sum(
        (n_rounds / exchange.periods(load * n_tokens / n_rounds, alpha, n_rounds, n_ranks)).sum()
        for load in loads
        for alpha in model.alpha * np.arange(5, 0, -1) / 5
    )
    return n_rows / 5 * 2 * model.vector_size * 2 * (n_ranks - 1) / n_ranks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a plain text file")
    parser.add_argument("--cores", type=int, default=16, help="of a machine, scaling perfectly")
    given = parser.parse_args()
    model = Word2Vec(corpus_file=given.corpus, sg=1, workers=1, epochs=1)
    data, options = model._data, model.options
    weights = open_weights(data.inputs, data.outputs, options, False)
    loads = list(data.plan(options).loads(weights).values())
    n_tokens = model.corpus_total_words
    seconds_per_token = model.total_train_time / n_tokens / given.cores

    sizes = n_tokens * np.geomspace(1, 1e6, 145)
    titles = "MB an epoch on this corpus", "Faster than one from", "Half the ideal gain from"
    harness.heading("Machines", "Network", *titles)
    for n_ranks in (8, 32):
        traffic = np.array([bytes_per_epoch(model, loads, size, n_ranks) for size in sizes])
        latency = exchange.rounds_in_epoch(n_tokens, n_ranks) * SECONDS_PER_ROUND
        alone = sizes * seconds_per_token
        for gigabits in (10, 100):
            gains = alone / (alone / n_ranks + 8 * traffic / (gigabits * 1e9) + latency)
            least = (sizes[np.argmax(gains > bar)] / 1e9 for bar in (1, n_ranks / 2))
            cells = (f"{float(f'{size:.2g}'):g} billion tokens" for size in least)
            harness.row(n_ranks, f"{gigabits} Gb/s", f"{traffic[0] / 1e6:,.0f}", *cells)


if __name__ == "__main__":
    main()
