"""Measure a panel's error rates here: on labelled clips, or on sandbox speech with known faults."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

from evalkit.audio.wav import to_pcm16, wav_bytes
from evalkit.inputs.suites.suite import load_suite
from evalkit.records import Sample
from evalkit.sandbox.faults import speak
from evalkit.sandbox.voice import DEFAULT_VOICE, Voice
from evalkit.stats.measurement import FAULT_COLUMN, Measurement
from evalkit.store.run_folder import RunFolder, RunMeta, new_run_path
from evalkit.workflows.calibrate.from_labels import labels_for, measure_labelled
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.recorded_session import judge_without_recording
from evalkit.workflows.judge.sources import open_source

FAULT_CYCLE = (
    *("phoneme", "word", "phoneme", "junk", "phoneme", "cutoff"),
    *("phoneme", "word", "phoneme", "noise", "phoneme", "silence"),
)
WORDS_A_SENTENCE_CLIP = 4
LONGEST_SENTENCE_WORDS = 12


@dataclass(frozen=True)
class Take:
    """A text for the sandbox's voice, and the fault to put in it."""

    text: str
    seed: int
    fault: str | None = None


def measure(
    given: Mapping[str, Any], source: Path | None, labels: Path | None, clips: int, out: Path | None
) -> Measurement:
    """Measure on `source`. Without one, the sandbox speaks `clips` clips, half of them with a fault.

    `given` holds the judging options that the user named. A judged run supplies the others, and is left as
    it is.
    """
    if source is not None and RunFolder.exists(source) and (run := open_source([source], out=out)).judges():
        truth = labels_for(run, labels)
        return measure_labelled(judge_without_recording(run, given), truth, labels)
    session = JudgingSession(JudgeOptions(**given))
    if source is None:
        session.load()
        run = record_takes(list(islice(_mixed_takes(), clips)), out or new_run_path("measure"))
    else:
        run = open_source([source], out=out)
    truth = labels_for(run, labels)
    return measure_labelled(session.judge(run), truth, labels)


def suite_texts(name: str) -> list[str]:
    return [case.expect[0] for case in load_suite(name).cases]


def record_takes(takes: Sequence[Take], out: Path, voice_name: str = DEFAULT_VOICE) -> RunFolder:
    """Speak the takes into a run. Each fault is noted in extra columns, which the judge never reads."""
    run = RunFolder.create(out, RunMeta(suite="measure", settings={"voice": voice_name, "clips": len(takes)}))
    voice = Voice(voice_name)
    with run.sole_collector():
        stored = {sample.id for sample in run.samples()}
        for order, take in enumerate(takes):
            if (name := f"take-{order:03d}") in stored:
                continue
            audio, injected = speak(voice, take.text, take.seed, take.fault)
            extra = {
                "label": injected.verdict.value,
                FAULT_COLUMN: injected.kind or "",
                "word": injected.word or "",
                "before": injected.before or "",
                "after": injected.after or "",
            }
            sample = Sample(name, take.text, None, order=order, seed=take.seed, extra=extra)
            run.add_sample(sample, wav_bytes(to_pcm16(audio.samples), audio.rate))
    return run


def _mixed_takes() -> Iterator[Take]:
    """Yield each text clean and then with a fault. Most are single words, and some are short sentences."""
    words = cycle(suite_texts("one-word"))
    sentences = cycle(
        text for text in suite_texts("sentences") if len(text.split()) <= LONGEST_SENTENCE_WORDS
    )
    for number, fault in zip(count(1), cycle(FAULT_CYCLE)):
        text = next(words if number % (WORDS_A_SENTENCE_CLIP + 1) else sentences)
        yield Take(text, 2 * number)
        yield Take(text, 2 * number + 1, fault)
