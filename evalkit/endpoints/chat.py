"""/v1/chat/completions with audio: the requests and replies of vllm-omni, OpenAI and DashScope."""

from collections.abc import Mapping
from typing import Any

from evalkit.endpoints.replies import DEFAULT_RATE, FailedAttemptError, Reader, sample_rate
from evalkit.endpoints.settings import TalkerSettings

CHAT_PATH = "/v1/chat/completions"
FAILED_FINISHES = ("error", "abort")


def vllm_omni_body(settings: TalkerSettings, prompt: str, seed: int | None) -> dict[str, Any]:
    body = _common_body(settings, prompt)
    if settings.voice:
        body["speaker"] = settings.voice
    if (stages := settings.stages) is not None:
        # A top-level seed would reach the thinker alone.
        seeded = {**stages, "talker": {**stages["talker"], "seed": seed}}
        body["sampling_params_list"] = [dict(entry) for entry in seeded.values()]
    return body


def openai_body(settings: TalkerSettings, prompt: str, seed: int | None) -> dict[str, Any]:
    return _hosted_body(settings, prompt, seed, "pcm16" if settings.stream else "wav")


def dashscope_body(settings: TalkerSettings, prompt: str, seed: int | None) -> dict[str, Any]:
    """DashScope is asked for WAV, and streams 16-bit frames with no header."""
    return _hosted_body(settings, prompt, seed, "wav")


def _hosted_body(settings: TalkerSettings, prompt: str, seed: int | None, format_: str) -> dict[str, Any]:
    body = _common_body(settings, prompt) | {"audio": {"voice": settings.voice, "format": format_}}
    return body if seed is None else body | {"seed": seed}


def _common_body(settings: TalkerSettings, prompt: str) -> dict[str, Any]:
    messages = [{"role": "system", "content": settings.system_prompt}] if settings.system_prompt else []
    return {
        "model": settings.model,
        "messages": [*messages, {"role": "user", "content": prompt}],
        "modalities": ["text", "audio"],
        "stream": settings.stream,
    }


class ChatReader(Reader):
    """A chat completion, whole or streamed. It reads vllm-omni's releases 0.18 to 0.32."""

    expects = "a chat completion"
    _stated_rate: int | None = None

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
            self._add_text(content or audio.get("transcript") or "")
            encoded = audio.get("data")
        if not encoded:
            return
        if stated := metadata.get("sample_rate_hz"):
            if self._stated_rate not in (None, rate := sample_rate(stated)):
                raise FailedAttemptError(f"the audio changes its rate from {self._stated_rate} to {rate} Hz")
            self._stated_rate = rate
        self._add_base64(encoded)
        if metadata.get("format") in ("pcm", "pcm16") or ("delta" in choice and audio):
            self.raw_rate = self._stated_rate or DEFAULT_RATE


def openai_reader(body: Mapping[str, Any]) -> ChatReader:
    """OpenAI sends frames with no header when it is asked for pcm16."""
    audio = body.get("audio")
    is_raw = isinstance(audio, Mapping) and audio.get("format") == "pcm16"
    return ChatReader(raw_rate=DEFAULT_RATE if is_raw else None)
