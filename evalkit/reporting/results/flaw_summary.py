"""The parts of a document that tell of a run's flaws and measures."""

from collections.abc import Iterator, Mapping, Sequence

from evalkit.records import Flaw, FlawKind
from evalkit.reporting.document import (
    LISTED_ROWS,
    Block,
    Blocks,
    ClipFilter,
    ClipIds,
    Fact,
    IfRoom,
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


def flaw_facts(summary: Summary) -> Iterator[Block]:
    """Count the flaws by kind, name the first clips, and say which checks were lost for a fixable reason."""
    flaws = summary.flaws
    if flaws.clips:
        yield Fact(
            "Flawed", ClipFilter(f"{count_of(len(flaws.clips), 'clip')}: {_kinds_phrase(flaws)}", "flawed")
        )
    named = [f"{clip.id}: {_reasons_phrase(clip.flaws)}" for clip in flaws.clips[:NAMED_CLIPS]]
    yield IfRoom([Fact("", text, max_lines=1) for text in named], otherwise=[])
    for reason, clips in flaws.lacking.items():
        kinds = [kind for kind, count in flaws.kinds.items() if reason in count.unchecked]
        checks = "any flaw" if len(kinds) == len(FlawKind) else ", ".join(kinds) or "some flaws"
        yield Fact("Unchecked", f"{count_of(clips, 'clip')} not checked for {checks}: {reason}", "warning")


def flaws_section(summary: Summary) -> Section:
    """Tabulate each kind of flaw and each measure."""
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
    tables: Blocks = [
        Paragraph(note),
        Table(["flaw", "found", "unchecked"], kinds),
        Table(["measure", "median", "worst", "worst clip"], measures),
    ]
    return Section("Flaws and measures", tables, "flaws")


def flawed_clips(summary: Summary, title: str, listed: int = LISTED_ROWS) -> Section:
    rows = [[clip.id, _reasons_phrase(clip.flaws)] for clip in summary.flaws.clips[:listed]]
    return listing(title, ["clip", "flaws"], rows, len(summary.flaws.clips))


def _kinds_phrase(flaws: Flaws) -> str:
    """Count each kind of flaw that was found, as in `pause 3, stall 1`."""
    return ", ".join(f"{kind} {count.flawed:,}" for kind, count in flaws.kinds.items() if count.flawed)


def measures_phrase(measures: Mapping[str, Spread]) -> str:
    figures = [f"{name} {spread.median:.2f} ({spread.worst:.2f})" for name, spread in measures.items()]
    return f"median (worst): {', '.join(figures)}"


def _reasons_phrase(flaws: Sequence[Flaw]) -> str:
    return "; ".join(f"{flaw.kind}: {flaw.reason}" for flaw in flaws)
