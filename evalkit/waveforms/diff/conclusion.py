"""Check a measured difference against its limits, and say in a sentence what it is."""

from collections.abc import Iterator
from dataclasses import replace

from evalkit.waveforms.diff.difference import BOTH_SILENT, AudioDiff, DiffLimits, Kind, Metrics, figure
from evalkit.wording import count_of

OPENINGS = {
    Kind.DISTORTED: "B is the same take as A, but distorted",
    Kind.SHIFTED: "B has the same content as A",
    Kind.CLOSE: "B is close to A",
}


def classify(diff: AudioDiff) -> AudioDiff:
    """Return the same difference, with its `kind`, `summary` and `failures`."""
    diff = _against_limits(diff)
    if diff.silent:
        return replace(diff, summary=f"There is nothing to compare: {BOTH_SILENT}.", failures=())
    return diff


def _against_limits(diff: AudioDiff) -> AudioDiff:
    if diff.identical:
        summary = f"The clips are identical, with the same {diff.a.samples:,} samples."
        return replace(diff, kind=Kind.IDENTICAL, summary=summary, failures=())
    if not diff.lag:
        summary = "The clips are different takes, and no shift aligns them."
        return replace(diff, kind=Kind.DIFFERENT_TAKES, summary=summary, failures=("different takes",))
    distortions = tuple(_distortion_failures(diff.aligned, diff.limits))
    shifts = ", ".join(_shift_phrases(diff))
    figures = f"relative L2 {figure(diff.aligned.relative_l2)}, cosine {figure(diff.aligned.cosine)}"
    detail = f", {shifts}; once aligned, {figures}" if shifts else f": {figures}"
    kind = Kind.DISTORTED if distortions else Kind.SHIFTED if shifts else Kind.CLOSE
    opening = OPENINGS[kind]
    failures = (*_shift_failures(diff), *distortions)
    return replace(diff, kind=kind, summary=f"{opening}{detail}.", failures=failures)


def _distortion_failures(metrics: Metrics, limits: DiffLimits) -> Iterator[str]:
    if metrics.relative_l2 is None or metrics.relative_l2 > limits.max_relative_l2:
        yield f"relative L2 is {figure(metrics.relative_l2)} (limit {limits.max_relative_l2:g})"
    if metrics.cosine is None or metrics.cosine < limits.min_cosine:
        yield f"cosine is {figure(metrics.cosine)} (at least {limits.min_cosine:g})"


def _shift_failures(diff: AudioDiff) -> Iterator[str]:
    limits = diff.limits
    if limits.identical:
        yield "the samples are not identical"
    if len(diff.slips) > limits.max_slips:
        yield f"{count_of(len(diff.slips), 'slip')} (limit {limits.max_slips:,})"
    if (delta := abs(diff.length_delta)) > limits.max_length_delta:
        yield f"the length differs by {count_of(delta, 'sample')} (limit {limits.max_length_delta:,})"
    elif (surplus := max(abs(diff.head_surplus), abs(diff.tail_surplus))) > limits.max_length_delta:
        yield f"one end differs by {count_of(surplus, 'sample')} (limit {limits.max_length_delta:,})"


def _shift_phrases(diff: AudioDiff) -> Iterator[str]:
    at_seams = sum(slip.seam is not None for slip in diff.slips)
    places = {"seam": at_seams, "other place" if at_seams else "place": len(diff.slips) - at_seams}
    if diff.slips:
        yield "shifted at " + " and ".join(count_of(count, noun) for noun, count in places.items() if count)
    for end, surplus in (("head", diff.head_surplus), ("tail", diff.tail_surplus)):
        if surplus:
            yield f"{count_of(abs(surplus), 'sample')} {'more' if surplus > 0 else 'fewer'} at B's {end}"
