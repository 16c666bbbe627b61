"""Whisper's weights in either library's layout: transformers' and openai-whisper's differ only in names."""

import hashlib
from pathlib import Path

import torch

from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import Checkpoint, loading
from evalkit.listeners.weights import Weights, as_stored, load_pickled, open_weights, read_settings
from evalkit.listeners.whisper.vocabulary import LANGUAGE_COUNTS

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


def open_whisper(checkpoint: Checkpoint) -> Weights:
    """Open a model on the hub, in a folder or in a `.pt` file.

    The tensors get the names that openai-whisper gives them, and the settings those of transformers.
    """
    name = checkpoint.name
    if Path(name).is_file():
        with loading(name):
            saved = load_pickled(Path(name))
            config = {hub: saved["dims"][openai] for openai, hub in _DIMENSIONS.items()}
            weights = Weights(checkpoint, config, as_stored(saved["model_state_dict"]))
    elif (kind := read_settings(checkpoint).get("model_type")) == "whisper":
        weights = open_weights(checkpoint).renamed(_OPENAI_NAMES)
    else:
        raise ModelError(f"cannot use {name}: this role takes a Whisper model, and it is a {kind} model.")
    if weights.config.get("vocab_size") not in LANGUAGE_COUNTS:
        raise ModelError(
            f"cannot use {name}: it is English-only or has a vocabulary of its own, so it cannot detect a "
            "language. Use a multilingual Whisper."
        )
    return weights


def dimensions(weights: Weights) -> dict[str, int]:
    """Return the model's sizes under openai-whisper's names."""
    return {openai: weights.config[hub] for openai, hub in _DIMENSIONS.items()}


def encoder_fingerprint(weights: Weights) -> str:
    """Digest the start of each of the encoder's weights, which tells models apart in any file format."""
    names = sorted(
        name for name in weights.tensors if name.startswith("encoder.") and name.endswith("weight")
    )
    starts = [weights[name].flatten()[:256].to(torch.float16, copy=True) for name in names]
    return hashlib.sha256(torch.cat(starts).numpy().tobytes()).hexdigest()[:16]
