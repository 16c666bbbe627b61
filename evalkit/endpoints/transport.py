"""HTTP for every protocol. It keeps the faults of the network and the server apart from the talker's."""

import json
import math
import ssl
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import Any

import httpx

from evalkit.endpoints.address import Address
from evalkit.endpoints.exchange import MAX_REPLY_BYTES, Exchange, TooLargeError
from evalkit.endpoints.protocols import Protocol
from evalkit.endpoints.refusals import refusal
from evalkit.endpoints.replies import (
    MAX_MESSAGE_CHARACTERS,
    Ending,
    Reader,
    Reply,
    ServerError,
    error_message,
    still_arriving,
)
from evalkit.errors import EndpointError, InputError
from evalkit.records import Attempt
from evalkit.secrets import blank, blank_message, field_secrets

PROBE_TIMEOUT_S = 10.0
MAX_PROBE_BYTES = 4 * 2**20
HEALTH_POLL_S = 0.5
FIRST_BACKOFF_S = 0.5
MAX_BACKOFF_S = 30.0
MAX_RETRY_AFTER_S = 120.0


class Transport:
    """Several threads may use one at once."""

    def __init__(self, address: Address, *, timeout_s: float, retries: int) -> None:
        self.address = address
        self._timeout_s = timeout_s
        self._retries = retries
        self._closed = threading.Event()
        self._last_down_at = -math.inf
        self._secrets = frozenset(address.secrets)
        self._model = ""
        self._served: dict[str, str | None] = {}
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

    def close(self) -> None:
        """Threads that are still sending make no further attempt."""
        self._closed.set()
        self._http.close()

    def wait_until_healthy(self, wait_s: float = 0.0) -> None:
        """Ask at least once. A server that has no /health, or guards it, counts as up."""
        if problem := self._problem_after(wait_s):
            raise EndpointError(
                f"Cannot reach {self.address.root}{_after(wait_s)}: {problem}. "
                "Check the URL and that the server is up. `evalkit serve` starts a stand-in."
            )

    def choose_model(self, protocol: Protocol, wanted: str | None) -> tuple[str, str | None]:
        """`wanted` if the server has it. By default the first that it lists, or else the protocol's.

        With it comes its root, if the server says what it loaded under that name.
        """
        roots = {} if protocol.is_hosted else self._models()
        if wanted and roots and wanted not in roots:
            raise EndpointError(
                f"{self.address.root} has no model {wanted!r}. "
                f"It serves {', '.join(roots)}: choose with --model."
            )
        if chosen := wanted or next(iter(roots), protocol.default_model):
            self._model, self._served["checkpoint"] = chosen, roots.get(chosen)
            return chosen, roots.get(chosen)
        raise InputError(f"{self.address.root} does not say which model speaks. Name it with --model.")

    def version(self) -> str | None:
        """vLLM's version, which is all that the server reports."""
        self._served["version"] = self._version()
        return self._served["version"]

    def send(self, protocol: Protocol, body: Mapping[str, Any], wait_s: float | None = None) -> Reply:
        """Send a request, and again after a failure that may pass.

        With `wait_s`, a server that has gone down gets that long to come back, and the retries begin anew.
        Raises EndpointError if it does not, and for a refusal that every other request would meet too.
        """
        self._secrets = self._secrets.union(field_secrets(body))
        attempts: list[Attempt] = []
        start = time.monotonic()
        reply, may_pass = self._send_with_retries(protocol, body, attempts)
        # Only once, since this request may be what brings the server down. If it is up again already,
        # another thread may have seen it down.
        if may_pass and wait_s is not None and (self._health_problem() or self._last_down_at > start):
            if problem := self._problem_after(wait_s):
                raise EndpointError(
                    f"{self.address.root} went down ({reply.error}), and is not back{_after(wait_s)}: "
                    f"{problem}. --wait SECONDS gives a restart more time."
                )
            reply, _ = self._send_with_retries(protocol, body, attempts)
        if self._may_have_restarted and not reply.error:
            self._require_same_server()
        return replace(reply, attempts=tuple(attempts))

    def _require_same_server(self) -> None:
        """Refuse a reply from a server that came back as another checkpoint or version."""
        if any(self._served.values()):
            now = {"checkpoint": self._models().get(self._model), "version": self._version()}
            for name, before in self._served.items():
                if before and now[name] not in (None, before):
                    raise EndpointError(
                        f"{self.address.root} changed during the run: its {name} was {before!r}, and is now "
                        f"{now[name]!r}. Start the earlier server again, or collect a new run."
                    )
        self._may_have_restarted = False

    def _send_with_retries(
        self, protocol: Protocol, body: Mapping[str, Any], attempts: list[Attempt]
    ) -> tuple[Reply, bool]:
        """The last reply, and whether it is a failure that may pass. Adds to `attempts`."""
        backoff_s, retries = FIRST_BACKOFF_S, self._retries
        while True:
            exchange, reader = Exchange(self._timeout_s), protocol.reader(body)
            ending = self._attempt(protocol.path, body, exchange, reader)
            reply = reader.reply(ending, exchange.start)
            attempts.append(Attempt(exchange.started_at, reply.total_s or 0.0, exchange.status, reply.error))
            if ending.retry:
                self._may_have_restarted = True
            if not (ending.retry and retries):
                text = self._text(reader.text) if reader.text or ending == Ending() else None
                return replace(reply, text=text), ending.retry
            self._pause(max(backoff_s, min(exchange.retry_after_s, MAX_RETRY_AFTER_S)))
            backoff_s, retries = min(2 * backoff_s, MAX_BACKOFF_S), retries - 1

    def _pause(self, seconds: float) -> None:
        if self._closed.wait(seconds):
            raise EndpointError(f"The connection to {self.address.root} was closed.")

    def _attempt(self, path: str, body: Mapping[str, Any], exchange: Exchange, reader: Reader) -> Ending:
        try:
            with exchange.open(self._http, self.address.url(path), body) as response:
                if not response.is_success:
                    raise ServerError(error_message(exchange.error_body(response)), response.status_code)
                reader.read_headers(response.headers)
                content_type = response.headers.get("Content-Type", "").lower()
                return reader.read(content_type, exchange.blocks(response, MAX_REPLY_BYTES))
        except httpx.ReadTimeout:
            return self._timed_out(reader)
        except httpx.RequestError as error:
            return Ending(error=f"the connection failed: {self._cause(error)}", retry=True)
        except TooLargeError:
            return Ending(error=f"the reply is over the limit of {MAX_REPLY_BYTES / 2**20:g} MiB")
        except ServerError as error:
            status, shown = exchange.status or HTTPStatus.OK, self._message(error.message)
            self.address.require_access(status, shown)
            return refusal(self.address, path, status, error, shown)
        except ValueError as error:
            return Ending(error=f"the reply is not {reader.expects}: {self._message(str(error))}")

    def _timed_out(self, reader: Reader) -> Ending:
        limit = f"the limit of {self._timeout_s:g} s"
        if reader.chunks:
            return still_arriving(self._timeout_s)
        if reader.text:
            return Ending(talker_fault=f"the server sent text, and no audio within {limit}")
        return Ending(error=f"no reply within {limit}", retry=True)

    def _problem_after(self, wait_s: float) -> str | None:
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
        version = self._probe("/version").get("version")
        return self._text(version) if isinstance(version, str) else None

    def _models(self) -> dict[str, str | None]:
        """Each model's id, and its root."""
        listed = self._probe("/v1/models").get("data")
        return {
            self._text(str(entry["id"])): self._text(str(entry.get("root") or "")) or None
            for entry in (listed if isinstance(listed, list) else [])
            if isinstance(entry, dict) and "id" in entry
        }

    def _probe(self, path: str) -> dict[str, Any]:
        """A path that a server need not have."""
        exchange = Exchange(PROBE_TIMEOUT_S)
        try:
            with exchange.open(self._http, self.address.url(path)) as response:
                content = b"".join(exchange.blocks(response, MAX_PROBE_BYTES))
            if path.startswith("/v1"):
                self.address.require_access(response.status_code, self._message(error_message(content)))
            document = json.loads(content) if response.is_success else {}
        except (httpx.RequestError, TooLargeError, ValueError, RecursionError):
            return {}
        return document if isinstance(document, dict) else {}

    def _cause(self, error: httpx.RequestError) -> str:
        return self._message(str(error)).rstrip(".") or type(error).__name__

    def _message(self, text: str) -> str:
        return " ".join(self._text(blank_message(text, self._secrets)).split())[:MAX_MESSAGE_CHARACTERS]

    def _text(self, text: str) -> str:
        """JSON can carry half of a surrogate pair, which no file or terminal takes."""
        return blank(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _after(wait_s: float) -> str:
    return f" after {wait_s:g} s" if wait_s else ""
