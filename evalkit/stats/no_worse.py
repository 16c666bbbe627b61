"""Decide from two finished runs or counts whether B is no worse than A.

The gate passes when an increase of `max_increase` or more is ruled out. Otherwise it fails if B is shown to
be worse, and is undecided if not. So an increase that is real, but shown to be within the limit, passes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from statistics import NormalDist
from typing import NamedTuple

import scipy

from evalkit.gates import Gate, Status, gate_from_reasons
from evalkit.stats.compare import Arm, comparable_trials, compare_arms, same_mix, strata_of
from evalkit.stats.difference import POWER, Stratum
from evalkit.stats.pairing import case_and_seed, find_overlap
from evalkit.stats.rates import Z, require_probability
from evalkit.wording import some_of


@dataclass(frozen=True, kw_only=True)
class NoWorseGate(Gate):
    """A gate on B's rate minus A's. The fields are keys of `--json`."""

    max_increase: float
    increase: float | None = None
    """The observed one, if any trials could be compared."""
    samples_needed: int | None = None
    """If more samples would settle it, about how many each side needs in all."""


class PairCounts(NamedTuple):
    """A number of pairs, and of those in which the two sides differ."""

    pairs: float
    only_a_failed: float
    only_b_failed: float

    @property
    def increase(self) -> float:
        return (self.only_b_failed - self.only_a_failed) / self.pairs

    def variance(self, increase: float) -> float:
        """Estimate the variance of one pair's difference, if the true increase is this (Tango, 1998)."""
        better, worse = self.only_a_failed / self.pairs, self.only_b_failed / self.pairs
        linear = (2 - worse + better) * increase - worse - better
        twice_better = (sqrt(max(linear**2 + 8 * better * increase * (1 - increase), 0)) - linear) / 2
        return max(twice_better + increase * (1 - increase), 0)


def require_max_increase(max_increase: float) -> None:
    require_probability("The largest increase", max_increase, strict=True)


def no_worse(a: Arm, b: Arm, max_increase: float, rate: str, missing: Sequence[str] = ()) -> NoWorseGate:
    """Decide the gate on a rate. `missing` are further reasons for which it must not pass."""
    require_max_increase(max_increase)
    missing = [*why_no_pass(a, b), *missing]
    first, second = comparable_trials(a, b)
    if not (tested := compare_arms([a, b]).pairs):
        return decide(rate, max_increase, Status.UNDECIDED, "no trials can be compared", missing)
    pair = tested[0]
    if not pair.paired and first and second and not same_mix(first, second):
        unlike = f"{pair.a} and {pair.b} differ in their mix of cases, which alone can move the rate"
        return decide(rate, max_increase, Status.UNDECIDED, unlike, missing)
    if pair.paired:
        counts = as_pairs(strata_of(find_overlap(first, second, case_and_seed)))
        # The comparison's own interval is too narrow for a gate when hardly any pairs differ.
        highest = max(pair.high, _upper_bound(counts))
    else:
        counts = as_pairs([((a.row.failures, a.row.trials), (b.row.failures, b.row.trials))])
        highest = pair.high
    change = f"the rate changed by {points(pair.difference)}"
    if highest < max_increase:
        reason = f"{change}, and more than {points(highest)} is ruled out"
        return decide(rate, max_increase, Status.PASSED, reason, missing, pair.difference)
    if pair.different and pair.difference > 0:
        reason = f"{change}, which is more than chance"
        return decide(rate, max_increase, Status.FAILED, reason, missing, pair.difference)
    reason = f"{change}, which may be chance, but up to {points(highest)} is not ruled out"
    needed = pairs_to_settle(counts, max_increase)
    return decide(rate, max_increase, Status.UNDECIDED, reason, missing, pair.difference, needed)


def decide(
    rate: str,
    max_increase: float,
    evidence: Status,
    reason: str,
    missing: Sequence[str],
    increase: float | None = None,
    samples_needed: int | None = None,
) -> NoWorseGate:
    """Make the gate from what the test shows, and why. Whatever is `missing` prevents a pass."""
    name = f"{rate} rate rises by less than {max_increase * 100:g} points"
    if missing:
        samples_needed = None
    if samples_needed:
        reason += f"; about {samples_needed:,} samples of each side would settle it"
    gate = gate_from_reasons(
        name,
        faults=[reason] if evidence is Status.FAILED else [],
        missing=missing,
        inconclusive=[reason] if evidence is Status.UNDECIDED else [],
    )
    reasons = gate.reasons or (reason,)
    return NoWorseGate(
        name,
        gate.status,
        reasons,
        max_increase=max_increase,
        increase=increase,
        samples_needed=samples_needed,
    )


def why_no_pass(a: Arm, b: Arm) -> list[str]:
    """List what keeps two sides from a pass, whatever their difference."""
    reasons = []
    for arm in (a, b):
        if (whole := arm.row.completeness) and not whole.complete:
            reasons.append(f"{arm.row.name} is incomplete: {whole.finding}")
        if arm.row.identical_cases:
            reasons.append(
                f"in {arm.row.name} the clips are all the same in {some_of(arm.row.identical_cases)}, "
                "so they show no rate. Check that seeds vary and reach the talker"
            )
    if a.row.rate == b.row.rate == 1:
        reasons.append("every trial failed on both sides, so no increase could have shown")
    return reasons


def as_pairs(strata: Sequence[Stratum]) -> PairCounts:
    """Count the pairs. Trials without a partner count as they would if they were paired at random."""
    pairs = only_a = only_b = 0.0
    for (failed_a, size_a), (failed_b, size_b) in strata:
        count, rate_a, rate_b = min(size_a, size_b), failed_a / size_a, failed_b / size_b
        pairs += count
        only_a += count * rate_a * (1 - rate_b)
        only_b += count * rate_b * (1 - rate_a)
    return PairCounts(pairs, only_a, only_b)


def pairs_to_settle(counts: PairCounts, max_increase: float, z: float = Z) -> int:
    """Estimate the pairs that would decide the gate 4 times in 5, if the rates are the observed ones.

    A decision takes `z` standard errors.
    """
    seen = counts.increase
    margin = NormalDist().inv_cdf(POWER) * sqrt(counts.variance(seen))

    def to_rule_out(increase: float) -> float:
        gap = abs(seen - increase)
        return ((z * sqrt(counts.variance(increase)) + margin) / gap) ** 2 + 2 / gap  # For whole counts.

    ways = [max_increase] * (seen < max_increase) + [0.0] * (seen > 0)
    return ceil(max(min(map(to_rule_out, ways)), counts.pairs + 1))


def points(difference: float) -> str:
    return f"{difference * 100:+.1f} points"


def _upper_bound(counts: PairCounts) -> float:
    """Return the upper end of Tango's score interval."""

    def excess(increase: float) -> float:
        return increase - counts.increase - Z * sqrt(counts.variance(increase) / counts.pairs)

    just_above = counts.increase + 1e-9
    return float(scipy.optimize.brentq(excess, just_above, 1)) if just_above < 1 else 1.0
