"""/v1/audio/speech, as vllm-omni and OpenAI share it: a text in, and audio back in bytes or in events."""

import re
from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise
from typing import Any, Self

from evalkit.audio.riff import CHUNK_HEADER, RIFF_HEADER_BYTES, JoinedAudio, is_riff, join_chunks
from evalkit.audio.wav import as_wav
from evalkit.endpoints.attachments import attachment
from evalkit.endpoints.http_talker import HttpProtocol
from evalkit.endpoints.replies import Ending, PcmFormat, Reader, sample_rate
from evalkit.endpoints.stages import bare_model_name
from evalkit.endpoints.talker import Abilities, TalkerSettings
from evalkit.records import Case

SPEECH_PATH = "/v1/audio/speech"
LONGEST_HEADER_BYTES = 4096
AUDIBLE_WAIT_S = 0.1
"""A player's wait counts as audible from this length on."""
_QWEN3_TTS = re.compile(r"qwen3[-_]?tts", re.IGNORECASE)


def vllm_omni_body(settings: TalkerSettings, case: Case, seed: int | None) -> dict[str, Any]:
    # `stream` gives bytes up to release 0.22, which refuses `stream_format: sse`, and events after it.
    body = _common_body(settings, case) | {"stream": settings.stream} | _cloning(settings, case)
    return body if seed is None else body | {"seed": seed}


def openai_body(settings: TalkerSettings, case: Case, _seed: int | None) -> dict[str, Any]:
    # Every model streams bytes, and only some stream events.
    return _common_body(settings, case) | ({"stream_format": "audio"} if settings.stream else {})


def _common_body(settings: TalkerSettings, case: Case) -> dict[str, Any]:
    """Ask for WAV, the one format that both streams and states its rate."""
    body = {"model": settings.identity.model, "input": case.text_to_speak, "response_format": "wav"}
    optional = {"voice": settings.voice_for(case), "instructions": settings.system_prompt}
    return body | {key: value for key, value in optional.items() if value}


def _cloning(settings: TalkerSettings, case: Case) -> dict[str, Any]:
    """Build the fields that clone a voice. Only Qwen3-TTS is sent its own two, which other models refuse.

    It needs `x_vector_only_mode` to clone a clip that has no transcript.
    """
    if case.ref_audio is None:
        return {}
    fields: dict[str, Any] = {"ref_audio": attachment(case.ref_audio), "ref_text": case.ref_text}
    names = (settings.identity.model, settings.identity.checkpoint or "")
    if any(_QWEN3_TTS.search(bare_model_name(name)) for name in names):
        fields |= {"task_type": "Base", "x_vector_only_mode": not case.ref_text}
    return {key: value for key, value in fields.items() if value}


class SpeechReader(Reader):
    """Reads one audio file: whole, streamed as bytes, or streamed in `speech.audio.delta` events."""

    expects = "speech"
    _has_seams = True
    _is_streamed = False

    @classmethod
    def for_request(cls, body: Mapping[str, Any]) -> Self:
        asked = PcmFormat(sample_rate(body.get("sample_rate")))
        reader = cls(is_raw=body.get("response_format") == "pcm", pcm=asked)
        reader._is_streamed = bool(body.get("stream") or body.get("stream_format"))
        return reader

    def _pieces(self) -> list[bytes]:
        return _header_with_frames(self.chunks) if self._has_seams else [b"".join(self.chunks)]

    def _joined(self) -> tuple[JoinedAudio, list[float]]:
        pieces = self._pieces()
        if not (self.is_raw or is_riff(pieces[0])):
            return join_chunks([as_wav(b"".join(pieces))]), self.arrivals[:1]
        joined = self._join(pieces)
        if self._has_seams:
            return joined, self.arrivals[-len(pieces) :]
        return self._cut_at_waits(joined) if self._is_streamed else (joined, self.arrivals[:1])

    def _cut_at_waits(self, joined: JoinedAudio) -> tuple[JoinedAudio, list[float]]:
        """Divide a stream of bytes, which has no chunks of its own, wherever the client had to wait."""
        blocks = _header_with_frames(self.chunks)
        counts = self._join(blocks).chunk_samples
        starts: list[int] = []
        arrivals: list[float] = []
        (total,) = joined.chunk_samples
        for start, arrival in zip(accumulate(counts, initial=0), self.arrivals[-len(blocks) :], strict=False):
            if not arrivals or (arrival - arrivals[-1] >= AUDIBLE_WAIT_S and start < total):
                starts.append(start)
                arrivals.append(arrival)
        lengths = tuple(end - start for start, end in pairwise([*starts, total]))
        return JoinedAudio(joined.wav, lengths), arrivals

    def _add_document(self, document: Mapping[str, Any]) -> None:
        if "type" not in document:
            raise ValueError("its JSON is no speech event")
        if document["type"] == "speech.audio.delta":
            self._state_format(document.get("sample_rate"), document.get("channels"))
            if self._is_format_stated and document.get("response_format", "pcm") == "pcm":
                self.is_raw = True
            self._add_base64(document.get("audio") or "")
        self._is_done = document["type"] == "speech.audio.done"

    def _read_plain(self, content_type: str, blocks: Iterable[bytes]) -> Ending:
        if "json" in content_type or content_type.startswith("text/"):
            if not (body := b"".join(blocks).strip()):
                return Ending()
            if "json" in content_type:
                self.add(body)  # An error in it is raised in the server's words.
            raise ValueError(f"it is {content_type}")
        if self._is_format_stated and content_type.startswith("audio/pcm"):
            self.is_raw = True
        self._has_seams = False  # The network, not the talker, cuts these blocks.
        for block in blocks:
            self.add_audio(block)
            if ending := self.runaway():
                return ending
        return Ending()


def _header_with_frames(chunks: list[bytes]) -> list[bytes]:
    """Join a WAV header that came in events of its own to the first frames, since it is not audio."""
    head = b""
    for number, chunk in enumerate(chunks, start=1):
        head += chunk
        if len(head) >= RIFF_HEADER_BYTES and not is_riff(head):
            break
        if 0 <= head.find(b"data") < len(head) - CHUNK_HEADER.size or len(head) > LONGEST_HEADER_BYTES:
            return [head, *chunks[number:]]
    return [head] if is_riff(head) else chunks


VLLM_OMNI_SPEECH = HttpProtocol(
    Abilities("vllm-omni-speech", seed="honoured", inputs=("voice", "ref_audio", "ref_text")),
    SPEECH_PATH,
    vllm_omni_body,
    SpeechReader.for_request,
)
OPENAI_SPEECH = HttpProtocol(
    Abilities("openai-speech", seed="none", default_voice="alloy"),
    SPEECH_PATH,
    openai_body,
    SpeechReader.for_request,
    is_hosted=True,
)
