"""The `full` panel's architectures with random weights, and a real panel's readings in place of their output.

    python benchmarks/replayed_panel.py OUT --words RUN... --sentences RUN...

That records those readings from judged runs, for speed_gpu.py. Every network then does all of its work.
Left alone, random weights would write nonsense, and the text and phoneme work would not be real.
"""

import argparse
import json
import random
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cloudpickle
import numpy as np
import soundfile
import torch
import transformers
from evalkit.listeners.phonemes.network import PhonemeNetwork
from evalkit.verdicts.reread import near_the_threshold
from pydantic import TypeAdapter
from scipy.signal import resample_poly
from whisper.tokenizer import get_tokenizer

from evalkit.audio.speech import Speech, prepare
from evalkit.audio.wav import read_audio, read_duration_s, to_pcm16, wav_bytes
from evalkit.inputs.manifests.manifest import Clip
from evalkit.listeners.checkpoints import find
from evalkit.listeners.layers.precision import choose_precision
from evalkit.listeners.panel import Panel
from evalkit.listeners.panels import OWN_HEAD
from evalkit.listeners.phonemes.listener import PhonemeListener
from evalkit.listeners.voice.encoder import BANDS, LAYERS, WIDTH
from evalkit.listeners.whisper.decoding import WhisperDecoder
from evalkit.listeners.whisper.fold_check import CheckedPlan
from evalkit.listeners.whisper.folding import FoldPlan
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.readings import Reading
from evalkit.store.run_folder import RunFolder
from evalkit.text.language_table import COMMON_PHONE_SET
from evalkit.text.phones import ENGLISH_PHONES
from evalkit.workflows.judge import listening
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.results import recorded_judge
from evalkit.workflows.judge.run_readings import stored_readings

SECONDS = {"words": (0.0, 1.5), "sentences": (4.0, 8.5)}
MOST = {"words": 1_000, "sentences": 300}
PLANS = {"forced": FoldPlan(96, (166, 565, 566, 971, 972, 1454, 1455, 1456)), "ci": FoldPlan(96)}
"""What the fold check chooses for whisper-large-v3-turbo and whisper-small."""
WHISPERS = {"forced": (32, 1280, 128, 51_866), "ci": (12, 768, 80, 51_865)}
"""Layers, width, mel bands and vocabulary."""
WAV2VEC2 = {
    "num_hidden_layers": 24,
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_attention_heads": 16,
}
TOKENS = ["<pad>", *ENGLISH_PHONES, *(f"a{index}5" for index in range(391 - len(ENGLISH_PHONES)))]
TOKENIZER = get_tokenizer(multilingual=True, num_languages=100)
COPIES = 3
REREAD = "-reread"
OPUS_RATE = 24_000


@dataclass(frozen=True)
class Recorded:
    clip: Clip
    reading: Reading
    logp: np.ndarray


def record(runs: Sequence[Path], kind: str, out: Path) -> None:
    """Save each English recording as Opus, with the latest panel's reading and the English head's output."""
    by_digest = {}
    for run in map(RunFolder.open, runs):
        readings = stored_readings(run, recorded_judge(run).panel.key)
        for sample in random.Random(0).sample(run.samples(), len(run.samples())):
            reading, path = readings.get(sample.id), run.audio_path(sample)
            if reading and reading.forced and sample.language == "en":
                by_digest[sample.audio_sha256] = path, reading
    shortest, longest = SECONDS[kind]
    fitting = [pair for pair in by_digest.values() if shortest <= read_duration_s(pair[0]) <= longest]
    kept = fitting[: MOST[kind]]
    listener = PhonemeListener(find(OWN_HEAD))
    listener.move(torch.device("cpu"), choose_precision("auto", torch.device("cpu")))
    audios = [read_audio(path) for path, _ in kept]
    with torch.inference_mode():
        heard = listener._network.listen(
            [(prepare(audio).samples, COMMON_PHONE_SET.head) for audio in audios]
        )
    out.mkdir(parents=True)
    np.savez_compressed(out / "phonemes.npz", *(logp.astype(np.float16) for _, logp in heard))
    readings = [asdict(replace(reading, phonemes=None)) for _, reading in kept]
    (out / "readings.json").write_text(json.dumps(readings))
    for index, audio in enumerate(audios):
        samples = resample_poly(audio.samples, OPUS_RATE, audio.rate)
        soundfile.write(out / f"{index}.ogg", samples, OPUS_RATE, "OPUS", compression_level=0.9)


def recorded(folder: Path, out: Path) -> list[Recorded]:
    """Write each recording to `out` as `COPIES` WAVs, whose last bytes differ so that each is heard."""
    readings = TypeAdapter(list[Reading]).validate_json((folder / "readings.json").read_bytes())
    heads = np.load(folder / "phonemes.npz").values()
    out.mkdir()
    clips = []
    for index, (reading, head) in enumerate(zip(readings, heads, strict=True)):
        audio = read_audio(folder / f"{index}.ogg")
        logp = np.pad(head.astype("f"), ((0, 0), (0, len(TOKENS) - head.shape[1])), constant_values=-30)
        for copy in range(COPIES):
            path = out / f"{out.name}-{index}-{copy}{REREAD * bool(reading.reread)}.wav"
            path.write_bytes(wav_bytes(to_pcm16(audio.samples), audio.rate) + copy.to_bytes(4))
            clips.append(Recorded(Clip(path.stem, path, reading.text, "en"), reading, logp))
    return clips


def random_models(folder: Path, device: str) -> dict[str, str]:
    """Make models with random weights, and return the options that name them."""
    torch.manual_seed(0)
    ends = {f"{name}_token_id": TOKENIZER.eot for name in ("bos", "eos", "pad")}
    with torch.device(device):
        for role, (layers, width, bands, vocabulary) in WHISPERS.items():
            sides = {"layers": layers, "attention_heads": width // 64, "ffn_dim": 4 * width}
            sizes = {
                f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sides.items()
            }
            config = transformers.WhisperConfig(
                num_mel_bins=bands,
                vocab_size=vocabulary,
                d_model=width,
                decoder_start_token_id=TOKENIZER.sot,
                **sizes,
                **ends,
            )
            transformers.WhisperForConditionalGeneration(config).half().save_pretrained(folder / role)
        config = transformers.Wav2Vec2Config(
            vocab_size=len(TOKENS),
            conv_bias=True,
            feat_extract_norm="layer",
            do_stable_layer_norm=True,
            **WAV2VEC2,
        )
        transformers.Wav2Vec2ForCTC(config).save_pretrained(folder / "phoneme")
    transformers.Wav2Vec2FeatureExtractor(return_attention_mask=True).save_pretrained(folder / "phoneme")
    (folder / "phoneme/vocab.json").write_text(json.dumps({token: at for at, token in enumerate(TOKENS)}))
    voice = {"lstm": torch.nn.LSTM(BANDS, WIDTH, LAYERS), "linear": torch.nn.Linear(WIDTH, WIDTH)}
    state = torch.nn.ModuleDict(voice).state_dict()
    torch.save({"model_state": state}, folder / "voice")
    return {f"{name}_model": str(folder / name) for name in (*WHISPERS, "phoneme", "voice")}


def replaying_judge(models: dict[str, str], clips: Sequence[Recorded], device: str) -> JudgingSession:
    """Return a judge that replays the recorded readings. It patches evalkit for the rest of the process."""
    by_sound = {_sound(prepare(read_audio(item.clip.audio)).samples): item for item in clips[::COPIES]}
    scripts: list[list[tuple[str, str]]] = []

    def reading(listener: WhisperListener, speech: Speech) -> Any:
        return getattr(by_sound[_sound(speech.samples)].reading, Path(listener.name).name)

    def after(owner: Any, name: str) -> Any:
        """Patch a function, so that the decorated one gets the real one's result and then its arguments."""
        real = getattr(owner, name)
        return lambda change: patch.object(owner, name, lambda *given: change(real(*given), *given)).start()

    def hear(self: WhisperListener, audio: Any, pieces: Sequence[Speech], texts: Any) -> Any:
        readings = [reading(self, piece) for piece in pieces]
        again = [
            (one.detected_transcript, one.detected_language)
            for one in readings
            if one.detected_language != "en"
        ]
        scripts[:] = [again, [(one.transcript, one.detected_language) for one in readings]]
        return real_hear(self, audio, pieces, texts)

    real_hear = WhisperListener._transcribe
    patch.object(WhisperListener, "_transcribe", hear).start()

    @after(WhisperDecoder, "_detect_languages")
    def detect(_: Any, decoder: Any, start: Any) -> list[str]:
        script = scripts.pop()
        decoder.script = [[*TOKENIZER.encoding.encode_ordinary(text), TOKENIZER.eot] for text, _ in script]
        return [language for _, language in script]

    @after(WhisperDecoder, "_choose")
    def choose(chosen: Any, decoder: Any, hidden: Any, rows: Any, guesses: Any) -> list[list[int]]:
        return [
            decoder.script[row.index][len(row.written) :][: len(tokens)]
            for row, tokens in zip(rows, chosen, strict=True)
        ]

    @after(WhisperListener, "read")
    def read(heard: Any, listener: WhisperListener, asked: Any) -> Any:
        return [
            [replace(decoded, likelihoods=reading(listener, speech).likelihoods)]
            for (decoded,), (speech, _) in zip(heard, asked, strict=True)
        ]

    @after(PhonemeNetwork, "listen")
    def listen(_: Any, network: Any, asked: Any) -> Any:
        return [[by_sound[_sound(samples)].logp] for samples, _ in asked]

    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # Workers need not import transformers.
    patch.object(listening, "_doubtful_roles", _roles_to_reread).start()
    patch.object(
        Panel, "_checked_plan", lambda _, model: CheckedPlan(PLANS[Path(model.name).name], ())
    ).start()
    return JudgingSession(
        JudgeOptions(**models, device=device, cache=False, self_calibrate=False, progress=False)
    )


def _roles_to_reread(calibration: Any, heard: Any) -> list[str]:
    """Name both Whispers wherever the recorded panel read a clip again."""
    near_the_threshold(*heard, calibration)
    return list(WHISPERS) if heard[0].id.endswith(REREAD) else []


def _sound(samples: np.ndarray) -> bytes:
    return samples[:: len(samples) // 32].tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    for kind in SECONDS:
        parser.add_argument(f"--{kind}", type=Path, nargs="+", default=[])
    options = parser.parse_args()
    for kind in SECONDS:
        if runs := getattr(options, kind):
            record(runs, kind, options.out / kind)


if __name__ == "__main__":
    main()
