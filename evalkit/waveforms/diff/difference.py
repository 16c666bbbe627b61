"""The result of comparing two clips. Lengths and lags are B minus A, and times are on A's clock."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

from evalkit.audio.waveform import Side
from evalkit.gates import Gate, Gated, gate_from_reasons
from evalkit.options import DiffLimits
from evalkit.reporting.document import Block, Details, Document, Drawing, Fact, Table
from evalkit.reporting.findings import gate_fact
from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.render import Printable
from evalkit.wording import count_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SAME_AUDIO = "same audio on both sides"
BOTH_SILENT = "neither clip has any sound"
SHOWN_SLIPS = 20
SHOWN_DIGEST = 12
UNCERTAIN_S = 0.02
"""A slip whose possible times span more than this is shown with them."""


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


@dataclass(frozen=True, repr=False)
class AudioDiff(Printable, Gated):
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
    """The three metrics above compare the clips sample by sample, over the length of the shorter one."""
    aligned: Metrics
    """The same three metrics after removing the slips and the surplus."""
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
        return (gate_from_reasons(SAME_AUDIO, faults=self.failures, missing=missing),)

    def plot(self) -> "Figure":
        """Plot the two waveforms, and the lag over time."""
        from evalkit.waveforms.diff.plot import plot_difference

        return plot_difference(self)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        data = {
            "conclusion": self.summary,
            "passed": self.passed,
            "gates": to_data(self.gates),
            **to_data(self),
        }
        for side in "ab":
            del data[side]["outline"]
        return data

    def document(self) -> Document:
        return Document(self.summary, list(self.evidence()))

    def evidence(self, pair_name: str = "") -> Iterator[Block]:
        """Yield the figures behind the summary. `pair_name` selects the drawing on a page of several."""
        yield from map(gate_fact, self.gates)
        yield Drawing("waveforms", [pair_name])
        yield Fact("A", _side(self.a))
        yield Fact("B", _side(self.b))
        yield Fact("Length", f"{self.length_delta:+,} samples, {self.length_delta_ms:+g} ms")
        if self.head_surplus or self.tail_surplus:
            surplus = f"{self.head_surplus:+,} at the head, {self.tail_surplus:+,} at the tail"
            yield Details([Fact("Surplus", surplus)])
        if self.max_abs_error is not None:
            yield _metrics_table(self)
        limits = self.limits
        allowed = f"relative L2 at most {limits.max_relative_l2:g}, cosine at least {limits.min_cosine:g}"
        yield Details([Fact("Limits", allowed)])
        slips = [
            Fact("" if number else "Slips", _slip(slip, self.a.rate), wrap=False)
            for number, slip in enumerate(self.slips)
        ]
        yield from slips[:SHOWN_SLIPS]
        if rest := slips[SHOWN_SLIPS:]:
            yield Details(rest, brief=[Fact("", f"and {len(rest):,} more")])

    def __str__(self) -> str:
        return self.summary


def figure(value: float | None) -> str:
    """Format a metric with four significant digits, or six for a cosine near 1."""
    return "undefined" if value is None else f"{value:.{6 if 0.9 < value < 1 else 4}g}"


def _side(side: Side) -> str:
    facts = [f"{count_of(side.samples, 'sample')} at {side.rate:,} Hz", count_of(side.channels, "channel")]
    return ", ".join([*filter(None, [side.path]), *facts, f"SHA-256 {side.sha256[:SHOWN_DIGEST]}"])


def _metrics_table(difference: AudioDiff) -> Table:
    rows = {"as they are": Metrics(difference.relative_l2, difference.cosine, difference.max_abs_error)}
    if any(span.samples for span in difference.lag):
        rows["aligned"] = difference.aligned
    cells = [[name, *map(figure, vars(metrics).values())] for name, metrics in rows.items()]
    return Table(["", "relative L2", "cosine", "max abs error"], cells, "Error")


def _slip(slip: Slip, rate: int) -> str:
    unit = "sample" if abs(slip.samples) == 1 else "samples"
    text = f"{slip.samples:+,} {unit} ({1000 * slip.samples / rate:+.2f} ms) at {slip.at_s:.3f} s"
    if slip.seam_of:
        return f"{text}, {slip.seam_of.upper()}'s seam {slip.seam}"
    if slip.latest_s - slip.earliest_s > UNCERTAIN_S:
        return f"{text} (anywhere from {slip.earliest_s:.3f} to {slip.latest_s:.3f} s)"
    return text
