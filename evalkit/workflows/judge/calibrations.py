"""Read and write calibration files, choose a panel's calibration, and make a `Judge` of the two."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from evalkit.errors import InputError, Mention
from evalkit.judges import CalibrationRecord, Judge, PanelRecord
from evalkit.read_log import log_read
from evalkit.store.outputs import write_output
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.calibration_json import not_a_calibration, parse_calibration
from evalkit.workflows.judge.verdict_models import (
    calibration_record,
    can_decide,
    is_for_todays_model,
    verdict_model,
)

FITTED_WHISPERS = re.compile(
    r"(^|/|--)(whisper-)?(small|medium|turbo|large(-v\d)?(-turbo)?)(\.pt|/snapshots/\w+)?$", re.IGNORECASE
)
"""The sizes for which the verdict model holds, as a hub name, a folder, a file or the hub's cached copy."""


def calibration_for(models: Mapping[str, str], file: str | Path | None = None) -> Calibration:
    """Return the calibration for new readings by these models: the one in `file`, or else the built-in."""
    if file is None:
        is_fitted = FITTED_WHISPERS.search(Path(models["forced"]).as_posix())
        return Calibration(models=models, calibrated=bool(is_fitted))
    record = _read_calibration(file)
    if not is_for_todays_model(record):
        raise _outdated(file)
    _require_models(record, models, file)
    return parse_calibration(record.content, str(file))


def with_calibration(judge: Judge, file: str | Path) -> Judge:
    """Give a recorded judge the calibration in `file`, and the threshold that the file holds."""
    record = _read_calibration(file)
    changed = Judge(judge.panel, record, record.content["line"])
    if record != judge.calibration and not can_decide(changed):
        if not is_for_todays_model(record):
            raise _outdated(file)
        raise InputError(
            f"{file} needs today's readings, and this run's are from an earlier release. Run "
            "`evalkit judge` on it again, with ",
            Mention("calibration", str(file)),
            ".",
        )
    _require_models(record, judge.panel.models, file)
    return changed


def make_judge(panel: PanelRecord, calibration: Calibration) -> Judge:
    """Make the judge that has this panel, this calibration, and the calibration's threshold."""
    return Judge(panel, calibration_record(calibration), calibration.line)


def with_panel(judge: Judge, panel: PanelRecord) -> Judge:
    """Give a judge another panel. It keeps its threshold, and its calibration if that still applies."""
    moved = replace(judge, panel=panel)
    if can_decide(moved):
        return moved
    return replace(moved, calibration=calibration_record(calibration_for(panel.models)))


@contextmanager
def reading_the_record(folder: Path) -> Iterator[str]:
    """Yield the name for a run's recorded calibration in errors, and add the fix to any error about it."""
    try:
        yield f"The calibration recorded in {folder}"
    except InputError as error:
        raise InputError(error, " Judge the run again with ", Mention("cache", False), ".") from error


def write_calibration(calibration: Calibration, path: Path) -> None:
    write_output(path, json.dumps(asdict(calibration), indent=2) + "\n")


def _read_calibration(file: str | Path) -> CalibrationRecord:
    try:
        stored = json.loads(Path(file).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the calibration {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise not_a_calibration(str(file), "it is not JSON") from error
    if not isinstance(stored, dict):
        raise not_a_calibration(str(file), "it is not a JSON object")
    log_read(file)
    return verdict_model(stored).read_calibration(stored, str(file))


def _require_models(record: CalibrationRecord, models: Mapping[str, str], file: str | Path) -> None:
    fitted = record.content["models"]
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
