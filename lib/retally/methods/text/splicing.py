"""A corpus of any size made from a real one, for timing only."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def spliced(
    documents: Iterable[str], classes: Any, size: int, seed: int
) -> tuple[list[str], NDArray[np.str_]]:
    """Texts and their classes: each is half a random document, then half another of its class.

    Lengths and term frequencies stay real, and few documents are equal. But halves recur, so any
    split leaks and accuracy means nothing; and the vocabulary cannot outgrow the source's.
    """
    rng = np.random.default_rng(seed)
    texts, names = list(documents), np.asarray(classes, dtype=str)
    labels = pd.factorize(names)[0]
    middles = [text.find(" ", len(text) // 2) + 1 for text in texts]
    first = rng.integers(len(texts), size=size)
    by_class, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    second = by_class[(sizes.cumsum() - sizes)[labels[first]] + rng.integers(sizes[labels[first]])]
    joined = [
        texts[a][: middles[a]] + texts[b][middles[b] :] for a, b in zip(first, second, strict=True)
    ]
    return joined, names[first]
