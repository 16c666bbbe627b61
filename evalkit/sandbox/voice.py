"""A Piper voice whose every sample is decided by a seed."""

import json
import re
import threading
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from evalkit.audio.wav import Audio
from evalkit.errors import InputError, ModelError
from evalkit.faults.synthesis import Speech, Utterance

VOICE_LANGUAGE = "en"
DEFAULT_VOICE = "en_US-john-medium"
SECOND_VOICE = "en_US-ljspeech-medium"
VOICES_REPOSITORY = "rhasspy/piper-voices"
RATE = 24_000
NOISE_SCALE = 0.33
DURATION_NOISE_SCALE = 0.3
"""Under half of Piper's own 0.667 and 0.8, at which it slurs a short word now and then."""
NOISE_VALUES = 100_003
"""The length of the seeded noise. It is read in a circle, and is prime so that channels stay apart."""
PEAK = 0.7
MARGIN_S = 0.1
"""Silence before and after each sentence."""

_RAW_PHONEMES = re.compile(r"\[\[([^\[\]]*)\]\]")
_PHONEMIZER_LOCK = threading.Lock()


class Voice:
    """Speaks at 24 kHz on one thread. Several threads may use one voice at once."""

    def __init__(self, name: str = DEFAULT_VOICE) -> None:
        try:
            import onnx
            import onnxruntime
            import piper
        except ImportError as error:
            raise ModelError(
                f"The sandbox's voice needs the package {error.name}, from evalkit's sandbox extra. "
                "Install it with: pip install piper-tts onnx"
            ) from error
        model_path, config_path = _download(name)
        model = onnx.load(model_path)
        _seed_noise_and_expose_durations(model.graph)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        config = piper.PiperConfig.from_dict(json.loads(config_path.read_text(encoding="utf-8")))
        self.name = name
        self._piper = piper.PiperVoice(session=session, config=config)

    def phonemes(self, text: str) -> str:
        """Return IPA with stress marks and punctuation, and a space between words, as in `lˈʌndən.`"""
        with _PHONEMIZER_LOCK:
            sentences = self._piper.phonemize(text.replace("\0", " "))
        return " ".join(" ".join("".join(sentence) for sentence in sentences).split())

    def speak(self, text: str, seed: int, *, pace: float = 1.0, variation: float = 1.0) -> Audio:
        """Say text, or phonemes written as `[[wˈʌndən]]`. `variation` scales the seed's noise."""
        raw = _RAW_PHONEMES.fullmatch(text.strip())
        return self.say(raw[1] if raw else self.phonemes(text), seed, pace=pace, variation=variation).audio

    def speak_as_another(self, text: str, seed: int) -> Audio:
        """Say a text as a different speaker."""
        return cached_voice(SECOND_VOICE).speak(text, seed)

    def utterance(self, text: str, seed: int, *, pace: float = 1.0, variation: float = 1.0) -> Utterance:
        """Prepare to say a text, rightly or with a fault."""
        return Utterance(
            text, seed, self.phonemes, partial(self.say, seed=seed, pace=pace, variation=variation)
        )

    def say(self, phonemes: str, seed: int, *, pace: float = 1.0, variation: float = 1.0) -> Speech:
        """Say phonemes, a sentence at a time."""
        from scipy.signal import resample_poly

        random = np.random.default_rng(seed % 2**64)
        scales = np.array([NOISE_SCALE * variation, 1 / pace, DURATION_NOISE_SCALE * variation], np.float32)
        margin = np.zeros(round(MARGIN_S * RATE), np.float32)
        pieces: list[np.ndarray] = [margin]
        spans: list[tuple[int, int]] = []
        for sentence in _sentences(phonemes):
            samples, shares = self._synthesise(sentence, scales, random)
            samples = resample_poly(samples, RATE, self._piper.config.sample_rate)
            edges = sum(map(len, pieces)) + np.rint(shares * len(samples)).astype(int)
            spans += [(int(edges[m.start()]), int(edges[m.end()])) for m in re.finditer(r"\S+", sentence)]
            pieces += [samples * (PEAK / max(np.abs(samples).max(), 1e-6)), margin, margin]
        joined = np.concatenate(pieces[:-1] or pieces).astype(np.float32)
        return Speech(Audio(joined, RATE), tuple(spans))

    def _synthesise(
        self, sentence: str, scales: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the samples, and the share of them that comes before each character and before the end."""
        id_map = self._piper.config.phoneme_id_map
        ids = [*id_map["^"], *id_map["_"]]
        starts = []
        for character in sentence:
            starts.append(len(ids))
            if character in id_map:
                ids += [*id_map[character], *id_map["_"]]
        starts.append(len(ids))
        ids += id_map["$"]
        feed = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": scales,
            "noise": random.standard_normal(NOISE_VALUES, np.float32),
        }
        if self._piper.config.num_speakers > 1:
            feed["sid"] = np.zeros(1, np.int64)
        samples, durations = self._piper.session.run(None, feed)
        before = np.concatenate([[0], np.cumsum(durations.ravel())])
        return samples.ravel(), before[starts] / before[-1]


cached_voice = cache(Voice)


def _sentences(phonemes: str) -> list[str]:
    """Split phonemes into sentences that each end in punctuation, as in the voice's training texts."""
    parts = [part for part in re.split(r"(?<=[.?!])\s+", phonemes.strip()) if part]
    return [part if part[-1] in ".?!" else f"{part.rstrip(',;:') or part}." for part in parts]


def _download(name: str) -> tuple[Path, Path]:
    """Fetch the model and its configuration, from the hub's cache if they are there."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    parts = re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", name)
    if parts is None:
        raise InputError(f"{name!r} is not the name of a Piper voice. Use one such as {DEFAULT_VOICE}.")
    model = f"{parts[2]}/{parts[1]}/{parts[3]}/{parts[4]}/{name}.onnx"

    def fetch(file: str) -> Path:
        cached = try_to_load_from_cache(VOICES_REPOSITORY, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(VOICES_REPOSITORY, file))

    try:
        return fetch(model), fetch(f"{model}.json")
    except Exception as error:  # The hub's client raises its own errors, and those of its HTTP library.
        raise ModelError(
            f"Cannot download the voice {name} from {VOICES_REPOSITORY} ({type(error).__name__}). "
            "Check the name and the connection to the Hugging Face hub."
        ) from error


def _seed_noise_and_expose_durations(graph: Any) -> None:
    """Make the graph read its noise from an input, and also return the frames of each phoneme.

    Piper draws noise inside the graph, from a generator that all of a session's calls share.
    """
    from onnx import TensorProto, helper

    graph.input.append(helper.make_tensor_value_info("noise", TensorProto.FLOAT, [NOISE_VALUES]))
    for name, value in (("noise/0", 0), ("noise/1", 1), ("noise/length", NOISE_VALUES)):
        graph.initializer.append(helper.make_tensor(name, TensorProto.INT64, [], [value]))
    for index in reversed(range(len(graph.node))):
        node = graph.node[index]
        if node.op_type == "Ceil":
            graph.output.append(helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, None))
        elif node.op_type == "RandomNormalLike":
            like, out = node.input[0], node.output[0]
            del graph.node[index]
            steps = [
                helper.make_node("Shape", [like], [f"{out}/shape"]),
                helper.make_node("Size", [like], [f"{out}/size"]),
                helper.make_node("Range", ["noise/0", f"{out}/size", "noise/1"], [f"{out}/range"]),
                helper.make_node("Mod", [f"{out}/range", "noise/length"], [f"{out}/indices"]),
                helper.make_node("Gather", ["noise", f"{out}/indices"], [f"{out}/values"]),
                helper.make_node("Reshape", [f"{out}/values", f"{out}/shape"], [out]),
            ]
            for step in reversed(steps):
                graph.node.insert(index, step)
