"""Resample and filter as `scipy.signal` does, which takes a second to import.

Resampling is a matrix product and filtering a product of spectra, and both are faster than SciPy's loops.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil, gcd, log
from typing import NamedTuple

import numpy as np

from evalkit.audio.sliding import padded, windows

ZERO_CROSSINGS, KAISER_BETA = 10, 5.0
"""The resampling filter is the default one of `scipy.signal.resample_poly`."""
GROUP = 32
"""How many consecutive output samples one matrix gives."""
DIED_AWAY = 1e-8
"""A filter's response is followed until it has fallen to this share."""


class _Resampler(NamedTuple):
    """The matrices that turn each period of input samples into a period of output samples."""

    inputs: int
    outputs: int
    starts: np.ndarray
    """For each matrix, the first input that it reads, from the period's start. The first is negative."""
    matrices: np.ndarray


def resampled(samples: np.ndarray, rate: int, wanted: int) -> np.ndarray:
    """Return finite samples at another rate, as float32."""
    inputs, outputs, starts, matrices = _resampler(rate, wanted)
    count, width = -(-len(samples) * wanted // rate), matrices.shape[1]
    periods = count // outputs + 1
    after = periods * inputs + starts[-1] + width - len(samples)
    whole = padded(samples.astype(np.float32, copy=False), -starts[0], after)
    rows = windows(whole, width)[starts[:, None] - starts[0] + inputs * np.arange(periods)]
    return (rows @ matrices).swapaxes(0, 1).reshape(periods, -1)[:, :outputs].ravel()[:count]


@lru_cache(maxsize=8)
def _resampler(rate: int, wanted: int) -> _Resampler:
    up, down = wanted // gcd(rate, wanted), rate // gcd(rate, wanted)
    reach = ZERO_CROSSINGS * max(up, down)
    taps = np.sinc(np.arange(-reach, reach + 1) / max(up, down)) * np.kaiser(2 * reach + 1, KAISER_BETA)
    taps = np.pad(taps * up / taps.sum(), 1).astype(np.float32)
    repeats = max(GROUP // up, 1)
    group = min(GROUP, up * repeats)
    # Times are counted at `up` times the input's rate, where every input and output has a whole number.
    output_times = down * np.arange(ceil(up * repeats / group) * group).reshape(-1, group)
    starts = (output_times[:, 0] - reach) // up
    input_times = up * (starts[:, None] + np.arange(((group - 1) * down + 2 * reach) // up + 2))
    matrices = [
        taps.take(outputs - inputs[:, None] + reach + 1, mode="clip")
        for inputs, outputs in zip(input_times, output_times, strict=True)
    ]
    return _Resampler(down * repeats, up * repeats, starts, np.stack(matrices))


class Filter:
    """A recursive filter, given as `scipy.signal`'s second-order sections: rows of b0, b1, b2, a0, a1, a2."""

    def __init__(self, sections: Sequence[Sequence[float]]) -> None:
        slowest_pole = max(np.abs(np.roots(section[3:])).max() for section in sections)
        self._memory = ceil(log(DIED_AWAY) / log(slowest_pole))
        self._block = 2 ** (2 * self._memory).bit_length()
        z = np.exp(2j * np.pi * np.fft.rfftfreq(self._block))
        responses = [np.polyval(section[:3], z) / np.polyval(section[3:], z) for section in sections]
        self._response = np.prod(responses, axis=0).astype(np.complex64)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Filter finite samples, in blocks that overlap by the filter's memory."""
        step = self._block - self._memory
        whole = padded(samples.astype(np.float32, copy=False), self._memory, step - len(samples) % step)
        spectra = spectra_of(windows(whole, self._block, step)) * self._response
        return np.fft.irfft(spectra, norm="ortho")[:, self._memory :].ravel()[: len(samples)]


def spectra_of(rows: np.ndarray, size: int | None = None) -> np.ndarray:
    """Return each row's Fourier transform, scaled to keep its power. Unscaled, NumPy's is far slower."""
    return np.fft.rfft(rows, size, norm="ortho")
