"""The failing clips, with each listener's reading, in as many lines as the screen has left."""

import re
from collections.abc import Sequence
from itertools import accumulate

from rich.text import Text

from evalkit.records import ListenerCall, Verdict
from evalkit.reporting.terminal.layout import GAP, at_most, cropped, plain, table
from evalkit.stats.summary import FailingClip
from evalkit.wording import NOTHING

VERDICT_STYLES = {Verdict.BROKEN: "magenta", Verdict.WRONG: "red", Verdict.DEGRADED: "yellow"}
MIN_CLIPS = 2
NARROWEST_REASON = 24
REASON_LINES = 2
INDENT = "    "


def clip_lines(clips: Sequence[FailingClip], width: int, room: int) -> tuple[list[Text], int]:
    """The lines, and how many clips they show: a table if the readings are short, else a block per clip."""
    clips = mixed(clips)[: max(room, MIN_CLIPS)]
    entries = _table(clips, width) or [_block(clip, width) for clip in clips]
    fitting = sum(used <= room for used in accumulate(len(entry) for entry in entries))
    shown = entries[: max(fitting, MIN_CLIPS)]
    return [line for entry in shown for line in entry], len(shown)


def mixed(clips: Sequence[FailingClip]) -> list[FailingClip]:
    """Interleave the verdicts, so that a short list still shows every kind of failure."""
    kinds = [[clip for clip in clips if clip.verdict is verdict] for verdict in VERDICT_STYLES]
    places = [pair for kind in kinds for pair in enumerate(kind)]
    return [clip for _, clip in sorted(places, key=lambda pair: pair[0])]


def _table(clips: Sequence[FailingClip], width: int) -> list[list[Text]] | None:
    """Each clip's lines, the header with the first. None if too little width is left for the reasons."""
    listeners = list(dict.fromkeys(call.listener for clip in clips for call in clip.calls))
    rows: list[list[str | Text]] = []
    for clip in clips:
        heard = {call.listener: heard_phrase(call) for call in clip.calls}
        readings = [heard.get(name, NOTHING) for name in listeners]
        rows.append([clip.id, _verdict(clip), clip.text or NOTHING, *readings])
    header, *starts = table(["clip", "verdict", "text", *listeners], rows)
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


def _block(clip: FailingClip, width: int) -> list[Text]:
    room = width - len(INDENT)
    head = Text(GAP).join([plain(clip.id, "bold"), _verdict(clip), plain(clip.reason)])
    parts = [("text", clip.text)] if clip.text else []
    parts += [(call.listener, heard_phrase(call)) for call in clip.calls]
    together = Text(GAP).join(_reading(name, heard) for name, heard in parts)
    if parts and together.cell_len <= room:
        readings = [together]
    else:
        place = _place_of_fault(clip)
        readings = [_reading(name, _around(heard, place, room - len(name) - 2)) for name, heard in parts]
    top, *rest = at_most(REASON_LINES, head, width)
    return [top, *(cropped(Text.assemble(INDENT, line), width) for line in (*rest, *readings))]


def excerpts(clip: FailingClip, readings: Sequence[str], width: int) -> list[str]:
    """The readings, each starting so that its first `width` characters show the clip's fault."""
    place = _place_of_fault(clip)
    return [_around(reading, place, width) for reading in readings]


def _place_of_fault(clip: FailingClip) -> float:
    """How far through the text the first named word is, from 0 to 1."""
    if not (clip.text and clip.named_words):
        return 0.0
    found = re.search(rf"(?<!\w){re.escape(clip.named_words[0])}(?!\w)", clip.text, re.IGNORECASE)
    return found.start() / len(clip.text) if found else 0.0


def _around(reading: str, place: float, width: int) -> str:
    """Drop the start of a long reading, so that cropping it keeps the part near `place`."""
    start = min(round(place * len(reading)) - width // 2, len(reading) - width + 1)
    return reading if start <= 1 else "…" + reading[start:]


def _reading(name: str, heard: str) -> Text:
    return Text.assemble(plain(f"{name}: ", "dim"), plain(heard))


def _verdict(clip: FailingClip) -> Text:
    return plain(clip.verdict.value, VERDICT_STYLES[clip.verdict])


def heard_phrase(call: ListenerCall) -> str:
    return "(abstains)" if call.passed is None else call.heard.strip() or "(nothing)"
