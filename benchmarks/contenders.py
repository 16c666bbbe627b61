"""What the speed benchmarks time. Each loads its model, and returns a function from audio files to texts.

Every one reads and resamples the files itself, and that time counts.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from evalkit.audio.speech import RATE, resample
from evalkit.audio.wav import read_audio
from evalkit.inputs.manifests.manifest import Clip
from evalkit.listeners.panels import CI_MODEL
from evalkit.workflows.judge.importing import import_clips
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

Work = Callable[[Sequence[Clip]], list[str]]
REREAD = "read again"


def samples(clip: Clip) -> np.ndarray:
    return resample(read_audio(clip.audio))


def evalkit_panel(panel: str = "small", device: str = "cpu", **models: str) -> Work:
    """Return work that goes from files to verdicts, with a run folder. Clips read again are marked."""
    judge = JudgingSession(JudgeOptions(panel=panel, device=device, cache=False, progress=False, **models))
    judge.load()

    def work(clips: Sequence[Clip]) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            results = judge.judge(import_clips(clips, Path(folder), name="speed")).results
        if errors := [one.judgement.reason for one in results if one.judgement.verdict == "error"]:
            raise RuntimeError(errors[0])
        return [REREAD if result.judgement.reread else result.judgement.verdict for result in results]

    return work


def transformers_whisper() -> Work:
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    processor = WhisperProcessor.from_pretrained(CI_MODEL)
    model = WhisperForConditionalGeneration.from_pretrained(CI_MODEL, dtype=torch.float32)

    def write(clip: Clip) -> str:
        mel = processor(samples(clip), sampling_rate=RATE, return_tensors="pt").input_features
        return processor.decode(
            model.generate(mel, language="en", task="transcribe")[0], skip_special_tokens=True
        )

    return lambda clips: [write(clip) for clip in clips]


def upstream_judge() -> Work:
    import torch

    from evalkit.listeners.checkpoints import find
    from evalkit.listeners.whisper.listener import WhisperListener
    from evalkit.listeners.whisper.reference import ReferenceEngine

    engine = ReferenceEngine(WhisperListener(find(CI_MODEL)), torch.device("cpu"))
    return lambda clips: [engine.transcribe(samples(clip), None) for clip in clips]


def convert_for_faster_whisper(folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter
    from huggingface_hub import hf_hub_download

    TransformersConverter(CI_MODEL).convert(str(folder), quantization="int8", force=True)
    shutil.copy(hf_hub_download(CI_MODEL, "tokenizer.json"), folder)


def faster_whisper(folder: Path, batch: int, workers: int) -> Work:
    """Load it for greedy decoding with no timestamps, voice detection or fallback. Workers share cores."""
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    threads = len(os.sched_getaffinity(0)) // workers
    model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads, num_workers=workers)
    settings: dict[str, Any] = {
        "language": "en",
        "beam_size": 1,
        "temperature": 0.0,
        "without_timestamps": True,
    }

    def write(clips: Sequence[Clip]) -> list[str]:
        waves = [samples(clip) for clip in clips]
        edges = pairwise(accumulate(map(len, waves), initial=0))
        places = [{"start": start / RATE, "end": end / RATE} for start, end in edges]
        segments, _ = BatchedInferencePipeline(model).transcribe(
            np.concatenate(waves), clip_timestamps=places, batch_size=batch, **settings
        )
        return [segment.text for segment in segments]

    def work(clips: Sequence[Clip]) -> list[str]:
        with ThreadPoolExecutor(workers) as pool:
            parts = pool.map(write, [clips[start : start + batch] for start in range(0, len(clips), batch)])
        return [text for part in parts for text in part]

    return work
