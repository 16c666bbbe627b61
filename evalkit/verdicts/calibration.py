"""A calibration: a few numbers that adjust the verdict model's log-odds to a user's labels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from evalkit.judges import DEFAULT_THRESHOLD
from evalkit.readings import Reading
from evalkit.verdicts.network import KINDS, FaultKind, fault_log_odds, network_revision, weigh
from evalkit.verdicts.second_opinion import doubts_by_place

FORMAT_VERSION = 3
CALIBRATION_FILE = "calibration.json"
"""In a run folder, the fit to its labels."""
REVIEW_LOG_ODDS = math.log(4)
"""A clip this near the threshold is worth a listen: from 0.2 to 0.8 around the default."""
KIND_GROUPS = {
    "changed": (FaultKind.CHANGED, FaultKind.UNCLEAR, FaultKind.LANGUAGE),
    "lost": (FaultKind.LOST, FaultKind.CUT),
    "added": (FaultKind.EXTRA, FaultKind.REPEAT, FaultKind.STUTTER),
}
"""The kinds of fault that share a shift. A few dozen labels cannot fit one for each kind."""

_GROUP_OF = {kind: group for group, kinds in KIND_GROUPS.items() for kind in kinds}


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The adjustment for one panel. With the default numbers it changes nothing."""

    name: str = "built-in"
    models: Mapping[str, str] = field(default_factory=dict)
    """The model in each role that votes."""
    network: str = field(default_factory=network_revision)
    """The revision of the verdict model that it adjusts."""
    shift: float = 0.0
    """Added to the log-odds of every fault."""
    group_shifts: Mapping[str, float] = field(default_factory=dict)
    """Added to the log-odds of the faults in each of `KIND_GROUPS`."""
    second_opinion_weight: float = 0.0
    """What the second opinion's doubt about a place counts for. At 0, it has no vote."""
    line: float = DEFAULT_THRESHOLD
    """The threshold: a clip fails when its `p_garbled` is above this."""
    calibrated: bool = True
    """False if neither the verdict model nor these numbers were fitted with such a forced Whisper."""
    fitted_on: str = ""
    format_version: int = FORMAT_VERSION

    @property
    def threshold_log_odds(self) -> float:
        return math.log(self.line / (1 - self.line))

    def log_odds(self, reading: Reading, table: np.ndarray | None = None) -> np.ndarray:
        """Return the adjusted log-odds, with a row for each place and a column for each of `KINDS`.

        `table` is the reading's evidence, if the caller has built it already.
        """
        doubts = doubts_by_place(reading) if self.second_opinion_weight else np.zeros(1)
        return self.adjust(fault_log_odds(reading) if table is None else weigh(table), doubts)

    def adjust(self, log_odds: np.ndarray, doubts: np.ndarray) -> np.ndarray:
        """Apply the numbers to the verdict model's log-odds, given the second opinion's doubt by place."""
        by_kind = np.array([self.group_shifts.get(_GROUP_OF[kind], 0.0) for kind in KINDS])
        return log_odds + self.shift + by_kind + self.second_opinion_weight * doubts[:, None]
