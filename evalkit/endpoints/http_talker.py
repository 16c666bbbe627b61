"""A talker over HTTP."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from evalkit.endpoints.exchange import MAX_REPLY_BYTES, Exchange
from evalkit.endpoints.replies import Ending, Reader, ServerError, error_message
from evalkit.endpoints.server import ServerProtocol, ServerTalker, Transfer
from evalkit.options import Collecting


@dataclass(frozen=True)
class HttpProtocol(ServerProtocol):
    """How to ask one kind of HTTP server for speech, and how to read its reply."""

    def open(self, options: Collecting) -> "HttpTalker":
        return HttpTalker(self, options)


class HttpTalker(ServerTalker):
    """Sends each request as one POST."""

    def _connection(self) -> AbstractContextManager[Transfer]:
        return nullcontext(self._post)

    def _post(self, body: Mapping[str, Any], exchange: Exchange, reader: Reader) -> Ending:
        with exchange.open(self._http, self.address.url(self._protocol.path), body) as response:
            if not response.is_success:
                raise ServerError(error_message(exchange.error_body(response)), response.status_code)
            reader.read_headers(response.headers)
            content_type = response.headers.get("Content-Type", "").lower()
            return reader.read(content_type, exchange.blocks(response, MAX_REPLY_BYTES))
