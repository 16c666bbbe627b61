"""The sandbox's /v1/realtime, which keeps a conversation and answers it in OpenAI's Realtime events."""

import base64
import uuid
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel

from evalkit.sandbox.model import Message, Question, StandIn, words_of
from evalkit.sandbox.replies import Json, Shape
from evalkit.sandbox.requests import MODELS, TALKER_DEFAULTS, THINKER_DEFAULTS
from evalkit.sandbox.socket_session import SocketSession
from evalkit.sandbox.voice import RATE

_PCM = {"format": {"type": "audio/pcm", "rate": RATE}}


class _Part(BaseModel):
    type: Literal["input_text", "output_text", "input_audio"]
    text: str = ""
    audio: str = ""


class _Item(BaseModel):
    role: Literal["user", "assistant", "system"]
    content: list[_Part]


class RealtimeSession(SocketSession):
    """As on vllm-omni, a client cannot choose the seed or the voice. It detects no turns by itself."""

    def __init__(self, model: StandIn, shape: Shape) -> None:
        super().__init__(model, shape)
        self._settings: Json = {"type": "realtime", "model": MODELS[0], "max_output_tokens": "inf"}
        self._messages: list[Message] = []
        self._last_role = ""
        self._buffer = b""

    def greeting(self) -> list[Json]:
        return [self._session_event("session.created")]

    def answer(self, event: Json) -> Iterator[Json | bytes]:
        match event:
            case {"type": "session.update", "session": dict(settings)}:
                self._settings |= settings
                yield self._session_event("session.updated")
            case {"type": "input_audio_buffer.append", "audio": str(audio)}:
                self._buffer += base64.b64decode(audio, validate=True)
            case {"type": "input_audio_buffer.commit"}:
                yield from self._commit()
            case {"type": "conversation.item.create", "item": dict(given)}:
                item = _Item.model_validate(given)
                clips = [base64.b64decode(part.audio, validate=True) for part in item.content if part.audio]
                self._remember(item.role, " ".join(part.text for part in item.content if part.text), clips)
                yield from _announced({"id": _new_id("item"), **given})
            case {"type": "response.create"}:
                yield from self._respond()
            case _:
                raise ValueError(f"The event {event.get('type')!r} is unknown or lacks a field.")

    def error_event(self, message: str) -> Json:
        return _event("error", error={"type": "invalid_request_error", "message": message})

    def _session_event(self, event_type: str) -> Json:
        audio = {"input": _PCM | {"turn_detection": None}, "output": _PCM}
        return _event(event_type, session=self._settings | {"audio": audio})

    def _commit(self) -> Iterator[Json]:
        if not self._buffer:
            raise ValueError("No audio was appended.")
        self._remember("user", "", [self._buffer])
        self._buffer, item = b"", _item("user", "completed")
        yield _event("input_audio_buffer.committed", item_id=item["id"])
        yield from _announced(item)

    def _remember(self, role: str, text: str, clips: list[bytes]) -> None:
        """Add a message. What follows a user's audio belongs to the same message, as it would in a chat."""
        if role == "system":
            return
        media = tuple(map(self._model.file_digest, clips))
        if role == self._last_role == "user" and not self._messages[-1][0]:
            media = self._messages.pop()[1] + media
        self._messages.append((text, media))
        self._last_role = role

    def _respond(self) -> Iterator[Json]:
        *history, (prompt, media) = self._messages or [("", ())]
        limit = self._settings["max_output_tokens"]
        thinker = THINKER_DEFAULTS | ({"max_tokens": limit} if isinstance(limit, int) else {})
        question = Question(
            prompt, self._shape.default_speaker, thinker, TALKER_DEFAULTS, media, tuple(history)
        )
        reply = self._model.think(question)
        response, item = (
            {"id": _new_id("resp"), "object": "realtime.response"},
            _item("assistant", "in_progress"),
        )
        of_item = {"response_id": response["id"], "output_index": 0}
        of_part = of_item | {"item_id": item["id"], "content_index": 0}
        yield _event("response.created", response=response | {"status": "in_progress"})
        yield _event("response.output_item.added", **of_item, item=item)
        for word in (words := words_of(reply.text)):
            yield _event("response.output_audio_transcript.delta", **of_part, delta=word)
        for chunk in self._pcm_chunks(question, reply):
            yield _event("response.output_audio.delta", **of_part, delta=base64.b64encode(chunk).decode())
        yield _event("response.output_audio.done", **of_part)
        yield _event("response.output_audio_transcript.done", **of_part, transcript=reply.text)
        self._remember("assistant", reply.text, [])
        status = "incomplete" if len(words) == limit else "completed"
        item |= {"status": status, "content": [{"type": "output_audio", "transcript": reply.text}]}
        yield _event("response.output_item.done", **of_item, item=item)
        yield _event("response.done", response=response | {"status": status, "output": [item]})


def _item(role: str, status: str) -> Json:
    return {"id": _new_id("item"), "type": "message", "role": role, "status": status, "content": []}


def _announced(item: Json) -> list[Json]:
    return [_event(name, item=item) for name in ("conversation.item.added", "conversation.item.done")]


def _event(event_type: str, **fields: Any) -> Json:
    return {"type": event_type, "event_id": _new_id("evt"), **fields}


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"
