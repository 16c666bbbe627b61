"""The fit, on readings built by hand."""

from dataclasses import replace

import pytest
from hand_readings import reading_of

from evalkit.listeners.panels import PANELS
from evalkit.readings import Ending
from evalkit.records import Sample
from evalkit.verdicts.decide import decide
from evalkit.verdicts.refit import Labelled
from evalkit.workflows.judge.calibrations import calibration_for
from evalkit.workflows.self_calibration import fit

START = calibration_for(PANELS["full"])
SAMPLE = Sample("kit", "coat", "kit", extra={"fault": ""})
GOOD = reading_of("coat", "coat", "k oʊ t", logp=-6)
WRONG = reading_of("coat", "boat", "b oʊ t", logp=-6)


def kit(wrong=WRONG, good=GOOD):
    pair = ((good, False), (wrong, True))
    return [Labelled(SAMPLE, *clip, str(number)) for number in range(14) for clip in pair]


def test_a_forced_whisper_that_cannot_hear_is_replaced_by_the_ci_judges():
    fitted = fit.fit_to_kit(kit(replace(WRONG, forced=GOOD.forced)), START)
    assert fitted.self_check.deaf == {"forced": PANELS["full"]["forced"]}
    assert decide(SAMPLE, None, replace(GOOD, forced=WRONG.forced), fitted).p_garbled == pytest.approx(
        decide(SAMPLE, None, GOOD, fitted).p_garbled
    )


def test_the_result_leaves_room_for_speech_less_clear_than_the_kits(monkeypatch):
    fitted = fit.fit_to_kit(kit(), START)
    monkeypatch.setattr(fit, "_with_margin", lambda own: own)
    tight = fit.fit_to_kit(kit(), START)
    assert fitted.fused.bias < tight.fused.bias
    assert (fitted.self_check.good_failed, fitted.self_check.garbled_passed) == (0, 0)


def test_an_abrupt_end_keeps_the_weights_that_real_speech_taught():
    ending = Ending(at_s=0.2, level_db=-10.0, cut_nats=5.0)
    abrupt = replace(GOOD, phonemes=replace(GOOD.phonemes, ending=ending))
    fitted = fit.fit_to_kit(kit(good=abrupt), START)
    assert fitted.checks["cut"] == START.checks["cut"]
    assert fitted.fused.weights != START.fused.weights
