"""Measure a long recording, and have the optional listeners hear it, a section at a time.

The readings of the sections are joined into one for the whole, which holds the worst of each measure.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from evalkit.audio.embeddings import pack, unit, unpack
from evalkit.listeners.panels import Clip
from evalkit.readings import (
    Gap,
    PhonemeReading,
    QualityReading,
    Reading,
    SignalReading,
    VoiceContrast,
    VoiceReading,
    WordPhones,
    require_finite,
)
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.text.language_table import whole_tag
from evalkit.text.sentences import excerpt
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import TokenizedText, tokenize
from evalkit.verdicts.flaws.find import measure_signal
from evalkit.verdicts.recordings import joined_phonemes
from evalkit.workflows.judge.clips import PREPARING, Timed, load_span, prepare_span, require_unchanged
from evalkit.workflows.judge.failures import Failure, attempt

if TYPE_CHECKING:
    from evalkit.listeners.optional import OptionalListener

SECTION_S = 60.0
"""A section lasts one to two times this, unless a long silence makes it longer."""
AUDIBLE_SHARE = 0.05
MARGIN_S = 0.05
WORST_BY = {
    **dict.fromkeys(("pause", "voiceless"), "length_s"),
    **dict.fromkeys(("floor", "noise", "echo"), "level_db"),
    "second_voice": "evidence",
}
"""For each measure that is a stretch of the audio, the attribute by which the worst is chosen."""

Span = tuple[float, float]


@dataclass(frozen=True)
class Measured:
    """A long recording whose signal has been measured."""

    run: RunFolder
    sample: Sample
    text: TokenizedText
    signal: SignalReading
    sections: tuple[Span, ...]
    """Those that have speech."""

    def heard_by(
        self, listener: "OptionalListener", kind: type, by_panel: Callable[[], Reading | None]
    ) -> Any:
        """Return a listener's reading of this `kind`. One that scores words hears the panel's pieces."""
        if kind is PhonemeReading:
            return self._score_words(listener, by_panel())
        readings = [self._read(listener, span, self.text) for span in self.sections]
        if kind is VoiceReading:
            return _joined_voice(readings, self.sections)
        lengths_s = [end_s - start_s for start_s, end_s in self.sections]
        return QualityReading(round(float(np.average([one.mos for one in readings], weights=lengths_s)), 3))

    def _read(self, listener: "OptionalListener", span: Span, text: TokenizedText) -> Any:
        speech = prepare_span(load_span(self.run, self.sample, *span), span[0])
        return listener.read([Clip(None, speech, (text,), (None,))])[0][0]

    def _score_words(self, listener: "OptionalListener", recording: Reading | None) -> PhonemeReading | None:
        """Score each piece, and join the results. Of two gaps that meet, the one with more speech is kept."""
        if not (recording and recording.pieces):
            is_broken = recording and recording.signal_fault
            return None if is_broken else self._read(listener, (0.0, self.signal.duration_s), self.text)
        readings, words, gaps = [], list[WordPhones](), [Gap()]
        for piece in recording.pieces:
            at, reading = range(len(words), len(words) + len(piece.words)), None
            if at and not (piece.skipped or piece.signal_fault):
                span = max((piece.start_s or 0.0) - MARGIN_S, 0.0), (piece.end_s or 0.0) + MARGIN_S
                readings.append(reading := self._read(listener, span, excerpt(self.text, at)))
            if reading and reading.words:
                words += reading.words
                gaps[-1:] = [max(gaps[-1], reading.gaps[0], key=attrgetter("nats")), *reading.gaps[1:]]
            else:
                words += [WordPhones((), ())] * len(at)
                gaps += [Gap()] * len(at)
        joined = joined_phonemes(readings)
        return (
            joined
            if not joined or joined.abstained
            else replace(joined, words=tuple(words), gaps=tuple(gaps))
        )


def measure_recording(run: RunFolder, recording: Timed) -> Measured | Failure:
    """Measure a recording's signal, or say why that failed. A worker process can do it."""
    return attempt(PREPARING, _measure, run, *recording)


def _measure(run: RunFolder, sample: Sample, duration_s: float) -> Measured:
    require_unchanged(run, sample)
    text = tokenize(sample.text or "", whole_tag(sample), sample.pronunciations)
    fewest, most = syllable_range(text)
    spoken: dict[Span, SignalReading] = {}
    for start_s, end_s in _sections(run, sample, duration_s):
        share = (end_s - start_s) / duration_s
        audio = load_span(run, sample, start_s, end_s)
        if (signal := measure_signal(audio, (round(fewest * share), round(most * share)))).speech_s:
            spoken[start_s, end_s] = _later_by(start_s, signal)
    signal = SignalReading(duration_s)
    if spoken:
        signal = replace(
            _joined_signal(list(spoken.values())), duration_s=duration_s, syllables=(fewest, most)
        )
    require_finite(signal, "signal")
    return Measured(run, sample, text, signal, tuple(spoken))


def _sections(run: RunFolder, sample: Sample, duration_s: float) -> Iterator[Span]:
    """Cut at loud moments, so that no pause is divided between two sections."""
    start_s, search_s, peak = 0.0, SECTION_S, 0.0
    while search_s + SECTION_S < duration_s:
        audio = load_span(run, sample, search_s, search_s + SECTION_S / 2)
        sizes = np.abs(np.nan_to_num(audio.samples))
        if sizes.max() > AUDIBLE_SHARE * (peak := max(peak, sizes.max())):
            cut_s = round(search_s + int(sizes.argmax()) / audio.rate, 2)
            yield start_s, cut_s
            start_s, search_s = cut_s, cut_s + SECTION_S
        else:
            search_s += SECTION_S / 2
    yield start_s, duration_s


def _later_by(seconds: float, signal: SignalReading) -> SignalReading:
    """Move a section's measures onto the recording's clock."""

    def moved(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(moved, value))
        if not hasattr(value, "start_s"):
            return value
        return replace(
            value, start_s=round(value.start_s + seconds, 3), end_s=round(value.end_s + seconds, 3)
        )

    return SignalReading(**{name: moved(value) for name, value in vars(signal).items()})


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


def _joined_voice(voices: Sequence[VoiceReading], sections: Sequence[Span]) -> VoiceReading:
    """Average the voice. The part that differs most may be inside a section, or may be a whole one."""
    if len(voices) == 1:
        return voices[0]
    weighted = np.stack([unpack(voice.embedding) * voice.speech_s for voice in voices])
    total, speech_s = weighted.sum(0), sum(voice.speech_s for voice in voices)
    contrasts = [voice.contrast for voice in voices if voice.contrast]
    for voice, own, span in zip(voices, weighted, sections, strict=True):
        if voice.contrast:
            similarity = round(float(unit(own) @ unit(total - own)), 4)
            contrasts.append(VoiceContrast(*span, similarity, (voice.speech_s, speech_s - voice.speech_s)))
    return VoiceReading(pack(total), speech_s, min(contrasts, key=attrgetter("similarity"), default=None))
