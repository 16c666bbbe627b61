"""The search for the best lags agrees with SciPy's search for peaks."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import find_peaks

from evalkit.waveforms.diff.lag_search import _dips


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=20), st.integers(0, 3))
def test_dips_are_the_peaks_of_the_negated_values(numbers, ceiling):
    values = np.array(numbers, float)
    peaks, _ = find_peaks(-np.pad(values, 1, constant_values=np.inf), -ceiling)
    assert _dips(values, ceiling).tolist() == (peaks - 1).tolist()
