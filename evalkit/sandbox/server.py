"""The sandbox's server, for HTTP and WebSockets. It listens on loopback alone."""

import json
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from evalkit.errors import InputError, Mention, ModelError
from evalkit.faults.catalogue import FLAWS, SANDBOX_GARBLES, faults_with
from evalkit.inputs.suites.suite import Suite, built_in_suites, load_suite
from evalkit.records import Sample
from evalkit.sandbox.defects import Defect
from evalkit.sandbox.faults import Injection
from evalkit.sandbox.model import StandIn
from evalkit.sandbox.realtime_session import RealtimeSession
from evalkit.sandbox.replies import SHAPES, Json, speech_headers, speech_reply, streamed_reply, whole_reply
from evalkit.sandbox.requests import MODELS, Refusal, read_request, read_speech_request
from evalkit.sandbox.socket_session import serve_socket
from evalkit.sandbox.speech_session import SpeechSession
from evalkit.sandbox.voice import SECOND_VOICE, VOICE_LANGUAGE, Voice, cached_voice

HOST = "127.0.0.1"
MAX_BODY_BYTES = 80 * 2**20
"""Room for a case's media at their limit, in base64."""
SHUTDOWN_POLL_S = 0.02
FAULT_NAMES = (*SANDBOX_GARBLES, *FLAWS)
USUAL_FAULTS = (*["phoneme"] * 4, *["word"] * 2, "junk", "silence", "noise", "cutoff")
SESSIONS = {"/v1/realtime": RealtimeSession, "/v1/audio/speech/stream": SpeechSession}


@dataclass(frozen=True)
class SandboxOptions:
    port: int = 0
    """0 takes a free one."""
    garble_rate: float = 0.0
    faults: Sequence[str] = USUAL_FAULTS
    """A garbled clip draws one of these, so a kind listed twice comes twice as often."""
    release: str = "0.30"
    """The release of vllm-omni whose reply shapes to use."""
    api_key: str | None = field(default=None, repr=False)
    suites: Sequence[Suite] = ()
    """Suites to know the answers of, beside the built-in ones."""
    defects: Sequence[Defect | str] = ()
    """Faults of the server, which touch every request whatever the garble rate."""

    def __post_init__(self) -> None:
        if not 0 <= self.garble_rate <= 1:
            raise InputError(Mention("garble_rate"), f" must be between 0 and 1, not {self.garble_rate}.")
        if not 0 <= self.port < 2**16:
            raise InputError(Mention("port"), f" must be between 0 and 65535, not {self.port}.")
        if self.release not in SHAPES:
            raise InputError(
                Mention("release"), f" must be one of {', '.join(SHAPES)}, not {self.release!r}."
            )
        if not self.faults or not set(self.faults) <= set(FAULT_NAMES):
            raise InputError(
                Mention("faults", singular="fault"),
                f" must be one of {', '.join(FAULT_NAMES)}. For the server's faults, see ",
                Mention("defects", singular="defect"),
                ".",
            )
        if not set(self.defects) <= set(Defect):
            raise InputError(Mention("defects", singular="defect"), f" must be one of {', '.join(Defect)}.")


class Sandbox:
    """Serves from a thread of this process while its `with` block lasts."""

    def __init__(self, options: SandboxOptions | None = None, voice: Voice | None = None) -> None:
        self.options = options or SandboxOptions()
        suites = [*_built_in_suites(), *self.options.suites]
        faults = self.options.faults
        if any(fault.needs_other_voice for name in faults for fault in faults_with(name)):
            cached_voice(SECOND_VOICE)  # Load it now, so that a failed download is reported before serving.
        self.model = StandIn(voice or Voice(), suites, self.options.garble_rate, faults, self.options.defects)

    def __enter__(self) -> Self:
        try:
            self._server = _Server((HOST, self.options.port), partial(_Handler, self))
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {self.options.port}: {error.strerror}. Choose another with ",
                Mention("port"),
                ".",
            ) from error
        self._thread = threading.Thread(
            target=self._server.serve_forever, args=[SHUTDOWN_POLL_S], daemon=True
        )
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self._server.server_port}"

    def wait(self) -> None:
        """Block until the process is interrupted."""
        self._thread.join()

    def injection(self, sample: Sample) -> Injection:
        """Return what was done to a sample that this server spoke. Its replies do not show that."""
        for spoken in reversed(list(self.model.spoken)):
            if (spoken.text, spoken.seed) == (sample.text or spoken.text, sample.seed):
                return spoken.injection
        raise LookupError(f"This sandbox has not spoken sample {sample.id!r}.")


@cache
def _built_in_suites() -> list[Suite]:
    """Load them with the English ones last, so that an answer such as "Berlin" alone is said in English."""
    suites = map(load_suite, built_in_suites().values())
    return sorted(suites, key=lambda suite: suite.cases[0].language == VOICE_LANGUAGE)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, sandbox: Sandbox, *args: Any) -> None:
        self._sandbox = sandbox
        self._shape = SHAPES[sandbox.options.release]
        with suppress(ConnectionError):  # A client may leave at any time.
            super().__init__(*args)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since the terminal belongs to the command that started the sandbox."""

    def _respond(self) -> None:
        path, key = self.path.partition("?")[0], self._sandbox.options.api_key
        try:
            payload = self._read_body()
            if key and path.startswith("/v1") and self.headers.get("Authorization") != f"Bearer {key}":
                self._send({"error": "Unauthorized"}, HTTPStatus.UNAUTHORIZED)
            else:
                self._route(path, payload)
        except Refusal as refusal:
            self._send(_error(refusal.status, str(refusal)), refusal.status)
        except ModelError as error:  # A language that cannot be spoken. Asking again would not help.
            self._send(_error(HTTPStatus.BAD_REQUEST, str(error)), HTTPStatus.BAD_REQUEST)

    do_GET = do_POST = _respond

    def _read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES or "Transfer-Encoding" in self.headers:
            self.close_connection = True
            raise Refusal(HTTPStatus.BAD_REQUEST, f"Send a Content-Length, of {MAX_BODY_BYTES} at most.")
        return self.rfile.read(int(length))

    def _route(self, path: str, payload: bytes) -> None:
        match self.command, path:
            case "GET", "/health":
                self._send({"status": "healthy"})
            case "GET", "/version":
                self._send({"version": f"{self._sandbox.options.release}.0+sandbox"})
            case "GET", "/v1/models":
                cards = [
                    {"id": name, "object": "model", "created": 0, "owned_by": "evalkit"} for name in MODELS
                ]
                self._send({"object": "list", "data": cards})
            case "POST", "/v1/chat/completions":
                self._chat(payload)
            case "POST", "/v1/audio/speech":
                self._speech(payload)
            case "GET", _ if path in SESSIONS:
                self.close_connection = True
                session = SESSIONS[path](self._sandbox.model, self._shape)
                serve_socket(self.connection, self.path, self.headers.items(), session)
            case _:
                raise Refusal(HTTPStatus.NOT_FOUND, "Not Found")

    def _speech(self, payload: bytes) -> None:
        question, audio_format = read_speech_request(payload, self._shape.default_speaker)
        model = self._sandbox.model
        samples = model.talk(question, model.recite(question.prompt))
        self._send_bytes(speech_reply(samples, audio_format), speech_headers(self._shape, audio_format))

    def _chat(self, payload: bytes) -> None:
        shape, model = self._shape, self._sandbox.model
        request = read_request(payload, shape.default_speaker)
        reply = model.think(request.question)
        injections: list[Injection] = []
        talk = partial(model.talk, request.question, reply, injections.append)
        if request.stream:
            events = streamed_reply(request, shape, reply.text, talk, model.defects.at_seams)
            self._stream(events, injections)
        else:
            self._send(whole_reply(request, shape, reply.text, talk))

    def _send(self, document: Json, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send_bytes(json.dumps(document).encode(), {"Content-Type": "application/json"}, status)

    def _send_bytes(
        self, body: bytes, headers: Mapping[str, str], status: HTTPStatus = HTTPStatus.OK
    ) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, events: Iterator[Json], injections: Sequence[Injection]) -> None:
        """Send the events. `injections` gains the clip's record before its first chunk of audio."""
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/event-stream; charset=utf-8")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        audio_chunks = 0
        for event in events:
            if event.get("modality") == "audio":
                audio_chunks += 1
                if audio_chunks == 2:
                    time.sleep(injections[-1].stall_s)
            self._write_chunk(f"data: {json.dumps(event)}\n\n".encode())
        self._write_chunk(b"data: [DONE]\n\n")
        self._write_chunk(b"")

    def _write_chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _error(status: HTTPStatus, message: str) -> Json:
    kind = status.phrase.replace(" ", "").removesuffix("Error") + "Error"
    return {"error": {"message": message, "type": kind, "param": None, "code": status.value}}
