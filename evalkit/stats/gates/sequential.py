"""A gate that stops as soon as the evidence is in: Wald's probability ratio test (1945), with a cap.

Wald's thresholds are only bounds. Here the error rates of each candidate are computed exactly, and the
thresholds are narrowed as far as the requirement allows.
"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil, floor, log, log1p

import numpy as np
import scipy

from evalkit.errors import InputError
from evalkit.stats.gates.planned import Decision, FixedGate, Requirement, plan_fixed
from evalkit.stats.rates import require_probability

CAP_ERROR_SHARE = 0.25
"""The cap is the size of a fixed gate with this share of each error, so few runs reach it undecided."""
MAX_FIXED_SAMPLES = 100_000
MAX_FIXED_FAILURES = 1_000
THRESHOLD_STEPS = 512
TUNING_ROUNDS = 3


@dataclass(frozen=True)
class SequentialGate:
    """Two boundaries, each indexed by the number of failures so far.

    With k failures the gate passes once `pass_at[k]` trials are good, and fails if fewer than
    `fail_below[k]` are. More failures than the boundaries list always fail.
    """

    pass_at: tuple[int, ...]
    fail_below: tuple[int, ...]

    @property
    def max_failures(self) -> int:
        return len(self.pass_at) - 1

    @property
    def samples(self) -> int:
        return self.max_failures + self.pass_at[-1]

    def decide(self, failed: Iterable[bool]) -> Decision:
        good = failures = 0
        for outcome in failed:
            good, failures = (good, failures + 1) if outcome else (good + 1, failures)
            if failures > self.max_failures or good < self.fail_below[failures]:
                return Decision("fail", good + failures, failures)
            if good >= self.pass_at[failures]:
                return Decision("pass", good + failures, failures)
        return Decision("continue", good + failures, failures)

    def pass_probability(self, rate: float) -> float:
        return self._pass_chance_and_samples(rate)[0]

    def expected_samples(self, rate: float) -> float:
        return self._pass_chance_and_samples(rate)[1]

    def _pass_chance_and_samples(self, rate: float) -> tuple[float, float]:
        """Sum over every path, a failure count at a time. Each undecided state visited costs one sample."""
        require_probability("The rate", rate)
        arriving = np.zeros(self.pass_at[-1])
        arriving[0] = 1.0
        passed = samples = 0.0
        for low, high in zip(self.fail_below, self.pass_at, strict=True):
            if low >= high:
                break
            visits = scipy.signal.lfilter([1.0], [1.0, rate - 1.0], arriving[low:high])
            passed += visits[-1] * (1 - rate)
            samples += visits.sum()
            arriving[low:high] = visits * rate
        return min(float(passed), 1.0), float(samples)


def curtailed(gate: FixedGate) -> SequentialGate:
    """Make a gate that decides like a fixed one, but stops once the remaining samples cannot matter."""
    rows = gate.max_failures + 1
    return SequentialGate((gate.samples - gate.max_failures,) * rows, (0,) * rows)


@lru_cache
def plan_sequential(need: Requirement) -> SequentialGate:
    """Plan a sequential gate that meets `need` exactly. Its cap may exceed the fixed gate's size."""
    fixed = plan_fixed(need)
    if fixed.samples > MAX_FIXED_SAMPLES or fixed.max_failures > MAX_FIXED_FAILURES:
        raise InputError(
            f"This gate is too large to plan sequentially: its fixed form takes {fixed.samples:,} samples. "
            "Use that, or widen the gap between the rates."
        )
    candidates = [curtailed(fixed)]
    if need.accept > 0 and need.reject < 1:
        candidates.append(_tuned_gate(need))
    return min(candidates, key=lambda g: g.expected_samples(need.accept) + g.expected_samples(need.reject))


def _tuned_gate(need: Requirement) -> SequentialGate:
    """Start from thresholds that Wald's bound makes safe, and lower each in turn while the bounds hold."""
    miss = 1 - need.power
    cap = plan_fixed(replace(need, alpha=need.alpha * CAP_ERROR_SHARE, power=1 - miss * CAP_ERROR_SHARE))
    safe = [-log(error * (1 - CAP_ERROR_SHARE)) for error in (need.alpha, miss)]
    steps = [THRESHOLD_STEPS, THRESHOLD_STEPS]

    def gate(to_fail: int, to_pass: int) -> SequentialGate:
        return _wald_gate(need, cap, safe[0] * to_fail / THRESHOLD_STEPS, safe[1] * to_pass / THRESHOLD_STEPS)

    for _ in range(TUNING_ROUNDS):
        steps[0] = bisect_left(range(steps[0]), True, lo=1, key=lambda s: _meets(gate(s, steps[1]), need))
        steps[1] = bisect_left(range(steps[1]), True, lo=1, key=lambda s: _meets(gate(steps[0], s), need))
    return gate(*steps)


def _wald_gate(need: Requirement, cap: FixedGate, to_fail: float, to_pass: float) -> SequentialGate:
    """Make a gate that stops when the log likelihood ratio reaches `to_fail` or `-to_pass`, or at `cap`."""
    up, down = log(need.reject / need.accept), log1p(-need.accept) - log1p(-need.reject)
    most_good = cap.samples - cap.max_failures
    rows = [
        (min(ceil((k * up + to_pass) / down), most_good), max(floor((k * up - to_fail) / down) + 1, 0))
        for k in range(cap.max_failures + 1)
    ]
    while len(rows) > 1 and rows[-1][1] >= rows[-2][0]:
        rows.pop()  # No sequence of trials reaches this many failures.
    return SequentialGate(tuple(row[0] for row in rows), tuple(row[1] for row in rows))


def _meets(gate: SequentialGate, need: Requirement) -> bool:
    false_alarm, power = (1 - gate.pass_probability(rate) for rate in (need.accept, need.reject))
    return false_alarm <= need.alpha and power >= need.power
