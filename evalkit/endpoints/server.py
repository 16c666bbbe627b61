"""A server as a talker: a protocol, the transport and a run's settings, put together."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalkit.endpoints.protocols import Protocol
from evalkit.endpoints.replies import Reply
from evalkit.endpoints.settings import TalkerSettings
from evalkit.endpoints.transport import Transport
from evalkit.records import Case


@dataclass(frozen=True)
class ServerTalker:
    transport: Transport
    protocol: Protocol
    settings: TalkerSettings
    extra_body: Mapping[str, Any]
    wait_s: float
    """How long a server that goes down may take to come back."""

    def request(self, case: Case, seed: int | None) -> dict[str, Any]:
        """The body, as it is stored."""
        return {**self.protocol.body(self.settings, case, seed), **self.extra_body}

    def send(self, body: Mapping[str, Any]) -> Reply:
        return self.transport.send(self.protocol, body, self.wait_s)

    def close(self) -> None:
        self.transport.close()
