"""Name the samples of one attempt at a test, and record its assertions.

Records are plain dictionaries, because xdist sends them between processes.
"""

from collections.abc import Sequence
from itertools import count
from typing import Any

from evalkit.records import PanelInfo, Result
from evalkit.stats.flaws import count_flaws
from evalkit.stats.trials import RATES, by_rate, select_trials, tally
from evalkit.workflows.summary import panel_warnings, trial_warnings

Record = dict[str, Any]
RATE_DIGITS = 4


class Attempt:
    def __init__(self, test: str, number: int, worker: str | None) -> None:
        self._test = test
        self._number = number
        self._worker = worker
        self._assertions = count(1)
        self._records_taken = 0
        self._records: list[Record] = []
        self._clips: list[tuple[str, Result, PanelInfo]] = []

    @property
    def extra(self) -> dict[str, str]:
        """Return the extra columns that this attempt's samples get in an export."""
        return {"test": self._test, "test_attempt": str(self._number)}

    def next_name(self) -> str:
        """Return the next assertion's id. Its seeds derive from it, so it must not depend on other tests."""
        number = next(self._assertions)
        return self._name() + (f" #{number}" if number > 1 else "")

    def note(
        self,
        name: str,
        outcome: str,
        results: Sequence[Result],
        panel: PanelInfo,
        warnings: Sequence[str],
        **facts: str,
    ) -> None:
        record = self._record(name, outcome, results, panel, facts)
        self._records.append(record | {"warnings": [*warnings, *record["warnings"]]})

    def note_error(self, name: str, reason: str) -> None:
        """Record an assertion that ended without a verdict."""
        self._records.append({"name": name, "reason": reason, "properties": {"outcome": "error"}})

    def note_waveforms(self, name: str, outcome: str, summary: str) -> None:
        """Record a comparison of waveforms, which uses no listener."""
        self._records.append(
            {"name": name, "reason": summary, "properties": {"outcome": outcome}, "waveforms": True}
        )

    def note_comparison(self, name: str, outcome: str, reason: str) -> None:
        """Record a gate on two sides, whose samples are in run folders of their own."""
        self._records.append({"name": name, "reason": reason, "properties": {"outcome": outcome}})

    def note_clip(self, outcome: str, result: Result, panel: PanelInfo) -> None:
        self._clips.append((outcome, result, panel))

    def take(self) -> tuple[list[Record], list[tuple[str, object]]]:
        """Return the new records and their JUnit properties. Single clips are pooled into one record."""
        if self._clips:
            outcomes, results, panels = zip(*self._clips, strict=True)
            outcome = next((outcome for outcome in outcomes if outcome != "passed"), "passed")
            self._records.append(
                self._record(self._name(), outcome, results, panels[0], {}) | {"clips": True}
            )
        records, self._records, self._clips = self._records, [], []
        properties = []
        for record in records:
            self._records_taken += 1
            prefix = f"{self._records_taken}_" if self._records_taken > 1 else ""
            properties += [(prefix + name, value) for name, value in record["properties"].items()]
        return records, properties

    def _name(self) -> str:
        return self._test + (f" (attempt {self._number})" if self._number > 1 else "")

    def _record(
        self, name: str, outcome: str, results: Sequence[Result], panel: PanelInfo, facts: dict[str, str]
    ) -> Record:
        trials = select_trials(results)
        properties: dict[str, object] = {"outcome": outcome, **facts, "panel": panel.name}
        properties |= {"attempt": self._number, "trials": len(trials.results), "errors": len(trials.errors)}
        for rate in RATES:
            counted = tally(trials, by_rate(rate))
            if rate == "flawed":
                properties["flawed_trials"] = counted.trials
            properties[rate] = counted.failures
            for part, share in (("rate", counted.rate), ("low", counted.low), ("high", counted.high)):
                if share is not None:
                    properties[f"{rate}_{part}"] = round(share, RATE_DIGITS)
        unchecked = [f"Not checked for every flaw: {why}" for why in count_flaws(trials.results).lacking]
        return {
            "name": name,
            "properties": properties,
            "listeners": f"the {panel.name} panel on {panel.device}",
            "worker": self._worker,
            "warnings": [
                *panel_warnings(panel),
                *unchecked,
                *(f"{name}: {text}" for text in trial_warnings(trials)),
            ],
        }
