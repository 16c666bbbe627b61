"""Check that what the manual of release 0.2.0 shows still works, from the outside and with no model."""

import inspect
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
import soundfile
import yaml
from scripted_server import DONE, Play, audio_event, text_event, tone, wav

import evalkit

HERE = Path(__file__).parent
MANUAL = yaml.safe_load((HERE / "manual-0.2.0.yaml").read_text())
CLIP = "run/audio/london-000.wav"


def options(*groups):
    return {name: value for group in groups for name, value in MANUAL["options"][group].items()}


def has(value, path):
    """Return whether JSON has the keys, or an object the attributes, of a path such as ["pairs", "low"]."""
    if not path:
        return True
    if isinstance(value, list | tuple):
        return bool(value) and all(has(item, path) for item in value)
    first, *rest = path
    if isinstance(value, dict):
        return first in value and has(value[first], rest)
    return hasattr(value, first) and has(getattr(value, first), rest)


def missing(names, value):
    return [name for name in names.split() if not has(value, name.split("."))]


@pytest.fixture
def url(scripted):
    scripted.plays = [Play([text_event("London"), audio_event(wav(tone(0.5))), DONE])]
    return scripted.url


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Work in a copy of the stored run and nightly history, with the other files that the commands read."""
    shutil.copytree(HERE.parent / "stored/format-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("labels.csv").write_text("id,label\nlondon-000,correct\nlondon-001,garbled\n")
    # The audio of these two lists cannot be read, so judging them needs no model.
    Path("damaged.wav").write_text("This is no audio.")
    Path("clips.csv").write_text("id,audio,text\na,damaged.wav,London\n")
    Path("meta.lst").write_text("damaged|London\n")
    samples, rate = soundfile.read(CLIP)
    soundfile.write("slipped.wav", np.insert(samples, len(samples) // 3, np.zeros(555)), rate)


@pytest.mark.parametrize("name", MANUAL["flags"])
def test_a_command_takes_its_flags(command, monkeypatch, name):
    """Help is printed only if every flag is known, and has a value exactly when it takes one."""
    monkeypatch.setenv("COLUMNS", "1000")
    status, printed, errors = command(name, *MANUAL["flags"][name].split(), "--help")
    assert status == 0, errors
    offered = {word.rstrip(".") for word in re.findall(r"[\w.-]+", printed)}
    assert set(MANUAL["choices"].get(name, "").split()) <= offered
    assert command(name, "--no-such-flag", "--help")[0] == 2


@pytest.mark.parametrize("line", MANUAL["json"])
def test_the_keys_of_a_commands_json(command, files, url, line):
    _, printed, errors = command(*line.replace("URL", url).split(), "--json")
    assert printed, errors
    assert missing(MANUAL["json"][line], json.loads(printed)) == []


def test_the_keys_of_a_summary(command, files):
    printed = command("judge", "clips.csv", "--panel", "small", "--max-garbled", 0.1, "--json")[1]
    assert missing(MANUAL["summary"], json.loads(printed)) == []


def test_the_exported_columns(command, files):
    shown = MANUAL["export"]
    readers = {"jsonl": lambda path: pandas.read_json(path, lines=True), "csv": pandas.read_csv}
    for form, read in (readers | {"parquet": pandas.read_parquet}).items():
        assert command("export", "run", "--format", form, "--out", f"rows.{form}")[0] == 0
        assert missing(shown["columns"], read(f"rows.{form}").to_dict()) == []
    first_row = json.loads(Path("rows.jsonl").read_text().splitlines()[0])
    assert missing(shown["words"], first_row["words"]) == []
    nemo = command("export", "run", "--format", "nemo")[1]
    assert missing(shown["nemo"], [json.loads(line) for line in nemo.splitlines()]) == []


@pytest.mark.parametrize("suite", MANUAL["suites"].split())
def test_a_built_in_suite_is_collected_into_a_run_folder(command, url, suite):
    arguments = ("--endpoint", url, "--repeats", 1, "--seed", 1, "--shard", "1/1", "--out", "new")
    assert command("run", suite, *arguments, "--no-judge")[0] == 0
    shown = MANUAL["run_folder"]
    samples = [json.loads(line) for line in Path("new/samples.jsonl").read_text().splitlines()]
    assert missing(shown["run.json"], json.loads(Path("new/run.json").read_text())) == []
    assert missing(shown["samples.jsonl"], samples) == []
    assert Path("new", samples[0]["audio"]).is_file()


def test_the_nightly_config_and_a_nights_reports(command, url, dead_url):
    config = options("nightly", "requests", "sending", "judging", "rates") | {"endpoint": url}
    Path("nightly.yaml").write_text(yaml.safe_dump({k: v for k, v in config.items() if v is not None}))
    status, _, errors = command("nightly", "nightly.yaml", "--no-judge")
    assert status == 0, errors
    status, printed, _ = command(
        "nightly", "nightly.yaml", "--endpoint", dead_url, "--reports", "out", "--json"
    )
    assert (status, json.loads(printed)["outcome"]) == (3, "infrastructure")
    written = {path.name for path in Path("out").iterdir()}
    assert {"nightly.md", "nightly.xml", "nightly.json", "trend.html"} <= written


def test_the_python_names():
    assert missing(MANUAL["python"]["names"], evalkit) == []
    assert set(MANUAL["python"]["verdicts"].split()) <= set(evalkit.Verdict)
    for error in (evalkit.InputError, evalkit.EndpointError, evalkit.ModelError):
        assert issubclass(error, evalkit.EvalkitError)


def test_the_keywords_of_collect_run_and_judge(files, url):
    collecting = options("requests", "sending", "run") | {
        "fixed_seed": None,
        "shard": None,
        "progress": False,
    }
    assert evalkit.collect("london", url, out="new", **collecting).samefile("new")
    # These two read their options first, and then stop at the input, before a model is needed.
    with pytest.raises(evalkit.InputError, match="no-such-suite"):
        evalkit.run("no-such-suite", url, out="other", **collecting, **options("judging", "rates"))
    with pytest.raises(evalkit.InputError, match="no-such-manifest"):
        evalkit.judge("no-such-manifest", out="other", **options("importing", "judging", "rates"))


def test_a_report(files):
    report = evalkit.load("run", panel=None, calibration=None, threshold=0.5, **options("rates"))
    assert missing(f"{MANUAL['summary']} gates_passed", report.summary) == []
    assert report.result("london-001").judgement.verdict == report.results[1].judgement.verdict == "wrong"
    frames = MANUAL["python"]["frames"] | {"to_pandas": MANUAL["export"]["columns"]}
    for frame, columns in frames.items():
        assert missing(columns, getattr(report, frame)().to_dict()) == []
    for kind in MANUAL["python"]["plots"].split():
        assert report.plot(kind).axes
    report.write_html("page.html")
    assert Path("page.html").is_file()
    assert evalkit.compare(report, report.path, on="wrong").p_value == 1
    assert [arm.name for arm in evalkit.compare({"old": "9/30", "new": "6/30"}).arms] == ["old", "new"]


def test_the_waveform_functions(files, url):
    samples, rate = soundfile.read(CLIP)
    for clip in (CLIP, Path(CLIP).read_bytes(), (samples, rate)):
        assert evalkit.diff(CLIP, clip, **options("limits")).to_dict()["kind"] == "identical"
    assert evalkit.diff(samples, samples, rate=rate).passed
    sending = options("requests", "run") | {"suite": "london", "max_errors": 0.05}
    parity = evalkit.parity(url, url, check=None, side=None, out="sides", **sending, **options("limits"))
    assert parity.outcome == parity.to_dict()["outcome"] == "clean"
    determinism = evalkit.determinism(url, processes=2, rate=24000, on="wrong", out="before", **sending)
    assert determinism.to_dict()["repeatable"]
    assert evalkit.replay("before", "london-000", url).to_dict()


def test_pytests_flags_and_ini_keys(pytester):
    shown = MANUAL["pytest"]
    printed = pytester.runpytest("--help").stdout.str()
    flags = re.findall(r"^  --speech-([\w-]+)", printed, re.MULTILINE)
    keys = [key.replace("_", "-") for key in re.findall(r"^  speech_(\w+) \(", printed, re.MULTILINE)]
    assert set(f"{shown['options']} {shown['flags_only']}".split()) <= set(flags)
    assert set(f"{shown['options']} {shown['ini_only']}".split()) <= set(keys)


def test_the_parameters_of_pytests_assertions(speech):
    for assertion, names in MANUAL["pytest"]["parameters"].items():
        assert missing(names, dict(inspect.signature(getattr(speech, assertion)).parameters)) == []


def test_a_pytest_session(pytester, url):
    pytester.makefile(".speech.yaml", suite="cases: [{id: hello, read: Hello}]")
    pytester.makepyfile(f"""
        import numpy, pytest

        def test_skipped_without_an_endpoint(speech):
            speech.assert_rate("Capital of UK?", "London", gate="29/40", **{options("requests")})

        class TestWithAServer:
            @pytest.fixture
            def speech_endpoint(self):
                return "{url}"

            def test_waveforms(self, speech):
                clip = numpy.sin(numpy.arange(8000) / 9) / 2
                speech.assert_same_audio(clip, clip, rate=16000)
                speech.assert_parity(suite="london", repeats=1)
                speech.assert_deterministic(suite="london", repeats=2)
    """)
    pytester.runpytest("--junitxml=junit.xml").assert_outcomes(passed=1, skipped=2)
    case = ElementTree.parse(pytester.path / "junit.xml").find(".//testcase[@name='test_waveforms']")
    properties = {item.get("name"): item.get("value") for item in case.iter("property")}
    assert properties["speech_outcome"] == properties["speech_2_outcome"] == "passed"
