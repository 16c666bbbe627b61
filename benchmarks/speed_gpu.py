"""Time a panel on a GPU, from files to verdicts, against transformers with the panel's forced Whisper alone.

    python benchmarks/speed_gpu.py AUDIO [--panel turbo] [--words 1200] [--sentences 400]
        [--no-peer] [--command]

See trial_sets.py for AUDIO. transformers starts from waveforms in memory, and only transcribes.
`--panel full` times the stand-ins of stand_ins.py.
"""

import argparse
import gc
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import contenders
import numpy as np
import stand_ins
import torch
from speed import judging_command, seconds_of, sentences, words
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from evalkit.audio.speech import RATE
from evalkit.audio.wav import read_duration_s
from evalkit.inputs.manifests.manifest import Clip
from evalkit.listeners.panels import PANELS

BATCH_SIZES = (64, 128, 256)
COMMAND_CLIPS = (("words", 30), ("sentences", 200))
REPEATS = 3
GIB = 2**30


def timed(work: Callable[[], object], count: int) -> str:
    """Do the work several times, and describe its clips per second and its peak memory."""
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    rates = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        rates.append(count / (time.perf_counter() - start))
    first, *later = rates
    return (
        f"{statistics.median(later):.1f} clips per second ({min(later):.1f} to {max(later):.1f}); "
        f"{first:.1f} in the first pass; peak {torch.cuda.max_memory_allocated() / GIB:.1f} GiB"
    )


def time_panel(panel: str, sets: dict[str, list[Clip]], models: dict[str, str]) -> None:
    start = time.perf_counter()
    work = contenders.evalkit_panel(panel, "cuda", **models)
    print(f"{panel}: loading {time.perf_counter() - start:.1f} s", flush=True)
    for kind, clips in sets.items():
        mean_s = statistics.mean(read_duration_s(clip.audio) for clip in clips)
        speed = timed(partial(work, clips), len(clips))
        print(f"{panel}, {len(clips)} {kind} of {mean_s:.1f} s: {speed}", flush=True)


def time_command(panel: str, sets: dict[str, list[Clip]]) -> None:
    for kind, count in COMMAND_CLIPS:
        with tempfile.TemporaryDirectory() as folder:
            command = judging_command(sets[kind][:count], panel, folder)
            seconds = seconds_of(command, repeats=1, folder=folder)
        print(f"evalkit judge, {panel}, {count} {kind}: {seconds:.1f} s", flush=True)


def time_transformers(name: str, sets: dict[str, list[Clip]]) -> None:
    processor = WhisperProcessor.from_pretrained(name)
    model = WhisperForConditionalGeneration.from_pretrained(name, dtype=torch.float16).cuda()

    def transcribe(waves: Sequence[np.ndarray]) -> None:
        mel = processor(waves, sampling_rate=RATE, return_tensors="pt", device="cuda").input_features
        model.generate(mel.to("cuda", torch.float16), language="en", task="transcribe")

    for kind, clips in sets.items():
        for size in BATCH_SIZES:
            waves = [contenders.samples(clip) for clip in islice(cycle(clips), size)]
            try:
                speed = timed(partial(transcribe, waves), size)
            except torch.OutOfMemoryError:
                speed = "out of memory"
            print(f"transformers, {kind}, batch {size}: {speed}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--panel", choices=PANELS, default="turbo")
    parser.add_argument("--words", type=int, default=1200)
    parser.add_argument("--sentences", type=int, default=400)
    parser.add_argument("--no-peer", action="store_true", help="leave out transformers")
    parser.add_argument("--command", action="store_true", help="also time `evalkit judge` from start to end")
    options = parser.parse_args()
    sets = {
        "words": words(options.audio, options.words),
        "sentences": sentences(options.audio, options.sentences),
    }
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        models = {"forced_model": PANELS[options.panel]["forced"]}
        if options.panel == "full":
            models = {
                "forced_model": stand_ins.large_v3(Path(folder, "whisper")),
                "phoneme_model": stand_ins.espeak_model(Path(folder, "phonemes")),
            }
        if options.command:
            time_command(options.panel, sets)
        time_panel(options.panel, sets, models)
        if not options.no_peer:
            time_transformers(models["forced_model"], sets)


if __name__ == "__main__":
    main()
