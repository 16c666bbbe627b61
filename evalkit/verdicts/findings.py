"""Choose the faults that a failed clip is said to have, from the verdict model's log-odds alone."""

from dataclasses import dataclass

import numpy as np

from evalkit.records import Verdict
from evalkit.verdicts import odds
from evalkit.verdicts.network import KINDS, LANGUAGE_COLUMN, FaultKind

DEGRADING = (FaultKind.UNCLEAR, FaultKind.CUT, FaultKind.STUTTER)
"""A clip with only these faults still says its text. Any other makes it wrong."""
REACH = 2
"""A fault also raises the odds at this many places on each side of it."""


@dataclass(frozen=True)
class Finding:
    """One fault: its likeliest kind, and its place among the gaps and words."""

    kind: FaultKind
    place: int
    probability: float
    """That there is a fault of any kind at this place."""

    @property
    def verdict(self) -> Verdict:
        return Verdict.DEGRADED if self.kind in DEGRADING else Verdict.WRONG

    @property
    def word(self) -> int:
        """The index of the word at fault, or of the word after the gap."""
        return self.place // 2


def find_faults(log_odds: np.ndarray, threshold: float) -> list[Finding]:
    """Return the likeliest fault, and then each other that would fail the clip by itself.

    Speech in another language is wrong everywhere, so that is its only fault.
    """
    if (foreign := float(log_odds[:, LANGUAGE_COLUMN].max())) > max(threshold, 0.0):
        return [Finding(FaultKind.LANGUAGE, 1, float(odds.probability(foreign)))]
    by_place = odds.total(log_odds, axis=1)
    findings: list[Finding] = []
    for place in np.argsort(-by_place, kind="stable").tolist():
        if findings and by_place[place] <= threshold:
            break
        finding = Finding(_likeliest_kind(log_odds[place]), place, float(odds.probability(by_place[place])))
        if not any(_explains(earlier, finding) for earlier in findings):
            findings.append(finding)
    return findings


def _likeliest_kind(log_odds: np.ndarray) -> FaultKind:
    """Choose between wrong and degraded by their total odds, and then the likeliest kind of that verdict."""
    degrades = np.array([kind in DEGRADING for kind in KINDS])
    chosen = degrades if odds.total(log_odds[degrades]) > odds.total(log_odds[~degrades]) else ~degrades
    return KINDS[int(np.where(chosen, log_odds, -np.inf).argmax())]


def _explains(likelier: Finding, other: Finding) -> bool:
    """Tell whether `other` is only the trace of a likelier fault. Two words in a row can both be wrong."""
    both_in_words = likelier.place % 2 and other.place % 2
    return not both_in_words and abs(likelier.place - other.place) <= REACH
