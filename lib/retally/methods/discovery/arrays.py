"""Names for the kinds of array that the stages pass to each other, and their source of chance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Codes = NDArray[np.int32]
"""A discrete table, (rows, columns), whose values count up from 0 in each column."""


def generator(random_state: Any) -> np.random.Generator:
    """A NumPy generator from anything that scikit-learn takes as a `random_state`."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31))
