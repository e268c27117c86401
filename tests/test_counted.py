"""Co-occurrence counts, their SVD, GloVe and LDA."""

import itertools
import pickle
import signal
import threading
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse, special, stats
from support import assert_same_vectors, topic_accuracy, topic_sentences

from word2vec_fast import LDA, Cooccurrence, GloVe, KeyedVectors, Word2Vec, kernels, load_vectors
from word2vec_fast.cli import toolbox, train
from word2vec_fast.counts import documents, glove, matrices, topics
from word2vec_fast.kernels._round import Round
from word2vec_fast.vectors.products import product

RAGGED = [words[: i % 11] for i, words in enumerate(topic_sentences(90))] + [["a1", "b1"] * 120, []]


# GloVe ignores the pairs that never occur, so its topics have to be told from some noise.
NOISY = topic_sentences(1500) + np.array(topic_sentences(500)).T.reshape(-1, 10).tolist()


@pytest.fixture
def in_parts(monkeypatch, many_cpus):
    for module, name in [(matrices, "SEGMENT_TOKENS"), (documents, "SEGMENT_TOKENS")]:
        monkeypatch.setattr(module, name, 97)
    monkeypatch.setattr(matrices, "SLAB_PAIRS", 50)


@pytest.fixture
def each_kernel(monkeypatch, instruction_set):
    load = kernels.load
    monkeypatch.setattr(kernels, "load", lambda name: load(name, instruction_set))


@pytest.mark.parametrize("window", [1, 3, 500, (0, 2), (4, 1)])
@pytest.mark.parametrize("weighting", ["flat", "harmonic", "linear"])
def test_counts_in_windows(in_parts, window, weighting):
    options = {"window": window, "weighting": weighting, "min_count": 6, "workers": 3}
    both, sides = (Cooccurrence(RAGGED, context=c, **options) for c in ("window", "sides"))
    expected, counts = np.zeros((2, *both.counts.shape)), Counter(itertools.chain(*RAGGED))
    for words in RAGGED:
        rows = [both.key_to_index[word] for word in words if counts[word] >= 6]
        for i, j in itertools.permutations(range(len(rows)), 2):
            side, distance = int(j > i), abs(i - j)
            if distance <= (reach := window[side] if isinstance(window, tuple) else window):
                weight = {"flat": 1, "harmonic": 1 / distance, "linear": reach + 1 - distance}
                expected[side, rows[i], rows[j]] += weight[weighting]
    np.testing.assert_allclose(both.counts.toarray(), expected.sum(axis=0), rtol=1e-6)
    np.testing.assert_allclose(sides.counts.toarray(), np.hstack(expected), rtol=1e-6)
    assert both.counts.has_canonical_format and sides.counts.has_canonical_format


def test_counts_of_many_words_are_in_order():
    walks = np.random.default_rng(0).integers(9000, size=(500, 99))
    found = Cooccurrence(walks, window=(0, 1), min_count=1)
    rows = np.vectorize(found.key_to_index.get)(walks)
    pairs = rows[:, :-1].ravel(), rows[:, 1:].ravel()
    assert not (
        found.counts != sparse.csr_array((np.ones(500 * 98), pairs), found.counts.shape)
    ).nnz
    assert found.counts.has_canonical_format


def test_counts_in_documents(in_parts, file_of):
    found = Cooccurrence(RAGGED, context="document", min_count=6)
    expected = np.array([[words.count(key) for words in RAGGED] for key in found.index_to_key])
    np.testing.assert_array_equal(found.counts.toarray(), expected)
    path = file_of("\n".join(map(" ".join, RAGGED)))
    lines = Cooccurrence(corpus_file=path, context="document", min_count=6).counts.toarray()
    np.testing.assert_array_equal(lines, expected[:, list(map(bool, RAGGED))])


@pytest.mark.parametrize("size", [1, 37, 130])
def test_sparse_products(each_kernel, size):
    matrix = sparse.csr_array(sparse.random(40, 300, 0.3, dtype=np.float32, random_state=0))
    dense = np.random.default_rng(0).random((300, size), np.float32)
    found = product((matrix.data, matrix.indices, matrix.indptr), dense, 1)
    np.testing.assert_allclose(found, matrix @ dense, rtol=1e-5)


@pytest.mark.parametrize("size", [6, 40])
@pytest.mark.parametrize("context", ["window", "sides"])
def test_factorising_ppmi(corpus, size, context):
    found = Cooccurrence(corpus_file=corpus, context=context)
    counts = found.counts.toarray()
    contexts = counts.sum(axis=0) ** 0.75
    ratio = counts / counts.sum(axis=1, keepdims=True) / (contexts / contexts.sum())
    ppmi = np.log(np.maximum(ratio, 1))
    np.testing.assert_allclose(found.ppmi().toarray(), ppmi, atol=1e-5)
    vectors = found.factorize(size)
    np.testing.assert_allclose(
        (vectors.vectors**2).sum(axis=0), np.linalg.svd(ppmi)[1][:size], rtol=0.01
    )
    assert topic_accuracy(vectors) == 1


def test_lsa_matches_scikit_learn(datapath):
    text = pytest.importorskip("sklearn.feature_extraction.text")
    from sklearn.decomposition import TruncatedSVD

    with open(datapath("lee_background.cor"), encoding="utf-8") as file:
        lines = [line.split() for line in file]
    found = Cooccurrence(lines, context="document", min_count=2)
    weighted = text.TfidfVectorizer(
        analyzer=list, lowercase=False, vocabulary=found.key_to_index
    ).fit_transform(lines)
    np.testing.assert_allclose(found.tfidf().T.toarray(), weighted.toarray(), atol=1e-6)
    theirs, ours = TruncatedSVD(20, algorithm="arpack").fit(weighted), found.factorize(20).vectors
    np.testing.assert_allclose(np.linalg.norm(ours, axis=0), theirs.singular_values_, rtol=3e-3)
    overlap = theirs.components_ @ ours / theirs.singular_values_
    assert np.linalg.svd(overlap)[1].mean() > 0.995


@pytest.mark.parametrize("size", [3, 16, 37])
def test_gloves_steps_match_a_float64_reference(each_kernel, size):
    random, width = np.random.default_rng(0), size + -size % 16
    counts = sparse.csr_array(
        random.exponential(8, (6, 6)).astype("f") * (random.random((6, 6)) < 0.7)
    )
    rows, biases = np.zeros((2, 2, 3, 2 * width), "f"), random.random((2, 2, 3, 2), "f") + 1
    rows[..., :size], rows[..., width:] = random.random((2, 2, 3, size)) - 0.5, 30
    cells = list(zip(*counts.nonzero(), strict=True))
    sizes = np.bincount([2 * (i % 2) + j % 2 for i, j in cells]).reshape(2, 2)
    tiles, losses, loss = (
        kernels.load("kernels._glove").Tiles(rows, biases, size, sizes),
        np.zeros(2),
        0,
    )
    tiles.add(0, counts.data, counts.indices, counts.indptr.astype(np.int64))
    values = np.concatenate([rows[..., :size], biases[..., :1]], -1, dtype=float)
    squares = np.concatenate([rows[..., width : width + size], biases[..., 1:]], -1, dtype=float)
    for diagonal in (0, 1, 0):
        tiles.train(diagonal, range(2), 10, losses)
        for i, j in (cell for cell in cells if sum(cell) % 2 == diagonal):
            places = (0, i % 2, i // 2), (1, j % 2, j // 2)
            word, context = (values[place].copy() for place in places)
            error = word[:-1] @ context[:-1] + word[-1] + context[-1] - np.log(counts[i, j])
            weight = min(counts[i, j] / 10, 1) ** 0.75
            loss += weight * error**2 / 2
            for place, other in zip(places, (context, word), strict=True):
                gradient = weight * error * np.append(other[:-1], 1)
                values[place] -= gradient / np.sqrt(squares[place])
                squares[place] += gradient**2
    np.testing.assert_allclose(rows[..., :size], values[..., :-1], atol=5e-4)
    np.testing.assert_allclose(biases[..., 0], values[..., -1], atol=2e-3)
    np.testing.assert_allclose(rows[..., width : width + size], squares[..., :-1], rtol=1e-3)
    assert losses.sum() == pytest.approx(loss, rel=1e-3) and not rows[..., size:width].any()


def test_glove_learns_and_any_workers_repeat(monkeypatch, many_cpus):
    monkeypatch.setattr(glove, "THREAD_VALUES", 10)
    monkeypatch.setattr(glove, "TILE_CELLS", 100)
    one, many, other = (
        GloVe(NOISY, vector_size=12, epochs=40, workers=n, seed=seed)
        for n, seed in [(1, 1), (5, 1), (1, 2)]
    )
    assert_same_vectors(one, many)
    assert topic_accuracy(one.wv) == 1 and (one.wv.vectors != other.wv.vectors).any()
    assert len(one.loss_history) == 40 and one.loss_history[-1] < one.loss_history[0] / 10


@pytest.mark.parametrize("n_topics", [3, 19])
def test_the_sampler_visits_states_by_their_posterior(each_kernel, n_topics):
    words, alpha, beta = np.array([0, 1, 0], np.int32), 0.3, 0.2
    chosen, counts = np.zeros(3, np.uint16), np.zeros((2, 32), np.int32)
    totals, seen = np.zeros(n_topics, np.int64), Counter()
    sampler = kernels.load("kernels._topics").Sampler(
        words, chosen, counts, totals, alpha, beta, True
    )
    sampler.start(0, 3, 0)

    def pattern(state):
        return state[0] == state[1], state[0] == state[2], state[1] == state[2]

    firsts = Counter()
    for sweep in range(12_000):
        sampler.train(Round(words, 3, [0, 2], [2, 3], [0] * 3, 7919 * sweep, 2))
        if sweep % 10 == 0:
            seen[pattern(chosen.tolist())] += 1
            firsts[int(chosen[1])] += 1
    odds = Counter()
    for state in itertools.product(range(n_topics), repeat=3):
        by_word, by_document = (
            Counter(zip(owners, state, strict=True)) for owners in (words, "aab")
        )
        weights = [special.poch(beta, n) for n in by_word.values()]
        weights += [special.poch(alpha, n) for n in by_document.values()]
        weights += [1 / special.poch(2 * beta, n) for n in Counter(state).values()]
        odds[pattern(state)] += np.prod(weights)
    expected = np.array(list(odds.values())) * 1200 / sum(odds.values())
    assert stats.chisquare([seen[key] for key in odds], expected).pvalue > 0.001
    assert stats.chisquare([firsts[topic] for topic in range(n_topics)]).pvalue > 0.001


@pytest.mark.parametrize("workers", [1, 4])
def test_lda_recovers_planted_topics(monkeypatch, many_cpus, workers):
    monkeypatch.setattr(topics, "THREAD_TOKENS", 10)
    monkeypatch.setattr(documents, "SEGMENT_TOKENS", 5000)
    random = np.random.default_rng(0)
    planted, mixtures = random.dirichlet([0.05] * 200, 6), random.dirichlet([0.3] * 6, 600)
    lines = [random.choice(200, 100, p=mixture @ planted).tolist() for mixture in mixtures]
    options = {"n_topics": 6, "alpha": 0.3, "min_count": 1, "workers": workers}
    chains = (LDA([*lines[:500], []], seed=seed, **options) for seed in range(5))
    model = max(chains, key=lambda chain: chain.log_likelihood)  # one can join two topics
    learnt = np.array(
        [[dict(model.top_words(k, 200)).get(w, 0) for w in range(200)] for k in range(6)]
    )
    distances = abs(planted[:, None] - learnt).sum(axis=2) / 2
    assert distances.min(axis=1).max() < 0.09
    found = np.vstack([model.document_topics(stop=500), model.infer(lines[500:])])
    assert abs(found[:, distances.argmin(axis=1)] - mixtures).sum(axis=1).mean() / 2 < 0.1
    np.testing.assert_allclose(model.document_topics(500), np.full((1, 6), 1 / 6))
    np.testing.assert_allclose(model.wv.vectors.sum(axis=1), 1, rtol=1e-5)
    assert (model._word_topics.sum(axis=1) == model.wv.expandos["count"]).all()
    assert (
        model.log_likelihood > LDA(lines[:500], None, 6, epochs=1, min_count=1).log_likelihood + 1
    )


def lsa(*corpus, **options):
    return Cooccurrence(*corpus, context="document", **options).factorize(6)


@pytest.mark.parametrize("make", [GloVe, LDA, lsa])
def test_one_worker_repeats_on_any_kind_of_corpus(make, sentences, corpus):
    assert_same_vectors(make(iter(sentences), workers=1), make(None, corpus, workers=1))


@pytest.mark.parametrize("kind", [GloVe, LDA])
def test_saving(kind, sentences, tmp_path):
    (model := kind(sentences, epochs=3)).wv.remove(["a1"])
    model.save(path := tmp_path / "model")
    for again in (kind.load(path), kind.load(path, "r"), pickle.loads(pickle.dumps(model))):
        assert_same_vectors(again, model)
        assert again.options == model.options and repr(again) == repr(model)
        if kind is GloVe:
            assert again.loss_history == model.loss_history
        else:
            assert again.top_words(3) == model.top_words(3)
            assert (again.document_topics() == model.document_topics()).all()
            assert (again.infer(sentences[:5]) == model.infer(sentences[:5])).all()
    assert_same_vectors(KeyedVectors.load(path), model)
    with pytest.raises(ValueError, match=f"holds vectors and {kind.__name__.lower()}"):
        Word2Vec.load(path)


@pytest.mark.parametrize("kind", [Cooccurrence, GloVe, LDA])
@pytest.mark.parametrize(
    "arguments",
    [
        *({"sentences": bad} for bad in ([], "a b", ["a b"], [["a", None]], [["a", "b"]])),
        *({"corpus_file": "absent.txt"}, {"sentences": [["a"] * 9], "workers": 0}),
        {"sentences": [["a"] * 9], "min_count": "5"},
    ],
    ids=str,
)
def test_bad_input_gets_the_errors_of_word2vec(kind, arguments):
    with pytest.raises((TypeError, ValueError, RuntimeError, OSError)) as expected:
        Word2Vec(**arguments)
    with pytest.raises(expected.type) as found:
        kind(**arguments)
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Cooccurrence(RAGGED, weighting="hal"), "must be 'flat' or"),
        (lambda: GloVe([["a"]] * 9), "no sentence has two words"),
        (lambda: GloVe(RAGGED, x_max=0), "x_max must be"),
        (lambda: GloVe(RAGGED, alpha=1e25), "diverged"),
        (lambda: LDA([["a", "b"] * 9]), "one document"),
        (lambda: LDA(RAGGED, drop_commonest=99), "drop fewer"),
        (lambda: LDA(RAGGED, num_topics=3), "try n_topics"),
    ],
)
def test_their_own_errors(make, message):
    with pytest.raises((ArithmeticError, RuntimeError, TypeError, ValueError), match=message):
        make()


@pytest.mark.parametrize("make", [Cooccurrence, GloVe, LDA, lsa])
def test_what_cannot_fit_says_what_to_lower(make, sentences, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=10**4))
    with pytest.raises(MemoryError, match=r"lower .*max_final_vocab, or raise min_count"):
        make(sentences)


@pytest.mark.parametrize("kind", [GloVe, LDA])
def test_ctrl_c_ends_an_endless_run(kind, sentences):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        kind(sentences, epochs=10**15)
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("model", train.MODELS)
@pytest.mark.parametrize("name", ["vectors.txt", "model.safetensors"])
def test_the_command_trains_each_model(run, file_of, model, name):
    corpus = file_of("\n".join(map(" ".join, NOISY)))
    flags = [corpus, "--model", model, "--output", path := corpus.with_name(name), "--seed", 3]
    flags += ["--epochs", 40] * (train.MODELS[model][0] in ("Word2Vec", "FastText", "GloVe"))
    assert run(toolbox.main, "train", *flags, "--vector-size", 8, "--workers", 1) == (0, b"", "")
    assert (vectors := load_vectors(path)).vector_size == 8 and topic_accuracy(vectors) > 0.9
    assert "--vector-size must be" in run(toolbox.main, "train", *flags, "--vector-size", 0)[2]
    if model in ("lsa", "lda"):
        assert "--window does not apply" in run(toolbox.main, "train", *flags, "--window", 2)[2]
