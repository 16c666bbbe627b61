"""Checkpoints with the shapes of the `full` panel's two large models, for timing it without their weights."""

import json
import shutil
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2ForCTC

from evalkit.listeners.panels import PANELS
from evalkit.text.phones import ENGLISH_PHONES

DECODER_LAYERS = 32
ESPEAK_TOKENS = 392


def large_v3(folder: Path) -> str:
    """Give whisper-large-v3-turbo the decoder layers that it lacks, with random weights and no output.

    It then writes turbo's transcripts at large-v3's cost. A wholly random model would never end a transcript.
    """
    turbo = Path(snapshot_download(PANELS["turbo"]["forced"], allow_patterns=["*.json", "*.txt"]))
    shutil.copytree(turbo, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    config, tensors = json.loads((turbo / "config.json").read_bytes()), load_file(turbo / "model.safetensors")
    first = {name: values for name, values in tensors.items() if ".decoder.layers.0." in name}
    for name, values in first.items():
        is_output = "out_proj" in name or "fc2" in name
        filling = torch.zeros_like(values) if is_output else 0.02 * torch.randn_like(values)
        for layer in range(config["decoder_layers"], DECODER_LAYERS):
            tensors[name.replace(".layers.0.", f".layers.{layer}.")] = filling.clone()
    (folder / "config.json").write_text(json.dumps(config | {"decoder_layers": DECODER_LAYERS}))
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return str(folder)


def espeak_model(folder: Path) -> str:
    """Make a wav2vec2-large-lv60 phoneme model with random weights."""
    tokens = ["<pad>", "<s>", "</s>", "<unk>", *ENGLISH_PHONES]
    config = Wav2Vec2Config(
        vocab_size=ESPEAK_TOKENS,
        hidden_size=1024,
        num_hidden_layers=24,
        num_attention_heads=16,
        intermediate_size=4096,
        conv_bias=True,
        feat_extract_norm="layer",
        do_stable_layer_norm=True,
    )
    Wav2Vec2ForCTC(config).save_pretrained(folder)
    Wav2Vec2FeatureExtractor(return_attention_mask=True).save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
    return str(folder)
