"""Fit the built-in calibration of a panel.

    python tools/fit_calibration.py AUDIO WORK small

See benchmarks/trial_sets.py for AUDIO. WORK keeps the readings, and is shared with benchmarks/accuracy.py.
"""

import sys
from pathlib import Path

from evalkit.verdicts.refit import refit
from evalkit.workflows.judge.calibrations import BUILT_IN, write_calibration

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from fitting_sets import FITTED, PULL, WorkFolder, blank, fitting_clips


def main(audio: Path, work: Path, panel: str) -> None:
    sets = fitting_clips(WorkFolder(audio, work).heard(FITTED, panel))
    calibration = refit([clip for clips in sets.values() for clip in clips], blank(panel), PULL)
    write_calibration(calibration, BUILT_IN / f"{panel}.json")
    print(calibration)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
