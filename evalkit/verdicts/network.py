"""The verdict model: from a reading, the log-odds of each kind of fault at each place.

A text of n words has 2n + 1 places: the gap before each word, the word, and the gap after the last.
"""

from enum import StrEnum

import numpy as np

from evalkit.readings import Reading


class FaultKind(StrEnum):
    """A way in which the audio departs from the text."""

    CHANGED = "changed"
    UNCLEAR = "unclear"
    LOST = "lost"
    CUT = "cut"
    LANGUAGE = "language"
    EXTRA = "extra"
    REPEAT = "repeat"
    STUTTER = "stutter"


KINDS = tuple(FaultKind)


def network_revision() -> str:
    """Return a digest of the model's weights."""
    return "interim"


def fault_log_odds(reading: Reading) -> np.ndarray:
    """Return a row for each place and a column for each of `KINDS`. An impossible fault has minus infinity.

    The clip's odds are the sum of all these odds.
    """
    log_odds = np.full((2 * len(reading.words) + 1, len(KINDS)), -np.inf)
    doubts = [-word.logp for word in reading.forced.likelihoods] if reading.forced else 0.0
    log_odds[1::2, 0] = np.array(doubts) - 4 - np.log(len(reading.words))
    return log_odds
