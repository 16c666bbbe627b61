"""Verdicts from the readings that a run folder holds. No model is loaded."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError
from evalkit.listeners.recognition import recorded_rule
from evalkit.readings import Reading
from evalkit.records import JudgedRun, PanelInfo, Result, Sample
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.calibration import THRESHOLD, Calibration
from evalkit.verdicts.decide import decide, needs_reading
from evalkit.wording import count_of, some_of
from evalkit.workflows.judge.calibrations import calibration_for, label_of, with_threshold
from evalkit.workflows.judge.flaws import with_flaws
from evalkit.workflows.planned import planned_samples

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
        return TypeAdapter(Calibration).validate_python(record["calibration"])
    return calibration_for(_models(record), file)


def stored_readings(run: RunFolder, key: str, only: Collection[str] | None = None) -> dict[str, Reading]:
    """A panel's readings, by sample. A later one replaces an earlier."""
    return dict(_each_reading(run, key, only))


def _each_reading(run: RunFolder, key: str, only: Collection[str] | None) -> Iterator[tuple[str, Reading]]:
    try:
        for row in run.iter_readings(key, only):
            yield row["sample"], _READING.validate_python(row)
    except ValidationError as error:
        raise InputError(f"{run.path} holds a damaged reading. Judge it again with --no-cache.") from error


def results_under(
    run: RunFolder, key: str, calibration: Calibration, only: Collection[str] | None = None
) -> JudgedRun:
    record = run.panels()[key]
    rule = recorded_rule(record)
    cases = run.cases()
    samples = {sample.id: sample for sample in run.samples() if only is None or sample.id in only}

    def result(sample: Sample, reading: Reading | None = None) -> Result:
        return Result(sample, decide(sample, cases.get(sample.case or ""), reading, calibration, rule))

    heard, unreadable = {}, {}
    for name, own in _each_reading(run, key, only):
        if name in samples:
            heard[name], unreadable[name] = result(samples[name], own), own.error
    _require_same_audio(run, [samples[name] for name in heard if not unreadable[name]])
    if unread := [name for name, sample in samples.items() if needs_reading(sample) and name not in heard]:
        raise InputError(
            f"The {record['name']} panel has not heard {len(unread)} of the {len(samples)} samples in "
            f"{run.path}, such as {unread[0]!r}: judging stopped, or they were added or edited since. "
            "Run `evalkit judge` on it again."
        )
    decided = [heard.get(name) or result(sample) for name, sample in samples.items()]
    results = with_flaws(run, record, decided, whole=only is None)
    threshold = "" if calibration.line == THRESHOLD else f", threshold {calibration.line:g}"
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
