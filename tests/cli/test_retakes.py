"""`run --retakes` and `export --best`."""

import json
from collections import Counter
from pathlib import Path

import pytest
from heard_runs import script_judge
from scripted_talker import GOOD, good

import evalkit
from evalkit.store.run_folder import RunFolder

SUITE = "cases:\n- {id: fine, read: window}\n- {id: flaky, read: light}\n- {id: dead, read: London}"
RUN = ("run", "suite.yaml", "--endpoint", GOOD, "--seed", 1, "--repeats", 2, "--out", "run")


@pytest.fixture(autouse=True)
def talker_with_faults(command, monkeypatch):
    """`London` always comes out wrong, and `light` does until its second retake."""

    def script(sample):
        is_right = sample.text == "window" or (sample.id.endswith("retake-2") and sample.text == "light")
        return None if is_right else ["Monday"]

    script_judge(monkeypatch, script)
    Path("suite.yaml").write_text(SUITE)


def audio_of(run, sample_id):
    folder = RunFolder.open(run)
    return folder.audio_path(*folder.samples([sample_id])).read_bytes()


def test_retakes_change_no_figure_gate_or_row_of_the_run(command):
    gated = (*RUN, "--max-garbled", 0.6, "--json")
    status, out, _ = command(*gated)
    rows = command("export", "run")[1]
    status_after, out_after, _ = command(*gated, "--retakes", 3)
    before, after = json.loads(out), json.loads(out_after)
    assert status == status_after == 1 and command("export", "run")[1] == rows
    assert {key for key in before if before[key] != after[key]} <= {"retakes", "warnings"}
    retakes = after["retakes"]
    assert (retakes["mended"], retakes["never_passed"]) == (["flaky"], ["dead"])
    counts = [(one["passed"], one["takes"], one["cases_passed"]) for one in retakes["by_attempt"]]
    assert counts == [(2, 6, 1), (0, 2, 1), (1, 2, 2), (0, 1, 2)]
    assert retakes["by_attempt"][1]["predicted_cases_passed"] == pytest.approx(3 * (1 - (2 / 3) ** 3))
    assert "flaky" in command("judge", "run")[1]


@pytest.mark.filterwarnings("ignore:Nothing was sent")
def test_retakes_resume_and_never_reuse_a_seed():
    seeds, stop_at = [], 8

    def talker(text, seed):
        if len(seeds) == stop_at:
            raise KeyboardInterrupt
        seeds.append(seed)
        return good(text, seed)

    with pytest.raises(KeyboardInterrupt):
        evalkit.run("suite.yaml", talker, repeats=2, retakes=3, out="run")
    stop_at = None
    for repeats in (2, 2, 4):
        report = evalkit.run("suite.yaml", talker, repeats=repeats, retakes=3, out="run")
    assert len(seeds) == len(set(seeds)) == 12 + 5
    assert report.summary.retakes.mended == ("flaky",) and report.summary.completeness.complete
    assert evalkit.load("run", threshold=0.9).summary.retakes.never_passed == ("dead",)


def test_a_conversation_is_retaken_whole():
    def talker(text, seed, history):
        return good(text, seed)

    Path("talk.yaml").write_text("cases:\n- id: talk\n  turns:\n  - read: window\n  - read: light")
    report = evalkit.run("talk.yaml", talker, repeats=1, retakes=5, out="run")
    assert report.summary.retakes.mended == ("talk",)
    assert Counter(one.turn for one in RunFolder.open("run/retakes").samples()) == {1: 2, 2: 2}
    files = report.export_best("best").files
    assert len(files) == 2
    assert all(path.read_bytes() == audio_of("run/retakes", f"{id}-retake-2") for id, path in files.items())


def test_the_best_takes_are_written_and_a_case_without_a_good_one_is_named(command):
    command(*RUN, "--retakes", 2)
    status, out, _ = command("export", "run", "--best", "best")
    assert status == 0 and "dead" in out and "flaky" not in out
    assert {path.name for path in Path("best").iterdir()} == {"fine.wav", "flaky.wav", "dead.wav"}
    assert Path("best/flaky.wav").read_bytes() == audio_of("run/retakes", "flaky-retake-2")
    for own in ("run/audio", "run/retakes/audio"):
        assert command("export", "run", "--best", own)[0] == 2 and not Path(own, "fine.wav").exists()


def test_every_case_gets_a_file_of_its_own_inside_the_folder():
    ids = ["Intro", "intro", "con", "Outro"]
    Path("ids.yaml").write_text(json.dumps({"cases": [{"id": name, "read": "window"} for name in ids]}))
    files = evalkit.run("ids.yaml", good, repeats=1, out="run").export_best("best").files
    assert len({path.name.lower() for path in Path("best").iterdir()}) == len(ids)
    assert files["Outro"] == Path("best/Outro.wav") and files["con"].stem != "con"


def test_imported_recordings_are_not_replaced():
    evalkit.run("suite.yaml", good, repeats=1, out="run").export_best("mine")
    with pytest.raises(evalkit.InputError, match="input"):
        evalkit.judge("mine/fine.wav", text="window", out="imported").export_best("mine")


@pytest.mark.parametrize(
    "flags", [["--no-judge"], ["--fixed-seed", 1], ["--shard", "1/2"], ["--retakes", -1]]
)
def test_retakes_that_cannot_be_made_are_refused_before_collecting(command, flags):
    status, _, err = command(*RUN, "--retakes", 1, *flags)
    assert status == 2 and "--retakes" in err and not Path("run").exists()
