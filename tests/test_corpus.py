"""Corpora as people pass and save them."""

import bz2
import gc
import gzip
import io
import lzma
import tempfile

import numpy as np
import pytest
from support import IS_WINDOWS, assert_same_vectors, pipe_of, small_model, topic_accuracy

from word2vec_fast import IdSentences, LineSentence, PathLineSentences, Word2Vec
from word2vec_fast.system import spool, text
from word2vec_fast.training import tuning

COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
SAVED_AS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "joined files with boms": lambda data: data.replace(b"\n", b"\n\xef\xbb\xbf"),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n\n"),
    "tabs": lambda data: data.replace(b" ", b"\t"),
    "more spaces": lambda data: data.replace(b" ", b"  ").replace(b"\n", b" \n "),
    "no final newline": lambda data: data[:-1],
}


@pytest.fixture(scope="module")
def clean(sentences):
    return small_model(sentences)


@pytest.mark.parametrize("form", SAVED_AS)
def test_saved_forms_give_the_clean_result(corpus, clean, file_of, form):
    assert_same_vectors(
        small_model(corpus_file=file_of(SAVED_AS[form](corpus.read_bytes()))), clean
    )


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files(corpus, clean, file_of, tmp_path, suffix):
    data = COMPRESSORS[suffix](corpus.read_bytes())
    assert_same_vectors(small_model(corpus_file=file_of(data, "c.txt" + suffix)), clean)
    for hidden in (file_of(data, "plain.txt"), pipe_of(tmp_path / "pipe", data)):
        with pytest.raises(ValueError, match=r"(plain.txt|pipe), line \d+.*may be packed"):
            small_model(corpus_file=hidden)
    with pytest.raises(OSError, match=r"cut\.txt.* cannot be read"):
        small_model(corpus_file=file_of(data[:-30], "cut.txt" + suffix))


def test_every_kind_of_input_gives_the_same_model(sentences, corpus, clean, tmp_path):
    lines = corpus.read_text().splitlines()
    (parts := tmp_path / "parts").mkdir()
    (parts / "1").write_text("\n".join(lines[:99]))
    (parts / "2.gz").write_bytes(gzip.compress("\n".join(lines[99:]).encode()))
    for given in (
        map(str.split, lines),
        (iter(words) for words in sentences),
        tuple(map(tuple, sentences)),
        np.array(sentences),
        LineSentence(corpus),
        LineSentence(io.StringIO("\n".join(lines))),
        PathLineSentences(parts),
    ):
        assert_same_vectors(small_model(given), clean)
    for given in (sorted(parts.iterdir()), pipe_of(tmp_path / "pipe", corpus.read_bytes())):
        assert_same_vectors(small_model(corpus_file=given), clean)


def test_a_corpus_on_disk_trains_like_one_in_memory(corpus, clean, monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "SPOOL_MEMORY_BYTES", 100)
    monkeypatch.setattr(text, "BLOCK_BYTES", 999)
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))

    class NothingToLeaveBehind:
        def __getattr__(self, event):
            return lambda model: listings.append(list(folder.iterdir()))

    listings = []
    assert_same_vectors(small_model(corpus_file=corpus, callbacks=[NothingToLeaveBehind()]), clean)
    assert listings == [[]] * 6 or IS_WINDOWS  # where it has a name until it is closed
    gc.collect()
    assert not list(folder.iterdir())


def test_build_vocab_then_train_on_the_same_generator_or_pipe(sentences, corpus, clean, tmp_path):
    pipe = pipe_of(tmp_path / "pipe", corpus.read_bytes())
    for given in ({"corpus_iterable": iter(sentences)}, {"corpus_file": pipe}):
        model = small_model()
        model.build_vocab(**given)
        model.train(**given)
        assert_same_vectors(model, clean)


def test_a_list_that_changes_after_build_vocab_is_read_again(sentences):
    model, changing = small_model(), list(sentences)
    model.build_vocab(changing)
    del changing[10:]
    assert model.train(changing)[0] == 2 * 100


@pytest.mark.parametrize("workers", [1, 2, 7])
@pytest.mark.parametrize("batch_words", [10, 10000])
def test_every_token_of_one_long_line_trains_once_an_epoch(
    file_of, many_cpus, workers, batch_words
):
    words = [f"w{i}" for i in range(10_100)]
    model = small_model(workers=workers, batch_words=batch_words, compute_loss=True, alpha=1e-9)
    model.negative, model.hs = 0, 1
    model.build_vocab(corpus_file=(path := file_of(" ".join(words))))
    model.train(corpus_file=path)
    n_nodes = len(
        model._data.vocabulary.tree.paths()[1]
    )  # untrained, each node on a word's path costs log 2
    assert model.loss_history == pytest.approx([n_nodes * np.log(2)] * 2, rel=1e-6)


def test_tokens_are_never_cut_or_split_at_other_spaces(file_of):
    words = ["語" * 40, "10\xa0kg", "fox", "a\x0cb", "x" * 100_000, "x" * 100_001, "y"]
    assert small_model(corpus_file=file_of(" ".join(words))).wv.index_to_key == words


@pytest.mark.parametrize("length", [text.MAX_WORD_BYTES + 1, 5 * text.MAX_WORD_BYTES])
def test_a_token_past_the_limit_is_refused(file_of, length):
    with pytest.raises(ValueError, match="a word of over 1,048,576 bytes"):
        small_model(corpus_file=file_of("a " + "x" * length + " b\n"))


def test_other_encodings(file_of):
    latin = file_of(b"red fox\r\n\r\ncaf\xe9 noir\r\n", "latin.txt")
    with pytest.raises(UnicodeDecodeError, match=r"latin\.txt, line 3.*encoding=.*unicode_errors="):
        small_model(corpus_file=latin)
    assert "café" in small_model(corpus_file=latin, encoding="latin-1").wv
    assert "caf\ufffd" in small_model(corpus_file=latin, unicode_errors="replace").wv
    wide = file_of("café noir\r\n".encode("utf-16"))
    with pytest.raises(ValueError, match=r"NUL bytes.*utf-16"):
        small_model(corpus_file=wide)
    assert small_model(corpus_file=wide, encoding="utf-16").wv.index_to_key == ["café", "noir"]


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ("corpus.txt", TypeError, "corpus_file="),
        (["red fox", "red owl"], TypeError, r"sentence 0 is the string.*split\(\)"),
        (np.array([1, 2, 3]), TypeError, "not a list of tokens"),
        ([["a"], float("nan")], TypeError, "sentence 1 is nan"),
        ([["a", "b"], ["a", None]], ValueError, "sentence 1 holds None"),
        ([["a", "b"], ["a", float("nan")]], ValueError, "sentence 1 holds nan"),
        (np.array([[1, 2], [3, np.nan]]), ValueError, "sentence 1 holds nan"),
        ([[["a"]]], TypeError, "sentence 0.*cannot be a key"),
        ([], RuntimeError, r"highest count: 0.*empty"),
        ([["a", "a", "b"]], RuntimeError, r"min_count=5 \(highest count: 2\); lower min_count"),
    ],
)
def test_bad_corpora_are_explained(given, error, message):
    with pytest.raises(error, match=message):
        Word2Vec(given)


def test_sentences_of_one_token_give_a_warning():
    with pytest.warns(UserWarning, match="no pair was trained.*single token"):
        small_model([["red fox"], ["red owl"]])


@pytest.mark.parametrize("space", ["\u3000", "\xa0"])
def test_non_ascii_spaces_are_named(corpus, file_of, space):
    content = "one line with spaces\n" + corpus.read_text().replace(" ", space)
    with pytest.warns(UserWarning, match="non-ASCII spaces"):
        small_model(corpus_file=file_of(content))


def test_a_reader_subclass_is_iterated(corpus):
    class Shouting(LineSentence):
        def __iter__(self):
            return ([word.upper() for word in words] for words in super().__iter__())

    assert "A1" in small_model(Shouting(corpus)).wv


def test_line_sentence_limit(corpus, sentences):
    assert list(LineSentence(corpus, limit=7)) == sentences[:7]
    assert small_model(LineSentence(corpus, limit=7)).corpus_count == 7


class Passes:
    """Calls `make(pass number)` for each pass."""

    def __init__(self, make):
        self.make, self.n_passes = make, 0

    def __iter__(self):
        self.n_passes += 1
        return iter(self.make(self.n_passes))


def test_an_iterable_is_read_afresh_each_epoch(sentences, monkeypatch):
    monkeypatch.setattr(tuning, "REREAD_ROUND_TOKENS", 1000)
    monkeypatch.setattr("word2vec_fast.corpus.blocks.BLOCK_TOKENS", 500)
    mixed = np.random.default_rng(0).permutation(np.ravel(sentences)).reshape(-1, 10).tolist()
    walks = Passes(lambda number: mixed if number <= 2 else sentences)
    assert topic_accuracy(small_model(walks, epochs=6).wv) > 0.95
    assert walks.n_passes == 7


def test_an_iterator_that_rewinds_is_read_afresh(sentences):
    class Rewinding(Passes):
        def __iter__(self):
            self.rest = super().__iter__()
            return self

        def __next__(self):
            return next(self.rest)

    class Hand:
        def __init__(self, rewinds):
            self.rest, self.rewinds, self.n_passes = iter(sentences), rewinds, 0

        def __iter__(self):
            return self

        def __next__(self):
            for sentence in self.rest:
                return sentence
            self.n_passes += 1
            self.rest = iter(sentences if self.rewinds else ())
            raise StopIteration

    for given in (Rewinding(lambda _: sentences), Hand(rewinds=True), Hand(rewinds=False)):
        assert topic_accuracy(small_model(given, epochs=4).wv) > 0.95
        assert given.n_passes == 5


def test_an_iterable_that_runs_dry_is_an_error(sentences):
    once = iter(sentences)
    with pytest.raises(RuntimeError, match=r"epoch 1.*used up"):
        small_model(Passes(lambda _: once))


def test_a_wrong_total_is_reported(sentences):
    model = small_model(sentences)
    with pytest.warns(UserWarning, match="1000% of the expected size"):
        model.train(Passes(lambda _: sentences), total_examples=60, epochs=1)


def test_integer_input():
    walks = np.array([[1, 2, 3], [3, 2, 4]])
    model = small_model(walks)
    assert model.wv.index_to_key == [2, 3, 1, 4]
    np.testing.assert_array_equal(model.wv[1], model.wv.vectors[2])
    assert 0 not in model.wv
    with pytest.raises(KeyError):
        model.wv[0]
    for given in (walks.tolist(), list(walks), np.asfortranarray(walks, "u2"), walks * 1.0):
        assert_same_vectors(small_model(given), model)
    assert_same_vectors(small_model(IdSentences(walks.ravel(), [0, 3, 3, 6])), model)
    with pytest.raises(ValueError, match="offsets must rise"):
        IdSentences(walks.ravel(), [0, 3])


def test_reading_ahead_from_disk_changes_no_result(sentences, monkeypatch):
    expected = small_model(sentences)
    monkeypatch.setattr("word2vec_fast.system.spool.SPOOL_MEMORY_BYTES", 100)
    monkeypatch.setattr("word2vec_fast.corpus.encoded.CACHED_TOKENS", 100)
    assert_same_vectors(small_model(sentences), expected)


def test_a_folder_of_folders(tmp_path):
    for name, line in (("b/1", "owl"), ("a/x/1", "fox"), ("a/.git/1", "no"), ("c", "hen")):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{line} runs\n")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert [words[0] for words in PathLineSentences(tmp_path)] == ["fox", "owl", "hen"]
    assert small_model(corpus_file=tmp_path.as_uri()).corpus_count == 3


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"max_final_vocab": 2}, "max_final_vocab=2 leaves no word"),
        ({"trim_rule": lambda *_: 1}, "trim_rule discarded"),
        ({"min_count": 9}, "lower min_count"),
    ],
)
def test_an_empty_vocabulary_names_what_emptied_it(options, name):
    with pytest.raises(RuntimeError, match=name):
        small_model([["a", "b", "c"]] * 2, **options)
