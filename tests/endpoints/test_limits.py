"""Servers that stall, trickle, break off or never stop. What was saved before them stays."""

import gzip
import threading
import time
from email.utils import formatdate

import pytest
from scripted_server import (
    DONE,
    Play,
    audio_event,
    chunked,
    claiming,
    event,
    failure,
    london,
    text_event,
    tone,
    wav,
)

from evalkit.endpoints import http_talker, replies
from evalkit.endpoints.server import ServerTalker
from evalkit.errors import InputError
from evalkit.workflows.collect import CollectOptions, collect

CLIP = wav(tone(0.1))
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def gather(scripted, tmp_path):
    def gather(*plays, repeats=1, retries=0, **options):
        scripted.plays = list(plays)
        options = CollectOptions(scripted.url, repeats=repeats, retries=retries, progress=False, **options)
        return collect("london", options, tmp_path)

    return gather


@pytest.fixture
def stall():
    """A step that lasts as long as the test."""
    over = threading.Event()
    yield lambda: over.wait(60)
    over.set()


FAULTS = {
    "stalled": (Play([]), "no reply within the limit"),
    "stalled after audio": (Play([audio_event(CLIP)]), "still arriving"),
    "stalled in an error": (Play([b"{"], 503), "HTTP 503"),
    "cut": (chunked([audio_event(CLIP)], "text/event-stream", cut=True), "the connection failed"),
    "error in mid-stream": (Play([audio_event(CLIP), event({"error": {"message": "died"}}), DONE]), "died"),
    "429": (failure(429, "busy", **{"Retry-After": "1"}), "HTTP 429: busy"),
    "bad base64": (Play([audio_event(CLIP).replace(b"UklGR", b"Uk*GR"), DONE]), "not valid base64"),
    "endless text": (Play([text_event("x" * 60_000)] * 2), "limit of 100,000 characters"),
    "deep JSON": (Play([b"data: " + b"[" * 100_000 + b"\n"]), "another shape"),
    "a claim of a terabyte": (Play([], headers={"Content-Length": str(2**40)}), "limit of 256 MiB"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_costs_its_own_sample_and_no_other(gather, stall, name):
    play, message = FAULTS[name]
    if name.startswith("stalled"):
        play = Play([*play.steps, stall], play.status)
    run = gather(london(), play, london(), repeats=3, timeout=1)
    before, faulty, after = run.samples()
    assert message in (faulty.error or faulty.talker_fault)
    assert [run.audio_path(sample).read_bytes() for sample in (before, after)] == [CLIP, CLIP]


def test_the_time_limit_is_for_the_whole_stream_and_not_each_read(gather):
    # Each pause is within the limit, and the stream would end well after the second.
    [sample] = gather(london(0.6, b": ping\n\n", 0.9), timeout=1).samples()
    assert (sample.error, sample.audio) == ("no reply within the limit of 1 s", None)


@pytest.mark.parametrize(
    "play",
    [
        Play([b"data: ", *[b"x" * 2**16] * 40]),
        Play([b" " * 2**21], headers=JSON),
        Play([gzip.compress(b" " * 2**21)], headers=JSON | {"Content-Encoding": "gzip"}),
    ],
)
def test_a_reply_is_dropped_at_its_limit_and_not_asked_for_again(gather, monkeypatch, play):
    monkeypatch.setattr(http_talker, "MAX_REPLY_BYTES", 2**20)
    [sample] = gather(play, retries=2).samples()
    assert (sample.error, len(sample.attempts)) == ("the reply is over the limit of 1 MiB", 1)


@pytest.mark.parametrize(("seconds", "is_cut"), [(1.5, False), (4, True)])
def test_the_limit_on_audio_is_in_seconds_at_its_own_rate(gather, monkeypatch, seconds, is_cut):
    monkeypatch.setattr(replies, "MAX_AUDIO_S", 2)
    play = chunked([claiming(0xFFFFFFFF, wav(tone(2 * seconds), 48_000))])
    [sample] = gather(play, protocol="vllm-omni-speech").samples()
    assert sample.talker_fault == (replies.RUNAWAY if is_cut else None)
    assert sample.audio is not None


@pytest.mark.parametrize(
    ("retry_after", "least", "most"),
    [("45", 45, 45), ("2.5", 2.5, 2.5), (100, 60, 100), ("86400", 120, 120), ("soon", 0.5, 0.5)],
)
def test_retry_after_is_heeded_as_seconds_or_a_date(gather, monkeypatch, retry_after, least, most):
    if isinstance(retry_after, int):
        retry_after = formatdate(time.time() + retry_after, usegmt=True)
    pauses = []
    monkeypatch.setattr(ServerTalker, "_pause", pauses.append)
    [sample] = gather(failure(429, "busy", **{"Retry-After": retry_after}), london(), retries=1).samples()
    assert [attempt.status for attempt in sample.attempts] == [429, 200]
    assert least <= pauses[0] <= most


def test_a_run_past_the_limit_is_refused_before_it_is_planned(gather, scripted):
    with pytest.raises(InputError, match="limit is 1,000,000"):
        gather(london(), repeats=10**12)
    assert scripted.bodies == []
