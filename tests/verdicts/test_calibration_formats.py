"""Calibration files of today's format, and the built-in calibration."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from heard_runs import reading

from evalkit.errors import InputError
from evalkit.listeners.panels import PANELS
from evalkit.verdicts.network import KINDS, FaultKind, fault_log_odds
from evalkit.workflows.judge.calibrations import calibration_for, write_calibration
from evalkit.workflows.judge.verdict_models import calibration_record

MODELS = PANELS["small"]
BUILT_IN = calibration_for(MODELS)


@pytest.mark.parametrize("panel", PANELS)
def test_the_built_in_calibration_changes_nothing(panel):
    calibration, heard = calibration_for(PANELS[panel]), reading("London", "Monday")
    assert calibration.calibrated
    np.testing.assert_array_equal(calibration.log_odds(heard), fault_log_odds(heard))


def test_a_groups_shift_moves_only_its_kinds():
    heard = reading("Come to London")
    adjusted = replace(BUILT_IN, shift=-1.0, group_shifts={"lost": 3.0}).log_odds(heard)
    moves = [2.0 if kind in (FaultKind.LOST, FaultKind.CUT) else -1.0 for kind in KINDS]
    np.testing.assert_allclose(adjusted, fault_log_odds(heard) + moves, atol=1e-5)


@pytest.mark.parametrize(
    ("forced", "calibrated"),
    [
        ("openai/whisper-medium", True),
        ("openai/whisper-large-v2", True),
        ("/models/whisper-large-v3-turbo/", True),
        ("weights/large-v3.pt", True),
        ("/hub/models--openai--whisper-small/snapshots/973afd24", True),
        ("openai/whisper-tiny", False),
        ("base.pt", False),
        ("someone/whisper-small-hindi", False),
        ("/small/ours", False),
    ],
)
def test_it_counts_as_calibrated_only_with_a_whisper_like_those_it_was_fitted_with(forced, calibrated):
    assert calibration_for(MODELS | {"forced": forced}).calibrated is calibrated


def test_a_calibration_is_read_as_it_was_written(tmp_path):
    ours = replace(BUILT_IN, name="ours", shift=-1.25, group_shifts={"added": 0.5}, line=0.7)
    write_calibration(ours, tmp_path / "ours.json")
    assert json.loads((tmp_path / "ours.json").read_text())["format_version"] == 3
    assert calibration_for(MODELS, tmp_path / "ours.json") == ours


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 4}, "Upgrade evalkit"),
        ({"group_shifts": {"hummed": 1.0}}, "'hummed'"),
        ({"line": 1.0}, "between 0 and 1"),
        ({"shift": math.nan}, "shift is nan"),
        ({"group_shifts": {"lost": -math.inf}}, "lost is -inf"),
        ({"shift": "high"}, "shift"),
        ({"second_opinion_weight": 0.5}, "second_opinion"),
        ({"network": "another"}, "evalkit calibrate"),
        ({"models": PANELS["turbo"]}, "forced role"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(tmp_path, change, message):
    write_calibration(replace(BUILT_IN, **change), tmp_path / "ours.json")
    with pytest.raises(InputError, match=message):
        calibration_for(MODELS, tmp_path / "ours.json")


@pytest.mark.parametrize("content", [b"", b"[1]", b"{}", b"\xff\xfe\x00", b'{"name": "a", "models": {}}'])
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "ours.json").write_bytes(content)
    with pytest.raises(InputError, match="is not a file from"):
        calibration_for(MODELS, tmp_path / "ours.json")


def test_calibrations_that_can_give_other_verdicts_have_other_labels():
    changes = [
        {},
        {"network": "another"},
        {"shift": 0.001},
        {"group_shifts": {"lost": 1.0}},
        {"group_shifts": {"added": 1.0}},
        *(
            {"second_opinion_weight": weight, "models": MODELS | {"second_opinion": model}}
            for weight, model in ((0.5, "ours"), (0.5, "theirs"), (1.0, "ours"))
        ),
    ]
    assert len({calibration_record(replace(BUILT_IN, **change)).label for change in changes}) == len(changes)
