"""Fit a calibration for one panel, from a run and a person's labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evalkit.errors import InputError
from evalkit.inputs.labels import manifest_labels, random_subset, read_labels
from evalkit.judges import SECOND_OPINION, JudgeRecord
from evalkit.read_log import read_log
from evalkit.records import JudgedRun, Verdict
from evalkit.stats.accuracy import PANEL, ErrorRates, judge_errors
from evalkit.stats.measurement import Measurement, measure_run
from evalkit.store.outputs import check_output
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.calibration import CALIBRATION_FILE, Calibration
from evalkit.verdicts.refit import FEWEST_LABELS, Labelled, example_of, held_out_results, refit
from evalkit.workflows.judge.calibrations import write_calibration
from evalkit.workflows.judge.deciding import rows_to_decide
from evalkit.workflows.judge.results import recorded_judge
from evalkit.workflows.judge.run_readings import RunReadings, parse_reading
from evalkit.workflows.judge.under_judge import bring_under
from evalkit.workflows.judge.verdict_models import is_up_to_date


@dataclass(frozen=True)
class Calibrated:
    file: str
    before: Measurement
    """The error rates under the calibration that the run was judged with."""
    after: ErrorRates
    """The error rates under the new one. Each clip is judged by a fit without its speaker or recording."""
    random_labels: int | None = None
    """How many labels are of the random subset. None when the labels do not say how clips were chosen."""
    second_opinion: str | None = None
    """The phoneme model to which the new calibration gives a vote, if any."""


@read_log()
def calibrate(path: Path, labels_file: Path | None, out: Path, panel: str | None = None) -> Calibrated:
    run = RunFolder.open(path)
    judge = recorded_judge(run, panel)
    if not is_up_to_date(judge):
        raise InputError(
            f"{run.path} was judged by an earlier release, and a calibration is fitted on today's readings. "
            f"Judge it again first, with the panel that you use: evalkit judge {run.path}"
        )
    labels = labels_for(run, labels_file)
    check_output(out)
    judged = bring_under(run, judge)
    errors = {result.sample.id for result in judged.results if result.judgement.verdict is Verdict.ERROR}
    record = run.judges()[judge.panel.key]
    clips = [clip for clip in labelled_clips(run, judge.panel.key, labels) if clip.sample.id not in errors]
    if not _may_vote(record, clips):
        clips = [replace(clip, reading=replace(clip.reading, second_opinion=None)) for clip in clips]
    _require_enough(judged, labels)
    drawn = random_subset(labels_file, run.samples()) if labels_file else None
    start = Calibration(models=judge.panel.models, line=judge.threshold)
    after = judge_errors(held_out_results(clips, start), labels)[PANEL]
    fitted_on = f"{len(clips)} labelled clips of {run.path.resolve().name}"
    name = run.path.resolve().name if out.name == CALIBRATION_FILE else out.stem
    fitted = replace(refit(clips, start), name=name, fitted_on=fitted_on)
    voter = record.second_opinion["model"] if fitted.second_opinion_weight else None
    if voter:
        fitted = replace(fitted, models={**fitted.models, SECOND_OPINION: voter})
    write_calibration(fitted, out)
    random_labels = None if drawn is None else len(drawn & labels.keys())
    return Calibrated(str(out), measure_labelled(judged, labels, labels_file), after, random_labels, voter)


def measure_labelled(judged: JudgedRun, labels: Mapping[str, bool], file: Path | None) -> Measurement:
    """Measure the judge against labels. If `file` says which are random, only those correct the rate."""
    measurement = measure_run(judged, labels)
    drawn = random_subset(file, [result.sample for result in judged.results]) if file else None
    if drawn is None or measurement.corrected_rate is None:
        return measurement
    at_random = measure_run(judged, {name: garbled for name, garbled in labels.items() if name in drawn})
    return replace(measurement, corrected_rate=at_random.corrected_rate)


def labels_for(run: RunFolder, file: Path | None) -> dict[str, bool]:
    samples = run.samples()
    if labels := read_labels(file, samples) if file else manifest_labels(samples):
        return labels
    raise InputError(
        f"{file or run.path} holds no labels. Write correct or garbled in the `label` column of the "
        "manifest, or of a CSV of id,label given with --labels."
    )


def labelled_clips(run: RunFolder, key: str, labels: Mapping[str, bool]) -> list[Labelled]:
    rows = rows_to_decide(RunReadings(run), run.judges()[key], labels.keys())
    readings = {row["sample"]: parse_reading(row, run.path) for row in rows}
    samples = [sample for sample in run.samples() if sample.id in labels and sample.id in readings]
    speakers = {sample.extra.get("speaker") for sample in samples}
    by_speaker = len(speakers) > 1 and all(speakers)
    return [
        Labelled(
            sample,
            readings[sample.id],
            labels[sample.id],
            sample.extra["speaker"] if by_speaker else sample.audio_sha256 or sample.id,
        )
        for sample in samples
    ]


def _may_vote(record: JudgeRecord, clips: Sequence[Labelled]) -> bool:
    """Tell whether the second opinion is in use, and has heard every clip that can teach a fit."""
    opinions = [clip.reading.second_opinion for clip in clips if clip.is_weighed]
    return not record.second_opinion.get("off") and all(opinions)


def _require_enough(judged: JudgedRun, labels: Mapping[str, bool]) -> None:
    """Refuse too few labels. The review page counts in the same way, to say when there are enough."""
    examples = [(example_of(r), labels[r.sample.id]) for r in judged.results if r.sample.id in labels]
    distinct = len({example for example, _ in examples if example})
    garbled = len({example for example, is_garbled in examples if example and is_garbled})
    if min(garbled, distinct - garbled) < FEWEST_LABELS:
        uncounted = len(examples) - distinct
        but = (
            f" That leaves out {uncounted} whose audio is a copy, is broken or could not be judged."
        ) * bool(uncounted)
        raise InputError(
            f"There are too few labels: {distinct - garbled} good and {garbled} garbled clips.{but} A "
            f"calibration needs {FEWEST_LABELS} of each. Label more clips, or use `evalkit measure` if you "
            "only want the error rates."
        )
