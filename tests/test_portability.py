"""What differs between systems. Every test runs on all of them."""

import importlib.util
import multiprocessing
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from support import WORD2VEC, assert_same_vectors, python_command, small_model

from word2vec_fast import KeyedVectors, Word2Vec, kernels, load_vectors
from word2vec_fast.system import files, spool


def test_only_kernels_that_were_built_are_chosen(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name.endswith("_inner"))
    assert kernels.supported.__wrapped__() == ["baseline"]


def test_standard_input_and_output_carry_bytes(tmp_path):
    text = "żółw 猫 a\x1ab\r\n".encode() * 999
    flags = ["-min-count", 1, "-binary", 1, "-debug", 0, "-threads", 1, "-sample", 0]
    piped = subprocess.run(
        python_command(WORD2VEC, "-train", "/dev/stdin", "-output", "/dev/stdout", *flags),
        input=text,
        capture_output=True,
    )
    (source := tmp_path / "żółw 猫.txt").write_bytes(text)
    command = python_command(WORD2VEC, "-train", source, "-output", path := tmp_path / "猫", *flags)
    assert subprocess.check_output(command) == f"Starting training using file {source}\n".encode()
    assert piped.stdout == b"Starting training using file /dev/stdin\n" + path.read_bytes()
    distance = "from word2vec_fast.cli.neighbours import distance; distance()"
    answer = subprocess.check_output(python_command(distance, path), input="猫\r\n".encode())
    assert " żółw\t".encode() in answer and b"\r" not in answer


@pytest.mark.parametrize("name", ["é 猫.vectors", "é 猫.vectors.gz"])
def test_paths_and_their_urls(tmp_path, golden_vectors, name):
    golden_vectors.save((path := tmp_path / name).as_uri())
    for spelling in (path, path.as_uri(), path.as_posix().replace(":/", "://")):
        assert_same_vectors(load_vectors(spelling), golden_vectors)
    assert files.local_path("C://data/a.txt") and not files.local_path("s3://data/a.txt")


def test_saving_over_a_file_that_is_mapped_or_open(tmp_path, golden_vectors):
    golden_vectors.save(path := tmp_path / "vectors")
    mapped = KeyedVectors.load(path, mmap="r")
    mapped.subset(mapped.index_to_key[:3]).save(path)
    assert_same_vectors(mapped, golden_vectors)
    assert len(KeyedVectors.load(path)) == 3
    with open(path, "rb"):
        mapped.save(path)
    assert_same_vectors(KeyedVectors.load(path), golden_vectors)
    del mapped
    assert os.listdir(tmp_path) == ["vectors"]


def trained_on(model, sentences):
    model.train(sentences)
    return model


def test_a_spawned_process_trains(sentences):
    model = small_model(sentences)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        theirs = pool.submit(trained_on, model, sentences).result()
    assert_same_vectors(theirs, trained_on(model, sentences))


def test_counts_and_keys_past_32_bits(tmp_path):
    counts = {2**40 + 1: 2**35, 1: 2**33 + 1, -(2**62): 5}
    (model := Word2Vec(hs=1, sample=0)).build_vocab_from_freq(counts)
    assert model.train(np.tile(list(counts), (99, 1)), epochs=1)[0] == 297
    model.save(tmp_path / "model")
    vectors = load_vectors(tmp_path / "model")
    assert dict(zip(vectors, vectors.expandos["count"].tolist(), strict=True)) == counts


@pytest.mark.parametrize("in_memory", [8, 1 << 20])
def test_a_spool_is_read_between_writes(monkeypatch, in_memory):
    monkeypatch.setattr(spool, "SPOOL_MEMORY_BYTES", in_memory)
    stored = spool.Spool()
    for n in (9, 18, 27):
        stored.append(np.arange(n - 9, n, dtype=np.int32))
        assert stored.read(4, np.int32, 2).tolist() == [1, 2]
    assert stored.read(0, np.int32, 27).tolist() == list(range(27))
