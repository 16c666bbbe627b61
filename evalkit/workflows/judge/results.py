"""Verdicts from the readings that a run folder holds. No model is loaded."""

from collections.abc import Collection, Container, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError
from evalkit.listeners.recognition import recorded_rule
from evalkit.readings import Reading
from evalkit.records import Case, JudgedRun, Judgement, PanelInfo, Result, Sample
from evalkit.store.reading_inputs import INPUTS_KEY, inputs_digest
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.calibration import THRESHOLD, Calibration
from evalkit.verdicts.decide import decide, needs_reading
from evalkit.wording import count_of, some_of
from evalkit.workers import spread
from evalkit.workflows.judge.calibrations import (
    calibration_for,
    label_of,
    recorded_calibration,
    with_threshold,
)
from evalkit.workflows.judge.failures import Failure, attempt
from evalkit.workflows.judge.flaws import with_flaws
from evalkit.workflows.planned import planned_samples

CHARACTERS_PER_S = 15
_READING = TypeAdapter(Reading)


def load_results(
    path: str | Path,
    panel: str | None = None,
    calibration: str | Path | None = None,
    threshold: float | None = None,
) -> JudgedRun:
    """A judged run, under the panel of this name or key. By default, the panel that judged last."""
    run = RunFolder.open(path)
    key = find_panel(run, panel)
    return results_under(run, key, with_threshold(chosen_calibration(run, key, calibration), threshold))


def find_panel(run: RunFolder, panel: str | None) -> str:
    panels = run.panels()
    keys = [key for key, record in panels.items() if panel in (None, key, record["name"])]
    if keys:
        return keys[-1]
    if not panels:
        raise InputError(f"{run.path} has not been judged. Run: evalkit judge {run.path}")
    others = ", ".join(f"{record['name']} ({key})" for key, record in panels.items())
    raise InputError(f"{run.path} was judged by {others}, and not by {panel}. Name one, or judge it again.")


def chosen_calibration(run: RunFolder, key: str, file: str | Path | None = None) -> Calibration:
    """The named file, or else the one that the panel last judged this run with."""
    record = run.panels()[key]
    if file is None:
        return recorded_calibration(record["calibration"], run.path)
    return calibration_for(_models(record), file)


def reading_row(sample: Sample, key: str, reading: Reading | Failure) -> dict[str, Any]:
    if isinstance(reading, Failure):
        reading = Reading(sample.text or "", (), error=reading.cause)
    row = {"sample": sample.id, "panel": key, INPUTS_KEY: inputs_digest(sample)}
    return {**row, **_READING.dump_python(reading)}


def stored_readings(run: RunFolder, key: str, only: Collection[str] | None = None) -> dict[str, Reading]:
    """A panel's readings, by sample. A later one replaces an earlier."""
    return {row["sample"]: _parse(run.path, row) for row in run.iter_readings(key, only)}


def _parse(folder: Path, row: Mapping[str, Any]) -> Reading:
    try:
        return _READING.validate_python(row)
    except ValidationError as error:
        raise InputError(f"{folder} holds a damaged reading. Judge it again with --no-cache.") from error


def _decide_row(
    folder: Path, calibration: Calibration, rule: str, heard: tuple[Sample, Case | None, Mapping[str, Any]]
) -> tuple[str, Judgement, str | None]:
    sample, case, row = heard
    reading = _parse(folder, row)
    return sample.id, _decide(sample, case, reading, calibration, rule), reading.error


def _decide(
    sample: Sample, case: Case | None, reading: Reading | None, calibration: Calibration, rule: str
) -> Judgement:
    decided = attempt("Deciding the verdict", decide, sample, case, reading, calibration, rule)
    return decided.judgement(sample) if isinstance(decided, Failure) else decided


def results_under(
    run: RunFolder,
    key: str,
    calibration: Calibration,
    only: Collection[str] | None = None,
    *,
    workers: int = 0,
    just_heard: Container[str] = (),
) -> JudgedRun:
    """The audio of samples that were `just_heard` has been checked, and is not read again."""
    record = run.panels()[key]
    rule = recorded_rule(record)
    cases = run.cases()
    samples = {sample.id: sample for sample in run.samples(only)}

    def case(sample: Sample) -> Case | None:
        return cases.get(sample.case or "")

    rows = (
        ((sample, case(sample), row), 1 + len(sample.text or "") / CHARACTERS_PER_S)
        for row in run.iter_readings(key, only)
        if (sample := samples.get(row["sample"]))
    )
    heard, unreadable = {}, {}
    for name, judgement, error in spread(partial(_decide_row, run.path, calibration, rule), rows, workers):
        heard[name], unreadable[name] = judgement, error
    _require_same_audio(
        run, [samples[name] for name in heard if not (unreadable[name] or name in just_heard)]
    )
    if unread := [name for name, sample in samples.items() if needs_reading(sample) and name not in heard]:
        raise InputError(
            f"The {record['name']} panel has not heard {len(unread)} of the {len(samples)} samples in "
            f"{run.path}, such as {unread[0]!r}: judging stopped, or they were added or edited since. "
            "Run `evalkit judge` on it again."
        )
    decided = [
        Result(sample, heard.get(name) or _decide(sample, case(sample), None, calibration, rule))
        for name, sample in samples.items()
    ]
    results = with_flaws(run, record, decided, whole=only is None)
    threshold = "" if calibration.line == THRESHOLD else f", threshold {calibration.line}"
    info = PanelInfo(
        name=record["name"],
        key=key,
        models=_models(record),
        device=record["device"],
        ci_exact=record["ci_exact"],
        calibration=label_of(calibration) + threshold,
        calibrated=calibration.calibrated,
        self_check=calibration.self_check,
        ci_rule=rule,
        fitted_on=calibration.fitted_on,
    )
    return JudgedRun(str(run.path), info, results, planned_samples(run.meta) if only is None else {})


def _require_same_audio(run: RunFolder, samples: Sequence[Sample]) -> None:
    """Making these errors instead would let a failing clip be taken out of the rate."""
    if changed := [str(sample.audio) for sample in samples if run.audio_has_changed(sample)]:
        raise InputError(
            f"The audio of {count_of(len(changed), 'sample')} in {run.path} has changed since it was judged: "
            f"{some_of(changed)}. Put the recorded files back, or delete these to keep the recorded "
            "verdicts. To judge the new audio, give it to `evalkit judge` with --text or in a manifest."
        )


def _models(record: Mapping[str, Any]) -> dict[str, str]:
    return {role: identity["model"] for role, identity in record["seats"].items()}
