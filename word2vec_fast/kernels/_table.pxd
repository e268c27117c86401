cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)

cdef enum:
    BREAK = -1  # ends a sentence
    ABSENT = -2
    PADDING = 8  # readable bytes that must follow a word


cdef struct Slot:
    uint64_t head  # the first 8 bytes, so that short words need no second read
    uint32_t length
    int32_t entry  # index + 1; 0 in a free slot


@cython.final
cdef class Packed:
    cdef object owners
    cdef const uint8_t* text
    cdef const int64_t* offsets
    cdef Py_ssize_t size

    cdef const uint8_t* word(self, Py_ssize_t i) noexcept nogil
    cdef Py_ssize_t length(self, Py_ssize_t i) noexcept nogil


@cython.final
cdef class WordTable:
    cdef object slot_array, text_array, offset_array, count_array
    cdef Slot* slots
    cdef uint8_t* text
    cdef int64_t* offsets
    cdef int64_t* count_of
    cdef uint64_t mask
    cdef Py_ssize_t size, capacity, text_capacity

    cdef int32_t insert(self, const uint8_t* word, Py_ssize_t length) except -1 nogil
    cdef int grow(self, Py_ssize_t n_words, Py_ssize_t length) except -1
    cdef void place_all(self) noexcept nogil
    cdef void prefetch_slot(
        self, const uint8_t* text, const int64_t* offsets, Py_ssize_t i, Py_ssize_t size
    ) noexcept nogil


cdef inline uint64_t head_of(const uint8_t* word, Py_ssize_t length) noexcept nogil:
    cdef uint64_t head
    memcpy(&head, word, 8)
    return head & ~(~<uint64_t>0 << (4 * min(length, 8)) << (4 * min(length, 8)))


cdef inline uint64_t hash_of(const uint8_t* word, Py_ssize_t length) noexcept nogil:
    cdef uint64_t value = (head_of(word, length) ^ length) * 0x9E3779B97F4A7C15ULL
    cdef Py_ssize_t at
    for at in range(8, length, 8):
        value = (value ^ (value >> 29) ^ head_of(word + at, length - at)) * 0xBF58476D1CE4E5B9ULL
    value = (value ^ (value >> 32)) * 0x94D049BB133111EBULL
    return value >> 32


cdef inline Slot* slot_of(WordTable table, const uint8_t* word, Py_ssize_t length) noexcept nogil:
    """The word's slot, or the free one where it belongs."""
    cdef uint64_t head = head_of(word, length), at = hash_of(word, length)
    cdef Slot* slot
    while True:
        slot = table.slots + (at & table.mask)
        if slot.entry == 0 or (
            slot.head == head
            and slot.length == length
            and (
                length <= 8
                or memcmp(table.text + table.offsets[slot.entry - 1], word, length) == 0
            )
        ):
            return slot
        at += 1


cdef inline int32_t find_word(
    WordTable table, const uint8_t* word, Py_ssize_t length
) noexcept nogil:
    cdef int32_t entry = slot_of(table, word, length).entry
    return entry - 1 if entry else ABSENT


cdef inline int32_t add_word(
    WordTable table, const uint8_t* word, Py_ssize_t length, int64_t count
) except -1 nogil:
    cdef int32_t index = slot_of(table, word, length).entry - 1
    if index < 0:
        index = table.insert(word, length)
    table.count_of[index] += count
    return index


cdef inline const uint8_t* word_at(WordTable table, Py_ssize_t index) noexcept nogil:
    return table.text + table.offsets[index]


cdef inline Py_ssize_t length_at(WordTable table, Py_ssize_t index) noexcept nogil:
    return table.offsets[index + 1] - table.offsets[index]
