"""word2vec in float64, and slow.

`Reference` takes one pair at a time, as the papers do. `InFlightReference` takes the default
mode's steps, which score several pairs first and apply them afterwards.
"""

import numpy as np

TILE = 6  # output rows that are scored together


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def logistic_loss(hidden, output, label):
    return -np.log(sigmoid(hidden @ output if label else -hidden @ output))


def logistic_gradient(hidden, output, label):
    """Times `output` this is the loss's slope by `hidden`, negated; and the other way round."""
    return label - sigmoid(hidden @ output)


class Reference:
    def __init__(self, weights, plan):
        size = weights.vector_size
        self.inputs, self.word_outputs, self.node_outputs = (
            None if matrix is None else matrix[:, :size].astype(np.float64)
            for matrix in (weights.inputs, weights.word_outputs, weights.node_outputs)
        )
        self.bags, self.locks, self.plan = weights.bags, weights.locks, plan
        self.loss, self.n_examples = 0.0, 0

    def rows_of(self, words):
        if self.bags is None:
            return list(words)
        offsets, rows = self.bags
        return [row for word in words for row in rows[offsets[word] : offsets[word + 1]]]

    def hidden(self, words):
        rows = self.inputs[self.rows_of(words)]
        return rows.mean(axis=0) if self.plan.mean else rows.sum(axis=0)

    def add_error(self, words, error):
        rows = self.rows_of(words)
        for row in rows:
            lock = 1 if self.locks is None else self.locks[row]
            self.inputs[row] += lock * (error if self.plan.mean else error / len(rows))

    def path(self, target):
        """(output row, label, whether it is a node) for each turn from the root."""
        if self.plan.paths is None:
            return []
        offsets, turns = self.plan.paths
        mine = turns[offsets[target] : offsets[target + 1]]
        return [(self.node_outputs[turn // 2], 1 - turn % 2, True) for turn in mine]

    def contrasts(self, target, noise):
        """The same for the target and its negatives, with None where a draw is skipped."""
        if not self.plan.negative:
            return []
        negatives = [None if w == target else (self.word_outputs[w], 0, False) for w in noise]
        return [(self.word_outputs[target], 1, False), *negatives]

    def gradient(self, hidden, output, label, in_tree):
        self.loss += logistic_loss(hidden, output, label)
        is_saturated = in_tree and abs(hidden @ output) >= 6
        return 0 if is_saturated else logistic_gradient(hidden, output, label)

    def train(self, input_words, target, noise, alpha):
        hidden = self.hidden(input_words)
        error = np.zeros_like(hidden)
        for output, *kind in filter(None, self.path(target) + self.contrasts(target, noise)):
            step = alpha * self.gradient(hidden, output, *kind)
            error += step * output
            output += step * hidden
        self.add_error(input_words, error)
        self.n_examples += 1

    def step(self, examples, sets, alpha):
        """Examples are (input words, target), and sets[i] has the negatives of examples[i]."""
        for (input_words, target), noise in zip(examples, sets, strict=True):
            self.train(input_words, target, noise, alpha)


def tile_starts(noise):
    """In [target, *noise]. A tile ends when it is full, or before a word drawn just before."""
    starts = [0]
    for i, word in enumerate(noise):
        if i + 1 - starts[-1] == TILE or word in noise[max(0, i - TILE + 1) : i]:
            starts.append(i + 1)
    return starts


class InFlightReference(Reference):
    def meet(self, hiddens, errors, outputs, starts, alpha):
        """Tile by tile, each hiddens[i] against outputs[i]."""
        for start, stop in zip(starts, [*starts[1:], None], strict=False):
            tiles = [list(filter(None, mine[start:stop])) for mine in outputs]
            steps = [
                [alpha * self.gradient(hidden, *entry) for entry in tile]
                for hidden, tile in zip(hiddens, tiles, strict=True)
            ]
            for hidden, error, tile, mine in zip(hiddens, errors, tiles, steps, strict=True):
                scored = hidden.copy()
                for (output, *_), step in zip(tile, mine, strict=True):
                    error += step * output
                    output += step * scored

    def predict(self, hiddens, errors, targets, noise, alpha):
        """Pairs go together where they meet the same rows, their own targets' aside."""
        together, apart = [slice(None)], [slice(i, i + 1) for i in range(len(targets))]
        paths = [self.path(target) for target in targets]
        for some in together if self.plan.skip_gram else apart:
            starts = range(0, len(paths[some][0]), TILE)
            self.meet(hiddens[some], errors[some], paths[some], starts, alpha)
        contrasts = [self.contrasts(target, noise) for target in targets]
        for some in together if self.plan.skip_gram or not set(targets) & set(noise) else apart:
            self.meet(hiddens[some], errors[some], contrasts[some], tile_starts(noise), alpha)

    def step(self, examples, sets, alpha):
        inputs, targets = zip(*examples, strict=True)
        self.n_examples += len(examples)
        if self.plan.skip_gram and self.bags is None and self.locks is None:
            rows = [self.inputs[word] for (word,) in inputs]  # which take each error at once
            self.predict(rows, rows, targets, sets[0], alpha)
            return
        hiddens = [self.hidden(words) for words in inputs]
        errors = [np.zeros_like(hidden) for hidden in hiddens]
        if self.plan.skip_gram and self.bags is not None:
            for hidden, error, target, noise in zip(hiddens, errors, targets, sets, strict=True):
                self.predict([hidden], [error], [target], noise, alpha)
        else:
            self.predict(hiddens, errors, targets, sets[0], alpha)
        for words, error in zip(inputs, errors, strict=True):
            self.add_error(words, error)
