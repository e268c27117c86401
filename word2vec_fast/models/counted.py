"""What the count-based models share: their options, and saving and loading."""

import dataclasses
from typing import Any, ClassVar, Self, TypeVar

from word2vec_fast import storage
from word2vec_fast.formats import native, stored
from word2vec_fast.options import Options
from word2vec_fast.system import files
from word2vec_fast.vectors.keyed_vectors import KeyedVectors

SomeOptions = TypeVar("SomeOptions", bound=Options)


def options_from(arguments: dict[str, Any], kind: type[SomeOptions]) -> SomeOptions:
    names = arguments.keys() & {field.name for field in dataclasses.fields(kind)}
    return kind(**{name: arguments[name] for name in names})


class CountedModel:
    _part: ClassVar[str]  # its entry in a native file
    _options_type: ClassVar[type[Options]]
    options: Any
    wv: KeyedVectors

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}>"

    def _store(self, contents: native.Contents) -> None:
        raise NotImplementedError

    def _restore(self, contents: native.Contents) -> None:
        raise NotImplementedError

    def save(self, fname: files.Source) -> None:
        """Write one file in the native format to `fname`. `KeyedVectors.load` opens it too."""
        storage.check_whole(self.wv._rows, self.wv.vector_size)
        contents = storage.contents_of(self.wv._rows, vars(self.wv))
        contents.document[self._part] = {"options": dataclasses.asdict(self.options)}
        self._store(contents)
        native.write(fname, contents)

    @classmethod
    def load(cls, fname: files.Source, mmap: str | None = None) -> Self:
        """Read a saved model. `fname` and `mmap` are as for `KeyedVectors.load`."""
        model = cls.__new__(cls)
        with stored.opened(fname, mmap) as data, native.reading(data, (cls._part,)) as contents:
            model.options = storage.options_of(contents, cls._part, cls._options_type)
            model.wv = KeyedVectors._around(storage.inputs_of(contents))
            model._restore(contents)
        return model
