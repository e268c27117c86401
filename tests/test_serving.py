"""Many queries at once, subsets, and a catalogue that changes."""

import json
import pickle

import numpy as np
import pytest
from support import assert_same_vectors, small_model, topic_accuracy

from word2vec_fast import FastText, KeyedVectors, Word2Vec, kernels, load_vectors
from word2vec_fast.cli import toolbox
from word2vec_fast.corpus import blocks
from word2vec_fast.vectors import approximate, queries, search


def random_vectors(n=700, size=9, key=lambda n: f"k{n}"):
    matrix = np.random.default_rng(0).normal(size=(n, size)).astype(np.float32)
    return KeyedVectors.from_arrays(map(key, range(n)), matrix)


def keys_of(vectors, rows):
    return [[vectors.index_to_key[row] for row in line if row >= 0] for line in rows.tolist()]


@pytest.fixture(params=[False, True], ids=["whole", "in parts"])
def small_jobs(request, monkeypatch, many_cpus, instruction_set):
    monkeypatch.setattr(search, "loops", kernels.load("kernels._search", instruction_set))
    limits = {
        "_BLOCK_VALUES": 1300,
        "_THREAD_PRODUCTS": 0,
        "_JOB_PRODUCTS": 9**5,
        "_TILE_QUERIES": 50,
    }
    for name, value in limits.items() if request.param else ():
        monkeypatch.setattr(search, name, value)


@pytest.mark.parametrize("topn", [1, 20, 300])
@pytest.mark.parametrize("own", [True, False])
def test_every_keys_neighbours(small_jobs, topn, own):
    vectors = random_vectors()
    units = vectors.get_normed_vectors()
    cosines = units @ units.T - 9 * np.eye(700)
    barred = np.argsort(-cosines)[:, 1:4]
    np.put_along_axis(cosines, barred, -9, 1)
    exclude = [[*keys, "unknown"] for keys in keys_of(vectors, barred)]
    rows, scores = vectors.neighbours(
        None if own else list(vectors), topn, exclude=exclude, workers=3
    )
    np.testing.assert_allclose(scores, -np.sort(-cosines)[:, :topn], atol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(cosines, rows, 1), scores, atol=1e-5)
    assert all(len(set(line)) == topn for line in rows.tolist())


def test_ties_go_to_the_earlier_row(small_jobs):
    vectors = KeyedVectors.from_arrays(range(500), np.zeros((500, 9)))
    assert (vectors.neighbours(topn=3).rows[3:] == [0, 1, 2]).all()


@pytest.mark.parametrize("key", [str.format("k{}", "{}").format, lambda n: 10**12 - n])
def test_keys_vectors_and_baskets(key):
    vectors = random_vectors(key=key)
    a, b, c = vectors.index_to_key[5:8]
    asked = [a, vectors[b], [a, b, c], np.array([a, b]), vectors[c].tolist()]
    for among in (None, vectors.index_to_key[::3], vectors.subset(vectors.index_to_key[::-3])):
        rows, scores = vectors.neighbours(asked, 4, among=among)
        for query, found, cosines in zip(asked, keys_of(vectors, rows), scores, strict=True):
            near = vectors.most_similar(query, topn=4, among=among and list(among))
            assert found == [key for key, _ in near]
            assert found == [key for key, _ in vectors.most_similar(query, topn=4, among=among)]
            assert cosines == pytest.approx([score for _, score in near], abs=1e-5)
        batch = vectors.most_similar_batch(asked[:2], 4, among=among)
        assert [[key for key, _ in near] for near in batch] == keys_of(vectors, rows[:2])
    assert (vectors.neighbours(vectors.vectors, 1).rows[:, 0] == np.arange(700)).all()


def test_unknown_keys_and_too_few_rows():
    vectors = random_vectors(3)
    with pytest.raises(KeyError, match="new"):
        vectors.neighbours([["k0", "new"]])
    with pytest.raises(ValueError, match="query 1 is empty"):
        vectors.neighbours(["k0", []])
    with pytest.raises(ValueError, match="a list for each of 3"):
        vectors.neighbours(exclude=[["k0"]])
    with pytest.raises(TypeError, match="not the string"):
        vectors.neighbours(["k1"], exclude=["k0"])
    rows, scores = vectors.neighbours([["k0", "new"], "new", []], skip_unknown=True)
    assert list(map(sorted, keys_of(vectors, rows))) == [["k1", "k2"], [], []]
    assert (np.isnan(scores) == (rows < 0)).all()
    assert vectors.neighbours([]).rows.size == KeyedVectors(4).neighbours().rows.size == 0
    assert vectors.neighbours(among=[]).rows.shape == (3, 0)


def test_a_subset_follows_its_model(sentences):
    model = small_model(sentences)
    for change in (lambda: model.train([["a3", "b7"]] * 99), lambda: model.remove(["a3"])):
        few = model.wv.subset(["c1", "a3", "c2", "c3", "c4"])
        assert queries.candidates(model.wv, few)[0] is few
        change()
        kept = [key for key in few if key in model.wv]
        assert model.wv.most_similar("b7", among=few) == model.wv.most_similar("b7", among=kept)


def test_what_would_pass_for_keys_is_refused():
    vectors = random_vectors(key=int)
    assert set(vectors.neighbours([99], among=np.arange(9)).rows[0]) == set(range(9))
    with pytest.raises(TypeError, match="not a mask"):
        vectors.neighbours([1], among=np.arange(700) > 9)
    for ask in (
        lambda: vectors.neighbours([1], exclude=[["2"]]),
        lambda: vectors.document_vectors([["2"]]),
    ):
        with pytest.raises(ValueError, match="not the string '2'"):
            ask()


def test_other_vectors_serve_only_as_keys():
    vectors = random_vectors()
    stale = vectors.subset(vectors.index_to_key[:99])
    vectors.vectors[:] = vectors.vectors[::-1]
    assert vectors.most_similar("k1", among=stale) == vectors.most_similar("k1", among=list(stale))
    with pytest.raises(KeyError, match="new"):
        vectors.subset(["k1", "new"])
    few = vectors.subset(["k5", "new", "k1", "k5"], skip_unknown=True)
    assert list(few) == ["k5", "k1"] and few.expandos["count"].tolist() == [695, 699]


@pytest.mark.parametrize("form", ["text", "binary", "native"])
def test_loaders_keep_only_listed_keys(form, tmp_path, monkeypatch):
    monkeypatch.setattr("word2vec_fast.system.text.BLOCK_BYTES", 999)
    vectors, path = random_vectors(key=str), tmp_path / "vectors"
    vectors.save(path) if form == "native" else vectors.save_word2vec_format(
        path, None, form == "binary"
    )
    assert_same_vectors(
        load_vectors(path, keys=iter(["650", "3", "x"])), vectors.subset(["3", "650"])
    )
    assert list(load_vectors(path, 100, keys=[650, 3], key_type=int)) == [3]
    with pytest.raises(ValueError, match="key_type=int"):
        load_vectors(path, keys=[3])
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises((EOFError, ValueError)):
        load_vectors(path, keys=["3"])


def test_approximate_search_meets_and_reports_its_recall(monkeypatch):
    pytest.importorskip("faiss")
    monkeypatch.setattr(approximate, "LEAST_PRODUCTS", 0)
    vectors = random_vectors(6000, 8)
    for among in (None, vectors.index_to_key[::2]):
        exact, found = (vectors.neighbours(among=among, approximate=on) for on in (False, True))
        recall = (exact.rows[:, :, None] == found.rows[:, None]).any(axis=2).mean()
        assert 0.95 < recall < 1 == exact.recall and found.recall == pytest.approx(recall, abs=0.01)
        assert (found.rows != np.arange(6000)[:, None]).all()


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
@pytest.mark.parametrize("key", [int, lambda n: 2**64 - 1 - n, '"é\n{}'.format])
def test_the_command_writes_the_table(run, tmp_path, suffix, key):
    parquet = suffix == ".parquet" and pytest.importorskip("pyarrow.parquet")
    (vectors := random_vectors(4, key=key)).save(tmp_path / "vectors")
    path = tmp_path / f"table{suffix}"
    status, _, shown = run(
        toolbox.main, "neighbours", tmp_path / "vectors", "--output", path, "--progress"
    )
    assert status == 0 and "searching" in shown
    lines = (
        parquet.read_table(path).to_pylist()
        if parquet
        else map(json.loads, path.read_bytes().splitlines())
    )
    for line, own in zip(lines, vectors, strict=True):
        near, scores = zip(*vectors.most_similar([own]), strict=True)
        assert line == {
            "key": own,
            "neighbours": list(near),
            "scores": pytest.approx(scores, abs=1e-5),
        }


@pytest.mark.parametrize("options", [{}, {"model_type": FastText, "bucket": 99}])
@pytest.mark.parametrize("norm", [True, False])
def test_document_vectors(sentences, monkeypatch, options, norm):
    vectors = small_model(sentences, **options).wv
    documents = [[], *sentences[:50], ["zzz"], ["a1", "zzz", "a1"], []]
    expected = [vectors.get_mean_vector(d, None, norm) if d else np.zeros(12) for d in documents]
    monkeypatch.setattr(blocks, "BLOCK_TOKENS", 37)
    np.testing.assert_allclose(vectors.document_vectors(iter(documents), norm), expected, atol=1e-6)
    assert vectors.document_vectors([]).shape == (0, 12)
    with pytest.raises(TypeError, match="not a list of tokens"):
        vectors.document_vectors(["a1 a2"])


def test_documents_across_blocks_and_next_items(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_TOKENS", 7)
    angles = np.array([0, 1, 3, 7, 15]) / 20
    vectors = KeyedVectors.from_arrays(range(5), np.column_stack([np.cos(angles), np.sin(angles)]))
    walks = np.random.default_rng(0).integers(5, size=(9, 17))
    expected = vectors.vectors[walks].mean(axis=1)
    np.testing.assert_allclose(vectors.document_vectors(walks), expected, atol=1e-6)
    ends = [[4, 0, 1], [4, 0, 2], [4, 0, 3], [4, 0, 99], [4, 99, 0], [4, 1, 1]]
    for sequences in ([*ends, [3], []], np.array(ends)):
        assert vectors.evaluate_next_item(sequences, topn=2) == pytest.approx((2 / 5, 1.5 / 5))
    with pytest.raises(ValueError, match="have vectors"):
        vectors.evaluate_next_item([["0", "1"]])


@pytest.mark.parametrize("keeps", [True, False])
def test_rare_counts_add_up_over_updates_and_saves(sentences, tmp_path, keeps):
    model = small_model(sentences, min_count=5, keep_rare_counts=keeps)
    for day in range(1, 7):
        model.build_vocab([["a1", "slow", "retired"]], update=True)
        assert ("slow" in model.wv) == (keeps and day >= 5) and "retired" not in model.wv
        if day == 3:
            model.remove(["retired"], skip_unknown=not keeps)
        model.save(tmp_path / "model")
        model = pickle.loads(pickle.dumps(Word2Vec.load(tmp_path / "model")))
    assert not keeps or model.wv.get_vecattr("slow", "count") == 6
    model.build_vocab([*sentences, ["retired"] * 2], update=False)
    assert "retired" not in model.wv


@pytest.mark.parametrize("options", [{}, {"hs": 1}, {"model_type": FastText, "bucket": 999}])
def test_a_model_trains_on_without_retired_keys(sentences, options):
    model = small_model(sentences, epochs=10, **options)
    with pytest.raises(KeyError, match="never"):
        model.remove(["a1", "never"])
    kept = model.wv.subset(key for key in model.wv if key not in ("a1", "b2"))
    model.remove(["a1", "b2"])
    assert_same_vectors(model, kept)
    model.train(sentences)
    assert len(model.wv) == 58 and topic_accuracy(model.wv) > 0.98
    assert model.evaluate_next_item(sentences).hit_rate > 0.8
