"""Runs that stop, and what a later call does with their folder."""

import json
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest
from scripted_server import DONE, Play, audio_event, event, failure, london, tone, wav, whole

from evalkit.errors import EndpointError
from evalkit.records import Case
from evalkit.store.meta import RunMeta, differences
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr("evalkit.endpoints.server.FIRST_BACKOFF_S", 0.01)
    monkeypatch.setattr("evalkit.endpoints.server.HEALTH_POLL_S", 0.01)


def gather(url, out, repeats=4, **options):
    return collect("london", CollectOptions(url, repeats=repeats, progress=False, **options), out)


def test_the_result_tells_what_was_sent_from_what_was_there(scripted, tmp_path):
    fresh = gather(scripted.url, tmp_path / "fresh")
    assert (fresh.sent, fresh.kept, fresh.kept_at, fresh.note) == (4, 0, None, None)

    out = tmp_path / "resumed"
    scripted.plays = [london(), failure(401, "expired"), london()]
    with pytest.raises(EndpointError):
        gather(scripted.url, out)
    row = json.loads((out / "samples.jsonl").read_text())
    row["attempts"][0]["started_at"] = "2020-02-03T04:05:06.789+00:00"
    (out / "samples.jsonl").write_text(json.dumps(row) + "\n")
    resumed = gather(scripted.url, out)
    assert (resumed.sent, resumed.kept, resumed.kept_at) == (3, 1, "2020-02-03T04:05:06+00:00")
    assert (
        resumed.note == f"Sent 3 samples: {out} already held 1 sample, collected up to 2020-02-03 04:05 UTC."
    )

    finished = gather(scripted.url, out)
    assert (finished.sent, finished.kept) == (0, 4)
    assert finished.note.startswith("Nothing was sent")
    assert finished.kept_at > resumed.kept_at


def go_down(server, after, health_checks=None):
    """Answer `after` requests, then drop every one, until /health has been asked `health_checks` times."""
    asked = []

    def count():
        asked.append(True)
        if len(asked) == health_checks:
            come_back(server)

    def crash():
        server.pages["/health"] = Play([count], 503)

    server.plays = [*[london()] * after, Play([crash])]


def come_back(server):
    server.plays = [london()]
    server.pages["/health"] = whole({"status": "healthy"})


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_server_that_goes_down_stops_the_run_and_leaves_no_error(scripted, tmp_path, concurrency):
    go_down(scripted, after=6)
    with pytest.raises(EndpointError, match=r"went down.*--wait.*6 samples are kept") as raised:
        gather(scripted.url, tmp_path, repeats=30, concurrency=concurrency)
    assert raised.value.exit_status == 3
    come_back(scripted)
    run = gather(scripted.url, tmp_path, repeats=30, concurrency=concurrency)
    assert (run.sent, [sample.error for sample in run.samples()]) == (24, [None] * 30)


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_restart_is_waited_for(scripted, tmp_path, concurrency):
    go_down(scripted, after=6, health_checks=40)
    samples = gather(scripted.url, tmp_path, repeats=30, concurrency=concurrency, wait=60).samples()
    assert [sample.error for sample in samples] == [None] * 30
    assert max(len(sample.attempts) for sample in samples) > 3


def test_a_request_that_fails_as_the_server_comes_back_is_sent_again(scripted, tmp_path):
    back = threading.Event()

    def restart():
        if len(checks) == 2:
            come_back(scripted)
            scripted.plays = [london(back.set)]
        checks.append(True)

    checks = []
    crash = Play([lambda: scripted.pages.update({"/health": Play([restart], 503)})])
    scripted.plays = [Play([lambda: back.wait(30)]), crash]
    run = gather(scripted.url, tmp_path, repeats=2, concurrency=2, retries=0, wait=60)
    assert [(sample.error, len(sample.attempts)) for sample in run.samples()] == [(None, 2)] * 2


def test_a_request_that_brings_the_server_down_each_time_becomes_an_error(scripted, tmp_path):
    def crash():
        scripted.pages["/health"] = Play([lambda: scripted.pages.pop("/health", None)], 503)

    scripted.plays = [Play([crash])]
    [sample] = gather(scripted.url, tmp_path, repeats=1, retries=0, wait=60).samples()
    assert (sample.error, len(sample.attempts)) == ("the stream broke off before its end", 2)


def test_errors_are_sent_again_only_when_asked_and_nothing_is_lost(scripted, tmp_path):
    part = wav(tone(0.3))
    died = Play([audio_event(part), event({"error": {"message": "died"}}), DONE])
    scripted.plays = [london(), died, Play([DONE]), failure(500, "died"), london()]
    first = gather(scripted.url, tmp_path, retries=0).samples()
    assert gather(scripted.url, tmp_path).sent == 0

    run = gather(scripted.url, tmp_path, resend_errors=True)
    samples = run.samples()
    assert (run.sent, run.kept, scripted.bodies[4:]) == (2, 2, [first[1].request, first[3].request])
    assert [sample.error for sample in samples] == [None] * 4
    assert samples[::2] == first[::2], "the empty reply is the talker's, and stays"
    assert [attempt.status for attempt in samples[3].attempts] == [500, 200]
    assert run.audio_path(first[1]).read_bytes() == part
    assert run.audio_path(samples[1]).read_bytes() == wav(tone(0.1))
    assert gather(scripted.url, tmp_path, resend_errors=True).sent == 0


def test_one_changed_case_is_found_in_linear_time(monkeypatch):
    cases = tuple(Case(f"c{number}", "Say: one") for number in range(10_000))
    changed = (*cases[:-1], Case("c9999", "Say: two"))
    comparisons, equal = [], Case.__eq__
    monkeypatch.setattr(Case, "__eq__", lambda a, b: comparisons.append(None) or equal(a, b))
    found = differences(RunMeta(cases=cases), RunMeta(cases=tuple(map(replace, changed))))
    assert found == ["the cases differ (c9999)"]
    assert len(comparisons) <= 3 * len(cases)


TALKER = """
import asyncio, itertools, pathlib, time

calls = itertools.count(1)

def is_slow():
    pathlib.Path(f"call-{(number := next(calls))}").touch()
    return number > 2

def blocking(text, seed):
    time.sleep(600 * is_slow())
    return [0.1] * 800, 8000

async def awaiting(text, seed):
    await asyncio.sleep(600 * is_slow())
    return [0.1] * 800, 8000
"""


@pytest.mark.process
@pytest.mark.parametrize("state", ["stalled", "retrying", "blocking", "awaiting"])
def test_ctrl_c_waits_for_nothing_and_frees_the_folder(scripted, tmp_path, state):
    """Whatever is under way would last minutes, so a process that waited for it would outlast the limit."""
    over = threading.Event()
    slow = failure(503, "busy", **{"Retry-After": "120"}) if state == "retrying" else Play([over.wait])
    scripted.plays = [london(), london(), slow]
    (tmp_path / "talker.py").write_text(TALKER)
    endpoint = scripted.url if state in ("stalled", "retrying") else f"python:talker.py:{state}"
    command = f"-m evalkit run london --endpoint {endpoint} --concurrency 8 --no-judge --out run"
    process = subprocess.Popen(
        [sys.executable, *command.split()],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        # A shell that runs pytest in the background has it ignore the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while len(scripted.bodies) + len(list(tmp_path.glob("call-*"))) < 10 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    finally:
        process.kill()
        over.set()
    assert (process.returncode, b"Traceback" in errors) == (130, False)
    assert len(scripted.bodies) in (0, 10)
    run = RunFolder.open(tmp_path / "run")
    with run.sole_collector():
        assert [sample.error for sample in run.samples()] == [None, None]


def test_after_an_interrupt_in_python_no_thread_retries_or_writes(scripted, tmp_path):
    together, interrupted = threading.Barrier(4), threading.Event()
    before = set(threading.enumerate())

    def interrupt():
        if together.wait(30) == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        interrupted.wait(30)

    scripted.plays = [london(interrupt), london(interrupt), Play([interrupt])]
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            gather(scripted.url, tmp_path, repeats=30, concurrency=4)
    finally:
        signal.signal(signal.SIGINT, previous)
        interrupted.set()
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
    assert (len(scripted.bodies), RunFolder.open(tmp_path).samples()) == (4, [])
