"""Determinism and replay against the real sandbox server, and Python functions in real fresh processes."""

# ruff: noqa: F811

import asyncio
import itertools
import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from defective_sandboxes import MIXED, SHORT, fresh, rendition  # noqa: F401
from scripted_server import failure, london

from evalkit import determinism, replay
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.judge.importing import import_files

ASK = {"suite": SHORT, "seed": 1, "progress": False}
VOCODER = """
import os
import numpy as np

print("loading")
signal = np.random.default_rng(0).normal(0, 0.1, 8000)

def by_process():
    print("decoding")
    return signal + np.random.default_rng(os.getpid()).normal(0, 0.001, 8000)
"""


def run_on(endpoint, name, suite=SHORT, **options):
    return collect(suite, CollectOptions(endpoint, **{"seed": 1, "progress": False} | options), Path(name))


def answers(found):
    return found.fixed_by, found.diagnoses, found.repeatable, found.retry_rerolls, found.new_seed_rerolls


def noise(seed):
    return np.random.default_rng(seed).normal(0, 0.1, 8000)


@pytest.mark.parametrize(
    ("defects", "expected"),
    [
        ([], ("seed", (), True, False, True)),
        (["seeds-ignored"], ("input", ("seeds ignored",), True, False, False)),
        (["run-noise"], ("seed", ("run-to-run noise",), False, False, True)),
        (
            ["seeds-ignored", "run-noise"],
            ("input", ("seeds ignored", "run-to-run noise"), False, False, False),
        ),
        (["order-fixed"], ("order or nothing", ("audio not fixed by the seed",), False, True, True)),
    ],
)
def test_one_server_is_diagnosed_by_name(fresh, defects, expected):
    async def cell():
        return determinism(fresh(*defects), **ASK)

    found = asyncio.run(cell())
    assert answers(found) == expected
    assert len(RunFolder.open(found.runs[0]).samples()) == 6
    assert answers(determinism(found.runs[0])) == expected


@pytest.mark.parametrize(
    ("defects", "fixed_by", "diagnoses"),
    [
        ([], "seed", ()),
        (["order-fixed"], "order", ("audio fixed by request order",)),
        (["order-fixed", "run-noise"], "order", ("audio fixed by request order", "run-to-run noise")),
        (["unseeded"], "nothing", ("audio fixed by nothing",)),
    ],
)
def test_a_restart_tells_order_from_nothing(fresh, defects, fixed_by, diagnoses):
    found = determinism(run_on(fresh(*defects), "before").path, fresh(*defects), progress=False)
    assert (found.fixed_by, found.diagnoses) == (fixed_by, diagnoses)
    assert "evalkit judge before" in " ".join(found.notes)


def test_stored_runs_claim_no_more_than_they_show(fresh):
    def two(name, **options):
        return [run_on(fresh("order-fixed"), f"{name}-{side}", **options).path for side in "ab"]

    seeded, deployed = two("seeded"), two("deployed", as_deployed=True, seed=None)
    assert answers(determinism(*seeded)) == ("seed or order", (), True, None, True)
    assert determinism(*deployed).fixed_by == "order"
    for sources, message in [
        (seeded[:1], "one request twice"),
        (seeded[:1] * 2, "Both runs"),
        ([seeded[0], deployed[0]], "At position 0"),
        ([seeded[0], run_on(fresh(), "ethan", voice="ethan").path], "differ in speaker"),
    ]:
        with pytest.raises(InputError, match=message):
            determinism(*sources)


def test_runs_that_part_midway_are_not_called_random(tmp_path):
    def talker(stray_request_at):
        calls = itertools.count()
        return lambda text: (noise((call := next(calls)) + (call >= stray_request_at)), 24_000)

    found = determinism(run_on(talker(9), tmp_path / "a").path, run_on(talker(2), tmp_path / "b").path)
    assert (found.fixed_by, found.restart.leading) == ("order or nothing", 2)


def test_greedy_decoding_is_not_blamed_for_ignoring_seeds(fresh):
    assert answers(determinism(fresh(), talker_temperature=0, **ASK)) == ("input", (), True, False, False)


def test_judged_runs_list_the_failing_indices_that_they_share(small_judge, voice, tmp_path):
    speech = voice.speak("Please close the door.", 1)

    def judged(name, plays):
        script = iter(plays)

        def talker(text):
            return {".": lambda: speech, "x": lambda: None, "e": lambda: 1 / 0}[next(script)]()

        suite = Suite("door", (Case("door", "Please close the door."),), len(plays))
        return small_judge.judge(run_on(talker, tmp_path / name, suite)).path

    found = determinism(judged("before", ".x.x.xx."), judged("after", ".x..xxe."))
    failures = found.failures
    assert (failures.before, failures.after, failures.shared) == ((1, 3, 5), (1, 4, 5), (1, 5))
    assert failures.by_chance == pytest.approx(3 * 3 / 7)
    assert "Shared    1, 5 " in repr(found)


def test_a_replay_matches_on_a_fresh_order_fixed_server_alone(fresh):
    run = run_on(fresh("order-fixed"), "run", MIXED, repeats=2, voice="ethan", stream=False)
    url = fresh("order-fixed")
    first, second = (replay(run.path, "long-001", url, progress=False) for _ in range(2))
    assert (first.matched, first.requests, first.first_mismatch, first.notes) == (True, 3, None, ())
    assert first.replayed_sha256 == run.samples()[2].audio_sha256
    assert [s.request for s in RunFolder.open(first.run).samples()] == [s.request for s in run.samples()[:3]]
    assert (second.matched, second.first_mismatch, second.diff.kind) == (False, "long-000", "different takes")
    assert "not fresh" in second.notes[0]


def test_a_replay_never_retries(scripted, tmp_path):
    scripted.plays = [failure(500, "busy"), london(), london(), failure(500, "engine died")]
    run = run_on(scripted.url, tmp_path / "run", repeats=2)
    with pytest.raises(EndpointError, match="engine died"):
        replay(run.path, "short-001", scripted.url, out=tmp_path / "again", progress=False)
    assert len(scripted.bodies) == 5


def test_what_cannot_be_replayed_is_refused(scripted, tmp_path):
    scripted.plays = [london()]
    run = run_on(scripted.url, tmp_path / "run")
    imported = import_files([run.audio_path(run.samples()[0])], "London", tmp_path / "imported")
    for arguments, options, message in [
        ((run.path, "short-01", scripted.url), {}, "nearest ids"),
        ((run.path, "short-001", scripted.url), {"out": run.path}, "holds a run already"),
        ((run.path, "short-001", scripted.url), {"seed": 3}, "Drop `seed`"),
        ((run.path, "short-001", lambda text: None), {}, "that kind of endpoint"),
        ((imported.path, "short-000", scripted.url), {}, "imported audio"),
    ]:
        with pytest.raises(InputError, match=message):
            replay(*arguments, **options)
    assert len(scripted.bodies) == 3


def test_the_command_probes_compares_and_replays(fresh, command):
    status, out, _ = command(
        "determinism", "--endpoint", fresh("order-fixed"), "--repeats", 1, "--out", "run"
    )
    assert (status, "evalkit determinism run --endpoint URL" in " ".join(out.split())) == (1, True)
    document = json.loads(command("determinism", "run", "--endpoint", fresh("order-fixed"), "--json")[1])
    assert (document["fixed_by"], document["restart"]["identical"]) == ("order", 2)
    sample = RunFolder.open("run").samples()[-1].id
    status, out, _ = command(
        "determinism", "run", "--replay", sample, "--endpoint", fresh("order-fixed"), "--json"
    )
    assert (status, json.loads(out)["matched"]) == (0, True)
    assert command("determinism", "run", "--replay", sample)[0] == 2


@pytest.mark.process
def test_a_notebooks_function_with_a_shared_generator_is_fixed_by_order(tmp_path):
    generator = np.random.default_rng(0)
    found = determinism(lambda: generator.normal(0, 0.1, 8000), out=tmp_path, progress=False)
    assert (found.fixed_by, found.restart.identical) == ("order", 6)
    assert [path.name for path in found.runs] == ["here", "fresh-1", "fresh-2"]


def test_functions_within_one_process(tmp_path):
    def alone(function, name):
        return answers(determinism(function, processes=0, out=tmp_path / name, progress=False))

    assert alone(lambda: noise(0), "steady") == ("input", (), True, False, None)
    assert alone(lambda: noise(0) + noise(None) / 14, "noisy")[:3] == ("input", ("run-to-run noise",), False)
    assert alone(rendition, "seeded") == ("seed", (), True, False, True)
    assert alone(lambda text, seed: rendition(text, 0), "deaf")[1] == ("seeds ignored",)
    with pytest.raises(EndpointError, match="ZeroDivisionError"):
        alone(lambda: 1 / 0, "failing")


def test_a_function_that_cannot_travel_is_refused_before_it_is_called(tmp_path):
    lock = threading.Lock()
    with pytest.raises(InputError, match="processes=0"):
        determinism(lambda: lock.acquire(), out=tmp_path)
    assert not lock.locked()


@pytest.mark.process
def test_the_command_finds_what_only_a_fresh_process_shows_without_torch(tmp_path):
    (tmp_path / "vocoder.py").write_text(VOCODER)
    arguments = ["determinism", "--endpoint", "python:vocoder.py:by_process", "--processes", "1", "--json"]
    ended = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "evalkit", *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    document = json.loads(ended.stdout)
    assert (document["repeatable"], document["diagnoses"]) == (False, ["run-to-run noise"])
    assert (document["repeats"]["identical"], document["restart"]["same_take"]) == (10, 6)
    assert " torch\n" not in ended.stderr
