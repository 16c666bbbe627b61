"""A Python function as the talker."""

import asyncio
import itertools
import json
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest
from scripted_server import tone, wav

from evalkit.audio.wav import Audio, read_audio
from evalkit.endpoints import replies
from evalkit.errors import InputError
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.request import sample_seed

TONE = tone(0.1)
FLOATS = TONE.astype(np.float32) / 32768
SEEDS = [sample_seed(1, "london", repeat) for repeat in range(2)]
MODULE = """
print("loading")

def speak(text):
    print("speaking")
    return [0.1] * 800, 8000
"""


@pytest.fixture
def gather(tmp_path):
    def gather(endpoint, **options):
        options = {"repeats": 2, "seed": 1, "progress": False} | options
        return collect("london", CollectOptions(endpoint, **options), tmp_path / "run")

    return gather


async def later(text, seed):
    await asyncio.sleep(0)
    return TONE, 24_000


@pytest.mark.parametrize(
    "returned",
    [
        (TONE, 24_000),
        (np.int64(24_000), FLOATS),
        [FLOATS.tolist(), 24_000],
        {"audio": FLOATS[None], "sampling_rate": 24_000},
        Audio(FLOATS, 24_000),
        wav(TONE),
        "a path",
    ],
    ids=lambda returned: type(returned).__name__,
)
def test_every_usual_form_of_audio_is_stored(gather, tmp_path, returned):
    (tmp_path / "clip.wav").write_bytes(wav(TONE))
    run = gather(lambda text, seed: tmp_path / "clip.wav" if isinstance(returned, str) else returned)
    audio = read_audio(run.audio_path(run.samples()[0]))
    assert (audio.rate, audio.samples.tolist()) == (24_000, FLOATS.tolist())


def test_a_tensor_with_a_gradient_is_stored(gather):
    import torch

    run = gather(
        lambda text, seed: (torch.full((1, 800), 0.5, dtype=torch.bfloat16, requires_grad=True), 8000)
    )
    assert read_audio(run.audio_path(run.samples()[0])).samples.tolist() == [0.5] * 800


def test_it_gets_the_answer_and_the_seed_in_the_callers_thread_and_a_resumed_run_asks_no_more(gather):
    calls = []

    def speak(text, seed):
        calls.append((text, seed, threading.current_thread()))
        return TONE, 24_000

    gather(speak)
    run = gather(speak)
    assert calls == [("London", seed, threading.current_thread()) for seed in SEEDS]
    assert [(s.text, s.seed, s.request) for s in run.samples()] == [
        ("London", seed, {"text": "London", "seed": seed}) for seed in SEEDS
    ]
    assert (run.meta.endpoint[:7], run.meta.endpoint[-6:], run.meta.settings["voice"]) == (
        "python:",
        ".speak",
        None,
    )


@pytest.mark.parametrize(
    ("function", "is_seeded"),
    [
        (lambda text, number: 1 / 0 if number not in SEEDS else None, True),
        (lambda text, voice="a", *, seed=None: 1 / 0 if seed not in SEEDS else None, True),
        (partial(lambda model, *given: 1 / 0 if given[1] not in SEEDS else None, "model"), True),
        (lambda text: None, False),
        (lambda text, voice="a": 1 / 0 if voice != "a" else None, False),
    ],
)
def test_a_seed_is_recorded_only_if_the_function_takes_one(gather, function, is_seeded):
    run = gather(function)
    assert (run.meta.seeded, run.meta.seed) == (is_seeded, 1 if is_seeded else None)
    assert [sample.seed for sample in run.samples()] == (SEEDS if is_seeded else [None, None])
    assert {(s.error, s.talker_fault) for s in run.samples()} == {(None, "the function gave no audio")}


def test_a_generators_chunks_are_seams_and_an_endless_one_is_cut(gather, monkeypatch):
    monkeypatch.setattr(replies, "MAX_AUDIO_S", 1)
    run = gather(lambda text, seed: itertools.repeat((TONE, 24_000), 2 if seed == SEEDS[0] else 10**9))
    short, endless = run.samples()
    assert (short.chunk_samples, short.talker_fault) == ((2400, 2400), None)
    assert (len(endless.chunk_samples), endless.talker_fault) == (10, replies.RUNAWAY)


def test_an_exception_is_one_samples_error(gather):
    def speak(text, seed):
        if seed == SEEDS[0]:
            raise RuntimeError("out of\nmemory")
        return TONE, 24_000

    errors = [sample.error for sample in gather(speak).samples()]
    assert errors == ["the function failed with RuntimeError: out of memory", None]


def test_a_coroutine_is_cancelled_at_the_limit(gather):
    [sample] = gather(lambda text, seed: asyncio.sleep(60), repeats=1, timeout=0.01).samples()
    assert sample.error == "the function failed with TimeoutError"


@pytest.mark.parametrize("concurrency", [1, 2])
@pytest.mark.parametrize("talker", ["server", "coroutine"])
def test_collecting_works_inside_a_running_event_loop(gather, scripted, talker, concurrency):
    async def cell():
        return gather(scripted.url if talker == "server" else later, concurrency=concurrency)

    run = asyncio.run(cell())
    assert [run.audio_path(sample).read_bytes() for sample in run.samples()] == [wav(TONE)] * 2


@pytest.mark.parametrize(
    ("endpoint", "options", "message"),
    [
        (lambda text, seed: FLOATS, {}, "with no sample rate"),
        (lambda text, seed: (FLOATS, 0), {}, "must be a positive"),
        (lambda: None, {}, r"A talker takes \(text, seed\)"),
        (later, {"voice": "ethan"}, "--voice does not apply"),
        (7, {}, "a URL or a function"),
        ("python:no_such_module:speak", {}, "No module named"),
        ("python:absent.py:speak", {}, "no file absent.py"),
        ("python:json:speak", {}, "has no attribute"),
        ("python:math:pi", {}, "Name a function"),
    ],
)
def test_a_function_that_cannot_be_used_is_refused(gather, monkeypatch, endpoint, options, message):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(InputError, match=message):
        gather(endpoint, **options)


@pytest.mark.process
def test_the_command_line_loads_a_file_and_keeps_its_prints_out_of_the_json(tmp_path):
    (tmp_path / "voices").mkdir()
    (tmp_path / "voices/mine.py").write_text(MODULE)
    command = (
        "-m evalkit run london --endpoint python:voices/mine.py:speak --repeats 2 --no-judge --json --out run"
    )
    result = subprocess.run([sys.executable, *command.split()], cwd=tmp_path, capture_output=True, text=True)
    expected = {"path": "run", "seed": None, "samples": 2, "errors": 0, "seeded": False}
    assert json.loads(result.stdout).items() >= expected.items()
    assert (result.stderr.count("loading"), result.stderr.count("speaking")) == (1, 2)
    assert "takes no seed" in result.stderr
    assert RunFolder.open(tmp_path / "run").meta.endpoint == "python:voices/mine.py:speak"
