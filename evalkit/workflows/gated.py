"""The plan of a gate: sample one case until a fixed or a sequential gate decides."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from math import ceil
from typing import Any

from evalkit.errors import EndpointError
from evalkit.gates import Gate, Status, conclude
from evalkit.options import Gating
from evalkit.records import Case, Rate, Result
from evalkit.secrets import blank_fields
from evalkit.stats.gates.completeness import allowed_errors, check_completeness
from evalkit.stats.gates.limits import (
    IMPLIED_MAX_WRONG,
    RELATIVE_FLAWS,
    check_limit,
    most_checks_missing,
    same_clips,
)
from evalkit.stats.gates.measures import MeasureGate
from evalkit.stats.gates.planned import FixedGate, PlannedGate
from evalkit.stats.trials import RATES, RunTally, Trials, TrialSelection, by_rate, tally, why_unproven
from evalkit.store.run_folder import RunFolder
from evalkit.wording import percent
from evalkit.workflows.collect.request import Request, sample_id, sample_seed
from evalkit.workflows.collect.sampler import Batch, Plan
from evalkit.workflows.collect.sender import Sender
from evalkit.workflows.judge.judging_session import JudgingSession

SPARE_SHARE = 0.1
FEWEST_SPARES = 2
"""A duplicate clip is not a trial. A gate replaces duplicates up to this share of its size, or this many."""
FIXED_WAVE = 8
"""A fixed gate looks at its results this often, to stop early for a dead server or a wrong answer."""

RIGHT_TEXT = "every text is an accepted answer"


@dataclass(frozen=True)
class GateResult:
    """How a planned gate ended, and the samples that it read, in request order."""

    gate: Gate
    on: Rate
    wrong: RunTally = field(repr=False)
    garbled: RunTally = field(repr=False)
    results: tuple[Result, ...] = field(repr=False)
    flawed: RunTally = field(repr=False)
    """Flaws that are relative to a run are not looked for."""
    measures: tuple[MeasureGate, ...] = ()
    """The gates of `max_p95` and `min_mean`, on the same samples."""

    def with_measures(self, measures: tuple[MeasureGate, ...]) -> "GateResult":
        """Add the gates on measures. `gate` becomes the first of all the gates that decides the outcome."""
        gates = (self.gate, *measures)
        status = conclude(gates).status
        return replace(self, gate=next(gate for gate in gates if gate.status is status), measures=measures)

    @property
    def outcome(self) -> str:
        """Label the result for the summary and for JUnit: passed, failed, thinker fault or error."""
        return "thinker fault" if self.gate.name == RIGHT_TEXT else conclude([self.gate]).test_outcome

    @property
    def reason(self) -> str:
        return self.gate.reason


@dataclass
class RunningGate:
    """A gate that reads results one by one, in request order, so that concurrency cannot change its end."""

    gate: PlannedGate
    on: Rate
    max_errors: float = Gating.max_errors
    fewest_trials: int = 0
    """A sequential gate does not stop at a pass before this many trials, unless it has reached its cap."""
    results: list[Result] = field(default_factory=list)
    _selection: TrialSelection = field(default_factory=TrialSelection)
    _outcomes: list[bool] = field(default_factory=list)
    _unchecked: list[str] = field(default_factory=list)
    """Why each trial that has no outcome could not be checked."""

    @property
    def trials_lacking(self) -> int:
        return self.gate.samples - len(self._outcomes)

    def next_repeats(self, concurrency: int) -> range:
        """Choose the repeats to collect before the gate looks at its results again."""
        wave = concurrency * (ceil(FIXED_WAVE / concurrency) if isinstance(self.gate, FixedGate) else 1)
        return range(len(self.results), len(self.results) + min(wave, self.trials_lacking))

    def read(self, results: Sequence[Result]) -> GateResult | None:
        """Read the next results. Returns how the gate ended, or None if it needs more."""
        for result in results:
            self._add(result)
            if (ending := self._ending()) is not None:
                is_early = len(self._selection.kept) < self.fewest_trials and self.trials_lacking > 0
                if ending.passed and is_early:
                    continue
                trials = self._selection.trials()
                wrong, garbled, flawed = (tally(trials, by_rate(rate)) for rate in RATES)
                return GateResult(ending, self.on, wrong, garbled, tuple(self.results), flawed)
        return None

    def _add(self, result: Result) -> None:
        self.results.append(result)
        if self._selection.add(result):
            if why := why_unproven(result, self.on):
                self._unchecked.append(why)
            elif (outcome := by_rate(self.on)(result)) is not None:
                self._outcomes.append(outcome)

    def _ending(self) -> Gate | None:
        """Return how the gate ends after the results so far, or None if it needs more.

        Each error or unchecked clip is replaced. A pass waits until they are within the allowance.
        """
        plan, on, selection = self.gate, self.on, self._selection

        def ending(status: Status, reason: str) -> Gate:
            return Gate(f"the planned gate on the {on} rate", status, (reason,))

        if fault := self.results[-1].judgement.thinker_fault:
            return Gate(RIGHT_TEXT, Status.FAILED, (f"the thinker {fault}",))
        if selection.duplicates > max(FEWEST_SPARES, ceil(SPARE_SHARE * plan.samples)):
            return ending(Status.FAILED, _why_seeds_do_nothing(selection.trials()))
        decision = plan.decide(self._outcomes)
        causes = [*self._unchecked, *(result.judgement.reason for result in selection.errors)]
        errors = len(causes)
        has_too_many_errors = errors > allowed_errors(plan.samples + errors, self.max_errors)
        if isinstance(plan, FixedGate):
            rule, is_over_limit = (
                f"the gate allows {plan.max_failures}",
                decision.failures > plan.max_failures,
            )
        else:
            rule, is_over_limit = (
                f"the sequential gate needed no more of its {plan.samples} samples to decide",
                False,
            )
        count = f"{decision.failures} of {decision.samples} clips are {on}, and {rule}"
        if decision.outcome == "fail" or (has_too_many_errors and is_over_limit):
            return ending(Status.FAILED, count)
        if has_too_many_errors:
            lost = "could not be checked for flaws" if self._unchecked else "are errors"
            return ending(
                Status.UNDECIDED,
                f"{errors} of {len(self.results)} samples {lost}, which is too many for the gate to decide: "
                f"the allowance is {percent(self.max_errors)}. The first cause was: {causes[0]}",
            )
        if decision.outcome == "continue":
            return None
        completeness = check_completeness(self.results, {}, self.max_errors, on)
        if not completeness.complete:
            return None
        trials = selection.trials()
        if trials.identical_cases:
            return ending(Status.FAILED, _why_seeds_do_nothing(trials))
        if on == "flawed":
            if not (wrong_rate_gate := check_limit(trials, "wrong", IMPLIED_MAX_WRONG, completeness)):
                return wrong_rate_gate
            if missing := most_checks_missing(trials.results, ignoring=RELATIVE_FLAWS):
                return ending(Status.UNDECIDED, missing)
        return ending(Status.PASSED, count)


def until_decided(
    gate: RunningGate,
    case: Case,
    sender: Sender,
    judge: JudgingSession,
    run: RunFolder,
    extra: Mapping[str, str],
    turns: Sequence[Case] = (),
) -> Plan[GateResult]:
    """Ask for a case's samples in waves, and judge each wave. The run's seed gives each sample its own.

    If the case is one of a conversation's `turns`, each repeat asks them all, for their own gates too.
    """
    turns = turns or [case]
    for turn in turns:
        run.add_case(turn)
    seed, concurrency = run.meta.seed or 0, sender.options.concurrency
    conditions = _conditions(sender, case)
    while True:
        repeats = gate.next_repeats(concurrency)
        asked = {sample_id(turn, repeat): (turn, repeat) for repeat in repeats for turn in turns}
        ids = list(asked)
        first_order = len(run.samples()) - len(run.samples(ids))
        requests = [
            Request(name, turn, repeat, sample_seed(seed, turn.id, repeat), order, extra=extra)
            for order, (name, (turn, repeat)) in enumerate(asked.items(), first_order)
        ]
        later = {case.id: gate.trials_lacking - len(repeats)}
        try:
            yield Batch(sender, run, requests, concurrency, later, conditions)
        except EndpointError:
            judge.judge(run, ids)  # A folder with an unjudged sample cannot be exported.
            raise
        own = [result for result in judge.judge(run, ids).results if result.sample.case == case.id]
        results = sorted(own, key=lambda result: result.sample.repeat)
        if (ended := gate.read(results)) is not None:
            return ended


def _conditions(sender: Sender, case: Case) -> dict[str, Any]:
    """Describe the talker and the request as JSON. They vary by gate, so a session's run.json has neither."""
    conditions = {"endpoint": sender.endpoint, **asdict(sender.identity), "request": sender.body(case, 0)}
    return dict(json.loads(json.dumps(blank_fields(conditions))))


def _why_seeds_do_nothing(trials: Trials) -> str:
    repeated = f"{trials.duplicates} clips repeat an earlier one's seed and audio"
    reason = same_clips(trials) if trials.identical_cases else repeated
    return f"{reason}, so no gate passes. Check that seeds vary and reach the talker"
