"""Small corpora and checks that many tests share."""

import contextlib
import ctypes
import os
import subprocess
import sys
import textwrap
import threading

import numpy as np
import pytest

from word2vec_fast import Word2Vec

IS_WINDOWS = sys.platform == "win32"


def posix_only(what):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {what}")


IS_WINE = IS_WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def not_in_wine(what):
    return pytest.mark.skipif(IS_WINE, reason=f"Wine cannot {what}")


SMALL = {"vector_size": 12, "min_count": 1, "epochs": 2, "workers": 1, "sample": 0}


def small_model(sentences=None, corpus_file=None, model_type=Word2Vec, **options):
    return model_type(sentences, corpus_file, **SMALL | options)


def topic_sentences(n_sentences=600, n_topics=6, words_per_topic=10, length=10, seed=0):
    """Each sentence draws on one topic. A word's first letter is its topic."""
    random = np.random.default_rng(seed)
    return [
        [f"{chr(97 + topic)}{word}" for word in random.integers(words_per_topic, size=length)]
        for topic in random.integers(n_topics, size=n_sentences)
    ]


def topic_accuracy(vectors):
    """The share of each word's five neighbours that have its topic."""
    words = [word for word in vectors if word != "</s>"]
    found = vectors.most_similar_batch(words, topn=5, among=words)
    return np.mean([a[0] == b[0] for a, near in zip(words, found, strict=True) for b, _ in near])


def assert_same_vectors(first, second):
    first, second = getattr(first, "wv", first), getattr(second, "wv", second)
    assert first.index_to_key == second.index_to_key
    np.testing.assert_array_equal(first.vectors, second.vectors)


def pipe_of(path, data):
    """A named pipe that gives `data` once."""
    if IS_WINDOWS:
        return _windows_pipe_of(data)
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[data], daemon=True).start()
    return path


def _windows_pipe_of(data):
    import _winapi
    import msvcrt

    name = rf"\\.\pipe\{os.urandom(8).hex()}-pipe"
    handle = _winapi.CreateNamedPipe(name, _winapi.PIPE_ACCESS_DUPLEX, 0, 1, 1 << 20, 0, 0, 0)

    def serve():
        with contextlib.suppress(OSError):  # the reader may have come first
            _winapi.ConnectNamedPipe(handle)
        with open(msvcrt.open_osfhandle(handle, 0), "wb") as pipe:
            pipe.write(data)
            pipe.flush()
            os.fsync(pipe.fileno())  # which waits until it has all been read

    threading.Thread(target=serve, daemon=True).start()
    return name


def python_command(code, *arguments):
    return [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]


def run_python(code, *arguments, **options):
    command = python_command(code, *arguments)
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


WORD2VEC = "import sys; from word2vec_fast.cli.word2vec import main; sys.exit(main())"
