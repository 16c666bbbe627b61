"""`evalkit measure --inject`, through the command."""

import json

import pytest

import evalkit
from evalkit.records import FlawKind
from evalkit.sandbox.espeak_voice import EspeakVoice
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.judge.importing import add_clip

TEXT = "Seven yellow baskets arrived."


def run_of(path, clips):
    run = RunFolder.create(path, RunMeta())
    for name, (audio, text) in clips.items():
        add_clip(run, name, audio.samples, text, rate=audio.rate)
    return run


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.usefixtures("shared_panel")
def test_faults_are_cut_into_the_good_clips_of_a_judged_run(command, voice, small_judge, tmp_path):
    clips = {"good": (voice.speak(TEXT, 1), TEXT), "bad": (voice.speak("Good morning.", 1), TEXT)}
    source = run_of(tmp_path / "source", clips)
    small_judge.judge(source)
    before = files_of(source.path)

    status, out, err = command("measure", "source", "--inject", "--out", "cut", "--json")
    assert status == 0, err
    found = json.loads(out)
    faults = {"repeat", "stutter", "leak", "tail", "clipped", "lost", "swapped"}
    harmless = {"short-pause", "breath", "gain", "codec"}
    assert (set(found["caught"]) - set(FlawKind), set(found["harmless"])) == (faults, harmless)
    assert found["caught"]["pause"]["rate"] == found["caught"]["stall"]["rate"] == 1
    assert "10 clips" in found["untried"]["level"]
    assert (found["garbled"], found["good"]) == (len(faults), len(harmless))
    assert [found["caught"][kind]["rate"] for kind in ("repeat", "lost", "swapped")] == [1, 1, 1]
    assert {edit["rate"] for edit in found["harmless"].values()} == {0}
    assert files_of(source.path) == before

    cut = RunFolder.open(tmp_path / "cut")
    made = {sample.extra["fault"]: sample.id for sample in cut.samples()}
    # A folder that 0.2.0 began resumes only if the short pause keeps the id that it had there.
    assert made == {kind: f"good-{kind}" for kind in faults | harmless} | {"short-pause": "good-pause"}
    assert cut.judges().keys() == source.judges().keys()
    assert evalkit.load(cut.path).summary.completeness.complete

    status, out, _ = command("measure", "source", "--inject", "--out", "cut")
    assert (status, "stutter" in out, "breath" in out) == (0, True, True)
    conclusion = " ".join(out.partition("\n\n")[0].split())
    assert f"{len(faults)} injected faults" in conclusion and f"{len(harmless)} harmless" in conclusion
    assert "injected flaws" in conclusion
    assert len(RunFolder.open(tmp_path / "cut").samples()) == len(faults | harmless)


@pytest.mark.usefixtures("shared_panel")
def test_relative_flaws_are_held_to_the_voice_and_level_of_the_source(command, voice, small_judge, tmp_path):
    source = run_of(tmp_path / "source", {f"c{seed}": (voice.speak(TEXT, seed), TEXT) for seed in range(10)})
    small_judge.judge(source)
    status, out, err = command("measure", "source", "--inject", "--clips", 2, "--json")
    assert status == 0, err
    found = json.loads(out)
    assert [found["caught"][kind]["failures"] for kind in ("other_voice", "level")] == [2, 2]
    assert found["flawed_untouched"]["rate"] == 0


@pytest.mark.usefixtures("shared_panel")
def test_faults_are_cut_into_another_language(command, tmp_path):
    text, source = "La casa tiene ventanas.", RunFolder.create(tmp_path / "source", RunMeta())
    audio = EspeakVoice("es").utterance(text, 1).say().audio
    add_clip(source, "good", audio.samples, text, rate=audio.rate, language="es")
    status, out, err = command("measure", "source", "--inject", "--panel", "small", "--out", "cut", "--json")
    assert status == 0, err
    found = json.loads(out)
    assert [found["caught"][kind]["rate"] for kind in ("repeat", "swapped", "pause")] == [1, 1, 1]
    assert found["harmless"]["gain"]["rate"] == 0
    assert {sample.language for sample in RunFolder.open(tmp_path / "cut").samples()} == {"es"}


@pytest.mark.usefixtures("shared_panel")
def test_a_run_without_a_good_clip_is_refused(command, voice, tmp_path):
    run_of(tmp_path / "source", {"bad": (voice.speak("Good morning.", 1), TEXT)})
    status, _, err = command("measure", "source", "--inject", "--panel", "small", "--out", "cut")
    assert (status, "No clip of source was judged correct" in err) == (2, True)
    assert not (tmp_path / "cut").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--inject needs a run or a manifest"),
        (["run", "--labels", "labels.csv"], "no --labels"),
        (["nowhere"], "nowhere does not exist"),
        (["run", "--clips", 0], "--clips"),
    ],
)
def test_bad_input_is_refused_before_a_model_loads(command, arguments, message):
    status, out, err = command("measure", "--inject", *arguments)
    assert (status, out) == (2, "")
    assert message in err
