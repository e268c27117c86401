"""A hash table that counts byte strings without a Python object for each."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

import numpy as np

cdef enum:
    MAX_WORDS = 2_000_000_000  # indices are 32-bit
    AHEAD = 12  # words between a prefetch and its use


@cython.final
cdef class Packed:
    """A checked, padded copy of packed words: word i is text[offsets[i]:offsets[i + 1]]."""

    def __cinit__(self, const uint8_t[::1] text not None, offsets):
        offsets = np.array(offsets, np.int64)
        if not len(offsets) or np.diff(offsets, prepend=0, append=len(text)).min() < 0 or (
            offsets.min() < 0
        ):
            raise ValueError("the word offsets are damaged")
        cdef const uint8_t[::1] padded = np.concatenate([text, np.zeros(PADDING, np.uint8)])
        cdef const int64_t[::1] bounds = offsets
        self.owners = padded, bounds
        self.text, self.offsets, self.size = &padded[0], &bounds[0], len(offsets) - 1

    cdef const uint8_t* word(self, Py_ssize_t i) noexcept nogil:
        return self.text + self.offsets[i]

    cdef Py_ssize_t length(self, Py_ssize_t i) noexcept nogil:
        return self.offsets[i + 1] - self.offsets[i]


@cython.final
cdef class WordTable:
    """Distinct byte strings with counts, indexed by first appearance. Not for two writers."""

    def __cinit__(self, Py_ssize_t n_expected=0):
        """Growing takes the GIL, which a thread may wait long for."""
        self.text_array = np.zeros(0, np.uint8)
        self.offset_array = np.zeros(1, np.int64)
        self.count_array = np.zeros(0, np.int64)
        self.grow(n_expected, 8 * n_expected)

    cdef int grow(self, Py_ssize_t n_words, Py_ssize_t length) except -1:
        """Make room for more words, of this length together."""
        cdef uint8_t[::1] text
        cdef int64_t[::1] offsets, counts, slots
        cdef Py_ssize_t used = self.offset_array[self.size], capacity
        if self.size >= MAX_WORDS:
            raise OverflowError("over two billion distinct words; set max_vocab_size")
        if used + length + PADDING > self.text_capacity:
            text = self.text_array = enlarged(self.text_array, used, 2 * (used + length) + 4096)
            self.text, self.text_capacity = &text[0], text.shape[0]
        capacity = max(self.capacity, 5 * 64)  # at most 5/8 of the slots are taken
        while capacity < self.size + n_words:
            capacity *= 2
        if capacity > self.capacity:
            slots = np.zeros(capacity // 5 * 8 * 2, np.int64)
            offsets = enlarged(self.offset_array, self.size + 1, capacity + 1)
            counts = enlarged(self.count_array, self.size, capacity)
            self.slot_array, self.offset_array, self.count_array = (
                slots, offsets.base, counts.base
            )
            self.slots, self.offsets, self.count_of = <Slot*>&slots[0], &offsets[0], &counts[0]
            self.capacity, self.mask = capacity, slots.shape[0] // 2 - 1
            with nogil:
                self.place_all()
        return 0

    cdef void place_all(self) noexcept nogil:
        cdef Py_ssize_t i, length
        for i in range(self.size):
            self.prefetch_slot(self.text, self.offsets, i + AHEAD, self.size)
            length = length_at(self, i)
            slot_of(self, word_at(self, i), length)[0] = Slot(
                head_of(word_at(self, i), length), length, i + 1
            )

    cdef void prefetch_slot(
        self, const uint8_t* text, const int64_t* offsets, Py_ssize_t i, Py_ssize_t size
    ) noexcept nogil:
        if i < size:
            prefetch(
                self.slots + (hash_of(text + offsets[i], offsets[i + 1] - offsets[i]) & self.mask)
            )

    cdef int32_t insert(self, const uint8_t* word, Py_ssize_t length) except -1 nogil:
        cdef int64_t used = self.offsets[self.size]
        if self.size == self.capacity or used + length + PADDING > self.text_capacity:
            with gil:
                self.grow(1, length)
        slot_of(self, word, length)[0] = Slot(head_of(word, length), length, self.size + 1)
        memcpy(self.text + used, word, length)
        self.size += 1
        self.offsets[self.size] = used + length
        return self.size - 1

    def __len__(self):
        return self.size

    def __reduce__(self):
        return table_of, (self.words, self.counts)

    @property
    def counts(self):
        return self.count_array[:self.size]

    @property
    def words(self):
        return self.text_array[:self.offsets[self.size]], self.offset_array[:self.size + 1]

    def count(self, bytes word not None):
        padded = word + bytes(PADDING)
        cdef int32_t index = find_word(self, padded, len(word))
        return self.count_of[index] if index >= 0 else 0

    def update(self, words, const int64_t[::1] counts not None):
        """Add packed words with their counts."""
        cdef Packed source = Packed(*words)
        cdef uint64_t[::1] homes = np.zeros(16, np.uint64)
        cdef Py_ssize_t i, ahead, entry
        if counts.shape[0] != source.size:
            raise ValueError("the counts do not match the words")
        if np.min(counts, initial=0) < 0 or np.sum(counts, dtype=np.float64) > 2.0**62:
            raise ValueError("the counts are out of range")
        with nogil:
            for i in range(source.size):
                # A known word costs three dependent reads: its slot, its offset and its text.
                ahead = min(i + 15, source.size - 1)
                homes[i & 15] = hash_of(source.word(ahead), source.length(ahead))
                prefetch(self.slots + (homes[i & 15] & self.mask))
                entry = max(self.slots[homes[(i - 7) & 15] & self.mask].entry - 1, 0)
                prefetch(self.offsets + entry)
                prefetch(self.count_of + entry)
                entry = max(self.slots[homes[(i - 11) & 15] & self.mask].entry - 1, 0)
                prefetch(word_at(self, entry))
                add_word(self, source.word(i), source.length(i), counts[i])

    def find(self, words):
        """The index of each packed word, or a number below -1."""
        cdef Packed source = Packed(*words)
        cdef int32_t[::1] found = np.empty(source.size, np.int32)
        cdef Py_ssize_t i
        with nogil:
            for i in range(source.size):
                self.prefetch_slot(source.text, source.offsets, i + AHEAD, source.size)
                found[i] = find_word(self, source.word(i), source.length(i))
        return found.base


cdef enlarged(array, Py_ssize_t used, Py_ssize_t size):
    larger = np.zeros(size, array.dtype)
    larger[:used] = array[:used]
    return larger


def table_of(words, counts=None):
    """A new table of packed words."""
    table = WordTable(len(words[1]))
    table.update(words, np.zeros(len(words[1]) - 1, np.int64) if counts is None else counts)
    return table


def select(words, indices):
    """Some of the packed words, packed."""
    cdef Packed source = Packed(*words)
    cdef const int64_t[::1] chosen = np.array(indices, np.int64)
    cdef int64_t[::1] offsets = np.zeros(chosen.shape[0] + 1, np.int64)
    cdef Py_ssize_t i
    for i in range(chosen.shape[0]):
        if not 0 <= chosen[i] < source.size:
            raise IndexError("no such word")
        offsets[i + 1] = offsets[i] + source.length(chosen[i])
    cdef uint8_t[::1] text = np.empty(offsets[chosen.shape[0]] + 1, np.uint8)
    for i in range(chosen.shape[0]):
        memcpy(&text[offsets[i]], source.word(chosen[i]), source.length(chosen[i]))
    return text.base[:offsets[chosen.shape[0]]], offsets.base
