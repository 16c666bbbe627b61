"""Whether the server or evalkit limits a collection, and how fast a large run folder is read.

    python benchmarks/collecting.py

A light server on loopback, in a process of its own, streams a one-word clip after a fixed delay. The ideal
rate is the concurrency over that delay. Ours counts all of `collect`: health check, requests and files.
"""

import asyncio
import base64
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from evalkit.audio.wav import wav_bytes
from evalkit.store.run_folder import READINGS_FILE, SAMPLES_FILE, RunFolder
from evalkit.workflows.collect import CollectOptions, collect

CONCURRENCY = 64
DELAY_S = 0.5
WAVES = 20
CHUNK_SAMPLES = (7_125, 12_000)
RATE = 24_000
STORED_SAMPLES = 10_000
JUDGED_RUN = Path(__file__).parents[1] / "tests/stored/format-1/run"
"""Real rows for one-word clips, which are repeated under new ids."""


def measure(delay_s: float = DELAY_S, waves: int = WAVES) -> dict[str, Any]:
    """Times named `cpu` are this process's, and the rest are on the wall's clock."""
    return {"collecting": _collecting(delay_s, waves), "reading": _reading()}


def _collecting(delay_s: float, waves: int) -> dict[str, Any]:
    requests = CONCURRENCY * waves
    with light_server(delay_s) as url, tempfile.TemporaryDirectory() as folder:
        options = CollectOptions(url, repeats=requests, concurrency=CONCURRENCY, retries=0, progress=False)
        wall, cpu = time.perf_counter(), time.process_time()
        run = collect("london", options, Path(folder))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        if (whole := sum(sample.chunk_samples == CHUNK_SAMPLES for sample in run.samples())) != requests:
            raise RuntimeError(f"Only {whole} of {requests} replies were stored whole.")
    ideal = CONCURRENCY / delay_s
    return {
        "concurrency": CONCURRENCY,
        "delay_s": delay_s,
        "requests": requests,
        "ideal_per_s": round(ideal, 1),
        "measured_per_s": round(requests / wall, 1),
        "share_of_ideal": round(requests / wall / ideal, 3),
        "cpu_ms_per_request": round(1000 * cpu / requests, 2),
    }


def _reading() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        for name, key in ((SAMPLES_FILE, "id"), (READINGS_FILE, "sample")):
            rows = [json.loads(line) for line in (JUDGED_RUN / name).read_bytes().splitlines()]
            lines = (json.dumps(rows[n % len(rows)] | {key: f"s{n}"}) for n in range(STORED_SAMPLES))
            Path(folder, name).write_text("\n".join(lines) + "\n")
        run = RunFolder(Path(folder))
        return {
            "samples": STORED_SAMPLES,
            "samples_cpu_s": _cpu_s(run.samples),
            "samples_again_cpu_s": _cpu_s(run.samples),
            "readings_cpu_s": _cpu_s(run.readings),
            "readings_again_cpu_s": _cpu_s(run.readings),
        }


def _cpu_s(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return round(time.process_time() - start, 3)


@contextmanager
def light_server(delay_s: float) -> Iterator[str]:
    with subprocess.Popen(
        [sys.executable, __file__, "serve", str(delay_s)], stdout=subprocess.PIPE
    ) as server:
        try:
            assert server.stdout is not None
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def _stream() -> bytes:
    noise = np.random.default_rng(0).integers(-8000, 8000, max(CHUNK_SAMPLES), dtype=np.int16)
    clips = [base64.b64encode(wav_bytes(noise[:length], RATE)).decode() for length in CHUNK_SAMPLES]
    events = [
        json.dumps({"modality": modality, "choices": [{"delta": {"content": content}}]})
        for modality, content in [("text", "London"), *(("audio", clip) for clip in clips)]
    ]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode()


async def _serve(delay_s: float) -> None:
    reply = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n" + _stream()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        if head.startswith(b"post"):
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            await asyncio.sleep(delay_s)
            writer.write(reply)
        else:
            writer.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=4 * CONCURRENCY)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    if sys.argv[1:2] == ["serve"]:
        asyncio.run(_serve(float(sys.argv[2])))
    else:
        print(json.dumps(measure(), indent=2))
