"""Arithmetic on log-odds. SciPy has the same, but importing it takes longer than deciding a hundred clips."""

import numpy as np
from numpy.typing import ArrayLike


def total(log_odds: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Return the logarithm of the sum of these odds."""
    return np.logaddexp.reduce(log_odds, axis=axis)


def probability(log_odds: ArrayLike) -> np.ndarray:
    return np.exp(-np.logaddexp(0.0, np.negative(log_odds)))
