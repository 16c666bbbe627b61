"""Fit a calibration's numbers to the verdict model's log-odds of labelled clips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from evalkit.verdicts.calibration import KIND_GROUPS, Calibration

SHIFT_SPREAD = 2.0
GROUP_SPREAD = 0.7
WEIGHT_SPREAD = 0.5
"""The standard deviations of each number's prior, which holds a fit on few labels near no adjustment."""
MISLABELLED_SHARE = 0.02
"""Allowing for a few wrong labels keeps one of them from moving the threshold for all other clips."""


@dataclass(frozen=True)
class Example:
    log_odds: np.ndarray
    """From the verdict model, by place and kind of fault."""
    doubts: np.ndarray
    """From the second opinion, by place. They are all 0 without one."""
    garbled: bool


def fit(examples: Sequence[Example], start: Calibration) -> Calibration:
    """Return `start` with the likeliest numbers, given that a clip's odds are the sum over its places.

    Both classes count equally, so `p_garbled` assumes even odds however rare garbled clips are.
    """
    log_odds = np.concatenate([example.log_odds for example in examples])
    doubts = np.concatenate([example.doubts for example in examples])
    firsts = np.cumsum([0, *(len(example.doubts) for example in examples[:-1])])
    garbled = np.array([example.garbled for example in examples])
    weights = len(examples) / 2 / np.where(garbled, garbled.sum(), (~garbled).sum())
    spreads = np.array([SHIFT_SPREAD, *[GROUP_SPREAD] * len(KIND_GROUPS), WEIGHT_SPREAD])

    def loss(numbers: np.ndarray) -> float:
        places = np.logaddexp.reduce(_with_numbers(start, numbers).adjust(log_odds, doubts), axis=1)
        clips = np.logaddexp.reduceat(places, firsts)
        right = scipy.special.expit(np.where(garbled, clips, -clips))
        likelihoods = MISLABELLED_SHARE + (1 - 2 * MISLABELLED_SHARE) * right
        return float(np.sum((numbers / spreads) ** 2) / 2 - weights @ np.log(likelihoods))

    bounds = [*[(None, None)] * (len(spreads) - 1), (0, None)]  # More doubt never clears a clip.
    best = scipy.optimize.minimize(loss, np.zeros(len(spreads)), bounds=bounds)
    return _with_numbers(start, best.x.round(3))


def _with_numbers(start: Calibration, numbers: np.ndarray) -> Calibration:
    shift, *by_group, weight = numbers.tolist()
    group_shifts = dict(zip(KIND_GROUPS, by_group, strict=True))
    return replace(start, shift=shift, group_shifts=group_shifts, second_opinion_weight=weight)
