"""Known faults cut into a run's own good clips, as a run folder that needs no labelling."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from evalkit.audio.splices import Recording, Splice, Spliced, splice
from evalkit.audio.wav import wav_bytes
from evalkit.errors import InputError
from evalkit.inputs.labels import own_labels
from evalkit.listeners.options import JudgeOptions
from evalkit.records import JudgedRun, Result, Sample, Verdict
from evalkit.stats.measurement import FAULT_COLUMN, Measurement, measure_run
from evalkit.store.cache import digest
from evalkit.store.run_folder import RunFolder, RunMeta, new_run_path
from evalkit.workflows.calibrate.inject_flaws import derived_sample, with_injected_flaws
from evalkit.workflows.judge.as_recorded import judge_as_recorded
from evalkit.workflows.judge.clips import load_audio
from evalkit.workflows.judge.job import Judge
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.judge.sources import open_source


def measure_injected(source: Path, given: Mapping[str, Any], per_kind: int, out: Path | None) -> Measurement:
    """What a panel catches in this talker's voice. `given` holds the judging options that the user named.

    A judged run supplies the others, and is left as it is.
    """
    run = open_source([source])
    if run.panels():
        judge, judged = judge_as_recorded(run, given), load_results(run.path)
    else:
        judge = Judge(JudgeOptions(**given))
        judged = judge.judge(run)
    clips = good_clips(judged)
    judge.load()
    spliced = record_splices(run, clips, dict.fromkeys(Splice, per_kind), out or new_run_path("inject"))
    found = measure_run(judge.judge(spliced), own_labels(spliced.samples()))
    return with_injected_flaws(found, run, judged, judge, per_kind)


def good_clips(judged: JudgedRun) -> list[Result]:
    """The distinct clips that passed, and whose words the phoneme listener has placed."""
    passed = [result for result in judged.results if result.judgement.verdict is Verdict.CORRECT]
    placed = [result for result in passed if any(word.start_s is not None for word in result.judgement.words)]
    if not passed:
        raise InputError(f"No clip of {judged.path} was judged correct, and faults are cut into good clips.")
    if not placed:
        raise InputError(
            f"The phoneme listener placed no words in {judged.path}, so there is nowhere to cut. "
            "Give a run in English or Mandarin."
        )
    return list({result.sample.audio_sha256: result for result in placed}.values())


def record_splices(
    source: RunFolder, clips: Sequence[Result], counts: Mapping[Splice, int], out: Path
) -> RunFolder:
    """Up to `counts` of each kind, at most one per clip. The same clips always give the same splices.

    What was done goes into each sample's extra columns, which the judge never reads.
    """
    clips = Random(0).sample(list(clips), len(clips))
    settings = {"kinds": dict(counts), "clips": digest([clip.sample.audio_sha256 for clip in clips])[:16]}
    run = RunFolder.create(out, RunMeta(suite="inject", settings=settings))
    with run.sole_collector():
        stored = {sample.id for sample in run.samples()}
        for clip, kind, made in _splices(source, clips, counts):
            if (sample := spliced_sample(clip, kind, made)).id not in stored:
                run.add_sample(sample, wav_bytes(made.audio.samples, made.audio.rate))
    return run


def spliced_sample(clip: Result, kind: Splice, made: Spliced) -> Sample:
    original = clip.sample
    extra = {
        "label": "correct" if kind.harmless else "garbled",
        FAULT_COLUMN: kind.value,
        "word": "" if made.word is None else clip.judgement.words[made.word].word,
        "at_s": "" if made.at_s is None else f"{made.at_s:.2f}",
        "speaker": original.extra.get("speaker") or original.id,
    }
    return derived_sample(original, kind, extra)


def _splices(
    source: RunFolder, clips: Sequence[Result], counts: Mapping[Splice, int]
) -> Iterator[tuple[Result, Splice, Spliced]]:
    """Added speech comes from the clip before."""
    left, donor = Counter(counts), None
    for clip in clips:
        if not +left:
            return
        recording = Recording(load_audio(source, clip.sample), clip.judgement.words)
        for kind in +left:
            if made := splice(kind, recording, Random(f"{clip.sample.id} {kind}"), donor):
                left[kind] -= 1
                yield clip, kind, made
        donor = recording
