"""Resampling, filtering, sliding statistics and loudness, against the libraries whose results they give."""

import numpy as np
import pyloudnorm
import pytest
from scipy import ndimage, signal

from evalkit.audio.activity import without_short_runs
from evalkit.audio.filters import Filter, resampled
from evalkit.audio.loudness import loudness_lufs
from evalkit.audio.sliding import moving_mean, moving_min, peaks, percentile
from evalkit.audio.wav import Audio

NOISE = np.random.default_rng(0).normal(0, 0.1, 50_000).astype(np.float32)


@pytest.mark.parametrize(
    ("rate", "wanted"),
    [(24_000, 16_000), (48_000, 8_000), (44_100, 16_000), (8_000, 16_000), (22_050, 24_000), (101, 37)],
)
def test_resampling_is_scipys(rate, wanted):
    for length in (0, 1, 2, 47, 48, 441, 5_003):
        expected = signal.resample_poly(NOISE[:length], wanted, rate) if length else []
        np.testing.assert_allclose(resampled(NOISE[:length], rate, wanted), expected, atol=1e-6)


@pytest.mark.parametrize(("order", "edges", "kind"), [(1, 0.04, "high"), (4, [0.04, 0.4], "band")])
def test_filtering_is_scipys(order, edges, kind):
    sections = signal.butter(order, edges, kind, output="sos")
    for samples in (NOISE[:1], NOISE[:700], NOISE + 0.5):
        np.testing.assert_allclose(Filter(sections)(samples), signal.sosfilt(sections, samples), atol=1e-6)


@pytest.mark.parametrize("seed", range(30))
def test_sliding_statistics_are_scipys(seed):
    random = np.random.default_rng(seed)
    table, width = random.normal(size=(random.integers(1, 60), 3)), int(random.integers(1, 30))
    np.testing.assert_allclose(moving_mean(table, width), ndimage.uniform_filter1d(table, width, axis=0))
    assert np.array_equal(moving_min(table, width), ndimage.minimum_filter1d(table, width, axis=0))
    values = table[:, 0]
    assert peaks(values, 0.2, width) == signal.find_peaks(values, 0.2, distance=width)[0].tolist()
    assert np.array_equal(
        without_short_runs(values > -1, width), ndimage.binary_opening(values > -1, [1] * width)
    )
    for percent in (0, 4, 50, 99.5, 100):
        assert percentile(values, percent) == pytest.approx(np.percentile(values, percent))


@pytest.mark.parametrize("rate", [8_000, 22_050, 48_000])
@pytest.mark.parametrize("length", [19_300, 33_333, 50_000])
def test_loudness_is_pyloudnorms(rate, length):
    samples = (NOISE + np.sin(np.arange(len(NOISE)) / 90))[:length] * np.geomspace(0.5, 1e-5, length)
    expected = pyloudnorm.Meter(rate).integrated_loudness(samples)
    assert loudness_lufs(Audio(samples, rate)) == pytest.approx(expected, abs=0.005)
    assert loudness_lufs(Audio(samples / 100_000, rate)) is None
