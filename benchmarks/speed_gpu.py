"""Whisper large-v3 on a GPU, from one-word waveforms to tokens: evalkit against transformers' `generate`.

    python benchmarks/speed_gpu.py [--model openai/whisper-large-v3] [--clips 2048]

Without --model the weights are random. Either way both sides write a fixed number of tokens. It then checks
that the CUDA path agrees with the CPU's, and that a clip's likelihood does not depend on its batch.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration
from whisper.tokenizer import get_tokenizer

from evalkit.audio.speech import RATE, Speech, prepare
from evalkit.audio.wav import read_audio
from evalkit.listeners.checkpoints import find
from evalkit.listeners.whisper.fold_check import PROBES
from evalkit.listeners.whisper.folding import FULL_WINDOW, FoldPlan
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.text.tokenized import tokenize

TURBO_PLAN = FoldPlan(96, (166, 565, 566, 971, 972, 1454, 1455, 1456))
"""What the fold check chooses for whisper-large-v3-turbo, and agreement.py validates."""
REREAD_SHARE = 0.03
"""At most, of one-word clips under the `turbo` panel. Random weights have no decision line of their own."""
TOKENS = 4
BATCH_SIZES = (32, 64, 128, 256)
REPEATS = 3
CHECKED_CLIPS = 16
GIB = 2**30
TOKENIZER = get_tokenizer(multilingual=True, num_languages=100)


def save_random_large_v3(folder: str) -> str:
    sides = {"layers": 32, "attention_heads": 20, "ffn_dim": 5120}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sides.items()}
    ends = {f"{name}_token_id": TOKENIZER.eot for name in ("bos", "eos", "pad")}
    config = WhisperConfig(
        num_mel_bins=128,
        vocab_size=51_866,
        d_model=1280,
        decoder_start_token_id=TOKENIZER.sot,
        **sizes,
        **ends,
    )
    torch.manual_seed(0)
    with torch.device("cuda"):
        WhisperForConditionalGeneration(config).half().save_pretrained(folder)
    return folder


def words(count: int) -> list[Speech]:
    """The built-in one-word clips, each stretched to between 0.6 and 1.1 s."""
    spoken = [
        prepare(read_audio(path)).samples for path in sorted(PROBES.glob("*.flac")) if "-" not in path.stem
    ]
    clips = []
    for index, length in enumerate(np.random.default_rng(0).integers(0.6 * RATE, 1.1 * RATE, count)):
        own = spoken[index % len(spoken)]
        clips.append(
            Speech(np.interp(np.linspace(0, len(own), length), np.arange(len(own)), own).astype("f"))
        )
    return clips


def rate(work: Callable[[Sequence], object], clips: Sequence) -> tuple[float, float]:
    """The median clips a second after one warm-up, and the peak memory in GiB."""
    torch.cuda.reset_peak_memory_stats()
    seconds = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        work(clips)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return len(clips) / statistics.median(seconds[1:]), torch.cuda.max_memory_allocated() / GIB


class Transformers:
    def __init__(self, model: WhisperForConditionalGeneration) -> None:
        self._model = model
        self._extractor = WhisperFeatureExtractor(feature_size=model.config.num_mel_bins)
        settings = model.generation_config
        settings.is_multilingual, settings.no_timestamps_token_id = True, TOKENIZER.no_timestamps
        settings.lang_to_id = {"<|en|>": TOKENIZER.to_language_token("en")}
        settings.task_to_id = {"transcribe": TOKENIZER.transcribe}
        settings.suppress_tokens = [*TOKENIZER.non_speech_tokens, *range(TOKENIZER.eot, 51_866)]
        settings._from_model_config = False

    def features(self, clips: Sequence[Speech]) -> torch.Tensor:
        waves = [clip.samples for clip in clips]
        mel = self._extractor(waves, sampling_rate=RATE, return_tensors="pt", device="cuda").input_features
        return mel.to("cuda", torch.float16)

    def generate(self, features: torch.Tensor) -> list[list[int]]:
        tokens = self._model.generate(
            features, language="en", task="transcribe", max_new_tokens=TOKENS
        ).tolist()
        assert {len(row) for row in tokens} == {TOKENS}
        return tokens

    def transcribe(self, clips: Sequence[Speech]) -> list[list[int]]:
        return self.generate(self.features(clips))


def compare_speed(listener: WhisperListener, clips: Sequence[Speech]) -> None:
    def ours(own: Sequence[Speech], reread: float) -> None:
        listener.transcribe(own[: round(reread * len(own))], "en", FULL_WINDOW, TOKENS)
        listener.transcribe(own, "en", TURBO_PLAN, TOKENS)

    rows = {
        "evalkit": rate(partial(ours, reread=0), clips),
        f"evalkit, {REREAD_SHARE:.0%} read again in full": rate(partial(ours, reread=REREAD_SHARE), clips),
    }
    theirs = Transformers(listener.model)
    whole = {size: rate(theirs.transcribe, clips[:size]) for size in BATCH_SIZES}
    alone = {size: rate(theirs.generate, theirs.features(clips[:size])) for size in BATCH_SIZES}
    for name, sizes in (("transformers", whole), ("transformers, spectrograms not counted", alone)):
        print(name, {size: round(own[0]) for size, own in sizes.items()})
        best = max(sizes, key=sizes.__getitem__)
        rows[f"{name}, batch {best}"] = sizes[best]
    print("\n| | clips a second | against transformers | peak GiB |\n|---|---|---|---|")
    for name, (speed, memory) in rows.items():
        print(f"| {name} | {speed:.0f} | {speed / max(whole.values())[0]:.1f}x | {memory:.1f} |")
    written = [own.text for own in listener.transcribe(clips[:CHECKED_CLIPS], "en", FULL_WINDOW, TOKENS)]
    same = sum(
        a == TOKENIZER.decode(b)
        for a, b in zip(written, theirs.transcribe(clips[:CHECKED_CLIPS]), strict=True)
    )
    print(f"\nthe full window writes transformers' tokens for {same} of {CHECKED_CLIPS} clips")


def hear(
    listener: WhisperListener, clips: Sequence[Speech], plan: FoldPlan = TURBO_PLAN
) -> list[tuple[str, float]]:
    """In German, since that needs no espeak-ng."""
    listener.plan = plan
    readings = listener.read([(clip, [tokenize("Tag", "de")]) for clip in clips])
    return [(own.transcript[:12], own.likelihoods[0].logp) for (own,) in readings[:CHECKED_CLIPS]]


def compare_hearing(name: str, first: list[tuple[str, float]], second: list[tuple[str, float]]) -> None:
    pairs = list(zip(first, second, strict=True))
    same, gap = sum(a[0] == b[0] for a, b in pairs), max(abs(a[1] - b[1]) for a, b in pairs)
    span = f"{min(own for _, own in first):.2f} to {max(own for _, own in first):.2f}"
    print(
        f"{name}: {same} of {len(pairs)} transcripts begin alike; likelihoods ({span}) within {gap:.4f} nats"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="A hub name or folder. Default: random weights.")
    parser.add_argument("--clips", type=int, default=2048)
    options = parser.parse_args()
    clips = words(options.clips)
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = find(options.model or save_random_large_v3(folder))
        start = time.perf_counter()
        listener = WhisperListener(checkpoint)
        print(
            f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {options.model or 'random weights'}"
        )
        print(f"loading: {time.perf_counter() - start:.1f} s")
        on_cpu = hear(listener, clips[:CHECKED_CLIPS])
        full_on_cpu = hear(listener, clips[:4], FULL_WINDOW)
        listener.move(torch.device("cuda"))
    compare_hearing("CUDA against the CPU, full window", full_on_cpu, hear(listener, clips[:4], FULL_WINDOW))
    batched = hear(listener, clips[:400])
    compare_hearing("CUDA against the CPU", on_cpu, batched)
    alone = [hear(listener, [clip])[0] for clip in clips[:CHECKED_CLIPS]]
    compare_hearing("alone against in a batch of 400", alone, batched)
    compare_speed(listener, clips)


if __name__ == "__main__":
    main()
