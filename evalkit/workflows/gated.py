"""Sampling one case until a gate decides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil

from evalkit.errors import EndpointError
from evalkit.gates import Gate, Status, conclude
from evalkit.options import Gating
from evalkit.records import Case, Rate, Result
from evalkit.stats.gates.completeness import allowed_errors, check_completeness
from evalkit.stats.gates.limits import (
    MOST_CLIPS,
    RELATIVE_FLAWS,
    check_limit,
    most_checks_missing,
    same_clips,
)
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

    @property
    def outcome(self) -> str:
        """The label of the summary and of JUnit: passed, failed, thinker fault or error."""
        return "thinker fault" if self.gate.name == RIGHT_TEXT else conclude([self.gate]).test_outcome

    @property
    def reason(self) -> str:
        return self.gate.reason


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
    plan: PlannedGate,
    on: Rate,
    concurrency: int,
    max_errors: float = Gating.max_errors,
) -> GateResult:
    """Read results one by one until the gate ends, so that concurrency cannot change how it does."""
    wave = concurrency * (ceil(FIXED_WAVE / concurrency) if isinstance(plan, FixedGate) else 1)
    results: list[Result] = []
    while True:
        lacking = plan.samples - len(_outcomes(select_trials(results), on))
        for result in draw(range(len(results), len(results) + min(wave, lacking))):
            results.append(result)
            trials = select_trials(results)
            if (gate := _ending(results, trials, plan, on, max_errors)) is not None:
                wrong, garbled, flawed = (tally(trials, by_rate(rate)) for rate in RATES)
                return GateResult(gate, on, wrong, garbled, tuple(results), flawed)


def _outcomes(trials: Trials, on: Rate) -> list[bool]:
    return [outcome for outcome in map(by_gate(on), trials.results) if outcome is not None]


def _ending(
    results: Sequence[Result], trials: Trials, plan: PlannedGate, on: Rate, max_errors: float
) -> Gate | None:
    """Return how the gate ends after these results, or None if it needs more.

    Each error or unchecked clip is replaced. A pass waits until they are within the allowance.
    """

    def ending(status: Status, reason: str) -> Gate:
        return Gate(f"the planned gate on the {on} rate", status, (reason,))

    if fault := results[-1].judgement.thinker_fault:
        return Gate(RIGHT_TEXT, Status.FAILED, (f"the thinker {fault}",))
    if trials.duplicates > max(FEWEST_SPARES, ceil(SPARE_SHARE * plan.samples)):
        return ending(Status.FAILED, _seeds_do_nothing(trials))
    decision = plan.decide(_outcomes(trials, on))
    unchecked = [why for result in trials.results if (why := why_unproven(result, on))]
    causes = [*unchecked, *(result.judgement.reason for result in trials.errors)]
    errors = len(causes)
    is_hopeless = errors > allowed_errors(plan.samples + errors, max_errors)
    if isinstance(plan, FixedGate):
        rule, is_lost = f"the gate allows {plan.max_failures}", decision.failures > plan.max_failures
    else:
        rule, is_lost = f"the sequential gate stopped there, of at most {plan.samples} samples", False
    count = f"{decision.failures} of {decision.samples} clips are {on}, and {rule}"
    if decision.outcome == "fail" or (is_hopeless and is_lost):
        return ending(Status.FAILED, count)
    if is_hopeless:
        lost = "could not be checked for flaws" if unchecked else "are errors"
        return ending(
            Status.UNDECIDED,
            f"{errors} of {len(results)} samples {lost}, too many for the gate to decide: the allowance "
            f"is {percent(max_errors)}. The first: {causes[0]}",
        )
    if decision.outcome == "continue":
        return None
    completeness = check_completeness(results, {}, max_errors, on)
    if not completeness.complete:
        return None
    if trials.identical_cases:
        return ending(Status.FAILED, _seeds_do_nothing(trials))
    if on == "flawed":
        if not (says_the_text := check_limit(trials, "wrong", MOST_CLIPS, completeness)):
            return says_the_text
        if missing := most_checks_missing(trials.results, ignoring=RELATIVE_FLAWS):
            return ending(Status.UNDECIDED, missing)
    return ending(Status.PASSED, count)


def _seeds_do_nothing(trials: Trials) -> str:
    repeated = f"{trials.duplicates} clips repeat an earlier one's seed and audio"
    reason = same_clips(trials) if trials.identical_cases else repeated
    return f"{reason}, so no gate passes. Check that seeds vary and reach the talker"
