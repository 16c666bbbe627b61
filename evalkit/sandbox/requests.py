"""Read requests as vllm-omni does. No code is shared with the client, so the two cannot share a mistake."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evalkit.sandbox.model import SPEAKER_PACES, Message, Question
from evalkit.sandbox.parts import Part, url_digest

MODELS = ("evalkit-sandbox", "Qwen/Qwen3-Omni-30B-A3B-Instruct")
"""Its own name, and the one that scripts written for the real server send."""
THINKER_DEFAULTS = {"temperature": 0.0, "max_tokens": 2048, "seed": None}
TALKER_DEFAULTS = {"temperature": 0.9, "max_tokens": 4096, "seed": 42}
STAGE_COUNT = 3
UNUSED_SAMPLING_KEYS = {
    "n", "top_p", "top_k", "min_p", "min_tokens", "repetition_penalty", "presence_penalty",
    "frequency_penalty", "stop", "stop_token_ids", "ignore_eos", "detokenize", "logprobs", "prompt_logprobs",
    "logit_bias", "skip_special_tokens", "spaces_between_special_tokens", "include_stop_str_in_output",
    "extra_args",
}  # fmt: skip


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Stage(BaseModel):
    """One stage's sampling settings. A missing one gets vLLM's default, and not the stage's."""

    model_config = ConfigDict(extra="allow")
    temperature: float = Field(1.0, ge=0)
    max_tokens: int | None = Field(16, ge=1)
    seed: int | None = None


class _Message(BaseModel):
    role: str
    content: str | list[Part] | None = None


class _AudioOptions(BaseModel):
    format: Literal["wav", "pcm", "pcm16", "flac", "mp3", "opus"] = "wav"


class _StreamOptions(BaseModel):
    include_usage: bool = False


class _Body(BaseModel):
    messages: list[_Message]
    model: str | None = None
    modalities: list[Literal["text", "audio"]] | None = None
    speaker: str | None = None
    voice: str | None = None
    audio: _AudioOptions | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: int | None = Field(None, ge=1)
    sampling_params_list: list[_Stage] | None = Field(None, max_length=STAGE_COUNT)


class _SpeechBody(BaseModel):
    input: str = Field(min_length=1)
    model: str | None = None
    voice: str | None = None
    ref_audio: str | None = None
    seed: int | None = None
    response_format: Literal["wav", "pcm", "flac", "mp3", "opus"] = "wav"


_AnyBody = TypeVar("_AnyBody", _Body, _SpeechBody)


@dataclass(frozen=True)
class ChatRequest:
    question: Question
    model: str
    wants_text: bool
    wants_audio: bool
    audio_format: str
    stream: bool
    include_usage: bool


def read_request(payload: bytes, default_speaker: str) -> ChatRequest:
    body = _parsed(_Body, payload)
    speaker = _speaker(body.voice or body.speaker or default_speaker)
    modalities = body.modalities or ["text", "audio"]
    *history, (prompt, media) = _conversation(body)
    return ChatRequest(
        question=Question(prompt, speaker, *_stages(body), media, tuple(history)),
        model=body.model or MODELS[0],
        wants_text="text" in modalities,
        wants_audio="audio" in modalities,
        audio_format=body.audio.format if body.audio else "wav",
        stream=bool(body.stream),
        include_usage=bool(body.stream_options and body.stream_options.include_usage),
    )


def read_speech_request(payload: bytes, default_speaker: str) -> tuple[Question, str]:
    """Return the text to speak, as a question's prompt, and the format. Qwen3-Omni's name is refused here."""
    body = _parsed(_SpeechBody, payload)
    if body.model != MODELS[0]:
        raise Refusal(
            HTTPStatus.BAD_REQUEST,
            f"This model speaks through /v1/chat/completions only. For this route, ask for {MODELS[0]}.",
        )
    try:
        media = () if body.ref_audio is None else (url_digest(body.ref_audio),)
    except ValueError as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"ref_audio: {error}.") from error
    talker = TALKER_DEFAULTS | ({} if body.seed is None else {"seed": body.seed})
    speaker = _speaker(body.voice if body.voice and not media else default_speaker)
    return Question(body.input, speaker, THINKER_DEFAULTS, talker, media), body.response_format


def _parsed(kind: type[_AnyBody], payload: bytes) -> _AnyBody:
    try:
        body = kind.model_validate_json(payload)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "body"
        raise Refusal(HTTPStatus.BAD_REQUEST, f"{place}: {fault['msg']}") from error
    if body.model and body.model not in MODELS:
        raise Refusal(HTTPStatus.NOT_FOUND, f"No model is named {body.model!r}.")
    return body


def _speaker(asked: str) -> str:
    speaker = asked.lower()
    if speaker not in SPEAKER_PACES:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"Unknown speaker {speaker!r}. Use {', '.join(SPEAKER_PACES)}.")
    return speaker


def _conversation(body: _Body) -> list[Message]:
    """Return the messages up to the user's last one, without the system's."""
    messages = [message for message in body.messages if message.role != "system"]
    while messages and messages[-1].role != "user":
        messages.pop()
    if not messages:
        raise Refusal(HTTPStatus.BAD_REQUEST, "There is no user message.")
    return [_message(message.content or "") for message in messages]


def _message(content: str | list[Part]) -> Message:
    if isinstance(content, str):
        return content, ()
    try:
        media = tuple(filter(None, (part.digest() for part in content)))
    except ValueError as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"messages: {error}.") from error
    return " ".join(part.text for part in content if part.text), media


def _stages(body: _Body) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the thinker's and the talker's settings. With no list, top-level ones go to the thinker."""
    entries = body.sampling_params_list or []
    for entry in entries:
        if unknown := sorted(set(entry.model_extra or ()) - UNUSED_SAMPLING_KEYS):
            raise Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, f"Unknown sampling parameter {unknown[0]!r}.")
    top_level = {"max_tokens": body.max_tokens} if body.max_tokens else {}
    thinker = entries[0].model_dump() if entries else {**THINKER_DEFAULTS, **top_level}
    return thinker, entries[1].model_dump() if len(entries) > 1 else dict(TALKER_DEFAULTS)
