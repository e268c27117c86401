"""What gensim's `Phrases` and `FrozenPhrases` hold, as plain data."""

import math
from typing import Any, NamedTuple

from word2vec_fast.formats import pickles
from word2vec_fast.formats.stored import Lacking
from word2vec_fast.interop.gensim_state import Fields

SCORERS = {"original_scorer": "default", "npmi_scorer": "npmi"}


class PhraseData(NamedTuple):
    settings: dict[str, Any]
    counts: dict[str, int] | None  # None if it was frozen
    scores: dict[str, float]
    n_words: int


def _text(word: Any) -> str:
    word = pickles.value(word)
    return word.decode("utf-8", "surrogateescape") if isinstance(word, bytes) else str.__str__(word)


def _scoring(found: Any) -> Any:
    whole = found.name if pickles.name_of(found) else getattr(found, "__module__", "")
    if whole.startswith("gensim."):
        found = SCORERS.get(pickles.name_of(found) or found.__name__, found)
    if pickles.name_of(found) or (isinstance(found, str) and found not in SCORERS.values()):
        raise Lacking(
            f"uses the unknown scorer {whole or found!r:.100}, and no code is run from a file; "
            "load it with gensim, and pass the result to from_gensim"
        )
    return found


def phrases_of(top: Fields) -> PhraseData:
    if not (top.has("delimiter") and top.has("vocab", "phrasegrams")):
        raise Lacking(f"holds a {top.type_name or 'pickle'}, and no phrases")
    settings = {name: top.get(name) for name in ("threshold", "min_count", "max_vocab_size")}
    settings["min_count"] = math.ceil(settings["min_count"])
    settings["max_vocab_size"] = int(min(settings["max_vocab_size"] or 0, 1 << 62))
    delimiter = settings["delimiter"] = _text(top.get("delimiter"))
    settings["connector_words"] = list(map(_text, top.get("connector_words", ())))
    settings["scoring"] = _scoring(top.get("scoring", "default"))
    counts, scores = top.get("vocab"), {}
    if counts is not None and not {str, int} >= {*map(type, counts), *map(type, counts.values())}:
        counts = {_text(word): int(pickles.value(count)) for word, count in counts.items()}
    for phrase, score in top.get("phrasegrams", {}).items():  # gensim 3 has tuples for both
        name = delimiter.join(map(_text, phrase if isinstance(phrase, tuple) else [phrase]))
        scores[name] = float(pickles.value(score[1] if isinstance(score, tuple) else score))
    return PhraseData(settings, counts, scores, int(top.get("corpus_word_count", 0)))
