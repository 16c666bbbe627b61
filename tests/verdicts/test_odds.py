"""How a clip's probability depends on the length of its text, and its verdict on the threshold."""

from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest
from hand_readings import reading_in, reading_of, usual_phones

from evalkit.listeners.panels import PANELS
from evalkit.records import Sample
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.calibrations import calibration_for

SMALL = calibration_for(PANELS["small"])
SENTENCES = {
    "en": "We found money in the garden behind the house. ",
    "de": "Wir fanden heute Geld im Garten hinter dem Haus. ",
    "zh": "我们在花园里找到了钱。",
}
WORDS = ("yellow", "garden", "money", "window", "basket", "seven", "river", "table", "moon", "found")
THRESHOLDS = (0.001, 0.05, 0.3, 0.5, 0.7, 0.95, 0.999)


def judge(reading, threshold=0.5):
    return decide(Sample("a", reading.text, "a.wav"), None, reading, replace(SMALL, line=threshold))


@pytest.mark.parametrize("language", SENTENCES)
def test_a_long_good_text_is_no_likelier_to_fail_than_a_short_one(language):
    short, medium, long = (
        judge(reading_in(language, *[SENTENCES[language] * copies] * 3)) for copies in (1, 4, 16)
    )
    assert [short.verdict, medium.verdict, long.verdict] == ["correct"] * 3
    assert max(medium.p_garbled, long.p_garbled) < short.p_garbled + 0.05


def test_one_fault_still_fails_a_long_text():
    text = SENTENCES["en"] * 16
    said = text.replace("money", "rivers", 1)
    judgement = judge(reading_in("en", text, said, said))
    assert judgement.verdict == "wrong"
    assert [index for index, word in enumerate(judgement.words) if word.failed] == [2]


def test_a_higher_threshold_never_fails_more_clips_or_words_and_changes_no_probability():
    random, counts = Random(0), set()
    for _ in range(30):
        words = random.sample(WORDS, random.randint(1, 6))
        said = " ".join(word if random.random() < 0.75 else random.choice(WORDS) for word in words)
        text = " ".join(words)
        scores = {"logp": -random.uniform(1, 10), "sureness": random.uniform(4, 12)}
        reading = reading_of(text, random.choice([text, said]), usual_phones(said), **scores)
        judged = [judge(reading, threshold) for threshold in THRESHOLDS]
        (p_garbled,) = {judgement.p_garbled for judgement in judged}
        fails = [judgement.verdict != "correct" for judgement in judged]
        assert fails == [p_garbled > threshold for threshold in THRESHOLDS]
        failed = [{index for index, word in enumerate(one.words) if word.failed} for one in judged]
        assert all(higher <= lower for lower, higher in pairwise(failed))
        counts.add(sum(fails))
    assert len(counts) > 2, "The clips must lie between the thresholds."
