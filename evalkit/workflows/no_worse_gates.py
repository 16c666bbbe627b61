"""The gates of `compare --max-increase` on two finished runs or counts."""

from collections.abc import Mapping

from evalkit.errors import InputError, Mention
from evalkit.gates import Gate
from evalkit.options import Gating
from evalkit.records import JudgedRun, Rate
from evalkit.stats.compare import arm_of_trials
from evalkit.stats.difference import Count
from evalkit.stats.gates.limits import RELATIVE_FLAWS, most_checks_missing
from evalkit.stats.no_worse import no_worse
from evalkit.stats.trials import Outcome, by_rate, select_trials
from evalkit.workflows.compare import arms_of, default_rate, judged_sides, unlike_checks
from evalkit.workflows.earlier_looks import with_earlier_looks


def no_worse_gates(
    sides: Mapping[str, JudgedRun | Count],
    max_increase: float,
    on: Rate | None = None,
    max_errors: float = Gating.max_errors,
) -> tuple[Gate, ...]:
    """Decide whether the second side is no worse than the first. The first gate is the one on the rate."""
    if len(sides) != 2:
        raise InputError(Mention("max_increase"), f" compares two sides, and {len(sides)} were given.")
    runs = judged_sides(sides)
    rate = on or default_rate(runs)
    a, b = arms_of(sides, rate, max_errors)
    gate = no_worse(a, b, max_increase, rate if runs or on else "failure", why_flaws_are_unproven(runs, rate))
    gates = gate, *implied_gates(runs, rate, max_increase)
    return with_earlier_looks(gates, [run.path for run in runs.values()])


def implied_gates(runs: Mapping[str, JudgedRun], rate: Rate, max_increase: float) -> tuple[Gate, ...]:
    """Keep B from passing by clearly saying something else. These gates never pass.

    One is returned if its observed rise reaches the limit. It fails if that is more than chance.
    """
    if len(runs) < 2:
        return ()
    outcomes: dict[str, Outcome] = {
        "thinker fault": lambda result: result.judgement.thinker_fault is not None
    }
    if rate == "flawed":
        outcomes["wrong"] = by_rate("wrong")
    gates = []
    for what, failed in outcomes.items():
        a, b = (arm_of_trials(name, select_trials(run.results), failed) for name, run in runs.items())
        gate = no_worse(a, b, max_increase, what)
        if (gate.increase or 0) >= max_increase:
            gates.append(gate)
    return tuple(gates)


def why_flaws_are_unproven(runs: Mapping[str, JudgedRun], rate: Rate) -> list[str]:
    """List the checks for flaws whose absence could hide an increase in the flawed rate."""
    if rate != "flawed":
        return []
    doubts = {name: most_checks_missing(run.results, ignoring=RELATIVE_FLAWS) for name, run in runs.items()}
    unlike = [note.rstrip(".") for note in unlike_checks(runs)]
    return [*(f"in {name}, {doubt}" for name, doubt in doubts.items() if doubt), *unlike]
