"""A CTC phoneme model's output over a set of phones."""

from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from evalkit.text.phone_set import PhoneSet


@dataclass(frozen=True)
class PhoneFrames:
    phone_set: PhoneSet
    logp: np.ndarray
    """A row for each frame, and one more for each further phone of a token such as `ɑːɹ`."""
    frame_of_row: tuple[int, ...]
    tokens: tuple[str, ...]
    """The greedy decoding, in the model's own tokens."""
    frame_s: float = 0.02
    offset_s: float = 0.0
    broken_off: np.ndarray = field(default_factory=lambda: np.empty(0))
    """For each row, the probability that speech breaks off there. Only evalkit's own head gives it."""

    def greedy(self) -> list[tuple[int, str]]:
        """Return the greedy decoding, as each phone with its row."""
        runs = groupby(enumerate(self.logp.argmax(1).tolist()), key=lambda pair: pair[1])
        return [(next(run)[0], self.phone_set.phones[column - 1]) for column, run in runs if column]

    def time_s(self, row: int) -> float:
        """Return when a row begins in the trimmed speech. The row after the last gives the speech's end."""
        rows = self.frame_of_row
        return self.frame_s * (rows[row] if row < len(rows) else rows[-1] + 1)

    def clip_time_s(self, row: int) -> float:
        """Return when a row begins in the original clip."""
        return round(max(self.offset_s + self.time_s(row), 0.0), 2)
