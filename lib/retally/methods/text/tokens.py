"""Documents read once into numbered tokens, from which any vocabulary's counts follow."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix

from retally.methods.text import scanning
from retally.methods.text.scanning import Bytes, Ids, Offsets
from retally.methods.text.spelling import Spelling
from retally.methods.text.vocabulary import TermTable, Vocabulary

# Small enough for a batch's buffers to stay in the processor's cache.
_BATCH_CHARACTERS = 1 << 16


@dataclass(frozen=True)
class Tokens:
    """The tokens of some documents, in order."""

    terms: str
    """The term of token number 1, 2, ..., each with a space after it. A term may recur."""
    ids: Ids
    """The number of each token."""
    ends: Offsets
    """Where each document ends in `ids`."""

    @classmethod
    def of(cls, documents: Iterable[str], spelling: Spelling) -> Self:
        """Read the documents."""
        texts = as_texts(documents)
        lengths, ends = _lengths(texts), np.empty(len(texts), np.int64)
        # One growing block goes back to the system when it is freed; many small ones would not.
        table, ids = TermTable(), array("I")
        for batch in _batches(lengths):
            letters, bounds, ends_in_batch = _cut(texts[batch], lengths[batch], spelling)
            ends[batch] = len(ids) + ends_in_batch
            ids.frombytes(table.add(letters, bounds).tobytes())
        return cls(spelling.finish(table.terms()), np.frombuffer(ids, np.uint32), ends)

    def __len__(self) -> int:
        """The number of documents."""
        return len(self.ends)

    def count(self, vocabulary: Vocabulary) -> csr_matrix:
        """How often each document holds each term of the vocabulary."""
        width, most = len(vocabulary), len(self.ids) + 1
        index_type = np.int32 if most < 2**31 else np.int64
        indptr = np.zeros(len(self) + 1, index_type)
        indices, data = np.empty(most, index_type), np.empty(most, np.int64)
        column_of = np.append(np.uint32(width), vocabulary.columns(self.terms))
        scanning.tally(self.ids, self.ends, column_of, width, indptr, indices, data)
        for entries in (indices, data):
            entries.resize(indptr[-1], refcheck=False)
        return csr_matrix((data, indices, indptr), shape=(len(self), width))


def as_texts(documents: Any) -> list[str]:
    """The documents as a list, or an error that names the first that is no text."""
    # Iterating over these would give characters, keys or column names, and count those.
    if isinstance(documents, str | bytes | Mapping) or getattr(documents, "ndim", 1) != 1:
        raise ValueError(
            f"Expected a list or a column of texts, got one {type(documents).__name__}."
        )
    texts = documents.tolist() if hasattr(documents, "tolist") else list(documents)
    if not all(issubclass(kind, str) for kind in set(map(type, texts))):
        position = next(i for i, text in enumerate(texts) if not isinstance(text, str))
        raise ValueError(
            f"Document {position} is {texts[position]!r:.40}, not a text. "
            "Decode bytes, and drop missing documents or fill them with ''."
        )
    return texts


def _lengths(texts: list[str]) -> Offsets:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def _batches(lengths: Offsets) -> Iterator[slice]:
    totals = lengths.cumsum()
    start = 0
    while start < len(lengths):
        stop = int(totals.searchsorted(totals[start] + _BATCH_CHARACTERS, side="right"))
        yield slice(start, stop)
        start = stop


def _cut(texts: list[str], lengths: Offsets, spelling: Spelling) -> tuple[Bytes, Offsets, Offsets]:
    joined = "".join(texts)
    if any(character in joined for character in spelling.awkward):
        texts = [spelling.prepare(text) for text in texts]
        joined, lengths = "".join(texts), _lengths(texts)
    points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
    letters, bounds, ends, all_known = scanning.cut(points, lengths, spelling.table)
    if not all_known:
        spelling.learn(points)
        letters, bounds, ends, _ = scanning.cut(points, lengths, spelling.table)
    return letters, bounds, ends
