"""What the two cosine classifiers accept: any matrix, read as sparse rows."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data


def read_vectors(estimator: Any, X: Any, *, reset: bool) -> Any:
    """Validate `X` as scikit-learn does, and give float CSR with sorted, distinct entries."""
    if reset or not _needs_no_conversion(estimator, X):
        if not reset:
            check_is_fitted(estimator)
        X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=np.float64)
        X = X if issparse(X) else csr_array(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _needs_no_conversion(estimator: Any, X: Any) -> bool:
    # scikit-learn's validation takes longer than the search for one query does.
    return bool(
        getattr(X, "format", None) == "csr"
        and X.dtype == np.float64
        and X.shape[0] > 0
        and X.shape[1:] == (getattr(estimator, "n_features_in_", None),)
        and np.isfinite(X.data).all()
    )


class AcceptsSparse:
    """Tells scikit-learn that an estimator takes sparse input. List it before `BaseEstimator`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = True
        return tags
