"""Simulate `evalkit bisect` beside a plain bisection and git bayesect's method, and print the tables.

    python benchmarks/bisect_simulation.py [SEARCHES]

Each request fails independently, at its build's rate. The first bad build is equally often each build but
the oldest. The search is the product's own `posterior` and `next_build`.

A plain bisection takes the same number of samples of each build that it visits. It measures both ends
first, and calls a build bad if its count is nearer to the newest build's, on the arcsine scale. The table
gives the smallest such number that is as accurate as evalkit. A second row is told both true rates.

git bayesect's method is implemented anew here: independent beta priors on the two rates, one
test at a time, wherever the expected entropy is lowest. It stops at 95%. Further rows raise that threshold
until it is as accurate as evalkit, with its default priors and with flat ones.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, entr, softmax

from evalkit.stats.bisection import CERTAINTY, WAVE, next_build, posterior

BUDGET = 2000
UNDECIDED, NO_RISE = -1, 0
CONTESTS = ((16, 0.13, 0.35), (16, 0.02, 0.2))
"""The number of builds, the old rate and the new rate."""
OTHERS = (
    (4, 0.13, 0.35),
    (64, 0.13, 0.35),
    (16, 0.13, 0.25),
    (16, 0.0, 0.05),
    (16, 0.0, 1.0),
    (16, 0.13, 0.13),
    (16, 0.0, 0.0),
    (16, 0.35, 0.13),
)
BAYESECT_PRIORS = {"default priors": ((0.05, 0.95), (0.9, 0.1)), "flat priors": ((1, 1), (1, 1))}
THRESHOLDS = 1 - (1 - CERTAINTY) * 0.8 ** np.arange(16)


@dataclass(frozen=True)
class Searches:
    """What each of many searches named, and what it cost."""

    named: np.ndarray
    requests: np.ndarray
    starts: np.ndarray

    def accuracy(self, first_bad: np.ndarray) -> float:
        return float((self.named == first_bad).sum() / max((self.named > 0).sum(), 1))


def search(rates: np.ndarray, chance: np.random.Generator, *, restarts: bool) -> Searches:
    count, builds = rates.shape
    failures, trials = np.zeros((2, count, builds), int)
    named, current, starts = np.full(count, UNDECIDED), np.full(count, -1), np.zeros(count, int)
    live = np.arange(count)
    for _ in range(BUDGET // WAVE + 1):
        belief = posterior(failures[live], trials[live])
        running = current[live, None] == np.arange(builds) if restarts else None
        chosen, ended = next_build(belief, trials[live], running), belief.is_certain
        named[live[ended]] = (belief.last_good[ended].argmax(-1) + 1) % builds
        goes_on = ~ended & (trials[live].sum(-1) < BUDGET)
        live, chosen = live[goes_on], chosen[goes_on]
        if not len(live):
            break
        starts[live] += chosen != current[live]
        current[live] = chosen
        failures[live, chosen] += chance.binomial(WAVE, rates[live, chosen])
        trials[live, chosen] += WAVE
    return Searches(named, trials.sum(-1), starts)


def plain_bisection(rates: np.ndarray, samples: int, chance: np.random.Generator, *, told: bool) -> Searches:
    count, builds = rates.shape
    seen = np.arcsin(np.sqrt(chance.binomial(samples, rates) / samples))
    ends = np.arcsin(np.sqrt(rates)) if told else seen
    border = (ends[:, 0] + ends[:, -1]) / 2
    good, bad, visits = np.zeros(count, int), np.full(count, builds - 1), np.full(count, 0 if told else 2)
    while (is_open := bad - good > 1).any():
        middle = (good + bad) // 2
        is_bad = seen[np.arange(count), middle] > border
        good, bad = np.where(is_open & ~is_bad, middle, good), np.where(is_open & is_bad, middle, bad)
        visits += is_open
    return Searches(bad, visits * samples, visits)


def bayesect(rates: np.ndarray, priors: tuple, chance: np.random.Generator) -> list[Searches]:
    """Return the searches as they would end at each of `THRESHOLDS`."""
    count, builds = rates.shape
    named = np.full((len(THRESHOLDS), count), UNDECIDED)
    requests, starts = np.zeros((2, *named.shape), int)
    # The beta parameters of the old and the new rate, for each first bad build from the second on.
    old, new = (np.tile(np.array(prior, float), (count, builds - 1, 1)) for prior in priors)
    log_evidence = betaln(*old.T).T + betaln(*new.T).T
    live, current = np.arange(count), np.full(count, -1)
    is_new = np.arange(builds)[:, None] >= np.arange(1, builds)
    for _ in range(BUDGET):
        belief = softmax(log_evidence[live], axis=-1)
        ends = (named[:, live] == UNDECIDED) & (belief.max(-1) >= THRESHOLDS[:, None])
        named[:, live] = np.where(ends, belief.argmax(-1) + 1, named[:, live])
        is_open = named[:, live] == UNDECIDED
        live, belief, is_open = live[is_open[-1]], belief[is_open[-1]], is_open[:, is_open[-1]]
        if not len(live):
            break
        # The chance of a failure and of a pass, under each hypothesis.
        if_old, if_new = (side[live] / side[live].sum(-1, keepdims=True) for side in (old, new))
        joint_old, joint_new = belief[..., None] * if_old, belief[..., None] * if_new
        of_both = (~is_new @ entr(joint_old) + is_new @ entr(joint_new)).sum(-1)
        chosen = (of_both - entr(~is_new @ joint_old + is_new @ joint_new).sum(-1)).argmin(-1)
        failed = chance.random(len(live)) < rates[live, chosen]
        outcome, on_new = np.stack([failed, ~failed], -1)[:, None], is_new[chosen][..., None]
        log_evidence[live] += np.log((np.where(on_new, if_new, if_old) * outcome).sum(-1))
        old[live] += outcome & ~on_new
        new[live] += outcome & on_new
        requests[:, live] += is_open
        starts[:, live] += is_open & (chosen != current[live])
        current[live] = chosen
    return [Searches(*columns) for columns in zip(named, requests, starts, strict=True)]


def opponents(
    rates: np.ndarray, first_bad: np.ndarray, accuracy: float, chance: np.random.Generator
) -> Iterator[tuple[str, Searches]]:
    for told in (False, True):
        for samples in range(10, BUDGET, 2):
            if (plain := plain_bisection(rates, samples, chance, told=told)).accuracy(first_bad) >= accuracy:
                break
        yield f"plain bisection{', told both rates' * told}, {samples} of each build", plain
    for name, priors in BAYESECT_PRIORS.items():
        ended = bayesect(rates, priors, chance)
        matched = next((i for i, one in enumerate(ended) if one.accuracy(first_bad) >= accuracy), -1)
        for index in dict.fromkeys([0, matched]):
            yield f"git bayesect, {name}, at {THRESHOLDS[index]:.1%}", ended[index]


def print_row(setting: tuple[int, float, float], method: str, found: Searches, first_bad: np.ndarray) -> None:
    builds, old, new = setting
    shares = [np.mean(found.named > 0), np.mean(found.named == NO_RISE)]
    cells = [builds, f"{old:.0%} to {new:.0%}", method, *(f"{share:.1%}" for share in shares)]
    cells += [f"{found.accuracy(first_bad):.1%}" if new > old else ""]
    cells += [f"{found.requests.mean():.0f}", f"{found.starts.mean():.1f}"]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def simulate(setting: tuple[int, float, float], count: int) -> None:
    builds, old, new = setting
    chance = np.random.default_rng(0)
    first_bad = 1 + np.arange(count) % (builds - 1)
    rates = np.where(np.arange(builds) < first_bad[:, None], old, new)
    ours = search(rates, chance, restarts=False)
    print_row(setting, "evalkit", ours, first_bad)
    print_row(setting, "evalkit with `--start`", search(rates, chance, restarts=True), first_bad)
    if setting in CONTESTS:
        for method, found in opponents(rates, first_bad, ours.accuracy(first_bad), chance):
            print_row(setting, method, found, first_bad)


def main(count: int) -> None:
    print("| builds | rates | method | names a build | finds no rise | named rightly | requests | switches |")
    print(f"{'|---' * 8}|")
    for setting in (*CONTESTS, *OTHERS):
        simulate(setting, count if setting in CONTESTS else count // 10)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3000)
