"""Synthesise the missing clips of a plan with Kokoro-82M (Apache-2.0), as 16 kHz FLAC.

    python tools/speech/speak_plan.py OUT VOICES [--jobs N] [--model model.onnx]

OUT holds the clips.csv that plan_speech.py wrote. VOICES is the `voices` folder of the npm package
kokoro-js. This script needs only numpy, scipy, soundfile, onnxruntime and huggingface_hub.
"""

import argparse
import csv
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from scipy.signal import resample_poly

REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
KOKORO_RATE = 24_000
CLIP_RATE = 16_000
STYLE_SIZE = 256


def download(name: str) -> Path:
    """Return the path of one of Kokoro's files, and download it if need be."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(REPOSITORY, name))


def load_vocabulary() -> dict[str, int]:
    """Return the token number of each symbol that Kokoro accepts."""
    return json.loads(download("tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"]


def missing_rows(out: Path) -> list[dict[str, str]]:
    """Return the plan's Kokoro rows that have no audio yet."""
    with (out / "clips.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row for row in rows if row["system"] == "Kokoro" and not (out / row["audio"]).exists()]


def load_style(speaker: str, voices: Path, token_count: int) -> np.ndarray:
    """Return the style vector of a voice, or the mean of the voices in a name like `ef_dora+am_adam`."""
    tables = [np.fromfile(voices / f"{name}.bin", np.float32) for name in speaker.split("+")]
    return np.mean([table.reshape(-1, 1, STYLE_SIZE)[token_count - 1] for table in tables], axis=0)


def model_inputs(row: dict[str, str], voices: Path, vocabulary: dict[str, int]) -> dict[str, np.ndarray]:
    """Return the inputs of Kokoro's ONNX graph for one row."""
    tokens = [vocabulary[symbol] for symbol in row["phonemes"]]
    return {
        "input_ids": np.array([[0, *tokens, 0]], np.int64),
        "style": load_style(row["speaker"], voices, len(tokens)),
        "speed": np.array([float(row["speed"])], np.float32),
    }


def write_clip(path: Path, samples: np.ndarray, rate: int) -> None:
    """Write samples as 16 kHz FLAC. An interrupted write leaves no file at `path`."""
    if not np.isfinite(samples).all():
        raise ValueError(f"The audio for {path} has samples that are not finite.")
    samples = resample_poly(samples, CLIP_RATE, rate)
    samples = samples / max(1.0, np.abs(samples).max())
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    soundfile.write(partial, samples, CLIP_RATE, format="FLAC")
    partial.replace(path)


def speak(row: dict[str, str], out: Path, voices: Path, vocabulary: dict[str, int], session: Any) -> None:
    """Synthesise one row with an ONNX session, and write its clip."""
    waveform = session.run(None, model_inputs(row, voices, vocabulary))[0]
    write_clip(out / row["audio"], waveform.ravel(), KOKORO_RATE)


def main() -> None:
    import onnxruntime

    parser = argparse.ArgumentParser(description="Synthesise the missing clips of a plan with Kokoro.")
    parser.add_argument("out", type=Path, help="the folder that holds clips.csv")
    parser.add_argument("voices", type=Path, help="the folder of Kokoro's voice files")
    parser.add_argument("--jobs", type=int, default=1, help="how many clips to synthesise at once")
    parser.add_argument("--model", type=Path, help="Kokoro's ONNX file (default: download it)")
    args = parser.parse_args()

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(args.model or download("onnx/model.onnx"), options)
    vocabulary = load_vocabulary()
    rows = missing_rows(args.out)
    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(lambda row: speak(row, args.out, args.voices, vocabulary, session), rows))
    print(f"Synthesised {len(rows)} clips.")


if __name__ == "__main__":
    main()
