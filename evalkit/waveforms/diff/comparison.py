"""Compare two waveforms: the metrics, the slips, and what kind of difference they make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from evalkit.audio.seams import seams_of
from evalkit.audio.waveform import Side, Waveform, side_of
from evalkit.errors import InputError
from evalkit.process_settings import tuned_for_judging
from evalkit.waveforms.diff.alignment import Cut, Part, align
from evalkit.waveforms.diff.conclusion import classify
from evalkit.waveforms.diff.difference import AudioDiff, DiffLimits, Kind, LagSpan, Metrics, Slip
from evalkit.waveforms.diff.lag_search import window_length
from evalkit.waveforms.speechless import is_silent

TIME_TOLERANCE_S = 0.02
SAME_TAKE_COSINE = 0.7
SAME_TAKE_SHARE = 0.5
"""Clips are one rendition with that cosine unshifted, or with this share of energy in matching windows."""
MATCHING_COSINE = 0.95
DIVERGED_COSINE = 0.9
"""Clips that begin alike and then diverge count as different renditions if their cosine is below this."""


@dataclass(frozen=True)
class _Finding:
    """What the samples show, before any limit is applied."""

    raw: Metrics
    aligned: Metrics
    parts: Sequence[Part] = ()
    cuts: Sequence[Cut] = ()


def compare(a: Waveform, b: Waveform, limits: DiffLimits) -> AudioDiff:
    if not len(a.frames) and not len(b.frames):
        raise InputError("Both clips are empty, so there is nothing to compare. Check what produced them.")
    side_a, side_b = side_of(a), side_of(b)
    identical = (a.rate, side_a.channels, side_a.sha256) == (b.rate, side_b.channels, side_b.sha256)
    obstacle = _format_mismatch(a, b) or _corruption(a, b)
    with tuned_for_judging():  # NumPy's threads gain nothing here, and are far slower on a busy machine.
        raw = Metrics() if obstacle else _metrics(a.frames, b.frames, [_overlap(a.frames, b.frames)])
        obstacle = obstacle or _one_side_silent(a, b)
        finding = _Finding(raw, Metrics()) if obstacle else _examine(a, b, raw, identical)
    parts, length_delta = finding.parts, side_b.samples - side_a.samples
    steps = zip(pairwise(parts), finding.cuts, strict=True)
    measured = AudioDiff(
        kind=Kind.INCOMPARABLE,
        summary=f"Incomparable: {obstacle}.",
        failures=(obstacle or "",),
        identical=identical,
        silent=not obstacle and is_silent(a.frames) and is_silent(b.frames),
        length_delta=length_delta,
        length_delta_ms=round(1000 * (side_b.duration_s - side_a.duration_s), 6),
        relative_l2=raw.relative_l2,
        cosine=raw.cosine,
        max_abs_error=raw.max_abs_error,
        aligned=finding.aligned,
        slips=tuple(_slip(cut, left.lag, right.lag, side_a, side_b) for (left, right), cut in steps),
        head_surplus=parts[0].lag if parts else 0,
        tail_surplus=length_delta - parts[-1].lag if parts else 0,
        lag=tuple(LagSpan(part.start / a.rate, part.end / a.rate, part.lag) for part in parts),
        limits=limits,
        a=side_a,
        b=side_b,
    )
    return measured if obstacle else classify(measured)


def _format_mismatch(a: Waveform, b: Waveform) -> str | None:
    if a.rate != b.rate:
        return f"A is at {a.rate:,} Hz and B at {b.rate:,} Hz, and neither is resampled"
    if a.frames.shape[1] != b.frames.shape[1]:
        return f"the number of channels is {a.frames.shape[1]} in A and {b.frames.shape[1]} in B"
    return None


def _corruption(a: Waveform, b: Waveform) -> str | None:
    for name, frames in (("A", a.frames), ("B", b.frames)):
        if count := int(np.count_nonzero(~np.isfinite(frames))):
            return f"{count:,} of {name}'s {frames.size:,} samples are NaN or infinite"
    return None


def _one_side_silent(a: Waveform, b: Waveform) -> str | None:
    if bool(len(a.frames)) != bool(len(b.frames)):
        return f"{'B' if len(a.frames) else 'A'} is empty, and the other is not"
    if (a_has_sound := a.frames.any()) != b.frames.any():
        return f"{'B' if a_has_sound else 'A'} is silent, and the other is not"
    return None


def _examine(a: Waveform, b: Waveform, raw: Metrics, identical: bool) -> _Finding:
    unshifted = _Finding(raw, raw, [_overlap(a.frames, b.frames)])
    if identical or not a.frames.any():
        return unshifted
    parts, cuts = align(a.frames, b.frames, a.rate)
    if _shared_energy(a, b, parts) >= SAME_TAKE_SHARE:
        aligned = _metrics(a.frames, b.frames, parts)
        tail = len(b.frames) - len(a.frames) - parts[-1].lag
        diverged = abs(tail) > window_length(a.rate) and (aligned.cosine or 0) < DIVERGED_COSINE
        return _Finding(raw, Metrics()) if diverged else _Finding(raw, aligned, parts, cuts)
    return unshifted if abs(raw.cosine or 0) >= SAME_TAKE_COSINE else _Finding(raw, Metrics())


def _overlap(a: np.ndarray, b: np.ndarray) -> Part:
    return Part(0, min(len(a), len(b)), 0)


def _pieces(a: np.ndarray, b: np.ndarray, parts: Sequence[Part]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for part in parts:
        yield a[part.start : part.end], b[part.start + part.lag : part.end + part.lag]


def _metrics(a: np.ndarray, b: np.ndarray, parts: Sequence[Part]) -> Metrics:
    sums, largest = np.zeros(4), 0.0
    for in_a, in_b in _pieces(a, b, parts):
        error = in_b - in_a
        sums += [np.vdot(in_a, in_a), np.vdot(in_b, in_b), np.vdot(in_a, in_b), np.vdot(error, error)]
        largest = max(largest, float(np.abs(error, out=error).max(initial=0.0)))
    energy_a, energy_b, product, squared_error = map(float, sums)
    if not largest:
        return Metrics(0.0, 1.0, 0.0) if bool(len(a)) == bool(len(b)) else Metrics()
    relative_l2 = (squared_error / energy_a) ** 0.5 if energy_a else None
    cosine = float(np.clip(product / energy_a**0.5 / energy_b**0.5, -1, 1)) if energy_a and energy_b else None
    return Metrics(relative_l2, cosine, largest)


def _shared_energy(a: Waveform, b: Waveform, parts: Sequence[Part]) -> float:
    """Return the share of a side's energy that lies in matching windows: the larger of A's and B's."""
    window, matching = window_length(a.rate), np.zeros(2)
    for in_a, in_b in _pieces(a.frames, b.frames, parts):
        starts = np.arange(0, len(in_a), window)
        energy_a, energy_b, product = (
            np.add.reduceat(np.einsum("fc,fc->f", x, y), starts)
            for x, y in ((in_a, in_a), (in_b, in_b), (in_a, in_b))
        )
        matches = product > MATCHING_COSINE * np.sqrt(energy_a) * np.sqrt(energy_b)
        matching += energy_a[matches].sum(), energy_b[matches].sum()
    return float(max(matching / [np.vdot(a.frames, a.frames), np.vdot(b.frames, b.frames)]))


def _slip(cut: Cut, lag: int, next_lag: int, a: Side, b: Side) -> Slip:
    """Describe the slip at a cut. If several times fit and a recorded seam is among them, use the seam's."""
    size, tolerance = next_lag - lag, TIME_TOLERANCE_S * a.rate
    position = _slip_position(cut, size, tolerance)
    slip = Slip(position / a.rate, size, cut.earliest / a.rate, cut.latest / a.rate)
    # On the side that has the extra samples, the seam may lie at either end of them.
    for side, offset, extra in ((b, lag, max(size, 0)), (a, 0, max(-size, 0))):
        seams = np.array(seams_of(side.chunk_samples), int) - offset
        distances = np.maximum(cut.earliest - seams, seams - cut.latest - extra)
        if len(seams) and distances.min() <= tolerance:
            nearest = int(distances.argmin())
            at = int(np.clip(seams[nearest], cut.earliest, cut.latest))
            return replace(slip, at_s=at / a.rate, seam=nearest + 1, seam_of="b" if side is b else "a")
    return slip


def _slip_position(cut: Cut, size: int, tolerance: float) -> int:
    """Choose the middle of the places that fit, if they are close. A long repeat is placed at its end."""
    spread = cut.latest - cut.earliest
    if spread <= 2 * tolerance:
        return cut.earliest + spread // 2
    return cut.latest if spread <= size + 2 * tolerance else cut.best
