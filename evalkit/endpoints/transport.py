"""HTTP for every protocol. It keeps the faults of the network and the server apart from the talker's."""

import json
import re
import ssl
import time
from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import Any

import httpx

from evalkit.endpoints.address import KEY_VARIABLE, Address
from evalkit.endpoints.exchange import MAX_REPLY_BYTES, Exchange, TooLargeError
from evalkit.endpoints.protocols import Protocol
from evalkit.endpoints.replies import (
    MAX_MESSAGE_CHARACTERS,
    NO_AUDIO,
    Ending,
    Reader,
    Reply,
    ServerError,
    error_message,
    still_arriving,
)
from evalkit.errors import EndpointError, InputError
from evalkit.records import Attempt

PROBE_TIMEOUT_S = 10.0
MAX_PROBE_BYTES = 4 * 2**20
HEALTH_POLL_S = 0.5
FIRST_BACKOFF_S = 0.5
MAX_BACKOFF_S = 30.0
MAX_RETRY_AFTER_S = 120.0
SHORTEST_SECRET_IN_TEXT = 8
"""A placeholder key such as EMPTY is also a word, which the thinker may write."""
_SAYS_NO_AUDIO = re.compile(r"\b(no|without( any)?|not produce) audio\b", re.IGNORECASE)


class Transport:
    """Several threads may use one at once."""

    def __init__(self, address: Address, *, timeout_s: float, retries: int) -> None:
        self.address = address
        self._timeout_s = timeout_s
        self._retries = retries
        self._http = httpx.Client(
            headers={"Authorization": address.authorization} if address.authorization else {},
            # A reused connection that the server has just closed would look like a failure.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=not address.is_loopback,
            # Plain HTTP needs no certificates, which are slow to load. This context would trust nobody.
            verify=address.root.startswith("https:") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )

    def close(self) -> None:
        self._http.close()

    def wait_until_healthy(self, wait_s: float = 0.0) -> None:
        """Ask at least once. A server that has no /health, or guards it, counts as up."""
        deadline = time.monotonic() + wait_s
        while problem := self._health_problem():
            if time.monotonic() >= deadline:
                waited = f" after {wait_s:g} s" if wait_s else ""
                raise EndpointError(
                    f"Cannot reach {self.address.root}{waited}: {problem}. "
                    "Check the URL and that the server is up. `evalkit serve` starts a stand-in."
                )
            time.sleep(HEALTH_POLL_S)

    def choose_model(self, protocol: Protocol, wanted: str | None) -> str:
        """`wanted` if the server has it. By default the first that it lists, or else the protocol's."""
        names = [] if protocol.is_hosted else self._models()
        if wanted and names and wanted not in names:
            raise EndpointError(
                f"{self.address.root} has no model {wanted!r}. "
                f"It serves {', '.join(names)}: choose with --model."
            )
        if chosen := wanted or (names[0] if names else protocol.default_model):
            return chosen
        raise InputError(f"{self.address.root} does not say which model speaks. Name it with --model.")

    def version(self) -> str | None:
        """vLLM's version, which is all that the server reports."""
        version = self._probe("/version").get("version")
        return self._text(version) if isinstance(version, str) else None

    def send(self, protocol: Protocol, body: Mapping[str, Any]) -> Reply:
        """Send a request, and again after a failed connection, a timeout before any data, a 429 or a 5xx.

        Raises EndpointError for a refusal that every other request would meet too.
        """
        attempts: list[Attempt] = []
        backoff_s = FIRST_BACKOFF_S
        while True:
            exchange, reader = Exchange(self._timeout_s), protocol.reader(body)
            ending = self._attempt(protocol.path, body, exchange, reader)
            reply = reader.reply(ending, exchange.start)
            attempts.append(Attempt(exchange.started_at, reply.total_s or 0.0, exchange.status, reply.error))
            if not ending.retry or len(attempts) > self._retries:
                text = self._text(reader.text) if reader.text or ending == Ending() else None
                return replace(reply, text=text, attempts=tuple(attempts))
            time.sleep(max(backoff_s, min(exchange.retry_after_s, MAX_RETRY_AFTER_S)))
            backoff_s = min(2 * backoff_s, MAX_BACKOFF_S)

    def _attempt(self, path: str, body: Mapping[str, Any], exchange: Exchange, reader: Reader) -> Ending:
        try:
            with exchange.open(self._http, self.address.url(path), body) as response:
                if not response.is_success:
                    raise ServerError(error_message(exchange.error_body(response)), response.status_code)
                content_type = response.headers.get("Content-Type", "").lower()
                return reader.read(content_type, exchange.blocks(response, MAX_REPLY_BYTES))
        except httpx.ReadTimeout:
            return self._timed_out(reader)
        except httpx.RequestError as error:
            return Ending(error=f"the connection failed: {self._cause(error)}", retry=True)
        except TooLargeError:
            return Ending(error=f"the reply is over the limit of {MAX_REPLY_BYTES / 2**20:g} MiB")
        except ServerError as error:
            return self._refusal(path, error, exchange.status or HTTPStatus.OK)
        except ValueError as error:
            return Ending(error=f"the reply is not {reader.expects}: {self._message(str(error))}")

    def _timed_out(self, reader: Reader) -> Ending:
        limit = f"the limit of {self._timeout_s:g} s"
        if reader.chunks:
            return still_arriving(self._timeout_s)
        if reader.text:
            return Ending(talker_fault=f"the server sent text, and no audio within {limit}")
        return Ending(error=f"no reply within {limit}", retry=True)

    def _refusal(self, path: str, error: ServerError, status: int) -> Ending:
        message = self._message(error.message)
        self._require_access(status, message)
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED) or httpx.codes.is_redirect(status):
            raise EndpointError(
                f"{self.address.root} answered a request to {path} with HTTP {status} ({message}). "
                "Check the URL, --protocol and --model."
            )
        # An error event without a code is the engine's failure.
        code = error.code or HTTPStatus.INTERNAL_SERVER_ERROR
        if code == HTTPStatus.BAD_REQUEST and _SAYS_NO_AUDIO.search(error.message):
            return Ending(talker_fault=NO_AUDIO)
        source = "the stream ended with an error" if httpx.codes.is_success(status) else f"HTTP {status}"
        retry = code == HTTPStatus.TOO_MANY_REQUESTS or httpx.codes.is_server_error(code)
        return Ending(error=f"{source}: {message}", retry=retry)

    def _health_problem(self) -> str | None:
        try:
            with Exchange(PROBE_TIMEOUT_S).open(self._http, self.address.url("/health")) as response:
                is_down = response.is_server_error and response.status_code != HTTPStatus.NOT_IMPLEMENTED
        except httpx.RequestError as error:
            return self._cause(error)
        return f"/health answers HTTP {response.status_code}" if is_down else None

    def _models(self) -> list[str]:
        listed = self._probe("/v1/models").get("data")
        entries = listed if isinstance(listed, list) else []
        return [
            self._text(str(entry["id"])) for entry in entries if isinstance(entry, dict) and "id" in entry
        ]

    def _probe(self, path: str) -> dict[str, Any]:
        """A path that a server need not have."""
        exchange = Exchange(PROBE_TIMEOUT_S)
        try:
            with exchange.open(self._http, self.address.url(path)) as response:
                content = b"".join(exchange.blocks(response, MAX_PROBE_BYTES))
            if path.startswith("/v1"):
                self._require_access(response.status_code, self._message(error_message(content)))
            document = json.loads(content) if response.is_success else {}
        except (httpx.RequestError, TooLargeError, ValueError, RecursionError):
            return {}
        return document if isinstance(document, dict) else {}

    def _require_access(self, status: int, message: str) -> None:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            problem = "refused the key" if self.address.authorization else "needs a key"
            raise EndpointError(
                f"{self.address.root} {problem} (HTTP {status}: {message}). "
                f"Set {KEY_VARIABLE} to the server's key."
            )

    def _cause(self, error: httpx.RequestError) -> str:
        return self._message(str(error)).rstrip(".") or type(error).__name__

    def _message(self, text: str) -> str:
        return " ".join(self._text(self.address.redact(text)).split())[:MAX_MESSAGE_CHARACTERS]

    def _text(self, text: str) -> str:
        """JSON can carry half of a surrogate pair, which no file or terminal takes."""
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return self.address.redact(whole, SHORTEST_SECRET_IN_TEXT)
