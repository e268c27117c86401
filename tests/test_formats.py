"""Vector files: round trips, other tools' files, and damaged ones."""

import gzip
import io
import os
import pickle
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import assert_same_vectors, pipe_of, posix_only, small_model

from word2vec_fast import FastText, FrozenPhrases, KeyedVectors, Phrases, Word2Vec, load_vectors
from word2vec_fast.formats import native, questions, word_counts
from word2vec_fast.kernels import _rows
from word2vec_fast.system import text

load = KeyedVectors.load_word2vec_format
seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)
finite = st.floats(width=32, allow_nan=False, allow_infinity=False)
words = st.text(st.characters(codec="utf-8", exclude_characters="\0\t\n\r "), min_size=1)
any_keys = st.recursive(
    st.text(st.characters()) | st.integers() | st.binary() | st.floats(0.1, 0.9),
    lambda keys: st.lists(keys, max_size=3).map(tuple),
    max_leaves=4,
)
CLEAN = b"2 2\nfox 1 2\nowl 3 4\n"
ROW = np.array([0.1, -2.5], "<f4").tobytes()


@st.composite
def vector_sets(draw, keys):
    chosen = draw(st.lists(keys, min_size=1, max_size=6, unique=True))
    matrix = draw(arrays(np.float32, (len(chosen), draw(st.integers(1, 9))), elements=finite))
    return KeyedVectors.from_arrays(chosen, matrix)


@seeded
@given(vector_sets(words), st.booleans(), st.integers(1, 50))
def test_word2vec_formats_round_trip(tmp_path_factory, vectors, binary, block_bytes):
    vectors.save_word2vec_format(path := tmp_path_factory.getbasetemp() / "trip", binary=binary)
    assert_same_vectors(load(path), vectors)
    with mock.patch.object(text, "BLOCK_BYTES", block_bytes):
        assert_same_vectors(load(path, binary=binary), vectors)


@seeded
@given(vector_sets(any_keys))
def test_the_native_format_round_trips_any_keys(vectors):
    vectors.vectors = np.asfortranarray(vectors.vectors)
    vectors.set_vecattr(vectors.index_to_key[0], "tag", "noun")
    vectors.save(file := io.BytesIO())
    loaded = KeyedVectors.load(io.BytesIO(file.getvalue()))
    assert_same_vectors(loaded, vectors)
    assert loaded.get_vecattr(vectors.index_to_key[0], "tag") == "noun"


def test_numbers_are_written_shortest_and_read_exactly():
    random = np.random.default_rng(0)
    anything = random.integers(2**32, size=30_000, dtype=np.uint32).view(np.float32)
    values = np.append(anything[np.isfinite(anything)], random.standard_normal(30_000, np.float32))
    line = bytes(_rows.format_rows([b"k"], values[None], "text"))
    assert [np.float32(field) for field in line.split()[1:]] == values.tolist()
    assert line.split()[-30_000:][:99] == [str(v).encode() for v in values[-30_000:][:99]]
    np.testing.assert_array_equal(_rows.parse_text(line, len(values))[1][0], values)
    fixed = bytes(_rows.format_rows([b"k"], values[None], "c-text"))
    assert fixed.split()[1:] == [b"%f" % value for value in values]
    for layout in (b"%.18e", b"%+.30f", b"%G"):
        fields = [layout % value for value in values]
        parsed = _rows.parse_text(b"k %s\n" % b" ".join(fields), len(values))[1][0]
        np.testing.assert_array_equal(parsed, np.array(fields).astype(float).astype(np.float32))


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\n" + CLEAN.replace(b"\n", b"\n\n"),
        CLEAN.replace(b" ", b"\t"),
        CLEAN.replace(b"\n", b"  \n"),
        CLEAN[:-1],
        b"fox 1 2\nowl 3 4\n\n",
        b"\xef\xbb\xbffox 1. +2e0\r\nowl .3E1 4",
    ],
)
def test_text_as_people_save_it(file_of, content):
    assert_same_vectors(load(file_of(content)), load(file_of(CLEAN)))


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_binary_rows_with_and_without_a_newline(file_of, end):
    vectors = load(file_of(b"2 2\nfox " + ROW + end + b"owl " + ROW + end))
    assert vectors.index_to_key == ["fox", "owl"] and vectors["owl"].tobytes() == ROW


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"3 2\nfox 1 2\nowl 3 4\n", {}, "row 3: expected 3 rows.*found 2"),
        (b"1 2\nfox 1 2\nowl 3 4\n", {}, "row 2: expected 1 rows.*found 2"),
        (b"1 2\nfox " + ROW + b"owl " + ROW, {}, "expected 1 rows.*found 2"),
        (b"99999999999999999999 2\nfox " + ROW, {}, "row 2: expected 99,999.*found 1"),
        (b"1 99999999999\nfox 1 2\n", {}, "line 1: expected 1 to 100,000 dimensions"),
        (b"1 0\n", {}, "line 1: expected 1 to 100,000 dimensions, found 0"),
        (b"2 2\nfox 1 2 3\nowl 3 4 5\n", {}, "expected 2 numbers in a row, found 3"),
        (b"2 3\nfox 1 2\nowl 3 4\n", {}, "line 2: expected a key and 3 numbers, found 2"),
        (b"2 2\nfox 1 2\nowl 3,5 4\n", {}, "line 3: expected a key and 2 numbers"),
        (b"# vectors\n" + CLEAN, {}, "line 1 starts with b'# vectors"),
        (b"# trained 2024\n" + CLEAN, {}, "line 1: expected the header"),
        (b"2 3\n# c\na 0.1 0.2 0.3\nb 0.4 0.5 0.6\n", {}, "line 2: expected a key and 3"),
        (b"2 2\nfox " + ROW + b"owl " + ROW[:5], {}, "ends inside row 2"),
        (CLEAN, {"binary": True}, "is a text file"),
        (b"1 2\nfox 1.0 2.00\n", {"binary": True}, "is a text file"),
        (b"1 2\nfox " + ROW, {"binary": False}, "is a binary file"),
        (b"2 2\nfox " + ROW + b"\xe8\xaa " + ROW, {}, "row 2.*unicode_errors="),
        (b"2 2\nfox 1 2\n\xe8\xaa 3 4\n", {}, "line 3.*unicode_errors="),
        (b"", {}, "is empty"),
        (pickle.dumps({"fox": [1, 2]}), {}, "not a vector file.*pickle"),
        (b"<!DOCTYPE html>\n<p>404", {}, "not a vector file.*DOCTYPE"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 99\n", {}, "starts with.*git-lfs"),
        (gzip.compress(CLEAN, mtime=0), {}, "may be packed"),
        (CLEAN.decode().encode("utf-16"), {}, "another encoding, such as utf-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_explained(file_of, content, options, message):
    with pytest.raises((ValueError, EOFError), match=r"file\.txt") as caught:
        load(file_of(content), **options)
    caught.match(message)


def test_duplicate_keys_keep_the_first(file_of):
    with pytest.warns(UserWarning, match="duplicate") as caught:
        vectors = load(file_of("3 2\nfox 1 0\nfox 0 1\nowl 1 1\n"))
    assert len(caught) == 1
    assert (vectors.index_to_key, vectors.vectors.tolist()) == (["fox", "owl"], [[1, 0], [1, 1]])


def test_keys_with_white_space(tmp_path):
    vectors = KeyedVectors.from_arrays(["ice tea", "route 66", "fox"], np.eye(3, dtype="f"))
    with pytest.raises(ValueError, match="'ice tea' cannot be written"):
        vectors.save_word2vec_format(path := tmp_path / "out", binary=True)
    assert not os.listdir(tmp_path)
    with pytest.warns(UserWarning, match="other tools cannot read"):
        vectors.save_word2vec_format(path)
    with pytest.warns(UserWarning, match="'route 66' is read as a key"):
        assert_same_vectors(load(path), vectors)
    for key in ("a\nb", "", " a"):
        with pytest.raises(ValueError, match="cannot be written"):
            KeyedVectors.from_arrays([key], np.ones((1, 2))).save_word2vec_format(path)


@pytest.mark.parametrize("binary", [False, True])
def test_limit_compression_pipes_and_append(golden_vectors, tmp_path, binary):
    golden_vectors.save_word2vec_format(path := tmp_path / "v.gz", binary=binary, total_vec=106)
    golden_vectors.save_word2vec_format(
        path, None, binary, write_header=False, prefix="*", append=True
    )
    assert load(path, limit=3).index_to_key == golden_vectors.index_to_key[:3]
    piped = load_vectors(pipe_of(tmp_path / "pipe", gzip.decompress(path.read_bytes())))
    assert len(piped) == 106 and (piped["*king"] == golden_vectors["king"]).all()


def test_loading_and_querying_need_little_more_than_the_matrix(tmp_path):
    matrix = np.random.default_rng(0).standard_normal((50_000, 300), np.float32)
    path = tmp_path / "vectors.bin"
    KeyedVectors.from_arrays(map(str, range(len(matrix))), matrix).save_word2vec_format(
        path, binary=True
    )
    tracemalloc.start()
    with open(path, "rb") as stream:  # of unknown size, as a compressed file is
        vectors = load(stream)
    vectors.most_similar_cosmul(positive=["1", "2"], negative=["3"])
    vectors.most_similar_batch(["1", "2"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * matrix.nbytes


@posix_only("modes of files")
def test_saving_keeps_permissions_and_links(golden_vectors, tmp_path):
    (link := tmp_path / "link").symlink_to(target := tmp_path / "target")
    (tmp_path / "usual").touch()
    for save in (golden_vectors.save, golden_vectors.save_word2vec_format):
        save(link)
        assert target.stat().st_mode == (tmp_path / "usual").stat().st_mode
        target.chmod(0o640)
        save(link)
        assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o640
        target.unlink()


def test_mapped_vectors_are_shared_and_survive_a_save_over_them(golden_vectors, tmp_path):
    golden_vectors.save(path := tmp_path / "vectors")
    mapped = KeyedVectors.load(path, mmap="r")
    assert not mapped.vectors.flags.writeable
    mapped.save(path)
    assert mapped.most_similar("king") == golden_vectors.most_similar("king")
    mapped["king"] = np.ones(8)
    assert_same_vectors(KeyedVectors.load(path), golden_vectors)


def test_the_safetensors_library_reads_native_files(golden_vectors, tmp_path):
    load_file = pytest.importorskip("safetensors.numpy").load_file

    golden_vectors.save(tmp_path / "vectors")
    np.testing.assert_array_equal(
        load_file(tmp_path / "vectors")["vectors"], golden_vectors.vectors
    )


def test_a_newer_version_is_refused(golden_vectors, tmp_path):
    with mock.patch.object(native, "VERSION", 3):
        golden_vectors.save(tmp_path / "vectors")
    with pytest.raises(ValueError, match="version 3; upgrade"):
        KeyedVectors.load(tmp_path / "vectors")


@pytest.mark.filterwarnings("ignore")
def test_damaged_models_raise_and_never_crash():
    text = [["a", "b", "c", "a"]]
    small_model(text, hs=1, vector_size=2, epochs=1).save(file := io.BytesIO())
    random, data, n_refused = np.random.default_rng(0), file.getvalue(), 0
    for length in range(0, len(data), 37):
        with pytest.raises(ValueError):
            Word2Vec.load(io.BytesIO(data[:length]))
    for _ in range(400):
        damaged = bytearray(data)
        damaged[-random.integers(1, random.choice([200, len(data)]))] = random.choice(
            [0, 49, 57, 255]
        )
        try:
            Word2Vec.load(io.BytesIO(damaged)).train(text)
        except (ValueError, RuntimeError, FloatingPointError):
            n_refused += 1
    assert n_refused > 100


def test_files_of_version_1_open_whole():
    folder = Path(__file__).parent / "stored"
    vectors = KeyedVectors.load(folder / "vectors-1.safetensors")
    assert vectors.index_to_key == ["fox", "ice tea", 7, b"\xff", ("a", 1.5), "caf\udce9"]
    assert vectors.vectors.tolist() == np.arange(12).reshape(6, 2).tolist()
    assert (vectors.get_vecattr("fox", "count"), vectors.get_vecattr(7, "tag")) == (6, "number")

    sentences = [["red", "fox", "runs"], ["red", "fox", "sleeps"]]
    for name, model_type in (("word2vec", Word2Vec), ("fasttext", FastText)):
        model = Word2Vec.load(folder / f"{name}-1.safetensors")
        assert type(model) is model_type and (model.window, model.hs, model.corpus_count) == (
            2,
            1,
            2,
        )
        assert model.wv.index_to_key == ["red", "fox", "runs", "sleeps"]
        assert len(model.loss_history) == 1 and model.syn1.any() and model.syn1neg.any()
        model.finish_training(sentences)
        assert len(model.loss_history) == 3
    for name, model_type in (("phrases", Phrases), ("frozen-phrases", FrozenPhrases)):
        assert model_type.load(folder / f"{name}-1.safetensors")[sentences[0]] == [
            "red_fox",
            "runs",
        ]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("word2vec_pre_kv_c", "lee_fasttext.vec", "toy-model.vec")),
        *((name, {}) for name in ("crime-and-punishment.vec", "high_precision.kv.txt")),
        ("EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {}),
        ("test_glove.txt", {"no_header": True}),
        *((f"{name}.bin", {"binary": True}) for name in ("euclidean_vectors", "poincare_vectors")),
        ("high_precision.kv.bin", {"binary": True}),
    ],
)
def test_gensims_files(datapath, name, options):
    from gensim.models import KeyedVectors as Theirs

    assert_same_vectors(
        load(datapath(name)), Theirs.load_word2vec_format(datapath(name), **options)
    )


@pytest.mark.parametrize(
    "name", ["analogy.bin", "similarity.bin", "similarity.txt", "similarity.nodims"]
)
def test_finalfusions_files(gensim, shared_formats, name):
    theirs = gensim.models.KeyedVectors.load_word2vec_format(
        shared_formats / name, binary=name.endswith("bin"), no_header=name.endswith("nodims")
    )
    assert_same_vectors(load(shared_formats / name), theirs)


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_reads_what_we_write(gensim, sentences, tmp_path, binary):
    vectors = small_model(sentences).wv
    vectors.save_word2vec_format(tmp_path / "vectors", tmp_path / "counts", binary)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(
        tmp_path / "vectors", tmp_path / "counts", binary
    )
    assert_same_vectors(vectors, theirs)
    assert theirs.expandos["count"].tolist() == vectors.expandos["count"].tolist()


def test_vectors_edited_by_hand_save_whole(golden_vectors, tmp_path):
    golden_vectors.vectors = golden_vectors.vectors[3:9]
    golden_vectors.index_to_key = golden_vectors.index_to_key[3:9]
    with pytest.warns(UserWarning, match="'count' no longer fits"):
        golden_vectors.save(tmp_path / "vectors")
    assert_same_vectors(KeyedVectors.load(tmp_path / "vectors"), golden_vectors)


def test_a_row_that_is_too_wide_is_pointed_out(file_of):
    with pytest.warns(UserWarning, match="'owl 3' is read as a key"):
        load(file_of("3 2\nfox 1 0\nowl 3 4 5\ncat 1 1\n"))


@pytest.mark.parametrize("content", ["word 0 1 2\nfox 1 0 1\n", "0.12345\t0.2\t0.3\n"])
def test_tables_that_are_not_vector_files(file_of, content):
    with pytest.raises(ValueError, match="line 1: expected a word and its vector"):
        load(file_of(content))


def test_double_precision_and_the_home_folder(file_of, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    file_of("fox 0.123456789012345 1e-50\n")
    vectors = load("~/file.txt", datatype=np.float64)
    vectors.save("~/native")
    assert KeyedVectors.load("~/native")["fox"].tolist() == pytest.approx(
        [0.123456789012345, 1e-50], 1e-15, 0
    )
    with pytest.raises(ValueError, match="also an input or another output"):
        vectors.save_word2vec_format("~/out", fvocab=tmp_path / "out")


def test_any_vector_file_takes_an_encoding(file_of):
    assert list(load_vectors(file_of(b"1 2\ncaf\xe9 1 2\n"), encoding="latin-1")) == ["café"]


def test_analogy_sections_and_commas(file_of):
    path = file_of(": a\nw x y z\n:capitals of the world\n:) :( good bad\n")
    assert [len(section.questions) for section in questions.read_analogies(path)] == [1, 1]
    with pytest.raises(ValueError, match="line 2: expected four words"):
        questions.read_analogies(file_of(": a\nw, x, y, z\n"))
    assert questions.is_analogy_set(file_of("Analogies\n: a\nw x y z\n"))


@pytest.mark.parametrize(
    "read", [word_counts.read, questions.read_word_pairs, questions.is_analogy_set]
)
def test_an_empty_list_is_named(file_of, read):
    with pytest.raises(ValueError, match=r"file\.txt holds no"):
        read(file_of("\n"))
