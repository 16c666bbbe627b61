"""Every command that gives a result prints it in each form, and opens each with the same conclusion."""

import json
import re
from pathlib import Path

import pytest
from gfm import Rendered
from heard_runs import script_judge
from scripted_talker import GOOD, good
from typer.main import get_command

from evalkit.cli import COMMANDS, build_app

WITHOUT_A_RESULT = {"export", "serve"}
SEND = f"london --endpoint {GOOD} --seed 1 --repeats 6"
RUN = f"run {SEND} --out run"
NIGHT = "nightly nightly.yaml"
SHARDS = [f"run {SEND} --no-judge --shard {number}/2 --out shard{number}" for number in (1, 2)]
LINES = [
    *([line] for line in (f"run {SEND}", f"run {SEND} --no-judge", NIGHT, f"{NIGHT} --no-judge")),
    *([f"sweep {SEND} --endpoint python:test_result_forms:other {flag}"] for flag in ("", "--no-judge")),
    *(
        [RUN, line]
        for line in ("judge run", "report run", "words run", "retry run", "diff run run", "parity run run")
    ),
    *([NIGHT, f"{name} nightly.yaml"] for name in ("history", "baseline")),
    [NIGHT, "baseline nightly.yaml --pin-last 1"],
    [*SHARDS, "merge shard1 shard2"],
    ["pronounce London Xarelto"],
    [f"hunt london --endpoint {GOOD} --seed 1"],
    ["compare 9/30 6/30"],
    [f"compare london --endpoint {GOOD} --endpoint {GOOD} --seed 1 --max-increase 0.5"],
    ["bisect london other silent --endpoint python:test_result_forms:{build} --seed 1"],
    ["plan --gate 29/40"],
    [f"determinism --endpoint {GOOD} --processes 0"],
]
NEED_MODELS = {"demo", "measure", "calibrate", "doctor"}


def other(text, seed):
    print("A talker's own output must not reach stdout.")
    return good(text, seed)


def letters(text):
    """Drop the digits too, since each run of a command names a new folder."""
    return re.sub(r"reports/\S+|history/\S+|[^A-Za-z]", "", text)


def silent(text, seed):
    return None


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_with_a_result_offers_every_form(command, name):
    status = command(name, "--details", "--json", "--markdown", "--help")[0]
    assert status == (2 if name in WITHOUT_A_RESULT else 0)
    assert name in WITHOUT_A_RESULT | NEED_MODELS | {lines[-1].split()[0] for lines in LINES}


def test_help_names_each_value_and_no_python_type(command):
    assert not re.search(r"<[\w\[\] ]+>", command("judge", "--help")[1])
    every = get_command(build_app()).commands.values()
    valued = [one for each in every for one in each.params if not getattr(one, "is_flag", False)]
    assert valued and [one.opts for one in valued if not one.metavar] == []


@pytest.mark.parametrize("lines", LINES, ids=lambda lines: lines[-1].replace(SEND, "").replace(GOOD, ""))
def test_each_form_holds_the_result_alone_and_ends_alike(command, monkeypatch, lines):
    script_judge(monkeypatch, lambda sample: ["Monday"] if sample.order % 3 == 0 else None)
    monkeypatch.syspath_prepend(Path(__file__).parent)
    Path("nightly.yaml").write_text(f"suite: london\nendpoint: {GOOD}\nsamples: 6\nhistory: history\n")
    *preparation, line = (line.split() for line in lines)
    for earlier in preparation:
        command(*earlier)
    forms = ([], ["--details"], ["--json"], ["--markdown"])
    statuses, (screen, whole, data, markdown), errors = zip(
        *(command(*line, *form) for form in forms), strict=True
    )
    assert len(set(statuses)) == 1 and statuses[0] in (0, 1), errors
    conclusion = json.loads(data)["conclusion"]
    assert conclusion.endswith(".") and len(conclusion.split()) >= 3
    for text in (screen, whole, Rendered(markdown).text):
        assert letters(text).startswith(letters(conclusion))
    assert Rendered(markdown).fences[-1].startswith(f"evalkit {line[0]} ")
    assert "talker's own output" not in screen + markdown
