"""Waveform differences as one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evalkit.audio.seams import seams_of
from evalkit.audio.waveform import Side
from evalkit.errors import InputError
from evalkit.reporting.document import Document, Fact, Section
from evalkit.reporting.html.charts import Plane, axis
from evalkit.reporting.html.media import sound_of
from evalkit.reporting.html.rendering import render
from evalkit.store.outputs import write_output
from evalkit.waveforms.diff.check import RunDiff
from evalkit.waveforms.diff.difference import AudioDiff, Kind
from evalkit.wording import count_of

MAX_DRAWN = 30
SAMPLES_PLAYED = 6_000_000
"""The most samples that a page's players hold in all: four minutes at 24 kHz, or about 16 MB at worst."""


@dataclass(frozen=True)
class Wave:
    outline: Sequence[tuple[float, float]]
    seams_s: Sequence[float]
    sound: str | None


@dataclass(frozen=True)
class DrawnPair:
    wave_plane: Plane
    waves: Sequence[Wave]
    lag_plane: Plane
    lag: Sequence[tuple[float, float]]


def write_diff_page(diff: AudioDiff | RunDiff, out: Path, heading: str | None = None) -> Path:
    """Write the page of a waveform diff of two clips, or of two runs. `heading` replaces its summary."""
    blocks = list(diff.document().blocks)
    if isinstance(diff, AudioDiff):
        drawn = {"": diff}
    else:
        compared = [(pair.name, pair.diff) for pair in diff.failures_first if pair.diff is not None]
        differing = [(name, clips) for name, clips in compared if clips.kind is not Kind.IDENTICAL]
        drawn = dict(differing[:MAX_DRAWN])
        for name, clips in drawn.items():
            blocks.append(Section(f"{name}: {clips.summary}", list(clips.evidence(name))))
        if undrawn := len(differing) - len(drawn):
            advice = "Give evalkit diff their two WAVs to see them."
            text = f"To keep the page small, the waveforms of {count_of(undrawn, 'more pair')}. {advice}"
            blocks.append(Fact("Left out", text, "warning"))
    document = Document(heading or diff.summary, blocks)
    return write_output(Path(out), render("waveforms/diff/page", document=document, drawings=_draw(drawn)))


def _draw(pairs: Mapping[str, AudioDiff]) -> dict[str, DrawnPair]:
    """Draw each pair, with players for as many as there is room for."""
    drawings, room = {}, SAMPLES_PLAYED
    for name, difference in pairs.items():
        size = difference.a.samples + difference.b.samples
        if played := size <= room:
            room -= size
        drawings[name] = _draw_pair(difference, played)
    return drawings


def _draw_pair(difference: AudioDiff, played: bool) -> DrawnPair:
    sides = difference.a, difference.b
    time = axis(side.duration_s for side in sides)
    peak = max(float(np.abs(side.outline).max(initial=0)) for side in sides) or 1.0
    lag = [(moment, float(span.samples)) for span in difference.lag for moment in (span.start_s, span.end_s)]
    return DrawnPair(
        Plane(time, axis([-peak, peak])),
        [_wave(side, played) for side in sides],
        Plane(time, axis((samples for _, samples in lag), "{:,.0f}".format, least=1)),
        lag,
    )


def _wave(side: Side, played: bool) -> Wave:
    lows, highs = side.outline.tolist()
    times = np.linspace(0, side.duration_s, len(lows), endpoint=False).tolist()
    outline = [*zip(times, highs, strict=True), *zip(times[::-1], lows[::-1], strict=True)]
    seams_s = [seam / side.rate for seam in seams_of(side.chunk_samples)]
    return Wave(outline, seams_s, _sound(side) if played else None)


def _sound(side: Side) -> str | None:
    """Encode a side's file, if it is still there. A difference keeps no samples of its own."""
    try:
        return sound_of(Path(side.path), lossless=True) if side.path and side.samples else None
    except InputError:
        return None
