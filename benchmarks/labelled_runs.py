"""Judge one part of the recordings, and the faults made from it, into run folders with labels.

    python benchmarks/labelled_runs.py AUDIO SYNTHETIC WORK --part verdict --panel small [--jobs 12]

See speech_parts.py for the folders and the parts. The part is split into shards, each with three runs: its
clips, the faults made from them, which are cut where the head places the words, and the clips against texts
with a near word. A killed job resumes.
Each sample's extra columns say its `set`, its `label`, its `fault` and the index of the `word` at fault.
"""

import argparse
import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import groupby, islice
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from made_faults import (
    FEWEST_SENTENCE_WORDS,
    FLAWS,
    HARMLESS_EDITS,
    IN_SENTENCES,
    IN_WORDS,
    RARER_SPLICES,
    TEXT_CHANGES,
    VARIATIONS,
    Made,
    Source,
    make,
    with_rough_times,
)
from near_words import with_near_words
from speech_parts import FORMS, TEST, VERDICT, Recorded, recordings

from evalkit.audio.wav import to_pcm16, wav_bytes
from evalkit.faults.recording import Recording
from evalkit.inputs.manifests.manifest import Clip
from evalkit.inputs.pronunciations import read_pronunciations
from evalkit.records import Result, Sample
from evalkit.store.run_folder import NEXT_ORDER, RunFolder, RunMeta
from evalkit.text.tokenized import tokenize
from evalkit.workflows.judge.clips import load_audio
from evalkit.workflows.judge.importing import import_clips
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

REAL_TTS = ("tts", "tts-languages", "qwen")
"""The speech that the judge is meant for. Each of these clips gets every fault."""
SHARD_CLIPS, REAL_TTS_SHARD_CLIPS = 120, 12
GOOD, BAD = "correct", "garbled"
HARMLESS = ("", "filler")
"""What a good clip has in its `fault` column."""


class Shard(NamedTuple):
    path: Path
    part: str
    clips: Sequence[Recorded]
    foreign: Sequence[Recorded]
    """Sentences in other languages."""


def shards(part: str, audio: Path, synthetic: Path, work: Path) -> Iterator[Shard]:
    def set_of(clip: Recorded) -> tuple[str, str]:
        return clip.folder, clip.language

    clips = sorted(recordings(part, audio, synthetic), key=lambda clip: (set_of(clip), clip.audio))
    sentences = [clip for clip in clips if 15 <= len(clip.text) <= 100]
    for (folder, language), group in groupby(clips, set_of):
        same, size = list(group), REAL_TTS_SHARD_CLIPS if folder in REAL_TTS else SHARD_CLIPS
        for start in range(0, len(same), size):
            name = f"{folder}-{language}-{start // size}"
            others = [clip for clip in sentences if clip.language != language]
            foreign = Random(name).sample(others, min(40, len(others)))
            yield Shard(work / part / name, part, same[start : start + size], foreign)


def judge_shard(shard: Shard, panel: str) -> None:
    clips = [as_clip(number, clip) for number, clip in enumerate(shard.clips)]
    recorded = import_clips(clips, shard.path / "recorded", name=shard.path.name)
    results = session(panel).judge(recorded).results
    if shard.clips[0].folder != FORMS:  # Those have their own wrong readings.
        made = RunFolder.create(shard.path / "made", RunMeta(suite=shard.path.name))
        if made.samples() or made.add_samples(made_samples(shard, recorded, results)):
            session(panel).judge(made)
        judge_reworded(shard, panel)
    print(panel, shard.path, flush=True)


def judge_reworded(shard: Shard, panel: str) -> None:
    """Judge the good sentences against texts that have a near word in place of one of theirs."""
    clips = []
    for clip in (as_clip(number, clip) for number, clip in enumerate(shard.clips)):
        text = tokenize(clip.text, clip.language)
        if not clip.extra["fault"] and len(text.words) >= FEWEST_SENTENCE_WORDS:
            count = 4 if clip.extra["set"] in REAL_TTS else 1
            for reworded, index in islice(with_near_words(text, Random(clip.id)), count):
                extra = {
                    **clip.extra,
                    "label": BAD,
                    "fault": "near word",
                    "word": str(index),
                    "original": clip.id,
                }
                clips.append(replace(clip, id=f"{clip.id}-near-{index}", text=reworded, extra=extra))
    if clips:
        session(panel).judge(import_clips(clips, shard.path / "reworded", name=shard.path.name))


@cache
def session(panel: str) -> JudgingSession:
    """Make a panel's session. With a GPU, a job that finds it full fails, and does not crawl on the CPU."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return JudgingSession(JudgeOptions(panel=panel, voice_model="none", device=device, progress=False))


def as_clip(number: int, clip: Recorded) -> Clip:
    columns, truth = clip.columns, clip.columns.get("truth", GOOD)
    fault = columns.get("fault") or ("" if truth == GOOD else truth)
    label = GOOD if fault in HARMLESS else BAD
    extra = {"set": clip.folder, "speaker": clip.speaker, "label": label, "fault": fault}
    if columns.get("at"):
        ends = [word.end for word in tokenize(clip.text, clip.language).words]
        extra["word"] = str(bisect_right(ends, int(columns["at"])))
    extra |= {name: columns[name] for name in ("word_scores", "class") if columns.get(name)}
    given = read_pronunciations(columns.get("pronunciations"), str(clip.audio))
    return Clip(
        f"{clip.audio.stem}-{number}", clip.audio, clip.text, clip.language, extra, pronunciations=given
    )


def made_samples(shard: Shard, run: RunFolder, results: Sequence[Result]) -> Iterator[tuple[Sample, bytes]]:
    """Make faults from each untouched clip that has times for its words, whatever its verdict."""
    good = [
        result
        for result in results
        if not result.sample.extra["fault"] and any(word.start_s for word in result.judgement.words)
    ]
    speeches = [Recording(load_audio(run, result.sample), result.judgement.words) for result in good]
    for index, (result, speech) in enumerate(zip(good, speeches, strict=True)):
        sample, chance = result.sample, Random(result.sample.id)
        foreign = chance.choice(shard.foreign)
        texts = [tokenize(one.text, one.language) for one in (sample, good[index - 1].sample, foreign)]
        for number, name in enumerate(faults_for(shard.part, sample, len(speech.words), chance)):
            is_rough = shard.part == VERDICT and chance.random() < 0.4
            words = with_rough_times(speech.words, chance) if is_rough else speech.words
            source = Source(replace(speech, words=words, donor=chance.choice(speeches)), *texts)
            for made in make(name, source, chance):
                yield labelled(sample, made, number), wav_bytes(to_pcm16(made.audio.samples), made.audio.rate)


def faults_for(part: str, sample: Sample, words: int, chance: Random) -> list[str]:
    """Choose what to make of one clip. The real talkers' clips get the most."""
    source, controls = sample.extra["set"], [*HARMLESS_EDITS, chance.choice(FLAWS)]
    if words < FEWEST_SENTENCE_WORDS:
        extra = [chance.choice(IN_WORDS), chance.choice(controls)] if chance.random() < 0.6 else []
        return ["clipped"] * (chance.random() < 0.6) + extra
    if source in REAL_TTS:
        further = [*IN_SENTENCES, *VARIATIONS, *VARIATIONS, chance.choice(FLAWS)] if part == VERDICT else []
        return [*IN_SENTENCES, *RARER_SPLICES, *controls, *TEXT_CHANGES, *further]
    count = {"languages": 4, "mandarin": 3, "learners": 0}.get(source, 2) - (part == TEST)
    names = chance.sample([*IN_SENTENCES, "lost-short"], max(count, 0)) + ["lost-digit"] * (source == "piper")
    if part == VERDICT:
        names += chance.sample(list(VARIATIONS), 2 if source == "learners" else chance.randint(0, 1))
    return names + chance.sample([*controls, *TEXT_CHANGES], part == VERDICT or source == "languages")


def labelled(original: Sample, made: Made, number: int) -> Sample:
    extra = {
        **{name: original.extra[name] for name in ("set", "speaker")},
        "label": GOOD if made.is_good else BAD,
        "fault": made.fault,
        "word": "" if made.word is None else str(made.word),
        "at_s": "" if made.at_s is None else str(made.at_s),
        "original": original.id,
        "spoken_language": original.language,
    }
    name = f"{original.id}-{number}-{made.fault.replace(',', '').replace(' ', '-')}"
    return Sample(name, made.text, None, order=NEXT_ORDER, language=made.language, extra=extra)


def runs_in(work: Path, part: str) -> list[RunFolder]:
    return [RunFolder.open(path.parent) for path in sorted((work / part).glob("*/*/run.json"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for folder in ("audio", "synthetic", "work"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--part", action="append", choices=[VERDICT, TEST], required=True)
    parser.add_argument("--panel", choices=["small", "turbo"], default="small")
    parser.add_argument(
        "--stride", type=int, default=1, help="Take only each nth shard, and all real talkers."
    )
    parser.add_argument("--jobs", type=int, default=1, help="Processes that share a GPU.")
    options = parser.parse_args()
    if options.jobs > 1:  # Each job then has one core, and starts no workers of its own.
        os.environ.update(LOKY_MAX_CPU_COUNT="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    every = [
        one for part in options.part for one in shards(part, options.audio, options.synthetic, options.work)
    ]
    real = [shard for shard in every if shard.clips[0].folder in REAL_TTS]
    chosen = real + [shard for shard in every if shard.clips[0].folder not in REAL_TTS][:: options.stride]
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        jobs = [pool.submit(judge_shard, shard, options.panel) for shard in chosen]
    for job in jobs:
        job.result()


if __name__ == "__main__":
    main()
