"""More `--repeats` into the same `--out`."""

import json
import re
import shlex
from functools import partial
from pathlib import Path

import pytest
from heard_runs import script_judge
from scripted_talker import GOOD, play

import evalkit
from evalkit.endpoints.loading import function_of
from evalkit.store.run_folder import RunFolder

RUN = ("run", "suite.yaml", "--endpoint", GOOD)


@pytest.fixture(autouse=True)
def suite(command, monkeypatch):
    script_judge(monkeypatch, lambda sample: ["Monday"] if sample.seed % 3 == 0 else None)
    Path("suite.yaml").write_text("cases:\n- read: window\n- read: London")


def held(path):
    return [
        (one.id, one.seed, one.order, one.burst, one.audio_sha256) for one in RunFolder.open(path).samples()
    ]


@pytest.mark.parametrize("flags", [[], ["--bursts", "--concurrency", 2]])
def test_an_extended_run_equals_one_of_that_size_and_its_gate_says_so(command, flags):
    run = (*RUN, "--seed", 1, "--max-garbled", 0.9, "--json", *flags)
    command(*run, "--repeats", 2, "--out", "grown")
    first = RunFolder.open("grown").samples()
    grown, whole = (json.loads(command(*run, "--repeats", 5, "--out", out)[1]) for out in ("grown", "whole"))
    assert held("grown") == held("whole") and RunFolder.open("grown").samples()[:4] == first
    assert all(grown[key] == whole[key] for key in ("garbled", "wrong", "completeness"))
    assert grown["gates"][0]["status"] == whole["gates"][0]["status"]
    assert len(grown["gates"][0]["reasons"]) == len(whole["gates"][0]["reasons"]) + 1


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ([], ["--repeats", 2]),
        ([], ["--repeats", 6, "--seed", 2]),
        (["--shard", "1/2"], ["--repeats", 6]),
        (["--bursts", "--concurrency", 2], ["--repeats", 6]),
    ],
)
def test_a_refused_extension_leaves_the_run_as_it_was(command, first, then):
    run = (*RUN, "--seed", 1, "--repeats", 3, "--out", "run", "--no-judge", *first)
    assert command(*run)[0] == 0
    before = RunFolder.open("run").meta, held("run")
    assert command(*run, *then)[0] == 2
    assert (RunFolder.open("run").meta, held("run")) == before


def test_a_sweep_is_extended(command):
    sweep = ("sweep", "suite.yaml", "--endpoint", GOOD, "--endpoint", "python:scripted_talker:scripted")
    play({"window": "c", "London": "c"})
    for repeats, out in ((1, "grown"), (3, "grown"), (3, "whole")):
        assert command(*sweep, "--seed", 1, "--repeats", repeats, "--out", out)[0] == 0
    grown, whole = (
        [held(path.parent) for path in sorted(Path(out).glob("*/run.json"))] for out in ("grown", "whole")
    )
    assert grown == whole and list(map(len, grown)) == [6, 6]


def test_compare_names_the_command_that_extends(command):
    for seed in (1, 2):
        command(*RUN, "--seed", seed, "--repeats", 3, "--out", f"run{seed}")
    compared = json.loads(command("compare", "run1", "run2", "--json")[1])
    words = shlex.split(compared["notes"][-1].partition("evalkit ")[2])
    assert command(*words, "--no-judge")[0] == 0
    assert len(held("run2")) >= compared["pairs"][0]["samples_needed"]


@pytest.mark.parametrize("kind", ["nested", "lambda", "script", "partial"])
def test_compare_names_the_call_that_extends_a_run_of_a_local_function(command, kind):
    good = function_of(GOOD)

    def speak(text, seed):
        return good(text, seed)

    if kind == "script":
        speak.__module__, speak.__qualname__ = "__main__", "speak"
    talker = {"lambda": lambda text, seed: good(text, seed), "partial": partial(good)}.get(kind, speak)
    for seed in (1, 2):
        evalkit.run("suite.yaml", talker, seed=seed, repeats=3, out=f"run{seed}")
    compared = json.loads(command("compare", "run1", "run2", "--json")[1])
    advice = compared["notes"][-1]
    assert ("--endpoint" in advice) == (kind == "partial")
    out, repeats = re.search(r"out='(.+)', repeats=(\d+)", advice).groups()
    evalkit.run("suite.yaml", talker, seed=2, out=out, repeats=int(repeats))
    assert len(held("run2")) >= compared["pairs"][0]["samples_needed"]


def test_a_comparison_whose_gate_is_decided_asks_for_no_more_samples(command):
    for seed in (1, 2):
        command(*RUN, "--seed", seed, "--repeats", 10, "--out", f"run{seed}")
    for limit, status in ((0.01, 3), (0.95, 0)):
        ended, out, _ = command("compare", "run1", "run2", "--max-increase", limit, "--json")
        assert (ended, "--repeats" in " ".join(json.loads(out)["notes"])) == (status, status == 3)
