"""The parts of a document that tell of a run's flaws and measures."""

from collections.abc import Iterator, Mapping, Sequence

from evalkit.links import Link, counted, joined, linked, separated
from evalkit.records import Flaw, FlawKind
from evalkit.reporting import clip_groups
from evalkit.reporting.document import (
    LISTED_ROWS,
    Block,
    Blocks,
    Cell,
    ClipIds,
    Fact,
    IfRoom,
    Paragraph,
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
        flawed = linked(count_of(len(flaws.clips), "clip"), Link("flawed"))
        yield Fact("Flawed", joined(flawed, ": ", _kinds_phrase(flaws)))
    named = [f"{clip.id}: {_reasons_phrase(clip.flaws)}" for clip in flaws.clips[:NAMED_CLIPS]]
    yield IfRoom([Fact("", text, max_lines=1) for text in named], otherwise=[])
    for reason, clips in flaws.lacking.items():
        kinds = [kind for kind, count in flaws.kinds.items() if reason in count.unchecked]
        checks = "any flaw" if len(kinds) == len(FlawKind) else ", ".join(kinds) or "some flaws"
        lacking = counted(clips, count_of(clips, "clip"), among=clip_groups.lacking(reason))
        yield Fact("Unchecked", joined(lacking, f" not checked for {checks}: {reason}"), "warning")


def flaws_section(summary: Summary) -> Section:
    """Tabulate each kind of flaw and each measure."""
    note = (
        "How the clips sound and arrive, whatever their words. An unchecked clip has not passed that check."
    )
    if unchecked := summary.flaws.unchecked:
        left_out = counted(unchecked, count_of(unchecked, "clip"), among=clip_groups.NEVER_CHECKED)
        note = joined(note, " The flawed rate leaves out ", left_out, " that could not be checked at all.")
    kinds: list[list[Cell]] = [
        [
            counted(count.flawed, kind, kind),
            counted(
                count.flawed, f"{count.flawed:,} of {count.checked:,}" if count.checked else NOTHING, kind
            ),
            _unchecked_phrase(kind, count.unchecked),
        ]
        for kind, count in summary.flaws.kinds.items()
    ]
    measures: list[list[Cell]] = [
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


def _unchecked_phrase(kind: FlawKind, reasons: Mapping[str, int]) -> str:
    counts = [
        joined(counted(clips, f"{clips:,}", among=clip_groups.unchecked(kind, reason)), f" ({reason})")
        for reason, clips in reasons.items()
    ]
    return separated(", ", counts)


def _kinds_phrase(flaws: Flaws) -> str:
    """Count each kind of flaw that was found, as in `pause 3, stall 1`."""
    return separated(
        ", ",
        (linked(f"{kind} {one.flawed:,}", Link(kind)) for kind, one in flaws.kinds.items() if one.flawed),
    )


def measures_phrase(measures: Mapping[str, Spread]) -> str:
    figures = [f"{name} {spread.median:.2f} ({spread.worst:.2f})" for name, spread in measures.items()]
    return f"median (worst): {', '.join(figures)}"


def _reasons_phrase(flaws: Sequence[Flaw]) -> str:
    return "; ".join(f"{flaw.kind}: {flaw.reason}" for flaw in flaws)
