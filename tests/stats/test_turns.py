"""The counts at each turn of a run's conversations, and the test for a trend."""

import random

import pytest
from judged_runs import VERDICTS, result

from evalkit.records import Flaw, FlawKind
from evalkit.reporting.document import Document
from evalkit.reporting.results.turns import turn_sections
from evalkit.reporting.terminal.render import as_text
from evalkit.stats.trials import select_trials
from evalkit.stats.turns import Count, by_turn

OTHER_VOICE = {"flaws": (Flaw(FlawKind.OTHER_VOICE, 0, 1, "another voice"),)}
NO_VOICE = {"unchecked": {FlawKind.OTHER_VOICE: "too short"}}


def talk(*takes, name="trip"):
    """Make conversations from a letter for each turn: a verdict's, o for another voice, or s for short."""
    return [
        result(
            repeat,
            VERDICTS.get(letter, "correct"),
            case=f"{name}-turn{turn}",
            sample={"conversation": name, "turn": turn, "first_audio_s": 0.1 * turn},
            **{"o": OTHER_VOICE, "s": NO_VOICE}.get(letter, {}),
        )
        for repeat, letters in enumerate(takes)
        for turn, letter in enumerate(letters, start=1)
    ]


def test_faults_errors_and_waits_are_counted_at_each_turn():
    found = by_turn(select_trials([*talk("cdw", "cee", "sco"), result(0, "wrong")]))
    assert [turn.faults["garbled"] for turn in found.turns] == [Count(0, 3), Count(1, 2), Count(1, 2)]
    assert [turn.faults["other_voice"] for turn in found.turns] == [Count(0, 2), Count(0, 2), Count(1, 2)]
    assert [(turn.errors, turn.median_first_audio_s) for turn in found.turns] == [
        (0, 0.1),
        (1, 0.2),
        (1, 0.3),
    ]


def test_a_run_without_conversations_has_no_table():
    assert by_turn(select_trials([result(0)])) is None


@pytest.mark.parametrize(
    ("take", "name", "word"), [("ccw", "wrong", "rises"), ("occ", "other_voice", "falls")]
)
def test_a_trend_is_found_and_named_with_its_direction(take, name, word):
    found = by_turn(select_trials(talk(*[take] * 10)))
    assert found.trends[name].p_value == pytest.approx(5 * 2 * 0.5**10)
    assert found.trends["thinker_faults"].p_value == 1
    assert word in as_text(Document("Done.", list(turn_sections(found))))


def test_a_voice_that_could_not_be_compared_is_not_called_steady():
    assert "other_voice" not in by_turn(select_trials(talk("ss", "sc"))).trends


def test_bad_conversations_with_no_trend_seldom_show_one():
    chance = random.Random(1)

    def take():
        rate = chance.choice([0.05, 0.6])
        return "".join("w" if chance.random() < rate else "c" for _ in range(4))

    runs = [by_turn(select_trials(talk(*(take() for _ in range(25))))) for _ in range(100)]
    assert sum(any(trend.p_value < 0.05 for trend in run.trends.values()) for run in runs) <= 5
