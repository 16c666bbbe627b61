"""An HTTP server that plays hand-written replies. It uses nothing of evalkit, so it shares no mistake."""

import base64
import io
import json
import signal
import subprocess
import sys
import threading
import time
import wave
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

RATE = 24_000
DONE = b"data: [DONE]\n\n"


def tone(seconds, hertz=220):
    return (8000 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)).astype("<i2")


def wav(samples, rate=RATE):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()


def claiming(size, data):
    """A WAV whose header claims `size` bytes, as a streaming writer's does."""
    claim = size.to_bytes(4, "little")
    return data[:4] + claim + data[8:40] + claim + data[44:]


def b64(data):
    return base64.b64encode(data).decode()


def event(document):
    return f"data: {json.dumps(document, ensure_ascii=False)}\n\n".encode()


def text_event(text):
    return event({"modality": "text", "choices": [{"index": 0, "delta": {"content": text}}]})


def audio_event(data, finish=None, **choice):
    delta = {"content": b64(data)}
    return event(
        {"modality": "audio", "choices": [{"index": 0, "delta": delta, "finish_reason": finish, **choice}]}
    )


@dataclass
class Play:
    """A reply. Each step is bytes to write, seconds to pause, or a function to call."""

    steps: list
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


def whole(document, status=200, **headers):
    return Play([json.dumps(document).encode()], status, {"Content-Type": "application/json", **headers})


def failure(status, message, **headers):
    return whole(
        {"error": {"message": message, "type": "Error", "param": None, "code": status}}, status, **headers
    )


def london(*first_steps):
    return Play([*first_steps, text_event("London"), audio_event(wav(tone(0.1))), DONE])


def chunked(blocks, content_type="audio/wav", *, cut=False):
    """A body in HTTP chunks. One that is `cut` lacks the empty chunk that ends it."""
    steps = [b"%x\r\n%b\r\n" % (len(block), block) for block in [*blocks, *([] if cut else [b""])]]
    return Play(steps, headers={"Content-Type": content_type, "Transfer-Encoding": "chunked"})


def speech_event(kind, **fields):
    return f"event: speech.audio.{kind}\n".encode() + event({"type": f"speech.audio.{kind}", **fields})


def speech_events(blocks):
    return [*(speech_event("delta", audio=b64(block)) for block in blocks), speech_event("done", usage={})]


def chat_chunk(**delta):
    """An event as OpenAI and DashScope send it."""
    head = {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})


class ScriptedServer(ThreadingHTTPServer):
    """POST requests get `plays` in turn, and the last one from then on."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.plays = [london()]
        self.pages = {
            "/health": whole({"status": "healthy"}),
            "/v1/models": whole({"data": [{"id": "omni"}]}),
        }
        self.bodies = []
        self.paths = []
        self.authorizations = []
        self.page_authorizations = []
        self.lock = threading.Lock()

    def identify(self, checkpoint, version):
        """From now on, report this checkpoint and this version."""
        self.pages["/v1/models"] = whole({"data": [{"id": "omni", "root": checkpoint}]})
        self.pages["/version"] = whole({"version": version})

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.page_authorizations.append(self.headers["Authorization"])
        self._play(self.server.pages.get(self.path.partition("?")[0], whole({"detail": "Not Found"}, 404)))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.bodies.append(body)
            self.server.paths.append(self.path)
            self.server.authorizations.append(self.headers["Authorization"])
            plays = self.server.plays
            play = plays.pop(0) if len(plays) > 1 else plays[0]
        self._play(play)

    def _play(self, play):
        with suppress(ConnectionError):
            self.send_response(play.status)
            for name, value in play.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for step in play.steps:
                if isinstance(step, bytes):
                    self.wfile.write(step)
                elif callable(step):
                    step()
                else:
                    time.sleep(step)


def kill_at_request(server, number, *arguments):
    """Run Python with these arguments, and kill it while the server holds its request with this number."""
    answer = server.plays[0]
    killing = Play([lambda: process.kill(), lambda: process.wait()])
    server.plays = [*[answer] * (number - 1), killing, answer]
    process = subprocess.Popen([sys.executable, *map(str, arguments)])
    assert process.wait(120) == -signal.SIGKILL
