"""A talker over HTTP. It tells the faults of the network and the server from those of the talker."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any

import httpx

from evalkit.endpoints.exchange import MAX_REPLY_BYTES, Exchange, TooLargeError
from evalkit.endpoints.refusals import refusal
from evalkit.endpoints.replies import Ending, Reader, ServerError, error_message, still_arriving
from evalkit.endpoints.server import AttemptResult, ServerTalker
from evalkit.endpoints.talker import Abilities, TalkerSettings
from evalkit.options import Collecting
from evalkit.records import Attempt, Case


@dataclass(frozen=True)
class HttpProtocol:
    """How to ask one kind of HTTP server for speech, and how to read its reply."""

    abilities: Abilities
    path: str
    body: Callable[[TalkerSettings, Case, int | None], dict[str, Any]]
    reader: Callable[[Mapping[str, Any]], Reader]
    """Makes a new reader for the reply to a body."""
    is_hosted: bool = False
    default_model: str | None = None

    def open(self, options: Collecting) -> "HttpTalker":
        return HttpTalker(self, options)


class HttpTalker(ServerTalker):
    """Sends each request as one POST."""

    def __init__(self, protocol: HttpProtocol, options: Collecting) -> None:
        super().__init__(options, protocol.default_model, is_hosted=protocol.is_hosted)
        self._protocol = protocol

    def request(self, settings: TalkerSettings, case: Case, seed: int | None) -> dict[str, Any]:
        return {**self._protocol.body(settings, case, seed), **self._options.extra_body}

    def _attempt(self, request: Mapping[str, Any]) -> AttemptResult:
        exchange, reader = Exchange(self._options.timeout), self._protocol.reader(request)
        ending = self._post(self._protocol.path, request, exchange, reader)
        reply = reader.reply(ending, exchange.start)
        text = self._safe_text(reader.text) if reader.text or ending == Ending() else None
        attempt = Attempt(exchange.started_at, reply.total_s or 0.0, exchange.status, reply.error)
        reply = replace(reply, text=text, attempts=(attempt,))
        return AttemptResult(reply, ending.retry, exchange.retry_after_s)

    def _post(self, path: str, body: Mapping[str, Any], exchange: Exchange, reader: Reader) -> Ending:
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
            status, shown = exchange.status or HTTPStatus.OK, self._safe_message(error.message)
            self.address.require_access(status, shown)
            return refusal(self.address, path, status, error, shown)
        except ValueError as error:
            return Ending(error=f"the reply is not {reader.expects}: {self._safe_message(str(error))}")

    def _timed_out(self, reader: Reader) -> Ending:
        limit = f"the limit of {self._options.timeout:g} s"
        if reader.chunks:
            return still_arriving(self._options.timeout)
        if reader.text:
            return Ending(talker_fault=f"the server sent text, and no audio within {limit}")
        return Ending(error=f"no reply within {limit}", retry=True)
