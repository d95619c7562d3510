"""A corpus of any size made from a real one, for timing only."""

import numpy as np
import pandas as pd

from retally.datasets.dataset import Dataset


def spliced(corpus: Dataset, size: int, seed: int) -> Dataset:
    """Join the first half of one random document to the second half of another of its class.

    Lengths and term frequencies stay real, and few documents are equal. But halves recur, so any
    split leaks and accuracy means nothing; and the vocabulary cannot outgrow the source's.
    """
    rng = np.random.default_rng(seed)
    texts, (labels, _) = corpus.X.tolist(), pd.factorize(corpus.y)
    middles = [text.find(" ", len(text) // 2) + 1 for text in texts]
    first = rng.integers(len(texts), size=size)
    by_class, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    second = by_class[(sizes.cumsum() - sizes)[labels[first]] + rng.integers(sizes[labels[first]])]
    joined = [
        texts[a][: middles[a]] + texts[b][middles[b] :] for a, b in zip(first, second, strict=True)
    ]
    X, y = pd.Series(joined, name="text", dtype=object), corpus.y.iloc[first].reset_index(drop=True)
    return Dataset(f"{corpus.name}, spliced", X, y, checksums=corpus.checksums)
