"""Define what all planned gates share, and plan the smallest gate of a fixed size."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal, Protocol

import scipy

from evalkit.errors import InputError
from evalkit.options import Planning
from evalkit.stats.rates import require_probability

MAX_SAMPLES = 10_000_000


@dataclass(frozen=True)
class Requirement:
    """The chance of a fail must be at most `alpha` at the rate `accept`, and at least `power` at `reject`."""

    accept: float
    reject: float
    alpha: float = Planning.alpha
    power: float = Planning.power

    def __post_init__(self) -> None:
        require_probability("The rate to accept", self.accept)
        require_probability("The rate to reject", self.reject)
        require_probability("Alpha", self.alpha, strict=True)
        require_probability("The power", self.power, strict=True)
        if self.accept >= self.reject:
            raise InputError(
                f"No gate can accept a failure rate of {self.accept:g} and reject {self.reject:g}: "
                "the rate to reject must be the higher one."
            )
        if self.power <= self.alpha:
            raise InputError(
                f"A power of {self.power:g} is no more than alpha ({self.alpha:g}), which a coin would give. "
                "Power is the chance to catch a bad talker, such as 0.9."
            )


@dataclass(frozen=True)
class Decision:
    """A gate's outcome so far, and how many samples and failures led to it."""

    outcome: Literal["pass", "fail", "continue"]
    samples: int
    failures: int


class PlannedGate(Protocol):
    @property
    def samples(self) -> int:
        """Return the most samples that the gate can take."""

    def decide(self, failed: Iterable[bool]) -> Decision:
        """Decide from the trials so far, in request order. Those after the deciding one are not read."""

    def pass_probability(self, rate: float) -> float:
        """Return the exact chance of a pass when trials fail independently at `rate`."""

    def expected_samples(self, rate: float) -> float:
        """Return the exact mean number of samples that the gate takes at `rate`."""


@dataclass(frozen=True)
class FixedGate:
    """Take `samples` trials, and pass with at most `max_failures` failures."""

    samples: int
    max_failures: int

    def __post_init__(self) -> None:
        if not 0 <= self.max_failures < self.samples:
            raise InputError(
                f"{self.max_failures} failures allowed in {self.samples} samples is not a gate: "
                "it must be able both to pass and to fail."
            )

    def decide(self, failed: Iterable[bool]) -> Decision:
        outcomes = list(islice(failed, self.samples))
        failures = sum(map(bool, outcomes))
        if len(outcomes) < self.samples:
            return Decision("continue", len(outcomes), failures)
        return Decision("pass" if failures <= self.max_failures else "fail", self.samples, failures)

    def pass_probability(self, rate: float) -> float:
        require_probability("The rate", rate)
        return 1 - _chance_above(self.max_failures, self.samples, rate)

    def expected_samples(self, rate: float) -> float:
        return float(self.samples)


@dataclass(frozen=True)
class Rating:
    """What a gate does to a talker that fails at `rate`."""

    rate: float
    pass_probability: float
    expected_samples: float


def rate_gate(gate: PlannedGate, rates: Iterable[float]) -> tuple[Rating, ...]:
    return tuple(Rating(rate, gate.pass_probability(rate), gate.expected_samples(rate)) for rate in rates)


def plan_fixed(need: Requirement) -> FixedGate:
    """Return the exact binomial gate with the fewest samples that meets `need`.

    Exact power is a sawtooth in the sample size, so it cannot be bisected. A test that is randomised at the
    threshold is never weaker and its power only grows, so bisecting that gives a lower bound to search from.
    """
    sizes = range(MAX_SAMPLES + 1)
    samples = bisect_left(sizes, True, lo=1, key=lambda n: _randomised_power(need, n) >= need.power - 1e-12)
    allowed = _fewest_allowed(need, samples)
    while True:
        samples = bisect_left(
            sizes, need.power, lo=samples, key=lambda n: _chance_above(allowed, n, need.reject)
        )
        if samples > MAX_SAMPLES:
            raise InputError(
                f"Distinguishing a rate of {need.accept:.10g} from {need.reject:.10g} takes over "
                f"{MAX_SAMPLES:,} samples. Widen the gap, raise alpha or lower the power."
            )
        if _chance_above(allowed, samples, need.accept) <= need.alpha:
            return FixedGate(samples, allowed)
        allowed += 1


def _chance_above(failures: int, samples: int, rate: float) -> float:
    """Return the chance of more than `failures` failures. This avoids the slow import of scipy.stats."""
    if not 0 <= failures < samples:
        return float(failures < 0)
    return float(scipy.special.betainc(failures + 1, samples - failures, rate))


def _fewest_allowed(need: Requirement, samples: int) -> int:
    """Return the strictest limit on failures whose chance of a false alarm is within alpha."""
    return bisect_left(
        range(samples + 1), True, key=lambda k: _chance_above(k, samples, need.accept) <= need.alpha
    )


def _randomised_power(need: Requirement, samples: int) -> float:
    allowed = _fewest_allowed(need, samples)
    size, stricter_size = (_chance_above(k, samples, need.accept) for k in (allowed, allowed - 1))
    power, stricter_power = (_chance_above(k, samples, need.reject) for k in (allowed, allowed - 1))
    return power + (stricter_power - power) * (need.alpha - size) / (stricter_size - size)
