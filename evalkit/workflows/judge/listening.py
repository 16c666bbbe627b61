"""A run's audio put before a panel, a helping at a time, with doubtful readings heard again in full."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from evalkit.audio.checks import signal_fault
from evalkit.audio.seams import seam_warnings
from evalkit.audio.speech import prepare
from evalkit.audio.wav import Audio, read_audio
from evalkit.errors import InputError
from evalkit.listeners.panels import SEATS, Clip
from evalkit.readings import Reading
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.text.markup import plain
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.reread import near_the_line

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel

SHORTEST_COUNTED_S = 0.5
"""A clip fills a helping by at least this much, since even an empty one takes Whisper's time."""


@dataclass(frozen=True)
class _Group:
    """Samples with the same audio and language, which share one pass."""

    samples: list[Sample]
    clip: Clip


def listen(
    panel: "Panel", run: RunFolder, samples: Sequence[Sample], calibration: Calibration
) -> Iterator[tuple[Sample, Reading]]:
    """Readings as they are made, so that a killed run keeps what it has heard, and memory stays flat."""
    helping: list[_Group] = []
    seconds = 0.0
    for group in _same_audio(run, samples):
        heard, audio = [], None
        for sample in group:
            try:
                audio = load_audio(run, sample)
                heard.append(sample)
            except InputError as error:
                yield sample, Reading(plain(sample.text or ""), (), error=str(error))
        if audio is not None:
            helping.append(_Group(heard, _clip(audio, heard)))
            seconds += max(audio.duration_s, SHORTEST_COUNTED_S)
        if seconds >= panel.helping_s:
            yield from _read(panel, helping, calibration)
            helping, seconds = [], 0.0
    yield from _read(panel, helping, calibration)


def load_audio(run: RunFolder, sample: Sample) -> Audio:
    path = run.audio_path(sample)
    audio = read_audio(path)
    if sample.audio_sha256 not in (None, hashlib.sha256(path.read_bytes()).hexdigest()):
        raise InputError(f"{path} has changed since it was recorded.")
    return audio


def _read(
    panel: "Panel", helping: Sequence[_Group], calibration: Calibration
) -> Iterator[tuple[Sample, Reading]]:
    def looping(_: Sample, reading: Reading) -> list[str]:
        return [seat for seat in _folded_seats(reading) if getattr(reading, seat).loops]

    def doubtful(sample: Sample, reading: Reading) -> list[str]:
        return _folded_seats(reading) if near_the_line(sample, reading, calibration) else []

    for group, readings in zip(helping, panel.read([group.clip for group in helping]), strict=True):
        readings = _reread(panel, group, readings, "loop", looping)
        readings = _reread(panel, group, readings, "near the line", doubtful)
        for sample, reading in zip(group.samples, readings, strict=True):
            yield sample, replace(reading, warnings=seam_warnings(group.clip.audio, sample.chunk_samples))


def _folded_seats(reading: Reading) -> list[str]:
    return [seat for seat in SEATS if (own := getattr(reading, seat)) and not own.full_window]


def _reread(
    panel: "Panel",
    group: _Group,
    readings: Sequence[Reading],
    why: Literal["loop", "near the line"],
    choose_seats: Callable[[Sample, Reading], list[str]],
) -> list[Reading]:
    seats = list(map(choose_seats, group.samples, readings))
    marked = [
        replace(reading, reread=why) if own else reading for reading, own in zip(readings, seats, strict=True)
    ]
    return panel.reread(group.clip, marked, seats)


def _same_audio(run: RunFolder, samples: Sequence[Sample]) -> list[list[Sample]]:
    """Longest first, so that a helping holds clips of like length."""
    groups: dict[tuple[str, str], list[Sample]] = {}
    for sample in samples:
        groups.setdefault((sample.audio_sha256 or sample.id, sample.language), []).append(sample)

    def size(group: list[Sample]) -> int:
        path = run.audio_path(group[0])
        return path.stat().st_size if path.exists() else 0

    return sorted(groups.values(), key=size, reverse=True)


def _clip(audio: Audio, samples: Sequence[Sample]) -> Clip:
    speech = prepare(audio)
    texts = tuple(tokenize(sample.text or "", sample.language, sample.pronunciations) for sample in samples)
    faults = tuple(
        sample.talker_fault or signal_fault(audio, speech, syllable_range(text))
        for sample, text in zip(samples, texts, strict=True)
    )
    return Clip(audio, speech, texts, faults)
