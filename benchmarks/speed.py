"""The CPU figures of docs/speed.md. Run it on an idle machine, with the `bench` extra installed.

    python benchmarks/speed.py AUDIO [--words 32] [--sentences 16] [--only PART]...

See trial_sets.py for AUDIO. Each contender has a fresh process and all the cores, and a warm-up clip.
"""

import argparse
import json
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import collecting
import contenders
from trial_sets import draw

from evalkit.audio.wav import read_duration_s
from evalkit.inputs.manifests.manifest import Clip
from evalkit.store.run_folder import RunFolder
from evalkit.text.upstream import ci_judge_passes
from evalkit.workflows.judge.importing import import_clips
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

PARTS = ("speed", "start", "busy", "voice", "others", "scale", "again", "help", "collecting")
TUNING_CLIPS = 8
TURNS = 3
"""The contenders take turns, and the fastest pass of each counts. A shared machine only ever adds time."""
SETTINGS = ((1, 1), (8, 1), (1, 2), (4, 2))
"""faster-whisper's batch size and workers."""
SCALE_CLIPS = {"small": (200, 60), "turbo": (100, 20)}
"""How many words, and how many sentences."""
STORED_SAMPLES = 10_000
COMMAND = [sys.executable, "-m", "evalkit"]


@dataclass(frozen=True)
class Timing:
    loading_s: float
    clip_s: float
    peak_gb: float
    outputs: list[str]


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def time_rounds(load: Callable[[], contenders.Work], rounds: Sequence[Sequence[Clip]]) -> list[Timing]:
    start = time.perf_counter()
    work = load()
    loading_s = time.perf_counter() - start
    work(rounds[0][:1])
    timings = []
    for clips in rounds:
        start = time.perf_counter()
        outputs = work(clips)
        seconds = (time.perf_counter() - start) / len(clips)
        timings.append(
            Timing(
                loading_s, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, outputs
            )
        )
    return timings


def words(audio: Path, count: int) -> list[Clip]:
    """Draw recordings from both one-word sets, with the right word and a wrong one in turn."""
    trials = [
        clip
        for source in ("rhymes", "commands")
        for clip in draw(audio, source, count // 2, lambda clip: clip.extra["truth"] != "broken")
    ]
    return [clip for index, clip in enumerate(trials) if index % 4 in (0, 3)]


def sentences(audio: Path, count: int) -> list[Clip]:
    return draw(audio, "read-speech", count, lambda clip: 3 <= read_duration_s(clip.audio) <= 15)


def show(name: str, timing: Timing, clips: Sequence[Clip]) -> float:
    if "panel" in name:
        note = f"{timing.outputs.count(contenders.REREAD)} read again"
    else:
        passes = sum(
            ci_judge_passes(clip.text, output) for clip, output in zip(clips, timing.outputs, strict=True)
        )
        note = f"{passes} transcripts match their text"
    print(
        f"{name}: {timing.clip_s:.3f} s per clip on {len(clips)}; {note}; loading {timing.loading_s:.1f} s; "
        f"peak {timing.peak_gb:.2f} GB",
        flush=True,
    )
    return timing.clip_s


def best_faster_whisper(folder: Path, clips: Sequence[Clip]) -> Callable[[], contenders.Work]:
    seconds = {}
    for batch, workers in SETTINGS:
        load = partial(contenders.faster_whisper, folder, batch, workers)
        (timing,) = apart(time_rounds, load, [clips[:TUNING_CLIPS]])
        seconds[load] = show(f"  tuning: batch {batch}, {workers} workers", timing, clips[:TUNING_CLIPS])
    return min(seconds, key=seconds.__getitem__)


def speed(sets: dict[str, list[Clip]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        apart(contenders.convert_for_faster_whisper, Path(folder))
        for kind, clips in sets.items():
            mean_s = statistics.mean(read_duration_s(clip.audio) for clip in clips)
            print(f"\n{kind}, of {mean_s:.1f} s on average")
            loads = {
                "faster-whisper": best_faster_whisper(Path(folder), clips),
                "the panel": contenders.evalkit_panel,
            }
            turns = [
                [show(name, apart(time_rounds, load, [clips])[0], clips) for name, load in loads.items()]
                for _ in range(TURNS)
            ]
            theirs, ours = map(min, zip(*turns, strict=True))
            print(f"=> {kind}: {theirs / ours:.2f}x", flush=True)


def one_clip(clip: Clip) -> None:
    """Time the whole command on one clip, beside the import of torch."""
    torch_s = seconds_of([sys.executable, "-c", "import torch"], repeats=5)
    for panel in SCALE_CLIPS:
        with tempfile.TemporaryDirectory() as folder:
            arguments = [
                "judge",
                str(clip.audio.absolute()),
                "--text",
                clip.text,
                "--panel",
                panel,
                "--no-cache",
            ]
            seconds = seconds_of([*COMMAND, *arguments], repeats=5, folder=folder)
        print(
            f"one clip, {panel}: {seconds:.1f} s, {seconds / torch_s:.1f}x importing torch ({torch_s:.2f} s)"
        )


def busy(sets: dict[str, list[Clip]]) -> None:
    """Time the panel alone, and while other processes keep every core busy."""
    idle = apart(time_rounds, contenders.evalkit_panel, list(sets.values()))
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in os.sched_getaffinity(0)]
    try:
        shared = apart(time_rounds, contenders.evalkit_panel, list(sets.values()))
    finally:
        for spinner in spinners:
            spinner.kill()
    for kind, alone, beside in zip(sets, idle, shared, strict=True):
        print(f"{kind} on a busy machine: {beside.clip_s / alone.clip_s:.1f} times as long", flush=True)


def voice(sets: dict[str, list[Clip]]) -> None:
    """Time the voice listener inside one pass, since two passes differ by more than it takes."""
    from evalkit.listeners.optional import OptionalListener

    work, read, seconds = contenders.evalkit_panel(), OptionalListener.read, []
    work(sets["sentences"][:1])

    def timed_read(*arguments: Any) -> Any:
        start = time.perf_counter()
        readings = read(*arguments)
        seconds.append(time.perf_counter() - start)
        return readings

    for kind, clips in sets.items():
        seconds.clear()
        start = time.perf_counter()
        with patch.object(OptionalListener, "read", timed_read):
            work(clips)
        rest = time.perf_counter() - start - sum(seconds)
        print(f"The voice listener adds {sum(seconds) / rest:.1%} to the time on {kind}.", flush=True)


def others(clips: Sequence[Clip]) -> None:
    """Time the other recognisers, which take seconds for a word, and about the same for each."""
    loads = {"transformers": contenders.transformers_whisper, "upstream's judge": contenders.upstream_judge}
    for name, load in loads.items():
        show(name, apart(time_rounds, load, [clips[:TUNING_CLIPS]])[0], clips[:TUNING_CLIPS])


def scale(audio: Path) -> None:
    """Time the whole command on larger runs, and give its peak memory."""
    for panel, counts in SCALE_CLIPS.items():
        for make, count in zip((words, sentences), counts, strict=True):
            with tempfile.TemporaryDirectory() as folder:
                command = judging_command(clips := make(audio, count), panel, folder)
                seconds, peak_gb = apart(seconds_and_peak_gb, command, folder)
            print(
                f"{panel}, {len(clips)} {make.__name__}: {seconds:.0f} s; peak {peak_gb:.2f} GB", flush=True
            )


def judging_command(clips: Sequence[Clip], panel: str, folder: str) -> list[str]:
    """Write a manifest of the clips into `folder`, and return the command that judges it from there."""
    rows = [{"audio": str(clip.audio.absolute()), "text": clip.text} for clip in clips]
    Path(folder, "clips.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return [*COMMAND, "judge", "clips.jsonl", "--panel", panel, "--no-cache"]


def seconds_and_peak_gb(command: Sequence[str], folder: str) -> tuple[float, float]:
    seconds = seconds_of(command, repeats=1, folder=folder)
    return seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9


def judge_once(clips: Sequence[Clip], folder: Path) -> None:
    session = JudgingSession(JudgeOptions(panel="small", progress=False))
    session.judge(import_clips(clips, folder, name="again"))


def again(clips: Sequence[Clip]) -> None:
    """Repeat real samples and readings under new ids. Trailing bytes make the files differ."""
    with tempfile.TemporaryDirectory() as root:
        apart(judge_once, clips, Path(root, "once"))
        once = RunFolder.open(Path(root, "once"))
        folder, samples = str(Path(root, "many")), once.samples()
        many = RunFolder.create(folder, once.meta)
        for order in range(STORED_SAMPLES):
            sample = samples[order % len(samples)]
            wav = once.audio_path(sample).read_bytes() + order.to_bytes(4)
            many.add_sample(replace(sample, id=str(order), order=order), wav)
            for row in once.iter_readings(only=[sample.id]):
                many.add_reading(row | {"sample": str(order)})
        for extra in ([], ["--threshold", "0.7"]):
            seconds = seconds_of([*COMMAND, "judge", folder, "--panel", "small", *extra], repeats=3)
            print(
                f"judging {STORED_SAMPLES} one-word samples again {' '.join(extra)}: {seconds:.1f} s",
                flush=True,
            )


def seconds_of(command: Sequence[str], repeats: int, folder: str | None = None) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, cwd=folder)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--words", type=int, default=32)
    parser.add_argument("--sentences", type=int, default=16)
    parser.add_argument("--only", action="append", choices=PARTS)
    options = parser.parse_args()
    os.environ |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TRANSFORMERS_VERBOSITY": "error"}
    sets = {
        "words": words(options.audio, options.words),
        "sentences": sentences(options.audio, options.sentences),
    }
    parts = {
        "speed": lambda: speed(sets),
        "start": lambda: one_clip(sets["words"][0]),
        "busy": lambda: busy(sets),
        "voice": lambda: apart(voice, sets),
        "others": lambda: others(sets["words"]),
        "scale": lambda: scale(options.audio),
        "again": lambda: again(sets["words"]),
        "help": lambda: print(f"evalkit --help: {seconds_of([*COMMAND, '--help'], repeats=11):.2f} s"),
        "collecting": lambda: print(collecting.measure()),
    }
    for name in options.only or PARTS:
        parts[name]()


if __name__ == "__main__":
    main()
