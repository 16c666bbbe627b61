"""Read and write calibration files, choose a panel's calibration, and make a `Judge` of the two."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from evalkit.errors import InputError, Mention
from evalkit.judges import SECOND_OPINION, CalibrationRecord, Judge, PanelRecord
from evalkit.listeners.panels import READINGS_VERSION
from evalkit.read_log import log_read
from evalkit.store.cache import digest
from evalkit.store.outputs import write_output
from evalkit.upgrade.verdicts import earlier_calibration, has_earlier_readings, is_earlier_calibration
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.calibration_json import not_a_calibration, parse_calibration
from evalkit.verdicts.network import network_revision

FITTED_WHISPERS = re.compile(
    r"(^|/|--)(whisper-)?(small|medium|turbo|large(-v\d)?(-turbo)?)(\.pt|/snapshots/\w+)?$", re.IGNORECASE
)
"""The sizes for which the verdict model holds, as a hub name, a folder, a file or the hub's cached copy."""


def calibration_for(models: Mapping[str, str], file: str | Path | None = None) -> Calibration:
    """Return the calibration for new readings by these models: the one in `file`, or else the built-in."""
    if file is None:
        is_fitted = FITTED_WHISPERS.search(Path(models["forced"]).as_posix())
        return Calibration(models=models, calibrated=bool(is_fitted))
    stored = _read_json(file)
    if is_earlier_calibration(stored):
        raise _outdated(file)
    calibration = parse_calibration(stored, str(file))
    if calibration.network != network_revision():
        raise _outdated(file)
    _require_models(calibration.models, models, file)
    return calibration


def judge_with_file(panel: PanelRecord, file: str | Path) -> Judge:
    """Make the judge of a recorded panel and a calibration file. Either may be of an earlier release."""
    stored = _read_json(file)
    if is_earlier_calibration(stored):
        record = earlier_calibration(stored, str(file))
    else:
        record = calibration_record(parse_calibration(stored, str(file)))
    if is_earlier_calibration(stored) and not has_earlier_readings(panel):
        raise _outdated(file)
    if has_earlier_readings(panel) and not is_earlier_calibration(stored):
        raise InputError(
            f"{file} needs today's readings, and this run's are from an earlier release. Run "
            "`evalkit judge` on it again, with ",
            Mention("calibration", str(file)),
            ".",
        )
    _require_models(record.content["models"], panel.models, file)
    return Judge(panel, record, record.content["line"])


def make_judge(panel: PanelRecord, calibration: Calibration) -> Judge:
    """Make the judge that has this panel, this calibration, and the calibration's threshold."""
    return Judge(panel, calibration_record(calibration), calibration.line)


def calibration_record(calibration: Calibration) -> CalibrationRecord:
    numbers = calibration.shift, calibration.group_shifts, calibration.second_opinion_weight
    voter = calibration.models.get(SECOND_OPINION)
    label = f"{calibration.name} ({digest(calibration.network, *numbers, voter)[:6]})"
    return CalibrationRecord(label, calibration.calibrated, asdict(calibration))


def is_up_to_date(judge: Judge) -> bool:
    """Tell whether a recorded judge has today's readings and verdict model, and so can judge new audio."""
    has_todays_model = judge.calibration.content.get("network") == network_revision()
    return has_todays_model and judge.panel.readings_version == READINGS_VERSION


def with_panel(judge: Judge, panel: PanelRecord) -> Judge:
    """Give a judge another panel. It keeps its threshold, and its calibration if that still applies."""
    moved = replace(judge, panel=panel)
    if has_earlier_readings(panel) or is_up_to_date(moved):
        return moved
    return replace(moved, calibration=calibration_record(calibration_for(panel.models)))


def calibration_of(judge: Judge, folder: Path) -> Calibration:
    """Parse the calibration of a judge that the run in `folder` records, by the same rules as a file."""
    with reading_the_record(folder) as source:
        calibration = parse_calibration(judge.calibration_json, source)
    if calibration.network != network_revision():
        raise InputError(
            f"The calibration {judge.calibration.label} is for an earlier verdict model, so it cannot decide "
            f"{folder} anew. Run `evalkit judge` on the run, and `evalkit calibrate` if you have labels."
        )
    return calibration


@contextmanager
def reading_the_record(folder: Path) -> Iterator[str]:
    """Yield the name for a run's recorded calibration in errors, and add the fix to any error about it."""
    try:
        yield f"The calibration recorded in {folder}"
    except InputError as error:
        raise InputError(error, " Judge the run again with ", Mention("cache", False), ".") from error


def write_calibration(calibration: Calibration, path: Path) -> None:
    write_output(path, json.dumps(asdict(calibration), indent=2) + "\n")


def _read_json(file: str | Path) -> dict[str, Any]:
    try:
        stored = json.loads(Path(file).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the calibration {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise not_a_calibration(str(file), "it is not JSON") from error
    if not isinstance(stored, dict):
        raise not_a_calibration(str(file), "it is not a JSON object")
    log_read(file)
    return stored


def _require_models(fitted: Mapping[str, str], models: Mapping[str, str], file: str | Path) -> None:
    for role, model in models.items():
        if fitted.get(role) != model:
            raise InputError(
                f"{file} was fitted with {fitted.get(role)} in the {role} role, and this panel has "
                f"{model}. Judge with that panel, or run `evalkit calibrate` for this one."
            )


def _outdated(file: str | Path) -> InputError:
    return InputError(
        f"{file} was fitted for an earlier verdict model, so it only opens the runs that were judged with "
        "that model. Leave out ",
        Mention("calibration"),
        ", or fit a new one: run `evalkit judge` on your labelled run again, and then `evalkit calibrate`.",
    )
