"""/v1/audio/speech, as vllm-omni and OpenAI share it: a text in, and audio back in bytes or in events."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from evalkit.audio.riff import CHUNK_HEADER, RIFF_HEADER_BYTES, JoinedAudio, is_riff, join_chunks
from evalkit.audio.wav import as_wav
from evalkit.endpoints.replies import Ending, Reader, sample_rate
from evalkit.endpoints.settings import TalkerSettings

SPEECH_PATH = "/v1/audio/speech"
LONGEST_HEADER_BYTES = 4096


def vllm_omni_body(settings: TalkerSettings, text: str, seed: int | None) -> dict[str, Any]:
    # `stream` gives bytes up to release 0.22, which refuses `stream_format: sse`, and events after it.
    body = _common_body(settings, text) | {"stream": settings.stream}
    return body if seed is None else body | {"seed": seed}


def openai_body(settings: TalkerSettings, text: str, _seed: int | None) -> dict[str, Any]:
    # Every model streams bytes, and only some stream events.
    return _common_body(settings, text) | ({"stream_format": "audio"} if settings.stream else {})


def _common_body(settings: TalkerSettings, text: str) -> dict[str, Any]:
    """It asks for WAV, the one format that both streams and states its rate."""
    body = {"model": settings.model, "input": text, "response_format": "wav"}
    optional = {"voice": settings.voice, "instructions": settings.system_prompt}
    return body | {key: value for key, value in optional.items() if value}


class SpeechReader(Reader):
    """One audio file, whole, streamed as bytes, or streamed in `speech.audio.delta` events."""

    expects = "speech"
    _has_seams = True

    @classmethod
    def for_request(cls, body: Mapping[str, Any]) -> Self:
        is_raw = body.get("response_format") == "pcm"
        return cls(raw_rate=sample_rate(body.get("sample_rate")) if is_raw else None)

    def _joined(self) -> JoinedAudio:
        chunks = _header_with_frames(self.chunks) if self._has_seams else [b"".join(self.chunks)]
        if self.raw_rate or is_riff(chunks[0]):
            return join_chunks(chunks, self.raw_rate)
        return join_chunks([as_wav(b"".join(chunks))])

    def _add_document(self, document: Mapping[str, Any]) -> None:
        if "type" not in document:
            raise ValueError("its JSON is no speech event")
        if document["type"] == "speech.audio.delta":
            self._add_base64(document.get("audio") or "")
        self._is_done = document["type"] == "speech.audio.done"

    def _read_plain(self, content_type: str, blocks: Iterable[bytes]) -> Ending:
        if "json" in content_type or content_type.startswith("text/"):
            if not (body := b"".join(blocks).strip()):
                return Ending()
            if "json" in content_type:
                self.add(body)  # An error in it is raised in the server's words.
            raise ValueError(f"it is {content_type}")
        self._has_seams = False  # The network, not the talker, cuts these blocks.
        for block in blocks:
            self.add_audio(block)
            if ending := self.runaway():
                return ending
        return Ending()


def _header_with_frames(chunks: list[bytes]) -> list[bytes]:
    """A WAV header may come in an event of its own, or in several. It is no chunk of audio."""
    head = b""
    for number, chunk in enumerate(chunks, start=1):
        head += chunk
        if len(head) >= RIFF_HEADER_BYTES and not is_riff(head):
            break
        if 0 <= head.find(b"data") < len(head) - CHUNK_HEADER.size or len(head) > LONGEST_HEADER_BYTES:
            return [head, *chunks[number:]]
    return [head] if is_riff(head) else chunks
