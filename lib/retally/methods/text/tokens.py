"""Documents read once into numbered tokens, from which any vocabulary's counts follow."""

from collections.abc import Iterable, Iterator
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
    batches: list[tuple[Ids, Offsets]]
    """Token numbers, and where each document ends among them."""

    @classmethod
    def of(cls, documents: Iterable[str], spelling: Spelling) -> Self:
        """Read the documents."""
        table = TermTable()
        batches = []
        for texts, lengths in _batches(as_texts(documents)):
            letters, bounds, ends = _cut(texts, lengths, spelling)
            batches.append((table.add(letters, bounds), ends))
        return cls(spelling.finish(table.terms()), batches)

    def __len__(self) -> int:
        """The number of documents."""
        return sum(len(ends) for _, ends in self.batches)

    def count(self, vocabulary: Vocabulary) -> csr_matrix:
        """How often each document holds each term of the vocabulary."""
        width = len(vocabulary)
        most = sum(len(ids) for ids, _ in self.batches) + 1
        index_type = np.int32 if most < 2**31 else np.int64
        indices, data = np.empty(most, index_type), np.empty(most, np.int64)
        column_of = np.append(np.uint32(width), vocabulary.columns(self.terms))
        counts, marks = np.zeros(width + 1, np.uint32), np.zeros(width // 64 + 1, np.uint64)
        rows = [np.zeros(1, np.int64)]
        for ids, ends in self.batches:
            filled = rows[-1][-1]
            rows.append(scanning.tally(ids, ends, column_of, counts, marks, indices, data, filled))
        indptr = np.concatenate(rows).astype(index_type)
        for array in (indices, data):
            array.resize(indptr[-1], refcheck=False)
        return csr_matrix((data, indices, indptr), shape=(len(indptr) - 1, width))


def as_texts(documents: Any) -> list[str]:
    """The documents as a list, or an error that names the first that is no text."""
    # Iterating over either would give characters or column names, and count those.
    if isinstance(documents, str | bytes) or getattr(documents, "ndim", 1) != 1:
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


def _batches(texts: list[str]) -> Iterator[tuple[list[str], Offsets]]:
    lengths = _lengths(texts)
    totals = lengths.cumsum()
    start = 0
    while start < len(texts):
        stop = int(totals.searchsorted(totals[start] + _BATCH_CHARACTERS, side="right"))
        yield texts[start:stop], lengths[start:stop]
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
