"""A run of 0.2.0 stored its measures and not its flaws. It must keep the flaws that it had."""

import json
import shutil
from pathlib import Path

import pytest

from evalkit.workflows.judge.results import load_results

RUN = Path(__file__).parent / "release-0.2.0" / "run"
SLOW = {"speech_s": 2.0, "syllables": [5, 5], "slowed_nats": 0.0}
"""0.2.0 took this for a wrong sample rate in any language. Today's check allows it in Mandarin."""
FAINT = {"start_s": 0.0, "end_s": 0.5, "level_db": -30.0}
TODAYS_MEASURES = {"cuts": [], "echo": FAINT, "second_voice": {"start_s": 0.0, "end_s": 0.0, "evidence": 0.0}}


@pytest.mark.parametrize(
    ("measures", "flaws", "unchecked"), [({}, ["pace"], {"choppy", "overlap"}), (TODAYS_MEASURES, [], set())]
)
def test_a_clip_is_checked_as_by_the_version_that_measured_it(tmp_path, measures, flaws, unchecked):
    readings = shutil.copytree(RUN, tmp_path / "run") / "readings.jsonl"
    rows = [json.loads(line) for line in readings.read_text(encoding="utf-8").splitlines()]
    (row,) = [row for row in rows if (row["sample"], row["panel"]) == ("mandarin", "signal-1")]
    row["reading"] |= SLOW | measures
    readings.write_text("".join(f"{json.dumps(row)}\n" for row in rows))

    (judged,) = [
        one.judgement for one in load_results(tmp_path / "run").results if one.sample.id == "mandarin"
    ]
    assert [flaw.kind for flaw in judged.flaws] == flaws
    assert judged.unchecked.keys() & {"choppy", "overlap"} == unchecked
