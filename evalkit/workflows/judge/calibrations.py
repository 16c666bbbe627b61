"""Read and write calibration files, choose a panel's calibration, and make a `Judge` of the two."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from evalkit import verdicts
from evalkit.errors import InputError, Mention
from evalkit.judges import CalibrationRecord, Judge, PanelRecord
from evalkit.read_log import log_read
from evalkit.store.outputs import write_output
from evalkit.upgrade.calibrations import upgrade_calibration
from evalkit.upgrade.labels import calibration_label
from evalkit.verdicts.calibration import Calibration, Fusion
from evalkit.verdicts.calibration_json import parse_calibration
from evalkit.verdicts.checks import SLURRED

BUILT_IN = Path(verdicts.__file__).parent / "data"
"""`tools/fit_calibration.py` writes these."""

TWO_WRONG_SOUNDS = Fusion({"misfit": 0.9}, bias=-6.0, length_power=0.0)
"""Fails a long word with two clearly wrong sounds, whatever Whisper hears. Set by hand: a model that was
trained on phonemes deserves more trust than the fit gives to `small`'s little head."""


def calibration_for(models: Mapping[str, str], file: str | Path | None = None) -> Calibration:
    """Return the calibration in `file`, which must fit these models, or else their built-in one."""
    if file is None:
        return _built_in(models)
    stored = read_calibration(Path(file))
    log_read(file)
    for role, model in models.items():
        if stored.models.get(role) != model:
            raise InputError(
                f"{file} was fitted with {stored.models.get(role)} in the {role} role, and this panel has "
                f"{model}. Judge with that panel, or run `evalkit calibrate` for this one."
            )
    return upgrade_calibration(stored, _built_in(models))


def _built_in(models: Mapping[str, str]) -> Calibration:
    """Return the built-in fit for these models, or else `small`'s weights, carried over.

    Those give the CI judge no vote on a changed word, so its false alarms cannot overrule a larger model.
    """
    turbo, small = (read_calibration(BUILT_IN / f"{name}.json") for name in ("turbo", "small"))
    for built_in in (turbo, small):
        if built_in.models == models:
            return built_in
    checks = {**small.checks, SLURRED: TWO_WRONG_SOUNDS}
    return replace(small, name="carried over from small", models=models, labelled=False, checks=checks)


def make_judge(panel: PanelRecord, calibration: Calibration) -> Judge:
    """Make the judge that has this panel, this calibration, and the calibration's threshold."""
    return Judge(panel, calibration_record(calibration), calibration.line)


def calibration_record(calibration: Calibration) -> CalibrationRecord:
    content = asdict(calibration)
    return CalibrationRecord(calibration_label(content), calibration.calibrated, content)


def calibration_of(judge: Judge, folder: Path) -> Calibration:
    """Parse the calibration of a judge that the run in `folder` records, by the same rules as a file."""
    with reading_the_record(folder) as source:
        return parse_calibration(judge.calibration_json, source)


@contextmanager
def reading_the_record(folder: Path) -> Iterator[str]:
    """Yield the name for a run's recorded calibration in errors, and add the fix to any error about it."""
    try:
        yield f"The calibration recorded in {folder}"
    except InputError as error:
        raise InputError(error, " Judge the run again with ", Mention("cache", False), ".") from error


def read_calibration(path: Path) -> Calibration:
    try:
        return parse_calibration(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read the calibration {path}: {error.strerror}.") from error


def write_calibration(calibration: Calibration, path: Path) -> None:
    write_output(path, json.dumps(asdict(calibration), indent=2) + "\n")
