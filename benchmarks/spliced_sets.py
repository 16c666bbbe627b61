"""Sets made by cutting faults and harmless edits into a set of good clips, where `small` places its words."""

from dataclasses import replace
from pathlib import Path
from random import Random

from evalkit.audio.wav import wav_bytes
from evalkit.faults.catalogue import FAULTS, HARMLESS
from evalkit.faults.recording import Recording
from evalkit.inputs.labels import manifest_labels
from evalkit.records import JudgedRun, Result
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.tokenized import tokenize
from evalkit.workflows.calibrate.inject import record_splices, spliced_sample
from evalkit.workflows.judge.clips import load_audio

ADDED = ("repeat", "stutter", "leak", "tail")
IN_SENTENCES = (*ADDED, "clipped", "lost", "lost-short")
IN_WORDS = dict.fromkeys((*ADDED, "clipped"), 50) | dict.fromkeys(("breath", "codec"), 25)
COUNTS = {
    "tts": dict.fromkeys(IN_SENTENCES, 60) | dict.fromkeys(("swapped", *HARMLESS), 30),
    "qwen": dict.fromkeys(IN_SENTENCES, 20) | dict.fromkeys(HARMLESS, 8),
    "rhymes": IN_WORDS,
    "commands": IN_WORDS,
    "digits": {"lost-digit": 40},
    "mandarin": dict.fromkeys(("repeat", "lost", "swapped"), 60)
    | dict.fromkeys(("clipped", "leak", "tail", "short-pause", "breath"), 12),
}
DOUBLED = {"tts": 40}


def labelled_good(judged: JudgedRun) -> list[Result]:
    """Return the clips that are labelled good and have times for their words, whatever their verdicts."""
    labels = manifest_labels([result.sample for result in judged.results])
    return [
        result
        for result in judged.results
        if not labels[result.sample.id]
        and any(word.start_s is not None for word in result.judgement.words)
        and result.sample.language == judged.results[0].sample.language
    ]


def spliced(name: str, judged: JudgedRun, out: Path) -> RunFolder:
    return record_splices(RunFolder.open(judged.path), labelled_good(judged), COUNTS[name], out)


def doubled(name: str, judged: JudgedRun, out: Path) -> RunFolder:
    """Write a word of each text twice, and pair that with audio that says it twice and that says it once."""
    source, run = RunFolder.open(judged.path), RunFolder.create(out, RunMeta(suite=f"{name}-doubled"))
    stored = {sample.id for sample in run.samples()}
    repeat = FAULTS["repeat"]
    for clip in Random(0).sample(labelled_good(judged), DOUBLED[name]):
        audio = load_audio(source, clip.sample)
        made = repeat.make(Recording(audio, clip.judgement.words), Random(f"{clip.sample.id} doubled"))
        sample, text = spliced_sample(clip, repeat, made), tokenize(clip.sample.text)
        word = text.words[made.word]
        twice = f"{text.text[: word.end]} {word.written}{text.text[word.end :]}"
        for kind, label, said in (("said twice", "correct", made.audio), ("said once", "garbled", audio)):
            extra = sample.extra | {"fault": kind, "label": label}
            if (sample_id := f"{clip.sample.id}-{kind.replace(' ', '-')}") not in stored:
                run.add_sample(
                    replace(sample, id=sample_id, text=twice, extra=extra), wav_bytes(said.samples, said.rate)
                )
    return run
