"""From text, integers or Python sentences to ids, with -1 after each sentence."""

from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_DecodeUTF8, PyUnicode_GET_LENGTH
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from word2vec_fast.kernels._table cimport BREAK, PADDING, Packed, WordTable, add_word

import numpy as np

from word2vec_fast.kernels.checks import check_indices

cdef enum:
    RECENT_INTEGERS = 1 << 15  # looked up by their low bits, which is faster than hashing
    SHORT_WORD = 64  # bytes

cdef extern from * nogil:
    int trailing_zeros "__builtin_ctzll"(uint64_t bits)
    bint is_ascii "PyUnicode_IS_COMPACT_ASCII"(object string)


cdef inline bint is_separator(uint8_t byte) noexcept nogil:
    return byte == c" " or byte == c"\n" or byte == c"\t"


cdef inline const uint8_t* word_end(const uint8_t* at) noexcept nogil:
    """Find the next separator, eight bytes at a time."""
    cdef uint64_t eight, low
    while True:
        memcpy(&eight, at, 8)
        # The lowest set bit marks the first byte up to 0x20.
        low = (eight - 0x2121212121212121ULL) & ~eight & 0x8080808080808080ULL
        if low == 0:
            at += 8
            continue
        at += trailing_zeros(low) >> 3
        if is_separator(at[0]):
            return at
        at += 1


def split_text(bytes text not None):
    """Split at spaces, tabs and newlines. Returns (ids, the table that they index)."""
    cdef bytes padded = text + b" " * (PADDING + 1)
    cdef const uint8_t* at = padded
    cdef const uint8_t* end = at + len(text)
    cdef const uint8_t* stop
    cdef WordTable table = WordTable(min(len(text) // 32, 1 << 14))
    cdef int32_t[::1] ids = np.empty(len(text) + 1, np.int32)
    cdef Py_ssize_t n = 0
    with nogil:
        while at < end:
            while memcmp(at, b"\xef\xbb\xbf", 3) == 0:  # U+FEFF, where `cat` has joined files
                at += 3
            stop = word_end(at)
            if stop != at:
                ids[n] = add_word(table, at, stop - at, 1)
                n += 1
            ids[n] = BREAK
            n += stop[0] == c"\n"
            at = stop + 1
    return ids.base[:n].copy(), table


def split_integers(const int64_t[::1] values not None, const int64_t[::1] ends not None):
    """Like `split_text`, for integer keys. A sentence stops at each of `ends`."""
    cdef WordTable table = WordTable()
    cdef int32_t[::1] ids = np.empty(values.shape[0] + ends.shape[0], np.int32)
    cdef int64_t[:, ::1] recent = np.zeros((RECENT_INTEGERS, 2), np.int64)  # value, id + 1
    cdef Py_ssize_t i, slot, sentence = 0
    cdef uint8_t[::1] word = np.zeros(9 + PADDING, np.uint8)  # as in keys.py
    with nogil:
        for i in range(values.shape[0] + 1):
            while sentence < ends.shape[0] and ends[sentence] <= i:
                ids[i + sentence] = BREAK
                sentence += 1
            if i == values.shape[0]:
                break
            slot = values[i] & (RECENT_INTEGERS - 1)
            if recent[slot, 1] and recent[slot, 0] == values[i]:
                table.count_of[recent[slot, 1] - 1] += 1
            else:
                memcpy(&word[1], &values[i], 8)
                recent[slot, 0], recent[slot, 1] = values[i], add_word(table, &word[0], 9, 1) + 1
            ids[i + sentence] = recent[slot, 1] - 1
    return ids.base[:values.shape[0] + sentence], table


cdef inline int32_t add_key(WordTable table, key, dict index_of, pack_other) except -1:
    """Short ASCII strings are their own packed form. Other keys are packed once, via `index_of`."""
    cdef uint8_t copy[SHORT_WORD + PADDING]
    cdef Py_ssize_t length = PyUnicode_GET_LENGTH(key) if type(key) is str and is_ascii(key) else 0
    if 0 < length <= SHORT_WORD and PyUnicode_1BYTE_DATA(key)[0] != 0:
        memcpy(copy, PyUnicode_1BYTE_DATA(key), length)
        return add_word(table, copy, length, 1)
    cdef PyObject* found = PyDict_GetItemWithError(index_of, key)
    cdef int32_t index
    cdef bytes padded
    if found == NULL:
        padded = pack_key(key, pack_other) + b"\0" * PADDING
        index = add_word(table, padded, len(padded) - PADDING, 0)
        index_of[key] = index
    else:
        index = <object>found
    table.count_of[index] += 1
    return index


def split_sentences(
    sentences, Py_ssize_t n_wanted, Py_ssize_t number, as_list, as_key, pack_other
):
    """Like `split_text`, taking sentences from an iterator until there are `n_wanted` ids.

    `as_list(sentence, number)` and `as_key(token, number)` check and convert what is
    not a list, or not a str or int. `number` is the first sentence's.
    """
    cdef WordTable table = WordTable()
    cdef dict index_of = {}
    cdef list tokens
    cdef int32_t[::1] ids = np.empty(n_wanted + 1024, np.int32)
    cdef Py_ssize_t n = 0
    for sentence in sentences:
        tokens = sentence if type(sentence) is list else as_list(sentence, number)
        for token in tokens:
            if type(token) is not str and type(token) is not int:
                token = as_key(token, number)
            if n + 2 >= ids.shape[0]:
                ids = np.resize(ids.base, 2 * n)
            ids[n] = add_key(table, token, index_of, pack_other)
            n += 1
        ids[n] = BREAK
        n += 1
        number += 1
        if n >= n_wanted:
            break
    return ids.base[:n], table


def translate(const int32_t[::1] ids not None, const int32_t[::1] new_id not None):
    """Replace each id by new_id[id], dropping those that become less than -1."""
    cdef int32_t[::1] out = np.empty(ids.shape[0], np.int32)
    cdef Py_ssize_t i, n = 0
    with nogil:
        for i in range(ids.shape[0]):
            out[n] = new_id[ids[i]] if 0 <= ids[i] < new_id.shape[0] else BREAK
            n += out[n] >= BREAK
    return out.base[:n]


def expand(const int32_t[::1] ids not None, const int32_t[::1] parts not None, Py_ssize_t n_words):
    """Replace id i by sentence i of `parts`, which may be empty. Returns (ids, their counts)."""
    cdef const int64_t[::1] starts = np.flatnonzero(np.append(True, np.equal(parts, BREAK)))
    cdef Py_ssize_t i, at, n = 0
    check_indices(np.add(ids, 1), starts.shape[0])
    check_indices(np.add(parts, 1), n_words + 1)
    for i in range(ids.shape[0]):
        n += 1 if ids[i] == BREAK else starts[ids[i] + 1] - starts[ids[i]] - 1
    cdef int32_t[::1] out = np.empty(n, np.int32)
    cdef int64_t[::1] counts = np.zeros(n_words, np.int64)
    with nogil:
        n = 0
        for i in range(ids.shape[0]):
            if ids[i] == BREAK:
                out[n] = BREAK
                n += 1
                continue
            for at in range(starts[ids[i]], starts[ids[i] + 1] - 1):
                out[n] = parts[at]
                counts[parts[at]] += 1
                n += 1
    return out.base, counts.base


def cut_pieces(const int32_t[::1] ids not None, Py_ssize_t size):
    """Ends of pieces: the first sentence end after `size` ids, or twice that if there is none."""
    cdef int64_t[::1] ends = np.empty(ids.shape[0] // max(size, 1) + 1, np.int64)
    cdef Py_ssize_t at = 0, limit, n = 0
    size = max(size, 1)
    with nogil:
        while at < ids.shape[0]:
            limit = min(at + 2 * size, ids.shape[0])
            at = min(at + size, limit)
            while at < limit and ids[at - 1] != BREAK:
                at += 1
            ends[n] = at
            n += 1
    return ends.base[:n]


cdef bytes pack_key(key, pack_other):
    """A plain string in UTF-8, and anything else through `pack_other`."""
    cdef bytes word
    try:
        word = (<str>key).encode("utf-8") if type(key) is str else b"\0"
    except UnicodeEncodeError:
        word = b"\0"
    return pack_other(key) if word.startswith(b"\0") else word


def pack_keys(keys, pack_other):
    """Keys as packed words."""
    cdef list words = []
    cdef int64_t[::1] offsets = np.zeros(len(keys) + 1, np.int64)
    cdef Py_ssize_t i
    for i in range(offsets.shape[0] - 1):
        word = pack_key(keys[i], pack_other)
        words.append(word)
        offsets[i + 1] = offsets[i] + len(word)
    return np.frombuffer(b"".join(words), np.uint8), offsets.base


def unpack_keys(words, unpack_other):
    """The inverse of `pack_keys`."""
    cdef Packed source = Packed(*words)
    cdef list keys = []
    cdef const char* word
    cdef Py_ssize_t i, length
    for i in range(source.size):
        word, length = <const char*>source.word(i), source.length(i)
        if length and word[0] == 0:
            keys.append(unpack_other(word[:length]))
        else:
            keys.append(PyUnicode_DecodeUTF8(word, length, "surrogateescape"))
    return keys
