"""/v1/audio/speech/stream: vllm-omni's socket for a text that is sent in pieces, as a thinker writes it."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, Self

from evalkit.audio.riff import JoinedAudio
from evalkit.audio.wav import as_wav
from evalkit.endpoints.exchange import Exchange
from evalkit.endpoints.replies import (
    FailedAttemptError,
    NotServedError,
    PcmFormat,
    ServerError,
    error_message,
    sample_rate,
)
from evalkit.endpoints.socket_talker import SocketProtocol, SocketReader
from evalkit.endpoints.speech import VLLM_OMNI_SPEECH, vllm_omni_body
from evalkit.endpoints.talker import Abilities, TalkerSettings
from evalkit.endpoints.websocket import Event, WebSocket
from evalkit.records import Case

_PIECE = re.compile(r"\s*\S{1,12}|\s+")
"""A word with the space before it, or a stretch of a long word or of a text without spaces."""
_NOT_SERVED = re.compile(r"Streaming speech is not available|.*NotFoundError")
_REFUSED = re.compile(r"Invalid session config|.*message too large")
"""This socket's errors have no code. These begin the ones that would be status 400 over HTTP."""


def speech_stream_body(settings: TalkerSettings, case: Case, seed: int | None) -> dict[str, Any]:
    """Build the speech route's body, but leave the format open: the socket streams only PCM."""
    body = vllm_omni_body(settings, case, seed)
    return {key: value for key, value in body.items() if key != "response_format"}


class SpeechStreamReader(SocketReader):
    """Reads the audio of one text, which the server may speak in several sentences."""

    expects = "streamed speech"
    _format = "wav"
    _sentence_bytes = 0

    def set_up(self, socket: WebSocket, exchange: Exchange) -> None:
        stream = self.request["stream"]
        config = {"stream_audio": stream, "response_format": "pcm" if stream else "wav"}
        config |= {key: value for key, value in self.request.items() if key not in ("input", "stream")}
        self._format, self.pcm = config["response_format"], PcmFormat(sample_rate(config.get("sample_rate")))
        socket.send([config | {"type": "session.config"}], exchange)

    def input_events(self, earlier: Self | None) -> list[Event]:
        pieces = _PIECE.findall(self.request["input"])
        return [*({"type": "input.text", "text": piece} for piece in pieces), {"type": "input.done"}]

    def add_audio(self, chunk: bytes) -> None:
        self.is_raw = self._format == "pcm"
        self._sentence_bytes += len(chunk)
        super().add_audio(chunk)

    def _add_binary(self, data: bytes) -> None:
        self.add_audio(data)

    def _add_document(self, document: Mapping[str, Any]) -> None:
        match document.get("type"):
            case None:
                raise ValueError("its JSON is no speech event")
            case "audio.start":
                self._format, self._sentence_bytes = document.get("format") or self._format, 0
                self._state_format(document.get("sample_rate"), document.get("channels"))
            case "audio.chunk":  # With word timestamps, the audio comes in these.
                self._add_base64(document.get("audio_b64") or "")
            case "audio.done" if document.get("total_bytes") not in (None, self._sentence_bytes):
                raise FailedAttemptError("a sentence's audio is not as long as the server says")
        self._is_done = document["type"] == "session.done"

    def _join(self, chunks: list[bytes]) -> JoinedAudio:
        """Join the chunks. In a compressed format, each is one sentence's file."""
        return super()._join(chunks if self._format in ("pcm", "wav") else list(map(as_wav, chunks)))

    def _server_error(self, payload: bytes) -> ServerError:
        message = error_message(payload)
        if _NOT_SERVED.match(message):
            return NotServedError(message)
        if message == "true":  # `audio.done` only says that there was an error.
            message = "the server could not speak a sentence"
        return ServerError(message, HTTPStatus.BAD_REQUEST if _REFUSED.match(message) else None)


SPEECH_STREAM = SocketProtocol(
    Abilities("vllm-omni-speech-stream", seed="honoured", inputs=VLLM_OMNI_SPEECH.abilities.inputs),
    "/v1/audio/speech/stream",
    speech_stream_body,
    SpeechStreamReader,
)
