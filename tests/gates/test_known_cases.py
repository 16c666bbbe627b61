"""Runs that once passed, or were told wrongly, through the real commands."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from scripted_judges import STORED, ScriptedJudges
from scripted_server import DONE, Play, ScriptedServer, audio_event, failure, london, text_event, tone, wav
from scripted_talker import GOOD, RATE, SCRIPTED, good, play

import evalkit
from evalkit.errors import InputError
from evalkit.store.run_folder import RunFolder

pytestmark = pytest.mark.usefixtures("only_our_plugin")

LACKING = "197 of 200 planned samples are missing"


@pytest.fixture(autouse=True)
def _judges(monkeypatch):
    ScriptedJudges(monkeypatch)


def words(text):
    return " ".join(text.split())


def test_a_run_killed_after_3_of_200_passes_no_gate_and_says_so_everywhere(command):
    evalkit.collect("london", GOOD, repeats=200, out="run", progress=False)
    samples = Path("run/samples.jsonl")
    samples.write_text("".join(samples.read_text().splitlines(keepends=True)[:3]))
    status, out, err = command("judge", "run", "--max-wrong", "0.05")
    assert (status, LACKING in err, "PASSED" in out, "3 of 200 planned" in out) == (3, True, False, True)
    for line in (
        "judge run",
        "judge run --json",
        "compare run 1/9",
        "compare run 1/9 --json",
        "retry run",
    ):
        status, out, _ = command(*line.split())
        assert (status, LACKING in words(out)) == (0, True), line
    status, out, _ = command("diff", "run", "run")
    assert (status, LACKING in words(out)) == (3, True)
    command("report", "run")
    command("compare", "run", "1/9", "--html", "both.html")
    assert all(LACKING in Path(page).read_text("utf-8") for page in ("run/report.html", "both.html"))
    assert LACKING in words(repr(evalkit.load("run")))
    assert command("judge", "run", "--max-wrong", "0.05", "--max-errors", "0.99")[0] == 0
    assert LACKING not in evalkit.load("run", max_errors=0.99).write_html().read_text("utf-8")


def test_a_shard_is_complete_by_its_own_plan_and_no_merge_lacks_one(command):
    for shard in "12":
        asked = ("--repeats=9", "--seed=1", f"--shard={shard}/3", f"--out={shard}", "--max-wrong=0", "--json")
        status, out, _ = command("run", "london", "--endpoint", GOOD, *asked)
        assert (status, json.loads(out)["completeness"]["planned"]) == (0, 3)
    status, _, err = command("merge", "1", "2")
    assert (status, "Missing shard 3/3" in err) == (2, True)


@pytest.mark.parametrize(("absent", "status"), [(1, 0), (2, 3)])
def test_a_manifest_row_without_its_audio_is_an_error_under_the_same_rule(command, absent, status):
    for n in range(absent, 20):
        Path(f"{n}.wav").write_bytes(wav((good("", n)[0] * 9000).astype("<i2")))
    Path("clips.csv").write_text("audio,text\n" + "".join(f"{n}.wav,London\n" for n in range(20)))
    assert command("judge", "clips.csv", "--max-wrong=0")[0] == status


def test_a_sweep_and_a_collection_warn_of_what_they_lack(command):
    play({"London": "cce"})
    sweep = ("sweep", "london", "--endpoint", GOOD, "--endpoint", SCRIPTED, "--repeats=6")
    for line in (sweep, (*sweep, "--no-judge"), ("run", "london", *sweep[4:], "--no-judge")):
        status, out, _ = command(*line)
        assert (status, "2 of 6 planned samples are errors" in words(out)) == (0, True), line
    with pytest.warns(UserWarning, match="2 of 6 planned samples are errors"):
        evalkit.collect("london", SCRIPTED, repeats=6, progress=False)


def test_a_finished_run_that_is_repeated_says_that_nothing_was_sent(command, scripted):
    line = ("run", "london", "--endpoint", scripted.url, "--repeats=2", "--out=run")
    assert "Nothing was sent" not in command(*line)[1]
    scripted.plays, scripted.pages = [failure(503, "down")], {}
    day = RunFolder.open(Path("run")).samples()[-1].attempts[0].started_at[:10]
    for extra in ((), ("--json",), ("--no-judge",)):
        out = words(command(*line, *extra)[1])
        assert ("Nothing was sent" in out, f"collected up to {day}" in out, "Collected" in out) == (
            True,
            True,
            False,
        )
    assert json.loads(command(*line, "--no-judge", "--json")[1])["sent"] == 0
    for function in (evalkit.run, evalkit.collect):
        with pytest.warns(UserWarning, match="Nothing was sent") as caught:
            function("london", scripted.url, repeats=2, out="run")
        assert caught[0].filename == __file__


def test_two_empty_clips_are_refused(command):
    with pytest.raises(InputError, match="Both clips are empty"):
        evalkit.diff(np.zeros(0), np.zeros(0), rate=RATE)
    Path("empty.wav").write_bytes(wav(np.zeros(0, "<i2")))
    assert command("diff", "empty.wav", "empty.wav")[0] == 2


def silence(text, seed):
    return np.zeros(RATE), RATE


@pytest.mark.parametrize(("a", "b"), [(good, lambda text, seed: None), (silence, silence)])
def test_no_audio_is_a_fault_of_parity_and_of_determinism(tmp_path, a, b):
    asked = {"suite": "london", "repeats": 2, "progress": False}
    found = evalkit.parity(a, b, out=tmp_path / "p", **asked)
    assert (found.outcome, found.diagnoses) == ("fault", ("no audio",))
    found = evalkit.determinism(b, processes=0, out=tmp_path / "d", **asked)
    assert (found.outcome, found.repeatable, "no audio" in found.diagnoses) == ("fault", None, True)
    assert "4 requests gave no audio" in repr(found)


def reseeded(text, seed):
    return good(text, None)


def test_an_open_answer_is_status_3_or_1_if_one_is_required_and_a_fault_is_1(command):
    talker = f"python:{__name__}:reseeded"
    parity = ("parity", "london", "--repeats=2", "--endpoint", GOOD, "--endpoint", talker)
    determinism = ("determinism", "--processes=0", "--endpoint", talker, "--out")
    assert (command(*parity)[0], command(*parity, "--require")[0]) == (3, 1)
    assert (command(*determinism, "a")[0], command(*determinism, "b", "--require")[0]) == (1, 1)
    for endpoint, status in ((GOOD, 0), (talker, 1)):
        run = evalkit.collect("london", GOOD, repeats=1, progress=False)
        replay = ("determinism", run, "--replay", "london-000", "--endpoint", endpoint)
        assert (command(*replay)[0], command(*replay, "--require")[0]) == (status, status)


def test_an_incomplete_determinism_check_is_undecided(command):
    play({"London": "cce"})
    status, out, _ = command("determinism", "london", "--processes=0", "--endpoint", SCRIPTED)
    assert (status, "2 of 6 planned samples are errors" in words(out)) == (3, True)


def test_what_parity_would_refuse_at_the_end_is_refused_first(command):
    with pytest.raises(InputError, match="Only one side takes a seed"):
        evalkit.parity(good, lambda text: good(text, 0))
    status, _, err = command("parity", "--endpoint", GOOD, "--html", ".")
    assert (status, "is a folder" in err, Path("reports").exists()) == (2, True, False)


@pytest.mark.parametrize("name", ["parity", "sweep"])
def test_a_second_server_that_refuses_the_key_is_found_before_the_first_is_collected(command, scripted, name):
    with ScriptedServer() as second:
        second.pages["/v1/models"] = failure(401, "bad key")
        status, _, _ = command(name, "london", "--endpoint", scripted.url, "--endpoint", second.url)
    assert (status, scripted.bodies) == (3, [])


def test_what_collecting_assumed_is_a_warning_of_the_summary_and_of_the_session(pytester, scripted):
    report = evalkit.run("london", scripted.url, repeats=1, progress=False)
    (note,) = RunFolder.open(report.path).meta.notes
    assert note in report.summary.warnings
    pytester.makepyfile("def test_it(speech): speech.assert_rate('Hi', gate='1/1')")
    assert note in pytester.runpytest(f"--speech-endpoint={scripted.url}").stdout.str()


def test_a_waveform_assertion_takes_the_sessions_options(pytester, scripted):
    pytester.makepyfile(
        """
        from scripted_talker import good

        def test_server(speech): speech.assert_parity(suite="london", repeats=1, check="batch")
        def test_function(speech): speech.assert_deterministic(good, processes=0)
        def test_empty(speech): speech.assert_same_audio([], [], rate=8000)
        """
    )
    session = {"endpoint": scripted.url, "system-prompt": "Be brief", "tag": "gpu=none", "concurrency": 3}
    session |= {"seed": 7, "timeout": 9, "out": "out"}
    scripted.plays = [Play([text_event("London"), audio_event(wav(tone(0.5))), DONE])]
    ran = pytester.runpytest(*(f"--speech-{name}={value}" for name, value in session.items()))
    ran.assert_outcomes(passed=2, errors=1)
    ran.stdout.fnmatch_lines(["*test_empty: Both clips are empty*"])
    assert all("Be brief" in json.dumps(body) for body in scripted.bodies)
    metas = {
        path.parent.name: RunFolder.open(path.parent).meta
        for path in pytester.path.glob("out/*/*/*/run.json")
    }
    assert metas["batched"].settings["concurrency"] == 3
    assert len(metas) == 3
    assert all((m.seed, m.tags, m.settings["timeout_s"]) == (7, {"gpu": "none"}, 9) for m in metas.values())


def test_only_the_details_spell_out_the_pairs_that_cannot_be_told_apart(command):
    line = ("compare", "9/30", "12/30", "6/30", "29/30")
    assert command(*line)[1].partition("\n\n")[2].count("fails more often") == 3
    assert "cannot be told apart" not in command(*line)[1]
    assert command(*line, "--details")[1].count("The difference is") == 6


def in_own_process(*arguments, **environment):
    path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-m", "evalkit", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | path | environment, timeout=120)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_terminal_that_lacks_a_character_gets_its_escape_and_documents_stay_exact(
    command, monkeypatch, encoding
):
    def shown(*line):
        with Path("out").open("w", encoding=encoding) as stdout, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stdout)
            assert command(*line)[0] == 0, line
        return Path("out").read_bytes()

    run = evalkit.run("london", GOOD, repeats=2, out="é伦敦", progress=False).path
    assert b"\\u4f26" in shown("judge", run)
    assert json.loads(shown("judge", run, "--json").decode("ascii"))["run"] == "é伦敦"
    assert "ʌ" in shown("export", STORED.path, "--format=csv").decode("utf-8")
    for line in (
        ("compare", run, "1/9"),
        ("retry", run),
        ("report", run),
        ("diff", run, run),
        ("run", "--help"),
    ):
        assert shown(*line)


def test_ctrl_c_ends_a_gate_while_its_requests_hang(pytester, scripted):
    main, released = threading.main_thread().ident, threading.Event()
    ended = []

    def hang():
        released.wait(60)
        ended.append(True)

    scripted.plays = [*[london(hang)] * 3, london(lambda: signal.pthread_kill(main, signal.SIGINT), hang)]
    pytester.makepyfile("def test_it(speech): speech.assert_rate('Hi', gate='4/4', concurrency=4)")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        ran = pytester.runpytest(f"--speech-endpoint={scripted.url}", no_reraise_ctrlc=True)
        assert (ran.ret, ended) == (pytest.ExitCode.INTERRUPTED, [])
    finally:
        released.set()
        signal.signal(signal.SIGINT, previous)


def noisy(text, seed):
    os.write(1, b"loading weights\n")
    return good(text, seed)


@pytest.mark.process
def test_json_stands_alone_though_a_talker_writes_to_the_descriptor(tmp_path):
    talker = ("--endpoint", f"python:{__file__}:noisy")
    ran = in_own_process(
        "run", "london", *talker, "--repeats=1", "--no-judge", "--json", "--out", tmp_path / "r"
    )
    assert (json.loads(ran.stdout)["samples"], b"loading weights" in ran.stderr) == (1, True)
