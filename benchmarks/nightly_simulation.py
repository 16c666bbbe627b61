"""Measure how often the nightly job is red for a steady talker, and how soon it finds a real change.

    python benchmarks/nightly_simulation.py

Counts are drawn from known rates, and decided by the functions that `evalkit nightly` uses at its default
settings: the default limit, the two pooled tests and the test of each case. A test in
tests/nightly/test_simulation.py checks that the whole job gives the same statuses for the same counts.
"""

import argparse
import time
from collections import Counter

import numpy as np

from evalkit.gates import Gate, Status, conclude
from evalkit.nightly.checks import lifted_by_chance
from evalkit.nightly.config import DEFAULT_ALPHA, DEFAULT_SAMPLES
from evalkit.nightly.limits import DEFAULT_LIMIT
from evalkit.nightly.regression import (
    RECENT_NIGHTS,
    Counts,
    Earlier,
    case_tests,
    exceeds,
    find_shifts,
    pool,
    pooled_tests,
    total,
)
from evalkit.stats.gates.limits import LimitGate
from evalkit.stats.rates import wilson

YEAR = 365
USUAL, RISEN = 0.13, 0.27
BASELINES = (0, 1, 7)
"""How many nights are pinned."""
HISTORY_NIGHTS = 60


def equal(cases: int, rate: float) -> np.ndarray:
    return np.full(cases, rate)


def unequal(cases: int, mean: float) -> np.ndarray:
    """Return rates with this mean, from nearly 0 to about four times the mean."""
    shape = ((np.arange(cases) + 0.5) / cases) ** 3
    return shape * mean / shape.mean()


class Job:
    """One configuration's nights, from its first on."""

    def __init__(self, rates: np.ndarray, repeats: int, pinned: int, rng: np.random.Generator) -> None:
        self.repeats, self.rng = repeats, rng
        self.earlier = [Earlier(self.draw(rates), pinned=True) for _ in range(pinned)]
        self.baseline = pool(night.counts for night in self.earlier)

    def draw(self, rates: np.ndarray) -> Counts:
        failures = self.rng.binomial(self.repeats, rates).tolist()
        return {str(case): (count, self.repeats) for case, count in enumerate(failures)}

    def night(self, rates: np.ndarray) -> Status:
        """Draw the next night, decide it, and add it to the history."""
        tonight = self.draw(rates)
        is_over = exceeds(total(tonight.values()), DEFAULT_LIMIT)
        limit = LimitGate("limit", _status(is_over), on="garbled", limit=DEFAULT_LIMIT)
        counts = (tonight, self.baseline, self.earlier, DEFAULT_ALPHA)
        rose = any(test.failed for test in (*pooled_tests(*counts), *case_tests(*counts)))
        gates = [lifted_by_chance(limit, tonight, self.earlier, DEFAULT_ALPHA), Gate("tests", _status(rose))]
        status = conclude(gates).status
        self.earlier.append(Earlier(tonight, set_aside=status is Status.FAILED))
        return status


def _status(failed: bool) -> Status:
    return Status.FAILED if failed else Status.PASSED


def steady_year(rates: np.ndarray, repeats: int, pinned: int, rng: np.random.Generator) -> Counter[Status]:
    """Count the statuses of a new job's first year, in which nothing changes."""
    job = Job(rates, repeats, pinned, rng)
    return Counter(job.night(rates) for _ in range(YEAR))


def first_red(job: Job, rates: np.ndarray, nights: int) -> float:
    """Return the number of the first red night at these rates, or infinity if none of `nights` is red."""
    return next((night for night in range(1, nights + 1) if job.night(rates) is Status.FAILED), np.inf)


def death_found(rates: np.ndarray, repeats: int, pinned: int, quiet: int, rng: np.random.Generator) -> float:
    """Kill a random case after the baseline and `quiet` more nights, and return the first red night."""
    job = Job(rates, repeats, pinned, rng)
    job.earlier += [Earlier(job.draw(rates)) for _ in range(quiet)]
    after = rates.copy()
    after[rng.integers(len(rates))] = 1
    return first_red(job, after, nights=30)


def print_header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def print_false_alarms(scale: int, rng: np.random.Generator) -> None:
    """Print red nights a year, ± the standard error, for each size of baseline."""
    baselines = ("no baseline", "1 night pinned", "7 nights pinned")
    print_header("cases × samples", "steady rates", "years in each cell", *baselines, "undecided")
    for cases, repeats, shape, mean, years in (
        (1, 2, equal, USUAL, 40),
        (1, 2, equal, 0.4, 40),
        (1, 8, equal, RISEN, 40),
        (1, 24, equal, 0.4, 40),
        (1, 200, equal, USUAL, 40),
        (1, 200, equal, 0.45, 40),
        (4, 2, unequal, USUAL, 30),
        (10, 20, unequal, USUAL, 20),
        (40, 5, equal, RISEN, 15),
        (40, 5, unequal, USUAL, 15),
        (40, 200, unequal, USUAL, 10),
        (100, 2, equal, RISEN, 10),
        (100, 2, unequal, USUAL, 25),
        (300, 2, equal, USUAL, 10),
        (300, 2, unequal, USUAL, 25),
    ):
        years, cells, undecided = years * scale, [], []
        for pinned in BASELINES:
            found = [steady_year(shape(cases, mean), repeats, pinned, rng) for _ in range(years)]
            red = np.array([year[Status.FAILED] for year in found])
            cells.append(f"{red.mean():.2f} ± {red.std(ddof=1) / np.sqrt(years):.2f}")
            undecided += [year[Status.UNDECIDED] for year in found]
        name = f"{cases} × {repeats} | {shape.__name__}, {mean:.0%} | {years}"
        print(f"| {name} | {' | '.join(cells)} | {np.mean(undecided):.2g} |", flush=True)


def print_deaths(trials: int, rng: np.random.Generator) -> None:
    """Print the share of dead cases that are found within 4 nights, and the latest night of all."""
    histories = {
        "dead from the first night": (0, 0),
        "after 1 pinned night": (1, 0),
        "after 7 pinned nights": (7, 0),
        "after 1 pinned night and 60 more": (1, HISTORY_NIGHTS),
    }
    print_header("cases × samples", "rates before", *histories)
    for cases, repeats, shape in (
        (1, 2, equal),
        (10, 20, unequal),
        (40, 5, equal),
        (40, 5, unequal),
        (50, 4, unequal),
        (67, 3, unequal),
        (100, 2, equal),
        (100, 2, unequal),
        (300, 2, equal),
    ):
        cells = []
        for pinned, quiet in histories.values():
            found = [death_found(shape(cases, USUAL), repeats, pinned, quiet, rng) for _ in range(trials)]
            cells.append(f"{np.mean(np.array(found) <= 4):.0%} ({max(found)})")
        print(f"| {cases} × {repeats} | {shape.__name__}, {USUAL:.0%} | {' | '.join(cells)} |", flush=True)


def print_rises(scale: int, rng: np.random.Generator) -> None:
    print_header("change", "quiet nights since the baseline", "on night 1", "by night 3", "by night 7")
    for name, before, trials in (
        ("1 case", equal(1, USUAL), 2000),
        ("50 unequal cases", unequal(50, USUAL), 200),
    ):
        after = before + (1 - before) * (RISEN - USUAL) / (1 - USUAL)
        for quiet in (0, RECENT_NIGHTS):
            found = []
            for _ in range(trials * scale):
                job = Job(before, DEFAULT_SAMPLES // len(before), 1, rng)
                job.earlier += [Earlier(job.draw(before)) for _ in range(quiet)]
                found.append(first_red(job, after, nights=7))
            shares = " | ".join(f"{np.mean(np.array(found) <= night):.0%}" for night in (1, 3, 7))
            print(f"| {name}, {USUAL:.0%} to {RISEN:.0%} | {quiet} | {shares} |")


def print_shifts(trials: int, rng: np.random.Generator) -> None:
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
    scale = parser.parse_args().scale
    print_false_alarms(scale, np.random.default_rng(0))
    print_deaths(100 * scale, np.random.default_rng(1))
    print_rises(scale, np.random.default_rng(2))
    print()
    print_shifts(1000 * scale, np.random.default_rng(3))
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
