"""Find a calibration that lies in a run folder and is not the one in use."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from evalkit.errors import InputError
from evalkit.records import JudgedRun
from evalkit.reporting.commands import Advice, run_command
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.calibrations import with_calibration


def unused_calibration(run: JudgedRun) -> Advice | None:
    """Advise using the newest calibration in the run's folder that fits its panel, unless it is in use."""
    if run.record is None:
        return None
    folder = RunFolder(Path(run.path))
    files = filter(Path.is_file, folder.path.glob("*.json"))
    for file in sorted(files, key=lambda file: file.stat().st_mtime, reverse=True):
        with suppress(InputError):  # No calibration, or another panel's.
            calibration = with_calibration(run.record.judge, file).calibration
            if run.panel.calibration.startswith(calibration.label):
                return None
            judged_at = datetime.fromisoformat(folder.meta.judged_at or folder.meta.created_at)
            which = "A newer" if file.stat().st_mtime >= judged_at.timestamp() else "Another"
            fitted_on = calibration.content.get("fitted_on")
            fitted = f", fitted on {fitted_on}," if fitted_on else ""
            return Advice(
                f"{which} calibration{fitted} is not in use. To use it:",
                run_command("report", run, "--calibration", file),
            )
    return None
