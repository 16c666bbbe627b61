"""What the sandbox's two WebSockets share: the handshake, and the loop that answers a client's events."""

import json
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from http import HTTPStatus

from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request
from websockets.protocol import Protocol, Side
from websockets.server import ServerProtocol
from websockets.sync.connection import Connection

from evalkit.errors import ModelError
from evalkit.sandbox.faults import Injection
from evalkit.sandbox.model import Question, Reply, StandIn
from evalkit.sandbox.replies import Json, Shape, stream_chunks
from evalkit.sandbox.requests import Refusal

MAX_MESSAGE_BYTES = 32 * 2**20


class SocketSession(ABC):
    """The state of one connection."""

    def __init__(self, model: StandIn, shape: Shape) -> None:
        self._model, self._shape = model, shape

    def greeting(self) -> list[Json]:
        return []

    @abstractmethod
    def answer(self, event: Json) -> Iterator[Json | bytes]:
        """Yield the messages that answer a client's event. Raises Refusal or ValueError for a bad one."""

    @abstractmethod
    def error_event(self, message: str) -> Json: ...

    def _pcm_chunks(self, question: Question, reply: Reply) -> Iterator[bytes]:
        """Speak a reply in chunks, with any stall before the second."""
        injections: list[Injection] = []
        samples = self._model.talk(question, reply, injections.append)
        for number, chunk in enumerate(self._model.defects.at_seams(stream_chunks(samples))):
            if number == 1:
                time.sleep(injections[-1].stall_s)
            yield chunk.astype("<i2").tobytes()


def serve_socket(
    client: socket.socket, path: str, headers: Iterable[tuple[str, str]], session: SocketSession
) -> None:
    """Accept the WebSocket request that was already read from `client`, and serve until it disconnects."""
    response = ServerProtocol().accept(Request(path, Headers(headers)))
    client.sendall(response.serialize())
    if response.status_code != HTTPStatus.SWITCHING_PROTOCOLS:
        return
    protocol = Protocol(Side.SERVER, max_size=MAX_MESSAGE_BYTES)
    with suppress(ConnectionClosed), Connection(client, protocol) as connection:
        for event in session.greeting():
            connection.send(json.dumps(event))
        for message in connection:
            for answer in _answers(session, message):
                connection.send(answer if isinstance(answer, bytes) else json.dumps(answer))


def _answers(session: SocketSession, message: str | bytes) -> Iterator[Json | bytes]:
    try:
        if not isinstance(event := json.loads(message), dict):
            raise ValueError("An event must be a JSON object.")
        yield from session.answer(event)
    except (Refusal, ModelError, ValueError) as error:
        yield session.error_event(str(error))
