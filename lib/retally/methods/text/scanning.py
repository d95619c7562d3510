"""The compiled loops of counting: cut text into tokens, number them, and tally them by row.

They avoid branches that depend on the text, since a word's end cannot be predicted, and index
with unsigned numbers, which spares numba its test for negative ones.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint64
from numba.extending import intrinsic
from numpy.typing import NDArray

from retally.methods.compiling import kernel

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
Ids = NDArray[np.uint32]
Offsets = NDArray[np.int64]

# The layout of an entry in the table of characters; `spelling` explains and fills it.
LENGTH_SHIFT, FLAG_SHIFT = 48, 56
SEPARATOR, LETTER, JOINS, UNSPACED, KNOWN = 0, 1, 2, 4, 8
# Whole 8-byte words are read and written, so each byte buffer has this much room after its end.
PADDING = 24
SPACE = ord(" ")
# For a token of n bytes, the masks that keep its share of the first and the second word.
_MASKS = np.array(
    [[(1 << 8 * min(n, 8)) - 1, (1 << 8 * max(n - 8, 0)) - 1] for n in range(17)], dtype=np.uint64
)
_ODD, _OTHER_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_ONE, _BYTE = np.uint64(1), np.uint64(255)


def _word_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(64).as_pointer())


@intrinsic
def _read_word(_: Any, buffer: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_word_pointer(context, builder, signature, arguments), align=1)

    return types.uint64(buffer, types.uint64), emit


@intrinsic
def _write_word(_: Any, buffer: Any, at: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _word_pointer(context, builder, signature, arguments), align=1)

    return types.void(buffer, types.uint64, types.uint64), emit


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.uint64(types.uint64), emit


@kernel
def cut(points: Ids, lengths: Offsets, table: Words) -> tuple[Bytes, Offsets, Offsets, bool]:
    """Spell out the tokens of some documents, whose code points stand end to end.

    Token `i` is `letters[bounds[i]:bounds[i + 1]]`, and document `d` ends before token
    `ends[d]`. The last value is false if the table lacks a character.
    """
    # At worst each character of four bytes is written thrice: alone, and in two pairs.
    letters = np.empty(12 * len(points) + PADDING, np.uint8)
    bounds = np.empty(2 * len(points) + 2, np.int64)
    ends = np.empty(len(lengths), np.int64)
    bounds[0] = 0
    size, n, first, known = uint64(0), _ONE, uint64(0), uint64(KNOWN)
    for document in range(len(lengths)):
        in_word = unspaced_before = uint64(0)
        for i in range(first, first + uint64(lengths[document])):
            entry = table[points[i]]
            flags, length = entry >> uint64(FLAG_SHIFT), (entry >> uint64(LENGTH_SHIFT)) & _BYTE
            known &= flags
            bounds[n] = size
            if (flags & uint64(UNSPACED)) | unspaced_before:
                if flags & uint64(UNSPACED):
                    n += in_word
                    if unspaced_before:
                        _write_word(letters, size, unspaced_before)
                        size += (unspaced_before >> uint64(LENGTH_SHIFT)) & _BYTE
                        _write_word(letters, size, entry)
                        size += length
                        bounds[n] = size
                        n += _ONE
                    _write_word(letters, size, entry)
                    size += length
                    bounds[n] = size
                    n += _ONE
                    in_word, unspaced_before = uint64(0), entry
                    continue
                if flags & uint64(LETTER) or not flags & uint64(JOINS):
                    unspaced_before = uint64(0)
            # A letter starts a word; a mark only goes on with one; anything else ends it.
            stays = ((in_word & (flags // uint64(JOINS))) | flags) & uint64(LETTER)
            n += in_word & ~stays
            in_word = stays
            _write_word(letters, size, entry)
            size += length * in_word
        first += uint64(lengths[document])
        bounds[n] = size
        n += in_word
        ends[document] = n - _ONE
    return letters, bounds[:n], ends, known != 0


@kernel
def split(spaced: Bytes) -> tuple[Bytes, Offsets]:
    """Terms with a space after each, in the form that `cut` gives tokens."""
    letters, bounds = np.empty(len(spaced) + PADDING, np.uint8), np.empty(len(spaced) + 1, np.int64)
    bounds[0] = 0
    size, n = uint64(0), _ONE
    for byte in spaced:
        letters[size], bounds[n] = byte, size
        size += uint64(byte != SPACE)
        n += uint64(byte == SPACE)
    return letters, bounds[:n]


@kernel
def number(
    letters: Bytes,
    bounds: Offsets,
    slots: Ids,
    keys: Words,
    pool: Bytes,
    n_terms: int,
    used: int,
    enter: bool,
) -> tuple[Ids, int, int]:
    """Give each token the number of its term, from a hash table. `enter` adds new terms; else 0.

    `slots` holds term numbers. A row of `keys` is a term's first two words, its length, and its
    place in `pool`, which holds every term in full with a space after it. Tokens are compared
    byte for byte, so a clash of hashes costs time and never merges two terms.
    """
    ids = np.empty(len(bounds) - 1, np.uint32)
    last_slot = uint64(len(slots) - 1)
    for token in range(uint64(len(ids))):
        start = bounds[token]
        length = bounds[token + _ONE] - start
        short = uint64(min(length, 16))
        head = _read_word(letters, start) & _MASKS[short, 0]
        neck = _read_word(letters, start + 8) & _MASKS[short, 1]
        mixed = head * _ODD + neck * _OTHER_ODD
        # The rest of a long token is read backwards in whole words, which need no mask.
        rest = length
        while rest > 16:
            rest -= 8
            mixed = (mixed ^ (mixed >> uint64(29))) * _ODD + _read_word(letters, start + rest)
        slot = (((mixed ^ (mixed >> uint64(32))) * _OTHER_ODD) >> uint64(32)) & last_slot
        while True:
            term = uint64(slots[slot])
            if (keys[term, 0] ^ head) | (keys[term, 1] ^ neck) | (
                keys[term, 2] ^ uint64(length)
            ) == 0:
                stored, rest = np.int64(keys[term, 3]) - 8, length
                while rest > 16 and (
                    _read_word(letters, start + rest - 8) == _read_word(pool, stored + rest)
                ):
                    rest -= 8
                if rest <= 16:
                    break
            elif term == 0:
                if not enter:
                    break
                n_terms += 1
                term = slots[slot] = uint64(n_terms)
                keys[term, 0], keys[term, 1], keys[term, 2], keys[term, 3] = (
                    head,
                    neck,
                    length,
                    used,
                )
                for skipped in range(0, length, 8):
                    _write_word(pool, used + skipped, _read_word(letters, start + skipped))
                pool[used + length] = SPACE
                used += length + 1
                break
            slot = (slot + _ONE) & last_slot
        ids[token] = term
    return ids, n_terms, used


@kernel
def tally(
    ids: Ids,
    ends: Offsets,
    column_of: Ids,
    width: int,
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: Offsets,
) -> None:
    """Write each document's counts into CSR arrays. Tokens of column `width` are dropped.

    `marks` has a bit for each column that the document uses, and `groups` a bit for each word
    of `marks`. Reading the bits in order sorts the row, and clears them for the next.
    """
    counts, marks = np.zeros(width + 1, np.uint32), np.zeros(width // 64 + 1, np.uint64)
    groups = np.zeros(len(marks) // 64 + 1, np.uint64)
    dropped, six, low = uint64(width), uint64(6), uint64(63)
    at, first = uint64(0), uint64(0)
    for document in range(len(ends)):
        for token in range(first, uint64(ends[document])):
            column = uint64(column_of[ids[token]])
            counts[column] += 1
            word = column >> six
            marks[word] |= _ONE << (column & low)
            groups[word >> six] |= _ONE << (word & low)
        first = uint64(ends[document])
        for group in range(uint64(len(groups))):
            words = groups[group]
            groups[group] = 0
            while words:
                word = (group << six) + _lowest_bit(words)
                bits = marks[word]
                column = (word << six) + _lowest_bit(bits)
                bits &= bits - _ONE
                marks[word] = bits
                words &= words - uint64(bits == 0)
                indices[at], data[at] = column, counts[column]
                counts[column] = 0
                at += uint64(column != dropped)
        indptr[document + 1] = at
