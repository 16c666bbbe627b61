"""How often the nightly gate cries wolf, and how soon it catches a rise, at the default settings.

    python benchmarks/nightly_simulation.py

Counts are drawn from known rates, and given to the code of `evalkit nightly` and `evalkit history`.
Every stretch of nights draws a baseline of its own, of one night.
"""

import argparse
import time
from collections.abc import Iterator
from itertools import islice

import numpy as np

from evalkit.nightly.config import DEFAULT_ALPHA, DEFAULT_SAMPLES
from evalkit.nightly.limits import DEFAULT_LIMIT, dead_over_nights, exceeds
from evalkit.nightly.regression import LONGEST_STREAK, RECENT_NIGHTS, Counts, Earlier, find_shifts, rise_tests
from evalkit.stats.rates import wilson

YEAR = 365
STRETCH = 73
"""Nights between one baseline and the next."""
USUAL, RISEN = 0.13, 0.27
WITHIN = (1, 2, 3, 7)
HISTORY_NIGHTS = 60


def unequal(cases: int, mean: float) -> np.ndarray:
    """Rates with this mean, from nearly 0 to about four times the mean."""
    shape = ((np.arange(cases) + 0.5) / cases) ** 3
    return shape * mean / shape.mean()


class Job:
    """One configuration's nights, from a newly pinned baseline on."""

    def __init__(self, rates: np.ndarray, rng: np.random.Generator) -> None:
        self.rng = rng
        self.baseline = self.draw(rates)
        self.earlier: list[Earlier] = []

    def draw(self, rates: np.ndarray) -> Counts:
        repeats = DEFAULT_SAMPLES // len(rates)
        return {str(case): (n, repeats) for case, n in enumerate(self.rng.binomial(repeats, rates).tolist())}

    def nights(self, rates: np.ndarray) -> Iterator[bool]:
        """Whether each night is red: a regression, or over the default limit."""
        while True:
            tonight = self.draw(rates)
            red = any(test.failed for test in rise_tests(tonight, self.baseline, self.earlier, DEFAULT_ALPHA))
            streak = [*(night.counts for night in self.earlier[-LONGEST_STREAK:]), tonight]
            red = red or exceeds(tonight, DEFAULT_LIMIT) or bool(dead_over_nights(streak))
            self.earlier.append(Earlier(tonight, red))
            yield red


def false_regressions(name: str, rates: np.ndarray, years: int, rng: np.random.Generator) -> None:
    stretches = years * YEAR // STRETCH
    red = np.array([sum(islice(Job(rates, rng).nights(rates), STRETCH)) for _ in range(stretches)])
    yearly = red * YEAR / STRETCH
    error = yearly.std(ddof=1) / np.sqrt(stretches)
    print(f"| {name} | {years} | {red.sum()} | {yearly.mean():.2f} ± {error:.2f} |")


def catches(
    name: str, before: np.ndarray, after: np.ndarray, quiet: int, trials: int, rng: np.random.Generator
) -> None:
    red = []
    for _ in range(trials):
        job = Job(before, rng)
        job.earlier = [Earlier(job.draw(before), regressed=False) for _ in range(quiet)]
        red.append(list(islice(job.nights(after), max(WITHIN))))
    shares = " | ".join(f"{np.array(red)[:, :nights].any(axis=1).mean():.0%}" for nights in WITHIN)
    print(f"| {name} | {quiet} | {trials} | {shares} | {np.array(red)[:, -1].mean():.0%} |")


def shifts(trials: int, rng: np.random.Generator) -> None:
    def found(rates: list[float]) -> list[int]:
        series = [(failures, DEFAULT_SAMPLES) for failures in rng.binomial(DEFAULT_SAMPLES, rates).tolist()]
        return [shift.index for shift in find_shifts(series)]

    start = HISTORY_NIGHTS - 7
    false = sum(bool(found([USUAL] * HISTORY_NIGHTS)) for _ in range(trials))
    exact = sum(found([USUAL] * start + [RISEN] * 7) == [start] for _ in range(trials))
    for name, count in (("a shift in a steady rate", false), ("the very night of a week-old rise", exact)):
        share = wilson(count, trials)
        print(f"{HISTORY_NIGHTS} nights show {name}: {count}/{trials} ({share.low:.1%} to {share.high:.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1, help="Simulate this many times as much.")
    scale, rng = parser.parse_args().scale, np.random.default_rng(0)

    print("| true rates | years | red nights | a year, ± standard error |\n|---|---|---|---|")
    for rate in (0.02, USUAL, RISEN, 0.4):
        false_regressions(f"1 case at {rate:.0%}", np.array([rate]), 150 * scale, rng)
    false_regressions("10 unequal cases, mean 13%", unequal(10, USUAL), 60 * scale, rng)
    false_regressions("40 unequal cases, mean 13%", unequal(40, USUAL), 10 * scale, rng)
    false_regressions("50 unequal cases, mean 13%", unequal(50, USUAL), 25 * scale, rng)

    within = " | ".join(f"by night {nights}" for nights in WITHIN)
    print(f"\n| change | quiet nights before | trials | {within} | red on night 7 |\n{'|---' * 8}|")
    mixed, even = unequal(50, USUAL), np.full(50, USUAL)
    risen = mixed + (1 - mixed) * (RISEN - USUAL) / (1 - USUAL)
    for name, before, after, trials in (
        ("1 case, 13% to 27%", np.array([USUAL]), np.array([RISEN]), 2000),
        ("50 unequal cases, 13% to 27%", mixed, risen, 200),
        ("1 of 50 cases, 13% to 100%", even, np.array([1.0, *even[1:]]), 200),
    ):
        for quiet in (0, 6, RECENT_NIGHTS):
            catches(name, before, after, quiet, trials * scale, rng)
    print()
    shifts(1000 * scale, rng)
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
