"""/v1/chat/completions with audio: the requests and replies of vllm-omni, OpenAI and DashScope."""

from collections.abc import Callable, Mapping
from typing import Any

from evalkit.endpoints.attachments import Form, attachment
from evalkit.endpoints.http_talker import HttpProtocol
from evalkit.endpoints.replies import FailedAttemptError, Reader
from evalkit.endpoints.talker import Abilities, TalkerSettings
from evalkit.records import MEDIA_KINDS, Case, Medium, Turn

CHAT_PATH = "/v1/chat/completions"
CHAT_INPUTS = (*MEDIA_KINDS, "history", "voice")
FAILED_FINISHES = ("error", "abort")

Part = Callable[[str, Medium], dict[str, Any]]
"""Turns a kind of medium, such as `image`, and a file into one part of a message."""


def vllm_omni_body(settings: TalkerSettings, case: Case, seed: int | None) -> dict[str, Any]:
    body = _common_body(settings, case, _url_part)
    if voice := settings.voice_for(case):
        body["speaker"] = voice
    if (stages := settings.stages) is not None:
        # A top-level seed would reach the thinker alone.
        seeded = {**stages, "talker": {**stages["talker"], "seed": seed}}
        body["sampling_params_list"] = [dict(entry) for entry in seeded.values()]
    return body


def openai_body(settings: TalkerSettings, case: Case, seed: int | None) -> dict[str, Any]:
    return _hosted_body(settings, case, seed, "pcm16" if settings.stream else "wav", _openai_part)


def dashscope_body(settings: TalkerSettings, case: Case, seed: int | None) -> dict[str, Any]:
    """Ask for WAV, as DashScope requires, although it then streams 16-bit frames with no header."""
    return _hosted_body(settings, case, seed, "wav", _dashscope_part)


def _url_part(kind: str, medium: Medium, form: Form = "data URL") -> dict[str, Any]:
    return {"type": f"{kind}_url", f"{kind}_url": {"url": attachment(medium, form)}}


def _openai_part(kind: str, medium: Medium, form: Form = "base64") -> dict[str, Any]:
    if kind != "audio":
        return _url_part(kind, medium)
    audio = {"data": attachment(medium, form), "format": medium.file.rpartition(".")[2]}
    return {"type": "input_audio", "input_audio": audio}


def _dashscope_part(kind: str, medium: Medium) -> dict[str, Any]:
    return (_url_part if kind == "video" else _openai_part)(kind, medium, "untyped data URL")


def _hosted_body(
    settings: TalkerSettings, case: Case, seed: int | None, format_: str, part: Part
) -> dict[str, Any]:
    audio = {"voice": settings.voice_for(case), "format": format_}
    body = _common_body(settings, case, part) | {"audio": audio}
    return body if seed is None else body | {"seed": seed}


def _common_body(settings: TalkerSettings, case: Case, part: Part) -> dict[str, Any]:
    system = [Turn("system", settings.system_prompt)] if settings.system_prompt else []
    return {
        "model": settings.identity.model,
        "messages": [{"role": turn.role, "content": _content(turn, part)} for turn in (*system, *case.turns)],
        "modalities": ["text", "audio"],
        "stream": settings.stream,
    }


def _content(turn: Turn, part: Part) -> str | list[dict[str, Any]]:
    """Build a message's content: its media, and then its text."""
    parts = [part(kind, medium) for kind in MEDIA_KINDS for medium in getattr(turn, kind)]
    if not parts:
        return turn.content
    return [*parts, {"type": "text", "text": turn.content}] if turn.content else parts


class ChatReader(Reader):
    """Reads a chat completion, whole or streamed, including those of vllm-omni 0.18 to 0.32."""

    expects = "a chat completion"

    def _add_document(self, document: Mapping[str, Any]) -> None:
        if "choices" not in document and not document.keys() & {"usage", "metrics", "modality"}:
            raise ValueError("it has no choices")
        for choice in document.get("choices") or ():
            self._add_choice(choice, document.get("modality"))
            if (reason := choice.get("finish_reason")) in FAILED_FINISHES:
                raise FailedAttemptError(f"the server gave up on the reply: its finish_reason is {reason}")

    def _add_choice(self, choice: Mapping[str, Any], modality: str | None) -> None:
        message = choice.get("delta") or choice.get("message") or {}
        content, audio = message.get("content") or "", message.get("audio") or {}
        metadata = choice.get("audio_metadata") or {}
        if modality == "audio":
            encoded = content or audio.get("data")
        else:
            self.add_text(content or audio.get("transcript") or "")
            encoded = audio.get("data")
        self._state_format(metadata.get("sample_rate_hz"), metadata.get("channels"))
        if not encoded:
            return
        self._add_base64(encoded)
        if metadata.get("format") in ("pcm", "pcm16") or ("delta" in choice and audio):
            self.is_raw = True


def openai_reader(body: Mapping[str, Any]) -> ChatReader:
    """Make the reader for OpenAI, which sends frames with no header when it is asked for pcm16."""
    audio = body.get("audio")
    return ChatReader(is_raw=isinstance(audio, Mapping) and audio.get("format") == "pcm16")


VLLM_OMNI = HttpProtocol(
    Abilities("vllm-omni", seed="honoured", has_thinker=True, has_stages=True, inputs=CHAT_INPUTS),
    CHAT_PATH,
    vllm_omni_body,
    lambda _: ChatReader(),
    default_model="Qwen/Qwen3-Omni-30B-A3B-Instruct",
)
OPENAI_CHAT = HttpProtocol(
    Abilities(
        "openai-chat",
        seed="best effort",
        has_thinker=True,
        default_voice="alloy",
        inputs=("audio", "image", "history", "voice"),
        audio_suffixes=(".wav", ".mp3"),
    ),
    CHAT_PATH,
    openai_body,
    openai_reader,
    is_hosted=True,
)
DASHSCOPE = HttpProtocol(
    Abilities(
        "dashscope",
        seed="best effort",
        has_thinker=True,
        default_voice="Cherry",
        streams_only=True,
        inputs=CHAT_INPUTS,
    ),
    CHAT_PATH,
    dashscope_body,
    lambda _: ChatReader(),
    is_hosted=True,
    default_model="qwen3-omni-flash",
)
