"""A run's audio as clips for listeners, a chunk at a time, so that memory stays flat."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalkit.audio.checks import signal_fault
from evalkit.audio.speech import prepare
from evalkit.audio.wav import Audio, read_audio, read_file
from evalkit.errors import InputError
from evalkit.listeners.panels import Clip
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize

SHORTEST_COUNTED_S = 0.5
"""A clip fills a chunk by at least this much, since even an empty one takes Whisper's time."""


@dataclass(frozen=True)
class Group:
    """Samples with the same audio and language, which share one pass."""

    samples: list[Sample]
    clip: Clip


def chunks(
    run: RunFolder, samples: Sequence[Sample], chunk_s: float
) -> Iterator[tuple[list[Group], list[tuple[Sample, str]]]]:
    """About `chunk_s` of audio each, with the samples whose audio could not be read, and why."""
    groups: list[Group] = []
    unreadable: list[tuple[Sample, str]] = []
    seconds = 0.0
    for same in _same_audio(run, samples):
        heard, audio = [], None
        for sample in same:
            try:
                audio = load_audio(run, sample)
                heard.append(sample)
            except InputError as error:
                unreadable.append((sample, str(error)))
        if audio is not None:
            groups.append(Group(heard, clip_of(audio, heard)))
            seconds += max(audio.duration_s, SHORTEST_COUNTED_S)
        if seconds >= chunk_s:
            yield groups, unreadable
            groups, unreadable, seconds = [], [], 0.0
    yield groups, unreadable


def load_audio(run: RunFolder, sample: Sample) -> Audio:
    path = run.audio_path(sample)
    data = read_file(path)
    if sample.audio_sha256 not in (None, hashlib.sha256(data).hexdigest()):
        raise InputError(f"{path} has changed since it was recorded.")
    return read_audio(data, str(path))


def _same_audio(run: RunFolder, samples: Sequence[Sample]) -> list[list[Sample]]:
    """Longest first, so that a chunk holds clips of like length."""
    groups: dict[tuple[str, str], list[Sample]] = {}
    for sample in samples:
        groups.setdefault((sample.audio_sha256 or sample.id, sample.language), []).append(sample)

    def size(group: list[Sample]) -> int:
        path = run.audio_path(group[0])
        return path.stat().st_size if path.exists() else 0

    return sorted(groups.values(), key=size, reverse=True)


def clip_of(audio: Audio, samples: Sequence[Sample]) -> Clip:
    speech = prepare(audio)
    texts = tuple(tokenize(sample.text or "", sample.language, sample.pronunciations) for sample in samples)
    faults = tuple(
        sample.talker_fault or signal_fault(audio, speech, syllable_range(text))
        for sample, text in zip(samples, texts, strict=True)
    )
    return Clip(audio, speech, texts, faults)
