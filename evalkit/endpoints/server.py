"""What all servers share, whatever carries their speech: health, identity, blame, retries and secrets."""

import json
import math
import ssl
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx

from evalkit.endpoints.address import parse_address
from evalkit.endpoints.exchange import Exchange, TooLargeError
from evalkit.endpoints.refusals import refusal
from evalkit.endpoints.replies import (
    MAX_MESSAGE_CHARACTERS,
    Ending,
    Reader,
    Reply,
    ServerError,
    error_message,
    safe_text,
    still_arriving,
)
from evalkit.endpoints.talker import Abilities, Identity, Send, Talker, TalkerSettings
from evalkit.errors import EndpointError, InputError, Mention
from evalkit.options import Collecting
from evalkit.records import Attempt, Case
from evalkit.secrets import PROMPT_FIELDS, REDACTED, blank_fields, blank_message, field_secrets

PROBE_TIMEOUT_S = 10.0
MAX_PROBE_BYTES = 4 * 2**20
HEALTH_POLL_S = 0.5
FIRST_BACKOFF_S = 0.5
MAX_BACKOFF_S = 30.0
MAX_RETRY_AFTER_S = 120.0

Transfer = Callable[[Mapping[str, Any], Exchange, Any], Ending]
"""Sends a request once, and passes the reply to the protocol's reader, which is its third argument."""


@dataclass(frozen=True)
class ServerProtocol:
    """What a kind of server accepts, where, and in what form."""

    abilities: Abilities
    path: str
    body: Callable[[TalkerSettings, Case, int | None], dict[str, Any]]
    reader: Callable[[Mapping[str, Any]], Reader]
    """Makes a new reader for the reply to a body."""
    _: KW_ONLY
    is_hosted: bool = False
    """A hosted service has many models, and its list does not say which of them speak, so it is not asked."""
    default_model: str | None = None


class AttemptResult(NamedTuple):
    """What came of one attempt at a request."""

    reply: Reply
    is_transient: bool
    """Whether it failed in a way that another attempt may not."""
    retry_after_s: float = 0.0
    """How long the server asked to be left alone."""


class ServerTalker(Talker):
    """A talker behind a URL. A subclass carries single requests to it."""

    def __init__(self, protocol: ServerProtocol, options: Collecting) -> None:
        self.address = address = parse_address(str(options.endpoint))
        self._options = options
        self._protocol = protocol
        self._closed = threading.Event()
        self._last_down_at = -math.inf
        self._secrets = frozenset(address.secrets)
        self._identity = Identity("")
        self._may_have_restarted = False
        self._http = httpx.Client(
            headers={"Authorization": address.authorization} if address.authorization else {},
            # A reused connection that the server has just closed would look like a failure.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            follow_redirects=False,  # They could carry the credentials to another host.
            trust_env=not address.is_loopback,
            # Plain HTTP needs no certificates, which are slow to load. This context would trust nobody.
            verify=address.root.startswith("https:") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )

    @abstractmethod
    def _connection(self) -> AbstractContextManager[Transfer]:
        """Give the function that carries the requests of one conversation."""

    def close(self) -> None:
        self._closed.set()
        self._http.close()

    def wait_until_healthy(self, wait_s: float) -> None:
        """Ask at least once. A server that has no /health, or guards it, counts as up."""
        if problem := self._problem_after(wait_s):
            raise EndpointError(
                f"Cannot reach {self.address.root}{_after(wait_s)}: {problem}. "
                "Check the URL and that the server is up. `evalkit serve` starts a stand-in."
            )

    def identify(self, model: str | None) -> Identity:
        checkpoints = {} if self._protocol.is_hosted else self._checkpoints()
        if model and checkpoints and model not in checkpoints:
            raise EndpointError(
                f"{self.address.root} has no model {model!r}. It serves {', '.join(checkpoints)}: "
                "choose with ",
                Mention("model"),
                ".",
            )
        if not (chosen := model or next(iter(checkpoints), self._protocol.default_model)):
            raise InputError(
                f"{self.address.root} does not say which model speaks. Name it with ", Mention("model"), "."
            )
        self._identity = Identity(
            chosen, checkpoints.get(chosen), None if self._protocol.is_hosted else self._version()
        )
        return self._identity

    def request(self, settings: TalkerSettings, case: Case, seed: int | None) -> dict[str, Any]:
        return {**self._protocol.body(settings, case, seed), **self._options.extra_body}

    @contextmanager
    def conversation(self) -> Iterator[Send]:
        with self._connection() as transfer:
            yield partial(self._send, transfer)

    def _send(self, transfer: Transfer, request: Mapping[str, Any]) -> Reply:
        """Send a request, and retry it after a transient failure.

        A server that has gone down gets `wait_s` to come back, and the retries then begin anew.
        """
        self._secrets = self._secrets.union(field_secrets(request))
        attempt, attempts = partial(self._attempt, transfer, request), list[Attempt]()
        start, wait_s = time.monotonic(), self._options.wait
        last = self._send_with_retries(attempt, attempts)
        # Wait only once, since this request may be what brings the server down. If the server is up again
        # already, another thread may have seen it down.
        if last.is_transient and (self._health_problem() or self._last_down_at > start):
            if problem := self._problem_after(wait_s):
                raise EndpointError(
                    f"{self.address.root} went down ({last.reply.error}), and is not back{_after(wait_s)}: "
                    f"{problem}. ",
                    Mention("wait"),
                    " gives a restart more time.",
                )
            last = self._send_with_retries(attempt, attempts)
        if self._may_have_restarted and not last.reply.error:
            self._require_same_server()
        return replace(last.reply, attempts=tuple(attempts))

    def _send_with_retries(
        self, attempt: Callable[[], AttemptResult], attempts: list[Attempt]
    ) -> AttemptResult:
        """Return the result of the last attempt, and add every attempt to `attempts`."""
        backoff_s, retries = FIRST_BACKOFF_S, self._options.retries
        while True:
            result = attempt()
            attempts += result.reply.attempts
            if result.is_transient:
                self._may_have_restarted = True
            if not (result.is_transient and retries):
                return result
            self._pause(max(backoff_s, min(result.retry_after_s, MAX_RETRY_AFTER_S)))
            backoff_s, retries = min(2 * backoff_s, MAX_BACKOFF_S), retries - 1

    def _attempt(self, transfer: Transfer, request: Mapping[str, Any]) -> AttemptResult:
        """Send the request once. The reply lists this one attempt."""
        exchange, reader = Exchange(self._options.timeout), self._protocol.reader(request)
        ending = self._blamed(partial(transfer, request, exchange, reader), exchange, reader)
        reply = reader.reply(ending, exchange.asked_at)
        has_text = self._protocol.abilities.has_thinker and (reader.text or ending == Ending())
        attempt = Attempt(exchange.started_at, reply.total_s or 0.0, exchange.status, reply.error)
        reply = replace(reply, text=safe_text(reader.text) if has_text else None, attempts=(attempt,))
        return AttemptResult(reply, ending.retry, exchange.retry_after_s)

    def _blamed(self, transfer: Callable[[], Ending], exchange: Exchange, reader: Reader) -> Ending:
        """Make a transfer, and tell the faults of the network and the server from those of the talker."""
        try:
            return transfer()
        except httpx.ReadTimeout:
            return self._timed_out(reader)
        except httpx.RequestError as error:
            return Ending(error=f"the connection failed: {self._cause(error)}", retry=True)
        except TooLargeError as error:
            return Ending(error=str(error))
        except ServerError as error:
            status, shown = exchange.status or HTTPStatus.OK, self._safe_message(error.message)
            return refusal(self.address, self._protocol.path, status, error, shown)
        except ValueError as error:
            return Ending(error=f"the reply is not {reader.expects}: {self._safe_message(str(error))}")

    def _timed_out(self, reader: Reader) -> Ending:
        limit = f"the limit of {self._options.timeout:g} s"
        if reader.chunks:
            return still_arriving(self._options.timeout)
        if reader.text:
            return Ending(talker_fault=f"the server sent text, and no audio within {limit}")
        return Ending(error=f"no reply within {limit}", retry=True)

    def _require_same_server(self) -> None:
        """Refuse a reply from a server that came back as another checkpoint or version."""
        identity = self._identity
        if identity.checkpoint or identity.version:
            for name, before, now in (
                ("checkpoint", identity.checkpoint, self._checkpoints().get(identity.model)),
                ("version", identity.version, self._version()),
            ):
                if before and now not in (None, before):
                    raise EndpointError(
                        f"{self.address.root} changed during the run: its {name} was {before!r}, and is now "
                        f"{now!r}. Start the earlier server again, or collect a new run."
                    )
        self._may_have_restarted = False

    def _pause(self, seconds: float) -> None:
        if self._closed.wait(seconds):
            raise EndpointError(f"The connection to {self.address.root} was closed.")

    def _problem_after(self, wait_s: float) -> str | None:
        """Wait for the server to be healthy, and return what is wrong if it still is not."""
        deadline = time.monotonic() + wait_s
        while (problem := self._health_problem()) and time.monotonic() < deadline:
            self._last_down_at = time.monotonic()
            self._pause(HEALTH_POLL_S)
        return problem

    def _health_problem(self) -> str | None:
        try:
            with Exchange(PROBE_TIMEOUT_S).open(self._http, self.address.url("/health")) as response:
                is_down = response.is_server_error and response.status_code != HTTPStatus.NOT_IMPLEMENTED
        except httpx.RequestError as error:
            return self._cause(error)
        return f"/health answers HTTP {response.status_code}" if is_down else None

    def _version(self) -> str | None:
        """Fetch vLLM's version, which is the only one that the server reports."""
        version = self._probe("/version").get("version")
        return safe_text(version) if isinstance(version, str) else None

    def _checkpoints(self) -> dict[str, str | None]:
        """List the models by name, each with the checkpoint that it was loaded from."""
        listed = self._probe("/v1/models").get("data")
        return {
            safe_text(str(entry["id"])): safe_text(str(entry.get("root") or "")) or None
            for entry in (listed if isinstance(listed, list) else [])
            if isinstance(entry, dict) and "id" in entry
        }

    def _probe(self, path: str) -> dict[str, Any]:
        """Fetch a JSON page that a server need not have. Returns nothing if it cannot be read."""
        exchange = Exchange(PROBE_TIMEOUT_S)
        try:
            with exchange.open(self._http, self.address.url(path)) as response:
                content = b"".join(exchange.blocks(response, MAX_PROBE_BYTES))
            if path.startswith("/v1"):
                self.address.require_access(response.status_code, self._safe_message(error_message(content)))
            document = json.loads(content) if response.is_success else {}
        except (httpx.RequestError, TooLargeError, ValueError, RecursionError):
            return {}
        return document if isinstance(document, dict) else {}

    def _cause(self, error: httpx.RequestError) -> str:
        return self._safe_message(str(error)).rstrip(".") or type(error).__name__

    def _safe_message(self, text: str) -> str:
        """Blank the secrets in an error message, and shorten it to one line."""
        return " ".join(safe_text(blank_message(text, self._secrets)).split())[:MAX_MESSAGE_CHARACTERS]


def _after(wait_s: float) -> str:
    return f" after {wait_s:g} s" if wait_s else ""


def with_secrets(recorded: Mapping[str, Any], extra_body: Mapping[str, Any]) -> dict[str, Any]:
    """Restore a recorded request's redacted fields from `extra_body`, and refuse any other change."""
    for name, value in blank_fields(extra_body).items():
        if value != blank_fields(recorded.get(name), name):
            raise InputError(
                f"A run's requests are used as recorded. Drop `{name}` from ", Mention("extra_body"), "."
            )
    body = {**recorded, **extra_body}
    for name, value in body.items():
        if name not in PROMPT_FIELDS and REDACTED in str(value):
            raise InputError(
                f"The run did not store its secret `{name}`. Give it again with ", Mention("extra_body"), "."
            )
    return body
