"""Sampling one case until a gate decides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Literal

from evalkit.errors import EndpointError
from evalkit.options import Gating
from evalkit.records import Case, Rate, Result
from evalkit.stats.gates.completeness import allowed_errors, check_completeness
from evalkit.stats.gates.limits import same_clips
from evalkit.stats.gates.planned import FixedGate, PlannedGate
from evalkit.stats.trials import RATES, RunTally, Trials, by_gate, by_rate, select_trials, tally, why_unproven
from evalkit.store.run_folder import RunFolder
from evalkit.wording import percent
from evalkit.workflows.collect.job import Sender, sample_seed
from evalkit.workflows.collect.threads import in_threads
from evalkit.workflows.judge.job import Judge

SPARE_SHARE = 0.1
FEWEST_SPARES = 2
"""Duplicates are no trials. This share of a gate's size are replaced, or this many."""
FIXED_WAVE = 8
"""A fixed gate looks at its results this often, to stop early for a dead server or a wrong answer."""

Ending = Literal["passed", "failed", "thinker fault", "error"]


@dataclass(frozen=True)
class GateResult:
    """How a gate ended, and the samples that it read, in request order."""

    outcome: Ending
    reason: str
    on: Rate
    wrong: RunTally = field(repr=False)
    garbled: RunTally = field(repr=False)
    results: tuple[Result, ...] = field(repr=False)
    flawed: RunTally = field(repr=False)
    """Flaws that are relative to a run are not looked for."""


@dataclass(frozen=True)
class Sampler:
    """A case's samples: sent, stored and judged. Their seeds follow from `seed` and the case's id."""

    sender: Sender
    judge: Judge
    run: RunFolder
    case: Case
    seed: int
    concurrency: int
    extra: Mapping[str, str]

    def draw(self, repeats: range) -> list[Result]:
        """In the order of `repeats`, whichever reply comes first."""
        ids = {repeat: f"{self.case.id}-{repeat:03d}" for repeat in repeats}
        first_order = len(self.run.samples())

        def send(repeat: int) -> None:
            self.sender.send(
                self.run,
                self.case,
                sample_id=ids[repeat],
                seed=sample_seed(self.seed, self.case.id, repeat),
                repeat=repeat,
                order=first_order + repeat - repeats.start,
                extra=self.extra,
            )

        try:
            in_threads(send, repeats, self.concurrency)
        except EndpointError:
            self.judge.judge(self.run, ids.values())  # One unheard sample would bar the folder's export.
            raise
        judged = self.judge.judge(self.run, ids.values())
        return sorted(judged.results, key=lambda result: result.sample.repeat)


def run_gate(
    draw: Callable[[range], Sequence[Result]],
    gate: PlannedGate,
    on: Rate,
    concurrency: int,
    max_errors: float = Gating.max_errors,
) -> GateResult:
    """Read results one by one until there is an ending, so that concurrency cannot change it."""
    wave = concurrency * (ceil(FIXED_WAVE / concurrency) if isinstance(gate, FixedGate) else 1)
    results: list[Result] = []
    while True:
        lacking = gate.samples - len(_outcomes(select_trials(results), on))
        for result in draw(range(len(results), len(results) + min(wave, lacking))):
            results.append(result)
            trials = select_trials(results)
            if ending := _interruption(result, trials, gate) or _decision(
                results, trials, gate, on, max_errors
            ):
                wrong, garbled, flawed = (tally(trials, by_rate(rate)) for rate in RATES)
                return GateResult(*ending, on, wrong, garbled, tuple(results), flawed)


def _outcomes(trials: Trials, on: Rate) -> list[bool]:
    return [outcome for outcome in map(by_gate(on), trials.results) if outcome is not None]


def _interruption(last: Result, trials: Trials, gate: PlannedGate) -> tuple[Ending, str] | None:
    if fault := last.judgement.thinker_fault:
        return "thinker fault", f"the thinker {fault}"
    if trials.duplicates > max(FEWEST_SPARES, ceil(SPARE_SHARE * gate.samples)):
        return _unfit(trials)
    return None


def _decision(
    results: Sequence[Result], trials: Trials, gate: PlannedGate, on: Rate, max_errors: float
) -> tuple[Ending, str] | None:
    """Each error or unchecked clip is replaced. A pass waits until they are within the allowance."""
    decision = gate.decide(_outcomes(trials, on))
    unchecked = [why for result in trials.results if (why := why_unproven(result, on))]
    causes = [*unchecked, *(result.judgement.reason for result in trials.errors)]
    errors = len(causes)
    is_hopeless = errors > allowed_errors(gate.samples + errors, max_errors)
    if isinstance(gate, FixedGate):
        rule, is_lost = f"the gate allows {gate.max_failures}", decision.failures > gate.max_failures
    else:
        rule, is_lost = f"the sequential gate stopped there, of at most {gate.samples} samples", False
    count = f"{decision.failures} of {decision.samples} clips are {on}, and {rule}"
    if decision.outcome == "fail" or (is_hopeless and is_lost):
        return "failed", count
    if is_hopeless:
        lost = "could not be checked for flaws" if unchecked else "are errors"
        return "error", (
            f"{errors} of {len(results)} samples {lost}, too many for the gate to decide: the allowance "
            f"is {percent(max_errors)}. The first: {causes[0]}"
        )
    if decision.outcome == "continue" or not check_completeness(results, {}, max_errors, on).complete:
        return None
    return _unfit(trials) if trials.identical_cases else ("passed", count)


def _unfit(trials: Trials) -> tuple[Ending, str]:
    repeated = f"{trials.duplicates} clips repeat an earlier one's seed and audio"
    reason = same_clips(trials) if trials.identical_cases else repeated
    return "failed", f"{reason}, so no gate passes. Check that seeds vary and reach the talker"
