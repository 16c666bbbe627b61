"""Lay out the garbled clips: briefly with their reasons, or in full with what each listener heard."""

from collections.abc import Sequence

from rich.text import Text

from evalkit.records import Verdict
from evalkit.reporting.clip_readings import excerpt, first_of_each_verdict, heard_phrase
from evalkit.reporting.document import LISTED_ROWS, Clips
from evalkit.reporting.terminal.layout import (
    GAP,
    LABEL_WIDTH,
    at_most,
    columns,
    cropped,
    labelled,
    plain,
    wrapped,
)
from evalkit.stats.summary import FailingClip
from evalkit.wording import some_of

VERDICT_STYLES = {Verdict.BROKEN: "magenta", Verdict.WRONG: "red", Verdict.DEGRADED: "yellow"}
LABEL = "Garbled"
NARROWEST_REASON = 32
REASON_LINES = 2
INDENT = "  "


def clip_lines(block: Clips, width: int, height: int) -> list[Text]:
    """Name the first clips with their reasons.

    To fit in `height` lines, the reasons are cut to one line, and then the last clips are only named.
    The result is longer than `height` if even the shortest form is.
    """
    clips = block.clips
    named, width = first_of_each_verdict(clips, LISTED_ROWS), width - LABEL_WIDTH

    def lines(with_reasons: int, reason_lines: int) -> list[Text]:
        rows, rest = _rows(named[:with_reasons], width, reason_lines), named[with_reasons:]
        if more := len(clips) - len(named[:with_reasons]):
            ids = some_of([clip.id for clip in rest], LISTED_ROWS) + ", …" * (more > len(rest))
            names = plain(f"and {more:,} more" + f": {ids}" * bool(rest))
            is_cut = block.cuts_names and with_reasons == block.fewest_reasons
            rows += at_most(max(height - len(rows), 1), names, width) if is_cut else wrapped(names, width)
        return labelled(LABEL, rows)

    sizes = [(LISTED_ROWS, REASON_LINES), *((n, 1) for n in range(LISTED_ROWS, block.fewest_reasons - 1, -1))]
    layouts = [lines(*size) for size in sizes]
    return next((layout for layout in layouts if len(layout) <= height), min(layouts, key=len))


def _rows(clips: Sequence[FailingClip], width: int, reason_lines: int) -> list[Text]:
    """Put each reason beside its clip. If long ids leave no room for a column, a reason follows its id."""
    starts = columns([[plain(clip.id), _verdict(clip)] for clip in clips])
    margin = max(start.cell_len for start in starts) + len(GAP)
    if width - margin < NARROWEST_REASON:
        return [line for clip in clips for line in at_most(1 + reason_lines, _heading(clip), width)]
    lines = []
    for start, clip in zip(starts, clips, strict=True):
        first, *rest = at_most(reason_lines, plain(clip.reason), width - margin)
        lines.append(Text.assemble(start, " " * (margin - start.cell_len), first))
        lines += [Text.assemble(" " * margin, line) for line in rest]
    return lines


def clips_with_readings(clips: Sequence[FailingClip], width: int) -> list[Text]:
    """List every clip with its whole reason, its text, and what each listener heard."""
    return labelled(LABEL, [line for clip in clips for line in _full_entry(clip, width - LABEL_WIDTH)])


def _full_entry(clip: FailingClip, width: int) -> list[Text]:
    room = width - len(INDENT)
    parts = [("text", clip.text)] if clip.text else []
    parts += [(call.listener, heard_phrase(call)) for call in clip.calls]
    together = Text(GAP).join(_reading(name, heard) for name, heard in parts)
    if parts and together.cell_len <= room:
        readings = [together]
    else:
        readings = [_reading(name, excerpt(clip, heard, room - len(name) - 2)) for name, heard in parts]
    indented = [cropped(Text.assemble(INDENT, line), width) for line in readings]
    return [*wrapped(_heading(clip), width), *indented]


def _heading(clip: FailingClip) -> Text:
    return Text(GAP).join([plain(clip.id), _verdict(clip), plain(clip.reason)])


def _reading(name: str, heard: str) -> Text:
    return Text.assemble(plain(f"{name}: ", "dim"), plain(heard))


def _verdict(clip: FailingClip) -> Text:
    return plain(clip.verdict.value, VERDICT_STYLES[clip.verdict])
