"""Load a run's audio as clips for the listeners, a chunk at a time, so that memory stays flat."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from evalkit.audio.checks import signal_fault
from evalkit.audio.seams import seam_warnings
from evalkit.audio.speech import Speech, prepare
from evalkit.audio.wav import Audio, Span, read_audio, read_duration_s, read_file
from evalkit.errors import InputError
from evalkit.listeners.panels import Clip
from evalkit.readings import SignalReading, require_finite
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.text.language_table import whole_tag
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize
from evalkit.verdicts.flaws.find import measure_signal
from evalkit.workflows.judge.failures import Failure, attempt_each

SHORTEST_COUNTED_S = 0.5
"""A clip counts for at least this much, since even an empty one takes Whisper's time."""
LONGEST_CLIP_S = 30.0
"""Longer audio is a long recording, and is cut into its sentences first."""
PREPARING = "Preparing the clip"

Failed = list[tuple[Sample, Failure]]
Timed = tuple[Sample, float]
"""A sample, and the seconds that its audio lasts."""


@dataclass(frozen=True)
class Loaded:
    """A sample that is ready for the listeners, and what its signal shows."""

    sample: Sample
    clip: Clip
    """The clip, with one text. Samples with the same audio and language share one `speech` and one pass."""
    signal: SignalReading
    warnings: tuple[str, ...]


def clips_and_recordings(run: RunFolder, samples: Sequence[Sample]) -> tuple[list[Timed], list[Timed]]:
    """Separate the samples that are loaded whole from the long recordings."""
    timed = [(sample, length_s(run, sample)) for sample in samples]
    clips = [(sample, seconds) for sample, seconds in timed if seconds <= LONGEST_CLIP_S]
    return clips, [(sample, seconds) for sample, seconds in timed if seconds > LONGEST_CLIP_S]


def by_audio(timed: Sequence[Timed]) -> list[tuple[list[Sample], float]]:
    """Group the samples that share one pass, longest first, so that a chunk holds clips of like length."""
    groups: dict[tuple[str, str], tuple[list[Sample], float]] = {}
    for sample, seconds in timed:
        key = sample.audio_sha256 or sample.id, sample.language
        groups.setdefault(key, ([], seconds))[0].append(sample)
    return sorted(groups.values(), key=lambda group: -group[1])


def load_group(run: RunFolder, same: Sequence[Sample]) -> tuple[list[Loaded], Failed]:
    """Load one of the groups that `by_audio` gives."""
    outcomes = list(zip(same, attempt_each(PREPARING, partial(_load, run), same), strict=True))
    loaded = [outcome for _, outcome in outcomes if isinstance(outcome, Loaded)]
    return loaded, [(sample, outcome) for sample, outcome in outcomes if isinstance(outcome, Failure)]


def _load(run: RunFolder, same: Sequence[Sample]) -> Iterator[Loaded]:
    """Prepare samples that have the same audio. Each has its own file, which must be intact."""
    for sample in same:
        audio = load_audio(run, sample)
    shared = clip_of(audio, same)
    measured = cache(partial(measure_signal, audio))
    for sample, text, fault in zip(same, shared.texts, shared.faults, strict=True):
        clip = Clip(partial(load_audio, run, sample), shared.speech, (text,), (fault,))
        signal = measured(syllable_range(text))
        require_finite(signal, "signal")
        yield Loaded(sample, clip, signal, seam_warnings(audio, sample.chunk_samples))


def load_audio(run: RunFolder, sample: Sample) -> Audio:
    path = run.audio_path(sample)
    data = read_file(path)
    if sample.audio_sha256 not in (None, hashlib.sha256(data).hexdigest()):
        raise InputError(f"{path} has changed since it was recorded.")
    return read_audio(data, str(path))


def require_unchanged(run: RunFolder, sample: Sample) -> None:
    """Check a long recording's file, without holding it in memory. `load_span` does not."""
    if run.audio_has_changed(sample):
        raise InputError(f"{run.audio_path(sample)} has changed since it was recorded.")


def load_span(run: RunFolder, sample: Sample, start_s: float, end_s: float) -> Audio:
    return read_audio(run.audio_path(sample), span=Span(start_s, end_s))


def prepare_span(audio: Audio, start_s: float) -> Speech:
    """Prepare a part of a recording, with its times on the recording's clock."""
    speech = prepare(audio)
    return replace(speech, offset_s=speech.offset_s + start_s)


def length_s(run: RunFolder, sample: Sample) -> float:
    """Return the seconds that a sample counts for. Unreadable audio fails later, when it is loaded."""
    with suppress(InputError):
        return max(read_duration_s(run.audio_path(sample)), SHORTEST_COUNTED_S)
    return SHORTEST_COUNTED_S


def clip_of(audio: Audio, samples: Sequence[Sample]) -> Clip:
    speech = prepare(audio)
    texts = tuple(tokenize(sample.text or "", whole_tag(sample), sample.pronunciations) for sample in samples)
    faults = tuple(
        sample.talker_fault or signal_fault(audio, speech, syllable_range(text))
        for sample, text in zip(samples, texts, strict=True)
    )
    return Clip(lambda: audio, speech, texts, faults)
