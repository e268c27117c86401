"""What editors, type checkers and `help()` see."""

import dataclasses
import inspect
import os
import re
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path

import make_api
import pytest
from support import not_in_wine, run_python

import word2vec_fast as ours
from word2vec_fast.options import Options, SubwordOptions

ROOT = Path(__file__).parents[1]
USER_SCRIPT = """
import numpy as np
from word2vec_fast import FastText, KeyedVectors, LineSentence, Phrases, Word2Vec, load_vectors
from word2vec_fast.models import Word2Vec as Same
from word2vec_fast.models.word2vec import Text8Corpus

phrases = Phrases(corpus_file="corpus.txt").freeze()
model: Same = Word2Vec(phrases[LineSentence("corpus.txt")], vector_size=50, sg=True)
model.alpha *= 0.5
model.train(Text8Corpus("text8"), epochs=model.epochs)
print(", ".join(key for key, _ in model.wv.most_similar("king", topn=3)))
print(" ".join(model.wv.index_to_key), model.wv.similarity("a", "b") + 1, model.syn1neg.shape)
print(model.wv.most_similar("king", topn=None).argmax(), model.wv["king"] @ np.ones(50))
print(FastText(np.ones((2, 2), int), min_n=2).wv.vectors_ngrams.shape)
vectors: KeyedVectors = load_vectors("vectors.bin")
print(FastText.load("model").bucket, [k.upper() for k, _ in vectors.similar_by_word("king")])

Word2Vec(vector_sise=50)  # call-arg
Word2Vec(window="5")  # arg-type
model.window = "5"  # assignment
model.trian([])  # attr-defined
model.wv.most_simlar("king")  # attr-defined
model.wv.most_similar("king").argmax()  # attr-defined
"""


def public_callables():
    for name in make_api.ORDER:
        yield name, (thing := getattr(ours, name))
        if inspect.isclass(thing):
            yield from ((f"{name}.{n}", value) for n, value in make_api.members(thing).items())


def test_the_reference_is_made_from_the_docstrings():
    listed = set(make_api.ORDER) | {"Phraser", "models"}
    assert {name for name in ours.__all__ if not (name.isupper() and "_" in name)} == listed
    pytest.importorskip("sklearn")
    assert make_api.PAGE.read_text("utf-8") == make_api.page(), "run python docs/make_api.py"


@pytest.mark.parametrize(("name", "thing"), list(public_callables()), ids=lambda value: "")
def test_every_argument_is_explicit_and_explained(name, thing):
    assert (doc := inspect.getdoc(thing)), name
    if not callable(thing):
        return
    arguments = make_api.arguments(thing)
    entries = [entry for entry in make_api.parse(thing).params if entry.args[0] == "param"]
    described = [argument for entry in entries for argument in entry.arg_name.split(", ")]
    assert set(described) <= set(arguments) and len(described) == len(set(described)), name
    inherited = make_api.arguments(thing.__base__) if inspect.isclass(thing) else {}
    for argument, parameter in arguments.items():
        assert parameter.annotation is not parameter.empty, (name, argument)
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL), name
        assert argument in [*described, *inherited] or f"`{argument}`" in doc, (name, argument)


@pytest.mark.parametrize(
    ("kind", "options"), [(ours.Word2Vec, Options), (ours.FastText, SubwordOptions)]
)
def test_signatures_attributes_and_options_agree(kind, options):
    assert (model := kind()).options == options()
    assert {field.name for field in dataclasses.fields(options)} <= set(dir(model))


GENSIM_NAMES = {
    "word2vec": ["Word2Vec", "LineSentence", "PathLineSentences", "Text8Corpus"],
    "keyedvectors": ["KeyedVectors"],
    "fasttext": [
        *("FastText", "FastTextKeyedVectors"),
        *("load_facebook_model", "load_facebook_vectors", "save_facebook_model"),
    ],
    "phrases": ["Phrases", "FrozenPhrases"],
    "callbacks": ["CallbackAny2Vec"],
}


def named_arguments(function):
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD and p.name != "self"]


@pytest.mark.parametrize(
    ("module", "name"), [(module, name) for module in GENSIM_NAMES for name in GENSIM_NAMES[module]]
)
def test_each_difference_from_gensim_is_listed(gensim, module, name, sentences):
    mine, theirs = getattr(ours, name), getattr(getattr(gensim.models, module), name)
    listed = set(re.findall(r"`(?:\w+\.)?(\w+)", (ROOT / "docs/from-gensim.md").read_text("utf-8")))
    assert named_arguments(mine) == named_arguments(theirs)
    if name in ("Word2Vec", "FastText", "Phrases"):  # for their attributes too
        options = {"bucket": 9} if name == "FastText" else {}
        mine, theirs = mine(sentences, **options), theirs(sentences, **options)
    for a, b in [(mine, theirs), *([(mine.wv, theirs.wv)] if hasattr(theirs, "wv") else [])]:
        for member in (member for member in dir(b) if not member.startswith("_")):
            if not hasattr(a, member):
                assert member in listed
            elif callable(getattr(b, member)) and member != "scoring":
                pairs = zip_longest(*(named_arguments(getattr(x, member)) for x in (a, b)))
                assert {wanted for own, wanted in pairs if wanted not in (own, None)} <= listed


def test_gensims_looser_arguments(sentences, tmp_path):
    model = ours.Word2Vec(sample=None, max_vocab_size=0, hs=1, vector_size=4)
    assert (model.sample, model.max_vocab_size, model.layer1_size) == (0, None, 4)
    model.build_vocab(sentences, sample=0.1)
    assert (model.sample, model.wv.next_index) == (0.1, 60)
    assert len(model.score(sentences, chunksize=9)) == 600 and model.estimate_memory(report={})
    model.save(tmp_path / "model", [])
    ours.Phrases(sentences, max_vocab_size=0).save(tmp_path / "phrases", pickle_protocol=4)
    kv, listed = model.wv, model.wv["a1"].tolist()
    for found in (kv.most_similar(listed), kv.most_similar([listed]), kv.similar_by_vector(listed)):
        assert found[0][0] == "a1"
    assert kv.distances(listed, ["a1"]) == pytest.approx(0, abs=1e-6)
    with pytest.warns(UserWarning, match="share no key"):
        kv.intersect(ours.KeyedVectors(4, mapfile_path=None))


def test_gensims_module_paths():
    result = run_python(
        """
        import word2vec_fast as top
        assert top.models.word2vec.LineSentence is top.LineSentence
        from word2vec_fast.models import FastText, KeyedVectors, Phrases, Word2Vec
        from word2vec_fast.models.callbacks import CallbackAny2Vec
        from word2vec_fast.models.fasttext import FastTextKeyedVectors, load_facebook_vectors
        from word2vec_fast.models.keyedvectors import KeyedVectors
        from word2vec_fast.models.phrases import ENGLISH_CONNECTOR_WORDS, FrozenPhrases, Phraser
        from word2vec_fast.models.word2vec import PathLineSentences, Text8Corpus
        assert all(getattr(top, name) is value for name, value in [*vars().items()][-12:])
        """
    )
    assert result.returncode == 0, result.stderr


def test_every_public_class_has_a_useful_repr(sentences):
    phrases = ours.Phrases(sentences)
    for thing, expected in [
        (ours.FastText(sentences, bucket=9).wv, "FastTextKeyedVectors<vector_size=100, 60 keys>"),
        (ours.Word2Vec(), "Word2Vec<vocab=0, vector_size=100, alpha=0.05>"),
        (phrases, "Phrases<660 counts, min_count=5, threshold=10.0>"),
        (phrases.freeze(), "FrozenPhrases<0 phrases, threshold=10.0>"),
        (ours.Cooccurrence(sentences), "Cooccurrence<60 words, 600 cells>"),
        (ours.Text8Corpus("text8"), "Text8Corpus('text8')"),
        (ours.IdSentences([4, 5, 6], [0, 1, 3]), "IdSentences<2 sentences, 3 tokens>"),
    ]:
        assert repr(thing) == expected


@not_in_wine("run mypy")
def test_a_type_checker_passes_ordinary_use_and_finds_mistakes(tmp_path):
    (tmp_path / "script.py").write_text(USER_SCRIPT)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "script.py"]
    environment = os.environ | {"MYPYPATH": str(ROOT)}
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment)
    found = re.findall(r"script\.py:(\d+): error: .*\[(.*)\]", result.stdout)
    lines = enumerate(USER_SCRIPT.split("\n"), 1)
    assert found == [(str(n), line.split("# ")[1]) for n, line in lines if "#" in line], (
        result.stdout
    )
