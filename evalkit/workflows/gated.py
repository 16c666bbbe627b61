"""Sampling one case until a gate decides."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from math import ceil
from typing import Literal

from evalkit.errors import EndpointError
from evalkit.records import Case, Rate, Result
from evalkit.stats.gates.limits import obstacles
from evalkit.stats.gates.planned import FixedGate, Gate
from evalkit.stats.trials import RunTally, Trials, by_verdict, select_trials, tally
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect.job import Sender, sample_seed
from evalkit.workflows.judge.job import Judge

SPARE_SHARE = 0.1
FEWEST_SPARES = 2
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
            with ThreadPoolExecutor(self.concurrency) as pool:
                list(pool.map(send, repeats))
        except EndpointError:
            self.judge.judge(self.run, ids.values())  # One unheard sample would bar the folder's export.
            raise
        judged = self.judge.judge(self.run, ids.values())
        return sorted(judged.results, key=lambda result: result.sample.repeat)


def run_gate(draw: Callable[[range], Sequence[Result]], gate: Gate, on: Rate, concurrency: int) -> GateResult:
    """Read results one by one until there is an ending, so that concurrency cannot change it."""
    wave = concurrency * (ceil(FIXED_WAVE / concurrency) if isinstance(gate, FixedGate) else 1)
    results: list[Result] = []
    while True:
        lacking = gate.samples - len(select_trials(results).results)
        for result in draw(range(len(results), len(results) + min(wave, lacking))):
            results.append(result)
            trials = select_trials(results)
            if ending := _interruption(result, trials, gate) or _decision(trials, gate, on):
                wrong, garbled = (tally(trials, by_verdict(rate)) for rate in ("wrong", "garbled"))
                return GateResult(*ending, on, wrong, garbled, tuple(results))


def _interruption(last: Result, trials: Trials, gate: Gate) -> tuple[Ending, str] | None:
    """Errors and duplicates are no trials, and only a few are replaced."""
    spares = max(FEWEST_SPARES, ceil(SPARE_SHARE * gate.samples))
    if fault := last.judgement.thinker_fault:
        return "thinker fault", f"the thinker {fault}"
    if len(trials.errors) > spares:
        return _errors(trials)
    if trials.duplicates > spares:
        reasons = obstacles(trials) or [f"{trials.duplicates} clips repeat an earlier one's seed and audio"]
        return _unfit(reasons)
    return None


def _decision(trials: Trials, gate: Gate, on: Rate) -> tuple[Ending, str] | None:
    decision = gate.decide(result.judgement.verdict.counts_as(on) for result in trials.results)
    if decision.outcome == "continue":
        return None
    if isinstance(gate, FixedGate):
        rule = f"the gate allows {gate.max_failures}"
    else:
        rule = f"the sequential gate stopped there, of at most {gate.samples} samples"
    count = f"{decision.failures} of {decision.samples} clips are {on}, and {rule}"
    if decision.outcome == "fail":
        return "failed", count
    if reasons := obstacles(trials):
        return _unfit(reasons) if trials.identical_cases else _errors(trials)
    return "passed", count


def _errors(trials: Trials) -> tuple[Ending, str]:
    total = len(trials.errors) + len(trials.results) + trials.duplicates
    return (
        "error",
        f"{len(trials.errors)} of {total} samples are errors, too many for the gate to decide. "
        f"The first: {trials.errors[0].judgement.reason}",
    )


def _unfit(reasons: Sequence[str]) -> tuple[Ending, str]:
    return "failed", f"{'; '.join(reasons)}, so no gate passes. Check that seeds vary and reach the talker"
