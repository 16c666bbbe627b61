"""Sets made by cutting faults and harmless edits into a set of good clips, where `small` places its words."""

from dataclasses import replace
from pathlib import Path
from random import Random

from evalkit.audio.splices import Recording, Splice, splice
from evalkit.audio.wav import wav_bytes
from evalkit.inputs.labels import own_labels
from evalkit.records import JudgedRun, Result
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.tokenized import tokenize
from evalkit.workflows.calibrate.inject import record_splices, spliced_sample
from evalkit.workflows.judge.clips import load_audio

ADDED = (Splice.REPEAT, Splice.STUTTER, Splice.LEAK, Splice.TAIL)
HARMLESS = tuple(kind for kind in Splice if kind.harmless)
IN_SENTENCES = (*ADDED, Splice.CLIPPED, Splice.LOST, Splice.LOST_SHORT)
IN_WORDS = dict.fromkeys((*ADDED, Splice.CLIPPED), 50) | dict.fromkeys((Splice.BREATH, Splice.CODEC), 25)
COUNTS = {
    "tts": dict.fromkeys(IN_SENTENCES, 60) | dict.fromkeys((Splice.SWAPPED, *HARMLESS), 30),
    "qwen": dict.fromkeys(IN_SENTENCES, 20) | dict.fromkeys(HARMLESS, 8),
    "rhymes": IN_WORDS,
    "commands": IN_WORDS,
    "digits": {Splice.LOST_DIGIT: 40},
    "mandarin": dict.fromkeys((Splice.REPEAT, Splice.LOST, Splice.SWAPPED), 60)
    | dict.fromkeys((Splice.CLIPPED, Splice.LEAK, Splice.TAIL, Splice.PAUSE, Splice.BREATH), 12),
}
DOUBLED = {"tts": 40}


def labelled_good(judged: JudgedRun) -> list[Result]:
    """By their labels, whatever their verdicts."""
    labels = own_labels([result.sample for result in judged.results])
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
    """Texts with a word written twice: against audio that says it twice, and against the audio as it was."""
    source, run = RunFolder.open(judged.path), RunFolder.create(out, RunMeta(suite=f"{name}-doubled"))
    stored = {sample.id for sample in run.samples()}
    for clip in Random(0).sample(labelled_good(judged), DOUBLED[name]):
        audio = load_audio(source, clip.sample)
        made = splice(
            Splice.REPEAT, Recording(audio, clip.judgement.words), Random(f"{clip.sample.id} doubled")
        )
        sample, text = spliced_sample(clip, Splice.REPEAT, made), tokenize(clip.sample.text)
        word = text.words[made.word]
        twice = f"{text.text[: word.end]} {word.written}{text.text[word.end :]}"
        for kind, label, own in (("said twice", "correct", made.audio), ("said once", "garbled", audio)):
            extra = sample.extra | {"fault": kind, "label": label}
            if (sample_id := f"{clip.sample.id}-{kind.replace(' ', '-')}") not in stored:
                run.add_sample(
                    replace(sample, id=sample_id, text=twice, extra=extra), wav_bytes(own.samples, own.rate)
                )
    return run
