"""Real MPI jobs on this machine."""

import os
import shutil
import subprocess
import sys

import pytest
from support import WORD2VEC, python_command, run_python, topic_accuracy

from word2vec_fast import Word2Vec, load_vectors
from word2vec_fast.cli import word2vec

MPIEXEC = shutil.which("mpiexec", path=os.path.dirname(sys.executable)) or shutil.which("mpiexec")
needs_mpi = pytest.mark.skipif(not MPIEXEC, reason="there is no mpiexec")
PRELUDE = f"""
        import os, sys, numpy as np
        sys.path.append({os.path.dirname(__file__)!r})
        from mpi4py import MPI
        from support import *
        from word2vec_fast import *
        from word2vec_fast.training import exchange
        comm, sentences = MPI.COMM_WORLD, topic_sentences()
"""


def launch(n_ranks, code, *arguments):
    command = [MPIEXEC, "-n", str(n_ranks), *python_command(code, *arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=180, input="")


@needs_mpi
@pytest.mark.parametrize(("n_ranks", "is_one_line"), [(2, False), (3, True)])
def test_the_command_has_one_machines_vocabulary(run, corpus, tmp_path, n_ranks, is_one_line):
    if is_one_line:
        corpus.write_text(corpus.read_text().replace("\n", " "))
    flags = ["-train", corpus, "-size", 12, "-sample", 0, "-window", 2, "-iter", 8, "-threads", 1]
    _, expected, _ = run(word2vec.main, *flags, "-save-vocab", tmp_path / "alone")
    outputs = ["-save-vocab", tmp_path / "together", "-output", tmp_path / "out"]
    result = launch(n_ranks, WORD2VEC, *flags, *outputs, "-distributed", 1)
    assert (result.returncode, result.stdout) == (0, expected.decode()), result.stderr
    assert (tmp_path / "together").read_bytes() == (tmp_path / "alone").read_bytes()
    assert topic_accuracy(load_vectors(tmp_path / "out")) > 0.95


@needs_mpi
def test_every_rank_ends_with_the_same_model():
    code = """
        exchange.SLAB_BYTES = 500  # many messages for a matrix, as when it is over 2 GB
        uneven, lopsided = [sentences[:100], sentences[100:]], [[], sentences]
        for shards, options in [
            (uneven, {}), (uneven, {"sg": 1, "seed": None}), (uneven, {"hs": 1, "negative": 0}),
            (lopsided, {"sg": 1, "hs": 1}), (lopsided[::-1], {"workers": 2}),
            (uneven, {"model_type": FastText, "bucket": 500}),
            ([dict(enumerate(shard)).values() for shard in uneven], {}),
        ]:
            model = small_model(shards[comm.rank], comm=comm, epochs=5, compute_loss=1, **options)
            first, second = comm.allgather(model)
            assert_same_vectors(first, second)
            assert first.loss_history == second.loss_history and model.corpus_count == 600
            assert model.wv.index_to_key == small_model(sentences).wv.index_to_key
            assert topic_accuracy(model.wv) > 0.95, options

        class Stop(CallbackAny2Vec):
            def on_epoch_end(self, model):
                if comm.rank == 1:
                    raise StopTraining

        assert small_model(sentences, comm=comm, callbacks=[Stop()]).n_epochs_trained == 1

        class Slow(CallbackAny2Vec):
            def on_epoch_end(self, model):
                model.alpha /= 2 + comm.rank

        assert_same_vectors(*comm.allgather(small_model(sentences, comm=comm, callbacks=[Slow()])))
    """
    result = launch(2, PRELUDE + code)
    assert result.returncode == 0, result.stderr


@needs_mpi
def test_an_error_on_one_rank_ends_the_job_with_its_cause():
    result = launch(2, PRELUDE + "        small_model(sentences + [[None]] * comm.rank, comm=comm)")
    assert result.returncode != 0
    assert "rank 1 failed: ValueError: sentence 600 holds None" in result.stderr


@needs_mpi
def test_ranks_that_train_differently_are_refused():
    code = "        small_model(sentences, comm=comm).train(sentences, compute_loss=comm.rank)"
    result = launch(2, PRELUDE + code)
    assert result.returncode != 0 and "the ranks have different options" in result.stderr


@needs_mpi
def test_a_killed_rank_ends_the_job_which_then_resumes(corpus, tmp_path):
    killed = """
        class Kill(CallbackAny2Vec):
            def on_epoch_begin(self, model):
                if comm.rank == 1 and model.n_epochs_trained == 2:
                    os.kill(os.getpid(), 9)

        small_model(None, sys.argv[1], comm=comm, epochs=5, callbacks=[Kill()],
                    checkpoint=sys.argv[2], checkpoint_seconds=0)
    """
    assert launch(2, PRELUDE + killed, corpus, tmp_path / "checkpoint").returncode != 0
    assert Word2Vec.load(tmp_path / "checkpoint").n_epochs_trained in (1, 2)
    resumed = """
        resumed = Word2Vec.resume(sys.argv[2], corpus_file=sys.argv[1], comm=comm)
        assert_same_vectors(resumed, small_model(None, sys.argv[1], comm=comm, epochs=5))
    """
    result = launch(2, PRELUDE + resumed, corpus, tmp_path / "checkpoint")
    assert result.returncode == 0, result.stderr


@needs_mpi
def test_a_reader_of_the_same_data_is_shared_out(corpus, tmp_path):
    code = """
        whole, mine = sys.argv[1], f"{sys.argv[1]}.{comm.rank}"
        lines = open(whole).readlines()
        for kept in (lines, lines[comm.rank :: 2]):
            with open(mine, "w") as file:
                file.writelines(kept)
            for reader in (LineSentence(whole), Text8Corpus(whole), LineSentence(mine)):
                assert small_model(reader, comm=comm).corpus_total_words == 6000
        assert small_model(LineSentence(whole, limit=7), comm=comm).corpus_total_words == 70
    """
    result = launch(2, PRELUDE + code, corpus)
    assert result.returncode == 0, result.stderr


@needs_mpi
@pytest.mark.parametrize("given", ['corpus_file="text"', 'LineSentence("text")'])
def test_different_files_under_one_name_are_refused(tmp_path, given):
    for rank in "01":
        (tmp_path / rank).mkdir()
        (tmp_path / rank / "text").write_text(f"a b {rank}\n" * 9)
    code = f"        os.chdir(f'{tmp_path}/{{comm.rank}}'); small_model({given}, comm=comm)"
    result = launch(2, PRELUDE + code)
    assert result.returncode != 0 and "do not all see the same data as text" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Open MPI binds ranks on Linux")
def test_a_rank_that_open_mpi_bound_to_one_core_takes_its_share():
    code = """
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        from word2vec_fast.system import limits
        limits.undo_default_binding()
        print(len(os.sched_getaffinity(0)))
    """
    alone = os.environ | {"OMPI_COMM_WORLD_LOCAL_RANK": "0", "OMPI_COMM_WORLD_LOCAL_SIZE": "1"}
    assert int(run_python(code, env=alone).stdout) == len(os.sched_getaffinity(0))
    chosen = alone | {"OMPI_MCA_hwloc_base_binding_policy": "core"}
    assert int(run_python(code, env=chosen).stdout) == 1


def test_without_an_mpi_library_the_error_names_the_install_command(corpus):
    pytest.importorskip("mpi4py", minversion="4.1")
    environment = os.environ | {"MPI4PY_LIBMPI": "absent.so"}
    result = run_python(WORD2VEC, "-train", corpus, "-distributed", 1, env=environment)
    assert result.returncode == 1 and "pip install mpich" in result.stderr


def test_without_mpi4py_the_error_names_the_install_command(run, corpus, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    status, _, err = run(word2vec.main, "-train", corpus, "-distributed", 1)
    assert status == 1 and "pip install 'word2vec-fast[mpi]'" in err
