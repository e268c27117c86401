"""The full softmax: the kernel's windows, and BLAS for the whole output layer."""

import functools
from typing import Any

import numpy as np

from word2vec_fast.kernels._round import Round
from word2vec_fast.kernels._windows import Windows
from word2vec_fast.training import tuning
from word2vec_fast.training.plan import Plan
from word2vec_fast.training.weights import Weights


def softmax_gradients(
    hidden: np.ndarray, outputs: np.ndarray, examples: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray]:
    """The negative log-likelihood of hidden[examples[i]] predicting targets[i].

    Returns it with its gradient by the scores hidden @ outputs.T, which for a row
    with n targets is n * softmax, less 1 at each target.
    """
    scores = hidden @ outputs.T
    scores -= scores.max(axis=1, keepdims=True)
    chosen = scores[examples, targets].sum(dtype=np.float64)
    # Far enough from underflow that no denormal slows the products that follow.
    np.exp(np.maximum(scores, -40, out=scores), out=scores)
    totals = scores.sum(axis=1)
    n_targets = np.bincount(examples, minlength=len(hidden))
    scores *= (n_targets / totals).astype(scores.dtype)[:, None]
    np.subtract.at(scores, (examples, targets), 1)
    return float(n_targets @ np.log(totals) - chosen), scores


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(i, value) for every value in each range starts[i]:stops[i]."""
    sizes = stops - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(sizes))[owners]


class SoftmaxWorker:
    """One of these runs, and BLAS brings the threads."""

    def __init__(self, weights: Weights, plan: Plan) -> None:
        self._weights, self._plan = weights, plan
        self._windows = Windows(plan.keep_thresholds, plan.reach, plan.shrink_windows)

    def begin(self, work: Round) -> None:
        pass

    def train(self, work: Round) -> int:
        n_chunks = 0
        with np.errstate(all="ignore"):  # divergence is reported once, by the run
            while work.train_next_chunk(functools.partial(self._train_piece, work)):
                n_chunks += 1
        return n_chunks

    def _train_piece(self, work: Round, piece: int, alpha: float) -> tuple[int, float]:
        words, windows = self._windows.draw(work, piece)
        if not len(windows):
            return 0, 0
        centres = words[windows[:, 0]]
        n_near = (windows[:, 2] - windows[:, 1] - 1).mean()
        top_share = np.bincount(centres).max() / len(windows)
        # Input rows that many windows share add up their steps too.
        uses = np.bincount(self._input_rows(np.arange(len(centres)), centres)[1])
        overlap = n_near * (uses @ uses) / uses.sum() / len(windows)
        load = max(alpha * max(top_share * (n_near if self._plan.skip_gram else 1), overlap), 1e-9)
        size = int(np.clip(tuning.SOFTMAX_STEP_ON_ONE_WORD / load, 1, tuning.SOFTMAX_BATCH))
        n_examples, loss = 0, 0.0
        for start in range(0, len(windows), size):
            if work.is_cancelled:
                break
            n_more, more_loss = self.step(words, windows[start : start + size], alpha)
            n_examples, loss = n_examples + n_more, loss + more_loss
        return n_examples, loss

    def _input_rows(self, bag_of: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(bag, row) pairs for (bag, word) pairs."""
        if self._weights.bags is None:
            return bag_of, words
        offsets, rows = self._weights.bags
        word_of, places = _ranges(offsets[words], offsets[words + 1])
        return bag_of[word_of], rows[places]

    def step(self, words: np.ndarray, windows: np.ndarray, alpha: float) -> tuple[int, float]:
        """One gradient step on some windows. Returns the number of predictions and their loss."""
        from scipy import sparse

        weights, plan = self._weights, self._plan
        owners, places = _ranges(windows[:, 1], windows[:, 2])
        is_context = places != windows[owners, 0]
        context = owners[is_context], words[places[is_context]]
        centres = np.arange(len(windows)), words[windows[:, 0]]
        # In skip-gram the centre predicts its context, so one softmax serves the window.
        (bag_of, rows), (examples, targets) = (
            (centres, context) if plan.skip_gram else (context, centres)
        )
        bag_of, rows = self._input_rows(bag_of, rows)

        used, columns = np.unique(rows, return_inverse=True)
        bags: Any = sparse.csr_array((np.ones(len(rows), np.float32), (bag_of, columns)))
        shares = (1 / np.bincount(bag_of)).astype(np.float32)[:, None]
        hidden = bags @ weights.inputs[used] * (shares if plan.mean else 1)
        outputs = weights.word_outputs
        assert outputs is not None
        loss, gradients = softmax_gradients(hidden, outputs, examples, targets)
        if plan.learns:
            errors = gradients @ outputs * np.float32(-alpha)
            outputs -= gradients.T @ (hidden * np.float32(alpha))
            # As in the kernel, each row of a mean gets the whole error.
            change = bags.T @ (errors if plan.mean else errors * shares)
            locks = 1 if weights.locks is None else weights.locks[used, None]
            weights.inputs[used] += change * locks
        return len(targets), loss
