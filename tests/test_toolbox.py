"""The `word2vec-fast` command, and pictures."""

import itertools
import json
import sys

import numpy as np
import pytest
from support import assert_same_vectors, small_model

from word2vec_fast import KeyedVectors, load_vectors, plot_loss, plot_words
from word2vec_fast.cli.toolbox import main


def test_similar(run, golden, golden_vectors):
    _, out, _ = run(main, "similar", golden / "vectors.bin", "king", "he", "--topn", 2, "--json")
    assert [key for key, _ in json.loads(out)["king"]] == ["big", "aunt"]
    assert run(main, "similar", golden / "vectors.txt", "king")[1].startswith(
        b"king\n   0.955  big\n"
    )
    status, _, err = run(main, "similar", golden / "vectors.bin", "kinng")
    assert status == 1 and "did you mean 'king'" in err


def test_similar_finds_integer_keys(run, tmp_path):
    KeyedVectors.from_arrays([7, 8, 9], np.array([[1, 0], [0, 1], [1, 0.1]])).save(tmp_path / "v")
    assert json.loads(run(main, "similar", tmp_path / "v", 7, "--json")[1])["7"][0][0] == "9"


def test_evaluate(run, golden, file_of):
    analogies = file_of(": s\nhe man she boy\nhe man she king\nhe man she unicorn\n", "analogies")
    pairs = file_of("king,big,9\nking,owl,5\nking,to,1\nking,unicorn,0\n", "pairs")
    results = json.loads(
        run(main, "evaluate", golden / "vectors.bin", analogies, pairs, "--json")[1]
    )
    assert results[str(analogies)] == {"accuracy": 0.5, "correct": 1, "answered": 2}
    assert results[str(pairs)]["spearman"] == 1 and results[str(pairs)]["unknown_percent"] == 25


def test_convert_through_every_format(run, golden, golden_vectors, tmp_path):
    names = ["a.txt.gz", "b.safetensors", "c.vec", "d.safetensors.xz", "e.bin"]
    paths = [golden / "vectors.bin", *(tmp_path / name for name in names)]
    for source, target in itertools.pairwise(paths):
        assert run(main, "convert", source, target)[0] == 0
        assert_same_vectors(load_vectors(target), golden_vectors)
    assert paths[-1].read_bytes() == paths[0].read_bytes()
    assert "pass --to" in run(main, "convert", paths[0], tmp_path / "unknown")[2]


def test_demo_on_a_users_corpus(run, corpus, tmp_path):
    status, out, err = run(main, "demo", corpus, "--output", tmp_path / "vectors.bin")
    assert status == 0 and "words/s" in err and out.count(b": ") >= 5
    assert len(load_vectors(tmp_path / "vectors.bin")) == 60


def test_plot(run, golden, sentences, tmp_path):
    small_model(sentences, compute_loss=True).save(tmp_path / "model")
    for source, *options in (
        [golden / "vectors.bin", "king"],
        [golden / "vectors.bin", "--pairs", "he:she", "man:woman"],
        [tmp_path / "model", "--loss"],
    ):
        assert run(main, "plot", source, *options, "--output", tmp_path / "out.png")[0] == 0
        assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
        (tmp_path / "out.png").unlink()


def test_labels_are_literal_and_do_not_overlap(tmp_path):
    keys = ["$x$", r"$\frac$", "a_b", "<b>&", "far"]
    matrix = np.array([[1, 0], [1, 0.001], [1, 0.002], [0, 1], [-1, 0]])
    figure = plot_words(KeyedVectors.from_arrays(keys, matrix), keys, tmp_path / "out.svg")
    labels = figure.axes[0].texts
    assert [label.get_text() for label in labels] == keys
    assert not any(label.get_parse_math() for label in labels)
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in labels]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_the_loss_curve():
    assert plot_loss([3, 2, 1]).axes[0].lines[0].get_xydata().tolist() == [[1, 3], [2, 2], [3, 1]]


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(ImportError, match=r"pip install 'word2vec-fast\[plot\]'"):
        plot_loss([1])
