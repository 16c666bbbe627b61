"""Store a speaker embedding in a reading as a short text. Only its direction is kept."""

from base64 import b64decode, b64encode

import numpy as np


def pack(embedding: np.ndarray) -> str:
    scaled = np.round(embedding * (127 / max(float(np.abs(embedding).max()), 1e-20)))
    return b64encode(scaled.astype(np.int8).tobytes()).decode()


def unpack(packed: str) -> np.ndarray:
    return unit(np.frombuffer(b64decode(packed), np.int8).astype(np.float32))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors to length 1 along the last axis, so that their dot product is a cosine."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-20)
