"""Measure the signal of long recordings, a section at a time.

The readings of a recording's sections are joined into one for the whole, with the worst of each measure.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import islice
from math import inf
from operator import attrgetter
from typing import Any

import numpy as np

from evalkit.audio.activity import find_activity
from evalkit.audio.wav import Audio
from evalkit.readings import SignalReading, VoiceReading, require_finite
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.text.language_table import whole_tag
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import TokenizedText, tokenize
from evalkit.verdicts.flaws.find import measure_signal
from evalkit.workers import spread
from evalkit.workflows.judge.clips import Timed, load_span, require_unchanged

SECTION_S = 60.0
"""A section holds one to two times this much audio, and half of this more if it has a long silence."""
AUDIBLE_SHARE = 0.05
WORST_BY = {
    **dict.fromkeys(("pause", "voiceless"), "length_s"),
    **dict.fromkeys(("floor", "noise", "echo"), "level_db"),
    "second_voice": "evidence",
}
"""For each measure that is a stretch of the audio, the attribute by which the worst is chosen."""


@dataclass(frozen=True)
class Section:
    """A part of a recording. Most of a long silence in it is left out of its audio."""

    start_s: float
    end_s: float
    left_out_at_s: float = inf
    left_out_s: float = 0.0

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s - self.left_out_s

    def load(self, run: RunFolder, sample: Sample) -> Audio:
        if not self.left_out_s:
            return load_span(run, sample, self.start_s, self.end_s)
        before = load_span(run, sample, self.start_s, self.left_out_at_s)
        after = load_span(run, sample, self.left_out_at_s + self.left_out_s, self.end_s)
        return Audio(np.concatenate([before.samples, after.samples]), before.rate)

    def placed(self, value: Any) -> Any:
        """Move all the times in a reading of this section's audio onto the recording's clock."""
        if isinstance(value, tuple):
            return tuple(map(self.placed, value))
        if hasattr(value, "start_s"):
            return replace(value, start_s=self._time_s(value.start_s), end_s=self._time_s(value.end_s))
        if isinstance(value, SignalReading | VoiceReading):
            return replace(value, **{name: self.placed(field) for name, field in vars(value).items()})
        return value

    def _time_s(self, own_s: float) -> float:
        time_s = self.start_s + own_s
        return round(time_s + (self.left_out_s if time_s > self.left_out_at_s else 0.0), 3)


@dataclass(frozen=True)
class Measured:
    """A long recording, and what its signal shows."""

    sample: Sample
    text: TokenizedText
    signal: SignalReading
    sections: tuple[Section, ...]
    """Once they have been measured, only those that have speech."""


def measure_recordings(run: RunFolder, recordings: Sequence[Timed]) -> Iterator[Measured]:
    """Check each recording's file, divide it and measure it, all in this process."""
    for sample, _ in recordings:
        require_unchanged(run, sample)
    return measure_sections(run, list(divide_recordings(run, recordings, workers=0)), workers=0)


def divide_recordings(run: RunFolder, recordings: Sequence[Timed], workers: int) -> Iterator[Measured]:
    """Yield each recording with its text and its sections, not yet measured. Any workers start at once."""
    return spread(partial(_divide, run), ((timed, timed[1]) for timed in recordings), workers)


def measure_sections(run: RunFolder, divided: Sequence[Measured], workers: int) -> Iterator[Measured]:
    """Yield each divided recording with what its signal shows. Any workers start at once."""
    parts = (
        ((one.sample, one.signal, section), section.length_s) for one in divided for section in one.sections
    )
    signals = spread(partial(_measure_section, run), parts, workers)
    return (_joined(one, list(islice(signals, len(one.sections)))) for one in divided)


def _divide(run: RunFolder, recording: Timed) -> Measured:
    """Find a recording's sections. Its signal so far has only its length and its syllables."""
    sample, duration_s = recording
    text = tokenize(sample.text or "", whole_tag(sample), sample.pronunciations)
    signal = SignalReading(duration_s, syllables=syllable_range(text))
    return Measured(sample, text, signal, tuple(_sections(run, sample, duration_s)))


def _measure_section(run: RunFolder, part: tuple[Sample, SignalReading, Section]) -> SignalReading:
    sample, whole, section = part
    audio = section.load(run, sample)
    fewest, most = (round(count * audio.duration_s / whole.duration_s) for count in whole.syllables)
    return section.placed(measure_signal(audio, (fewest, most)))


def _joined(divided: Measured, signals: Sequence[SignalReading]) -> Measured:
    whole, signal = divided.signal, SignalReading(divided.signal.duration_s)
    if spoken := {
        section: one for section, one in zip(divided.sections, signals, strict=True) if one.speech_s
    }:
        signal = _joined_signal(list(spoken.values()))
        signal = replace(signal, duration_s=whole.duration_s, syllables=whole.syllables)
    require_finite(signal, "signal")
    return replace(divided, signal=signal, sections=tuple(spoken))


def _sections(run: RunFolder, sample: Sample, duration_s: float) -> Iterator[Section]:
    """Cut at loud moments, so that no pause is divided between two sections."""
    start_s, search_s, peak, window_s = 0.0, SECTION_S, 0.0, SECTION_S / 2

    def until(end_s: float) -> Section:
        kept_until_s = start_s + SECTION_S + window_s
        return Section(start_s, end_s, kept_until_s, max(round(search_s - kept_until_s), 0))

    while search_s + SECTION_S < duration_s:
        audio = load_span(run, sample, search_s, search_s + window_s)
        sizes = np.abs(np.nan_to_num(audio.samples))
        if sizes.max() > AUDIBLE_SHARE * (peak := max(peak, sizes.max())) or _has_speech(audio):
            cut_s = round(search_s + int(sizes.argmax()) / audio.rate, 2)
            yield until(cut_s)
            start_s, search_s = cut_s, cut_s + SECTION_S
        else:
            search_s += window_s
    yield until(duration_s)


def _has_speech(audio: Audio) -> bool:
    activity = find_activity(audio)
    return activity is not None and activity.is_speech


def _joined_signal(signals: Sequence[SignalReading]) -> SignalReading:
    """Take the worst of each stretch, all of each list of them, and the mean of each number."""
    joined: dict[str, Any] = {}
    for name in (field.name for field in fields(SignalReading)):
        measured = [signal for signal in signals if getattr(signal, name) is not None]
        values = [getattr(signal, name) for signal in measured]
        if not values:
            joined[name] = None
        elif name in WORST_BY:
            joined[name] = max(values, key=attrgetter(WORST_BY[name]))
        elif isinstance(values[0], tuple):
            joined[name] = sum(values, ())
        else:
            joined[name] = round(float(np.average(values, weights=[one.speech_s for one in measured])), 2)
    return replace(SignalReading(**joined), speech_s=round(sum(signal.speech_s for signal in signals), 2))
