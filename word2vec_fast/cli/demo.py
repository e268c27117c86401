"""A first run that needs no download."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from word2vec_fast.models.word2vec import Word2Vec
from word2vec_fast.system import files, outputs, text

_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_EXAMPLES = ("socket", "thread", "float", "directory", "monday", "error")


def standard_library_paragraphs() -> Iterator[list[str]]:
    root = Path(sysconfig.get_path("stdlib"))
    for path in sorted(root.rglob("*.py")):
        if {"site-packages", "dist-packages", "test", "encodings"}.isdisjoint(
            path.relative_to(root).parts
        ):
            for paragraph in path.read_text("utf-8", "replace").split("\n\n"):
                yield [word.lower() for word in _WORD.findall(paragraph)]


def run(corpus: str | None, output: str, normalize: bool) -> None:
    outputs.check_writable(output, files.files_under(corpus) if corpus else [])
    print(f"Training skip-gram on {corpus or 'the source of the Python standard library'}")
    sentences, epochs = (None, 5) if corpus else (standard_library_paragraphs(), 15)
    model = Word2Vec(sentences, corpus, sg=1, epochs=epochs, progress=True, normalize=normalize)
    outputs.write_or_keep(output, lambda path: model.wv.save_word2vec_format(path, binary=True))
    print(
        f"{model.corpus_total_words:,} words, {epochs} epochs, {model.total_train_time:.1f} s. "
        f"{len(model.wv):,} vectors are in {output}\n"
    )
    common = model.wv.index_to_key[:2000]
    examples = [word for word in _EXAMPLES if word in model.wv and not corpus]
    for word in examples or common[len(common) // 12 :: len(common) // 6 + 1]:
        neighbours = ", ".join(key for key, _ in model.wv.most_similar(word, topn=6))
        print(text.printable(f"{word:>12}: {neighbours}"))
