"""Open a judged run, under a judge that it has on record. No model is loaded."""

from dataclasses import replace
from pathlib import Path

from evalkit.errors import InputError
from evalkit.judges import Judge
from evalkit.records import JudgedRun
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.under_judge import bring_under


def load_results(
    path: str | Path,
    panel: str | None = None,
    calibration: str | Path | None = None,
    threshold: float | None = None,
) -> JudgedRun:
    """Return a run's stored verdicts, or with a calibration file or a threshold, decide from its readings."""
    run = RunFolder.open(path)
    return bring_under(run, recorded_judge(run, panel, calibration, threshold))


def recorded_judge(
    run: RunFolder,
    panel: str | None = None,
    calibration: str | Path | None = None,
    threshold: float | None = None,
) -> Judge:
    """Return the run's current judge, or that of the panel with this name or key.

    A `calibration` file and a `threshold` take the place of the judge's own.
    """
    judges = {key: record.judge for key, record in run.judges().items()}
    if not judges:
        raise InputError(f"{run.path} has not been judged. Run: evalkit judge {run.path}")
    named = [judge for key, judge in judges.items() if panel in (None, key, judge.panel.name)]
    if not named:
        others = ", ".join(f"{judge.panel.name} ({key})" for key, judge in judges.items())
        raise InputError(
            f"{run.path} was judged by {others}, and not by {panel}. Name one, or judge it again."
        )
    current = judges.get(run.meta.current_panel or "")
    judge = current if current and current in named else named[-1]
    if calibration is not None:
        from evalkit.workflows.judge.calibrations import with_calibration

        judge = with_calibration(judge, calibration)
    return judge if threshold is None else replace(judge, threshold=threshold)
