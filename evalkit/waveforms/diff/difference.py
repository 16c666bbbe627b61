"""The records of a waveform comparison. Lengths and lags are B minus A, and times are on A's clock."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from evalkit.audio.waveform import Side
from evalkit.gates import Gate, Gated
from evalkit.options import DiffLimits
from evalkit.waveforms.gate import waveform_gate

SAME_AUDIO = "same audio on both sides"
BOTH_SILENT = "neither clip has any sound"


class Kind(StrEnum):
    IDENTICAL = "identical"
    CLOSE = "close"
    """The clips are in step throughout, and within the limits on relative L2 and cosine."""
    SHIFTED = "shifted"
    """Close, once the slips and the surplus are taken out."""
    DISTORTED = "distorted"
    """The same rendition, but beyond those limits even after alignment."""
    DIFFERENT_TAKES = "different takes"
    """Separate renditions, as when speech is generated twice: no shift aligns them."""
    INCOMPARABLE = "incomparable"
    """Unequal rates or channels, NaN or infinity, or one side alone empty or silent."""


@dataclass(frozen=True)
class Metrics:
    """How close two waveforms are. A metric is None if undefined, like the cosine of silence with sound."""

    relative_l2: float | None = None
    cosine: float | None = None
    max_abs_error: float | None = None


@dataclass(frozen=True)
class Slip:
    """A place where B gains or loses samples."""

    at_s: float
    samples: int
    """Positive when B has samples that A lacks, and negative when B lost some."""
    earliest_s: float
    latest_s: float
    """The slip may lie anywhere from `earliest_s` to this, if B is silent or repeats itself there."""
    seam: int | None = None
    """The recorded seam that it lies at. Seam 1 follows the first chunk."""
    seam_of: Literal["a", "b"] | None = None


@dataclass(frozen=True)
class LagSpan:
    """A part of A that B holds at one lag."""

    start_s: float
    end_s: float
    samples: int


@dataclass(frozen=True)
class Difference(Gated):
    """How waveform B differs from waveform A."""

    kind: Kind
    summary: str
    """The difference, in one sentence."""
    failures: tuple[str, ...]
    """A phrase for each limit that was broken."""
    identical: bool
    silent: bool
    """Whether both clips are silent. They then break no limit, and do not pass either."""
    length_delta: int
    length_delta_ms: float
    relative_l2: float | None
    cosine: float | None
    max_abs_error: float | None
    """These three compare sample with sample from the start, over the shorter length."""
    aligned: Metrics
    """The same three after removing the slips and the surplus."""
    slips: tuple[Slip, ...]
    head_surplus: int
    tail_surplus: int
    """The two surpluses and the slips add up to `length_delta`. Both are 0 where there is no `lag`."""
    lag: tuple[LagSpan, ...]
    """The lag over time. Empty for different renditions, and for audio that is incomparable."""
    limits: DiffLimits
    a: Side = field(repr=False)
    b: Side = field(repr=False)

    @property
    def gates(self) -> tuple[Gate, ...]:
        missing = [BOTH_SILENT] if self.silent else []
        return (waveform_gate(SAME_AUDIO, faults=self.failures, missing=missing),)
