import math

import pytest

from evalkit.text.upstream import ci_judge_passes, passing_clause, similarity


@pytest.mark.parametrize(
    ("reply", "transcript", "passes"),
    [
        ("London", " London.", True),
        ("London", " on", True),
        ("London", " Londonderry", True),
        ("London", " Lon don", False),
        ("London", " 런던", False),
        ("London", " ...", False),
        ("London", "", False),
        ("four", " 4", False),
        # The shorter is chosen before punctuation goes, and a tie goes to the reply.
        ("on......", " London", False),
        ("on.....", " London", True),
        # The transcript's leading space takes it from 15 characters to 16.
        ("the quick brown fox jumps over it", "the quick brown", True),
        ("the quick brown fox jumps over it", " the quick brown", False),
        ("It runs at eight kilohertz, or ten.", " it runs at 8 kHz or 10", True),
        ("这个问题很难回答，我们需要更多时间。", " 這個問題 很難回答 我們需要更多時間", True),
        ("The tower has sixty steps", " The tower has 60 steps", False),
    ],
)
@pytest.mark.parametrize("rule", ["chat", "0.1.0"])
def test_chat(reply, transcript, passes, rule):
    assert ci_judge_passes(reply, transcript, rule) is passes


BRIDGE = "We meet at the bridge"
ELEVEN_WORDS = "I do go to it as we do, so be it"


@pytest.mark.parametrize(
    ("reply", "transcript", "passes"),
    [
        (BRIDGE, f" {BRIDGE}, thanks everybody", True),
        (BRIDGE, f" {BRIDGE}, thank you everybody", False),
        (BRIDGE, f" Thanks everybody. {BRIDGE}", False),
        (BRIDGE, f" {BRIDGE}water everybody", False),
        (ELEVEN_WORDS, f" {ELEVEN_WORDS} thanks again everybody", True),
        (ELEVEN_WORDS, f" {ELEVEN_WORDS} thanks once again everybody", False),
        ("." * 20, " Thanks everybody.", False),
    ],
)
def test_only_todays_chat_rule_tolerates_a_tail(reply, transcript, passes):
    assert passing_clause(reply, transcript, "chat") == ("tail" if passes else None)
    assert not ci_judge_passes(reply, transcript, "0.1.0")
    assert not ci_judge_passes(reply, transcript, "speech")


@pytest.mark.parametrize(
    ("text", "transcript", "clause"),
    [
        ("London", " London.", "similarity"),
        ("London", " On.", None),
        ("Seven", " 7", "substring"),
        ("London", " Londonderry", "substring"),
        ("London", " It is London", "substring"),
        ("London", " It is in London", None),
        ("...", " Yes", None),
        (BRIDGE, " We meet at the fridge", None),
    ],
)
def test_the_speech_endpoints_rule(text, transcript, clause):
    assert passing_clause(text, transcript, "speech") == clause


def test_the_speech_endpoint_needs_more_similarity_than_chat():
    texts = "We meet at the old stone bridge", " We meet at the old stone fridge"
    assert 0.8 < similarity(*texts) < 0.9
    assert (ci_judge_passes(*texts, "chat"), ci_judge_passes(*texts, "speech")) == (True, False)


def test_similarity_is_the_trigram_cosine_times_the_length_ratio():
    assert similarity("abcd", "abcde") == pytest.approx(2 / math.sqrt(2 * 3) * 2 * 4 / 9)
    assert similarity("ab", "ab") == 0
