"""Finished work is never lost to its output, wherever that is."""

import errno
import gzip
import os
import re
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import IS_WINDOWS, assert_same_vectors, run_python, small_model

from word2vec_fast import (
    CallbackAny2Vec,
    KeyedVectors,
    LineSentence,
    Phrases,
    Word2Vec,
    load_vectors,
)
from word2vec_fast.cli import word2vec
from word2vec_fast.system import outputs

FOR_EVER = "-iter", 10**9


@pytest.fixture
def train(run, corpus):
    usual = "-train", corpus, "-size", 8, "-sample", 0, "-threads", 1
    return lambda *flags: run(word2vec.main, *flags, *usual)


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


def kept_file(message):
    return Path(re.search(r"the finished file is (\S+)", str(message))[1])


class Bucket(BaseHTTPRequestHandler):
    """As much of S3 as one upload and one download need."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        store, (key, _, query) = self.server.store, self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = 200, b""
        if not key.startswith("/bucket/"):
            status, reply = 404, b"<Error><Code>NoSuchBucket</Code></Error>"
        elif self.command == "GET":
            absent = 404, b"<Error><Code>NoSuchKey</Code></Error>"
            status, reply = (206, store[key]) if key in store else absent
        elif self.command == "PUT":
            status, store["part"] = 403 if "refused" in key else 200, body
        elif self.command == "POST":
            reply = b"<Result><UploadId>1</UploadId></Result>"
            if query != "uploads":
                store[key] = store.pop("part")
        self.send_response(status)
        self.send_header("Content-Length", len(reply))
        self.send_header("Content-Range", f"bytes 0-{len(reply) - 1}/{len(reply)}")
        self.send_header("ETag", "1")
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_PUT = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def s3(monkeypatch):
    pytest.importorskip("boto3")
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.store, server.handle_error = {}, lambda *_: None  # clients hang up early
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "mock")
        yield server.store
        server.shutdown()


@pytest.mark.parametrize("flag", ["-output", "-checkpoint"])
@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("s4://bucket/out", "unknown scheme 's4'"),
        ("https://127.0.0.1/out", "can only be read"),
        ("file:///no/such/folder/out", "folder does not exist"),
        ("n" * 300, "n" * 300),
        ("out.zst", "needs another package"),
    ],
    ids=lambda value: value[:20],
)
def test_an_impossible_output_fails_first(train, monkeypatch, flag, path, message):
    for codec in ("zstandard", "backports", "compression"):
        monkeypatch.setitem(sys.modules, codec, None)
    status, _, err = train(flag, path, *FOR_EVER)
    assert status == 1 and message in err


def test_s3_without_boto3_fails_first(corpus):
    code = """
        import sys; sys.modules["boto3"] = None
        from word2vec_fast import Word2Vec
        Word2Vec(corpus_file=sys.argv[1], epochs=10**9, checkpoint="s3://bucket/run")
    """
    assert re.search(r"ImportError: .*s3", run_python(code, corpus).stderr)


def test_a_file_url_is_its_path(train, corpus, tmp_path):
    os.link(corpus, tmp_path / "link")
    for same in (
        corpus.as_uri(),
        corpus.as_uri().replace("//", "//localhost", 1),
        tmp_path / "link",
    ):
        assert "is also an input" in train("-output", same)[2]
    checkpoint = tmp_path / "a run"
    flags = "-train", corpus.as_uri(), "-checkpoint", checkpoint.as_uri(), "-resume", 1
    assert train(*flags)[0] == 0 and checkpoint.exists()
    assert "was made with -seed 1" in train(*flags, "-seed", 2)[2]


def test_training_from_and_to_s3(train, s3, corpus):
    s3["/bucket/corpus.gz"], s3["/bucket/out.gz"] = gzip.compress(corpus.read_bytes()), b"earlier"
    assert "NoSuchBucket" in train("-output", "s3://absent/out", *FOR_EVER)[2]
    flags = "-train", "s3://bucket/corpus.gz", "-output", "s3://bucket/out.gz", "-resume", 1
    flags += "-checkpoint", "s3://bucket/run"
    assert train(*flags, "-min-count", 9999)[0] == 1 and s3["/bucket/out.gz"] == b"earlier"
    assert train(*flags)[::2] == (0, "")
    stored = Word2Vec.load("s3://bucket/run").wv
    assert load_vectors("s3://bucket/out.gz")["a1"] == pytest.approx(stored["a1"], abs=1e-6)
    assert "was made with -seed 1" in train(*flags, "-seed", 2)[2]


def test_a_failed_upload_keeps_the_finished_file(train, s3):
    status, _, err = train("-output", "s3://bucket/refused")
    assert status == 1 and len(load_vectors(kept_file(err))) == 61


def test_a_folder_that_vanishes_costs_neither_run_nor_output(train, tmp_path, monkeypatch):
    (folder := tmp_path / "gone").mkdir()
    monkeypatch.setattr(word2vec, "_PROGRESS_TOKENS", 0)
    monkeypatch.setattr(word2vec, "_progress_printer", lambda: lambda *_: shutil.rmtree(folder, 1))
    status, _, err = train("-output", folder / "out")
    assert status == 1 and len(load_vectors(kept_file(err))) == 61
    folder.mkdir()
    status, _, err = train("-output", tmp_path / "out", "-checkpoint", folder / "run")
    assert status == 1 and len(load_vectors(tmp_path / "out")) == 61
    assert Word2Vec.load(kept_file(err)).n_epochs_trained == 5


def test_only_the_latest_stray_checkpoint_is_kept(sentences, tmp_path):
    class Remove(CallbackAny2Vec):
        def on_train_begin(self, model):
            folder.rmdir()

    (folder := tmp_path / "gone").mkdir()
    hooks = {"callbacks": [Remove()], "checkpoint": folder / "run", "checkpoint_seconds": 0}
    with pytest.warns(UserWarning, match="the checkpoint failed") as caught:
        model = small_model(sentences, **hooks)
    *earlier, last = (kept_file(warning.message) for warning in caught)
    assert earlier and not any(path.exists() for path in earlier)
    assert_same_vectors(Word2Vec.load(last), model)


@pytest.mark.parametrize("method", ["save", "save_word2vec_format"])
def test_a_mounted_file_without_modes(golden_vectors, file_of, monkeypatch, method):
    path = file_of("earlier")
    monkeypatch.setattr(os, "rename", failing(errno.EBUSY))
    monkeypatch.setattr(os, "chmod", failing(errno.EPERM))
    getattr(golden_vectors, method)(path)
    assert_same_vectors(load_vectors(path), golden_vectors)
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.skipif(IS_WINDOWS or os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("may_chown", [True, False])
def test_overwriting_keeps_the_owner(golden_vectors, file_of, monkeypatch, may_chown):
    os.chown(path := file_of("earlier"), 1000, 1001)
    if not may_chown:
        monkeypatch.setattr(os, "chown", failing(errno.EPERM))
    golden_vectors.save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1000, 1001)
    assert_same_vectors(load_vectors(path), golden_vectors)


def test_appending_writes_in_place_and_takes_back_a_failure(file_of):
    inode = (path := file_of("first ")).stat().st_ino
    with outputs.writing(path, append=True) as out:
        out.write(b"second")
    with pytest.raises(KeyboardInterrupt), outputs.writing(path, append=True) as out:
        out.write(b" third")
        raise KeyboardInterrupt
    assert (path.read_text(), path.stat().st_ino) == ("first second", inode)


@pytest.mark.parametrize("limit", [None, 5, 5000])
def test_loaded_vectors_do_not_follow_their_file(golden_vectors, tmp_path, limit):
    golden_vectors.save(path := tmp_path / "vectors")
    loaded = load_vectors(path, limit)
    path.write_bytes(bytes(path.stat().st_size))
    assert (loaded.vectors == golden_vectors.vectors[:limit]).all()


def test_a_packed_file_of_another_kind_is_refused_unread(file_of):
    cut = gzip.compress(b"1 2\n" * 3_000_000)[:-99]  # reading it all would meet the cut
    with pytest.raises(ValueError, match="not a vector file in the native format"):
        KeyedVectors.load(file_of(cut, "vectors.gz"))


def test_no_input_is_ever_an_output(train, corpus, golden_vectors, tmp_path):
    golden_vectors.save_word2vec_format(vectors := tmp_path / "vectors")
    with pytest.raises(ValueError, match="is also an input"):
        Word2Vec(pretrained=vectors, checkpoint=vectors)
    with open(corpus) as file:
        for given in ((None, file), (Phrases()[LineSentence(corpus)], None)):
            with pytest.raises(ValueError, match="is also an input"):
                small_model(*given, checkpoint=corpus)
        assert IS_WINDOWS or "is also an input" in train("-output", f"/dev/fd/{file.fileno()}")[2]
    assert "is inside the corpus" in train("-train", tmp_path, "-output", tmp_path / "out")[2]
