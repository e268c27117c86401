"""word2vec as the papers describe it: float64, one pair at a time, and slow."""

import numpy as np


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

    def labelled_outputs(self, target, noise):
        if self.plan.paths is not None:
            offsets, turns = self.plan.paths
            for turn in turns[offsets[target] : offsets[target + 1]]:
                yield self.node_outputs[turn // 2], 1 - turn % 2, True
        if self.plan.negative:
            yield self.word_outputs[target], 1, False
            yield from ((self.word_outputs[word], 0, False) for word in noise if word != target)

    def train(self, input_words, target, noise, alpha):
        rows = self.rows_of(input_words)
        hidden = self.inputs[rows].mean(axis=0) if self.plan.mean else self.inputs[rows].sum(axis=0)
        error = np.zeros_like(hidden)
        for output, label, in_tree in self.labelled_outputs(target, noise):
            self.loss += logistic_loss(hidden, output, label)
            if in_tree and abs(hidden @ output) >= 6:
                continue
            step = alpha * logistic_gradient(hidden, output, label)
            error += step * output
            output += step * hidden
        for row in rows:
            lock = 1 if self.locks is None else self.locks[row]
            self.inputs[row] += lock * (error if self.plan.mean else error / len(rows))
        self.n_examples += 1
