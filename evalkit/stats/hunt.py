"""Decide which words a hunt asks for next, and which it has confirmed as weak.

A word becomes a suspect at its first failure. It is confirmed only by the samples after that one, with a
sequential test that holds however often it is looked at. The test is corrected for the number of words.
The functions here are pure, so the hunt and its simulation run the same code.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from math import exp, log

ALPHA = 0.05
"""The highest chance that a hunt confirms any word whose rate is at the usual rate or below."""
USUAL_RATES = (0.1, 0.4)
"""The rate that a word must exceed is that of the other words, held within these bounds."""
WEAKNESSES = (0.25, 0.5, 0.8)
"""The weak rates that the test weighs alike, as shares of the way from the usual rate to 1."""
CLEARED = log(0.002)
"""A word with less evidence of weakness than this is not asked for again."""
SMALLEST_ROUND = 16
MOST_IN_A_ROUND = 4
"""The samples of one word in a round. More would be wasted on a word that is soon confirmed."""

Outcomes = Sequence[bool | None]
"""Whether each sample of one word failed, in the order asked. None is a sample that says nothing of it."""


@dataclass(frozen=True)
class Standing:
    """What the samples of one word show so far."""

    failures: int
    trials: int
    fresh_failures: int
    fresh_trials: int
    """The trials after the first failure. They played no part in making the word a suspect."""
    usual_rate: float
    confirmed: bool


def standings(words: Sequence[Outcomes]) -> list[Standing]:
    """Test each word on its fresh samples, against the rate at which the other words became suspects."""
    trials = [[outcome for outcome in outcomes if outcome is not None] for outcomes in words]
    screened = [outcomes.index(True) + 1 if any(outcomes) else len(outcomes) for outcomes in trials]
    all_suspects, all_screened = sum(map(any, trials)), sum(screened)
    found = []
    for outcomes, count in zip(trials, screened, strict=True):
        others_rate = (all_suspects - any(outcomes)) / max(all_screened - count, 1)
        usual_rate = min(max(others_rate, USUAL_RATES[0]), USUAL_RATES[1])
        fresh = outcomes[count:]
        confirmed = _evidence(sum(fresh), len(fresh), usual_rate) >= log(len(words) / ALPHA)
        found.append(Standing(sum(outcomes), len(outcomes), sum(fresh), len(fresh), usual_rate, confirmed))
    return found


def next_round(words: Sequence[Outcomes], budget: int, concurrency: int = 1) -> list[int]:
    """Return the index of the word for each request of the next round, or nothing if the hunt is over.

    Once every word has been asked for, each request goes to the unconfirmed word that is likeliest to be
    weak if the round's earlier requests pass. With no suspects that is even sampling. A larger budget only
    adds requests at the end, so it continues the same hunt.
    """
    left = budget - sum(map(len, words))
    if unasked := [index for index, outcomes in enumerate(words) if not outcomes]:
        return unasked[:left]
    known = standings(words)

    def priority(index: int, added: int) -> tuple[float, int, int]:
        # An error counts as a pass here, so that a word which the server refuses cannot use up the budget.
        asked = len(words[index]) + added
        return -_evidence(known[index].failures, asked, known[index].usual_rate), index, added

    queue = [priority(index, 0) for index, word in enumerate(known) if not word.confirmed]
    heapify(queue)
    chosen: list[int] = []
    size = min(left, max(SMALLEST_ROUND, len(words) // 2, concurrency))
    while queue and len(chosen) < size and -queue[0][0] > CLEARED:
        _, index, added = heappop(queue)
        chosen.append(index)
        if added + 1 < MOST_IN_A_ROUND:
            heappush(queue, priority(index, added + 1))
    return chosen


def _evidence(failures: int, trials: int, usual_rate: float) -> float:
    """Return the log of how much likelier a count is for a weak word than for one at the usual rate."""
    ratios = [
        failures * log(1 + share * (1 - usual_rate) / usual_rate) + (trials - failures) * log(1 - share)
        for share in WEAKNESSES
    ]
    highest = max(ratios)
    return highest + log(sum(exp(ratio - highest) for ratio in ratios) / len(ratios))
