"""Random texts through the scanner, with every access to memory checked.

The checks need kernels compiled afresh, so this file runs itself in a process of its own.
`RETALLY_FUZZ=20` runs twenty times as many cases.
"""

import os
import random
import subprocess
import sys
from contextlib import suppress

import numba
import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from retally.errors import InputError
from retally.methods.text import TermCounter, scanning

# Unspaced letters of three and four bytes, marks, and letters that grow when they are folded.
ALPHABETS = [
    "ab ",
    "a",
    "𠀀𠀁",
    "北a\u0301 ",
    "ｶﾞ\u00ad",
    "ﷺİßΣ㍿ﬃ",
    "\0\ud800\U0010ffff𐐀a",
    "กั한ᄒ",
]


def test_the_scanner_stays_within_its_buffers(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, __file__], env=checked, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def check_whole_words():
    """numba does not check the 8-byte reads and writes, so put an access to the last byte first."""
    read, write = scanning._read_word, scanning._write_word

    @numba.njit
    def checked_read(buffer, at):
        return read(buffer, at) if buffer[np.int64(at) + 7] >= 0 and at >= 0 else np.uint64(0)

    @numba.njit
    def checked_write(buffer, at, word):
        buffer[np.int64(at) + 7] = 0
        write(buffer, at, word)

    scanning._read_word, scanning._write_word = checked_read, checked_write
    with pytest.raises(IndexError):
        checked_read(np.zeros(8, np.uint8), np.uint64(1))


def documents(rng):
    alphabet = "".join(rng.sample(ALPHABETS, rng.randint(1, 2)))
    alphabet += "".join(chr(rng.randrange(sys.maxunicode + 1)) for _ in range(rng.choice([0, 9])))
    lengths = rng.choices(
        [0, 1, 2, 8, 17, 300, 70_000], [9, 9, 9, 9, 9, 9, 0.1], k=rng.randint(0, 6)
    )
    return ["".join(rng.choices(alphabet, k=length)) for length in lengths]


if __name__ == "__main__":
    check_whole_words()
    for seed in range(300 * int(os.environ.get("RETALLY_FUZZ", "1"))):
        rng = random.Random(seed)
        train, new = documents(rng), documents(rng)
        with suppress(InputError):
            counter = TermCounter()
            assert (counter.fit_transform(train) != counter.transform(train)).nnz == 0, seed
            assert counter.transform(new).shape[0] == len(new), seed
        with suppress(InputError):
            ours = TermCounter("scikit-learn").fit(train).transform([*new, ""])
            assert (ours != CountVectorizer().fit(train).transform([*new, ""])).nnz == 0, seed
