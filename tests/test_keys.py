"""Odd keys keep their own vectors, through files and queries."""

import pickle
import struct
import sys
import xml.dom.minidom

import numpy as np
import pytest
from support import assert_same_vectors, small_model

from word2vec_fast import (
    FastText,
    KeyedVectors,
    Phrases,
    load_facebook_vectors,
    load_vectors,
    plot_words,
)
from word2vec_fast.cli import neighbours, toolbox
from word2vec_fast.system import text

load = KeyedVectors.load_word2vec_format


def random_vectors(keys, size=8, dtype="f"):
    matrix = np.random.default_rng(0).normal(size=(len(keys), size))
    return KeyedVectors.from_arrays(keys, matrix.astype(dtype))


@pytest.mark.parametrize("method", ["save", "save_word2vec_format"])
def test_an_integer_is_never_the_wrong_row(tmp_path, method):
    getattr(kv := random_vectors(["</s>", "2", "0", "1", "<pad>"]), method)(path := tmp_path / "kv")
    loaded = load_vectors(path)
    for ask in (
        *(loaded.get_vector, loaded.most_similar, lambda n: loaded.embedding_matrix([n])),
        *(lambda n: loaded.vectors_for_all([n], False), lambda n: loaded.add_vector(n, [0] * 8)),
    ):
        with pytest.raises(ValueError, match=r"key_type=int or ask for '1'.*vectors\[1\]"):
            ask(1)
    assert (load_vectors(path, key_type=int)[[0, 1, 2]] == kv[["0", "1", "2"]]).all()


@pytest.mark.parametrize(("other", "message"), [("fox", "'fox' is not an"), ("07", "two keys")])
def test_keys_that_are_no_distinct_integers(file_of, other, message):
    with pytest.raises(ValueError, match=message):
        load(file_of(f"7 1 2\n{other} 3 4\n"), key_type=int)


def test_a_string_is_never_its_letters():
    model = small_model([["a", "b", "c"]] * 9, hs=1, model_type=FastText, bucket=9)
    kv, phrases = model.wv, Phrases([["a", "b"]])
    for call in [
        *(kv.embedding_matrix, kv.get_mean_vector, kv.get_sentence_vector, kv.doesnt_match),
        *(kv.rank_by_centrality, kv.vectors_for_all, kv.remove, model.predict_output_word),
        *(model.score, model.evaluate_loss, model.train, phrases.find_phrases, phrases.add_vocab),
        *(phrases.__getitem__, lambda s: model.score([s]), lambda s: kv.distances("a", s)),
        *(lambda s: kv.n_similarity(["a"], s), lambda s: kv.wmdistance(s, ["a"])),
        *(lambda s: kv.most_similar_to_given("a", s), lambda s: plot_words(kv, pairs=[s])),
        *(lambda s: Phrases(connector_words=s), lambda s: kv.from_arrays(s, np.eye(2))),
    ]:
        with pytest.raises(TypeError):
            call("ab")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("block_bytes", [70, 1 << 20])
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    "keys",
    [
        ["", "fox", " ", "  ", "\t", "ice tea", " fox", "fox "],
        [" ", "", "owl"],
        [0, 1, 2],
        [0, 1, "fox", 3, 2],
        list(range(300)),
    ],
    ids=lambda keys: str(keys[:4]),
)
def test_what_gensim_exports_loads(gensim, tmp_path, monkeypatch, keys, binary, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    theirs, expected = gensim.models.KeyedVectors(8), random_vectors(keys)
    theirs.add_vectors(keys, expected.vectors)
    theirs.expandos["count"] = np.arange(len(keys))
    theirs.save_word2vec_format(str(path := tmp_path / "kv"), str(tmp_path / "counts"), binary)
    loaded, names = load(path, tmp_path / "counts"), list(map(str, keys))
    assert len(loaded) == len(keys) and (loaded[names] == expected.vectors).all()
    assert [loaded.get_vecattr(name, "count") for name in names] == list(range(len(keys)))
    if not binary:
        monkeypatch.undo()
        theirs.save_word2vec_format(str(path), write_header=False, sort_attr="none")
        assert_same_vectors(load(path), expected.with_text_keys())


@pytest.mark.parametrize("values", [(b"1 2", b"3 4"), np.array([[1, 2], [3, 4]], "<f4")])
def test_a_repaired_key_never_displaces_an_intact_one(file_of, values):
    path = file_of(b"2 2\ncaf\xc3 %s\ncaf %s\n" % tuple(map(bytes, values)))
    with pytest.warns(UserWarning, match="duplicate"):
        assert load(path, unicode_errors="ignore")["caf"].tolist() == [3, 4]
    assert list(load(path, unicode_errors="replace")) == ["caf\ufffd", "caf"]


def test_double_precision_keeps_every_digit(tmp_path):
    kv = random_vectors(["a", "b"], 2000, np.float64)
    kv.vectors[1] *= np.logspace(-320, 300, 2000)
    kv.save_word2vec_format(tmp_path / "kv")
    assert_same_vectors(load(tmp_path / "kv", datatype=np.float64), kv)


MATRIX = np.random.default_rng(0).normal(size=(53, 4)).astype("<f4")


def fasttext_file(words, version=12):
    data = struct.pack("<14id", 793712314, version, 4, 5, 5, 1, 5, 1, 2, 2, 50, 4, 4, 100, 1e-4)
    data += struct.pack("<3i2q", 3, 3, 0, 30, -1)
    data += b"".join(word + b"\0" + struct.pack("<qb", 10, 0) for word in words)
    for part in (MATRIX, MATRIX[:3]):
        data += b"\0" + struct.pack("<2q", *part.shape) + part.tobytes()
    return data


def ngram_rows(word):
    """For words with no byte that continues a UTF-8 character."""
    rows, wrapped = [], b"<" + word + b">"
    for start in range(len(wrapped) - 3):
        fnv = 2166136261
        for byte in struct.unpack("4b", wrapped[start : start + 4]):
            fnv = (fnv ^ byte) * 16777619 % 2**32
        rows.append(3 + fnv % 50)
    return rows


@pytest.mark.parametrize(("encoding", "key"), [("utf-8", "caf\\xe9"), ("latin-1", "café")])
def test_fasttext_hashes_the_files_bytes_and_not_its_end_mark(file_of, tmp_path, encoding, key):
    first = load_facebook_vectors(file_of(fasttext_file([b"</s>", b"caf\xe9", b"fox"])), encoding)
    first.save(tmp_path / "kv")
    for kv in (first, KeyedVectors.load(tmp_path / "kv"), pickle.loads(pickle.dumps(first))):
        kv.adjust_vectors()
        assert kv["</s>"] == pytest.approx(MATRIX[0])
        assert kv[key] == pytest.approx(MATRIX[[1, *ngram_rows(b"caf\xe9")]].mean(axis=0))
        unknown = b"th\xe9".decode(encoding, "surrogateescape")
        assert kv[unknown] == pytest.approx(MATRIX[ngram_rows(b"th\xe9")].mean(axis=0))


def test_a_word_with_no_vector_is_left_out_of_a_mean(file_of):
    kv = load_facebook_vectors(file_of(fasttext_file([b"\xe9", b"\\xe9", b"fox"])))
    assert kv.index_to_key == ["\udce9", "\\xe9", "fox"]
    for mean in (kv.get_sentence_vector, kv.get_mean_vector):
        assert mean(["a", "fox", "</s>"]) == pytest.approx(kv.get_vector("fox", norm=True))


def test_a_newer_fasttext_format_is_refused(file_of):
    with pytest.raises(ValueError, match="format version 13"):
        load_vectors(file_of(fasttext_file([b"a", b"b", b"c"], 13)))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_control_characters_stay_text(run, tmp_path, monkeypatch):
    kv = random_vectors(["a", "\x1b[2Jb\x07", "c\x9b\u202e\uffff", "d\udc9b"])
    kv.save(path := tmp_path / "kv")
    plot_words(kv, kv.index_to_key, tmp_path / "words.svg")
    xml.dom.minidom.parse(str(tmp_path / "words.svg"))
    assert b"\x1b[2Jb" in run(neighbours.distance, path, stdin=b"a\n")[1]  # for a script
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for _, shown, _ in (
        run(toolbox.main, "similar", path, "a"),
        run(neighbours.distance, path, stdin=b"a\nd\x9b\n"),
    ):
        assert rb"\x1b[2Jb\x07" in shown and shown.isascii() and b"\x1b" not in shown


@pytest.mark.parametrize(("n_first", "n_second"), [(1, 1), (1, 9), (30, 30), (400, 250)])
@pytest.mark.parametrize("has_ties", [False, True])
def test_word_movers_distance_is_the_least_cost(ot, n_first, n_second, has_ties):
    from scipy.spatial.distance import cdist

    kv = random_vectors(range(500), 3)
    kv.vectors = kv.vectors.round() if has_ties else kv.vectors
    documents = [np.random.default_rng(n).integers(500, size=n) for n in (n_first, n_second + 1)]
    expected = ot.emd2([], [], cdist(*map(kv.embedding_matrix, documents)))
    assert kv.wmdistance(*documents, norm=False) == pytest.approx(expected, 1e-7)
    assert kv.wmdistance(documents[0], documents[0][::-1]) == 0
