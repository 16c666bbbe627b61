"""Have an optional listener hear long recordings in parts, and join its readings of each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, islice, pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from evalkit.audio.embeddings import pack, unit, unpack
from evalkit.audio.speech import prepare
from evalkit.listeners.panels import Clip
from evalkit.readings import (
    Gap,
    PhonemeReading,
    QualityReading,
    Reading,
    VoiceContrast,
    VoiceReading,
    WordPhones,
)
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.text.sentences import excerpt
from evalkit.text.tokenized import NO_TEXT, TokenizedText
from evalkit.verdicts.recordings import joined_phonemes
from evalkit.workers import Sharing
from evalkit.workflows.judge.clips import load_span, prepare_span
from evalkit.workflows.judge.long.sections import Measured, Section

if TYPE_CHECKING:
    from evalkit.listeners.optional import OptionalListener

MARGIN_S = 0.05

Part = TypeVar("Part")
_Span = tuple[Sample, float, float, TokenizedText]
"""A part of a recording, with its start, its end and its text."""


def read_recordings(
    run: RunFolder,
    share: Sharing,
    by_panel: Callable[[Sample], Reading | None],
    listener: "OptionalListener",
    kind: type,
    recordings: Sequence[Measured],
) -> list[Any]:
    """Return a listener's reading of this `kind` for each recording.

    One that scores words hears the pieces of the reading that `by_panel` gives. Any other hears the sections.
    """
    if kind is PhonemeReading:
        wholes = [by_panel(one.sample) for one in recordings]
        spans = list(map(_spans_to_score, recordings, wholes))
        sized = [[(span, span[2] - span[1]) for span in own.values()] for own in spans]
        heard = _read_groups(share, listener, partial(_load_span, run), sized)
        return [
            _joined_words(whole, dict(zip(own, readings, strict=True)))
            for whole, own, readings in zip(wholes, spans, heard, strict=True)
        ]
    sections = [[((one.sample, section), section.length_s) for section in one.sections] for one in recordings]
    heard = _read_groups(share, listener, partial(_load_section, run), sections)
    join = _joined_voice if kind is VoiceReading else _joined_quality
    return [
        join(list(map(Section.placed, one.sections, readings)), one.sections)
        for one, readings in zip(recordings, heard, strict=True)
    ]


def _load_section(run: RunFolder, part: tuple[Sample, Section]) -> Clip:
    sample, section = part
    return Clip(None, prepare(section.load(run, sample)), (NO_TEXT,), (None,))


def _load_span(run: RunFolder, span: _Span) -> Clip:
    sample, start_s, end_s, text = span
    return Clip(None, prepare_span(load_span(run, sample, start_s, end_s), start_s), (text,), (None,))


def _read_groups(
    share: Sharing,
    listener: "OptionalListener",
    load: Callable[[Part], Clip],
    groups: Sequence[Sequence[tuple[Part, float]]],
) -> list[list[Any]]:
    """Return a reading of each part of each group. The groups share the listener's batches."""
    chunks = share(load, listener.read, list(chain(*groups)))
    readings = iter([reading for of_chunk, _ in chunks for (reading,) in of_chunk])
    return [list(islice(readings, len(group))) for group in groups]


def _words_of_pieces(whole: Reading) -> list[range]:
    """Return the indices of each piece's words. A recording that was not cut is its own piece."""
    ends = accumulate((len(piece.words) for piece in whole.pieces or [whole]), initial=0)
    return [range(*edges) for edges in pairwise(ends)]


def _spans_to_score(recording: Measured, whole: Reading | None) -> dict[range, _Span]:
    """Return the span of each piece that has words and good audio, by the indices of its words."""
    if whole is None or whole.error:
        return {}
    spans = {}
    for piece, words in zip(whole.pieces or [whole], _words_of_pieces(whole), strict=True):
        if words and not (piece.skipped or piece.signal_fault):
            start_s = max((piece.start_s or 0.0) - MARGIN_S, 0.0)
            end_s = recording.signal.duration_s if piece.end_s is None else piece.end_s + MARGIN_S
            spans[words] = recording.sample, start_s, end_s, excerpt(recording.text, words)
    return spans


def _joined_words(whole: Reading | None, readings: dict[range, PhonemeReading]) -> PhonemeReading | None:
    """Join the pieces' scores. Of two gaps that meet, the one with more speech is kept."""
    if whole is None or not (joined := joined_phonemes(list(readings.values()))):
        return None
    words, gaps = list[WordPhones](), [Gap()]
    for at in _words_of_pieces(whole):
        if (reading := readings.get(at)) and reading.words:
            words += reading.words
            gaps[-1:] = [max(reading.gaps[0], gaps[-1], key=attrgetter("nats")), *reading.gaps[1:]]
        else:
            words += [WordPhones((), ())] * len(at)
            gaps += [Gap()] * len(at)
    return joined if joined.abstained else replace(joined, words=tuple(words), gaps=tuple(gaps))


def _joined_quality(readings: Sequence[QualityReading], sections: Sequence[Section]) -> QualityReading:
    lengths_s = [section.length_s for section in sections]
    return QualityReading(round(float(np.average([one.mos for one in readings], weights=lengths_s)), 3))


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
