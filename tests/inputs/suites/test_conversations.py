"""Suites whose cases have `turns`."""

import json

import pytest
from media_files import write_media

from evalkit.errors import InputError
from evalkit.inputs.suites import conversations
from evalkit.inputs.suites.suite import load_suite
from evalkit.records import conversations_of

TRIP = """\
cases:
  - id: trip
    language: de
    voice: ethan
    tags: {kind: travel, level: easy}
    history: [Hallo, Guten Tag]
    turns:
      - Ich fahre weg.
      - {audio: a.wav, expect: Paris, tags: {level: hard}}
      - {id: last, read: Good night., language: en, voice: aiden}
  - prompt: Alone
"""


@pytest.fixture
def load(tmp_path):
    def load(text, name="suite.yaml"):
        (write_media(tmp_path) / name).write_text(text)
        return load_suite(tmp_path / name).cases

    return load


def test_each_turn_is_a_case_with_what_its_conversation_shares(load):
    cases = load(TRIP)
    assert [(c.id, c.conversation, c.turn, c.language, c.voice, c.expect) for c in cases] == [
        ("trip-turn1", "trip", 1, "de", "ethan", ()),
        ("trip-turn2", "trip", 2, "de", "ethan", ("Paris",)),
        ("last", "trip", 3, "en", "aiden", ("Good night.",)),
        ("alone", None, None, "en", None, ()),
    ]
    assert cases[1].tags == {"kind": "travel", "level": "hard"}
    assert list(map(len, conversations_of(cases))) == [3, 1]
    sent = cases[2].after(["Wohin?", "Paris"]).history
    assert [turn.content for turn in sent] == ["Hallo", "Guten Tag", "Ich fahre weg.", "Wohin?", "", "Paris"]
    assert [turn.role for turn in sent] == ["user", "assistant"] * 3
    assert sent[4].audio == cases[1].audio


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", json.dumps({"id": "c", "turns": ["Hi", {"prompt": "Where?", "expect": "Paris"}]})),
        ("a.csv", "id,turns\nc,Hi|Where?\n"),
        ("a.csv", 'id,prompt,turns\nc,,"[""Hi"", {""prompt"": ""Where?""}]"\n'),
    ],
)
def test_tables_and_json_lines_have_turns_too(load, name, text):
    assert [(case.id, case.prompt) for case in load(text, name)] == [("c-turn1", "Hi"), ("c-turn2", "Where?")]


def test_a_column_that_counts_turns_makes_no_conversation(load):
    assert [(case.prompt, case.turn) for case in load("prompt,turns\nHi there,3\n", "a.csv")] == [
        ("Hi there", None)
    ]


def test_conversations_that_open_alike_get_ids_of_their_own(load):
    cases = load("cases:\n- turns: [Hi, One]\n- turns: [Hi, Two]\n- prompt: Hi\n")
    assert len({case.id for case in cases}) == 5
    assert len({case.conversation for case in cases}) == 3


@pytest.mark.parametrize(
    ("case", "named"),
    [
        ("{turns: []}", "`turns`"),
        ("{turns: Hello}", "`turns`"),
        ("{turns: [Hi], expect: Paris}", "`expect`"),
        ("{turns: [Hi], prompt: Hello}", "`prompt`"),
        ("{turns: [{turns: [Hi]}]}", "`turns`"),
        ("{turns: [{prompt: Hi, history: [A, B]}]}", "`history`"),
        ("{turns: [{role: user, content: Hi}]}", "`history`"),
        ("{turns: [{expect: Paris}]}", "`prompt`"),
        ("{turns: [Hi], pronunciations: {Hi: /%%/}}", "%%"),
        ("{turns: [" + "Hi, " * 101 + "]}", "100"),
        ("{id: first, turns: [{id: other, prompt: Hi}]}", "'first'"),
    ],
    ids=range(11),
)
def test_a_mistake_is_named_with_its_line(load, case, named):
    with pytest.raises(InputError, match=f"line 3.*{named}"):
        load(f"cases:\n- {{id: first, turns: [Hello]}}\n- {case}\n")


def test_the_limit_on_media_is_for_all_that_the_last_turn_sends(load, monkeypatch):
    monkeypatch.setattr(conversations, "MAX_CASE_BYTES", 100_000)
    assert len(load("cases:\n- turns: [{audio: a.wav}, Again]\n")) == 2
    with pytest.raises(InputError, match="media"):
        load("cases:\n- turns: [{audio: a.wav}, {audio: a.wav}]\n")
