"""The `full` panel's architectures on a GPU, from files to verdicts, against transformers' large-v3 alone.

    python benchmarks/speed_gpu.py RECORDED

The weights are random, and replayed_panel.py makes RECORDED. transformers starts from waveforms in memory,
and writes only as many tokens as the mean transcript has.
"""

import argparse
import gc
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from replayed_panel import SECONDS, TOKENIZER, Recorded, random_models, recorded, replaying_judge
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from evalkit.audio.speech import RATE, resample
from evalkit.audio.wav import read_audio, read_duration_s
from evalkit.workflows.judge.importing import import_clips
from evalkit.workflows.judge.judging_session import JudgingSession

BATCH_SIZES = (32, 64, 128, 256)
REPEATS = 3
GIB = 2**30


def timed(work: Callable[[], object], count: int) -> tuple[list[float], float]:
    """Return the clips per second in a first pass and in each later one, and the peak memory in GiB."""
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    rates = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        rates.append(count / (time.perf_counter() - start))
    return rates, torch.cuda.max_memory_allocated() / GIB


def judge_all(judge: JudgingSession, clips: Sequence[Recorded]) -> float:
    """Judge the clips, and return the share that was read again."""
    with tempfile.TemporaryDirectory() as folder:
        results = judge.judge(import_clips([item.clip for item in clips], Path(folder), name="speed")).results
    return statistics.mean(result.judgement.reread for result in results)


class Transformers:
    def __init__(self, folder: str) -> None:
        self._model = WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float16).cuda()
        self._extractor = WhisperFeatureExtractor(feature_size=self._model.config.num_mel_bins)
        settings = self._model.generation_config
        settings.is_multilingual, settings.no_timestamps_token_id = True, TOKENIZER.no_timestamps
        settings.lang_to_id = {"<|en|>": TOKENIZER.to_language_token("en")}
        settings.task_to_id = {"transcribe": TOKENIZER.transcribe}
        settings.suppress_tokens = [*TOKENIZER.non_speech_tokens, *range(TOKENIZER.eot, 51_866)]
        settings._from_model_config = False

    def features(self, waves: Sequence[np.ndarray]) -> torch.Tensor:
        mel = self._extractor(waves, sampling_rate=RATE, return_tensors="pt", device="cuda").input_features
        return mel.to("cuda", torch.float16)

    def generate(self, features: torch.Tensor, tokens: int) -> None:
        written = self._model.generate(features, language="en", task="transcribe", max_new_tokens=tokens)
        assert written.shape[1] == tokens

    def transcribe(self, waves: Sequence[np.ndarray], tokens: int) -> None:
        self.generate(self.features(waves), tokens)


def time_transformers(theirs: Transformers, clips: Sequence[Recorded]) -> None:
    tokens = round(
        statistics.mean(len(TOKENIZER.encode(item.reading.forced.transcript)) + 1 for item in clips)
    )
    for size in BATCH_SIZES:
        waves = [resample(read_audio(clips[index % len(clips)].clip.audio)) for index in range(size)]
        try:
            whole, peak = timed(partial(theirs.transcribe, waves, tokens), size)
            alone, _ = timed(partial(theirs.generate, theirs.features(waves), tokens), size)
        except torch.OutOfMemoryError:
            print(f"  transformers, batch {size}: out of memory")
            return
        print(
            f"  batch {size}, {tokens} tokens: {statistics.median(whole[1:]):.1f} clips per second; "
            f"{statistics.median(alone[1:]):.1f} without its spectrograms; peak {peak:.1f} GiB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recorded", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        sets = {kind: recorded(options.recorded / kind, Path(name, kind)) for kind in SECONDS}
        models = random_models(Path(name), "cuda")
        judge = replaying_judge(models, [item for clips in sets.values() for item in clips], "cuda")
        print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {judge.load().workers} workers")
        for kind, clips in sets.items():
            mean_s = statistics.mean(read_duration_s(item.clip.audio) for item in clips)
            (first, *later), peak = timed(partial(judge_all, judge, clips), len(clips))
            print(
                f"{len(clips)} {kind} of {mean_s:.1f} s, {len({item.clip.text for item in clips})} texts, "
                f"{judge_all(judge, clips):.1%} read again: {statistics.median(later):.1f} clips per second "
                f"({min(later):.1f} to {max(later):.1f}); {first:.1f} in the first pass; peak {peak:.1f} GiB"
            )
        del judge
        theirs = Transformers(models["forced_model"])
        for kind, clips in sets.items():
            print(f"transformers, {kind}")
            time_transformers(theirs, clips)


if __name__ == "__main__":
    main()
