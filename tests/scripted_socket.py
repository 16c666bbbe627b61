"""A WebSocket server that plays replies written in the tests. It uses nothing of evalkit."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from scripted_server import b64, tone
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

FRAMES = tone(0.1).tobytes()
PAGES = {"/health": {"status": "healthy"}, "/v1/models": {"data": [{"id": "omni"}]}}


def words(text):
    return {"type": "response.output_audio_transcript.delta", "delta": text}


def sound(frames=FRAMES):
    return {"type": "response.output_audio.delta", "delta": b64(frames)}


def done(status="completed", **details):
    return {"type": "response.done", "response": {"status": status, "status_details": details or None}}


def error(message, kind="server_error"):
    return {"type": "error", "error": {"type": kind, "code": None, "message": message}}


def answer(text="London"):
    return [words(text), sound(), done()]


def sentence(*chunks, audio_format="pcm", **stated):
    end = {"type": "audio.done", "total_bytes": sum(map(len, chunks)), "error": False}
    return [{"type": "audio.start", "format": audio_format, **stated}, *chunks, end]


def spoken(*steps):
    return [*steps, {"type": "session.done"}]


@dataclass
class Visit:
    """One connection, and the events that came on it."""

    path: str
    authorization: str | None
    events: list = field(default_factory=list)

    def of_type(self, event_type):
        return [event for event in self.events if event["type"] == event_type]

    @property
    def texts(self):
        items = [event["item"] for event in self.of_type("conversation.item.create")]
        return [(item["role"], item["content"][0]["text"]) for item in items]


class ScriptedSocket:
    """Each request for a reply gets the next of `plays`, and the last one from then on.

    A play is a list of steps: an event, a raw message, seconds to pause, or a function of the connection.
    """

    def __init__(self, tls=None):
        self.plays, self.visits = [answer()], []
        self.greeting = [{"type": "session.created", "session": {"type": "realtime"}}]
        self.updated = [{"type": "session.updated", "session": {"type": "realtime"}}]
        self.refusal = None
        """A status, a body and headers with which to refuse every handshake."""
        self._lock = threading.Lock()
        self._server = serve(self._talk, "127.0.0.1", 0, process_request=self._page, ssl=tls)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.socket.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def _page(self, connection, request):
        if "Upgrade" not in request.headers:
            page = PAGES.get(request.path.partition("?")[0])
            return connection.respond(200 if page else 404, json.dumps(page))
        if self.refusal is None:
            return None
        status, body, headers = self.refusal
        response = connection.respond(status, body)
        response.headers.update(headers)
        return response

    def _talk(self, connection):
        visit = Visit(connection.request.path, connection.request.headers.get("Authorization"))
        self.visits.append(visit)
        with suppress(ConnectionClosed):
            _play(connection, self.greeting if "realtime" in visit.path else [])
            for message in connection:
                visit.events.append(event := json.loads(message))
                if event["type"] == "session.update":
                    _play(connection, self.updated)
                elif event["type"] in ("response.create", "input.done"):
                    with self._lock:
                        play = self.plays.pop(0) if len(self.plays) > 1 else self.plays[0]
                    _play(connection, play)


def _play(connection, steps):
    for step in steps:
        if callable(step):
            step(connection)
        elif isinstance(step, float):
            time.sleep(step)
        else:
            connection.send(json.dumps(step) if isinstance(step, dict) else step)
