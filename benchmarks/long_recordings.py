"""The figures of docs/long-recordings.md: recordings joined from TTS sentences, with faults cut in.

    python benchmarks/long_recordings.py AUDIO [--minutes 2 5 20] [--device cpu] [--panel small] [--verbose]

See trial_sets.py for AUDIO. Each length is judged in a fresh process with the cache off: first its sentences
alone, and then the recording. Run it on an idle machine.
"""

import argparse
import csv
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random

import numpy as np

from evalkit.audio.speech import at_rate
from evalkit.audio.wav import Audio, read_audio, to_pcm16
from evalkit.faults import splices
from evalkit.faults.recording import Recording
from evalkit.records import Judgement, Verdict
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.judge.importing import add_clip
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

RATE = 24_000
PAUSES_S = (0.2, 0.7)
LONGEST_S = 15.0
SPLICES = {
    "changed word": splices.swap_word,
    "lost word": splices.lose_word,
    "repeated word": splices.repeat_word,
    "cut off": splices.clip_last_word,
}
KINDS = ("skipped", "repeated", "added", *SPLICES)


@dataclass(frozen=True)
class Sentence:
    text: str
    audio: Audio


@dataclass(frozen=True)
class Placed:
    """A sentence in the recording, with the pauses on both sides of it."""

    text: str
    fault: str | None
    passes_alone: bool
    start_s: float
    end_s: float


def draw(arguments: argparse.Namespace, seconds: float, random: Random) -> list[Sentence]:
    """Draw sentences that last this long. A text comes again only after all the others."""
    by_text: dict[str, list[Path]] = {}
    for name in arguments.sets:
        with (arguments.audio / name / "clips.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                if row.get("language", "en") == arguments.language and row.get("part") != "hard":
                    by_text.setdefault(row["text"], []).append(arguments.audio / name / row["audio"])
    texts = random.sample(sorted(by_text), len(by_text))
    sentences = []
    for number in count():
        text = texts[number % len(texts)]
        audio = read_audio(random.choice(by_text[text]))
        if audio.duration_s <= LONGEST_S:
            gain = random.uniform(0.7, 1.0)  # Identical clips would be heard only once, and so seem fast.
            sentences.append(Sentence(text, Audio(gain * at_rate(audio.samples, audio.rate, RATE), RATE)))
            if (seconds := seconds - audio.duration_s - sum(PAUSES_S) / 2) <= 0:
                break
    return sentences


def join(
    sentences: Sequence[Sentence], alone: Sequence[Judgement], every: int, random: Random
) -> tuple[np.ndarray, list[Placed]]:
    """Join the sentences, with a fault in one of `every` that passes alone."""
    kinds = iter(random.sample(KINDS, len(KINDS)) * len(sentences))
    parts, placed, at_s = [], [], 0.0
    for number, (sentence, judgement) in enumerate(zip(sentences, alone, strict=True)):
        passes = judgement.verdict is Verdict.CORRECT
        kind = next(kinds) if passes and number % every == 1 else None
        other = sentences[(number + len(sentences) // 2) % len(sentences)].audio
        said = _said(kind, Recording(sentence.audio, judgement.words), other, random)
        pause = np.zeros(round(random.uniform(*PAUSES_S) * RATE), np.float32)
        own = [to_pcm16(part) for audio in said or [] for part in (audio.samples, pause)]
        length_s = sum(map(len, own)) / RATE
        placed.append(Placed(sentence.text, kind, passes, at_s - PAUSES_S[1], at_s + length_s))
        parts, at_s = [*parts, *own], at_s + length_s
    return np.concatenate(parts), placed


def _said(kind: str | None, speech: Recording, other: Audio, random: Random) -> list[Audio]:
    if kind in SPLICES:
        faulty = SPLICES[kind](speech, random) if speech.spans else None
        return [faulty.audio if faulty else other]
    own = speech.audio
    return {None: [own], "skipped": [], "repeated": [own, own], "added": [own, other]}[kind]


def judged(
    session: JudgingSession, clips: Sequence[tuple[np.ndarray, str]], language: str
) -> tuple[list[Judgement], float]:
    """Judge clips in a new run. Return the judgements, and the time per second of audio."""
    with tempfile.TemporaryDirectory() as folder:
        run = RunFolder.create(Path(folder) / "run", RunMeta())
        for number, (samples, text) in enumerate(clips):
            add_clip(run, str(number), samples, text, rate=RATE, language=language)
        start = time.perf_counter()
        results = session.judge(run).results
        seconds = time.perf_counter() - start
    return [result.judgement for result in results], seconds * RATE / sum(len(clip[0]) for clip in clips)


def measure(arguments: argparse.Namespace, minutes: float) -> list[str]:
    random, language = Random(arguments.seed), arguments.judge_as or arguments.language
    options = JudgeOptions(panel=arguments.panel, device=arguments.device, cache=False, progress=False)
    session, sentences = JudgingSession(options), draw(arguments, 60 * minutes, random)
    clips = [(sentence.audio.samples, sentence.text) for sentence in sentences]
    judged(session, clips[: arguments.warm_up], language)
    alone, alone_s = judged(session, clips, language)
    samples, placed = join(sentences, alone, arguments.every, random)
    del sentences, clips
    before_gb = _peak_gb()
    (whole,), whole_s = judged(session, [(samples, " ".join(one.text for one in placed))], language)
    marked = [
        any(_is_in(fault.start_s, fault.end_s, one, placed) for fault in whole.faults) for one in placed
    ]
    faulty = [is_marked for one, is_marked in zip(placed, marked, strict=True) if one.fault]
    good = [(one, is_marked) for one, is_marked in zip(placed, marked, strict=True) if not one.fault]
    cells = (
        f"{len(samples) / RATE / 60:.1f}",
        f"{sum(faulty)} of {len(faulty)}",
        f"{sum(is_marked for _, is_marked in good)} of {len(good)}",
        str(sum(not one.passes_alone for one, _ in good)),
        f"{whole_s / alone_s:.2f} ({whole_s:.3f} s)",
        f"{_peak_gb():.2f} GB ({before_gb:.2f} before)",
    )
    return [f"| {' | '.join(cells)} |", *(_details(whole, placed, marked) if arguments.verbose else ())]


def _is_in(start_s: float | None, end_s: float | None, one: Placed, placed: Sequence[Placed]) -> bool:
    """Tell whether a fault's middle is in this sentence. A fault with no length belongs to a skip there."""
    middle_s = ((start_s or 0.0) + (end_s or 0.0)) / 2
    around = [other for other in placed if other.start_s <= middle_s <= other.end_s + PAUSES_S[0]]
    skips = [other for other in around if other.fault == "skipped" and start_s == end_s]
    inside = [other for other in placed if other.start_s + PAUSES_S[1] <= middle_s <= other.end_s]
    return one in (skips or inside)[:1]


def _details(whole: Judgement, placed: Sequence[Placed], marked: Sequence[bool]) -> Iterator[str]:
    for one, is_marked in zip(placed, marked, strict=True):
        if one.fault or is_marked or not one.passes_alone:
            made = one.fault or ("good" if one.passes_alone else "fails alone")
            yield f"  until {one.end_s:.1f} s: {made}, {'marked' if is_marked else 'not marked'}"
    for fault in whole.faults:
        yield f"  {fault.start_s} to {fault.end_s} s: {fault.kind}: {fault.reason}"


def _peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--minutes", type=float, nargs="+", default=[2, 5, 20])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--panel", default="small")
    parser.add_argument(
        "--sets", nargs="+", default=["tts", "qwen"], help="folders of AUDIO with a clips.csv"
    )
    parser.add_argument("--language", default="en")
    parser.add_argument("--judge-as", help="another language to judge in, such as one with no pronunciations")
    parser.add_argument("--every", type=int, default=4, help="one sentence in this many gets a fault")
    parser.add_argument("--warm-up", type=int, default=2, help="clips to judge first; give a GPU 40")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="list the faults that were made and found")
    arguments = parser.parse_args()
    print("| minutes | faults placed | good sentences marked | marked alone | time over clips' | memory |")
    print("|---|---|---|---|---|---|")
    for minutes in arguments.minutes:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print("\n".join(pool.submit(measure, arguments, minutes).result()), flush=True)


if __name__ == "__main__":
    main()
