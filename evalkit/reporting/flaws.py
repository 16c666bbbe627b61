"""A run's flaws and measures as phrases, for every report."""

from collections.abc import Mapping, Sequence

from evalkit.records import Flaw, FlawKind
from evalkit.stats.flaws import Flaws, Spread


def kinds_phrase(flaws: Flaws) -> str:
    """`pause 3, stall 1`. Empty with no flaw."""
    return ", ".join(f"{kind} {count.flawed:,}" for kind, count in flaws.kinds.items() if count.flawed)


def reasons_phrase(flaws: Sequence[Flaw]) -> str:
    return "; ".join(f"{flaw.kind}: {flaw.reason}" for flaw in flaws)


def unchecked_phrases(flaws: Flaws) -> list[str]:
    """One for each reason, with its kinds and their counts. What can be fixed comes first."""
    by_reason: dict[str, dict[FlawKind, int]] = {reason: {} for reason in flaws.lacking}
    for kind, count in flaws.kinds.items():
        for reason, clips in count.unchecked.items():
            by_reason.setdefault(reason, {})[kind] = clips
    return [f"{_kinds(kinds)} ({reason.rstrip('.')})" for reason, kinds in by_reason.items() if kinds]


def _kinds(clips: Mapping[FlawKind, int]) -> str:
    if len(clips) == len(FlawKind) and len(counts := set(clips.values())) == 1:
        return f"every kind {counts.pop():,}"
    return ", ".join(f"{kind} {count:,}" for kind, count in clips.items())


def measures_phrase(measures: Mapping[str, Spread]) -> str:
    figures = [f"{name} {own.median:.2f} ({own.worst:.2f})" for name, own in measures.items()]
    return f"median (worst): {', '.join(figures)}"
