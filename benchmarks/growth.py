"""Every public call at a usual size and at ten times that, to show any that grows too fast."""

import argparse
import copy
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness
import numpy as np

import word2vec_fast as w


def vector_jobs(n: int, folder: Path) -> dict[str, Callable[[], Any]]:
    """On n vectors, with lists of a tenth as many keys."""
    matrix = np.random.default_rng(0).standard_normal((n, 100), np.float32)
    kv = w.KeyedVectors.from_arrays(keys := [f"w{i}" for i in range(n)], matrix)
    some, path, other = keys[::10], folder / "vectors", folder / "other"
    (folder / "pairs").write_text("".join(f"{key} w1 {i % 9}\n" for i, key in enumerate(some)))
    (folder / "questions").write_text("".join(f"{key} w1 w2 w3\n" for key in keys[4:1004]))
    row = kv.vectors_for_all(keys[:20])

    def one_by_one(new_keys: Any, add: str) -> None:
        growing = w.KeyedVectors(100)
        for key in new_keys:
            getattr(growing, add)(key, matrix[0])
            assert key in growing

    def appended() -> None:
        for _ in range(n // 100):
            row.save_word2vec_format(other, write_header=False, append=True)
        other.unlink()

    jobs: dict[str, Callable[[], Any]] = {
        "from_arrays": lambda: kv.from_arrays(keys, matrix),
        "add_vector in a loop": lambda: one_by_one(some, "add_vector"),
        "the same with integers": lambda: one_by_one(range(n // 10), "add_vector"),
        "assignment in a loop": lambda: one_by_one(some, "__setitem__"),
        "add_vectors": lambda: w.KeyedVectors(100).add_vectors(keys, matrix),
        "set_vecattr in a loop": lambda: [kv.set_vecattr(key, "tag", 1) for key in some],
        "look-ups in a loop": lambda: [(kv[k], kv.similarity(k, "w1"), 7 in kv) for k in some],
        "remove": lambda: copy.deepcopy(kv).remove(some),
        "intersect": lambda: copy.deepcopy(kv).intersect(kv),
        "append=True in a loop": appended,
        "save": lambda: kv.save(path),
        "load": lambda: kv.load(path),
        "save_word2vec_format": lambda: kv.save_word2vec_format(path, other),
        "load_word2vec_format": lambda: kv.load_word2vec_format(path, other),
        "load_vectors": lambda: w.load_vectors(path),
        "most_similar": lambda: kv.most_similar(some, topn=n // 10),
        "most_similar, among": lambda: kv.most_similar("w1", among=some),
        "most_similar_batch": lambda: kv.most_similar_batch(keys[:100]),
        "most_similar_cosmul": lambda: kv.most_similar_cosmul(keys[:2], keys[2]),
        "most_similar_to_given": lambda: kv.most_similar_to_given("w1", some),
        "n_similarity": lambda: kv.n_similarity(some, some),
        "wmdistance, 10× the word pairs": lambda: kv.wmdistance(
            *np.split(np.array(keys[: 2 * int(3 * n**0.5)]), 2)
        ),
        "evaluate_word_pairs": lambda: kv.evaluate_word_pairs(folder / "pairs"),
        "evaluate_word_analogies": lambda: kv.evaluate_word_analogies(folder / "questions", n),
        "plot_words": lambda: w.plot_words(kv, keys[: n // 1000]),
    }
    for name in ("embedding_matrix", "get_mean_vector", "vectors_for_all", "doesnt_match"):
        jobs[name] = lambda name=name: getattr(kv, name)(some)
    for name in ("rank", "closer_than", "relative_cosine_similarity"):
        jobs[name] = lambda name=name: getattr(kv, name)("w1", "w2")
    for name in ("get_normed_vectors", "unit_normalize_all", "sort_by_descending_frequency"):
        jobs[name] = getattr(kv, name)
    return jobs


def model_jobs(n: int, folder: Path) -> dict[str, Callable[[], Any]]:
    """On 5 n tokens of n / 4 words."""
    ids = (n / 4) ** np.random.default_rng(0).random((n // 4, 20))
    text, path = ids.astype(int).astype(str).tolist(), folder / "model"
    options = {"min_count": 1, "epochs": 1, "workers": 1}
    model, phrases = w.Word2Vec(text, hs=1, **options), w.Phrases(text, 1, 0.1)
    subwords, counts = w.FastText(text, bucket=n, **options), w.Cooccurrence(text, min_count=1)
    return {
        "build_vocab": lambda: w.Word2Vec(hs=1, **options).build_vocab(text),
        "build_vocab, update": lambda: model.build_vocab(text, update=True),
        "train": lambda: model.train(text),
        "score": lambda: model.score(text),
        "evaluate_loss": lambda: model.evaluate_loss(text),
        "predict_output_word": lambda: model.predict_output_word(text[0], None),
        "Word2Vec.save": lambda: model.save(path),
        "Word2Vec.load": lambda: model.load(path),
        "FastText.train": lambda: subwords.train(text),
        "get_sentence_vector": lambda: subwords.wv.get_sentence_vector([f"x{s[0]}" for s in text]),
        "Phrases": lambda: w.Phrases(text, workers=1),
        "freeze": phrases.freeze,
        "find_phrases": lambda: phrases.find_phrases(text),
        "Phrases.save and load": lambda: (phrases.save(path), phrases.load(path)),
        "Cooccurrence": lambda: w.Cooccurrence(text, min_count=1),
        "factorize": lambda: counts.factorize(10),
    }


def cost(job: Callable[[], Any]) -> tuple[float, int]:
    """Processor seconds, and the peak of what it allocates."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    started = time.process_time()
    job()
    return time.process_time() - started, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=40_000)
    size = parser.parse_args().size
    warnings.simplefilter("ignore")
    harness.heading("Call", "Usual size", "Ten times", "Time grows", "Memory grows")
    for make in (vector_jobs, model_jobs):
        with tempfile.TemporaryDirectory() as folder:
            small, large = (
                {name: cost(job) for name, job in make(n, Path(folder)).items()}
                for n in (size, 10 * size)
            )
        for name in small:
            growth = (f"{b / a:.1f}×" for a, b in zip(small[name], large[name], strict=True))
            harness.row(name, *(harness.duration(c[name][0]) for c in (small, large)), *growth)


if __name__ == "__main__":
    main()
