"""`measure --inject`: cut known faults into a run's good clips, and count how many the panel catches."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from evalkit.audio.wav import wav_bytes
from evalkit.errors import InputError
from evalkit.faults.catalogue import FAULTS, SPLICES, Fault
from evalkit.faults.recording import Faulty, Recording
from evalkit.inputs.labels import manifest_labels
from evalkit.listeners.options import JudgeOptions
from evalkit.records import JudgedRun, Result, Sample, Verdict
from evalkit.stats.measurement import FAULT_COLUMN, Measurement, measure_run
from evalkit.store.cache import short_digest
from evalkit.store.run_folder import RunFolder, RunMeta, new_run_path
from evalkit.text.language_table import PRONOUNCED_LANGUAGES
from evalkit.workflows.calibrate.inject_flaws import derived_sample, with_injected_flaws
from evalkit.workflows.judge.clips import load_audio
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.judge.recorded_session import session_as_recorded
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.judge.sources import open_source


def measure_injected(source: Path, given: Mapping[str, Any], per_kind: int, out: Path | None) -> Measurement:
    """Measure what a panel catches in this talker's voice.

    `given` holds the judging options that the user named. A judged run supplies the others, and is unchanged.
    """
    run = open_source([source])
    if run.judges():
        session, judged = session_as_recorded(run, given), load_results(run.path)
    else:
        session = JudgingSession(JudgeOptions(**given))
        judged = session.judge(run)
    clips = good_clips(judged)
    session.load()
    spliced = record_splices(run, clips, dict.fromkeys(SPLICES, per_kind), out or new_run_path("inject"))
    measurement = measure_run(session.judge(spliced), manifest_labels(spliced.samples()))
    return with_injected_flaws(measurement, run, judged, session, per_kind)


def good_clips(judged: JudgedRun) -> list[Result]:
    """Return the distinct clips that were judged correct and have times for their words."""
    passed = [result for result in judged.results if result.judgement.verdict is Verdict.CORRECT]
    placed = [result for result in passed if any(word.start_s is not None for word in result.judgement.words)]
    if not passed:
        raise InputError(f"No clip of {judged.path} was judged correct, and faults are cut into good clips.")
    if not placed:
        names = ", ".join(language.name for language in PRONOUNCED_LANGUAGES)
        raise InputError(
            f"The phoneme listener placed no words in {judged.path}, so there is nowhere to cut. "
            f"Give a run in one of these languages: {names}."
        )
    return list({result.sample.audio_sha256: result for result in placed}.values())


def record_splices(
    source: RunFolder, clips: Sequence[Result], counts: Mapping[str, int], out: Path
) -> RunFolder:
    """Write a run with up to `counts` clips of each fault. The same clips always give the same run.

    Each clip gets each fault once at most. What was done is kept in extra columns, which the judge ignores.
    """
    clips = Random(0).sample(list(clips), len(clips))
    kinds = {FAULTS[name].key: count for name, count in counts.items()}
    settings = {"kinds": kinds, "clips": short_digest([clip.sample.audio_sha256 for clip in clips])}
    run = RunFolder.create(out, RunMeta(suite="inject", settings=settings))
    with run.sole_collector():
        stored = {sample.id for sample in run.samples()}
        for clip, fault, made in _splices(source, clips, counts):
            if (sample := spliced_sample(clip, fault, made)).id not in stored:
                run.add_sample(sample, wav_bytes(made.audio.samples, made.audio.rate))
    return run


def spliced_sample(clip: Result, fault: Fault, made: Faulty) -> Sample:
    """Return the labelled sample for a clip with a fault cut into it."""
    original = clip.sample
    extra = {
        "label": "correct" if fault.harmless else "garbled",
        FAULT_COLUMN: fault.name,
        "word": "" if made.word is None else clip.judgement.words[made.word].word,
        "at_s": "" if made.start_s is None else f"{made.start_s:.2f}",
        "speaker": original.extra.get("speaker") or original.id,
    }
    return derived_sample(original, fault.key, extra)


def _splices(
    source: RunFolder, clips: Sequence[Result], counts: Mapping[str, int]
) -> Iterator[tuple[Result, Fault, Faulty]]:
    """Cut the faults into one clip after another. Added speech is taken from the previous clip."""
    remaining, donor = Counter(counts), None
    for clip in clips:
        if not (wanted := [FAULTS[name] for name, count in remaining.items() if count > 0]):
            return
        recording = Recording(load_audio(source, clip.sample), clip.judgement.words, donor)
        for fault in wanted:
            if made := fault.make(recording, Random(f"{clip.sample.id} {fault.key}")):
                remaining[fault.name] -= 1
                yield clip, fault, made
        donor = replace(recording, donor=None)
