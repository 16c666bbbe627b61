"""The document and the JSON of the difference between two waveforms."""

from collections.abc import Iterator
from typing import Any

from evalkit.audio.waveform import Side
from evalkit.reporting.document import Blank, Block, Details, Document, Drawing, Fact, Statement, Table
from evalkit.reporting.findings import gate_fact
from evalkit.reporting.json_text import to_data
from evalkit.waveforms.diff.conclusion import figure
from evalkit.waveforms.diff.difference import Difference, Metrics, Slip
from evalkit.wording import NOTHING, count_of

SHOWN_SLIPS = 20
SHOWN_DIGEST = 12
FIGURES = ("relative L2", "cosine", "length", "slips")
UNCERTAIN_S = 0.02
"""A slip whose possible times span more than this is shown with them."""


def diff_data(difference: Difference) -> dict[str, Any]:
    """Return what `--json` prints."""
    data = {"passed": difference.passed, "gates": to_data(difference.gates), **to_data(difference)}
    for side in "ab":
        del data[side]["outline"]
    return data


def diff_document(difference: Difference) -> Document:
    return [Statement(difference.summary), Blank(), *diff_evidence(difference)]


def diff_evidence(difference: Difference, pair_name: str = "") -> Iterator[Block]:
    yield Drawing("waveforms", [pair_name])
    yield Fact("A", _side(difference.a))
    yield Fact("B", _side(difference.b))
    yield Fact("length", f"{difference.length_delta:+,} samples, {difference.length_delta_ms:+g} ms")
    if difference.head_surplus or difference.tail_surplus:
        surplus = f"{difference.head_surplus:+,} at the head, {difference.tail_surplus:+,} at the tail"
        yield Details([Fact("surplus", surplus)])
    if difference.max_abs_error is not None:
        yield _metrics_table(difference)
    limits = difference.limits
    allowed = f"relative L2 at most {limits.max_relative_l2:g}, cosine at least {limits.min_cosine:g}"
    yield Details([Fact("limits", allowed)])
    slips = [
        Fact("" if number else "slips", _slip(slip, difference.a.rate), wrap=False)
        for number, slip in enumerate(difference.slips)
    ]
    yield from slips[:SHOWN_SLIPS]
    if rest := slips[SHOWN_SLIPS:]:
        yield Details(rest, brief=[Fact("", f"and {len(rest):,} more")])
    yield from map(gate_fact, difference.gates)


def figures_of(difference: Difference | None) -> list[str]:
    """Return the cells under `FIGURES`: the errors after alignment, and the length in samples."""
    if difference is None:
        return [NOTHING] * len(FIGURES)
    aligned = difference.aligned
    return [
        figure(aligned.relative_l2),
        figure(aligned.cosine),
        f"{difference.length_delta:+,}",
        str(len(difference.slips)),
    ]


def _side(side: Side) -> str:
    facts = [f"{count_of(side.samples, 'sample')} at {side.rate:,} Hz", count_of(side.channels, "channel")]
    return ", ".join([*filter(None, [side.path]), *facts, f"SHA-256 {side.sha256[:SHOWN_DIGEST]}"])


def _metrics_table(difference: Difference) -> Table:
    rows = {"as they are": Metrics(difference.relative_l2, difference.cosine, difference.max_abs_error)}
    if any(span.samples for span in difference.lag):
        rows["aligned"] = difference.aligned
    cells = [[name, *map(figure, vars(metrics).values())] for name, metrics in rows.items()]
    return Table(["", "relative L2", "cosine", "max abs error"], cells, "error")


def _slip(slip: Slip, rate: int) -> str:
    unit = "sample" if abs(slip.samples) == 1 else "samples"
    text = f"{slip.samples:+,} {unit} ({1000 * slip.samples / rate:+.2f} ms) at {slip.at_s:.3f} s"
    if slip.seam_of:
        return f"{text}, {slip.seam_of.upper()}'s seam {slip.seam}"
    if slip.latest_s - slip.earliest_s > UNCERTAIN_S:
        return f"{text} (anywhere from {slip.earliest_s:.3f} to {slip.latest_s:.3f} s)"
    return text
