"""The parts of a document that tell of a run's flaws and measures."""

from collections.abc import Iterator, Mapping, Sequence

from evalkit.records import Flaw, FlawKind
from evalkit.reporting.document import (
    LISTED_ROWS,
    Block,
    ClipFilter,
    ClipIds,
    Details,
    Document,
    Fact,
    Paragraph,
    Phrase,
    Section,
    Table,
    listing,
)
from evalkit.stats.flaws import Flaws, Spread
from evalkit.stats.summary import Summary
from evalkit.wording import NOTHING, count_of

NAMED_CLIPS = 2
UNCHECKED_LINES = 3


def flaw_facts(summary: Summary) -> Iterator[Block]:
    """Continue the flawed rate with its kinds, the first clips, and what went unchecked."""
    flaws = summary.flaws
    if not summary.flawed.trials:
        yield Fact("Flawed", "no rate: no clip could be checked")
    if flaws.clips:
        yield Fact("", ClipFilter(_kinds_phrase(flaws), "flawed"))
    for clip in flaws.clips[:NAMED_CLIPS]:
        yield Fact("", f"{clip.id}: {_reasons_phrase(clip.flaws)}", max_lines=1)
    if unchecked := _unchecked_phrase(flaws):
        text = f"unchecked: {unchecked}"
        yield (
            Fact("", text, "warning") if flaws.lacking else Fact("", text, "muted", max_lines=UNCHECKED_LINES)
        )


def flaws_section(summary: Summary) -> Section:
    """Tabulate each kind of flaw and each measure. The terminal has one paragraph of the measures."""
    note = (
        "How the clips sound and arrive, whatever their words. An unchecked clip has not passed that check."
    )
    if unchecked := summary.flaws.unchecked:
        note += f" The flawed rate leaves out {count_of(unchecked, 'clip')} that could not be checked at all."
    kinds: list[list[Phrase]] = [
        [
            ClipFilter(kind, kind) if count.flawed else kind,
            f"{count.flawed:,} of {count.checked:,}" if count.checked else NOTHING,
            ", ".join(f"{clips:,} ({reason})" for reason, clips in count.unchecked.items()),
        ]
        for kind, count in summary.flaws.kinds.items()
    ]
    measures: list[list[Phrase]] = [
        [name, f"{spread.median:.2f}", f"{spread.worst:.2f}", ClipIds([spread.worst_id])]
        for name, spread in summary.measures.items()
    ]
    tables: Document = [
        Paragraph(note),
        Table(["flaw", "found", "unchecked"], kinds),
        Table(["measure", "median", "worst", "worst clip"], measures),
    ]
    brief = [Fact("Measures", measures_phrase(summary.measures))] if measures else []
    return Section("Flaws and measures", [Details(tables, brief)], "flaws", folded=True)


def flawed_clips(summary: Summary, title: str, listed: int = LISTED_ROWS) -> Section:
    rows = [[clip.id, _reasons_phrase(clip.flaws)] for clip in summary.flaws.clips[:listed]]
    return listing(title, ["clip", "flaws"], rows, len(summary.flaws.clips))


def _kinds_phrase(flaws: Flaws) -> str:
    """Count each kind of flaw that was found, as in `pause 3, stall 1`."""
    return ", ".join(f"{kind} {count.flawed:,}" for kind, count in flaws.kinds.items() if count.flawed)


def _unchecked_phrase(flaws: Flaws) -> str:
    """Count the unchecked clips by reason and kind of flaw. Reasons that the user can fix come first."""
    by_reason: dict[str, dict[FlawKind, int]] = {reason: {} for reason in flaws.lacking}
    for kind, count in flaws.kinds.items():
        for reason, clips in count.unchecked.items():
            by_reason.setdefault(reason, {})[kind] = clips
    return "; ".join(f"{_counts(kinds)} ({why.rstrip('.')})" for why, kinds in by_reason.items() if kinds)


def measures_phrase(measures: Mapping[str, Spread]) -> str:
    figures = [f"{name} {spread.median:.2f} ({spread.worst:.2f})" for name, spread in measures.items()]
    return f"median (worst): {', '.join(figures)}"


def _reasons_phrase(flaws: Sequence[Flaw]) -> str:
    return "; ".join(f"{flaw.kind}: {flaw.reason}" for flaw in flaws)


def _counts(clips: Mapping[FlawKind, int]) -> str:
    if len(clips) == len(FlawKind) and len(counts := set(clips.values())) == 1:
        return f"every kind {counts.pop():,}"
    return ", ".join(f"{kind} {count:,}" for kind, count in clips.items())
