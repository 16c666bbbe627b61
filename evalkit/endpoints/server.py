"""A server as a talker: a protocol, the transport and a run's settings, put together."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalkit.endpoints.protocols import Protocol
from evalkit.endpoints.replies import Reply
from evalkit.endpoints.settings import TalkerSettings
from evalkit.endpoints.transport import Transport
from evalkit.errors import InputError
from evalkit.records import Case
from evalkit.secrets import PROMPT_FIELDS, REDACTED, blank_fields


@dataclass(frozen=True)
class ServerTalker:
    transport: Transport
    protocol: Protocol
    settings: TalkerSettings
    extra_body: Mapping[str, Any]
    wait_s: float
    """How long a server that goes down may take to come back."""

    def request(self, case: Case, seed: int | None) -> dict[str, Any]:
        """Make the body. A run folder stores it with its secrets blanked."""
        return {**self.protocol.body(self.settings, case, seed), **self.extra_body}

    def send(self, body: Mapping[str, Any]) -> Reply:
        return self.transport.send(self.protocol, body, self.wait_s)

    def close(self) -> None:
        self.transport.close()


def with_secrets(recorded: Mapping[str, Any], extra_body: Mapping[str, Any]) -> dict[str, Any]:
    """Put the blanked fields back into a recorded request, from `extra_body`, which may change no other."""
    for name, value in blank_fields(extra_body).items():
        if value != blank_fields(recorded.get(name), name):
            raise InputError(f"A run's requests are used as recorded. Drop `{name}` from --extra-body.")
    body = {**recorded, **extra_body}
    for name, value in body.items():
        if name not in PROMPT_FIELDS and REDACTED in str(value):
            raise InputError(f"The run did not store its secret `{name}`. Give it again with --extra-body.")
    return body
