"""The second half of `measure --inject`: put known flaws into good clips, and count how many are found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from evalkit.audio.frames import PITCH_LAGS, RATE, frames_of
from evalkit.audio.wav import Audio, wav_bytes
from evalkit.errors import ModelError
from evalkit.faults.catalogue import faults_with
from evalkit.faults.recording import Faulty, Recording
from evalkit.records import FlawKind, JudgedRun, Result, Sample, Verdict
from evalkit.sandbox.voice import DEFAULT_VOICE, SECOND_VOICE, VOICE_LANGUAGE, cached_voice
from evalkit.stats.accuracy import share
from evalkit.stats.measurement import FAULT_COLUMN, Measurement
from evalkit.stats.trials import is_flawed
from evalkit.store.cache import short_digest
from evalkit.store.run_folder import NEXT_ORDER, RunFolder, RunMeta
from evalkit.text.markup import plain
from evalkit.workflows.judge.clips import load_audio
from evalkit.workflows.judge.flaw_finding import usual_profile, with_flaws
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.judge.optional_listening import OptionalListeners
from evalkit.workflows.judge.run_readings import RunReadings

FOLDER = "flaws"
SENTENCE = "The ferry leaves the harbour at noon, and most of the passengers stay on deck."
"""The text that the other speaker says when a clip is in a language that the voices cannot speak."""
HIGH_VOICE_HZ = 165.0


def with_injected_flaws(
    measurement: Measurement, source: RunFolder, judged: JudgedRun, session: JudgingSession, per_kind: int
) -> Measurement:
    """Put each kind of flaw into the source's good clips, and add the rates at which they are found.

    The flawed clips form a run of their own, which is compared with the source's usual voice and loudness.
    """
    readings = RunReadings(source, unsaved=judged.unsaved_readings)  # The source's folder stays as it is.
    heard = [r.sample for r in judged.results if r.sample.audio and r.judgement.verdict is not Verdict.ERROR]
    listeners = OptionalListeners(session.options).listen(readings, heard, judged.optional_listeners)
    correct = [r for r in with_flaws(readings, listeners, judged.results, whole=True) if _is_correct(r)]
    good = list({r.sample.audio_sha256: r for r in correct if not r.judgement.flaws}.values())
    Random(0).shuffle(good)
    settings = {"clips": short_digest([clip.sample.audio_sha256 for clip in good]), "per kind": per_kind}
    run = RunFolder.create(Path(measurement.path) / FOLDER, RunMeta(suite="inject", settings=settings))
    untried = {}
    with run.sole_collector():
        for kind in FlawKind:
            checkable = [
                clip for clip in good if kind is FlawKind.STALL or kind not in clip.judgement.unchecked
            ]
            if not checkable:
                untried[kind] = good[0].judgement.unchecked[kind] if good else "every good clip has a flaw"
            try:
                _record_flawed(run, source, kind, checkable[:per_kind])
            except ModelError as error:
                untried[kind] = str(error)
    made = session.judge(run)
    profile = usual_profile(readings, listeners, judged.results)
    results = with_flaws(RunReadings(run), made.optional_listeners, made.results, whole=True, profile=profile)
    caught = {kind.value: rate for kind in FlawKind if (rate := share(_catches(results, kind)))}
    untouched = share(flawed for result in correct if (flawed := is_flawed(result)) is not None)
    return replace(
        measurement, caught={**measurement.caught, **caught}, untried=untried, flawed_untouched=untouched
    )


def _is_correct(result: Result) -> bool:
    return result.judgement.verdict is Verdict.CORRECT


def _catches(results: Sequence[Result], kind: FlawKind) -> list[bool]:
    """Say for each clip that was given this flaw whether it was found. Another flaw does not count."""
    injected = (result for result in results if result.sample.extra[FAULT_COLUMN] == kind)
    return [any(flaw.kind is kind for flaw in result.judgement.flaws) for result in injected]


def _record_flawed(run: RunFolder, source: RunFolder, kind: FlawKind, clips: Sequence[Result]) -> None:
    """Add a copy of each clip with this flaw to `run`, unless it is there already."""
    stored = {sample.id for sample in run.samples()}
    for original in (clip.sample for clip in clips if f"{clip.sample.id}-{kind}" not in stored):
        sample = _sample_with_same_voice(original, kind, run, source)
        audio, random = load_audio(source, original), Random(sample.id)
        recording = Recording(audio, other_voice=partial(_other_speaker, audio, original))
        made = random.choice(faults_with(kind)).make(recording, random) or Faulty(audio)
        if kind is FlawKind.OTHER_VOICE and original.language != VOICE_LANGUAGE:
            sample = replace(sample, text=SENTENCE, language=VOICE_LANGUAGE, pronunciations={})
        if made.stall_s:
            half = len(audio.samples) // 2
            sizes, arrivals_s = (half, len(audio.samples) - half), (0.0, half / audio.rate + made.stall_s)
            sample = replace(sample, chunk_samples=sizes, chunk_arrivals_s=arrivals_s)
        run.add_sample(sample, wav_bytes(made.audio.samples, made.audio.rate))


def derived_sample(original: Sample, kind: str, extra: Mapping[str, str]) -> Sample:
    """Return a sample with the original's text, for its audio with this kind of fault in it."""
    return Sample(
        f"{original.id}-{kind}",
        original.text,
        None,
        order=NEXT_ORDER,
        language=original.language,
        language_tag=original.language_tag,
        pronunciations=original.pronunciations,
        extra=extra,
    )


def _sample_with_same_voice(original: Sample, kind: FlawKind, run: RunFolder, source: RunFolder) -> Sample:
    """Return a derived sample that keeps the original's request and reference clip."""
    reference = source.audio_path(replace(original, audio=original.ref_audio)) if original.ref_audio else None
    return replace(
        derived_sample(original, kind, {**original.extra, FAULT_COLUMN: kind.value}),
        request=original.request,
        ref_audio=run.add_reference(reference.read_bytes()) if reference and reference.is_file() else None,
    )


def _other_speaker(audio: Audio, sample: Sample) -> Audio:
    """Say the clip's text in a man's voice if the clip's own voice is high, and otherwise in a woman's."""
    name = DEFAULT_VOICE if _pitch_hz(audio) > HIGH_VOICE_HZ else SECOND_VOICE
    text = plain(sample.text or "") if sample.language == VOICE_LANGUAGE else SENTENCE
    return cached_voice(name).speak(text, 0)


def _pitch_hz(audio: Audio) -> float:
    """Estimate the median pitch of the frames that are at least as loud as the speech's mean."""
    frames = frames_of(audio)
    correlation = np.fft.irfft(np.sqrt(frames.power[frames.level_db >= min(0, frames.level_db.max())]))
    return RATE / float(np.median(PITCH_LAGS.start + correlation[:, PITCH_LAGS].argmax(1)))
