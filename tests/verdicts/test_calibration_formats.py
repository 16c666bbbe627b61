import json
import math
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from hand_readings import mandarin_reading, reading_of
from heard_runs import decide_as_stored

from evalkit.errors import InputError
from evalkit.listeners.panels import PANELS
from evalkit.records import Sample, SelfCheck
from evalkit.verdicts.calibration import Weights
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.calibrations import (
    calibration_for,
    calibration_record,
    read_calibration,
    write_calibration,
)

FORMAT_1 = Path(__file__).parents[1] / "stored" / "format-1" / "calibration.json"
FORMAT_2 = FORMAT_1.parents[1] / "release-0.2.0" / "calibration.json"
SMALL = calibration_for(PANELS["small"])


def label_of(calibration):
    return calibration_record(calibration).label


def judge(reading, calibration):
    return decide(Sample("a", reading.text, "a.wav"), None, reading, calibration)


def test_format_1_keeps_its_weights_and_gets_the_built_in_checks():
    stored, opened = read_calibration(FORMAT_1), calibration_for(PANELS["small"], FORMAT_1)
    assert stored.checks == {}
    assert (opened.fused, opened.whisper_only) == (stored.fused, stored.whisper_only)
    assert (opened.checks, opened.guessed_share) == (SMALL.checks, 1)
    assert judge(reading_of("book", "book", "b ʊ k"), opened).verdict == "correct"
    assert judge(reading_of("book", "book", "b ʊ k _ b ʊ k"), opened).reason.startswith("book is repeated")
    assert judge(mandarin_reading("北京", "北京", "北京"), opened).verdict == "correct"
    assert judge(mandarin_reading("北京", "北京", "北北京"), opened).reason.startswith("北 is repeated")


@pytest.mark.parametrize("file", [None, FORMAT_1], ids=["built in", "format 1"])
@pytest.mark.parametrize(
    ("forced", "phonemes", "verdict", "reason"),
    [
        ("London", "l ʌ n d ə n", "correct", "heard as written"),
        ("Lender", "l ɛ n d ɚ", "wrong", 'London was heard as "Lender"'),
        ("London", "l ʌ n d ə n _ b ɑ z i", "wrong", "extra speech after London: b ɑ z i"),
    ],
)
def test_a_reading_of_version_1_has_no_gaps_and_still_decides(file, forced, phonemes, verdict, reason):
    reading = reading_of("London", forced, phonemes)
    reading = replace(reading, phonemes=replace(reading.phonemes, gaps=(), ending=None))
    judgement = decide_as_stored(reading, calibration_for(PANELS["small"], file), readings_version=1)
    assert judgement.verdict == verdict
    assert judgement.reason.startswith(reason)


def test_format_2_keeps_its_weights_for_mandarin():
    stored, opened = json.loads(FORMAT_2.read_text()), read_calibration(FORMAT_2)
    assert asdict(opened.weights("zh")) == stored["mandarin"]
    assert opened.weights("en") is opened.weights("de") is opened


def test_a_calibration_is_read_as_it_was_written(tmp_path):
    checks = {"added": replace(SMALL.checks["added"], bias=-1.25)}
    own = replace(SMALL, name="ours", checks=checks, guessed_share=0.25, line=0.7, deaf=("ci",))
    write_calibration(own, tmp_path / "ours.json")
    assert json.loads((tmp_path / "ours.json").read_text())["format_version"] == 3
    assert calibration_for(PANELS["small"], tmp_path / "ours.json") == own


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 4}, "Upgrade evalkit"),
        ({"checks": {"hummed": SMALL.checks["added"]}}, "has a check 'hummed'"),
        ({"checks": {"lost": SMALL.checks["added"]}}, "must weigh some of"),
        (
            {"languages": {"zh": replace(SMALL.languages["zh"], checks={"cut": SMALL.fused})}},
            "must weigh some of",
        ),
        ({"line": 1.0}, "between 0 and 1"),
        ({"guessed_share": math.nan}, "guessed_share is nan"),
        ({"fused": replace(SMALL.fused, bias=-math.inf)}, "bias is -inf"),
        (
            {
                "languages": {
                    "zh": replace(
                        SMALL.languages["zh"], fused=replace(SMALL.fused, weights={"ci_doubt": math.inf})
                    )
                }
            },
            "inf",
        ),
        ({"deaf": ("voice",)}, "as deaf"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(tmp_path, change, message):
    write_calibration(replace(SMALL, **change), tmp_path / "ours.json")
    with pytest.raises(InputError, match=message):
        read_calibration(tmp_path / "ours.json")


@pytest.mark.parametrize(
    "check", [None, SelfCheck("kit 1", 9, 0, 9, 0, {})], ids=["fitted", "self-calibrated"]
)
def test_calibrations_that_can_give_other_verdicts_have_other_labels(check):
    only_phones = replace(SMALL.checks["lost"], weights={"phones": 1.0})
    changes = [
        {},
        {"guessed_share": 1.0},
        {"guessed_share": 0.4},
        {"languages": {"zh": replace(SMALL.languages["zh"], guessed_share=1.0)}},
        {"languages": {}},
        {"languages": {"zh": Weights(SMALL.whisper_only)}},
        {"languages": {**SMALL.languages, "de": SMALL.languages["zh"]}},
        {"deaf": ("ci",)},
        {"deaf": ("phonemes",)},
        {"fused": replace(SMALL.fused, bias=0.0)},
        {"checks": {"lost": only_phones}},
        {"checks": {"cut": only_phones}},
    ]
    assert len({label_of(replace(SMALL, self_check=check, **change)) for change in changes}) == len(changes)


def test_the_labels_that_nightly_histories_hold_are_kept():
    calibrations = [calibration_for(PANELS[name]) for name in ("small", "turbo", "full")]
    calibrations += [read_calibration(FORMAT_1), calibration_for(PANELS["small"], FORMAT_1)]
    assert list(map(label_of, calibrations)) == [
        "small (c16035)",
        "turbo (0799a8)",
        "carried over from small (af50b7)",
        "ours (9b0609)",
        "ours (d444cf)",
    ]
