"""Decide verdicts from a run's readings. No model is loaded, and nothing is written."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from evalkit.errors import InputError, Mention
from evalkit.judges import SECOND_OPINION, JudgeRecord
from evalkit.readings import PhonemeReading
from evalkit.records import Case, Judgement, Sample
from evalkit.store.jsonl import Row
from evalkit.workers import spread
from evalkit.workflows.judge.calibrations import reading_the_record
from evalkit.workflows.judge.failures import Failure, attempt
from evalkit.workflows.judge.run_readings import RunReadings, parse_reading
from evalkit.workflows.judge.verdict_models import verdict_model

CHARACTERS_PER_S = 15
"""Roughly how fast a text is spoken. Workers share out the samples by their length in seconds."""
Question = tuple[Sample, Case | None, Row | None]
"""A sample, with its case and its stored reading if it has them."""


def _decider(record: JudgeRecord, folder: Path) -> Callable[[Question], tuple[str, Judgement]]:
    """Return the function that decides a sample of the run in `folder`, or refuse if the judge cannot."""
    judge, model = record.judge, verdict_model(record.judge.calibration.content)
    with reading_the_record(folder) as source:
        decide = partial(model.decider(judge.calibration_json, source), ci_rule=record.ci_rule)
    if not model.can_decide(judge):
        raise InputError(
            f"{folder} was judged by an earlier release, with calibration {judge.calibration.label}, and "
            "only the verdicts that it stored can be read. Run `evalkit judge` on the run, and "
            "`evalkit calibrate` if you have labels."
        )
    return partial(_decide, decide, model.reading_type, folder)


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
    decide_one = _decider(record, run.path)
    heard = (
        ((sample, cases.get(sample.case or ""), row), 1 + len(sample.text or "") / CHARACTERS_PER_S)
        for row in rows_to_decide(readings, record, only)
        if (sample := by_id.get(row["sample"]))
    )
    decided = dict(spread(decide_one, heard, workers))
    unheard = [(sample, cases.get(sample.case or ""), None) for sample in samples if sample.id not in decided]
    return decided | dict(map(decide_one, unheard))


def rows_to_decide(readings: RunReadings, record: JudgeRecord, only: Collection[str] | None) -> Iterator[Row]:
    """Yield the panel's readings, oldest first, each with the second opinion's reading of its sample."""
    opinions = _second_opinions(readings, record, only)
    for row in readings.rows(record.judge.panel.key, only):
        yield row | {SECOND_OPINION: opinions.get(row["sample"])}


def _second_opinions(
    readings: RunReadings, record: JudgeRecord, only: Collection[str] | None
) -> dict[str, Any]:
    """Return the second opinion's reading of each sample, as JSON.

    Where it failed on a clip, it abstains, unless it has a vote that the verdict cannot do without.
    """
    voter, listener = record.judge.calibration.second_opinion, record.second_opinion
    rows = readings.rows(record.judge.panel.key, only)
    if record.lacks_a_voter and any(not row.get("error") for row in rows):
        raise InputError(
            f"The calibration gives {voter} a vote, and that model has not heard {readings.run.path}. ",
            f"{listener['error']} " if "error" in listener else "",
            "Run `evalkit judge` on it with ",
            Mention("phoneme_model", voter),
            ", or without the calibration.",
        )
    opinions = {}
    for row in readings.rows(listener["key"], only) if "key" in listener else ():
        opinions[row["sample"]] = row.get("reading")
        if "error" in row and not voter:
            opinions[row["sample"]] = asdict(PhonemeReading((), False, abstained=row["error"]))
    return opinions


def _decide(
    decide: Callable[..., Judgement], reading_type: type, folder: Path, question: Question
) -> tuple[str, Judgement]:
    sample, case, row = question
    reading = None if row is None else parse_reading(row, folder, reading_type)
    decided = attempt("Deciding the verdict", decide, sample, case, reading)
    return sample.id, decided.judgement(sample) if isinstance(decided, Failure) else decided
