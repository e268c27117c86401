import importlib
import io
import sys
import tempfile
from pathlib import Path

import pytest
from support import topic_sentences

from word2vec_fast import KeyedVectors, kernels
from word2vec_fast.system import threads


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"gensim", "ot"} & set(item.fixturenames):
            item.add_marker("peers")


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path_factory, monkeypatch):
    """Outputs that cannot be delivered are kept there."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.getbasetemp()))


@pytest.fixture(params=["avx512", "avx2", "baseline"])
def instruction_set(request):
    if request.param not in kernels.supported():
        pytest.skip(f"this processor has no {request.param}")
    return request.param


@pytest.fixture
def inner(instruction_set):
    """Each build of the kernel."""
    return kernels.load("_inner", instruction_set)


@pytest.fixture
def many_cpus(monkeypatch):
    """Lets `workers` start more threads than the machine has CPUs."""
    monkeypatch.setattr(threads, "usable_cpus", lambda: 64)


@pytest.fixture(scope="session")
def gensim():
    return pytest.importorskip("gensim")


@pytest.fixture(scope="session")
def ot():
    return pytest.importorskip("ot")


@pytest.fixture(scope="session")
def datapath(gensim):
    return importlib.import_module("gensim.test.utils").datapath


@pytest.fixture(scope="session")
def sentences():
    return topic_sentences()


@pytest.fixture
def corpus(tmp_path, sentences):
    path = tmp_path / "corpus.txt"
    path.write_text("".join(" ".join(words) + "\n" for words in sentences))
    return path


@pytest.fixture
def file_of(tmp_path):
    def write(content, name="file.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def golden():
    return Path(__file__).parent / "golden"


@pytest.fixture
def golden_vectors(golden):
    return KeyedVectors.load_word2vec_format(golden / "vectors.bin")


@pytest.fixture
def shared_formats():
    folder = Path(__file__).parents[2] / "shared" / "formats"
    if not folder.is_dir():
        pytest.skip("finalfusion's test files are not beside the project")
    return folder


@pytest.fixture
def run(capsysbinary, monkeypatch):
    """Call a command in this process. Returns (status, stdout, stderr)."""

    def call(main, *arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main([str(argument) for argument in arguments])
        out, err = capsysbinary.readouterr()
        return status, out, err.decode()

    return call
