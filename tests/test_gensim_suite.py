"""gensim's own tests, from its installed wheel, run against our classes."""

import importlib
import re
import unittest
from types import SimpleNamespace

import pytest

import word2vec_fast as ours
from word2vec_fast.models.phrases import original_scorer

gensim = pytest.importorskip("gensim")
pytestmark = pytest.mark.peers

EXCLUDED = {
    "calls gensim's internals": [
        r"(LoadWord2VecFormatTest|TestPhraseAnalysis)\..*",
        r"(TestFromfile|UnicodeVocabTest|HashCompatibilityTest|UnpackTest)\..*",
        r"(FTHashFunctionsTest|NgramsTest)\..*",
        r".*\.test_(load_old_model|load_old_model_separates|sanity)",
        r".*\.test_(total_word_count|max_final_vocab|vocab|cython_line_sentence.*)",
    ],
    "expects gensim's pruning, which can end above max_vocab_size": [r".*\.test_prune_vocab"],
    "expects a joined token to count as the pair that spells it": [
        r"TestPhrasesModel\.test_export_phrases"
    ],
    "expects None where an old file has no total; ours is 0": [r".*\.test_load_old_models_._x"],
    "trains on a string, as if it were a sentence": [r".*\.test_persistence_backwards_compatible"],
    "expects both objectives back from fastText's format, which holds one": [
        r"SaveFacebookFormatModelTest\..*"
    ],
    "expects gensim's own use of memory": [r"TestFastTextModel\.test_estimate_memory"],
    "checks the wording of gensim's log": [r".*\.test_(.*_warning|train_hs_and_neg)"],
    "runs gensim's own script": [r"TestWord2VecScripts\..*"],
    "repeats another test, and is skipped by gensim too": [r".*\.test_method_in_bulk"],
    "expects 3CosMul to be ignored": [r".*\.test_evaluate_word_analogies"],
    "expects an error where we know the totals": [r".*\.test_train_with_explicit_param"],
    "expects an error where we read compressed files": [r".*\.test_file_should_not_be_compressed"],
    "expects an error for load() on an instance, which is harmless": [
        r".*\.test_load_on_class_error"
    ],
    "expects AttributeError for a file without a model; ours is a ValueError that says so": [
        r".*\.test_persistence_word2vec_format_combination_with_standard_persistence"
    ],
}
STAND_INS = {
    "test_keyedvectors": {
        "KeyedVectors": ours.KeyedVectors,
        "gensim": SimpleNamespace(models=ours.models, test=importlib.import_module("gensim.test")),
    },
    "test_phrases": {
        "Phrases": ours.Phrases,
        "FrozenPhrases": ours.FrozenPhrases,
        "original_scorer": original_scorer,
    },
    "test_word2vec": {"word2vec": ours, "keyedvectors": ours},
    "test_fasttext": {
        "FT_gensim": ours.FastText,
        "FastTextKeyedVectors": ours.FastTextKeyedVectors,
        "KeyedVectors": ours.KeyedVectors,
        "gensim": SimpleNamespace(models=ours.models),
    },
}


def public_cases():
    patterns = [pattern for group in EXCLUDED.values() for pattern in group]
    for name in STAND_INS:
        module = importlib.import_module(f"gensim.test.{name}")
        for suite in unittest.defaultTestLoader.loadTestsFromModule(module):
            for case in (case for case in suite if type(case).__module__ == module.__name__):
                short_name = ".".join(case.id().split(".")[-2:])
                if not any(re.fullmatch(pattern, short_name) for pattern in patterns):
                    yield pytest.param(module, case, id=short_name)


@pytest.mark.parametrize(("module", "case"), list(public_cases()))
def test_gensim_case(module, case, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # some cases leave files where they run
    for name, stand_in in STAND_INS[module.__name__.split(".")[-1]].items():
        monkeypatch.setattr(module, name, stand_in)
    # Some cases are chance checks of quality, which one thread makes repeatable.
    n_cpus = 64 if case.id().endswith(".test_parallel") else 1
    monkeypatch.setattr("word2vec_fast.system.threads.usable_cpus", lambda: n_cpus)
    case.debug()
