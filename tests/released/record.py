"""Records the public surface of whichever evalkit is on the path, by using it. No model is loaded.

A release's record is made once, from a checkout of that release, and never regenerated:

    PYTHONPATH=RELEASE:RELEASE/tests python tests/released/record.py tests/released/VERSION.json
"""

import csv
import hashlib
import inspect
import io
import json
import os
import shutil
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import get_type_hints

import pandas
import pytest
import typer
from judged_runs import london, run_of
from scripted_server import DONE, Play, ScriptedServer, audio_event, text_event, tone, wav

import evalkit
from evalkit import cli
from evalkit.pytest_plugin import Speech
from evalkit.workflows.collect import CollectOptions

STORED = Path(__file__).resolve().parents[1] / "stored" / "format-1" / "run"
MODULE_NAMES = (
    *(f"evalkit.errors:{kind}Error" for kind in ("Evalkit", "Input", "Endpoint", "Model")),
    "evalkit.sandbox.server:Sandbox",
    "evalkit.sandbox.server:SandboxOptions",
    "evalkit.workflows.collect:CollectOptions",
    "evalkit.workflows.collect:collect",
)
JSON_COMMANDS = {
    "run": "run london --endpoint URL --repeats 2 --max-wrong 0.5",
    "run --no-judge": "run london --endpoint URL --repeats 2 --no-judge",
    "judge": "judge stored --max-garbled 0.1",
    "retry": "retry stored",
    "retry --rate": "retry --rate 0.2",
    "compare": "compare stored labelled",
    "compare counts": "compare 9/30 6/30 1/30",
    "plan": "plan --accept 0.2 --reject 0.6 --sequential",
    "sweep": "sweep london --endpoint URL --repeats 2 --voice a --voice b",
    "sweep --no-judge": "sweep london --endpoint URL --repeats 2 --voice a --voice b --no-judge",
    "nightly": "nightly nightly.yaml",
    "baseline": "baseline nightly.yaml --pin-last 1",
    "nightly with a baseline": "nightly nightly.yaml",
    "nightly --no-judge": "nightly nightly.yaml --no-judge",
    "history": "history nightly.yaml",
    "calibrate": "calibrate labelled",
    "measure": "measure labelled",
    "diff": "diff stored/audio/london-000.wav stored/audio/london-001.wav",
    "diff runs": "diff stored stored",
    "parity": "parity london --endpoint URL --repeats 2",
    "determinism": "determinism london --endpoint URL --repeats 2 --out probe",
    "determinism runs": "determinism stored restarted",
    "determinism --replay": "determinism probe --replay london-000 --endpoint URL",
    "doctor": "doctor --forced-model . --ci-model . --phoneme-model . --endpoint URL",
}
"""`demo` needs a voice, and prints what `run` does. `baseline` has no JSON, and prepares the next night."""
KEYWORDS = {
    **{field.name: field.default for field in fields(CollectOptions)[1:]},
    **dict.fromkeys(("forced_model", "ci_model", "phoneme_model", "threshold")),
    **dict.fromkeys(("audio_column", "text_column", "id_column", "audio_dir")),
    **{"tags": {}, "extra_body": {}, "timeout": 120.0, "wait": 0.0},
    **{"engine": "transformers", "ci_english": False, "cache": True},
}
"""What to try on a function that takes further keywords."""


def record():
    """Each part of the surface, as a list of facts that later releases must keep true."""
    with TemporaryDirectory() as folder, chdir(folder), ScriptedServer() as server:
        os.environ.update(HF_HUB_OFFLINE="1", EVALKIT_CACHE_DIR=f"{folder}/cache")
        server.plays = [Play([text_event("London"), audio_event(wav(tone(0.5))), DONE])]
        _prepare(server.url)
        parts = (_commands(), _outputs(server.url), _python(server.url), _pytest(), _nightly())
        return {name: list(dict.fromkeys(facts)) for part in parts for name, facts in part}


def _prepare(url):
    for name in ("stored", "restarted", "labelled"):
        shutil.copytree(STORED, name)
    for file, key in (("samples.jsonl", "id"), ("readings.jsonl", "sample")):
        good, bad = map(json.loads, (STORED / file).read_text().splitlines())
        rows = [(bad if number % 2 else good) | {key: f"clip-{number}"} for number in range(40)]
        for number, row in enumerate(rows if key == "id" else ()):
            label = "garbled" if number % 2 else "correct"
            clip, name = (STORED / row["audio"]).read_bytes()[:-2] + bytes([number, 0]), f"audio/{number}.wav"
            Path("labelled", name).write_bytes(clip)
            row.update(audio=name, audio_sha256=hashlib.sha256(clip).hexdigest())
            row.update(order=number, seed=number, extra={"label": label})
        Path("labelled", file).write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("nightly.yaml").write_text(f"suite: london\nsamples: 30\nwait: 0\ncanary_seed: 1\nendpoint: {url}")

    def judge(_, run):
        """The stored readings where there are some, and else verdicts made by hand."""
        if run.panels():
            return evalkit.load(run.path)._run
        return replace(run_of(london()), path=str(run.path))

    judging = import_module("evalkit.workflows.judge")
    (judging if hasattr(judging, "Judge") else import_module(f"{judging.__name__}.job")).Judge.judge = judge


def _commands():
    for name, command in typer.main.get_command(cli.build_app()).commands.items():
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        facts = [f"argument {n} nargs={one.nargs} required={one.required}" for n, one in enumerate(arguments)]
        for one in command.params:
            if one not in arguments and not one.hidden:
                kind = "switch" if one.is_flag else "repeatable" if one.multiple else "value"
                default = "required" if one.required else f"= {one.default!r}"
                facts += [f"{flag} {kind} {default}" for flag in one.opts]
        yield f"evalkit {name}", facts


def _printed(line):
    sys.argv = ["evalkit", *line.split()]
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        cli.main()
    return printed.getvalue()


def _outputs(url):
    for name, line in JSON_COMMANDS.items():
        if name == "baseline":
            _printed(line)
        else:
            yield f"JSON of {name}", _keys(json.loads(_printed(f"{line.replace('URL', url)} --json")))
    for form in ("jsonl", "nemo"):
        rows = _printed(f"export stored --format {form}").splitlines()
        yield f"columns of {form}", _keys([json.loads(row) for row in rows])
    yield "columns of csv", next(csv.reader(io.StringIO(_printed("export stored --format csv"))))
    _printed("export stored --out rows.parquet")
    yield "columns of parquet", pandas.read_parquet("rows.parquet").columns
    for frame in ("samples", "readings", "phonemes", "to_pandas"):
        yield f"columns of {frame}()", getattr(evalkit.load("stored"), frame)().columns


def _keys(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _keys(item, f"{path}.{key}")


def _python(url):
    yield "names", evalkit.__all__
    yield "Verdict", (f"{verdict.name} = {verdict.value}" for verdict in evalkit.Verdict)
    for name in evalkit.__all__:
        if inspect.isfunction(function := getattr(evalkit, name)):
            yield f"evalkit.{name}", _parameters(function)
    for name in MODULE_NAMES:
        found = resolve_name(name)
        yield name, [f"status {found.exit_status}"] if hasattr(found, "exit_status") else _parameters(found)
    clip = "stored/audio/london-000.wav"
    results = {
        "load": evalkit.load("stored"),
        "compare": evalkit.compare("stored", "labelled"),
        "diff of clips": evalkit.diff(clip, clip),
        "diff of runs": evalkit.diff("stored", "stored"),
        "parity": evalkit.parity(url, suite="london", repeats=2),
        "determinism": evalkit.determinism("probe", url),
        "replay": evalkit.replay("probe", "london-000", url),
        "serve": get_type_hints(evalkit.serve)["return"],
        "assert_rate": get_type_hints(Speech.assert_rate)["return"],
    }
    for name, result in results.items():
        yield f"result of {name}", _members(result)
    # Each of these calls is refused after its options are read.
    yield "keywords of collect", _accepted(evalkit.collect, "absent", url)
    yield "keywords of run", _accepted(evalkit.run, "absent", url)
    yield "keywords of judge", _accepted(evalkit.judge, "absent")
    yield "keywords of parity", _accepted(evalkit.parity, url, side="a")
    yield "keywords of determinism", _accepted(evalkit.determinism, url, suite="london", out="probe")
    yield "keywords of replay", _accepted(evalkit.replay, "probe", "london-000", url, out="probe")


def _parameters(function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        if one.kind is not one.VAR_KEYWORD:
            is_plain = isinstance(one.default, str | int | float | None)
            default = "" if one.default is one.empty else f" = {one.default!r}" if is_plain else " = ..."
            yield f"{place} {one.name}{default} ({one.kind.description})"


def _members(thing, path="", depth=4):
    """Public attributes and methods, through the objects that they hold."""
    if isinstance(thing, list | tuple) and not hasattr(thing, "_fields"):
        for item in thing[:2]:
            yield from _members(item, f"{path}[]", depth)
    owner = thing if isinstance(thing, type) else type(thing)
    if not depth or not owner.__module__.startswith("evalkit") or isinstance(thing, Enum):
        return
    names = {*dir(thing), *(field.name for field in (fields(thing) if is_dataclass(thing) else ()))}
    for name in sorted(name for name in names if not name.startswith("_")):
        yield f"{path}.{name}"
        if inspect.isfunction(method := inspect.getattr_static(thing, name, None)):
            yield from (f"{path}.{name}: {fact}" for fact in list(_parameters(method))[1:])
        else:
            yield from _members(getattr(thing, name, None), f"{path}.{name}", depth - 1)


def _accepted(function, *arguments, **options):
    for name, value in KEYWORDS.items():
        try:
            function(*arguments, **options, **{name: value})
        except TypeError:
            continue
        except (evalkit.InputError, pytest.skip.Exception) as error:
            if "no setting" in str(error) or "as recorded" in str(error):
                continue
        yield name


def _pytest():
    found = {"Speech": _members(Speech)}

    class Probe:
        @pytest.fixture
        def probe(self, speech, speech_endpoint, pytestconfig):
            parser = pytestconfig._parser
            flags = [flag for option in parser.getgroup("speech").options for flag in option.names()]
            found["pytest flags"] = flags
            found["pytest ini keys"] = [
                f"{key} {kind} = {default!r}"
                for key, (_, kind, default) in parser._inidict.items()
                if key.startswith("speech_")
            ]
            found["keywords of assert_rate"] = list(_accepted(speech.assert_rate, "Hi", gate="1/2"))

    Path("test_probe.py").write_text("def test_probe(probe): pass")
    assert pytest.main(["-q", "test_probe.py"], plugins=[Probe()]) == 0
    return found.items()


def _nightly():
    Path("unknown.yaml").write_text("zzzzzzzz: 1")
    with redirect_stderr(io.StringIO()) as refusal:
        _printed("nightly unknown.yaml")
    yield "nightly config keys", refusal.getvalue().split("The keys are ")[1].rstrip(".\n").split(", ")


if __name__ == "__main__":
    out = Path(sys.argv[1])
    lines = [f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in record().items()]
    out.write_text("{\n" + ",\n".join(lines) + "\n}\n")
