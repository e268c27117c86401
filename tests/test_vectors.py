"""Queries and evaluation, with gensim as the oracle."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from word2vec_fast import KeyedVectors
from word2vec_fast.kernels._transport import cheapest_routes
from word2vec_fast.vectors import search

gensim = pytest.importorskip("gensim")
pytestmark = pytest.mark.peers
VECTOR = np.linspace(-1, 1, 10, dtype=np.float32)
LONG = ["the", "police", "said", "that", "a", "man", "was", "killed", "in", "the", "attack"]
LONG += ["on", "a", "town", "in", "the", "north"]


@pytest.fixture(scope="module")
def both(datapath):
    path = datapath("euclidean_vectors.bin")
    theirs = gensim.models.KeyedVectors.load_word2vec_format(path, binary=True)
    return KeyedVectors.load_word2vec_format(path), theirs


def flat(result):
    is_list = isinstance(result, list | tuple | np.ndarray)
    return [leaf for item in result for leaf in flat(item)] if is_list else [result]


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("most_similar", [["war", "peace"], ["israel"]]),
        ("most_similar", [[("war", 0.3), ("call", 2), VECTOR]]),
        ("most_similar", ["war", None, None]),
        ("most_similar", ["war", None, 300, 100, 500]),
        ("most_similar", [5]),
        ("most_similar", [np.arange(10)]),
        ("most_similar_cosmul", [["war", "peace"], ["israel"]]),
        ("similar_by_word", ["war", 5, 100]),
        ("similar_by_vector", [VECTOR]),
        ("similarity", ["war", "peace"]),
        ("n_similarity", [["war", "unknown!"], LONG]),
        ("distances", ["war"]),
        ("distances", [VECTOR, ["war", "call"]]),
        ("doesnt_match", [["war", "conflict", "terrorism", "the", "unknown!"]]),
        ("rank", ["war", "peace"]),
        ("closer_than", ["war", "israel"]),
        ("get_mean_vector", [["war", "unknown!", VECTOR], [1, 2, -3], False, True]),
        ("get_normed_vectors", []),
        ("__getitem__", [["war", 3]]),
        ("wmdistance", [LONG[:6], LONG[5:9]]),
        ("wmdistance", [LONG + LONG[:7], ["war", "peace", "call"] * 5 + LONG[3:5], False]),
        ("wmdistance", [LONG, ["unknown!"]]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_queries_match_gensim(both, method, arguments):
    ours, theirs = (flat(getattr(vectors, method)(*arguments)) for vectors in both)
    assert ours == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_transport_is_optimal(ot, seed):
    random = np.random.default_rng(seed)
    supply, demand = (random.integers(1, 5, random.integers(1, 40)) for _ in "ab")
    costs = random.random((len(supply), len(demand))).round(1 if seed % 2 else 9)  # with ties
    expected = ot.emd2(supply / supply.sum(), demand / demand.sum(), costs)
    sources, sinks, shares = cheapest_routes(costs, supply.tolist(), demand.tolist())
    assert shares @ costs[sources, sinks] == pytest.approx(expected)


@pytest.mark.parametrize("topn", [1, 10, 300])
def test_many_queries_at_once(both, topn, monkeypatch):
    monkeypatch.setattr(search, "_BLOCK_VALUES", 1000)
    vectors, queries = both[0], ["war", "the", VECTOR]
    for options in ({}, {"restrict_vocab": 50}, {"among": ["call", "war", "peace", "the"]}):
        expected = [vectors.most_similar([query], topn=topn, **options) for query in queries]
        found = vectors.most_similar_batch(queries, topn, **options)
        assert flat(found) == pytest.approx(flat(expected), abs=1e-5)
    assert {key for key, _ in vectors.most_similar("war", among=["call", "war", "the"])} == {
        "call",
        "the",
    }


def test_results_follow_every_change():
    vectors = KeyedVectors(2)
    vectors.add_vectors(["x", "y", "zero"], [[1, 0], [1, 1], [0, 0]])
    assert vectors.most_similar("x") == [("y", pytest.approx(0.5**0.5)), ("zero", 0)]
    vectors.add_vectors(["near", "x", "near"], [[9, 0], [0, 1], [0, 1]])
    assert vectors.most_similar("x", topn=1) == [("near", 1)]
    vectors.vectors[1] = [-5, 0]
    assert vectors.most_similar("x")[-1] == ("y", -1)
    assert vectors.similarity("x", "zero") == 0 and not vectors.get_normed_vectors()[2].any()
    assert list(vectors) == ["x", "y", "zero", "near"]
    with pytest.raises(ValueError, match="shape"):
        vectors["wide"] = [1, 2, 3]
    assert "wide" not in vectors


def test_adding_one_at_a_time():
    for vectors in (KeyedVectors(1), KeyedVectors(1, count=30)):
        assert [vectors.add_vector((i, "id"), [i]) for i in range(50)] == list(range(50))
        assert vectors.vectors.ravel().tolist() == list(range(50)) and vectors[7, "id"] == 7


def test_an_embedding_matrix_in_the_callers_order(both):
    vectors = both[0]
    matrix = vectors.embedding_matrix(["<pad>", "war", "the"], missing=0)
    np.testing.assert_array_equal(matrix, [np.zeros(10), vectors["war"], vectors["the"]])
    with pytest.raises(KeyError, match="<pad>"):
        vectors.embedding_matrix(["<pad>"])


@pytest.mark.parametrize("typo", ["terorism", "Terrorism"])
def test_an_unknown_key_gets_suggestions(both, typo):
    with pytest.raises(KeyError, match="did you mean 'terrorism'") as caught:
        both[0].most_similar(typo)
    assert len(pickle.dumps(caught.value)) < 500


@pytest.fixture(scope="module")
def cased(datapath):
    """Vectors in which some words have case variants."""
    sentences = gensim.models.word2vec.LineSentence(datapath("lee_background.cor"))
    theirs = gensim.models.Word2Vec(
        sentences, sg=1, epochs=15, vector_size=24, workers=1, min_count=3
    ).wv
    return KeyedVectors.from_arrays(theirs.index_to_key, theirs.vectors), theirs


@pytest.mark.parametrize(
    "options",
    [{}, {"restrict_vocab": 900}, {"case_insensitive": False}, {"dummy4unknown": True}],
    ids=str,
)
def test_evaluation_matches_gensim(cased, datapath, file_of, options):
    ours, theirs = (
        v.evaluate_word_analogies(datapath("questions-words.txt"), **options) for v in cased
    )
    assert ours == theirs and ours[1][-1]["incorrect"]
    # In upper case no word is a key, where an exact match would win here and not in gensim.
    pairs = Path(datapath("wordsim353.tsv")).read_text()
    pairs = str(file_of(pairs.upper() if options.get("case_insensitive", True) else pairs))
    ours, theirs = (v.evaluate_word_pairs(pairs, **options) for v in cased)
    assert flat(ours) == pytest.approx(flat(theirs), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "method"), [("3CosMul", "most_similar_cosmul"), ("3CosAdd", "most_similar")]
)
def test_analogies_are_answered_as_gensims_queries_answer(both, file_of, name, method):
    ours, theirs = both
    triples = np.array(ours.index_to_key[100:700]).reshape(-1, 3).tolist()
    lines = [f"{a} {b} {c} {getattr(theirs, method)([b, c], [a])[0][0]}" for a, b, c in triples]
    path = file_of("\n".join([": all", *lines]))
    assert (
        ours.evaluate_word_analogies(path, case_insensitive=False, similarity_function=name)[0] == 1
    )


PAIRS = "war\tpeace\t3.5\nwar\tconflict\t9\ncall\tthe\t1.25\nisrael\twar\t4\n"


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + PAIRS.replace("\n", " \r\n\r\n"),
        "# a comment\nWord 1\tWord 2\tHuman (mean)\n" + PAIRS.upper(),
        "a,b,score\n" + PAIRS.replace("\t", ", ") + ",,\n",
        PAIRS.replace("\t", ";").replace("war", '"war"'),
        PAIRS.replace("\t", "  "),
        PAIRS.replace("war", '"war"').replace("3.5", '"3.5"'),
        "0,1,2\n" + PAIRS.replace("\t", ","),
        "word1\tword2\tscore (0-10)\n" + PAIRS,
    ],
)
def test_word_pairs_as_people_save_them(both, file_of, content):
    evaluate = both[0].evaluate_word_pairs
    assert evaluate(file_of(content)) == evaluate(file_of(PAIRS))


@pytest.mark.parametrize(
    ("content", "line"),
    [
        *((PAIRS.replace("3.5", bad), 1) for bad in ("3,5", "", "n/a", "NaN", "#REF!", "about 3")),
        (PAIRS + "war\tcall\n", 5),
        ("a b c\nd e f", 2),
    ],
)
def test_unclear_word_pairs_name_their_line(both, file_of, content, line):
    with pytest.raises(ValueError, match=f"file.txt, line {line}: expected two words and a score"):
        both[0].evaluate_word_pairs(file_of(content))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_search_shared_among_threads(both, many_cpus, monkeypatch, dtype):
    vectors = KeyedVectors.from_arrays(both[0].index_to_key, both[0].vectors.astype(dtype))
    expected = vectors.most_similar("war", topn=None)
    monkeypatch.setattr(search, "_THREAD_VALUES", len(vectors) * 10 // 3)
    monkeypatch.setattr(search, "_BLOCK_VALUES", 1000)
    np.testing.assert_array_equal(vectors.most_similar("war", topn=None), expected)
