"""Fuzz one parser with atheris: `python tests/fuzz.py TARGET FOLDER -max_total_time=600`.

docs/development.md explains the build that it needs.
"""

import contextlib
import importlib.util
import io
import sys
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["word2vec_fast"]):
    from word2vec_fast import (
        FrozenPhrases,
        KeyedVectors,
        LineSentence,
        Phrases,
        Word2Vec,
        load_facebook_vectors,
    )
    from word2vec_fast.formats import questions, word_counts
    from word2vec_fast.system import text

HERE = Path(__file__).parent


def corpus(data):
    text.BLOCK_BYTES = 1 + 7 * (data[0] if data else 0)
    reader = LineSentence(io.BytesIO(data), 5, unicode_errors="surrogateescape")
    Phrases(reader, min_count=1, threshold=0.1, connector_words=["a"], workers=1).freeze()
    list(LineSentence(io.BytesIO(data)))


def vectors(data):
    loaded = KeyedVectors.load_word2vec_format(io.BytesIO(data), unicode_errors="replace")
    loaded.most_similar(loaded.index_to_key[:1])


def native(data):
    for kind in (Phrases, FrozenPhrases):
        with contextlib.suppress(ValueError, ImportError):
            kind.load(io.BytesIO(data))[["red", "fox"]]
    model = Word2Vec.load(io.BytesIO(data))
    model.train([["red", "fox", "runs"]], epochs=1)


def test_set(data):
    reader = questions.read_word_pairs
    (questions.read_analogies if questions.is_analogy_set(io.BytesIO(data)) else reader)(
        io.BytesIO(data)
    )


def fasttext(data):
    load_facebook_vectors(io.BytesIO(data), "latin-1" if len(data) % 2 else "utf-8")["fox"]


def gensim(data):
    for load in (Phrases.load, KeyedVectors.load):
        with contextlib.suppress(ValueError, FileNotFoundError):
            load(io.BytesIO(data))
    with contextlib.suppress(FileNotFoundError):
        model = Word2Vec.load(io.BytesIO(data))
        model.train([model.wv.index_to_key[:5]], epochs=1)


GENSIM_SEEDS = (
    "old_w2v_models/w2v_0.12.0.mdl",
    "old_w2v_models/w2v_3.4.0.mdl",
    "phrases-3.6.0.model",
)
GENSIM_DATA = Path(importlib.util.find_spec("gensim").origin).parent / "test" / "test_data"
TARGETS = {
    "gensim": (
        gensim,
        [GENSIM_DATA / name for name in (*GENSIM_SEEDS, "compatible-hash-true.model")],
    ),
    "questions": (test_set, ["golden/compute-accuracy.stdin", "golden/vocab.txt"]),
    "fasttext": (fasttext, [GENSIM_DATA / "toy-model.bin"]),
    "corpus": (corpus, ["golden/compute-accuracy.stdin", "golden/distance.stdin"]),
    "vocabulary": (lambda data: word_counts.read(io.BytesIO(data)), ["golden/vocab.txt"]),
    "text": (vectors, ["golden/vectors.txt"]),
    "binary": (vectors, ["golden/vectors.bin"]),
    "native": (native, [f"stored/{path.name}" for path in (HERE / "stored").iterdir()]),
}


def main():
    (target, seeds), folder = TARGETS[sys.argv.pop(1)], Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        (folder / Path(seed).name).write_bytes((HERE / seed).read_bytes())
    warnings.simplefilter("ignore")

    @atheris.instrument_func
    def one_input(data):
        with contextlib.suppress(
            ValueError, EOFError, RuntimeError, FloatingPointError, MemoryError
        ):
            target(data)

    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
