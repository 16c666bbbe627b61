"""Waveform differences as one page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evalkit.audio.seams import seams_of
from evalkit.audio.wav import read_audio
from evalkit.audio.waveform import Side
from evalkit.errors import InputError
from evalkit.gates import Status, conclude
from evalkit.reporting.html.charts import Plane, axis
from evalkit.reporting.html.media import sound_of
from evalkit.reporting.html.rendering import render
from evalkit.store.outputs import write_output
from evalkit.waveforms.diff.check import AudioDiff, RunDiff
from evalkit.waveforms.diff.conclusion import figure
from evalkit.waveforms.diff.difference import Difference, Kind

MAX_DRAWN = 30
SAMPLES_PLAYED = 6_000_000
"""In all: about 16 MB at worst, and four minutes at 24 kHz."""


@dataclass(frozen=True)
class Compared:
    name: str
    summary: str
    found: Difference | None
    """None for samples that could not be compared."""
    status: Status


@dataclass(frozen=True)
class Wave:
    side: Side
    outline: Sequence[tuple[float, float]]
    seams_s: Sequence[float]
    sound: str | None


@dataclass(frozen=True)
class Drawing:
    name: str
    status: Status
    found: Difference
    wave_plane: Plane
    waves: Sequence[Wave]
    lag_plane: Plane
    lag: Sequence[tuple[float, float]]


def write_diff_page(diff: AudioDiff | RunDiff, out: Path, heading: str | None = None) -> Path:
    """Write the page of a waveform diff of two clips, or of two runs. `heading` replaces its summary."""
    heading = heading or diff.summary
    if isinstance(diff, AudioDiff):
        clips = Compared("", diff.summary, diff, conclude(diff.gates).status)
        return write_output(Path(out), _page(heading, [clips]))
    pairs = [Compared(pair.a or pair.b or "", pair.summary, pair.diff, pair.status) for pair in diff.pairs]
    return write_output(Path(out), _page(heading, pairs, (diff.a, diff.b)))


def _page(summary: str, pairs: Sequence[Compared], runs: tuple[str, str] | None = None) -> str:
    """One pair of clips, or the pairs of two `runs`. Of those, failures come first and are drawn."""
    ordered = sorted(pairs, key=lambda pair: (pair.status is Status.PASSED, pair.status is Status.UNDECIDED))
    compared = [(pair.name, pair.found) for pair in ordered if pair.found is not None]
    differing = [(name, found) for name, found in compared if not (runs and found.kind is Kind.IDENTICAL)]
    drawings, room = [], SAMPLES_PLAYED
    for name, found in differing[:MAX_DRAWN]:
        played = (size := found.a.samples + found.b.samples) <= room
        room -= size * played
        drawings.append(_drawing(name, found, played))
    undrawn = len(differing) - len(drawings)
    return render(
        "waveforms/diff/page",
        summary=summary,
        pairs=ordered,
        runs=runs,
        drawings=drawings,
        undrawn=undrawn,
        figure=figure,
    )


def _drawing(name: str, found: Difference, played: bool) -> Drawing:
    sides = found.a, found.b
    time = axis(side.duration_s for side in sides)
    peak = max(float(np.abs(side.outline).max(initial=0)) for side in sides) or 1.0
    lag = [(moment, float(span.samples)) for span in found.lag for moment in (span.start_s, span.end_s)]
    return Drawing(
        name,
        conclude(found.gates).status,
        found,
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
    return Wave(side, outline, seams_s, _sound(side) if played else None)


def _sound(side: Side) -> str | None:
    """A difference keeps no samples, so only a file that is still there can be played."""
    try:
        return sound_of(read_audio(Path(side.path)), lossless=True) if side.path and side.samples else None
    except InputError:
        return None
