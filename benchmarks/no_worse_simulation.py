"""Simulate `evalkit compare --max-increase`, and print the tables of its error rates and costs.

    python benchmarks/no_worse_simulation.py [COMPARISONS]

With a shared seed, two builds may draw the same luck or unrelated luck. `tied` is the share of pairs that
draw the same. In a suite, the cases take turns in a shuffled order, and the whole increase lies in as few
cases as can hold it, while A's failures lie in others.

The fixed design is told the true rates and ties. It takes the fewest pairs with which score tests at 5%
pass equal builds, and fail an increase of the limit, 95% of the time.
"""

import sys
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np
from scipy.stats import binom

from evalkit.stats.compare import Arm, ArmRow, arm_of_count
from evalkit.stats.difference import ALPHA
from evalkit.stats.no_worse import PairCounts, no_worse
from evalkit.stats.pair_sequence import FAIL, GROWTH, PASS, WAVE, default_budget, first_decision, first_stay
from evalkit.stats.pairing import Observation
from evalkit.stats.rates import wilson

CHUNK = 250


@dataclass(frozen=True)
class Setting:
    rate: float
    limit: float
    tied: float
    cases: int = 1

    def draw(self, increase: float, shape: tuple[int, int], chance: np.random.Generator) -> np.ndarray:
        """Return whether A and whether B failed, for each comparison and pair."""
        rate_a, rate_b = self.rate, self.rate + increase
        if self.cases > 1:
            rounds = np.tile(np.arange(self.cases), (shape[0], shape[1] // self.cases + 1, 1))
            case = chance.permuted(rounds, axis=-1).reshape(shape[0], -1)[:, : shape[1]]
            rate_a = np.clip(2 * self.rate * (case >= self.cases / 2), 0, 1)
            rate_b = rate_a + np.clip(increase * self.cases - case, 0, 1)
        luck_a, luck_b, tie = chance.random((3, *shape), np.float32)
        return np.stack([luck_a < rate_a, np.where(tie < self.tied, luck_a, luck_b) < rate_b])

    def cells(self) -> list[str]:
        return [f"{self.rate:.0%}", f"{self.limit * 100:g}", f"{self.tied:.0%}", str(self.cases)]


SETTINGS = (
    *(Setting(0.13, 0.1, tied) for tied in (0, 0.5, 1)),
    Setting(0.13, 0.05, 0),
    Setting(0.13, 0.2, 0),
    Setting(0.02, 0.05, 0),
    Setting(0.0, 0.05, 0),
    Setting(0.4, 0.1, 0),
    Setting(0.13, 0.1, 0, cases=20),
    Setting(0.13, 0.1, 1, cases=200),
)
INCREASES = (0, 0.5, 1, 2)
"""As multiples of the limit."""


def sequential(setting: Setting, increase: float, count: int, chance: np.random.Generator) -> np.ndarray:
    """Return the mean of: passed, failed, requests, and with `--start` requests and starts."""
    most, rows = default_budget(setting.limit) // 2, []
    for _ in range(max(count // CHUNK, 1)):
        a, b = setting.draw(increase, (CHUNK, most), chance)
        outcome, read = first_decision(b.astype(int) - a, setting.limit)
        pairs = np.minimum(np.ceil(read / WAVE) * WAVE, most)
        trials = np.arange(1, most + 1)
        has_enough = (trials >= first_stay(a.cumsum(-1), trials, setting.limit)) | (trials == most)
        ahead, starts = has_enough.argmax(-1) + 1, np.full(CHUNK, 2)
        while (is_short := ahead < read).any():
            ahead, starts = np.where(is_short, np.minimum(ahead * GROWTH, most), ahead), starts + is_short
        rows.append([outcome == PASS, outcome == FAIL, 2 * pairs, ahead + np.minimum(pairs, ahead), starts])
    return np.mean(rows, axis=(0, 2))


def fixed_design(setting: Setting, chance: np.random.Generator) -> int:
    """Return the fewest pairs with which each of the two score tests has both errors within `ALPHA`."""
    z, most = NormalDist().inv_cdf(1 - ALPHA), default_budget(setting.limit) // 2

    @cache
    def rules_out(increase: float, counts: PairCounts) -> bool:
        gap = increase - counts.increase if increase else counts.increase
        return gap > z * (counts.variance(increase) / counts.pairs) ** 0.5

    def pairs_for(true: float, ruled_out: float) -> int:
        a, b = setting.draw(true, (8 * CHUNK, most), chance)
        differing = np.stack([a & ~b, b & ~a], -1).cumsum(1, np.int16)
        for pairs in np.unique(np.geomspace(10, most, 200).astype(int)).tolist():
            right = [
                rules_out(ruled_out, PairCounts(pairs, *one)) for one in differing[:, pairs - 1].tolist()
            ]
            if np.mean(right) >= 1 - ALPHA:
                break
        return pairs

    return max(pairs_for(0, setting.limit), pairs_for(setting.limit, 0))


def print_sequential(count: int) -> None:
    header = ["A's rate", "limit", "tied", "cases", "equal: fails", "at the limit: passes", "undecided"]
    header += ["fixed design", *(f"requests at {multiple:g} × limit" for multiple in INCREASES), "mean share"]
    header += ["`--start`: share", "starts"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for setting in SETTINGS:
        chance = np.random.default_rng(0)
        means = np.array([sequential(setting, times * setting.limit, count, chance) for times in INCREASES])
        passed, failed, requests, started_requests, starts = means.T
        fixed = 2 * fixed_design(setting, chance)
        cells = [f"{share:.1%}" for share in (failed[0], passed[2], max(1 - passed - failed))]
        cells += [str(fixed), *(f"{mean:.0f}" for mean in requests), f"{requests.mean() / fixed:.0%}"]
        cells += [f"{started_requests.mean() / fixed:.0%}", f"{starts.mean():.1f}"]
        print(f"| {' | '.join(setting.cells() + cells)} |", flush=True)


def paired_arm(name: str, failed: list[bool]) -> Arm:
    trials = tuple(Observation(str(seed), "case", seed, value) for seed, value in enumerate(failed))
    return Arm(ArmRow(**vars(wilson(sum(failed), len(failed))), name=name), trials)


def finished(rate: float, increase: float, limit: float, size: int, *, tied: bool) -> tuple[float, float]:
    """Return the exact chances that finished runs of this size pass, and that they fail."""
    passed = failed = 0.0
    counts = np.arange(size + 1)
    chances_a = binom.pmf(counts, size, 0 if tied else rate)
    chances = np.outer(chances_a, binom.pmf(counts, size, increase if tied else rate + increase))
    for in_a, in_b in np.argwhere(chances > 1e-5).tolist():
        if tied:  # Pairs in which both sides fail change nothing.
            sides = paired_arm("A", [False] * size), paired_arm("B", (counts[:-1] < in_b).tolist())
        else:
            sides = arm_of_count("A", in_a, size), arm_of_count("B", in_b, size)
        gate = no_worse(*sides, limit, "garbled")
        passed += chances[in_a, in_b] * gate.passed
        failed += chances[in_a, in_b] * (gate.decided and not gate.passed)
    return passed, failed


def print_finished() -> None:
    header = ["sides", "A's rate", "limit", "samples of each", "equal: passes", "equal: fails"]
    header += ["at the limit: passes", "at the limit: fails"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for tied, rate, limit, size in (
        *((False, 0.13, 0.1, size) for size in (30, 100, 300)),
        *((False, rate, 0.05, 100) for rate in (0.0, 0.02)),
        *((True, 0.13, 0.05, size) for size in (60, 100, 300)),
    ):
        shares = [one for increase in (0, limit) for one in finished(rate, increase, limit, size, tied=tied)]
        cells = ["tied pairs" if tied else "counts", f"{rate:.0%}", f"{limit * 100:g}", str(size)]
        print(f"| {' | '.join([*cells, *(f'{share:.1%}' for share in shares)])} |", flush=True)


if __name__ == "__main__":
    print_sequential(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
    print()
    print_finished()
