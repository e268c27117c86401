"""With `deterministic=True`, the threads and CPUs leave no trace in the result."""

import random
import time
import zlib

import numpy as np
import psutil
import pytest
from support import WORD2VEC, assert_same_vectors, run_python
from test_running import saved

from word2vec_fast import FastText, IdSentences, Word2Vec, load_vectors
from word2vec_fast.system import threads
from word2vec_fast.training import crew, tuning

WALKS = np.random.default_rng(0).zipf(1.2, size=(3_000, 20)) % 2000
SETTING = {"vector_size": 12, "min_count": 1, "epochs": 2, "workers": 5, "deterministic": True}


@pytest.fixture(autouse=True)
def lanes_on_little_data(monkeypatch):
    for name, value in {"SHORTEST_CHUNK": 10, "LEAST_DAMPED_RUN": 0, "UNMERGED_SHARE": 0.1}.items():
        monkeypatch.setattr(tuning, name, value)


@pytest.fixture
def on_cpus(monkeypatch):
    """On more than one, each thread stops at random between its jobs."""
    train = crew.Hand.train

    def dawdle(hand, work):
        while train(hand, work, 1):
            time.sleep(random.choice([0, 0, 0, 1e-4, 1e-3]))

    def use(n):
        monkeypatch.setattr(threads, "usable_cpus", lambda: n)
        monkeypatch.setattr(crew.Hand, "train", dawdle if n > 2 else train)

    return use


def weights_of(model):
    return [m.tobytes() for m in (model.wv.vectors, model.syn1, model.syn1neg) if m is not None]


def started(corpus=WALKS, model_type=Word2Vec, locked=False, **options):
    model = model_type(**SETTING | options)
    model.build_vocab(corpus)
    if locked:
        model.wv.vectors_lockf = (np.arange(len(model.wv)) % 3 / 2).astype(np.float32)
    return model


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"hs": 1},
        {"hs": 1, "negative": 0},
        {"model_type": FastText, "bucket": 500},
        {"locked": True},
        {"window": (0, 3), "negative": 20},
    ],
    ids=str,
)
@pytest.mark.parametrize("sg", [0, 1])
def test_any_number_of_cpus_gives_the_same_bits(on_cpus, sg, options):
    results = []
    for n_cpus in (1, 2, 3, 8):
        on_cpus(n_cpus)
        model = started(sg=sg, compute_loss=True, **options)
        start = model.wv.vectors.copy()
        model.train(WALKS)
        results.append((weights_of(model), model.loss_history))
        assert model.trained_with["workers"] == 5
    assert results == results[:1] * 4
    assert model.loss_history[1] < model.loss_history[0]
    is_moved = (model.wv.vectors != start).any(axis=1)
    assert not is_moved[::3].any() if "locked" in options else is_moved.mean() > 0.9


class Reread:
    def __iter__(self):
        return iter(WALKS.tolist())


def test_every_kind_of_corpus_repeats(on_cpus, file_of):
    path = file_of("".join(" ".join(map(str, walk)) + "\n" for walk in WALKS))
    kinds = [
        lambda: {"sentences": WALKS.tolist()},
        lambda: {"sentences": iter(WALKS.tolist())},
        lambda: {"sentences": Reread()},
        lambda: {"sentences": IdSentences(WALKS.ravel(), np.arange(0, WALKS.size + 1, 20))},
        lambda: {"corpus_file": path},
    ]
    on_cpus(1)
    alone = [weights_of(Word2Vec(**kind(), **SETTING)) for kind in kinds]
    on_cpus(4)
    assert [weights_of(Word2Vec(**kind(), **SETTING)) for kind in kinds] == alone


@pytest.mark.parametrize("option", ["exact", "softmax"])
def test_the_exact_mode_and_the_softmax_repeat_on_one_thread(many_cpus, option):
    models = [Word2Vec(WALKS[:200], **SETTING | {option: True, "workers": n}) for n in (1, 5)]
    assert_same_vectors(*models)


def test_lanes_lose_no_change(on_cpus):
    """With tiny steps, the order hardly matters, so lanes must move the rows as one worker does."""
    on_cpus(3)
    options = SETTING | {"hs": 1, "negative": 0, "sg": 1, "alpha": 1e-5}
    one, five = (Word2Vec(WALKS, **options | {"workers": n}) for n in (1, 5))
    assert np.linalg.norm(five.syn1 - one.syn1) < 0.01 * np.linalg.norm(one.syn1)


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_resumed_run_equals_the_unbroken_one(on_cpus, monkeypatch, is_interrupted):
    monkeypatch.setattr(crew, "POLL_SECONDS", 1e-4)
    on_cpus(4)
    whole, model, copies = Word2Vec(WALKS, **SETTING | {"workers": -1}), started(workers=-1), []

    def report(*_):
        if model._schedule.position.n_pieces_done and not copies:
            if is_interrupted:
                raise KeyboardInterrupt
            copies.append(saved(model))

    try:
        model.train(WALKS, report=report)
    except KeyboardInterrupt:
        copies.append(saved(model))
    assert copies[0]._schedule.position.n_pieces_done
    on_cpus(1)
    copies[0].finish_training(WALKS)
    assert weights_of(copies[0]) == weights_of(whole)


def test_processes_on_different_cpus_write_the_same_file(tmp_path):
    walks = np.random.default_rng(0).integers(5000, size=(20_000, 20))
    np.savetxt(corpus := tmp_path / "corpus", walks, "%d")
    can_pin = hasattr(psutil.Process, "cpu_affinity")
    pin = "import psutil; me = psutil.Process(); me.cpu_affinity(me.cpu_affinity()[:1]); " * can_pin
    sums = []
    for code, seed in ((WORD2VEC, 1), (pin + WORD2VEC, 1), (WORD2VEC, 2)):
        flags = "-train", corpus, "-output", tmp_path / "out", "-checkpoint", tmp_path / "model"
        done = run_python(
            code, *flags, "-deterministic", 1, "-threads", 16, "-seed", seed, "-size", 8
        )
        assert done.returncode == 0, done.stderr
        assert Word2Vec.load(tmp_path / "model").trained_with["workers"] == 2
        sums.append(zlib.crc32(load_vectors(tmp_path / "out").vectors))
    assert sums[0] == sums[1] != sums[2]
