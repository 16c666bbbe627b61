"""/v1/realtime: OpenAI's Realtime events, as vllm-omni serves them from release 0.32."""

import json
import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from itertools import chain
from typing import Any, Self

from evalkit.endpoints.attachments import attachment
from evalkit.endpoints.chat import VLLM_OMNI
from evalkit.endpoints.exchange import Exchange
from evalkit.endpoints.replies import (
    DEFAULT_RATE,
    FailedAttemptError,
    NotServedError,
    ServerError,
    error_message,
)
from evalkit.endpoints.socket_talker import SocketProtocol, SocketReader
from evalkit.endpoints.talker import Abilities, TalkerSettings
from evalkit.endpoints.websocket import Event, WebSocket
from evalkit.records import Case, Turn

PCM_FORMAT = {"type": "audio/pcm", "rate": DEFAULT_RATE}
APPEND_CHARACTERS = 640_000
"""Ten seconds of audio in base64. The number is a multiple of 8, so each piece holds whole samples."""
TEXT_DELTAS = ("response.output_audio_transcript.delta", "response.output_text.delta")
_NOT_SERVED = re.compile(r"(Realtime API|Model '.*') is not available")
_OLD_DIALECT = "Missing required field: model"
"""How vllm-omni 0.30 answers `session.update`. Its socket takes only audio, in events of its own."""


def realtime_body(settings: TalkerSettings, case: Case, _seed: int | None) -> dict[str, Any]:
    """Describe the session and its messages. With no turn detection, the server answers only when asked."""
    instructions = {"instructions": settings.system_prompt} if settings.system_prompt else {}
    return {
        "model": settings.identity.model,
        **instructions,
        "output_modalities": ["audio"],
        "audio": {"input": {"format": PCM_FORMAT, "turn_detection": None}, "output": {"format": PCM_FORMAT}},
        "messages": [_message(turn) for turn in case.turns],
    }


def _message(turn: Turn) -> dict[str, Any]:
    audio = [attachment(medium, "base64 PCM") for medium in turn.audio]
    return {"role": turn.role, "content": turn.content} | ({"audio": audio} if audio else {})


def _message_events(message: Mapping[str, Any]) -> Iterator[Event]:
    """Yield the events that add a message to the session: its audio, and then its text."""
    for clip in message.get("audio", ()):
        for start in range(0, len(clip), APPEND_CHARACTERS):
            yield {"type": "input_audio_buffer.append", "audio": clip[start : start + APPEND_CHARACTERS]}
        yield {"type": "input_audio_buffer.commit"}
    if text := message["content"]:
        part = {"type": "output_text" if message["role"] == "assistant" else "input_text", "text": text}
        item = {"type": "message", "role": message["role"], "content": [part]}
        yield {"type": "conversation.item.create", "item": item}


class RealtimeReader(SocketReader):
    """Reads one response."""

    expects = "a realtime response"
    _last_event_type = ""

    def set_up(self, socket: WebSocket, exchange: Exchange) -> None:
        session = {key: value for key, value in self.request.items() if key not in ("model", "messages")}
        self._wait_for("session.created", socket, exchange)
        socket.send([{"type": "session.update", "session": {"type": "realtime", **session}}], exchange)
        self._wait_for("session.updated", socket, exchange)

    def continues(self, earlier: Self) -> bool:
        held = earlier._messages_held()
        return bool(self.request["messages"][: len(held)] == held)

    def input_events(self, earlier: Self | None) -> list[Event]:
        held = earlier._messages_held() if earlier else []
        new_messages = self.request["messages"][len(held) :]
        return [*chain.from_iterable(map(_message_events, new_messages)), {"type": "response.create"}]

    def _messages_held(self) -> list[dict[str, Any]]:
        """List the messages that the server has once this reply has ended."""
        return [*self.request["messages"], _message(Turn("assistant", self.text))]

    def _wait_for(self, event_type: str, socket: WebSocket, exchange: Exchange) -> None:
        messages = socket.messages(exchange)
        while self._last_event_type != event_type:
            self._add_message(next(messages))

    def _add_document(self, document: Mapping[str, Any]) -> None:
        if "type" not in document:
            raise ValueError("its JSON is no realtime event")
        self._last_event_type = event_type = document["type"]
        if event_type in TEXT_DELTAS:
            self.add_text(document.get("delta", ""))
        elif event_type == "response.output_audio.delta":
            self.is_raw = True
            self._add_base64(document.get("delta", ""))
        elif event_type == "session.updated":
            output = ((document.get("session") or {}).get("audio") or {}).get("output") or {}
            self._state_output(output.get("format") or PCM_FORMAT)
        elif event_type == "response.done":
            self._end(document.get("response"))

    def _state_output(self, audio_format: Mapping[str, Any]) -> None:
        if audio_format.get("type", PCM_FORMAT["type"]) != PCM_FORMAT["type"]:
            raise ValueError(f"its audio is {audio_format['type']}, and only PCM is read")
        self._state_format(audio_format.get("rate"), None)

    def _end(self, response: Any) -> None:
        """End the reply. An `incomplete` one is kept and judged, like a chat whose text met its limit."""
        status, details = response.get("status"), response.get("status_details") or {}
        if status == "failed":
            error = details.get("error") or {}
            cause = error.get("message") or error.get("code") or error.get("type") or "no cause was given"
            raise ServerError(f"the response failed: {cause}", _status_of(error))
        if status not in ("completed", "incomplete"):
            raise FailedAttemptError(f"the server gave up on the reply: its status is {status}")
        self._is_done = True

    def _server_error(self, payload: bytes) -> ServerError:
        message, error = error_message(payload), json.loads(payload).get("error")
        if message == _OLD_DIALECT:
            return NotServedError("its socket has other events than OpenAI's, which need vllm-omni 0.32")
        if _NOT_SERVED.match(message):
            return NotServedError(message)
        return ServerError(message, _status_of(error if isinstance(error, dict) else {}))


def _status_of(error: Mapping[str, Any]) -> int:
    """Return the status that the same error has over HTTP."""
    names = f"{error.get('type')} {error.get('code')}"
    if "rate_limit" in names:
        return HTTPStatus.TOO_MANY_REQUESTS
    is_refusal = "invalid_request_error" in names and "server_error" not in names
    return HTTPStatus.BAD_REQUEST if is_refusal else HTTPStatus.INTERNAL_SERVER_ERROR


REALTIME = SocketProtocol(
    Abilities("realtime", seed="none", has_thinker=True, streams_only=True, inputs=("audio", "history")),
    "/v1/realtime",
    realtime_body,
    RealtimeReader,
    names_model_in_url=True,
    default_model=VLLM_OMNI.default_model,
)
