"""Replies in the shapes of vllm-omni's releases."""

import base64
import io
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import numpy as np
import soundfile

from evalkit.sandbox.model import words_of
from evalkit.sandbox.requests import ChatRequest, Refusal
from evalkit.sandbox.voice import RATE

Json = dict[str, Any]

FIRST_CHUNK_SAMPLES = 7_125
CHUNK_SAMPLES = 48_000
AUDIO_LIFE_S = 86_400
NO_AUDIO = "The talker finished, but no audio was produced."
ENCODINGS = {
    "wav": ("WAV", "PCM_16"),
    "pcm": ("RAW", "PCM_16"),
    "pcm16": ("RAW", "PCM_16"),
    "flac": ("FLAC", "PCM_16"),
    "mp3": ("MP3", "MPEG_LAYER_III"),
    "opus": ("OGG", "OPUS"),
}


@dataclass(frozen=True)
class Shape:
    one_choice: bool
    """A whole reply has its text and audio in one choice, and audio comes with `audio_metadata`."""
    every_chunk_stops: bool
    default_speaker: str = "chelsie"
    states_format: bool = False
    """The speech route gives the rate and the channels in headers."""


SHAPES = {
    "0.20": Shape(one_choice=False, every_chunk_stops=True),
    "0.28": Shape(one_choice=False, every_chunk_stops=False),
    "0.30": Shape(one_choice=True, every_chunk_stops=False),
    "0.32": Shape(one_choice=True, every_chunk_stops=False, default_speaker="ethan", states_format=True),
}


def whole_reply(request: ChatRequest, shape: Shape, text: str, talk: Callable[[], np.ndarray]) -> Json:
    messages: list[Json] = [{"content": text}] if request.wants_text else []
    metadata: Json = {}
    if request.wants_audio:
        samples = talk()
        if not len(samples):
            raise Refusal(HTTPStatus.BAD_REQUEST, NO_AUDIO)
        audio = {
            "id": f"audio-{uuid.uuid4().hex}",
            "data": _encode(samples, request.audio_format),
            "expires_at": int(time.time()) + AUDIO_LIFE_S,
            "transcript": "",
        }
        messages.append({"audio": audio})
        metadata = _metadata(request, shape, samples)
    if shape.one_choice:
        messages = [{key: value for message in messages for key, value in message.items()}]
    choices = [
        {"index": 0, "message": {"role": "assistant", "content": None, **message}, "finish_reason": "stop"}
        | metadata
        for message in messages
    ]
    return _envelope(request, "chat.completion") | {"choices": choices, "usage": _usage(request, text)}


def streamed_reply(
    request: ChatRequest,
    shape: Shape,
    text: str,
    talk: Callable[[], np.ndarray],
    at_seams: Callable[[list[np.ndarray]], list[np.ndarray]] = list,
) -> Iterator[Json]:
    """Yield a stream's events: first the text, and then chunks that are each a whole audio file."""
    envelope = _envelope(request, "chat.completion.chunk")

    def event(delta: Json, finish: str | None, choice: Json | None = None) -> Json:
        return envelope | {
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish, **(choice or {})}]
        }

    if request.wants_text:
        yield event({"role": "assistant", "content": ""}, None) | {"modality": "text"}
        for word in words_of(text):
            yield event({"content": word}, None) | {"modality": "text"}
    chunks = at_seams(stream_chunks(talk())) if request.wants_audio else []
    for chunk in chunks:
        delta = {"content": _encode(chunk, request.audio_format)}
        finish = "stop" if shape.every_chunk_stops else None
        yield event(delta, finish, _metadata(request, shape, chunk)) | {
            "modality": "audio",
            "usage": _usage(request, ""),
        }
    if not (shape.every_chunk_stops and chunks):
        yield event({}, "stop")
    if request.include_usage:
        yield envelope | {"choices": [], "usage": _usage(request, text)}


def stream_chunks(samples: np.ndarray) -> list[np.ndarray]:
    cuts = list(range(FIRST_CHUNK_SAMPLES, len(samples), CHUNK_SAMPLES))
    return np.split(samples, cuts) if len(samples) else []


def speech_reply(samples: np.ndarray, audio_format: str) -> bytes:
    """Encode the reply of the speech route: one file, which is also a valid stream of bytes."""
    if not len(samples):
        raise Refusal(HTTPStatus.BAD_REQUEST, NO_AUDIO)
    return _file(samples, audio_format)


def speech_headers(shape: Shape, audio_format: str) -> dict[str, str]:
    stated = {"X-Audio-Sample-Rate": str(RATE), "X-Audio-Channels": "1"} if shape.states_format else {}
    return {"Content-Type": f"audio/{audio_format}", **stated}


def _encode(samples: np.ndarray, audio_format: str) -> str:
    return base64.b64encode(_file(samples, audio_format)).decode()


def _file(samples: np.ndarray, audio_format: str) -> bytes:
    container, encoding = ENCODINGS[audio_format]
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, RATE, encoding, format=container)
    return buffer.getvalue()


def _metadata(request: ChatRequest, shape: Shape, samples: np.ndarray) -> Json:
    facts = {
        "format": request.audio_format,
        "sample_rate_hz": RATE,
        "frame_count": len(samples),
        "channels": 1,
    }
    return {"audio_metadata": facts} if shape.one_choice else {}


def _envelope(request: ChatRequest, kind: str) -> Json:
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": kind,
        "created": int(time.time()),
        "model": request.model,
    }


def _usage(request: ChatRequest, text: str) -> Json:
    asked, written = len(request.question.prompt.split()), len(text.split())
    return {"prompt_tokens": asked, "completion_tokens": written, "total_tokens": asked + written}
