"""gensim's files and objects come back whole, and nothing in a file is run."""

import gzip
import io
import os
import pickle
import pickletools

import numpy as np
import pytest
from support import assert_same_vectors, run_python, small_model, topic_accuracy

import word2vec_fast as ours
from word2vec_fast import FrozenPhrases, KeyedVectors, Phrases, Word2Vec, from_gensim, to_gensim
from word2vec_fast.cli import toolbox

gensim = pytest.importorskip("gensim")
pytestmark = pytest.mark.peers
OPTIONS = {"vector_size": 12, "min_count": 1, "workers": 1, "sample": 0, "hs": 1, "window": 3}
KINDS = {"Word2Vec": {"sg": 1, "alpha": 0.03}, "FastText": {"bucket": 99, "min_n": 2}}


@pytest.fixture(scope="module", params=KINDS)
def theirs(request, sentences):
    text = [*sentences, ["</s>", "a1"]]
    model = getattr(gensim.models, request.param)(text, **OPTIONS | KINDS[request.param])
    model.wv.set_vecattr("a1", "tag", 7)
    name = "vectors_vocab_lockf" if request.param == "FastText" else "vectors_lockf"
    setattr(model.wv, name, np.linspace(0.5, 1, 61, dtype="f"))
    return model


def assert_alike(model, theirs, sentences):
    """Either may be ours."""
    assert model.wv.index_to_key == theirs.wv.index_to_key
    asked = model.wv.index_to_key + ["a123"] * hasattr(theirs.wv, "bucket")
    np.testing.assert_allclose(model.wv[asked], theirs.wv[asked], atol=1e-5)
    for name in ("sg", "hs", "window", "alpha", "min_alpha", "epochs", "sample", "corpus_count"):
        assert getattr(model, name) == getattr(theirs, name)
    for name in ("vectors_lockf", "vectors_vocab_lockf", "min_n", "bucket"):
        assert np.array_equal(getattr(model.wv, name, 0), getattr(theirs.wv, name, 0))
    assert model.wv.expandos["count"].tolist() == theirs.wv.expandos["count"].tolist()
    mine, expected = (dict(m.predict_output_word(["a1", "a2"], 99)) for m in (model, theirs))
    assert mine == pytest.approx(expected, 1e-4)
    if not hasattr(theirs.wv, "bucket"):  # gensim's `score` leaves out n-grams
        # Its table of logarithms is coarse, so the same sum is also taken in full.
        assert model.score(sentences[:9]) == pytest.approx(theirs.score(sentences[:9], 9), 0.04)
        mine, other = (theirs, model) if hasattr(model, "cum_table") else (model, theirs)
        total = 0
        for word, context in (("a1", "b2"), ("b2", "a1")):
            code, point = (other.wv.get_vecattr(word, name) for name in ("code", "point"))
            total -= np.logaddexp(
                0, (2.0 * code - 1) * (other.syn1[point] @ other.wv[context])
            ).sum()
        assert mine.score([["a1", "b2"]])[0] == pytest.approx(total, 2e-3)


@pytest.mark.parametrize(
    ("name", "saving", "mmap"),
    [
        ("model", {}, None),
        ("model", {"pickle_protocol": 2}, None),
        ("model", {"pickle_protocol": 5}, "r"),
        ("model", {"sep_limit": 0}, None),
        ("model", {"sep_limit": 0}, "r"),
        ("model.gz", {"sep_limit": 0}, None),
        ("model.bz2", {}, None),
    ],
    ids=str,
)
def test_a_saved_model_comes_back_whole(theirs, sentences, tmp_path, name, saving, mmap):
    theirs.save(path := str(tmp_path / name), **saving)
    model = Word2Vec.load(path, mmap)
    assert_alike(model, theirs, sentences)
    assert type(model).__name__ == type(theirs).__name__ and model.wv.get_vecattr("a1", "tag") == 7
    assert_same_vectors(ours.load_vectors(path), model)
    model.build_vocab([["a1", "a99"]], update=True)
    model.train(sentences)
    assert topic_accuracy(model.wv.vectors_for_all(theirs.wv.index_to_key)) > 0.9


def test_side_files_are_mapped_and_named_when_absent(theirs, tmp_path):
    theirs.wv.save(path := str(tmp_path / "kv"), separately=["vectors", "vectors_vocab"])
    name = "vectors_vocab" if hasattr(theirs.wv, "bucket") else "vectors"
    assert not getattr(KeyedVectors.load(path, mmap="r"), name).flags.writeable
    os.remove(f"{path}.{name}.npy")
    with pytest.raises(FileNotFoundError, match=f"needs .*kv.{name}.npy beside it"):
        KeyedVectors.load(path)


def test_gensim_need_not_be_installed(theirs, tmp_path, run):
    theirs.save(str(path := tmp_path / "model"))
    code = """
        import sys; sys.modules["gensim"] = None
        import word2vec_fast
        print(len(word2vec_fast.Word2Vec.load(sys.argv[1]).syn1))
    """
    assert run_python(code, path).stdout == "61\n"
    assert run(toolbox.main, "convert", path, tmp_path / "out.txt")[0] == 0
    assert ours.load_vectors(tmp_path / "out.txt")["a1"] == pytest.approx(theirs.wv["a1"], 1e-4)


def test_odd_keys_and_reserved_rows():
    keys = [5, np.int64(0), np.str_("fox"), ("a", 1), b"\xff"]
    kv = gensim.models.KeyedVectors(2, count=9)
    for row, key in enumerate(keys):
        kv.index_to_key[row], kv.key_to_index[key], kv.vectors[row] = key, row, row
    loaded = KeyedVectors.load(io.BytesIO(pickle.dumps(kv)))
    assert loaded.index_to_key == keys and loaded[0].tolist() == [1, 1]


@pytest.mark.filterwarnings("ignore:no pair was trained")
@pytest.mark.parametrize(
    "name",
    [
        *(f"old_w2v_models/w2v_{version}.mdl" for version in ("0.12.0", "1.0.1", "3.4.0")),
        *("model-from-gensim-3.8.0.w2v", "w2v-lee-v0.12.0", "word2vec_old_sep"),
        *("word2vec_pre_kv_sep_py2", "compatible-hash-true.model"),
    ],
)
def test_older_models_train_on(datapath, name):
    model = Word2Vec.load(datapath(name))
    assert model.wv.vectors.any() and all(model.wv.expandos["count"])
    assert 0 < model.evaluate_loss([model.wv.index_to_key] * 999) < 20
    model.train([model.wv.index_to_key] * 9)
    if name.startswith("compatible"):  # its n-grams were packed
        stored = KeyedVectors.load(datapath(name))
        before = stored.vectors.copy()
        stored.adjust_vectors()
        np.testing.assert_allclose(stored.vectors, before, atol=1e-6)


def test_what_is_missing_is_named(datapath):
    with pytest.raises(ValueError, match=r"n-grams from before gensim 3\.7"):
        ours.FastText.load(datapath("fasttext_old"))
    with pytest.warns(UserWarning, match="only words have vectors"):
        assert len(KeyedVectors.load(datapath("fasttext_old"))) == 12
    with pytest.raises(ValueError, match="holds a Doc2Vec, and no Word2Vec"):
        Word2Vec.load(datapath("doc2vec_old"))
    with pytest.raises(ValueError, match="holds a Word2Vec, and no phrases"):
        Phrases.load(datapath("word2vec_old"))


def reloaded(thing, kind):
    return kind.load(io.BytesIO(pickle.dumps(thing)))


@pytest.mark.filterwarnings("ignore:Adding single")
def test_what_ordinary_use_leaves_in_gensims_objects(sentences):
    theirs = gensim.models.Word2Vec(sentences, **OPTIONS)
    theirs.wv["<pad>"], theirs.alpha = np.ones(12), -0.001
    with pytest.warns(UserWarning, match="alpha must be"):
        model = reloaded(theirs, Word2Vec)
    assert model.wv.expandos["count"].tolist() == [*theirs.wv.expandos["count"], 0]
    assert model.syn1.any() and model.train(sentences)[0] == 30_000
    kv = gensim.models.KeyedVectors(2, count=2, dtype="i1")
    kv.add_vectors(["a", "b"], [[1, 2], [3, 4]])
    assert reloaded(kv, KeyedVectors).vectors.tolist() == [[1, 2], [3, 4]]
    (untrained := reloaded(gensim.models.FastText(bucket=9), Word2Vec)).build_vocab(sentences)
    assert untrained.wv.bucket == 9
    text = [["bank", "of", "the", "west"]] * 3
    phrases = reloaded(gensim.models.Phrases(text, connector_words={"of", "the"}), Phrases)
    phrases.add_vocab(text)
    assert phrases.vocab["bank_of_the_west"] == 6


def test_a_side_file_of_another_run_is_refused(theirs, tmp_path):
    theirs.save(path := str(tmp_path / "model"), sep_limit=0)
    for side in (*tmp_path.glob("*syn1*.npy"), *tmp_path.glob("*.vectors*s.npy")):
        whole = side.read_bytes()
        np.save(side, np.load(side)[:-2])
        with pytest.raises(ValueError, match=r"rows of|fewer vectors"):
            Word2Vec.load(path)
        side.write_bytes(whole[:8] + b" " + whole[9:])
        with pytest.raises(OSError, match="cannot be read"):
            Word2Vec.load(path)
        side.write_bytes(whole)


def own_scorer(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count


@pytest.mark.parametrize("options", [{}, {"scoring": "npmi", "threshold": 0.4}], ids=str)
def test_phrases_join_alike_every_way(datapath, tmp_path, options):
    text = list(ours.LineSentence(datapath("lee_background.cor")))
    options = options | {"connector_words": ours.ENGLISH_CONNECTOR_WORDS}
    live = gensim.models.Phrases(text, **options)
    expected, mine = list(live[text]), Phrases(text, **options)
    for each in (live, live.freeze()):
        each.save(path := str(tmp_path / "phrases"))
        for phrases in (FrozenPhrases.load(path), from_gensim(each), FrozenPhrases(each)):
            assert list(phrases[text]) == expected
    assert dict(from_gensim(live).vocab) == live.vocab == to_gensim(mine).vocab
    assert list(to_gensim(mine)[text]) == list(to_gensim(mine.freeze())[text]) == expected


def test_an_unknown_scorer_is_an_error(sentences):
    live = gensim.models.Phrases(sentences, scoring=own_scorer)
    with pytest.raises(ValueError, match=r"unknown scorer '.*own_scorer'"):
        Phrases.load(io.BytesIO(pickle.dumps(live)))
    assert from_gensim(live).scoring is own_scorer


def test_objects_convert_both_ways(theirs, sentences):
    assert_alike(model := from_gensim(theirs), theirs, sentences)
    assert not np.shares_memory(model.syn1neg, theirs.syn1neg)
    np.testing.assert_allclose(from_gensim(theirs.wv).vectors, theirs.wv.vectors, atol=1e-6)
    model = small_model(sentences, model_type=type(model), hs=1, **KINDS[type(model).__name__])
    model.build_vocab([["a1", "a99", "</s>"]], update=True)
    model.wv["<pad>"] = np.ones(12)
    back = to_gensim(model)
    if hasattr(back.wv, "bucket"):
        back.wv.adjust_vectors()
    assert_alike(back, model, sentences)
    back.train(sentences, total_examples=600, epochs=5)
    assert topic_accuracy(from_gensim(back.wv).vectors_for_all(theirs.wv.index_to_key)) > 0.9
    with pytest.raises(TypeError, match="holds a list, and no vectors"):
        from_gensim([])


def test_pretrained_takes_gensims_objects(theirs, sentences):
    for given in (theirs, theirs.wv):
        model = small_model(sentences, pretrained=given, freeze=True)
        assert model.wv["a1"] == pytest.approx(theirs.wv["a1"], abs=1e-6)


def test_plain_pickle_after_the_patch(theirs, tmp_path):
    theirs.source = "shop"
    (tmp_path / "model").write_bytes(pickle.dumps(theirs))
    code = """
        import pickle, word2vec_fast as ours
        ours.patch_gensim()
        model, expected = pickle.load(open("model", "rb")), ours.Word2Vec.load("model")
        assert model.source == "shop"
        for each in (model, expected):
            each.train([["a1", "a2", "b1"]] * 9)
        assert type(model) is type(expected) and (model.syn1 == expected.syn1).all()
        assert (ours.from_gensim(ours.to_gensim(model)).syn1 == model.syn1).all()
    """
    result = run_python(code, cwd=tmp_path)
    assert result.returncode == 0, result.stderr


class Creates:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_nothing_in_a_file_is_run(tmp_path):
    kv = gensim.models.KeyedVectors(2)
    kv.add_vectors(["fox"], [[1, 2]])
    kv.callback = Creates(tmp_path / "made")
    kv.expandos["tag"] = np.array([kv.callback])
    loaded = KeyedVectors.load(io.BytesIO(pickle.dumps(kv)))
    assert loaded["fox"].tolist() == [1, 2] and list(loaded.expandos) == ["count"]
    vars(kv)["__numpys"] = ["../vectors"]
    del kv.vectors
    for thing in (kv, kv.callback):
        for load in (KeyedVectors.load, Word2Vec.load, Phrases.load):
            with pytest.raises(ValueError, match=r"and no|fewer vectors"):
                load(io.BytesIO(pickle.dumps(thing)))
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b")" + b"\x85" * 10**6, "nest over 100"),
        (b")q\0" + b"h\0\x86q\0" * 60, "repeat without bound"),
        (b"Nr\xff\xff\xff\xff", "memo is out of order"),
        (b"\x8e" + (1 << 40).to_bytes(8, "little"), "cut short"),
        (b"\x95" + (1 << 40).to_bytes(8, "little"), "cut short"),
        (b"\x82\x01", "no opcode"),
        (b"".join(b"cm\nn%d\n0" % i for i in range(10_001)) + b"N", "over 10,000 classes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(body, message):
    with pytest.raises(ValueError, match=f"is damaged: .*{message}"):
        KeyedVectors.load(io.BytesIO(b"\x80\x04" + body + b"."))


@pytest.mark.filterwarnings("ignore")
def test_damaged_files_raise_and_never_crash(datapath, file_of):
    with open(datapath("old_w2v_models/w2v_0.12.0.mdl"), "rb") as file:
        data = file.read()
    places, random = [at for *_, at in pickletools.genops(data)], np.random.default_rng(0)
    n_refused = 0
    for _ in range(1500):
        damaged = bytearray(data)
        damaged[min(random.choice(places) + random.integers(2), len(data) - 1)] = random.choice(
            list(b"\0\1\2\xffN)]}KtRbh")
        )
        try:
            Word2Vec.load(io.BytesIO(damaged)).train([["first", "second"]])
        except (ValueError, RuntimeError, FloatingPointError):
            n_refused += 1
    assert n_refused > 500
    with pytest.raises(OSError, match="cannot be read"):
        Word2Vec.load(file_of(gzip.compress(data)[:-9], "model.gz"))
