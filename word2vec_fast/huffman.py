"""The tree of hierarchical softmax."""

from dataclasses import dataclass

import numpy as np

ROOT = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """Each entry is the turn that leads to a word or node: 2 * parent + bit.

    Node 0 is the root, and a parent comes before its children, so hot nodes come first.
    """

    word_turns: np.ndarray  # (n_words,) int32
    node_turns: np.ndarray  # (n_words - 1,) int32

    @classmethod
    def build(cls, counts: np.ndarray, are_sorted: bool = False) -> "Tree":
        """Huffman's tree, with the C tool's ties: inner nodes first, and bit 0 for the first."""
        n = len(counts)
        order = (np.arange(n) if are_sorted else np.argsort(-counts, kind="stable"))[::-1]
        never = 1 << 63
        leaves = [*np.maximum(counts[order], 1).tolist(), never]
        merged = [never] * n
        leaf_turns, merged_turns = [ROOT] * n, [ROOT] * (n - 1)
        next_leaf = next_merged = 0
        for step in range(n - 1):
            total = 0
            for turn in (2 * (n - 2 - step), 2 * (n - 2 - step) + 1):
                if leaves[next_leaf] < merged[next_merged]:
                    total += leaves[next_leaf]
                    leaf_turns[next_leaf] = turn
                    next_leaf += 1
                else:
                    total += merged[next_merged]
                    merged_turns[next_merged] = turn
                    next_merged += 1
            merged[step] = total
        word_turns = np.empty(n, np.int32)
        word_turns[order] = leaf_turns
        return cls(word_turns, np.array(merged_turns[::-1], np.int32))

    def check(self, n_words: int) -> None:
        """A stored tree must not send `paths` round a cycle."""
        words, nodes = self.word_turns, self.node_turns
        if not (
            words.shape == (n_words,)
            and nodes.shape == (n_words - 1,)
            and words.dtype == nodes.dtype == np.int32
            and ((words >= 0) & (words >> 1 < len(nodes))).all()
            and (nodes >> 1 < np.arange(len(nodes))).all()
        ):
            raise ValueError("the tree does not match the vocabulary")

    def extended(self, counts: np.ndarray) -> "Tree":
        """Add the words beyond this tree's, leaving what the old nodes have learnt in place.

        They hang beside one rare word, whose path alone changes, by one more turn.
        """
        n_old = len(self.word_turns)
        if len(counts) == n_old:
            return self
        depths = np.diff(self.paths()[0])
        host = np.argmin(np.log2(np.maximum(counts[:n_old], 1)) * 2 + depths)
        branch, fork = Tree.build(counts[n_old:]), n_old - 1

        def moved(turns: np.ndarray) -> np.ndarray:
            return np.where(turns == ROOT, 2 * fork + 1, turns + 2 * (fork + 1)).astype(np.int32)

        word_turns = np.concatenate([self.word_turns, moved(branch.word_turns)])
        word_turns[host] = 2 * fork
        node_turns = [self.node_turns, self.word_turns[[host]], moved(branch.node_turns)]
        return Tree(word_turns, np.concatenate(node_turns))

    def selected(self, words: np.ndarray) -> tuple["Tree", np.ndarray]:
        """The tree of two or more of the words, in this order, and the nodes that still fork."""
        is_used, turns = np.zeros(2 * len(self.node_turns), bool), self.word_turns[words]
        while len(turns):
            is_used[turns] = True
            turns = np.unique(self.node_turns[turns >> 1])
            turns = turns[(turns != ROOT) & ~is_used[turns]]
        forks = is_used[::2] & is_used[1::2]
        numbers = np.cumsum(forks) - 1

        def lifted(turns: np.ndarray) -> np.ndarray:
            while (is_passed := (turns != ROOT) & ~forks[turns >> 1]).any():
                turns = np.where(is_passed, self.node_turns[turns >> 1], turns)
            renumbered = 2 * numbers[turns >> 1] + (turns & 1)
            return np.where(turns == ROOT, ROOT, renumbered).astype(np.int32)

        tree = Tree(lifted(self.word_turns[words]), lifted(self.node_turns[forks]))
        return tree, np.flatnonzero(forks)

    def paths(self) -> tuple[np.ndarray, np.ndarray]:
        """(offsets, turns): word i is reached by turns[offsets[i]:offsets[i + 1]]."""
        levels = []
        words, turns = np.arange(len(self.word_turns), dtype=np.int32), self.word_turns
        depths = np.zeros(len(words) + 1, np.int64)
        while len(words):
            levels.append((words, turns))
            depths[words + 1] += 1
            turns = self.node_turns[turns >> 1]
            words, turns = words[turns >= 0], turns[turns >= 0]
        offsets = np.cumsum(depths)
        flat = np.empty(offsets[-1], np.int32)
        for height, (words, turns) in enumerate(levels):
            flat[offsets[words + 1] - 1 - height] = turns
        return offsets, flat
