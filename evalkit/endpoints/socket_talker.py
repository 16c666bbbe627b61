"""A talker over a WebSocket. Each sample has its own connection, but a conversation's turns share one."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Self
from urllib.parse import urlencode

import httpx

from evalkit.endpoints.exchange import Exchange
from evalkit.endpoints.replies import Ending, Reader
from evalkit.endpoints.server import ServerProtocol, ServerTalker, Transfer
from evalkit.endpoints.talker import Identity
from evalkit.endpoints.websocket import Event, Message, WebSocket, open_socket
from evalkit.errors import InputError, Mention
from evalkit.options import Collecting


class SocketReader(Reader):
    """One attempt at a request: the events that it sends, and what has arrived of the reply."""

    def __init__(self, request: Mapping[str, Any]) -> None:
        super().__init__()
        self.request = request

    @abstractmethod
    def set_up(self, socket: WebSocket, exchange: Exchange) -> None:
        """Configure the session of a new connection."""

    def continues(self, earlier: Self) -> bool:
        """Tell whether this request goes on from an earlier one and its reply, so it can use that session."""
        return False

    @abstractmethod
    def input_events(self, earlier: Self | None) -> list[Event]:
        """List the events that ask for the reply, without what the session has had from `earlier`."""

    def read_socket(self, socket: WebSocket, exchange: Exchange) -> Ending:
        """Read messages until the reply has ended."""
        return self._checked(lambda: self._read_stream(socket.messages(exchange), self._add_message))

    def _add_message(self, message: Message) -> None:
        if isinstance(message, str):
            self.add(message.encode())
        else:
            self._add_binary(message)

    def _add_binary(self, data: bytes) -> None:
        raise ValueError("it has a binary message")


@dataclass(frozen=True)
class SocketProtocol(ServerProtocol):
    """How to ask one kind of server for speech over a WebSocket."""

    reader: type[SocketReader]
    names_model_in_url: bool = False

    def open(self, options: Collecting) -> "SocketTalker":
        return SocketTalker(self, options)


class SocketTalker(ServerTalker):
    """Sends each request as events on a socket."""

    _protocol: SocketProtocol

    def identify(self, model: str | None) -> Identity:
        """Take the model from the URL too, where OpenAI's clients name it."""
        named = self._model_in_url
        if model and named and model != named:
            raise InputError(
                f"The URL names the model {named!r}, and ", Mention("model"), " another. Drop one."
            )
        return super().identify(model or named)

    @contextmanager
    def _connection(self) -> Iterator[Transfer]:
        url = self.address.url(self._protocol.path)
        if self._protocol.names_model_in_url and not self._model_in_url:
            url += ("&" if self.address.query else "?") + urlencode({"model": self._identity.model})
        with ExitStack() as stack:
            yield _Connection(self._http, url, stack).transfer

    @property
    def _model_in_url(self) -> str | None:
        return httpx.QueryParams(self.address.query).get("model")


class _Connection:
    """A socket that is kept while each request continues the last one, and is opened anew for any other."""

    def __init__(self, http: httpx.Client, url: str, stack: ExitStack) -> None:
        self._http, self._url, self._stack = http, url, stack
        self._last: SocketReader | None = None

    def transfer(self, _request: Mapping[str, Any], exchange: Exchange, reader: SocketReader) -> Ending:
        earlier = self._last if self._last and reader.continues(self._last) else None
        self._last = None
        try:
            if earlier is None:
                self._open(exchange, reader)
            else:
                reader.pcm = earlier.pcm
            exchange.status = HTTPStatus.SWITCHING_PROTOCOLS.value
            self._socket.send(reader.input_events(earlier), exchange)
            if (ending := reader.read_socket(self._socket, exchange)) == Ending():
                self._last = reader
            return ending
        finally:
            if self._last is None:
                self._stack.close()  # The server stops a reply that is still under way.

    def _open(self, exchange: Exchange, reader: SocketReader) -> None:
        self._stack.close()
        self._socket = self._stack.enter_context(open_socket(self._http, self._url, exchange))
        reader.set_up(self._socket, exchange)
