"""Small corpora and checks that many tests share."""

import os
import subprocess
import sys
import textwrap
import threading

import numpy as np

from word2vec_fast import Word2Vec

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
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[data], daemon=True).start()
    return path


def python_command(code, *arguments):
    return [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]


def run_python(code, *arguments, **options):
    command = python_command(code, *arguments)
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


WORD2VEC = "import sys; from word2vec_fast.cli.word2vec import main; sys.exit(main())"
