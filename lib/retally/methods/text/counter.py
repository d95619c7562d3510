"""Texts to a sparse matrix of term counts."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from retally.methods.text.spelling import spelling_for
from retally.methods.text.tokens import Tokens
from retally.methods.text.vocabulary import Vocabulary


class TermCounter(TransformerMixin, BaseEstimator):
    """Count the terms of each document, with a column for each term in sorted order.

    Parameters
    ----------
    tokens : {"unicode", "scikit-learn"}
        With "unicode" a term is a run of letters, digits, underscores and combining marks, in
        lower case and composed form (NFC); a lone ASCII character is dropped. Scripts written
        without spaces (Chinese, Japanese, Thai) give each character and each adjacent pair.
        "scikit-learn" gives exactly the counts of `CountVectorizer()`. On ASCII the two agree.

    Attributes
    ----------
    terms_ : Vocabulary
        The terms seen in training. Others are ignored.

    References
    ----------
    Manning, Raghavan and Schütze (2008), Introduction to Information Retrieval, chapter 2.

    Examples
    --------
    >>> counter = TermCounter()
    >>> counter.fit_transform(["Café, cafe\\u0301!", "हिन्दी café"]).toarray().tolist()
    [[2, 0], [1, 1]]
    >>> counter.get_feature_names_out().tolist()
    ['café', 'हिन्दी']
    """

    def __init__(self, tokens: str = "unicode") -> None:
        self.tokens = tokens

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the vocabulary."""
        self._learn(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> csr_matrix:
        """Learn the vocabulary and count, in one reading."""
        return self._learn(X).count(self.terms_)

    def _learn(self, X: Iterable[str]) -> Tokens:
        spelling = spelling_for(self.tokens)
        tokens = Tokens.of(X, spelling)
        self.terms_ = Vocabulary(tokens.terms, spelling)
        return tokens

    def transform(self, X: Iterable[str]) -> csr_matrix:
        """Count the known terms of each document."""
        check_is_fitted(self)
        return Tokens.of(X, spelling_for(self.tokens)).count(self.terms_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The term of each column."""
        check_is_fitted(self)
        return self.terms_.names()

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term, as in `CountVectorizer`."""
        return self.terms_.mapping

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
