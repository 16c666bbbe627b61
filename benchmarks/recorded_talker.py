"""A chat server on loopback that answers at once with one of a few recorded clips, so the judge's cache hits.

Build N answers at /N. From `FIRST_BAD` on, a build garbles a little more often, and its samples are rounded
differently, as after a change of kernel.
"""

import base64
import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

import soundfile

import evalkit
from evalkit.audio.wav import wav_bytes

PROMPT, WEAK_PROMPT, ANSWER = "Name the capital of the UK", "Name the capital of England", "London"
RECORDED_CLIPS = 16
FIRST_BAD = 5
USUAL_RATE, BAD_RATE, WEAK_RATE = 0.1, 0.15, 0.6
"""The shares of garbled clips before and from the first bad build, and for `WEAK_PROMPT` on any build."""


def write_suite(path: Path, size: int) -> Path:
    """Write a suite of so many cases, of which every tenth is weak."""
    cases = [
        {"id": f"c{n}", "prompt": PROMPT if n % 10 else WEAK_PROMPT, "expect": ANSWER} for n in range(size)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cases": cases}))
    return path


class RecordedTalker(ThreadingHTTPServer):
    def __init__(self, folder: Path, port: int) -> None:
        """Serve the judged clips in `folder`. The sandbox records them first, if there are none."""
        super().__init__(("127.0.0.1", port), _Handler)
        if not folder.exists():
            with evalkit.serve(garble_rate=0.4) as sandbox:
                evalkit.run(
                    "london",
                    sandbox.url,
                    repeats=RECORDED_CLIPS,
                    seed=1,
                    out=folder,
                    panel="small",
                    progress=False,
                )
        self.replies: dict[tuple[bool, bool], list[bytes]] = {}
        for result in evalkit.load(folder).results:
            is_garbled = result.judgement.verdict is not evalkit.Verdict.CORRECT
            for is_newer in (False, True):
                reply = _reply(folder / result.sample.audio, gain=0.999 if is_newer else 1.0)
                self.replies.setdefault((is_garbled, is_newer), []).append(reply)


class _Handler(BaseHTTPRequestHandler):
    server: RecordedTalker

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        """Choose a clip by the request's content, which includes its seed."""
        body = self.rfile.read(int(self.headers["Content-Length"]))
        is_newer, chance = int(self.path.split("/")[1]) >= FIRST_BAD, Random(hashlib.sha256(body).digest())
        rate = WEAK_RATE if WEAK_PROMPT.encode() in body else BAD_RATE if is_newer else USUAL_RATE
        replies = self.server.replies[chance.random() < rate, is_newer]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(chance.choice(replies))

    def log_message(self, *_: object) -> None:
        """Log nothing."""


def _reply(file: Path, gain: float) -> bytes:
    samples, rate = soundfile.read(file, dtype="int16")
    audio = base64.b64encode(wav_bytes((samples * gain).astype("int16"), rate)).decode()
    events = [
        json.dumps({"modality": modality, "choices": [{"delta": {"content": content}}]})
        for modality, content in (("text", ANSWER), ("audio", audio))
    ]
    return "".join(f"data: {event}\n\n" for event in (*events, "[DONE]")).encode()
