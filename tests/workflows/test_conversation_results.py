"""Conversations in the summary, the export and a pytest session."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from judged_runs import result, run_of
from scripted_judges import ScriptedJudges
from scripted_server import tone
from scripted_socket import ScriptedSocket, done, sound, words

from evalkit.reporting.json_text import to_json
from evalkit.reporting.results.summary import summary_document
from evalkit.reporting.rows import export_rows
from evalkit.reporting.terminal.render import as_text
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.summary import summarise


def turns(name, verdict):
    return [
        result(repeat, verdict, case=f"{name}-turn{turn}", sample={"conversation": name, "turn": turn})
        for repeat in range(3)
        for turn in range(1, 6)
    ]


def test_the_summary_and_the_export_have_each_turn():
    run = run_of(turns("trip", "wrong"), [result(0)])
    summary = summarise(run)
    assert json.loads(to_json(summary))["by_turn"]["turns"][4]["faults"]["wrong"] == {
        "failures": 3,
        "trials": 3,
    }
    assert "first audio" in as_text(summary_document(summary), details=True)
    rows = export_rows(run, Path(), set())
    assert [(row["conversation"], row["turn"]) for row in rows[-2:]] == [("trip", 5), (None, None)]


def test_a_conversations_turns_are_one_cluster_in_the_interval_for_other_cases():
    results = [*turns("a", "wrong"), *turns("b", "correct"), *turns("c", "correct")]
    apart = [replace(one, sample=replace(one.sample, conversation=None)) for one in results]
    together, alone = summarise(run_of(results)).wrong, summarise(run_of(apart)).wrong
    assert together.rate == alone.rate
    assert together.low < alone.low < alone.high < together.high


@pytest.mark.parametrize(("expect", "outcome"), [("London", "passed"), ("Paris", "failed")])
def test_pytest_gates_every_turn_of_a_conversation_and_asks_it_once(pytester, monkeypatch, expect, outcome):
    ScriptedJudges(monkeypatch)
    suite = f"repeats: 2\ncases:\n- {{id: trip, turns: [Hi, {{prompt: Where, expect: {expect}}}]}}\n"
    (pytester.path / "chat.speech.yaml").write_text(suite)
    with ScriptedSocket() as sockets:
        sockets.plays = [[words("London"), sound(tone(0.1, 200 + n).tobytes()), done()] for n in range(4)]
        options = [f"--speech-endpoint={sockets.url}", "--speech-protocol=realtime", "--speech-out=out"]
        pytester.runpytest(*options).assert_outcomes(**{outcome: 1})
    assert [len(visit.texts) for visit in sockets.visits] == [2, 2]
    (folder,) = (file.parent for file in pytester.path.glob("out/**/run.json"))
    assert [sample.turn for sample in RunFolder.open(folder).samples()] == [1, 2, 1, 2]
