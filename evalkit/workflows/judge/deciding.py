"""Decide verdicts from a run's readings. No model is loaded, and nothing is written."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from evalkit.judges import Judge, JudgeRecord
from evalkit.records import Case, Judgement, Sample
from evalkit.upgrade.verdicts import earlier_decider
from evalkit.verdicts.decide import Decider, decide
from evalkit.workers import spread
from evalkit.workflows.judge.calibrations import calibration_of, reading_the_record
from evalkit.workflows.judge.failures import Failure, attempt
from evalkit.workflows.judge.run_readings import RunReadings, parse_reading

CHARACTERS_PER_S = 15
"""Roughly how fast a text is spoken. Workers share out the samples by their length in seconds."""


def decider_for(judge: Judge, folder: Path) -> Decider:
    """Return the function that decides one sample for this judge. Errors name the run's `folder`."""
    with reading_the_record(folder) as source:
        earlier = earlier_decider(judge, source)
    return earlier or partial(decide, calibration=calibration_of(judge, folder))


def decide_samples(
    readings: RunReadings,
    record: JudgeRecord,
    samples: Sequence[Sample],
    only: Collection[str] | None,
    workers: int = 0,
) -> dict[str, Judgement]:
    """Return each sample's judgement, without its flaws. `only` limits the readings that are parsed."""
    run, by_id = readings.run, {sample.id: sample for sample in samples}
    cases = run.cases()
    decide_one = partial(
        _decide, partial(decider_for(record.judge, run.path), ci_rule=record.ci_rule), run.path
    )
    heard = (
        ((sample, cases.get(sample.case or ""), row), 1 + len(sample.text or "") / CHARACTERS_PER_S)
        for row in readings.rows(record.judge.panel.key, only)
        if (sample := by_id.get(row["sample"]))
    )
    decided = dict(spread(decide_one, heard, workers))
    unheard = [(sample, cases.get(sample.case or ""), None) for sample in samples if sample.id not in decided]
    return decided | dict(map(decide_one, unheard))


def _decide(
    decider: Decider, folder: Path, question: tuple[Sample, Case | None, Mapping[str, Any] | None]
) -> tuple[str, Judgement]:
    sample, case, row = question
    reading = None if row is None else parse_reading(row, folder)
    decided = attempt("Deciding the verdict", decider, sample, case, reading)
    return sample.id, decided.judgement(sample) if isinstance(decided, Failure) else decided
