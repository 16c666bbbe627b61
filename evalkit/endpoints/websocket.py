"""A WebSocket over a connection of the HTTP client, whose proxies, TLS and credentials it therefore has.

The websockets library makes and parses the frames. They are read in the thread that times them.
"""

import json
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

import httpcore
import httpx
from websockets.client import ClientProtocol
from websockets.datastructures import Headers
from websockets.exceptions import InvalidHandshake, PayloadTooBig
from websockets.frames import DATA_OPCODES, CloseCode, Frame, Opcode
from websockets.http11 import Response
from websockets.protocol import State
from websockets.uri import parse_uri

from evalkit.endpoints.exchange import MAX_REPLY_BYTES, Exchange, TooLargeError
from evalkit.endpoints.replies import NotServedError, ServerError, error_message

READ_BYTES = 2**18
CLOSE_TIMEOUT_S = 0.1

Event = Mapping[str, Any]
Message = str | bytes


class WebSocket:
    """An open socket. Its failures are raised as those of an HTTP request."""

    def __init__(self, stream: httpcore.NetworkStream, protocol: ClientProtocol) -> None:
        self._stream, self._protocol = stream, protocol
        self._frames: deque[Frame] = deque()

    def send(self, events: Iterable[Event], exchange: Exchange) -> None:
        """Send the events as JSON in one write, from which the exchange then counts the reply's times.

        If the server has hung up, nothing is sent, and `messages` raises with its reason.
        """
        for event in events if self._protocol.state is State.OPEN else ():
            self._protocol.send_text(json.dumps(event, ensure_ascii=False).encode())
        exchange.asked_at = time.monotonic()
        with _as_http_errors():
            self._flush(exchange.time_left_s())

    def messages(self, exchange: Exchange) -> Iterator[Message]:
        """Yield the server's messages without end, and raise at the exchange's limit of time or size."""
        size, parts = 0, list[Frame]()
        while True:
            while not self._frames:
                if (size := size + self._receive(exchange)) > MAX_REPLY_BYTES:
                    raise TooLargeError(MAX_REPLY_BYTES)
            parts.append(frame := self._frames.popleft())
            if frame.fin:
                data = b"".join(part.data for part in parts)
                is_text, parts = parts[0].opcode is Opcode.TEXT, []
                yield data.decode() if is_text else data

    def close(self) -> None:
        if self._protocol.state is State.OPEN:
            self._protocol.send_close(CloseCode.NORMAL_CLOSURE)
            with suppress(httpcore.WriteTimeout):
                self._flush(CLOSE_TIMEOUT_S)

    def _receive(self, exchange: Exchange) -> int:
        """Read what has arrived, answer any ping in it, and return its size in bytes."""
        protocol = self._protocol
        if isinstance(protocol.parser_exc, PayloadTooBig):
            raise TooLargeError(MAX_REPLY_BYTES)
        if protocol.state is not State.OPEN:
            why = protocol.close_rcvd or protocol.parser_exc
            raise httpx.RemoteProtocolError(f"the socket closed before the reply ended: {why}")
        with _as_http_errors():
            if data := self._stream.read(READ_BYTES, exchange.time_left_s()):
                protocol.receive_data(data)
            else:
                protocol.receive_eof()
            self._flush(exchange.timeout_s)
        events = protocol.events_received()
        self._frames.extend(one for one in events if isinstance(one, Frame) and one.opcode in DATA_OPCODES)
        return len(data)

    def _flush(self, timeout_s: float) -> None:
        data: Any = memoryview(b"".join(self._protocol.data_to_send()))  # httpcore slices it at each send.
        with suppress(httpcore.WriteError):  # What the server said before it hung up can still be read.
            self._stream.write(data, timeout_s)


@contextmanager
def open_socket(http: httpx.Client, url: str, exchange: Exchange) -> Iterator[WebSocket]:
    """Open a socket at an HTTP URL. Raises ServerError or NotServedError if the server refuses."""
    # Only the handshake's headers are taken from the library, so it needs no real address.
    protocol = ClientProtocol(parse_uri("ws://unused"), state=State.OPEN, max_size=MAX_REPLY_BYTES)
    headers = {name: value for name, value in protocol.connect().headers.raw_items() if name != "Host"}
    with exchange.open(http, url, headers=headers) as response:
        _require_upgrade(response, exchange)
        try:
            protocol.process_response(Response(response.status_code, "", Headers(response.headers)))
        except InvalidHandshake as error:
            raise ValueError(f"its handshake is wrong: {error}") from error
        socket = WebSocket(response.extensions["network_stream"], protocol)
        try:
            yield socket
        finally:
            socket.close()


def _require_upgrade(response: httpx.Response, exchange: Exchange) -> None:
    if (status := response.status_code) == HTTPStatus.SWITCHING_PROTOCOLS:
        return
    body = b"" if response.is_success else exchange.error_body(response)
    # vllm-omni refuses a socket at a path that it lacks with a bare 403, and a wrong key with 401.
    if response.is_success or status == HTTPStatus.NOT_FOUND or (status == HTTPStatus.FORBIDDEN and not body):
        raise NotServedError(error_message(body) or "it opens no WebSocket there")
    raise ServerError(error_message(body), status)


@contextmanager
def _as_http_errors() -> Iterator[None]:
    try:
        yield
    except httpcore.ReadTimeout as error:
        raise httpx.ReadTimeout(str(error)) from error
    except (httpcore.TimeoutException, httpcore.NetworkError) as error:
        raise httpx.NetworkError(str(error)) from error
