"""Rows of the word2vec text and binary formats, to and from matrices."""

from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport INFINITY, NAN, fabs, frexp, isfinite, pow, rint, signbit
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdio cimport snprintf
from libc.string cimport memchr, memcpy

import numpy as np


cdef extern from "Python.h" nogil:
    int strncasecmp "PyOS_mystrnicmp"(const char* first, const char* second, Py_ssize_t length)

cdef enum:
    N_POWERS = 64
    SPACED_KEY_BYTES = 1000  # of a binary row's key, after its first space
    LONGEST_NUMBER = 48  # "%f" of the largest float, with a sign and a space

cdef double POWERS[N_POWERS]
POWERS[:] = [float(f"1e{exponent}") for exponent in range(N_POWERS)]


cdef inline double scaled(double value, int64_t exponent) noexcept nogil:
    """value * 10 ** exponent, with one rounding for ordinary exponents."""
    if -N_POWERS < exponent <= 0:
        return value / POWERS[-exponent]
    if 0 < exponent < N_POWERS:
        return value * POWERS[exponent]
    return value * pow(10, exponent) if value else 0


cdef inline bint is_blank(char byte) noexcept nogil:
    return byte == c" " or byte == c"\t"


cdef inline bint is_digit(char byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline const char* parse_number(const char* at, double* value) noexcept nogil:
    """Returns the end of the number, or NULL. A newline follows somewhere."""
    cdef bint is_negative = at[0] == c"-", has_negative_power
    cdef uint64_t digits = 0, full = 100_000_000_000_000_000
    cdef int64_t exponent = 0, power = 0
    at += is_negative | (at[0] == c"+")
    if not (is_digit(at[0]) or (at[0] == c"." and is_digit(at[1]))):
        if strncasecmp(at, "nan", 3) == 0:
            value[0] = NAN
        elif strncasecmp(at, "inf", 3) == 0:
            value[0] = -INFINITY if is_negative else INFINITY
        else:
            return NULL
        return at + 3
    while is_digit(at[0]):
        if digits < full:
            digits = 10 * digits + (at[0] - c"0")
        else:
            exponent += 1
        at += 1
    if at[0] == c".":
        at += 1
        while is_digit(at[0]):
            if digits < full:
                digits = 10 * digits + (at[0] - c"0")
                exponent -= 1
            at += 1
    if at[0] == c"e" or at[0] == c"E":
        has_negative_power = at[1] == c"-"
        at += 1 + (has_negative_power or at[1] == c"+")
        if not is_digit(at[0]):
            return NULL
        while is_digit(at[0]):
            power = min(10 * power + (at[0] - c"0"), <int64_t>1_000_000_000)
            at += 1
        exponent += -power if has_negative_power else power
    value[0] = scaled(<int64_t>digits, exponent) * (1 - 2 * is_negative)
    return at


cdef bint parse_numbers(const char* at, float* row, Py_ssize_t size) noexcept nogil:
    """Whether the rest of the line is exactly `size` numbers, each after a blank."""
    cdef Py_ssize_t i
    cdef double value
    for i in range(size):
        if not is_blank(at[0]):
            return False
        while is_blank(at[0]):
            at += 1
        at = parse_number(at, &value)
        if at == NULL:
            return False
        row[i] = value
    while is_blank(at[0]):
        at += 1
    return at[0] == c"\n"


cdef parse_doubles(const char* text, const int64_t[:, ::1] spans, Py_ssize_t size):
    """The checked numbers after each key again, to their last digit."""
    cdef double[:, ::1] matrix = np.empty((spans.shape[0], size))
    cdef char* at
    cdef Py_ssize_t i, k
    for i in range(spans.shape[0]):
        at = <char*>text + spans[i, 1]
        for k in range(size):
            while is_blank(at[0]):
                at += 1
            matrix[i, k] = PyOS_string_to_double(at, &at, NULL)
    return matrix.base


cdef const char* before_last_fields(const char* start, const char* at, Py_ssize_t n) noexcept nogil:
    while True:
        while at > start and is_blank((at - 1)[0]):
            at -= 1
        if n == 0 or at == start:
            return at
        while at > start and not is_blank((at - 1)[0]):
            at -= 1
        n -= 1


def parse_text(bytes text not None, Py_ssize_t size, bint wide=False):
    """Returns (keys, matrix, lines read, the first bad line or None). Blank lines are skipped.

    The last `size` fields of a line are its numbers, and all before the blank that precedes them
    is its key. The matrix is float64 if `wide`, or else float32.
    """
    if size < 1 or not text.endswith(b"\n"):
        raise ValueError("expected whole lines")
    cdef const char* base = text
    cdef const char* at = base
    cdef const char* end = base + len(text)
    cdef const char* line_end
    cdef const char* key_end
    cdef Py_ssize_t i, n = 0, n_lines = 0, capacity = len(text) // (2 * size) + 1
    cdef float[:, ::1] rows = np.empty((capacity, size), np.float32)
    cdef int64_t[:, ::1] spans = np.empty((capacity, 2), np.int64)
    with nogil:
        while at < end:
            line_end = <const char*>memchr(at, c"\n", end - at)
            key_end = at
            while is_blank(key_end[0]):
                key_end += 1
            if key_end < line_end:
                while key_end < line_end and not is_blank(key_end[0]):
                    key_end += 1
                if not parse_numbers(key_end, &rows[n, 0], size):
                    key_end = before_last_fields(at, line_end, size)
                    if not parse_numbers(key_end, &rows[n, 0], size):
                        break
                while is_blank(key_end[1]):
                    key_end += 1
                spans[n, 0], spans[n, 1] = at - base, key_end - base
                n += 1
            at = line_end + 1
            n_lines += 1
    keys = [base[spans[i, 0]:spans[i, 1]] for i in range(n)]
    matrix = parse_doubles(base, spans[:n], size) if wide else rows.base[:n]
    return keys, matrix, n_lines, at[:line_end - at] if at < end else None


cdef bint looks_like_weights(const char* at, Py_ssize_t size) noexcept:
    """Floats that are read from the wrong byte have any exponent."""
    cdef float value
    cdef Py_ssize_t i
    for i in range(min(size, 16)):
        memcpy(&value, at + 4 * i, 4)
        if not (value == 0 or 1e-12 < fabs(value) < 1e6):
            return False
    return True


cdef const char* end_of_key(const char* space, const char* end, Py_ssize_t size) noexcept:
    """The first space, unless only a later one has weights after it: gensim writes any key."""
    cdef const char* at = space + 1
    if size < 4 or looks_like_weights(at, size):
        return space
    while at < space + SPACED_KEY_BYTES and end - at > 4 * size and <uint8_t>at[0] >= c" ":
        if at[0] == c" " and looks_like_weights(at + 1, size):
            return at
        at += 1
    return space


def parse_binary(bytes data not None, Py_ssize_t size, bint is_last=True):
    """Returns (keys, matrix, the bytes left). Until `is_last`, those may hold whole rows."""
    if size < 1:
        raise ValueError("expected a positive size")
    cdef const char* at = data
    cdef const char* end = at + len(data)
    cdef const char* space
    cdef float[:, ::1] matrix = np.empty((len(data) // (4 * size), size), np.float32)
    cdef list keys = []
    while True:
        while at < end and at[0] == c"\n":
            at += 1
        space = <const char*>memchr(at, c" ", end - at)
        if space == NULL or end - space <= 4 * size + (0 if is_last else SPACED_KEY_BYTES):
            return keys, matrix.base[:len(keys)], at[:end - at]
        space = end_of_key(space, end, size)
        memcpy(&matrix[len(keys), 0], space + 1, 4 * size)
        keys.append(at[:space - at])
        at = space + 1 + 4 * size


cdef inline char* write_digits(char* out, uint64_t digits, int n_decimals) noexcept nogil:
    """digits / 10 ** n_decimals, with at least one digit before the point."""
    cdef int i, n_digits = n_decimals + 1
    while <double><int64_t>digits >= POWERS[n_digits]:
        n_digits += 1
    cdef char* end = out + n_digits + (n_decimals > 0)
    out = end
    for i in range(n_digits):
        if i == n_decimals and i:
            out -= 1
            out[0] = c"."
        out -= 1
        out[0] = c"0" + digits % 10
        digits //= 10
    return end


cdef inline char* write_shortest(char* out, float value) noexcept nogil:
    """The fewest digits that read back as this positive value."""
    cdef int binary_exponent, n_decimals
    cdef double digits
    cdef uint64_t whole
    frexp(value, &binary_exponent)
    # Start from 6 or 7 significant digits: any shorter form shows as trailing zeros.
    n_decimals = 5 - ((binary_exponent * 1233) >> 12)
    while True:
        digits = rint(scaled(value, n_decimals))
        if <float>scaled(digits, -n_decimals) == value:
            break
        n_decimals += 1
    whole = <int64_t>digits
    while whole % 10 == 0 and whole and n_decimals > 1:
        whole //= 10
        n_decimals -= 1
    if 0 < n_decimals < 16:
        return write_digits(out, whole, n_decimals)
    out = write_digits(out, whole, 0)
    return out + snprintf(out, 8, "e%d", -n_decimals)


cdef inline char* write_number(char* out, float value, bint six_decimals) noexcept nogil:
    out[0] = c"-"
    out += signbit(value) != 0
    value = fabs(value)
    if not isfinite(value):
        return out + snprintf(out, 4, "%s", b"inf" if value > 0 else b"nan")
    if not six_decimals:
        return write_shortest(out, value)
    if value < 1e9:  # the product is exact, so this rounds as printf does
        return write_digits(out, <int64_t>rint(<double>value * 1e6), 6)
    return out + snprintf(out, LONGEST_NUMBER, "%.0f.000000", <double>value)


def format_rows(list keys not None, const float[:, ::1] matrix not None, str style):
    """The bytes of rows in the style "binary", "text", or "c-text" (the C tool's `%f `)."""
    cdef bint is_binary = style == "binary", is_c_text = style == "c-text"
    cdef Py_ssize_t i, k, size = matrix.shape[1]
    if len(keys) != matrix.shape[0] or size == 0:
        raise ValueError("the keys do not match the matrix")
    cdef bytes joined = b"".join(keys)
    cdef const char* key = joined
    cdef int64_t[::1] lengths = np.array([len(<bytes?>word) for word in keys], np.int64)
    cdef Py_ssize_t row_bytes = size * (4 if is_binary else LONGEST_NUMBER) + 2
    cdef uint8_t[::1] buffer = np.empty(len(joined) + len(keys) * row_bytes + 8, np.uint8)
    cdef char* out = <char*>&buffer[0]
    with nogil:
        for i in range(matrix.shape[0]):
            memcpy(out, key, lengths[i])
            key += lengths[i]
            out += lengths[i]
            out[0] = c" "
            out += 1
            if is_binary:
                memcpy(out, &matrix[i, 0], 4 * size)
                out += 4 * size
            else:
                for k in range(size):
                    out = write_number(out, matrix[i, k], is_c_text)
                    out[0] = c" "
                    out += 1
                out -= not is_c_text
            out[0] = c"\n"
            out += 1
    return buffer.base[:out - <char*>&buffer[0]].data
