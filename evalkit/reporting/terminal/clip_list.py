"""Lay out the failing clips, with each listener's reading, in as many lines as the screen has left."""

from collections.abc import Sequence
from itertools import accumulate

from rich.text import Text

from evalkit.records import Verdict
from evalkit.reporting.clip_readings import excerpt, heard_phrase, interleave_verdicts, reading_columns
from evalkit.reporting.terminal.layout import GAP, at_most, columns, cropped, labelled, plain
from evalkit.stats.summary import FailingClip
from evalkit.wording import count_of

VERDICT_STYLES = {Verdict.BROKEN: "magenta", Verdict.WRONG: "red", Verdict.DEGRADED: "yellow"}
MIN_CLIPS = 2
NARROWEST_REASON = 24
REASON_LINES = 2
INDENT = "    "


def clip_lines(clips: Sequence[FailingClip], width: int, height: int) -> list[Text]:
    """Lay out a count and the clips that fit: as a table if the readings are short, or else stacked."""
    room = height - 1
    candidates = interleave_verdicts(clips)[: max(room, MIN_CLIPS)]
    entries = _table_entries(candidates, width) or [_stacked_entry(clip, width) for clip in candidates]
    fitting = sum(used <= room for used in accumulate(len(entry) for entry in entries))
    shown = entries[: max(fitting, MIN_CLIPS)]
    count = labelled("Failing", [plain(f"{len(shown)} of {count_of(len(clips), 'clip')}")])
    return count + [line for entry in shown for line in entry]


def _table_entries(clips: Sequence[FailingClip], width: int) -> list[list[Text]] | None:
    """Return each clip's lines, with the header in the first. Return None if the reasons have no room."""
    names, readings = reading_columns(clips)
    rows = [[plain(name, "dim") for name in ("clip", "verdict", *names)]]
    rows += [
        [plain(clip.id), _verdict(clip), *map(plain, row)] for clip, row in zip(clips, readings, strict=True)
    ]
    header, *starts = columns(rows)
    margin = max(line.cell_len for line in (header, *starts)) + len(GAP)
    if width - margin < NARROWEST_REASON:
        return None
    entries = [
        _beside(start, margin, at_most(REASON_LINES, plain(clip.reason), width - margin))
        for start, clip in zip(starts, clips, strict=True)
    ]
    return [_beside(header, margin, [plain("reason", "dim")]) + entries[0], *entries[1:]]


def _beside(start: Text, margin: int, lines: list[Text]) -> list[Text]:
    first = Text.assemble(start, " " * (margin - start.cell_len), lines[0])
    return [first, *(Text.assemble(" " * margin, line) for line in lines[1:])]


def _stacked_entry(clip: FailingClip, width: int) -> list[Text]:
    room = width - len(INDENT)
    head = Text(GAP).join([plain(clip.id, "bold"), _verdict(clip), plain(clip.reason)])
    parts = [("text", clip.text)] if clip.text else []
    parts += [(call.listener, heard_phrase(call)) for call in clip.calls]
    together = Text(GAP).join(_reading(name, heard) for name, heard in parts)
    if parts and together.cell_len <= room:
        readings = [together]
    else:
        readings = [_reading(name, excerpt(clip, heard, room - len(name) - 2)) for name, heard in parts]
    top, *rest = at_most(REASON_LINES, head, width)
    return [top, *(cropped(Text.assemble(INDENT, line), width) for line in (*rest, *readings))]


def _reading(name: str, heard: str) -> Text:
    return Text.assemble(plain(f"{name}: ", "dim"), plain(heard))


def _verdict(clip: FailingClip) -> Text:
    return plain(clip.verdict.value, VERDICT_STYLES[clip.verdict])
