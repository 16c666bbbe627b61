"""Measure a long recording, and have the optional listeners hear it, a section at a time.

The readings of the sections are joined into one for the whole, which holds the worst of each measure.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import accumulate, pairwise
from math import inf
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from evalkit.audio.activity import find_activity
from evalkit.audio.embeddings import pack, unit, unpack
from evalkit.audio.speech import Speech, prepare
from evalkit.audio.wav import Audio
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
from evalkit.text.tokenized import NO_TEXT, TokenizedText, tokenize
from evalkit.verdicts.flaws.find import measure_signal
from evalkit.verdicts.recordings import joined_phonemes
from evalkit.workers import Sharing, each_of, in_this_thread
from evalkit.workflows.judge.clips import PREPARING, Timed, load_span, prepare_span, require_unchanged
from evalkit.workflows.judge.failures import Failure, attempt

if TYPE_CHECKING:
    from evalkit.listeners.optional import OptionalListener

SECTION_S = 60.0
"""A section holds one to two times this much audio, and half of this more if it has a long silence."""
AUDIBLE_SHARE = 0.05
MARGIN_S = 0.05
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
    """A long recording whose signal has been measured."""

    run: RunFolder
    sample: Sample
    text: TokenizedText
    signal: SignalReading
    sections: tuple[Section, ...]
    """Those that have speech."""
    share: Sharing
    by_panel: Callable[[], Reading | None]
    """Gives the panel's reading of the recording."""

    def heard_by(self, listener: "OptionalListener", kind: type) -> Any:
        """Return a listener's reading of this `kind`. One that scores words hears the panel's pieces."""
        if kind is PhonemeReading:
            return self._score_words(listener, self.by_panel())
        hear = partial(_hear_section, listener, self.run, self.sample)
        readings = each_of(self.share, hear, [(one, one.length_s) for one in self.sections])
        if kind is VoiceReading:
            return _joined_voice(readings, self.sections)
        lengths_s = [one.length_s for one in self.sections]
        return QualityReading(round(float(np.average([one.mos for one in readings], weights=lengths_s)), 3))

    def _read_pieces(
        self, listener: "OptionalListener", pieces: Sequence[tuple[Reading, TokenizedText]]
    ) -> list[PhonemeReading]:
        sized = []
        for piece, text in pieces:
            start_s = max((piece.start_s or 0.0) - MARGIN_S, 0.0)
            end_s = self.signal.duration_s if piece.end_s is None else piece.end_s + MARGIN_S
            sized.append(((start_s, end_s, text), end_s - start_s))
        return each_of(self.share, partial(_hear_span, listener, self.run, self.sample), sized)

    def _score_words(self, listener: "OptionalListener", recording: Reading | None) -> PhonemeReading | None:
        """Score each piece, and join the results. Of two gaps that meet, the one with more speech is kept."""
        if recording is None or recording.error:
            return None
        if not recording.pieces:
            return (
                None if recording.signal_fault else self._read_pieces(listener, [(recording, self.text)])[0]
            )
        edges = pairwise(accumulate((len(piece.words) for piece in recording.pieces), initial=0))
        places = [range(*edge) for edge in edges]
        asked = {
            at: (piece, excerpt(self.text, at))
            for piece, at in zip(recording.pieces, places, strict=True)
            if at and not (piece.skipped or piece.signal_fault)
        }
        readings = dict(zip(asked, self._read_pieces(listener, list(asked.values())), strict=True))
        words, gaps = list[WordPhones](), [Gap()]
        for at in places:
            if (reading := readings.get(at)) and reading.words:
                words += reading.words
                gaps[-1:] = [max(gaps[-1], reading.gaps[0], key=attrgetter("nats")), *reading.gaps[1:]]
            else:
                words += [WordPhones((), ())] * len(at)
                gaps += [Gap()] * len(at)
        joined = joined_phonemes(list(readings.values()))
        return (
            joined
            if not joined or joined.abstained
            else replace(joined, words=tuple(words), gaps=tuple(gaps))
        )


def _read(listener: "OptionalListener", speech: Speech, text: TokenizedText) -> Any:
    return listener.read([Clip(None, speech, (text,), (None,))])[0][0]


def _hear_section(listener: "OptionalListener", run: RunFolder, sample: Sample, section: Section) -> Any:
    return section.placed(_read(listener, prepare(section.load(run, sample)), NO_TEXT))


def _hear_span(
    listener: "OptionalListener", run: RunFolder, sample: Sample, span: tuple[float, float, TokenizedText]
) -> Any:
    start_s, end_s, text = span
    return _read(listener, prepare_span(load_span(run, sample, start_s, end_s), start_s), text)


def measure_recording(
    run: RunFolder,
    recording: Timed,
    share: Sharing = in_this_thread,
    by_panel: Callable[[], Reading | None] = lambda: None,
) -> Measured | Failure:
    """Measure a recording's signal, or say why that failed."""
    return attempt(PREPARING, _measure, run, *recording, share, by_panel)


def _measure_section(
    run: RunFolder, sample: Sample, syllables_per_s: tuple[float, float], section: Section
) -> SignalReading:
    audio = section.load(run, sample)
    fewest, most = (round(rate * audio.duration_s) for rate in syllables_per_s)
    return section.placed(measure_signal(audio, (fewest, most)))


def _measure(
    run: RunFolder, sample: Sample, duration_s: float, share: Sharing, by_panel: Callable[[], Reading | None]
) -> Measured:
    require_unchanged(run, sample)
    text = tokenize(sample.text or "", whole_tag(sample), sample.pronunciations)
    fewest, most = syllable_range(text)
    sections = list(_sections(run, sample, duration_s))
    measure = partial(_measure_section, run, sample, (fewest / duration_s, most / duration_s))
    signals = each_of(share, measure, [(section, section.length_s) for section in sections])
    spoken = {section: signal for section, signal in zip(sections, signals, strict=True) if signal.speech_s}
    signal = SignalReading(duration_s)
    if spoken:
        signal = replace(
            _joined_signal(list(spoken.values())), duration_s=duration_s, syllables=(fewest, most)
        )
    require_finite(signal, "signal")
    return Measured(run, sample, text, signal, tuple(spoken), share, by_panel)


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


def _joined_voice(voices: Sequence[VoiceReading], sections: Sequence[Section]) -> VoiceReading:
    """Average the voice. The part that differs most may be inside a section, or may be a whole one."""
    if len(voices) == 1:
        return voices[0]
    weighted = np.stack([unpack(voice.embedding) * voice.speech_s for voice in voices])
    total, speech_s = weighted.sum(0), sum(voice.speech_s for voice in voices)
    contrasts = [voice.contrast for voice in voices if voice.contrast]
    for voice, own, section in zip(voices, weighted, sections, strict=True):
        if voice.contrast:
            similarity = round(float(unit(own) @ unit(total - own)), 4)
            lengths_s = voice.speech_s, speech_s - voice.speech_s
            contrasts.append(VoiceContrast(section.start_s, section.end_s, similarity, lengths_s))
    return VoiceReading(pack(total), speech_s, min(contrasts, key=attrgetter("similarity"), default=None))
