"""`KeyedVectors`: the store and its queries, joined to files and test sets."""

import json
import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from word2vec_fast import keys as key_format
from word2vec_fast.formats import native, questions, word2vec_reader, word2vec_writer, word_counts
from word2vec_fast.keys import Key
from word2vec_fast.options import checked_integer
from word2vec_fast.system import files
from word2vec_fast.system.text import Decoding
from word2vec_fast.vectors import evaluation
from word2vec_fast.vectors.queries import VectorQueries
from word2vec_fast.vectors.store import falling_order

_MULTIPLIES = {
    "most_similar": False,
    "3CosAdd": False,
    "most_similar_cosmul": True,
    "3CosMul": True,
}


class KeyedVectors(VectorQueries):
    """Vectors by key. It needs no model, and works the same for trained and loaded vectors."""

    kind = "words"  # as stored
    _kinds: "dict[str, type[KeyedVectors]]" = {}  # noqa: RUF012

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KeyedVectors._kinds.setdefault(cls.kind, cls)

    @classmethod
    def from_arrays(
        cls, keys: Iterable[Key], vectors: np.ndarray, counts: np.ndarray | None = None
    ) -> Self:
        """Wrap a matrix without copying it. The keys must be distinct.

        Without counts, falling numbers stand in for them, as in gensim.
        """
        keys = list(keys)
        if vectors.ndim != 2 or len(vectors) != len(keys):
            raise ValueError(
                f"{len(keys)} keys need a matrix with as many rows, not {vectors.shape}"
            )
        result = cls(vectors.shape[1])
        result._set_rows(keys, vectors if vectors.dtype.kind == "f" else vectors.astype(np.float32))
        if len(result.key_to_index) < len(keys):
            raise ValueError("the keys must be distinct")
        result.expandos["count"] = np.arange(len(keys), 0, -1) if counts is None else counts
        return result

    def with_text_keys(self) -> "KeyedVectors":
        """These vectors with every key as a string, for words typed on a command line."""
        if set(map(type, self.index_to_key)) <= {str}:
            return self
        return KeyedVectors.from_arrays(map(str, self.index_to_key), self.vectors)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """New vectors for just these keys, leaving out the unknown ones."""
        known = self if allow_inference else self.key_to_index
        chosen = [key for key in dict.fromkeys(keys) if key in known]
        result = KeyedVectors.from_arrays(chosen, self.embedding_matrix(chosen))
        if copy_vecattrs:
            rows = np.array([self.get_index(key, -1) for key in chosen], np.int64)
            result.expandos = {n: np.where(rows < 0, 0, a[rows]) for n, a in self.expandos.items()}
        return result

    @classmethod
    def load_word2vec_format(
        cls,
        fname: files.Source,
        fvocab: files.Source | None = None,
        binary: bool | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool | None = None,
    ) -> Self:
        """Read word2vec text or binary, fastText `.vec` or GloVe, compressed or not.

        The format is recognised. `limit` reads the first rows only, and `fvocab` names
        a file of counts.
        """
        decoding = Decoding(encoding, unicode_errors)
        limit = None if limit is None else checked_integer("limit", limit, 0)
        if np.dtype(datatype).kind != "f":
            raise TypeError(f"datatype must be a floating-point type, not {datatype}")
        count_of = None if fvocab is None else word_counts.read(fvocab, decoding)
        keys, matrix = word2vec_reader.read(
            fname, binary, no_header, decoding, limit or None, datatype
        )
        counts = None if count_of is None else np.array([count_of.get(key, 0) for key in keys], int)
        if counts is not None and keys and not counts.any():
            raise ValueError(f"{files.name_of(fvocab)} has a count for none of the keys")
        return cls.from_arrays(keys, matrix, counts)

    def save_word2vec_format(
        self,
        fname: files.FilePath,
        fvocab: files.FilePath | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str | None = "count",
    ) -> None:
        """Write the C tool's format, by falling `sort_attr`. Values are float32, and exact."""
        self._check_rows()
        keys, order = self.index_to_key, None
        values = self.expandos.get(sort_attr or "")
        if values is not None and (values[1:] > values[:-1]).any():
            order = falling_order(values)
            keys, values = [keys[row] for row in order], values[order]
        if fvocab is not None:
            if values is None:
                raise ValueError(f"fvocab needs the attribute {sort_attr!r}, which is not set")
            files.check_writable(fvocab, other_files=[fname])
        keys = [f"{prefix}{key}" for key in keys] if prefix else keys
        n_rows = (total_vec or len(self)) if write_header else None
        style: word2vec_writer.Style = "binary" if binary else "text"
        word2vec_writer.write(fname, keys, self.vectors, style, n_rows, order, append)
        if fvocab is not None and values is not None:
            word_counts.write(fvocab, keys, values, append)

    def _check_rows(self) -> None:
        if np.shape(self.vectors) != (len(self), self.vector_size):
            raise ValueError(
                f"vectors has shape {np.shape(self.vectors)}, but there are {len(self)} keys "
                f"and vector_size is {self.vector_size}"
            )
        if self.index_to_key[-1:] == [None]:
            raise ValueError("some rows reserved by count= have no key yet")
        for name in [name for name, column in self.expandos.items() if len(column) != len(self)]:
            warnings.warn(
                f"the attribute {name!r} no longer fits the keys, and is dropped", stacklevel=3
            )
            del self.expandos[name]

    def intersect_word2vec_format(
        self,
        fname: files.Source,
        lockf: float = 0.0,
        binary: bool | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
    ) -> None:
        """`intersect` with the vectors of a file."""
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        self.intersect(other, lockf)

    def intersect(self, other: "KeyedVectors", lockf: float = 0.0) -> None:
        """Take `other`'s vectors for shared keys, and scale their later updates by `lockf`."""
        if other.vector_size != self.vector_size:
            raise ValueError(
                f"the pretrained vectors have {other.vector_size} dimensions, not "
                f"{self.vector_size}; pass vector_size={other.vector_size}"
            )
        # Text formats turn integer keys into strings.
        names = [key if key in other.key_to_index else str(key) for key in self.index_to_key]
        rows = [row for row, name in enumerate(names) if name in other]
        if not rows:
            raise ValueError("the pretrained vectors share no key with the vocabulary")
        self._make_writable()
        self.vectors[rows] = other.embedding_matrix([names[row] for row in rows])
        self.vectors_lockf = np.resize(self.vectors_lockf, len(self)).astype(np.float32)
        self.vectors_lockf[rows] = lockf

    def save(self, fname_or_handle: files.Source, **pickle_options: Any) -> None:
        """Write one native file. gensim's options for its pickles are accepted and unused."""
        contents = native.Contents({}, {})
        self._store(contents)
        native.write(fname_or_handle, contents)

    @classmethod
    def load(cls, fname: files.Source, mmap: str | None = None) -> "KeyedVectors":
        """Read the vectors of a native file. `mmap="r"` shares them between processes."""
        with native.reading(fname, ("vectors",), mmap) as contents:
            return cls._restore(contents)

    def _store(self, contents: native.Contents) -> None:
        self._check_rows()
        contents.document["vectors"] = {"kind": self.kind}
        contents.put_words("keys", key_format.pack(self.index_to_key))
        contents.arrays.update(vectors=self.vectors, vectors_lockf=np.asarray(self.vectors_lockf))
        for name, column in self.expandos.items():
            if column.dtype.kind in "biuf":
                contents.arrays[f"attribute.{name}"] = column
            else:
                encoded = json.dumps(column.tolist()).encode()
                contents.arrays[f"json_attribute.{name}"] = np.frombuffer(encoded, np.uint8)

    @classmethod
    def _restore(cls, contents: native.Contents) -> "KeyedVectors":
        kind = contents.document["vectors"]["kind"]
        keys = key_format.unpack(contents.words("keys"))
        matrix = contents.array("vectors", (len(keys), contents.arrays["vectors"].shape[1]), "fiu")
        result = (cls if kind == cls.kind else cls._kinds[kind]).from_arrays(keys, matrix)
        result.vectors_lockf = np.array(contents.arrays["vectors_lockf"], np.float32)
        result.expandos = {}
        for entry, array in contents.arrays.items():
            group, _, name = entry.partition(".")
            if group == "attribute":
                result.expandos[name] = np.array(
                    contents.array(entry, (len(keys), *array.shape[1:]), "biuf")
                )
            elif group == "json_attribute":
                result.expandos[name] = np.fromiter(json.loads(array.tobytes()), object, len(keys))
        result._restore_extras(contents)
        return result

    def _restore_extras(self, contents: native.Contents) -> None:
        pass

    def evaluate_word_analogies(
        self,
        analogies: files.Source,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str = "utf-8",
    ) -> tuple[float, list[dict[str, Any]]]:
        """The share of right answers, and each section's "correct" and "incorrect" questions.

        Questions with unknown words are skipped, or with `dummy4unknown` are wrong.
        `similarity_function` is "3CosAdd" ("most_similar") or "3CosMul" ("most_similar_cosmul").
        """
        if similarity_function not in _MULTIPLIES:
            raise ValueError(f"similarity_function must be one of {', '.join(_MULTIPLIES)}")
        sections = questions.read_analogies(analogies, Decoding(encoding))
        if not any(section.questions for section in sections):
            raise ValueError(f"{files.name_of(analogies)} holds no question")
        fold = str.upper if case_insensitive else str
        graded = evaluation.grade_analogies(
            self, sections, restrict_vocab, fold, _MULTIPLIES[similarity_function]
        )
        wrong = (False, None) if dummy4unknown else (False,)
        names = [section.name for section in sections] + ["Total accuracy"]
        everything = [answer for answers in graded for answer in answers]
        results: list[dict[str, Any]] = [
            {
                "section": name,
                "correct": [question for question, verdict in answers if verdict],
                "incorrect": [question for question, verdict in answers if verdict in wrong],
            }
            for name, answers in zip(names, [*graded, everything], strict=True)
        ]
        n_correct, n_incorrect = len(results[-1]["correct"]), len(results[-1]["incorrect"])
        return n_correct / max(n_correct + n_incorrect, 1), results

    def evaluate_word_pairs(
        self,
        pairs: files.Source,
        delimiter: str | None = None,
        encoding: str = "utf-8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """(Pearson, Spearman, percentage of pairs with an unknown word) against human scores."""
        scored = questions.read_word_pairs(pairs, delimiter, Decoding(encoding))
        fold = str.upper if case_insensitive else str
        return evaluation.correlate_word_pairs(self, scored, restrict_vocab, fold, dummy4unknown)
