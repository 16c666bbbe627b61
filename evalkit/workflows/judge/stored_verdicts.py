"""The rows of verdicts.jsonl, and the digests that tell whether a row still holds.

A row is looked up by a digest of all that it was decided from. After an edit, new audio or a new reading,
the digest is another, so a stale row is never found. Processes therefore need no agreement to add rows.
A damaged row is not found either, and its verdict is decided from the readings.
Runs store the digest of each verdict's inputs, so that must never change.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.judges import JudgeRecord
from evalkit.records import Case, FlawKind, Judgement, Result, Sample, Verdict
from evalkit.secrets import blank_message
from evalkit.store.cache import digest, short_digest
from evalkit.store.jsonl import Row
from evalkit.store.reading_inputs import INPUTS_KEY, JUDGEMENT, parse_judgement
from evalkit.workflows.judge.run_readings import RunReadings

_QUESTION = TypeAdapter(tuple[Sample, Case | None])


class StoredVerdicts:
    """The verdicts that a run holds for one judge, and for its samples and readings as they are now."""

    def __init__(
        self,
        readings: RunReadings,
        record: JudgeRecord,
        samples: Sequence[Sample],
        only: Collection[str] | None,
    ) -> None:
        """Digest the run as it is now. `samples` are all of its samples, or those that `only` names."""
        self._run, self._key = readings.run, record.judge.panel.key
        optional_keys = [one["key"] for one in record.optional_listeners.values() if "key" in one]
        heard: dict[str, dict[str, str]] = {key: {} for key in (self._key, *optional_keys)}
        self.reading_errors: dict[str, str | None] = {}
        """Maps each sample that the panel has heard to the error in its last reading, or to None."""
        for row in readings.rows(only=only):
            if row.get("panel") in heard:
                heard[row["panel"]][row["sample"]] = short_digest(row)
            if row.get("panel") == self._key:
                self.reading_errors[row["sample"]] = row.get("error")
        judge = short_digest(self._key, record.judge.calibration_json, record.ci_rule)
        cases = self._run.cases()
        opinions = heard.get(record.second_opinion.get("key", ""), {})
        self._inputs = {}
        for sample in samples:
            opinion = [opinions[sample.id]] if sample.id in opinions else []
            reading = heard[self._key].get(sample.id)
            self._inputs[sample.id] = short_digest(judge, _question(sample, cases), reading, *opinion)
        # Some flaws are relative to the rest of the run, so a row's flaws depend on every sample.
        # They also depend on the kinds of flaw, or a kind that was added later would count as checked.
        whole = (self._inputs, record.optional_listeners, heard, self._run.meta.endpoint is None)
        self._run_inputs = short_digest(*whole, list(FlawKind)) if only is None else None

    def load(self) -> tuple[dict[str, Judgement], bool]:
        """Return the judgements whose verdicts still hold, and whether all do, and their flaws too."""
        rows = self._current_rows()
        judgements = {}
        for name, row in rows.items():
            with suppress(ValidationError):
                judgements[name] = parse_judgement(row)
        of_this_run = [
            self._run_inputs and row.get("run_inputs") == self._run_inputs for row in rows.values()
        ]
        return judgements, len(judgements) == len(self._inputs) and all(of_this_run)

    def add(self, results: Sequence[Result]) -> None:
        """Store these verdicts. When a whole run is judged again, only those that differ are added."""
        stored = self._current_rows() if self._run_inputs else {}
        rows = map(self._row, results)
        self._run.add_verdicts(
            [row for row in rows if not (old := stored.get(row["sample"])) or digest(row) != digest(old)]
        )

    def _current_rows(self) -> dict[str, Row]:
        names = {inputs: name for name, inputs in self._inputs.items()}
        rows = self._run.iter_verdicts()
        return {names[row[INPUTS_KEY]]: row for row in rows if str(row.get(INPUTS_KEY)) in names}

    def _row(self, result: Result) -> Row:
        name, judgement = result.sample.id, result.judgement
        if judgement.verdict is Verdict.ERROR:
            judgement = replace(judgement, reason=blank_message(judgement.reason))
        row = {
            "sample": name,
            "panel": self._key,
            INPUTS_KEY: self._inputs[name],
            "run_inputs": self._run_inputs,
        }
        return {**row, **JUDGEMENT.dump_python(judgement)}


def _question(sample: Sample, cases: Mapping[str, Case]) -> Any:
    """Return a sample and its case without their defaults, so that a later field changes no digest."""
    return _QUESTION.dump_python((sample, cases.get(sample.case or "")), exclude_defaults=True)
