"""Measure how well a panel did on labelled clips."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evalkit.records import FlawKind, JudgedRun, PanelInfo, Verdict
from evalkit.stats.accuracy import ErrorRates, Interval, auc, corrected_rate, judge_errors, share
from evalkit.stats.rates import Estimate
from evalkit.stats.trials import select_trials

FAULT_COLUMN = "fault"


@dataclass(frozen=True)
class Measurement:
    path: str
    panel: PanelInfo
    good: int
    garbled: int
    errors: tuple[str, ...]
    """Labelled samples that could not be judged."""
    judges: Mapping[str, ErrorRates]
    auc: Interval | None
    caught: Mapping[str, Estimate | None]
    """The share of garbled clips failed, by the value of a `fault` column, and of injected flaws found."""
    judged_rate: Estimate | None
    """The panel's garbled rate over the whole run."""
    corrected_rate: Interval | None
    """The garbled rate after correcting for judge error. None when every sample is labelled."""
    harmless: Mapping[str, Estimate | None] = field(default_factory=dict)
    """The share of good clips that the panel failed, for each value of a `fault` column."""
    untried: Mapping[FlawKind, str] = field(default_factory=dict)
    """The flaws that could not be injected, and why."""
    flawed_untouched: Estimate | None = None
    """The flawed rate of the correct clips before anything was injected."""


def measure_run(run: JudgedRun, labels: Mapping[str, bool]) -> Measurement:
    labelled = [result for result in run.results if result.sample.id in labels]
    judged = [result for result in labelled if result.judgement.verdict is not Verdict.ERROR]
    scores: dict[bool, list[float]] = {False: [], True: []}
    faults: dict[bool, dict[str, list[bool]]] = {False: {}, True: {}}
    for result in judged:
        garbled = labels[result.sample.id]
        scores[garbled].append(result.judgement.p_garbled or 0.0)
        if fault := result.sample.extra.get(FAULT_COLUMN):
            faults[garbled].setdefault(fault, []).append(result.judgement.verdict.counts_as("garbled"))
    trials = select_trials(run.results).results
    failed = {trial.sample.id: trial.judgement.verdict.counts_as("garbled") for trial in trials}
    checked = [(failed[name], garbled) for name, garbled in labels.items() if name in failed]
    is_subset = 0 < len(checked) < len(failed)
    return Measurement(
        path=run.path,
        panel=run.panel,
        good=len(scores[False]),
        garbled=len(scores[True]),
        errors=tuple(result.sample.id for result in labelled if result.judgement.verdict is Verdict.ERROR),
        judges=judge_errors(judged, labels),
        auc=auc(scores[True], scores[False]) if all(scores.values()) else None,
        caught={fault: share(outcomes) for fault, outcomes in faults[True].items()},
        harmless={edit: share(outcomes) for edit, outcomes in faults[False].items()},
        judged_rate=share(failed.values()),
        corrected_rate=corrected_rate(sum(failed.values()), len(failed), checked) if is_subset else None,
    )
