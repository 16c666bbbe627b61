"""What the limits of `run` and `judge` make of wrong texts, half an import, old audio and unchecked flaws."""

import json
from pathlib import Path

import pytest
from scripted_judges import ScriptedJudges
from scripted_server import DONE, Play, ScriptedServer, audio_event, text_event, tone, wav

import evalkit


@pytest.fixture(autouse=True)
def _judges(monkeypatch):
    """Every clip says its text."""
    ScriptedJudges(monkeypatch, measuring=True)


def answers(*texts):
    return [
        Play([text_event(text), audio_event(wav(tone(0.5, 200 + n))), DONE]) for n, text in enumerate(texts)
    ]


def gates_of(out):
    return {gate["on"]: gate["status"] for gate in json.loads(out)["gates"]}


@pytest.mark.parametrize(
    ("wrong_texts", "limits", "status"),
    [
        (10, ["--max-garbled=0.2"], 1),
        (3, ["--max-garbled=0.2"], 1),
        (2, ["--max-garbled=0.2"], 0),
        (2, ["--max-garbled=0.2", "--max-wrong=0.1"], 1),
        (10, ["--max-garbled=0.2", "--max-thinker-faults=1"], 0),
        (1, ["--max-garbled=0.2", "--max-thinker-faults=0"], 1),
        (1, ["--max-thinker-faults=0.1"], 0),
        (10, [], 0),
    ],
)
def test_a_limit_holds_for_wrong_texts_unless_they_have_their_own(
    command, scripted, wrong_texts, limits, status
):
    scripted.plays = answers(*["Paris"] * wrong_texts, *["London"] * (10 - wrong_texts))
    ran = command("run", "london", "--endpoint", scripted.url, "--repeats=10", "--json", *limits)
    assert ran[0] == status
    assert (gates_of(ran[1]).get("thinker_faults") == "failed") is (status == 1)


def test_cases_that_accept_any_text_do_not_dilute_wrong_texts_or_pass_for_right_ones(command, scripted):
    open_ended = [{"id": f"open{n}", "prompt": f"Say anything about {n}."} for n in range(9)]
    capital = {"id": "capital", "prompt": "Capital?", "expect": "London"}
    for name, cases in (("mixed", [capital, *open_ended]), ("open", open_ended)):
        Path(f"{name}.json").write_text(json.dumps({"repeats": 1, "cases": cases}))
    scripted.plays = answers("Paris")
    asking = ("--endpoint", scripted.url)
    assert command("run", "mixed.json", *asking, "--max-garbled=0.2")[0] == 1
    assert command("run", "open.json", *asking, "--max-garbled=0.2")[0] == 0
    assert command("run", "open.json", *asking, "--max-thinker-faults=0.2")[0] == 3


def test_an_import_that_was_killed_lacks_its_other_rows(command):
    Path("clip.wav").write_bytes(wav(tone(0.5)))
    Path("clips.csv").write_text("id,audio,text\n" + "".join(f"c{n},clip.wav,London\n" for n in range(100)))
    assert command("judge", "clips.csv", "--out=run", "--max-garbled=0.1")[0] == 0
    samples = Path("run/samples.jsonl")
    samples.write_text("".join(samples.read_text().splitlines(keepends=True)[:32]))
    status, out, _ = command("judge", "run", "--max-garbled=0.1", "--json")
    completeness = json.loads(out)["completeness"]
    assert (status, completeness["planned"], completeness["missing"]) == (3, 100, 68)
    assert command("judge", "clips.csv", "--out=run", "--max-garbled=0.1")[0] == 0


def test_a_finished_run_repeated_against_a_dead_server_is_undecided_and_gives_its_date(command):
    with ScriptedServer() as server:
        server.plays = answers(*["London"] * 4)
        line = ("run", "london", "--endpoint", server.url, "--repeats=4", "--out=run")
        assert command(*line, "--max-garbled=0.1")[0] == 0
        assert command(*line, "--max-garbled=0.1")[0] == 0
    status, out, err = command(*line, "--max-garbled=0.1")
    day = json.loads(Path("run/samples.jsonl").read_text().splitlines()[-1])["attempts"][0]["started_at"][:10]
    assert (status, day in err, "PASSED" in out) == (3, True, False)
    with pytest.warns(UserWarning, match="Nothing was sent"):
        assert not evalkit.run("london", server.url, repeats=4, out="run", max_garbled=0.1)
    assert command(*line)[0] == command("judge", "run", "--max-garbled=0.1")[0] == 0


def test_a_flawed_rate_is_undecided_when_most_checks_could_not_run(command, scripted):
    scripted.plays = answers(*["London"] * 4)
    status, _, err = command("run", "london", "--endpoint", scripted.url, "--repeats=4", "--max-flawed=0.1")
    assert status == 3
    assert all(check in err for check in ("voice_change", "other_voice", "pace", "level"))


def test_a_report_is_false_when_a_gate_fails_and_has_no_answer_without_one(command, scripted):
    scripted.plays = answers("Paris", "London")
    ungated = evalkit.run("london", scripted.url, repeats=2, progress=False)
    with pytest.raises(evalkit.InputError):
        _ = ungated.summary.gates_passed
    assert ungated
    assert not evalkit.load(ungated, max_garbled=0.1)
    assert evalkit.load(ungated, max_garbled=0.1, max_thinker_faults=0.5)
