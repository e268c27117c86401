"""Counting adjacent words, and joining those that make phrases."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memchr, memcmp, memcpy

from word2vec_fast.kernels._table cimport (
    BREAK, PADDING, Packed, WordTable, add_word, find_word, length_at, word_at,
)

import numpy as np


cdef Py_ssize_t text_length(const int32_t[::1] ids, Packed words) except -1:
    """The bytes of all the tokens. Checks the ids."""
    cdef Py_ssize_t i, total = 0
    for i in range(ids.shape[0]):
        if not BREAK <= ids[i] < words.size:
            raise ValueError("an id is out of range")
        if ids[i] != BREAK:
            total += words.length(ids[i])
    return total


cdef inline uint8_t* append(uint8_t* out, const void* data, Py_ssize_t length) noexcept nogil:
    memcpy(out, data, length)
    return out + length


cdef inline Py_ssize_t glue_words(
    uint8_t* phrase, Packed source, const int32_t* ids, Py_ssize_t n, const char* glue,
    Py_ssize_t n_glue,
) noexcept nogil:
    """Returns the length of the phrase."""
    cdef uint8_t* out = phrase
    cdef Py_ssize_t i
    for i in range(n):
        out = append(append(out, source.word(ids[i]), source.length(ids[i])), glue, n_glue)
    return out - n_glue - phrase


def count_pairs(
    const int32_t[::1] ids not None, words, const uint8_t[::1] is_connector not None,
    bytes delimiter not None,
):
    """Count each word joined to the next, through any connectors between them."""
    cdef Packed source = Packed(*words)
    cdef const char* glue = delimiter
    cdef Py_ssize_t i, n, start = -1, n_glue = len(delimiter)
    cdef uint8_t[::1] phrase = np.empty(
        text_length(ids, source) + n_glue * ids.shape[0] + PADDING, np.uint8
    )
    cdef WordTable table = WordTable()
    if is_connector.shape[0] != source.size:
        raise ValueError("the connectors do not match the words")
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] == BREAK:
                start = -1
            elif not is_connector[ids[i]]:
                if start >= 0:
                    n = glue_words(&phrase[0], source, &ids[start], i + 1 - start, glue, n_glue)
                    add_word(table, &phrase[0], n, 1)
                start = i
    return table


def find_ends(WordTable table not None, uint8_t glue, int64_t min_count):
    """Rows of (entry, its first word, its last word), for each pair whose words are counted."""
    cdef int64_t[:, ::1] found = np.empty((table.size, 3), np.int64)
    cdef const uint8_t* text
    cdef const uint8_t* cut
    cdef Py_ssize_t entry, length, start, n = 0
    with nogil:
        for entry in range(table.size):
            if table.count_of[entry] < min_count:
                continue
            text, length = word_at(table, entry), length_at(table, entry)
            cut, start = <const uint8_t*>memchr(text, glue, length), length
            if cut == NULL:
                continue
            while text[start - 1] != glue:
                start -= 1
            found[n, 0], found[n, 1] = entry, find_word(table, text, cut - text)
            found[n, 2] = find_word(table, text + start, length - start)
            n += found[n, 1] >= 0 and found[n, 2] >= 0
    return found.base[:n]


def find_splits(
    WordTable table not None, WordTable words not None, WordTable connectors not None,
    bytes delimiter not None,
):
    """Every way to read an entry as a word, connectors and a word: rows of (entry, a, b)."""
    cdef const char* glue = delimiter
    cdef const uint8_t* text
    cdef Py_ssize_t entry, length, cut, start, stop, n_glue = len(delimiter)
    cdef Py_ssize_t longest_connector = np.diff(connectors.words[1]).max(initial=0)
    cdef int32_t a, b
    cdef list found = [], starts
    for entry in range(table.size):
        text, length = word_at(table, entry), length_at(table, entry)
        for cut in range(1, length - n_glue):
            if memcmp(text + cut, glue, n_glue):
                continue
            a = find_word(words, text, cut)
            starts = [cut + n_glue] if a >= 0 else []
            for start in starts:  # grows as connectors are passed
                b = find_word(words, text + start, length - start)
                if b >= 0:
                    found += entry, a, b
                for stop in range(start + 1, min(start + longest_connector + 1, length - n_glue)):
                    if (
                        memcmp(text + stop, glue, n_glue) == 0
                        and find_word(connectors, text + start, stop - start) >= 0
                        and stop + n_glue not in starts
                    ):
                        starts.append(stop + n_glue)
    return np.array(found, np.int64).reshape(-1, 3)


def join_tokens(
    sentence, frozenset connectors not None, str delimiter not None, dict scores not None,
    double threshold, dict split_scores not None, dict found,
):
    """Join phrases from left to right. They are also put in `found`, unless that is None."""
    cdef list out = []
    cdef Py_ssize_t start = -1  # the word in `out` that may begin a phrase
    for word in sentence:
        out.append(word)
        if connectors and word in connectors:
            continue
        if start >= 0:
            phrase = delimiter.join(out[start:])
            score = scores.get(phrase)
            if score is not None and split_scores:
                score = split_scores.get((phrase, out[start], word), score)
            if score is not None and score > threshold:
                out[start:] = [phrase]
                start = -1
                if found is not None:
                    found[phrase] = score
                continue
        start = len(out) - 1
    return out


def join_ids(
    const int32_t[::1] ids not None, words, const uint8_t[::1] is_connector not None,
    bytes delimiter not None, WordTable phrases not None, WordTable refused not None,
):
    """`join_tokens` for a block. Returns (ids, their table, how many of `ids` are settled).

    `refused` holds a phrase and then its first and last word's lengths, for the splits of
    `phrases` that are not joined.
    """
    cdef Packed source = Packed(*words)
    cdef const char* glue = delimiter
    cdef Py_ssize_t i, k, length, done = 0, start = -1, n = 0, n_glue = len(delimiter)
    cdef uint8_t[::1] phrase = np.empty(
        text_length(ids, source) + n_glue * ids.shape[0] + 16 + PADDING, np.uint8
    )
    cdef int32_t[::1] out = np.empty(ids.shape[0], np.int32)
    cdef int32_t[::1] new_id = np.full(source.size, -1, np.int32)
    cdef int64_t ends[2]
    cdef WordTable table = WordTable()
    if is_connector.shape[0] != source.size:
        raise ValueError("the connectors do not match the words")
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] != BREAK and start >= 0:
                if is_connector[ids[i]]:
                    continue
                length = glue_words(&phrase[0], source, &ids[start], i + 1 - start, glue, n_glue)
                if find_word(phrases, &phrase[0], length) >= 0:
                    ends[0], ends[1] = source.length(ids[start]), source.length(ids[i])
                    append(&phrase[length], ends, 16)
                    if find_word(refused, &phrase[0], length + 16) < 0:
                        out[n] = add_word(table, &phrase[0], length, 1)
                        n, done, start = n + 1, i + 1, -1
                        continue
            start = -1 if ids[i] == BREAK or is_connector[ids[i]] else i
            for k in range(done, i + (start < 0)):
                out[n] = BREAK
                if ids[k] != BREAK:
                    if new_id[ids[k]] < 0:
                        length = source.length(ids[k])
                        new_id[ids[k]] = add_word(table, source.word(ids[k]), length, 0)
                    out[n] = new_id[ids[k]]
                    table.count_of[out[n]] += 1
                n += 1
            done = i + (start < 0)
    return out.base[:n], table, done


def join_text(const int32_t[::1] ids not None, words, WordTable pairs not None, bytes previous):
    """Write a block as word2phrase does, joining the "a b" in `pairs`.

    `previous` is the word before the block, if it may still begin a pair. Returns the
    text and the same for the next block.
    """
    cdef Packed source = Packed(*words)
    cdef Py_ssize_t i, n_previous = len(previous)
    cdef uint8_t[::1] text = np.empty(
        n_previous + text_length(ids, source) + ids.shape[0] + PADDING, np.uint8
    )
    cdef uint8_t* out = append(&text[0], <const char*>previous, n_previous)
    cdef uint8_t* first = &text[0] if n_previous else NULL
    cdef uint8_t* gap
    with nogil:
        for i in range(ids.shape[0]):
            gap = out
            if ids[i] == BREAK:
                gap[0], out, first = c"\n", gap + 1, NULL
                continue
            gap[0] = c" "
            out = append(gap + 1, source.word(ids[i]), source.length(ids[i]))
            if first != NULL and find_word(pairs, first, out - first) >= 0:
                gap[0], first = c"_", NULL
            else:
                first = gap + 1
    return text.base[n_previous:out - &text[0]].data, first[:out - first] if first else b""
