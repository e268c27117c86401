"""Tables and list columns as corpora."""

import datetime
import itertools

import numpy as np
import pytest
from support import assert_same_vectors, small_model

from word2vec_fast import Phrases, Sessions
from word2vec_fast.corpus import blocks

arrow = pytest.importorskip("pyarrow")
RANDOM = np.random.default_rng(0)
N = 3000
EVENTS = {
    "user": [f"u{n}" for n in RANDOM.integers(80, size=N)],
    "shop": RANDOM.integers(2, size=N).tolist(),
    "item": [f"ítem {n}" for n in RANDOM.zipf(1.5, N) % 90],
    "time": RANDOM.integers(-300, 300, size=N).tolist(),
}


def expected(events=EVENTS, by=("user",), order="time", gap=None):
    rows = [dict(zip(events, row, strict=True)) for row in zip(*events.values(), strict=True)]
    seen = list(dict.fromkeys(tuple(row[name] for name in by) for row in rows))
    rows.sort(key=lambda row: (seen.index(tuple(row[n] for n in by)), row[order] if order else 0))
    sessions = [[rows[0]["item"]]]
    for before, row in itertools.pairwise(rows):
        is_late = gap is not None and row[order] - before[order] > gap
        if is_late or any(before[name] != row[name] for name in by):
            sessions.append([])
        sessions[-1].append(row["item"])
    return sessions


def tables(kind, folder):
    table = arrow.table(EVENTS | {"unused": [None] * N})
    if kind.startswith("pandas"):
        frame = pytest.importorskip("pandas").DataFrame(EVENTS | {"unused": [object()] * N})
        return frame.astype({"item": "category", "user": "category"}) if "cat" in kind else frame
    if kind.startswith("polars"):
        polars = pytest.importorskip("polars")
        frame = polars.concat([polars.DataFrame(EVENTS)[s] for s in (slice(99), slice(99, N))])
        frame = frame.cast({"item": polars.Categorical}) if "cat" in kind else frame
        return frame.lazy() if "lazy" in kind else frame
    if kind == "duckdb":
        return pytest.importorskip("duckdb").from_arrow(table)
    if kind == "chunks of categories":
        parts = [table.slice(start, 700) for start in range(0, N, 700)]
        return arrow.concat_tables(p.set_column(2, "item", p[2].dictionary_encode()) for p in parts)
    if kind.startswith("parquet"):
        pytest.importorskip("pyarrow.parquet").write_table(table, folder / "é.parquet", 500)
        return folder if "folder" in kind else folder / "é.parquet"
    return table.to_reader(100)


FRAMES = ["pandas", "pandas categories", "polars", "polars categories", "polars lazy", "duckdb"]


@pytest.mark.parametrize(
    "kind", [*FRAMES, "stream", "chunks of categories", "parquet", "parquet folder"]
)
def test_every_kind_of_table_gives_the_same_sessions(kind, tmp_path):
    sessions = Sessions(tables(kind, tmp_path), by="user", item="item", order="time")
    assert list(sessions) == expected() and repr(sessions) == "Sessions<80 sessions, 3000 events>"
    with pytest.raises(ValueError, match="no column 'usr'; try 'user'"):
        Sessions(tables(kind, tmp_path), by="usr", item="item")


@pytest.mark.parametrize("kind", [*FRAMES, "stream", "chunks of categories"])
def test_a_bare_table_is_refused(kind, tmp_path):
    for use in (small_model, Phrases, Phrases().find_phrases):
        with pytest.raises(TypeError, match="pass Sessions"):
            use(tables(kind, tmp_path))


@pytest.mark.parametrize(
    "options",
    [
        {"order": None},
        {"by": ["user", "shop"]},
        {"by": ["shop"]},
        {"gap": 0},
        {"gap": 20},
        {"gap": 20.5},
    ],
    ids=str,
)
def test_grouping(options, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_TOKENS", 101)
    monkeypatch.setattr("word2vec_fast.corpus.tables._THREAD_EVENTS", 200)
    options = {"by": ["user"], "order": "time"} | options
    sessions = Sessions(arrow.table(EVENTS), item="item", **options)
    assert list(sessions) == expected(**options)
    assert_same_vectors(small_model(sessions), small_model(expected(**options)))


@pytest.mark.parametrize(
    ("scale", "shift", "kind", "gap"),
    [
        (1, 0, arrow.timestamp("s", "UTC"), datetime.timedelta(seconds=20)),
        (10**15, 0, arrow.timestamp("ns"), np.timedelta64(20 * 10**6, "s")),
        (1, 0, arrow.date32(), datetime.timedelta(days=20)),
        (2**54, 0, arrow.int64(), 20 * 2**54),
        (2**54, 2**63, arrow.uint64(), 20 * 2**54),
        (1, 2**60, arrow.decimal128(20), 20),
        (1, 0, arrow.dictionary(arrow.int32(), arrow.int64()), 20),
        (0.25, 0, arrow.float32(), 5),
    ],
)
def test_times_of_every_type(scale, shift, kind, gap):
    times = arrow.array([time * scale + shift for time in EVENTS["time"]], kind)
    table = arrow.table(EVENTS | {"time": times})
    assert list(Sessions(table, "user", "item", "time", gap)) == expected(gap=20)


@pytest.mark.parametrize(
    ("ids", "kind"),
    [([2**64 - 1, 2**63, 0], "uint64"), ([-(2**63), 2**63 - 1, 2**53 + 1], "int64")],
)
def test_any_64_bit_ids(ids, kind):
    table = arrow.table(
        {"user": arrow.array([*ids[:2], ids[0]], kind), "item": arrow.array(ids, kind)}
    )
    assert list(sessions := Sessions(table, "user", "item")) == [ids[::2], ids[1:2]]
    assert set(small_model(sessions).wv) == set(ids)


@pytest.mark.parametrize(
    ("changes", "options", "error", "message"),
    [
        ({"user": [1, None]}, {}, ValueError, "'user' has 1 null"),
        ({"item": ["a", None]}, {}, ValueError, "'item' has 1 null"),
        ({"item": [1.0, np.nan]}, {}, ValueError, "'item' has 1 null"),
        ({"time": [None, 1]}, {}, ValueError, "'time' has 1 null"),
        ({"item": [1.0, 2.0**60]}, {}, ValueError, "too large to be exact"),
        ({"user": np.float32([1, 2**24])}, {}, ValueError, "too large to be exact"),
        ({"item": [[1], [2]]}, {}, TypeError, "'item' holds list"),
        ({"item": [datetime.date.min] * 2}, {}, TypeError, "'item'.*cannot be a key"),
        ({"time": ["9", "10"]}, {}, TypeError, "parse it first"),
        ({"time": [datetime.date.min] * 2}, {"gap": 3}, TypeError, "must be a timedelta"),
        ({}, {"gap": datetime.timedelta(1)}, TypeError, "in their unit"),
        ({}, {"gap": -1}, ValueError, "negative"),
        ({}, {"gap": 1, "order": None}, ValueError, "needs an order"),
    ],
)
def test_bad_tables(changes, options, error, message):
    table = arrow.table({"user": [1, 1], "item": [5, 6], "time": [1, 2]} | changes)
    with pytest.raises(error, match=message):
        Sessions(table, "user", "item", **{"order": "time"} | options)


def test_an_empty_table_and_unused_categories():
    with pytest.raises(RuntimeError, match="empty"):
        small_model(Sessions(arrow.table(EVENTS).slice(0, 0), "user", "item", "time", 1))
    items = arrow.DictionaryArray.from_arrays([2, 0], ["a", "unsold", "c"])
    sessions = Sessions(arrow.table({"user": [1, 1], "item": items}), "user", "item")
    assert list(small_model(sessions, min_count=0).wv) == ["c", "a"]


@pytest.mark.parametrize("kind", ["array", "chunks", "polars", "pandas"])
@pytest.mark.parametrize("as_key", [str, len])
def test_a_list_column_is_a_corpus(kind, as_key, monkeypatch):
    lists = [[as_key(item) for item in session] for session in [[], *expected(), []]]
    wanted, column = small_model(lists), arrow.array([lists[1], *lists])[1:]
    if kind == "chunks":
        column = arrow.chunked_array([column[:7], column[7:]])
    elif kind == "polars":
        column = pytest.importorskip("polars").Series("lists", lists)
    elif kind == "pandas":
        column = column.to_pandas(types_mapper=pytest.importorskip("pandas").ArrowDtype)
    monkeypatch.setattr("word2vec_fast.corpus.sources.sentence_blocks", None)
    assert_same_vectors(model := small_model(column), wanted)
    assert model.corpus_count == len(lists)


@pytest.mark.parametrize(
    ("values", "message"), [([["a"], None], "null"), ([["a", None]], "null"), (["a b"], "split it")]
)
def test_bad_list_columns(values, message):
    with pytest.raises((TypeError, ValueError), match=message):
        small_model(arrow.array(values))


def test_arrow_lists_are_lists_of_keys():
    lists = [["new", "york", "tea"], [], ["tea", "milk"]] * 20
    column, phrases = arrow.array(lists), Phrases(lists, min_count=1, threshold=0.01)
    assert list(phrases[column]) == list(phrases[lists]) != lists
    assert phrases.find_phrases(column) == phrases.find_phrases(lists)
    vectors = small_model(lists, sample=0).wv
    assert vectors.subset(column[2], skip_unknown=True).index_to_key == ["tea", "milk"]
    assert (
        vectors.get_mean_vector(arrow.array(lists[0])) == vectors.get_mean_vector(lists[0])
    ).all()
