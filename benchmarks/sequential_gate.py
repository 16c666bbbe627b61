"""How many requests the sequential gate saves over the fixed one: exactly, and by seeded simulation.

Run: python benchmarks/sequential_gate.py [--nights N] [--seed S]
"""

import argparse
from statistics import fmean

import numpy as np

from evalkit.stats.gates.planned import Requirement, plan_fixed
from evalkit.stats.gates.sequential import SequentialGate, plan_sequential

REQUIREMENTS = (
    Requirement(0.2, 0.4, 0.01, 0.9),
    Requirement(0.13, 0.27, 0.002, 0.9),
    Requirement(0.05, 0.2, 0.05, 0.8),
    Requirement(0.01, 0.05, 0.01, 0.9),
)
COLUMNS = ("accept, reject, alpha, power", "fixed", "cap", "true rate", "fails", "mean samples", "saved")


def simulate(gate: SequentialGate, rate: float, nights: int, rng: np.random.Generator) -> tuple[float, float]:
    """Return the share of nights that fail, and the mean number of samples that a night takes."""
    decisions = [gate.decide((rng.random(gate.samples) < rate).tolist()) for _ in range(nights)]
    return fmean(d.outcome == "fail" for d in decisions), fmean(d.samples for d in decisions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print(f"Exact figures, and in brackets those of {options.nights:,} simulated nights.\n")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for need in REQUIREMENTS:
        fixed, gate = plan_fixed(need), plan_sequential(need)
        for rate in (need.accept, (need.accept + need.reject) / 2, need.reject):
            failed, taken = simulate(gate, rate, options.nights, rng)
            mean = gate.expected_samples(rate)
            print(
                f"| {need.accept}, {need.reject}, {need.alpha}, {need.power} "
                f"| {fixed.samples} | {gate.samples} "
                f"| {rate:.3g} | {1 - gate.pass_probability(rate):.4f} ({failed:.4f}) "
                f"| {mean:.1f} ({taken:.1f}) | {1 - mean / fixed.samples:.0%} |"
            )


if __name__ == "__main__":
    main()
