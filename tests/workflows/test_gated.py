"""The gates' logic, on hand-built results."""

from dataclasses import replace
from pathlib import Path

import pytest
from judged_runs import result, results

from evalkit.records import ListenerCall, WordVerdict
from evalkit.reporting.document import Document
from evalkit.reporting.results.evidence import clip_evidence
from evalkit.reporting.terminal.render import as_text
from evalkit.stats.gates.planned import FixedGate, Requirement
from evalkit.stats.gates.sequential import plan_sequential
from evalkit.workflows.gated import RunningGate


def gate_on(stream, gate, on="garbled", concurrency=1, **allowance):
    running, drawn, ended = RunningGate(gate, on, **allowance), [], None
    while ended is None:
        repeats = running.next_repeats(concurrency)
        drawn.extend(repeats)
        ended = running.read([stream[repeat] for repeat in repeats])
    return ended, drawn


@pytest.mark.parametrize(
    ("letters", "on", "outcome", "read"),
    [
        ("ccwc", "garbled", "passed", 4),
        ("cdwc", "garbled", "failed", 4),
        ("cdwc", "wrong", "passed", 4),
        ("cbwc", "wrong", "failed", 4),
        ("ececcc", "garbled", "passed", 6),
        ("ececww", "garbled", "failed", 6),
        ("ececcecccc", "garbled", "undecided", 6),
        ("eeeeeeee", "garbled", "undecided", 3),
        ("wweeee", "garbled", "failed", 5),
    ],
)
def test_errors_are_replaced_up_to_a_limit_and_are_excluded_from_rates(letters, on, outcome, read):
    ended, _ = gate_on(results(letters), FixedGate(4, 1), on, max_errors=0.34)
    assert (ended.gate.status, len(ended.results)) == (outcome, read)
    assert ended.garbled.trials == read - letters[:read].count("e")


@pytest.mark.parametrize(("errors", "outcome"), [(2, "passed"), (3, "undecided")])
def test_by_default_one_sample_in_twenty_may_be_an_error(errors, outcome):
    ended, _ = gate_on(results("e" * errors + "c" * 40), FixedGate(40, 11))
    assert ended.gate.status == outcome
    assert ended.gate.reason.startswith("3 of 3 samples are errors") is (outcome == "undecided")


def test_a_sequential_pass_waits_until_its_errors_are_within_the_allowance():
    gate = plan_sequential(Requirement(0.2, 0.4))
    early, _ = gate_on(results("c" * 200), gate)
    assert (early.gate.status, len(early.results) < 20) == ("passed", True)
    for concurrency in (1, 7):
        late, _ = gate_on(results("ee" + "c" * 200), gate, concurrency=concurrency)
        assert (late.gate.status, late.gate.reason, len(late.results)) == ("passed", early.gate.reason, 40)


@pytest.mark.parametrize("letters", ["c" * 200, "cw" * 100, "ccceccdccccw" + "c" * 200, "w" * 8 + "c" * 200])
def test_concurrency_does_not_change_a_sequential_decision(letters):
    gate = plan_sequential(Requirement(0.2, 0.4))
    wanted = gate.decide(letter != "c" for letter in letters.replace("e", ""))
    for concurrency in (1, 5, 16):
        ended, drawn = gate_on(results(letters), gate, concurrency=concurrency)
        assert ended.gate.status == f"{wanted.outcome}ed"
        assert ended.gate.reason.startswith(f"{wanted.failures} of {wanted.samples} clips")
        assert len(drawn) < len(ended.results) + concurrency


@pytest.mark.parametrize("sample", [{}, {"seed": None}], ids=["new seeds", "no seeds"])
def test_identical_clips_pass_no_gate(sample):
    ended, _ = gate_on(results("c" * 40, audio_sha256="same", **sample), FixedGate(5, 1))
    assert ended.gate.status == "failed"
    assert "all the same" in ended.gate.reason


def test_a_thinker_fault_ends_the_gate_and_is_no_garble():
    stream = results("c" * 67)
    stream[2] = result(2, thinker_fault='wrote "Paris", expected "London"')
    ended, drawn = gate_on(stream, FixedGate(67, 21))
    assert (ended.gate.status, ended.garbled.failures, len(drawn)) == ("failed", 0, 8)


def test_evidence_aligns_the_named_word_of_a_long_text():
    good = WordVerdict("no", 0.3, expected_phones=("n", "oʊ"), heard_phones=("n", "oʊ"))
    bad = WordVerdict("London", 0.2, 1.0, 1.5, tuple("lʌndən"), tuple("wʌndə"))
    calls = (ListenerCall("ci", "Won\x1b[2Jda", False), ListenerCall("phonemes", "", None, "not English"))
    words = (*(replace(good, word=f"no{n}") for n in range(9)), bad)
    evidence = clip_evidence(
        result(3, "degraded", words=words, named_words=("London",), calls=calls), Path("r")
    )
    lines = as_text(Document("Done.", [evidence])).splitlines()[2:]
    assert lines[1:3] == ["  ci        Won [2Jda  [fail]", "  phonemes  (abstains: not English)"]
    assert lines[-6:] == [
        "  word      London, 1.00 to 1.50 s",
        "  expected  l ʌ n d ə n",
        "  heard     w ʌ n d ə -",
        "            ^         ^",
        "  seed      3",
        "  audio     r/audio/london-003.wav",
    ]
