"""A run's audio as clips for listeners, a chunk at a time, so that memory stays flat."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from evalkit.audio.checks import signal_fault
from evalkit.audio.measures import measure
from evalkit.audio.seams import seam_warnings
from evalkit.audio.speech import prepare
from evalkit.audio.wav import Audio, read_audio, read_file
from evalkit.errors import InputError
from evalkit.listeners.panels import Clip
from evalkit.readings import SignalReading
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize
from evalkit.workers import spread

SHORTEST_COUNTED_S = 0.5
"""A clip fills a chunk by at least this much, since even an empty one takes Whisper's time."""
USUAL_BYTES_PER_S = 48_000

Unreadable = list[tuple[Sample, str]]
"""Samples whose audio could not be read, and why."""


@dataclass(frozen=True)
class Group:
    """Samples with the same audio and language, which share one pass, and what each one's signal shows."""

    samples: list[Sample]
    clip: Clip
    signals: list[SignalReading]
    warnings: list[tuple[str, ...]]


def chunks(
    run: RunFolder, samples: Sequence[Sample], chunk_s: float, workers: int = 0
) -> Iterator[tuple[list[Group], Unreadable]]:
    """About `chunk_s` of audio each, longest first, so that a chunk holds clips of like length."""
    alike: dict[tuple[str, str], list[Sample]] = {}
    for sample in samples:
        alike.setdefault((sample.audio_sha256 or sample.id, sample.language), []).append(sample)
    sized = sorted(((same, _rough_s(run, same[0])) for same in alike.values()), key=lambda pair: -pair[1])
    groups: list[Group] = []
    unreadable: Unreadable = []
    seconds = 0.0
    for group, faults in spread(partial(_load, run), sized, workers):
        unreadable += faults
        if group:
            groups.append(group)
            seconds += max(group.signals[0].duration_s, SHORTEST_COUNTED_S)
        if seconds >= chunk_s:
            yield groups, unreadable
            groups, unreadable, seconds = [], [], 0.0
    yield groups, unreadable


def _load(run: RunFolder, same: Sequence[Sample]) -> tuple[Group | None, Unreadable]:
    heard, unreadable, audio = [], [], None
    for sample in same:
        try:
            audio = load_audio(run, sample)
            heard.append(sample)
        except InputError as error:
            unreadable.append((sample, str(error)))
    if audio is None:
        return None, unreadable
    clip = replace(clip_of(audio, heard), audio=partial(load_audio, run, heard[0]))
    measured = cache(partial(measure, audio))
    signals = [measured(syllable_range(text)) for text in clip.texts]
    return Group(heard, clip, signals, [seam_warnings(audio, own.chunk_samples) for own in heard]), unreadable


def load_audio(run: RunFolder, sample: Sample) -> Audio:
    path = run.audio_path(sample)
    data = read_file(path)
    if sample.audio_sha256 not in (None, hashlib.sha256(data).hexdigest()):
        raise InputError(f"{path} has changed since it was recorded.")
    return read_audio(data, str(path))


def _rough_s(run: RunFolder, sample: Sample) -> float:
    path = run.audio_path(sample)
    return max(path.stat().st_size / USUAL_BYTES_PER_S if path.exists() else 0.0, SHORTEST_COUNTED_S)


def clip_of(audio: Audio, samples: Sequence[Sample]) -> Clip:
    speech = prepare(audio)
    texts = tuple(tokenize(sample.text or "", sample.language, sample.pronunciations) for sample in samples)
    faults = tuple(
        sample.talker_fault or signal_fault(audio, speech, syllable_range(text))
        for sample, text in zip(samples, texts, strict=True)
    )
    return Clip(lambda: audio, speech, texts, faults)
