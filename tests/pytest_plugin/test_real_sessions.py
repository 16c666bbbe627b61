"""Two inner sessions against the sandbox and the `small` panel: one plain, and one under xdist.

Each process loads the models, so a session holds many scenarios. They are subprocesses, since pytester would
unload a torch that an in-process session imported.
"""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from huggingface_hub.constants import HF_HOME
from scripted_server import DONE, Play, audio_event, failure, text_event
from typer.testing import CliRunner

from evalkit.audio.wav import to_pcm16, wav_bytes
from evalkit.cli import build_app
from evalkit.sandbox.faults import speak
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect.request import sample_seed

DOCS = Path(__file__).parents[2] / "docs" / "pytest.md"
CONFTEST = """
import os
from types import SimpleNamespace

import pytest

URLS = {urls}

@pytest.fixture(params=["clean", "bad"])
def speech_endpoint(request):
    return URLS[request.param]

@pytest.fixture
def omni_server():
    host, port = URLS["clean"].removeprefix("http://").split(":")
    return SimpleNamespace(host=host, port=port)

@pytest.fixture
def urls():
    return URLS

@pytest.fixture(autouse=True)
def note_process(request):
    request.node.user_properties.append(("pid", os.getpid()))
"""
CLIPS = """
from pathlib import Path

import numpy as np
import pytest
import soundfile

from evalkit.errors import InputError

@pytest.fixture
def speech_endpoint():
    return None

def test_forms(speech, monkeypatch, tmp_path):
    path = Path("london.wav").resolve()
    monkeypatch.chdir(tmp_path)
    samples, rate = soundfile.read(path, dtype="int16")
    for audio in (path, str(path), path.read_bytes(), (samples, rate)):
        assert speech.assert_says(audio, "London").judgement.verdict == "correct"
    speech.assert_says(samples, "London", rate=rate, language="en-GB")

def test_pronunciation(speech):
    heard = speech.assert_says("london.wav", "Lundun", pronunciations={"Lundun": "/lʌndən/"})
    assert heard.sample.pronunciations == {"Lundun": ("lʌndən",)}

def test_refusals(speech):
    with pytest.raises(InputError, match="needs its rate"):
        speech.assert_says(np.zeros(9), "London")
    with pytest.raises(InputError, match="no language"):
        speech.assert_says("london.wav", "London", language="xx")

def test_other_word(speech):
    speech.assert_says("london.wav", "Music")

def test_silence(speech):
    speech.assert_says(np.zeros(16000), "London", rate=16000)

def test_unreadable(speech):
    speech.assert_says(b"not audio", "London")
"""
RATES = """
import pytest

@pytest.fixture
def speech_endpoint(urls):
    return urls["clean"]

def test_thinker(speech):
    speech.assert_rate("Say: Paris", "London", gate="1/1")

def test_identical(speech):
    speech.assert_rate("Say: London", gate="2/2", talker_temperature=0)

def test_slow_first_reply_and_errors(speech, urls):
    asked = dict(gate="2/2", endpoint=urls["scripted"], retries=0, max_errors=0.5)
    ended = speech.assert_rate("x", concurrency=2, **asked)
    assert [result.sample.repeat for result in ended.results] == [0, 1, 2]
    speech.assert_rate("x", **asked)
"""
SHARED = """
import pytest

@pytest.mark.flaky(reruns=1)
def test_rerun(speech):
    speech.assert_rate("Say: London", "London", accept=0, reject=0.7, concurrency=2)

@pytest.mark.xdist_group("own")
def test_own_group(speech):
    speech.assert_says("london.wav", "London")
"""


@pytest.fixture
def project(pytester, monkeypatch, voice, sandbox, start_sandbox, scripted):
    monkeypatch.setenv("HF_HOME", HF_HOME)  # pytester moves the home folder.
    clips = [speak(voice, "London", seed, None)[0] for seed in (1, 2)]
    first, second = (wav_bytes(to_pcm16(clip.samples), clip.rate) for clip in clips)
    (pytester.path / "london.wav").write_bytes(first)
    slow, quick = (
        Play([wait, text_event("London"), audio_event(wav), DONE])
        for wait, wav in ((0.3, first), (0, second))
    )
    scripted.plays = [slow, failure(500, "engine died"), quick, failure(500, "engine died")]
    bad = start_sandbox(garble_rate=1, faults=["silence"])
    pytester.makeconftest(
        CONFTEST.format(urls={"clean": sandbox.url, "bad": bad.url, "scripted": scripted.url})
    )
    pytester.makeini("[pytest]\nspeech_panel = small")
    pytester.makepyfile(test_shared=SHARED)
    pytester.makefile(".speech.yaml", cities="repeats: 2\nvoice: ethan\ncases:\n  - read: Paris")
    return pytester


def properties_of(path):
    """Each test's JUnit properties. Of a rerun test, the last attempt's."""
    return {
        case.get("name"): [(p.get("name"), p.get("value")) for p in case.iter("property")]
        for case in ElementTree.parse(path).iter("testcase")
    }


def check_shared(ran, run, properties):
    """What both sessions must give, seed for seed."""
    rerun = "test_shared.py::test_rerun"
    cases = [f"cities.speech.yaml::case[{server}-paris]" for server in ("clean", "bad")]
    cases += [f"{rerun}[clean]", f"{rerun}[bad]", f"{rerun}[bad] (attempt 2)"]
    samples = [sample for sample in run.samples() if sample.case in cases]
    seeds = {(sample.case, sample.repeat): sample.seed for sample in samples}
    assert seeds == {(case, repeat): sample_seed(7, case, repeat) for case in cases for repeat in (0, 1)}
    assert len(set(seeds.values())) == 10
    assert all(sample.request["sampling_params_list"][1]["seed"] == sample.seed for sample in samples)
    assert {sample.request.get("speaker") for sample in samples if sample.case in cases[:2]} == {"ethan"}
    assert len({sample.extra["endpoint"] for sample in samples}) == 2
    assert len(re.findall(r"=+ speech =+", ran.stdout.str())) == 1
    ran.stdout.fnmatch_lines(
        [
            "failed  cities.speech.yaml::case?bad-paris?: wrong 2/2 = 100% (*",
            "passed  cities.speech.yaml::case?clean-paris?: wrong 0/2 = 0% (*",
            "failed  *test_rerun?bad?: wrong 2/2*",
            "failed  *test_rerun?bad? (attempt 2): wrong 2/2*",
            "*small panel*--speech-seed=7",
            f"Run folder: {run.path}",
        ]
    )
    assert [value for name, value in properties["test_rerun[bad]"] if name == "speech_attempt"] == ["2"]
    assert dict(properties["test_rerun[bad]"])["speech_wrong_rate"] == "1.0"
    clean = dict(properties["case[clean-paris]"])
    assert (clean["speech_garbled_rate"], clean["speech_garbled_high"]) == ("0.0", "0.6576")


def check_command_line(run):
    exported = CliRunner().invoke(build_app(), ["export", str(run.path), "--format", "jsonl"])
    rows = [json.loads(line) for line in exported.stdout.splitlines()]
    assert [row["id"] for row in rows] == [sample.id for sample in run.samples()]
    assert {row["verdict"] for row in rows if row["test"].endswith("test_rerun[bad]")} == {"broken"}
    return rows


def test_a_plain_session(project):
    example = "\n".join(re.findall(r"```python.*?\n(.*?)```", DOCS.read_text(), re.DOTALL)[1::-1])
    assert len(example.splitlines()) <= 12
    project.makepyfile(test_docs=example, test_clips=CLIPS, test_rates=RATES)
    ran = project.runpytest_subprocess(
        "--speech-seed=7", "--speech-out=run", "--junitxml=out.xml", "--speech-tag=a=b"
    )
    assert ran.parseoutcomes() == {"passed": 8, "failed": 6, "errors": 2, "rerun": 1}
    run, properties = RunFolder.open(project.path / "run"), properties_of(project.path / "out.xml")
    check_shared(ran, run, properties)
    assert (run.meta.seed, run.meta.tags) == (7, {"a": "b"})

    ran.stdout.fnmatch_lines(
        [
            "E * AssertionError: The clip is wrong: *Music*",
            "E * ci * London*",
            "E * forced * London*",
            "E * phonemes *",
            "E * expected  m *",
            "E * heard *",
            "E * audio *.wav",
            "E * AssertionError: The clip is broken: *",
        ]
    )
    ran.stdout.fnmatch_lines_random(
        [
            "E *InputError: The clip cannot be judged: Cannot decode*",
            "E *EndpointError: The gate is undecided: 3 of 3 samples are errors*engine died",
            'E * thinker fault, not a garble: the thinker wrote "Paris", expected "London".',
            "E * the clips are all the same*",
            "passed  test_docs.py::test_one_word: wrong *",
        ]
    )
    assert "pytest_plugin" not in ran.stdout.str()
    saved = re.findall(r"audio +(\S+\.wav)", ran.stdout.str())
    assert saved
    assert all(Path(path).is_file() for path in saved)
    assert dict(properties["test_forms"])["speech_trials"] == "5"
    both = dict(properties["test_slow_first_reply_and_errors"])
    assert [both[f"speech_{key}"] for key in ("outcome", "trials", "errors", "2_outcome")] == [
        "passed",
        "2",
        "1",
        "error",
    ]
    assert int(dict(properties["test_one_word"])["speech_trials"]) < 67

    rows = check_command_line(run)
    judged = CliRunner().invoke(build_app(), ["judge", str(run.path), "--panel", "small", "--json"])
    assert json.loads(judged.stdout)["samples"] == len(rows)


def test_xdist_gives_the_same_seeds_one_folder_and_one_copy_of_the_models_a_group(project, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # Or the workers compete for the cores.
    recipe = re.search(r"\npytest (-n .*)\n", DOCS.read_text())[1].split()
    ran = project.runpytest_subprocess(*recipe, "--speech-seed=7", "--junitxml=out.xml")
    assert ran.parseoutcomes() == {"passed": 4, "failed": 2, "rerun": 1}
    (folder,) = (project.path / "reports").iterdir()
    run, properties = RunFolder.open(folder), properties_of(project.path / "out.xml")
    check_shared(ran, run, properties)
    assert len(check_command_line(run)) == 12
    own, grouped = (
        {dict(found)["pid"] for name, found in properties.items() if ("own_group" in name) == wanted}
        for wanted in (True, False)
    )
    assert len(own) == len(grouped) == 1
    assert own != grouped
    ran.stdout.fnmatch_lines(["2 workers each loaded the models*"])
