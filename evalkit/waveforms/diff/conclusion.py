"""Check a measured difference against its limits, and say in a sentence what it is."""

from collections.abc import Iterator
from dataclasses import replace

from evalkit.waveforms.diff.difference import BOTH_SILENT, Difference, DiffLimits, Kind, Metrics
from evalkit.wording import count_of


def classify(found: Difference) -> Difference:
    """Return the same difference, with its `kind`, `summary` and `failures`."""
    found = _against_limits(found)
    if found.silent:
        return replace(found, summary=f"Nothing to compare: {BOTH_SILENT}.", failures=())
    return found


def _against_limits(found: Difference) -> Difference:
    if found.identical:
        summary = f"Identical: the same {found.a.samples:,} samples."
        return replace(found, kind=Kind.IDENTICAL, summary=summary, failures=())
    if not found.lag:
        summary = "Different takes: these are separate renditions, and no shift aligns them."
        return replace(found, kind=Kind.DIFFERENT_TAKES, summary=summary, failures=("different takes",))
    beyond, shifts = tuple(_beyond(found.aligned, found.limits)), ", ".join(_shifts(found))
    figures = f"relative L2 {figure(found.aligned.relative_l2)}, cosine {figure(found.aligned.cosine)}"
    detail = f", {shifts}; once aligned, {figures}" if shifts else f": {figures}"
    kind = Kind.DISTORTED if beyond else Kind.SHIFTED if shifts else Kind.CLOSE
    opening = "Same rendition but distorted" if beyond else "Same content" if shifts else "Close"
    return replace(found, kind=kind, summary=f"{opening}{detail}.", failures=(*_broken(found), *beyond))


def figure(value: float | None) -> str:
    """Four digits, and more for a cosine near 1."""
    return "undefined" if value is None else f"{value:.{6 if 0.9 < value < 1 else 4}g}"


def _beyond(metrics: Metrics, limits: DiffLimits) -> Iterator[str]:
    if metrics.relative_l2 is None or metrics.relative_l2 > limits.max_relative_l2:
        yield f"relative L2 is {figure(metrics.relative_l2)} (limit {limits.max_relative_l2:g})"
    if metrics.cosine is None or metrics.cosine < limits.min_cosine:
        yield f"cosine is {figure(metrics.cosine)} (at least {limits.min_cosine:g})"


def _broken(found: Difference) -> Iterator[str]:
    limits = found.limits
    if limits.identical:
        yield "the samples are not identical"
    if len(found.slips) > limits.max_slips:
        yield f"{count_of(len(found.slips), 'slip')} (limit {limits.max_slips:,})"
    if (delta := abs(found.length_delta)) > limits.max_length_delta:
        yield f"the length differs by {count_of(delta, 'sample')} (limit {limits.max_length_delta:,})"
    elif (surplus := max(abs(found.head_surplus), abs(found.tail_surplus))) > limits.max_length_delta:
        yield f"one end differs by {count_of(surplus, 'sample')} (limit {limits.max_length_delta:,})"


def _shifts(found: Difference) -> Iterator[str]:
    at_seams = sum(slip.seam is not None for slip in found.slips)
    places = {"seam": at_seams, "other place" if at_seams else "place": len(found.slips) - at_seams}
    if found.slips:
        yield "shifted at " + " and ".join(count_of(count, noun) for noun, count in places.items() if count)
    for end, surplus in (("head", found.head_surplus), ("tail", found.tail_surplus)):
        if surplus:
            yield f"{count_of(abs(surplus), 'sample')} {'more' if surplus > 0 else 'fewer'} at B's {end}"
