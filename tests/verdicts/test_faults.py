"""The fault records of a clip, and the reason and words that follow from them."""

from dataclasses import replace

import pytest
from hand_readings import reading_in

from evalkit.listeners.panels import PANELS
from evalkit.records import Sample
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.calibrations import calibration_for

SMALL = calibration_for(PANELS["small"])
TEXT = "We found money in the garden behind the house near the river on Sunday after the long storm."


def judge(reading, **sample):
    return decide(Sample("a", reading.text, "a.wav", **sample), None, reading, SMALL)


def test_all_faults_are_kept_in_order_though_the_reason_names_three():
    changes = {
        "money": "rabbits",
        "garden": "chimney",
        "house": "pencil",
        "river": "jacket",
        "storm": "cheese",
    }
    said = TEXT
    for word, other in changes.items():
        said = said.replace(word, other)
    judgement = judge(reading_in("en", TEXT, said, said))
    changed = [fault for fault in judgement.faults if fault.word_count]
    assert [(fault.text, fault.heard) for fault in changed] == list(changes.items())
    assert [word.word for word in judgement.words if word.failed] == list(changes)
    assert len(judgement.named_words) == 3
    for fault in changed:
        word = judgement.words[fault.first_word]
        assert (fault.start_s, fault.end_s) == (word.start_s, word.end_s)
        assert 0.5 < fault.probability <= judgement.p_garbled


@pytest.mark.parametrize("said", ["Yesterday London", "London yesterday"])
def test_added_speech_has_its_own_span_in_a_clip_of_one_word(said):
    judgement = judge(replace(reading_in("en", "London", said, said), start_s=0.0, end_s=9.0))
    (word,), (fault,) = judgement.words, judgement.faults
    assert (fault.kind, fault.text, fault.heard.lower(), word.failed) == ("extra", "", "yesterday", False)
    assert fault.start_s < fault.end_s and (fault.end_s <= word.start_s or fault.start_s >= word.end_s)


def test_a_broken_clip_has_a_fault_with_or_without_a_reading():
    reading = replace(reading_in("en", TEXT, TEXT, TEXT), signal_fault="clipping: 9%", start_s=0.5, end_s=4.0)
    (fault,) = judge(reading).faults
    assert (fault.kind, fault.start_s, fault.end_s, fault.text) == ("clipping", 0.5, 4.0, TEXT)
    (fault,) = decide(Sample("a", TEXT, None, talker_fault="no audio"), None, None, SMALL).faults
    assert (fault.verdict, fault.text) == ("broken", TEXT)


@pytest.mark.parametrize(
    ("text", "signal_fault", "logp", "is_named"),
    [
        ("Guten Morgen allerseits", "runaway: 20 s", -9.0, True),
        ("Guten Morgen allerseits", "cut off: 0.5 s", -9.0, True),
        ("Guten Morgen allerseits", "cut off: 0.5 s", -3.0, False),
        ("Guten Morgen allerseits", "noise: no voice in it", -9.0, False),
        ("Guten Morgen", "cut off: 0.5 s", -9.0, False),
    ],
)
def test_a_length_that_comes_from_another_language_names_it(text, signal_fault, logp, is_named):
    reading = reading_in("de", text, text, text)
    ci = replace(reading.ci, detected_language="fr", detected_transcript=" Bonjour", language_logp=logp)
    judgement = judge(
        replace(reading, ci=ci, forced=None, phonemes=None, signal_fault=signal_fault), language="de"
    )
    assert judgement.verdict == "broken" and signal_fault in judgement.reason
    assert ("French" in judgement.reason and "German" in judgement.reason) == is_named
