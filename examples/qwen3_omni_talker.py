"""Qwen3-Omni from transformers, as a talker that returns its own text.

NOT RUN: this was written from the source of transformers 5.27, and has not been tried with the model.

    pip install accelerate librosa torchvision
    evalkit run one-word --endpoint python:examples/qwen3_omni_talker.py:answer --no-judge --out reports/omni
    evalkit judge reports/omni

The weights take about 70 GB, so judge in a second command. Leave --concurrency at 1: threads share a seed.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from transformers import AutoProcessor, Qwen3OmniMoeForConditionalGeneration, set_seed

MODEL = "Qwen/Qwen3-Omni-30B-A3B-Instruct"
SAMPLE_RATE = 24_000

Files = Path | Sequence[Path]

# Loading here keeps it out of the first sample's time.
processor = AutoProcessor.from_pretrained(MODEL)
model = Qwen3OmniMoeForConditionalGeneration.from_pretrained(MODEL, dtype="auto", device_map="auto")


def answer(
    text: str,
    seed: int,
    prompt: str,
    history: Sequence[Mapping[str, Any]] = (),
    audio: Files = (),
    image: Files = (),
    voice: str = "Chelsie",
) -> dict[str, Any]:
    """Answer `prompt`. `text` is the expected answer, which a model with a thinker must not be shown."""
    messages = [*(_message(**turn) for turn in history), _message("user", prompt, audio, image)]
    inputs = processor.apply_chat_template(
        messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
    ).to(model.device, dtype=model.dtype)
    set_seed(seed)
    tokens, waveform = model.generate(**inputs, speaker=voice, return_audio=True, thinker_do_sample=False)
    written = processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    return {"text": written, "audio": waveform.reshape(-1).cpu().numpy(), "sampling_rate": SAMPLE_RATE}


def _message(role: str, content: str, audio: Files = (), image: Files = ()) -> dict[str, Any]:
    parts = [
        {"type": kind, "path": str(path)}
        for kind, files in (("audio", audio), ("image", image))
        for path in ([files] if isinstance(files, Path) else files)
    ]
    return {"role": role, "content": [*parts, {"type": "text", "text": content}]}
