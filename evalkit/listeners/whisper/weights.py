"""Whisper's weights in either library's layout: transformers' and openai-whisper's differ only in names."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, WhisperConfig, WhisperForConditionalGeneration
from whisper.model import ModelDimensions, Whisper

from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import Checkpoint, load_pretrained, loading, require_weights

MULTILINGUAL_VOCABULARIES = {51_865: 99, 51_866: 100}
"""The size of each standard vocabulary, and its number of languages."""

_OPENAI_NAMES = (
    ("model.", ""),
    ("layers.", "blocks."),
    ("self_attn_layer_norm", "attn_ln"),
    ("encoder_attn_layer_norm", "cross_attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
)
_DIMENSIONS = {
    "n_mels": "num_mel_bins",
    "n_vocab": "vocab_size",
    "n_audio_ctx": "max_source_positions",
    "n_audio_state": "d_model",
    "n_audio_head": "encoder_attention_heads",
    "n_audio_layer": "encoder_layers",
    "n_text_ctx": "max_target_positions",
    "n_text_state": "d_model",
    "n_text_head": "decoder_attention_heads",
    "n_text_layer": "decoder_layers",
}


def load_whisper(checkpoint: Checkpoint) -> Any:
    """Load a transformers model in its stored type, from the hub, a folder or openai-whisper's `.pt`."""
    name = checkpoint.name
    with loading(name):
        model = _from_pt(Path(name)) if Path(name).is_file() else _from_pretrained(checkpoint)
    if model.config.vocab_size not in MULTILINGUAL_VOCABULARIES:
        raise ModelError(
            f"cannot use {name}: it is English-only or has a vocabulary of its own, so it cannot detect a "
            "language. Use a multilingual Whisper."
        )
    return model.eval().requires_grad_(False)


def encoder_fingerprint(model: Any) -> str:
    """Digest the start of each of the encoder's weights, which tells models apart in any file format."""
    starts = [weights.flatten()[:256].half() for weights in model.model.encoder.parameters()]
    return hashlib.sha256(torch.cat(starts).numpy().tobytes()).hexdigest()[:16]


def as_openai(model: Any) -> Whisper:
    """Put the same weights in openai-whisper's model, in float32 as that library loads them."""
    reference = Whisper(
        ModelDimensions(**{ours: getattr(model.config, hub) for ours, hub in _DIMENSIONS.items()})
    )
    weights = {_openai_name(name): tensor.float() for name, tensor in model.model.state_dict().items()}
    reference.load_state_dict(weights, assign=True)
    return reference.to(model.device).eval()


def _from_pretrained(checkpoint: Checkpoint) -> Any:
    name, revision = checkpoint.name, checkpoint.hub_revision
    kind = AutoConfig.from_pretrained(name, revision=revision).model_type
    if kind != "whisper":
        raise ModelError(f"cannot use {name}: this role takes a Whisper model, and it is a {kind} model.")
    model = load_pretrained(WhisperForConditionalGeneration, checkpoint, dtype="auto")
    # The file stays in memory until all that is mapped from it is converted. So each half maps it apart.
    again = load_pretrained(WhisperForConditionalGeneration, checkpoint, dtype="auto")
    model.model.encoder = again.model.encoder
    return model


def _from_pt(path: Path) -> Any:
    saved = torch.load(path, map_location="cpu", weights_only=True)
    sizes = {hub: saved["dims"][ours] for ours, hub in _DIMENSIONS.items()}
    sizes["encoder_ffn_dim"] = sizes["decoder_ffn_dim"] = 4 * sizes["d_model"]
    with torch.device("meta"):
        model = WhisperForConditionalGeneration(WhisperConfig(**sizes))
    state, names = saved["model_state_dict"], list(model.model.state_dict())
    require_weights(str(path), set(map(_openai_name, names)) - state.keys())
    weights = {name: state[_openai_name(name)] for name in names}
    model.model.load_state_dict(weights, assign=True)
    model.proj_out.weight = model.model.decoder.embed_tokens.weight
    return model


def _openai_name(name: str) -> str:
    for hub, openai in _OPENAI_NAMES:
        name = name.replace(hub, openai)
    return name
