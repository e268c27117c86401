"""The five C-style commands against the C tools' own output, and without their faults."""

import gzip
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from support import IS_WINDOWS, WORD2VEC, pipe_of, python_command, run_python, topic_accuracy

from word2vec_fast import KeyedVectors, Word2Vec, load_vectors
from word2vec_fast.cli import accuracy, neighbours, word2phrase, word2vec
from word2vec_fast.formats import word2vec_writer, word_counts
from word2vec_fast.system import text
from word2vec_fast.vectors.clustering import word_classes

GOLDEN_FLAGS = "-cbow 0 -size 8 -window 3 -sample 0 -alpha 0.1 -min-count 3 -iter 1 -threads 1"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def train(run, corpus, out):
    """Run `word2vec`. Given flags come first, and so win over these."""

    def call(*flags):
        usual = ["-size", 12, "-sample", 0, "-min-count", 1, "-threads", 1]
        return run(word2vec.main, *flags, "-train", corpus, "-output", out, *usual)

    return call


def test_word2vec_matches_the_golden_files(run, golden, out, tmp_path, monkeypatch):
    monkeypatch.chdir(golden)
    flags = ["-train", "corpus.txt", *GOLDEN_FLAGS.split(), "-output", out]
    result = run(word2vec.main, *flags, "-save-vocab", tmp_path / "vocab")
    assert result == (0, (golden / "word2vec.stdout").read_bytes(), "")
    assert (tmp_path / "vocab").read_bytes() == (golden / "vocab.txt").read_bytes()

    def layout(path, number):
        return re.sub(number, b"N", path.read_bytes())

    assert layout(out, rb"-?\d+\.\d{6} ") == layout(golden / "vectors.txt", rb"-?\d+\.\d{6} ")
    run(word2vec.main, *flags, "-classes", 5, "-binary", 1)
    assert layout(out, rb" [0-4]\n") == layout(golden / "classes.txt", rb" [0-4]\n")
    run(word2vec.main, *flags, "-binary", 1)
    assert out.stat().st_size == (golden / "vectors.bin").stat().st_size


def test_the_golden_model_is_written_byte_for_byte(golden, golden_vectors, out):
    keys, matrix = golden_vectors.index_to_key, golden_vectors.vectors
    word2vec_writer.write(out, keys, matrix, "c-text", len(keys))
    assert out.read_bytes() == (golden / "vectors.txt").read_bytes()
    golden_vectors.save_word2vec_format(out, binary=True)
    assert out.read_bytes() == (golden / "vectors.bin").read_bytes()
    word_counts.write(out, keys, word_classes(matrix, 5))
    assert out.read_bytes() == (golden / "classes.txt").read_bytes()


@pytest.mark.parametrize(
    "flags", ["", "-cbow 0", "-hs 1 -negative 0", "-exact 1", "-softmax 1", "-minn 2 -bucket 999"]
)
def test_word2vec_trains(train, out, flags):
    assert train(*flags.split())[0] == 0
    assert topic_accuracy(load_vectors(out)) > 0.95


def test_stdout_by_debug_level(train, corpus, file_of):
    big = file_of(corpus.read_bytes() * 160)
    start = f"Starting training using file {big}\n".encode()
    sizes = b"Vocab size: 61\nWords in train file: 1056000\n"
    assert train("-train", big, "-iter", 1, "-debug", 0)[1] == start
    assert train("-train", big, "-iter", 1, "-debug", 1)[1] == start + sizes
    progress = rb"(\rAlpha: 0\.\d{6}  Progress: \d+\.\d\d%  Words/thread/sec: \d+\.\d\dk  )+"
    expected = re.escape(start + b"1M\r" + sizes) + progress
    assert re.fullmatch(expected, train("-train", big, "-iter", 1)[1])


def test_every_pass_and_the_last_word_are_trained(train, out, file_of):
    line = file_of(" ".join(f"w{i % 30}" for i in range(899)) + " last")
    results = []
    for flags in (["-alpha", 1e-12], ["-iter", 1], ["-iter", 5]):
        train("-train", line, *flags)
        results.append(load_vectors(out)["last"].tobytes())
    assert len(set(results)) == 3


def test_bytes_long_words_and_long_paths_pass_through(train, file_of, tmp_path):
    words = [b"caf\xe9", "語".encode() * 40, "語".encode() * 41]
    length = 100 if IS_WINDOWS else 250  # there a whole path has 260 characters
    target = tmp_path / ("n" * length)
    assert train("-train", file_of(b" ".join(words), "t" * length), "-output", target)[0] == 0
    assert [row.split()[0] for row in target.read_bytes().splitlines()[2:]] == words


def test_pipes_folders_and_compressed_files(train, corpus, out, tmp_path):
    train()
    expected = out.read_bytes()
    (folder := tmp_path / "parts").mkdir()
    (folder / "part.gz").write_bytes(gzip.compress(corpus.read_bytes()))
    for given in (pipe_of(tmp_path / "pipe", corpus.read_bytes()), folder):
        out.unlink()
        train("-train", given)
        assert out.read_bytes() == expected
    flags = ["-train", "/dev/stdin", "-output", "/dev/stdout", "-debug", 0]
    flags += ["-size", 12, "-sample", 0, "-threads", 1]
    piped = run_python(WORD2VEC, *flags, input=corpus.read_text())
    assert piped.stdout == "Starting training using file /dev/stdin\n" + expected.decode()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-min_count 9", "unknown flag -min_count; try -min-count"),
        ("stray", "unknown flag stray"),
        ("-size abc", "-size takes a whole number, not 'abc'"),
        ("-size 0", "-size must be from 1"),
        ("-threads 0", "-threads must be at least 1"),
        ("-window 0", "-window must be from 1"),
        ("-iter 0", "-iter must be at least 1"),
        ("-sample nan", "-sample must be finite"),
        ("-classes -1", "-classes must be at least 0"),
        ("-hs 0 -negative 0", "would train nothing"),
        ("-alpha 5", "lower -alpha"),
        ("-alpha 0", "no pair was trained"),
        ("-min-count 9999", "lower -min-count"),
        ("-resume 1", "needs -checkpoint"),
        ("-output /no/such/folder/out", "folder does not exist"),
        ("-save-vocab /no/such/folder/out", "folder does not exist"),
        pytest.param(
            *("-output /dev/full", "No space left"),
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full"),
        ),
    ],
)
def test_errors_are_one_line_and_write_nothing(train, out, flags, message):
    status, _, err = train(*flags.split())
    assert status == 1 and message in err and err.count("\n") == 1
    assert not out.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (b"\n\n", "empty"), (b"a b\nc\0d", "line 2: NUL"), (b"a\nb\n", "no pair")],
)
def test_corpora_that_train_nothing(train, out, file_of, content, message):
    status, _, err = train("-train", file_of(content))
    assert status == 1 and message in err and not out.exists()


def test_the_contracted_errors(run, corpus):
    assert run(word2vec.main, "-size")[:2] == (1, b"Argument missing for -size\n")
    for main in (word2vec.main, word2phrase.main):
        status, printed, _ = run(main, "-train", "absent")
        assert status == 1 and printed.endswith(b"\nERROR: training data file not found!\n")
        status, _, err = run(main, "-train", corpus, "-output", corpus)
        assert status == 1 and "is also an input" in err
    status, printed, _ = run(word2vec.main, "-train", corpus, "-read-vocab", "absent")
    assert status == 1 and printed.endswith(b"\nVocabulary file not found\n")
    assert "-output is needed" in run(word2phrase.main, "-train", corpus)[2]
    queries = (neighbours.distance, neighbours.word_analogy, accuracy.main)
    for main in queries:
        assert run(main, "absent")[:2] == (255, b"Input file not found\n")
    for main in (word2vec.main, word2phrase.main, *queries):
        assert run(main) == run(main, "--help") and run(main)[0] == 0 and run(main)[1]


def test_a_full_disk_leaves_the_earlier_file(corpus, out, tmp_path):
    out.write_text("earlier")

    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    for flags in ([], ["-checkpoint", tmp_path / "checkpoint"]):
        result = run_python(
            WORD2VEC, "-train", corpus, "-output", out, *flags, preexec_fn=limit_file_size
        )
        assert result.returncode == 1 and "too large" in result.stderr
        assert out.read_text() == "earlier"
        assert sorted(os.listdir(tmp_path)) == ["corpus.txt", "out"]


def test_read_vocab(train, run, corpus, out, tmp_path, file_of):
    run(word2vec.main, "-train", corpus, "-save-vocab", vocab := tmp_path / "vocab")
    train()
    expected = out.read_bytes()
    saved = b"\xef\xbb\xbf" + vocab.read_bytes().replace(b" ", b"\t").replace(b"\n", b" \r\n\r\n")
    for given in (vocab, file_of(saved)):
        out.unlink()
        train("-read-vocab", given)
        assert out.read_bytes() == expected
    # No </s>, and counts far below the corpus's.
    train("-read-vocab", file_of("".join(f"{t}{n} 1\n" for t in "abcdef" for n in range(10))))
    assert load_vectors(out).index_to_key[:2] == ["</s>", "a0"]
    assert topic_accuracy(load_vectors(out)) > 0.95
    for bad in ("a1 5\nword count\n", "a1 5\na1 6\n"):
        assert "file.txt, line 2" in train("-read-vocab", file_of(bad))[2]


def test_a_killed_run_resumes(train, corpus, out, tmp_path):
    flags = ["-iter", 150, "-checkpoint", checkpoint := tmp_path / "checkpoint", "-resume", 1]
    usual = ["-train", corpus, "-output", out, "-size", 12, "-sample", 0, "-min-count", 1]
    dying = f"""
        import os
        from word2vec_fast import Word2Vec
        save = Word2Vec.save
        def save_and_die(model, path):
            save(model, path)
            if model.n_epochs_trained == 9:
                os.kill(os.getpid(), 9)
        Word2Vec.save = save_and_die
        {WORD2VEC}"""
    command = python_command(dying, *flags, *usual, "-threads", 1, "-checkpoint-seconds", 0)
    assert subprocess.run(command, capture_output=True).returncode in (-9, 9)
    assert Word2Vec.load(checkpoint).n_epochs_trained == 9 and not out.exists()
    assert "was made with" in train("-window", 2, *flags)[2]
    assert train(*flags)[0] == 0
    resumed = out.read_bytes()
    train("-iter", 150)
    assert out.read_bytes() == resumed


@pytest.mark.parametrize("threshold", [10, 40])
@pytest.mark.parametrize("block_bytes", [7, 1 << 20])
def test_word2phrase_matches_the_golden_files(
    run, golden, out, monkeypatch, threshold, block_bytes
):
    monkeypatch.chdir(golden)
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    _, printed, _ = run(
        word2phrase.main, "-train", "corpus.txt", "-output", out, "-threshold", threshold
    )
    assert out.read_bytes() == (golden / f"phrases-{threshold}.txt").read_bytes()
    expected = (golden / "word2phrase.stdout").read_bytes()
    assert re.sub(rb"\): \d+", b"", printed) == re.sub(rb"\): \d+", b"", expected)


@pytest.mark.parametrize("padding", ["a\nb\n", "a_b\n", "x" * 70 + " y\n"])
def test_word2phrase_makes_no_false_joins(run, out, file_of, padding):
    content = padding * 50 + "a\n\nc\nb\n" * 9 + "z\n" * 9 + "a b\n" + "x" * 70 + " z"
    run(word2phrase.main, "-train", file_of(content), "-output", out, "-threshold", 0.01)
    assert out.read_text().endswith(" a b\n " + "x" * 70 + " z\n")


@pytest.fixture(params=["vectors.bin", "vectors.txt.gz", "vectors.safetensors"])
def vector_file(request, golden_vectors, tmp_path):
    path = tmp_path / request.param
    if path.suffix == ".safetensors":
        golden_vectors.save(path)
    else:
        golden_vectors.save_word2vec_format(path, binary=path.suffix == ".bin")
    return path


@pytest.mark.parametrize("name", ["distance", "word-analogy"])
def test_queries_match_the_golden_files(run, golden, vector_file, name):
    main, number = getattr(neighbours, name.replace("-", "_")), rb"-?\d\.\d{6}"
    typed, expected = ((golden / f"{name}.{end}").read_bytes() for end in ("stdin", "stdout"))
    untidy = typed.replace(b" ", b"  ").replace(b"\n", b" \r\n").replace(b"EXIT \r\n", b"")
    for stdin in (typed, untidy):
        status, printed, _ = run(main, vector_file, stdin=stdin)
        assert status == 0 and re.sub(number, b"", printed) == re.sub(number, b"", expected)
        found, wanted = (list(map(float, re.findall(number, data))) for data in (printed, expected))
        np.testing.assert_allclose(found, wanted, atol=2.1e-6)


@pytest.mark.parametrize("rows", [[], [30]])
def test_compute_accuracy_matches_the_golden_files(run, golden, vector_file, rows):
    typed = (golden / "compute-accuracy.stdin").read_bytes()
    expected = (golden / f"compute-accuracy{'-30' * len(rows)}.stdout").read_bytes()
    for stdin in (typed, b"\xef\xbb\xbf# a comment\n" + typed.replace(b"\n", b"\t\r\n\r\n")):
        assert run(accuracy.main, vector_file, *rows, stdin=stdin) == (0, expected, "")


def test_query_faults(run, golden, out, file_of):
    keys = ["w" * 80, *map(str, range(150))]
    wide = KeyedVectors.from_arrays(keys, np.random.default_rng(0).random((151, 2500), "f"))
    wide.save_word2vec_format(out, binary=True)
    status, printed, _ = run(neighbours.word_analogy, out, stdin=" ".join(keys[:120]).encode())
    assert status == 0 and b"w  Position in vocabulary: 0\n" in printed
    assert b"Out of dictionary" not in printed and printed.count(b"\t\t") == 40
    status, _, err = run(neighbours.distance, file_of(out.read_bytes()[:-99]))
    assert status == 1 and "ends inside row 151" in err
    status, _, err = run(accuracy.main, golden / "vectors.bin", stdin=b": s\nhe man she\n: t\n")
    assert status == 1 and "line 2: expected four words" in err
