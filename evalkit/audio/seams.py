"""Faults at the seams between streamed chunks that can be found without a reference clip."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evalkit.audio.wav import BLOCK_SAMPLES, Audio, AudioFile

CLICK_RATIO = 4.0
"""At a click, the power of the prediction error rises this many times."""
AUDIBLE_STEP = 2e-4
"""As a share of the clip's peak. Anything smaller is not looked into."""
AUDIBLE_EDGE = 0.02
"""As a share of the clip's peak: the sound on both sides of a gap."""
SHORTEST_GAP_S = 0.002
REACH_S = 0.25
"""How far from a seam a gap or a repeat is followed."""
CODEC_FRAME_S = 0.08
DECODER_SHORTFALL = 555
"""The samples by which a window of Qwen3-Omni's decoder falls short of whole frames."""
MAX_WARNINGS = 5

_ORDER = 64
_CONTEXT = 480
_BEFORE, _AFTER = 32, 24
_EDGE = 48


def seam_warnings(audio: Audio | AudioFile, chunk_samples: Sequence[int]) -> tuple[str, ...]:
    """Describe each chunk whose length breaks the pattern, and each gap, repeat or click at a seam."""
    chunks = [length for length in chunk_samples if length > 0]
    if len(chunks) < 2 or not np.isfinite(peak := _peak(audio)):
        return ()
    if sum(chunks) != audio.length:
        return (f"The chunks add up to {sum(chunks):,} samples, and the audio has {audio.length:,}.",)
    warnings = list(_odd_lengths(chunks, audio.rate))
    reach = max(round(REACH_S * audio.rate) + _EDGE, _CONTEXT)
    for number, seam in enumerate(seams_of(chunks), 1):
        at = min(seam, reach)
        near = Audio(audio.part(seam - at, seam + reach), audio.rate)
        if fault := _gap(near, at, peak) or _repeat(near, at, peak) or _click(near, at, peak):
            warnings.append(f"{fault} at seam {number} ({seam / audio.rate:.3f} s).")
    if len(warnings) > MAX_WARNINGS + 1:
        warnings[MAX_WARNINGS:] = [f"There are {len(warnings) - MAX_WARNINGS:,} more seam warnings."]
    return tuple(warnings)


def seams_of(chunk_samples: Sequence[int]) -> list[int]:
    """Return the sample at which each chunk but the first begins. An empty chunk makes no seam."""
    return list(accumulate(length for length in chunk_samples if length > 0))[:-1]


def _peak(audio: Audio | AudioFile) -> float:
    blocks = (audio.part(start, start + BLOCK_SAMPLES) for start in range(0, audio.length, BLOCK_SAMPLES))
    return float(np.max([np.abs(block).max() for block in blocks], initial=0))


def _odd_lengths(chunks: Sequence[int], rate: int) -> Iterator[str]:
    """Describe chunks of unusual length. The first and the last are left out, as they always differ."""
    inner = Counter(chunks[1:-1])
    if not inner:
        return
    frame = max(round(CODEC_FRAME_S * rate), 1)
    usual = max(inner, key=lambda length: (inner[length], length % frame == 0))
    has_pattern = inner[usual] > 1 and 2 * inner[usual] >= inner.total()
    whole_frames = [length + off for length in inner for off in (DECODER_SHORTFALL, -DECODER_SHORTFALL)]
    if (known := next((n for n in whole_frames if n > 0 and n % frame == 0), None)) and all(
        abs(length - known) in (0, DECODER_SHORTFALL) for length in inner
    ):
        usual = known
    elif not has_pattern:
        return
    for number, length in enumerate(chunks[1:-1], 2):
        if length != usual:
            yield f"Chunk {number} has {length:,} samples, {length - usual:+,} off the pattern of {usual:,}."


def _gap(audio: Audio, seam: int, peak: float) -> str | None:
    """Detect digital silence that touches the seam, and has sound right up to both of its ends."""
    reach = round(REACH_S * audio.rate)
    sides = audio.samples[:seam][::-1][:reach], audio.samples[seam : seam + reach]
    silent = [int(np.argmax(side != 0)) for side in sides]
    edges = [np.abs(side[length : length + _EDGE]).max() for side, length in zip(sides, silent, strict=True)]
    if sum(silent) < SHORTEST_GAP_S * audio.rate or min(edges) <= AUDIBLE_EDGE * peak:
        return None
    return f"A gap of {sum(silent):,} silent samples"


def _repeat(audio: Audio, seam: int, peak: float) -> str | None:
    """Detect samples beside the seam that were played exactly once before. In a tone they recur often."""
    first = max(seam - round(REACH_S * audio.rate), 0)
    near = audio.samples[first : 2 * seam - first + _EDGE]
    for start in (seam - first - _EDGE, seam - first):
        snippet = near[max(start, 0) : start + _EDGE]
        if len(snippet) < _EDGE or np.ptp(snippet) <= AUDIBLE_STEP * peak:
            continue
        windows = sliding_window_view(near, _EDGE)
        places = np.flatnonzero(windows[:, 0] == snippet[0])
        places = places[(windows[places] == snippet).all(axis=1)]
        if len(places) == 2 and places[1] == start:
            return f"A repeat of what was played {start - places[0]:,} samples earlier"
    return None


def _click(audio: Audio, seam: int, peak: float) -> str | None:
    """Detect a break in the waveform, where linear prediction in both directions fails across the seam."""
    context = min(_CONTEXT, seam, len(audio.samples) - seam)
    if context < _CONTEXT // 2:
        return None
    near = audio.samples[seam - context : seam + context].astype(np.float64)
    rows = sliding_window_view(near, _ORDER + 1)
    across = context - _ORDER
    taps = _prediction_filter(np.delete(rows, slice(across, context), axis=0))
    errors = np.array([rows @ taps, (rows @ taps[::-1])[::-1]]) ** 2
    before, after = errors[:, across - _BEFORE : across], errors[:, across : across + _AFTER]
    usual, surprise = (float(part.mean(axis=1).prod()) ** 0.5 for part in (before, after))
    return "A click" if surprise > max(CLICK_RATIO * usual, (AUDIBLE_STEP * peak) ** 2) else None


def _prediction_filter(rows: np.ndarray) -> np.ndarray:
    """Fit the filter that gives the error in predicting each row's last sample, in both directions."""
    gram = rows.T @ rows
    gram = gram + gram[::-1, ::-1]
    ridge = (1e-9 * gram[0, 0] + 1e-30) * np.eye(_ORDER)
    return np.append(-np.linalg.solve(gram[:-1, :-1] + ridge, gram[:-1, -1]), 1.0)
