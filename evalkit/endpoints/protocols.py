"""The wire protocols, by the names that `--protocol` takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from evalkit.endpoints import chat, speech
from evalkit.endpoints.replies import Reader
from evalkit.endpoints.settings import TalkerSettings
from evalkit.records import MEDIA_KINDS, Case

CHAT_INPUTS = (*MEDIA_KINDS, "history", "voice")
CLONING_PROTOCOL = "vllm-omni-speech"


@dataclass(frozen=True)
class Abilities:
    """Which settings a talker accepts."""

    name: str
    seed: Literal["honoured", "best effort", "none"]
    has_thinker: bool = False
    """Without one, it is sent the text to speak, and not the prompt."""
    has_stages: bool = False
    default_voice: str | None = None
    streams_only: bool = False
    inputs: tuple[str, ...] = ("voice",)
    """The keys of a case that it can be sent, beside the text."""
    audio_suffixes: tuple[str, ...] = ()
    """The only formats that it takes `audio` in. Empty for all."""


@dataclass(frozen=True)
class Protocol:
    """How to ask one kind of server, and read its reply."""

    abilities: Abilities
    path: str
    body: Callable[[TalkerSettings, Case, int | None], dict[str, Any]]
    reader: Callable[[Mapping[str, Any]], Reader]
    """A new reader for the reply to this body."""
    is_hosted: bool = False
    """A service of many models, whose list does not say which of them speak."""
    default_model: str | None = None


_TABLE = (
    Protocol(
        Abilities("vllm-omni", seed="honoured", has_thinker=True, has_stages=True, inputs=CHAT_INPUTS),
        chat.CHAT_PATH,
        chat.vllm_omni_body,
        lambda _: chat.ChatReader(),
        default_model="Qwen/Qwen3-Omni-30B-A3B-Instruct",
    ),
    Protocol(
        Abilities(CLONING_PROTOCOL, seed="honoured", inputs=("voice", "ref_audio", "ref_text")),
        speech.SPEECH_PATH,
        speech.vllm_omni_body,
        speech.SpeechReader.for_request,
    ),
    Protocol(
        Abilities("openai-speech", seed="none", default_voice="alloy"),
        speech.SPEECH_PATH,
        speech.openai_body,
        speech.SpeechReader.for_request,
        is_hosted=True,
    ),
    Protocol(
        Abilities(
            "openai-chat",
            seed="best effort",
            has_thinker=True,
            default_voice="alloy",
            inputs=("audio", "image", "history", "voice"),
            audio_suffixes=(".wav", ".mp3"),
        ),
        chat.CHAT_PATH,
        chat.openai_body,
        chat.openai_reader,
        is_hosted=True,
    ),
    Protocol(
        Abilities(
            "dashscope",
            seed="best effort",
            has_thinker=True,
            default_voice="Cherry",
            streams_only=True,
            inputs=CHAT_INPUTS,
        ),
        chat.CHAT_PATH,
        chat.dashscope_body,
        lambda _: chat.ChatReader(),
        is_hosted=True,
        default_model="qwen3-omni-flash",
    ),
)
PROTOCOLS = {protocol.abilities.name: protocol for protocol in _TABLE}
