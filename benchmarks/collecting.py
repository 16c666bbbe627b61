"""Whether the server or evalkit limits a collection.

    python benchmarks/collecting.py

A light server on loopback, in a process of its own, streams audio after a fixed delay: a one-word clip at
once, or five seconds in chunks of 80 ms as fast as they play. The ideal rate is the concurrency over the time
that a reply takes. Ours counts all of `collect`: health check, requests and files. The added time is how much
longer the reported time to first audio is than the server's own, which it writes into the first sample.
"""

import asyncio
import base64
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from websockets.asyncio.server import ServerConnection, serve

from evalkit.audio.wav import wav_bytes
from evalkit.workflows.collect import CollectOptions, collect

PROTOCOLS = ("vllm-omni", "realtime", "vllm-omni-speech-stream")
CONCURRENCY = 64
DELAY_S = 0.5
RATE = 24_000


@dataclass(frozen=True)
class Load:
    """How the server replies, and how many replies each of the concurrent streams asks for."""

    chunk_samples: tuple[int, ...]
    chunk_interval_s: float
    waves: int
    delay_s: float = DELAY_S

    @property
    def reply_s(self) -> float:
        return self.delay_s + self.chunk_interval_s * (len(self.chunk_samples) - 1)

    def chunks(self) -> list[np.ndarray]:
        noise = np.random.default_rng(0).integers(-8000, 8000, max(self.chunk_samples), dtype=np.int16)
        return [noise[:length] for length in self.chunk_samples]


LOADS = {"word": Load((7_125, 12_000), 0.0, waves=20), "paced": Load((1_920,) * 63, 0.08, waves=4)}
TICK_S = 1e-4
"""The unit in which the server writes its own time to first audio."""


def measure(waves: int | None = None) -> list[dict[str, Any]]:
    """Times named `cpu` are this process's, and the rest are on the wall's clock."""
    return [_collecting(protocol, load, waves) for protocol in PROTOCOLS for load in LOADS]


def _collecting(protocol: str, load_name: str, waves: int | None) -> dict[str, Any]:
    load = LOADS[load_name]
    requests = CONCURRENCY * (waves or load.waves)
    settings = {"repeats": requests, "concurrency": CONCURRENCY, "retries": 0, "progress": False}
    with light_server(load.delay_s, protocol, load_name) as url, tempfile.TemporaryDirectory() as folder:
        options = CollectOptions(url, protocol=protocol, model="evalkit-sandbox", **settings)
        wall, cpu = time.perf_counter(), time.process_time()
        run = collect("london", options, Path(folder))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        samples = run.samples()
        ticks = [soundfile.read(run.audio_path(sample), 1, dtype="int16")[0].item() for sample in samples]
    if (whole := sum(sample.chunk_samples == load.chunk_samples for sample in samples)) != requests:
        raise RuntimeError(f"Only {whole} of {requests} replies were stored whole.")
    ideal = CONCURRENCY / load.reply_s
    added_ms = 1000 * (np.array([sample.first_audio_s for sample in samples]) - TICK_S * np.array(ticks))
    return {
        "protocol": protocol,
        "load": load_name,
        "concurrency": CONCURRENCY,
        "requests": requests,
        "ideal_per_s": round(ideal, 1),
        "measured_per_s": round(requests / wall, 1),
        "share_of_ideal": round(requests / wall / ideal, 3),
        "cpu_ms_per_request": round(1000 * cpu / requests, 2),
        "first_audio_added_ms": {
            f"p{rank}": round(float(np.percentile(added_ms, rank)), 1) for rank in (50, 95, 100)
        },
    }


@contextmanager
def light_server(delay_s: float, protocol: str = "vllm-omni", load_name: str = "word") -> Iterator[str]:
    command = [sys.executable, __file__, "serve", protocol, load_name, str(delay_s)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def _pacer(load: Load, encode: Callable[[np.ndarray], Any]) -> Callable[[], AsyncIterator[Any]]:
    """Return a function that begins a reply, and yields each chunk's message when it is due."""
    first, *rest = load.chunks()
    first, later_messages = first.copy(), list(map(encode, rest))

    async def messages() -> AsyncIterator[Any]:
        asked_at = time.monotonic()
        await asyncio.sleep(load.delay_s)
        first[0] = (time.monotonic() - asked_at) // TICK_S
        yield encode(first)
        for number, message in enumerate(later_messages, start=1):
            await asyncio.sleep(asked_at + load.delay_s + number * load.chunk_interval_s - time.monotonic())
            yield message

    return messages


async def _chat_server(load: Load) -> asyncio.Server:
    def event(modality: str, content: str) -> bytes:
        document = {"modality": modality, "choices": [{"delta": {"content": content}}]}
        return f"data: {json.dumps(document)}\n\n".encode()

    audio = _pacer(load, lambda chunk: event("audio", base64.b64encode(wav_bytes(chunk, RATE)).decode()))

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        if head.startswith(b"post"):
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            writer.write(
                b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" + event("text", "London")
            )
            async for message in audio():
                writer.write(message)
            writer.write(b"data: [DONE]\n\n")
        else:
            writer.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    return await asyncio.start_server(answer, "127.0.0.1", 0, backlog=4 * CONCURRENCY)


async def _socket_server(protocol: str, load: Load) -> asyncio.Server:
    def event(event_type: str, **fields: Any) -> str:
        return json.dumps({"type": event_type, **fields})

    frames = _pacer(load, np.ndarray.tobytes)
    deltas = _pacer(
        load, lambda chunk: event("response.output_audio.delta", delta=base64.b64encode(chunk).decode())
    )

    async def realtime(connection: ServerConnection) -> None:
        await connection.send(event("session.created"))
        await connection.recv()
        await connection.send(event("session.updated"))
        while json.loads(await connection.recv())["type"] != "response.create":
            pass
        await connection.send(event("response.output_audio_transcript.delta", delta="London"))
        async for message in deltas():
            await connection.send(message)
        await connection.send(event("response.done", response={"status": "completed"}))

    async def speech(connection: ServerConnection) -> None:
        while json.loads(await connection.recv())["type"] != "input.done":
            pass
        await connection.send(event("audio.start", format="pcm"))
        async for message in frames():
            await connection.send(message)
        await connection.send(event("audio.done"))
        await connection.send(event("session.done"))

    answer = realtime if protocol == "realtime" else speech
    return (await serve(answer, "127.0.0.1", 0, backlog=4 * CONCURRENCY)).server


async def _serve(protocol: str, load: Load) -> None:
    server = await (_chat_server(load) if protocol == "vllm-omni" else _socket_server(protocol, load))
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    if sys.argv[1:2] == ["serve"]:
        asyncio.run(_serve(sys.argv[2], replace(LOADS[sys.argv[3]], delay_s=float(sys.argv[4]))))
    else:
        print(json.dumps(measure(), indent=2))
