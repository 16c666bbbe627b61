"""Fit the built-in calibration of a panel.

    python tools/fit_calibration.py AUDIO WORK small

See trial_sets.py for AUDIO. WORK keeps the readings, and is shared with accuracy.py.
"""

import sys
from dataclasses import replace
from pathlib import Path

from trial_sets import FITTED, build

from evalkit.inputs.labels import own_labels
from evalkit.listeners.panels import PANELS
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.calibration import Calibration, Fusion
from evalkit.verdicts.features import PHONE_FEATURES, WHISPER_FEATURES
from evalkit.verdicts.refit import Labelled, refit
from evalkit.workflows.calibrate.job import labelled_clips
from evalkit.workflows.judge.calibrations import BUILT_IN, write_calibration
from evalkit.workflows.judge.job import Judge, JudgeOptions
from evalkit.workflows.judge.results import find_panel

PULL = 0.1
WEIGHTS = {"rhymes": 1.0, "commands": 1.5, "learners": 2.0, "learners-edited": 0.3, "synthetic": 3.0}
"""Sets of many speakers, and the small sets of sentences, count for more than their size."""


def blank(panel: str) -> Calibration:
    """The features that a panel weighs. In `small`, the CI seat repeats the forced one."""
    whisper = [name for name in WHISPER_FEATURES if panel != "small" or not name.startswith("ci_")]
    fused = [*whisper, *PHONE_FEATURES]
    whisper_only, both = (Fusion(dict.fromkeys(names, 0.0), 0.0, 0.0) for names in (whisper, fused))
    return Calibration(panel, PANELS[panel], whisper_only, both, ", ".join(FITTED))


def hear(names: tuple[str, ...], audio: Path, work: Path, panel: str) -> dict[str, RunFolder]:
    judge = Judge(JudgeOptions(panel=panel))
    runs = {name: build(name, audio, work) for name in names}
    for run in runs.values():
        judge.judge(run)
    return runs


def fitting_clips(runs: dict[str, RunFolder], panel: str) -> dict[str, list[Labelled]]:
    return {
        name: [
            replace(clip, weight=WEIGHTS[name])
            for clip in labelled_clips(
                runs[name], find_panel(runs[name], panel), own_labels(runs[name].samples())
            )
        ]
        for name in FITTED
    }


def main(audio: Path, work: Path, panel: str) -> None:
    sets = fitting_clips(hear(FITTED, audio, work, panel), panel)
    calibration = refit([clip for clips in sets.values() for clip in clips], blank(panel), PULL)
    write_calibration(calibration, BUILT_IN / f"{panel}.json")
    print(calibration)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
