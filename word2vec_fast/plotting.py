"""Pictures of vectors and of training, on matplotlib."""

import functools
import io
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from word2vec_fast.keys import Key, as_tokens
from word2vec_fast.system import files, outputs
from word2vec_fast.system.text import printable
from word2vec_fast.vectors import search
from word2vec_fast.vectors.keyed_vectors import KeyedVectors

LONE_WORD_NEIGHBOURS = 15
_CHOSEN, _OTHER = "#1f5fa8", "#c2571a"
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]


def _new_axes(size: tuple[float, float]) -> Any:
    try:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ImportError("pictures need matplotlib: pip install 'word2vec-fast[plot]'") from error
    return FigureCanvasAgg(Figure(size, dpi=120, layout="constrained")).figure.subplots()


def _png(figure: Any) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png")
    return buffer.getvalue()


def _finished(axes: Any, output: files.FilePath | None) -> Any:
    # Without this, a notebook shows the figure only after pyplot has been used.
    axes.figure._repr_png_ = functools.partial(_png, axes.figure)
    if output is not None:
        with outputs.writing(output) as out:
            axes.figure.savefig(out, format=os.path.splitext(output)[1][1:] or "png")
    return axes.figure


def project(matrix: np.ndarray) -> np.ndarray:
    """(n, 2): the rows at length 1, on their first two principal components."""
    centred = search.unit(matrix.astype(np.float64))
    left, values, _ = np.linalg.svd(centred - centred.mean(axis=0), full_matrices=False)
    points = (left * values)[:, :2]
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])


def _label(
    axes: Any, keys: list[Key], points: np.ndarray, colours: list[str], lines: list[np.ndarray]
) -> None:
    """Put each label on the side of its point where it covers the least."""
    axes.figure.draw_without_rendering()
    renderer, frame = axes.figure.canvas.get_renderer(), axes.bbox.get_points()
    spots = axes.transData.transform(points)
    dots = axes.transData.transform(np.concatenate([np.zeros((0, 2)), *lines]))
    lows, highs = (np.concatenate([spots + 4 * s, dots + s, spots]) for s in (-1, 1))
    offsets = np.array([(x * gap, y * gap) for gap in (5, 14) for x, y in _DIRECTIONS])
    for i, (key, point, colour) in enumerate(zip(keys, points, colours, strict=True)):
        text = printable(str(key)).encode("utf-8", "replace").decode()
        style = {"color": colour, "parse_math": False, "usetex": False, "in_layout": False}
        label = axes.annotate(text, point, (0, 0), textcoords="offset points", **style)
        size, n = label.get_window_extent(renderer).size, len(spots) + len(dots) + i
        low = spots[i] + offsets * axes.figure.dpi / 72 + (np.sign(offsets) - 1) * size / 2
        covered = ((low[:, None] < highs[:n]) & (low[:, None] + size > lows[:n])).all(axis=2)
        is_outside = ((low < frame[0]) | (low + size > frame[1])).any(axis=1)
        best = np.argmin(covered.sum(axis=1) + is_outside)
        lows[n], highs[n], label.xyann = low[best], low[best] + size, tuple(offsets[best])
        label.set_ha(["right", "center", "left"][np.sign(offsets[best, 0]) + 1])
        label.set_va(["top", "center", "bottom"][np.sign(offsets[best, 1]) + 1])


def plot_words(
    vectors: KeyedVectors,
    words: Iterable[Key] = (),
    output: files.FilePath | None = None,
    *,
    pairs: Iterable[Sequence[Key]] = (),
    neighbours: int | None = None,
) -> Any:
    """Draw words on their first two principal components, and return the matplotlib figure.

    It needs the extra `plot`. For scripts that matplotlib's font lacks, such as Chinese, set
    `matplotlib.rcParams["font.family"]`.

    Parameters
    ----------
    vectors, words
        The words to draw, and where their vectors are.
    output
        A .png, .svg or .pdf path to save it at.
    pairs
        Pairs of words, each drawn with an arrow.
    neighbours
        Draw this many neighbours of each word too; by default 15 of a lone word.
    """
    chosen = [words] if isinstance(words, str | bytes) else list(words)
    arrows = [as_tokens(pair) for pair in pairs]
    if neighbours is None:
        neighbours = LONE_WORD_NEIGHBOURS if len(chosen) == 1 and not arrows else 0
    near = [key for found in vectors.most_similar_batch(chosen, neighbours) for key, _ in found]
    chosen += [first for first, _ in arrows]
    keys = list(dict.fromkeys([*chosen, *(second for _, second in arrows), *near]))
    if len(keys) < 2:
        raise ValueError("a picture needs at least two words; give words or pairs")
    points = project(vectors.embedding_matrix(keys))
    n_chosen = len(set(chosen))
    colours = [_CHOSEN if i < n_chosen else _OTHER for i in range(len(keys))]

    axes = _new_axes((8, 5.5))
    axes.scatter(*points.T, c=colours, s=18, zorder=2)
    axes.set(xticks=[], yticks=[], xmargin=0.14, ymargin=0.08)
    ends = [(points[keys.index(first)], points[keys.index(second)]) for first, second in arrows]
    for tail, head in ends:
        arrow = {"arrowstyle": "->", "color": "#b0b0b0", "shrinkA": 4, "shrinkB": 4}
        axes.annotate("", head, tail, arrowprops=arrow)
    _label(axes, keys, points, colours, [np.linspace(*line, 30) for line in ends])
    return _finished(axes, output)


def plot_loss(history: Sequence[float], output: files.FilePath | None = None) -> Any:
    """Draw a `history` of losses, save it at any `output`, and return the matplotlib figure."""
    if not len(history):
        raise ValueError("there is no loss to draw; train with compute_loss=True")
    axes = _new_axes((6, 4))
    axes.plot(range(1, len(history) + 1), history, marker="o", color=_CHOSEN)
    axes.set(xlabel="epoch", ylabel="training loss")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.grid(alpha=0.3)
    return _finished(axes, output)
