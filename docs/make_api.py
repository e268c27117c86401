"""Writes api.md from the docstrings: `python docs/make_api.py`."""

import inspect
import pkgutil
from pathlib import Path

import docstring_parser

PAGE = Path(__file__).with_name("api.md")
ORDER = [
    *("Word2Vec", "FastText", "CallbackAny2Vec", "StopTraining"),
    *("KeyedVectors", "FastTextKeyedVectors", "NeighbourTable"),
    *("load_vectors", "load_facebook_vectors"),
    *("load_facebook_model", "save_facebook_model", "from_gensim", "to_gensim"),
    *("LineSentence", "PathLineSentences", "Text8Corpus", "IdSentences", "Sessions"),
    *("Phrases", "FrozenPhrases", "simple_preprocess", "Cooccurrence", "GloVe", "LDA"),
    *("plot_words", "plot_loss", "patch_gensim"),
]
INTRODUCTION = """# API reference

<!-- Made from the docstrings by make_api.py. -->

Every name here imports from `word2vec_fast`, as do `Phraser` (which is `FrozenPhrases`),
`ENGLISH_CONNECTOR_WORDS` and the `RULE_` constants. `help()` on a method explains each of its
arguments. Any path may be a `str` or a `pathlib.Path`, may end in `.gz`, `.bz2`, `.xz` or `.zst`,
and may be a URL that `smart_open` supports."""


def parse(thing):
    return docstring_parser.parse(inspect.getdoc(thing) or "", docstring_parser.Style.NUMPYDOC)


def members(owner):
    """Public methods and properties, less those of another public class that it inherits."""
    found = {}
    for base in owner.__mro__[:-1]:
        if base is not owner and (base.__name__ in ORDER or "word2vec_fast" not in base.__module__):
            break
        found |= {name: getattr(owner, name) for name in vars(base) if not name.startswith("_")}
    return {name: value for name, value in found.items() if not isinstance(value, int | str)}


def arguments(function):
    """By name; none for a class that takes any."""
    is_plain = inspect.isclass(function) and not inspect.isfunction(function.__init__)
    found = {} if is_plain else inspect.signature(function).parameters
    return {name: parameter for name, parameter in found.items() if name != "self"}


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows] if rows else []
    return "\n".join(f"| {' | '.join(' '.join(cell.split()) for cell in row)} |" for row in lines)


def spelt(parameter):
    has_default = parameter.default is not parameter.empty
    return f"{parameter.name}={parameter.default!r}" if has_default else parameter.name


def section(name):
    thing = pkgutil.resolve_name(f"word2vec_fast.{name}")
    doc, known = parse(thing), arguments(thing)
    described = {"param": [], "attribute": []}
    for entry in doc.params:
        names = [spelt(known[n]) if n in known else n for n in entry.arg_name.split(", ")]
        described[entry.args[0]].append([", ".join(f"`{n}`" for n in names), entry.description])
    methods = []
    for member, value in members(thing).items() if inspect.isclass(thing) else ():
        summary = parse(value).short_description
        if callable(value):
            methods.append([f"`{member}({', '.join(arguments(value))})`", summary])
        elif not summary.startswith("The option"):
            described["attribute"].append([f"`{member}`", summary])
    return [
        *(f"## {name}", doc.short_description, doc.long_description),
        table(["Argument", "Meaning"], described["param"]),
        table(["Attribute", "Holds"], described["attribute"]),
        table(["Method", "Does"], methods),
    ]


def page():
    names = [*ORDER, "sklearn.Word2VecVectorizer"]
    parts = [INTRODUCTION, *(part for name in names for part in section(name))]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
