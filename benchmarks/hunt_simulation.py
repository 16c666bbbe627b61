"""Simulate `evalkit hunt` beside even sampling, and print the table of docs/hard-words.md.

    python benchmarks/hunt_simulation.py [HUNTS]

Each request fails independently, at its word's rate. The hunt is the product's own `next_round` and
`standings`. Even sampling gives every word the same share of the budget, and confirms those that an exact
binomial test puts above 10%, with the same correction for the number of words.
"""

import sys
from collections.abc import Callable, Sequence
from random import Random

from scipy.stats import binom

from evalkit.stats.hunt import ALPHA, USUAL_RATES, next_round, standings

SETTINGS = (
    # Words, weak words, their rate, the other words' rate, and the budget.
    *((40, 2, 0.6, background, 320) for background in (0.0, 0.03, 0.1)),
    (40, 2, 0.6, 0.03, 160),
    (40, 2, 0.3, 0.03, 320),
    (40, 2, 0.3, 0.03, 800),
    (40, 8, 0.6, 0.03, 320),
    (10, 1, 0.6, 0.03, 80),
    (200, 5, 0.6, 0.03, 1600),
    *((40, 0, 0.0, background, 320) for background in (0.1, 0.25)),
)

Method = Callable[[Sequence[float], int, Random], list[bool]]


def hunt(rates: Sequence[float], budget: int, chance: Random) -> list[bool]:
    words: list[list[bool]] = [[] for _ in rates]
    while chosen := next_round(words, budget):
        for index in chosen:
            words[index].append(chance.random() < rates[index])
    return [word.confirmed for word in standings(words)]


def sample_evenly(rates: Sequence[float], budget: int, chance: Random) -> list[bool]:
    trials = budget // len(rates)
    most_by_chance = binom.isf(ALPHA / len(rates), trials, USUAL_RATES[0])
    return [sum(chance.random() < rate for _ in range(trials)) > most_by_chance for rate in rates]


def measure(method: Method, rates: list[float], weak_rate: float, budget: int, hunts: int) -> list[str]:
    """Return the share of weak words confirmed, of hunts that confirm them all, and that confirm another."""
    chance = Random(0)
    weak: list[list[bool]] = []
    false_discoveries = 0
    for _ in range(hunts):
        chance.shuffle(rates)
        confirmed = list(zip(rates, method(rates, budget, chance), strict=True))
        weak.append([is_confirmed for rate, is_confirmed in confirmed if rate == weak_rate])
        false_discoveries += any(is_confirmed for rate, is_confirmed in confirmed if rate != weak_rate)
    found = [sum(map(sum, weak)) / sum(map(len, weak)), sum(map(all, weak)) / hunts] if weak[0] else []
    return [*([f"{share:.1%}" for share in found] or ["", ""]), f"{false_discoveries / hunts:.1%}"]


def main(hunts: int) -> None:
    columns = [f"{name}: {what}" for name in ("hunt", "even") for what in ("each", "all", "another")]
    print(f"| words | weak words | the rest fail | budget | {' | '.join(columns)} |\n{'|---' * 10}|")
    for count, weak, weak_rate, background, budget in SETTINGS:
        rates = [weak_rate] * weak + [background] * (count - weak)
        cells = [count, f"{weak} at {weak_rate:.0%}" if weak else "none", f"{background:.0%}", budget]
        for method in (hunt, sample_evenly):
            cells += measure(method, rates, weak_rate, budget, hunts)
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
