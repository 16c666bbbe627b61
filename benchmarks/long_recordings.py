"""The figures of docs/long-recordings.md: recordings joined from TTS sentences, with faults cut in.

    python benchmarks/long_recordings.py AUDIO [--minutes 2 20 60] [--languages en de] [--device cpu]
    python benchmarks/long_recordings.py AUDIO --memory [--no-models] [--minutes 2 60] [--formats wav mp3]

See trial_sets.py for AUDIO. Each length is judged in a fresh process with the cache off: first its sentences
alone, and then the recording. Run it on an idle machine.

--memory gives the peak memory of `evalkit judge` on a file at 48 kHz in stereo, with its worker processes.
With --no-models, only the steps that read the audio are run, and the script stands in for the phones heard.
"""

import argparse
import csv
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, pairwise, product
from pathlib import Path
from random import Random

import numpy as np
import psutil
import soundfile

from evalkit.audio.checks import signal_fault
from evalkit.audio.seams import seam_warnings
from evalkit.audio.speech import at_rate
from evalkit.audio.wav import MAX_CLIP_S, Audio, open_audio, read_audio, to_pcm16
from evalkit.faults import splices
from evalkit.faults.recording import Recording
from evalkit.readings import TimedPhones
from evalkit.records import Judgement, Verdict
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize
from evalkit.workflows.judge.clips import length_s, load_span, prepare_span
from evalkit.workflows.judge.importing import add_clip, import_files
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.long.cutting import cut_into_pieces
from evalkit.workflows.judge.long.hearing import SCAN_WINDOW_S
from evalkit.workflows.judge.long.pauses import powers_of
from evalkit.workflows.judge.long.sections import measure_recordings

RATE, FILE_RATE = 24_000, 48_000
ENGLISH_SETS, OTHER_SETS = ("tts", "qwen"), ("tts-languages", "languages")
SPAWN = multiprocessing.get_context("spawn")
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


def draw(arguments: argparse.Namespace, language: str, seconds: float, random: Random) -> Iterator[Sentence]:
    """Draw sentences that last this long. A text comes again only after all the others."""
    by_text: dict[str, list[Path]] = {}
    for name in arguments.sets or (ENGLISH_SETS if language == "en" else OTHER_SETS):
        with (arguments.audio / name / "clips.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                if row.get("language", "en") == language and row.get("part") != "hard":
                    by_text.setdefault(row["text"], []).append(arguments.audio / name / row["audio"])
    texts = random.sample(sorted(by_text), len(by_text))
    for number in count():
        text = texts[number % len(texts)]
        audio = read_audio(random.choice(by_text[text]))
        if audio.duration_s <= LONGEST_S:
            gain = random.uniform(0.7, 1.0)  # Identical clips would be heard only once, and so seem fast.
            yield Sentence(text, Audio(gain * at_rate(audio.samples, audio.rate, RATE), RATE))
            if (seconds := seconds - audio.duration_s - sum(PAUSES_S) / 2) <= 0:
                return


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
        end_s = at_s + sum(map(len, own)) / RATE
        placed.append(Placed(sentence.text, kind, passes, at_s - PAUSES_S[1], end_s))
        parts, at_s = [*parts, *own], end_s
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


def measure(arguments: argparse.Namespace, spoken: str, minutes: float) -> list[str]:
    random, language = Random(arguments.seed), arguments.judge_as or spoken
    options = JudgeOptions(panel=arguments.panel, device=arguments.device, cache=False, progress=False)
    session, sentences = JudgingSession(options), list(draw(arguments, spoken, _seconds(minutes), random))
    clips = [(sentence.audio.samples, sentence.text) for sentence in sentences]
    judged(session, clips[: arguments.warm_up], language)
    alone, alone_s = judged(session, clips, language)
    samples, placed = join(sentences, alone, arguments.every, random)
    (whole,), whole_s = judged(session, [(samples, " ".join(one.text for one in placed))], language)
    with_a_fault = {_sentence_at(fault.start_s, fault.end_s, placed) for fault in whole.faults}
    marked = [one in with_a_fault for one in placed]
    faulty = [is_marked for one, is_marked in zip(placed, marked, strict=True) if one.fault]
    good = [(one, is_marked) for one, is_marked in zip(placed, marked, strict=True) if not one.fault]
    cells = (
        spoken,
        f"{len(samples) / RATE / 60:.1f}",
        f"{sum(faulty)} of {len(faulty)}",
        f"{sum(is_marked for _, is_marked in good)} of {len(good)}",
        str(sum(not one.passes_alone for one, _ in good)),
        f"{whole_s / alone_s:.2f} ({whole_s:.3f} s)",
    )
    return [f"| {' | '.join(cells)} |", *(_details(whole, placed, marked) if arguments.verbose else ())]


def _seconds(minutes: float) -> float:
    """Return the seconds of sentences to draw. Added speech must not take a recording over the limit."""
    return min(60 * minutes, 0.95 * MAX_CLIP_S)


def _sentence_at(start_s: float | None, end_s: float | None, placed: Sequence[Placed]) -> Placed | None:
    """Return the sentence that has a fault's middle. A fault with no length belongs to a skip there."""
    middle_s = ((start_s or 0.0) + (end_s or 0.0)) / 2
    around = [other for other in placed if other.start_s <= middle_s <= other.end_s + PAUSES_S[0]]
    skips = [other for other in around if other.fault == "skipped" and start_s == end_s]
    inside = [other for other in placed if other.start_s + PAUSES_S[1] <= middle_s <= other.end_s]
    return next(iter(skips or inside), None)


def _details(whole: Judgement, placed: Sequence[Placed], marked: Sequence[bool]) -> Iterator[str]:
    for one, is_marked in zip(placed, marked, strict=True):
        if one.fault or is_marked or not one.passes_alone:
            made = one.fault or ("good" if one.passes_alone else "fails alone")
            yield f"  until {one.end_s:.1f} s: {made}, {'marked' if is_marked else 'not marked'}"
    for fault in whole.faults:
        yield f"  {fault.start_s} to {fault.end_s} s: {fault.kind}: {fault.reason}"


def write_recording(path: Path, sentences: Iterator[Sentence]) -> list[Placed]:
    """Write the sentences in stereo, in the format of the path's ending, with their script beside them."""
    placed, at_s = [], 0.0
    with soundfile.SoundFile(path, "w", FILE_RATE, 2) as file:
        for sentence in sentences:
            samples = at_rate(sentence.audio.samples, RATE, FILE_RATE).clip(-1, 1)
            samples = np.pad(samples, (0, round(sum(PAUSES_S) / 2 * FILE_RATE)))
            file.write(np.outer(samples, [1, 0.8]))
            placed.append(Placed(sentence.text, None, True, at_s, at_s + sentence.audio.duration_s))
            at_s += len(samples) / FILE_RATE
    path.with_suffix(".txt").write_text("\n".join(one.text for one in placed), encoding="utf-8")
    return placed


def read_without_models(path: Path, placed: Sequence[Placed], language: str) -> None:
    """Import a recording, cut it into sentences, check each and the seams, and measure the flaws."""
    script = path.with_suffix(".txt").read_text(encoding="utf-8")
    run = import_files([path], script, path.with_name("run"), language=language)
    (sample,) = run.samples()
    duration_s = length_s(run, sample)
    windows = pairwise([*range(0, int(duration_s) - 1, SCAN_WINDOW_S), duration_s])
    powers = np.hstack([powers_of(load_span(run, sample, *window)) for window in windows])
    phones, at_s = [], []
    for one in placed:
        words = tokenize(one.text, language).words
        own = [phone for word in words for phones in word.pronunciations[:1] for phone in phones]
        phones += own
        at_s += np.linspace(one.start_s, one.end_s, len(own) + 2)[1:-1].tolist()
    heard = TimedPhones(tuple(phones), tuple(at_s))
    for piece in cut_into_pieces(tokenize(script, language), script, heard, powers, duration_s):
        audio = load_span(run, sample, piece.start_s, piece.end_s)
        signal_fault(audio, prepare_span(audio, piece.start_s), syllable_range(piece.text))
    with open_audio(run.audio_path(sample)) as file:
        seam_warnings(file, np.diff([*range(0, file.length, 2 * FILE_RATE), file.length]).tolist())
    list(measure_recordings(run, [(sample, duration_s)]))


def measure_memory(arguments: argparse.Namespace, language: str, minutes: float, ending: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"recording.{ending}"
        placed = write_recording(path, draw(arguments, language, _seconds(minutes), Random(arguments.seed)))
        start = time.perf_counter()
        if arguments.no_models:
            reader = SPAWN.Process(target=read_without_models, args=(path, placed, language))
            reader.start()
            peak, status = _peak_bytes(psutil.Process(reader.pid)), reader.exitcode
        else:
            command = [sys.executable, "-m", "evalkit", "judge", path, "--out", path.with_name("run")]
            command += ["--text-file", path.with_suffix(".txt"), "--language", language, "--no-cache"]
            command += ["--panel", arguments.panel, "--device", arguments.device]
            judge = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            peak, status = _peak_bytes(psutil.Process(judge.pid)), judge.wait()
        seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"Judging ended with status {status}.")
    main_gb, all_gb = (size / 1e9 for size in peak)
    cells = f"{placed[-1].end_s / 60:.1f} | {ending} | {main_gb:.2f} GB | {all_gb:.2f} GB | {seconds:.0f} s"
    return f"| {language} | {cells} |"


def _peak_bytes(process: psutil.Process) -> tuple[int, int]:
    """Watch a process until it ends. Return the most memory that it held, alone and with its children."""
    alone = together = 0
    while process.status() != psutil.STATUS_ZOMBIE:
        with suppress(psutil.Error):
            sizes = [one.memory_info().rss for one in (process, *process.children(recursive=True))]
            alone, together = max(alone, sizes[0]), max(together, sum(sizes))
        time.sleep(0.02)
    return alone, together


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--minutes", type=float, nargs="+", default=[2, 20, 60])
    parser.add_argument("--languages", nargs="+", default=["en", "de"])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--panel", default="small")
    parser.add_argument("--sets", nargs="+", help="folders of AUDIO with a clips.csv")
    parser.add_argument("--judge-as", help="another language to judge in, such as one with no pronunciations")
    parser.add_argument("--every", type=int, default=4, help="one sentence in this many gets a fault")
    parser.add_argument("--warm-up", type=int, default=2, help="clips to judge first; give a GPU 40")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="list the faults that were made and found")
    parser.add_argument("--memory", action="store_true", help="measure peak memory instead")
    parser.add_argument("--no-models", action="store_true", help="with --memory, leave out the listeners")
    parser.add_argument("--formats", nargs="+", default=["wav", "flac", "mp3"], help="with --memory")
    arguments = parser.parse_args()
    cases = list(product(arguments.languages, arguments.minutes))
    if arguments.memory:
        print("| language | minutes | format | peak memory | with its workers | time |")
        print("|---|---|---|---|---|---|")
        for case, ending in product(cases, arguments.formats):
            print(measure_memory(arguments, *case, ending), flush=True)
        return
    print("| language | minutes | faults placed | good sentences marked | marked alone | time over clips' |")
    print("|---|---|---|---|---|---|")
    for case in cases:
        with ProcessPoolExecutor(1, SPAWN) as pool:
            print("\n".join(pool.submit(measure, arguments, *case).result()), flush=True)


if __name__ == "__main__":
    main()
