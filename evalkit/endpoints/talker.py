"""The interface to a talker, which is the same whatever carries its requests.

To add a kind of talker, write a `Talker` and a `Protocol` that opens it, and list that in `PROTOCOL_TABLE`.
"""

import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal

from evalkit.endpoints.replies import Reply
from evalkit.endpoints.stages import Stages
from evalkit.options import Collecting
from evalkit.records import Case

Send = Callable[[Mapping[str, Any]], Reply]
"""Sends a request whose media are attached. A failure is returned in the reply, with no secret in it.

It raises EndpointError only for a failure that every other request would meet too.
"""


@dataclass(frozen=True)
class Abilities:
    """What a kind of talker accepts. Anything else is refused before the first request."""

    name: str
    seed: Literal["honoured", "best effort", "none"]
    has_thinker: bool = False
    """A talker without a thinker is sent the text to speak, and not the prompt."""
    has_stages: bool = False
    """Whether a request can carry sampling settings for each of the model's stages."""
    default_voice: str | None = None
    streams_only: bool = False
    inputs: tuple[str, ...] = ("voice",)
    """The keys of a case that it can be sent, beside the text."""
    audio_suffixes: tuple[str, ...] = ()
    """The only formats in which it takes `audio`. Empty if it takes them all."""
    is_server: bool = True
    """False for a talker that runs in this process."""

    @property
    def takes_run_voice(self) -> bool:
        """Whether a run can choose the voice of all its requests."""
        return self.is_server and "voice" in self.inputs


@dataclass(frozen=True)
class Identity:
    """What a talker says that it is."""

    model: str
    checkpoint: str | None = None
    """What the server loaded under the name `model`."""
    version: str | None = None


@dataclass(frozen=True)
class TalkerSettings:
    """The settings that all of a run's requests share."""

    identity: Identity
    voice: str | None
    system_prompt: str | None
    stream: bool
    stages: Stages | None
    """The sampling settings of vllm-omni's stages. None keeps the server's own, and sends no seed."""

    def voice_for(self, case: Case) -> str | None:
        """Return the case's own voice, or else the run's. A case that clones a voice needs neither."""
        return case.voice or (None if case.ref_audio else self.voice)


class Talker(ABC):
    """Something that answers a request with speech. Several threads may use one at once."""

    @abstractmethod
    def wait_until_healthy(self, wait_s: float) -> None:
        """Return once the talker is up. Raises EndpointError if it is still down after `wait_s`."""

    @abstractmethod
    def identify(self, model: str | None) -> Identity:
        """Choose the model, by default the talker's first. Raises EndpointError if it lacks `model`."""

    @abstractmethod
    def request(self, settings: TalkerSettings, case: Case, seed: int | None) -> dict[str, Any]:
        """Build the request for a case, as JSON that a run folder can store and a replay can send again."""

    @abstractmethod
    def conversation(self) -> AbstractContextManager[Send]:
        """Give the function that sends one sample's request, or the turns of one conversation in order.

        Each request holds all the messages before it, so a talker need keep nothing between them.
        """

    @abstractmethod
    def close(self) -> None:
        """Release the talker. Threads that are still sending make no further attempt."""


class Protocol(typing.Protocol):
    """A kind of talker: what it accepts, and how to get one."""

    @property
    def abilities(self) -> Abilities: ...

    def open(self, options: Collecting) -> Talker:
        """Make the talker for `options.endpoint`, without contacting it."""
