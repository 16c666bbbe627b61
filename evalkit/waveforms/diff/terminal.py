"""A waveform difference, or two runs' differences, as JSON and as lines for a terminal."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from evalkit.audio.waveform import Side
from evalkit.gates import Gate
from evalkit.reporting.findings import gate_paragraph
from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.layout import labelled, paragraph, plain, table, wrapped
from evalkit.waveforms.diff.conclusion import figure
from evalkit.waveforms.diff.difference import Difference, Metrics, Slip
from evalkit.wording import NOTHING, count_of

SHOWN_SLIPS = 20
SHOWN_PAIRS = 20
SHOWN_DIGEST = 12
FIGURES = ("relative L2", "cosine", "length", "slips")
UNCERTAIN_S = 0.02
"""A slip whose possible times span more than this is shown with them."""


def diff_data(found: Difference) -> dict[str, Any]:
    """Plain data for `--json`."""
    data = {"passed": found.passed, "gates": to_data(found.gates), **to_data(found)}
    for side in "ab":
        del data[side]["outline"]
    return data


def diff_lines(found: Difference, width: int) -> list[Text]:
    lines = [*wrapped(plain(found.summary, "bold"), width), Text()]
    lines += paragraph("A", _side(found.a), width) + paragraph("B", _side(found.b), width)
    lines += paragraph("length", f"{found.length_delta:+,} samples, {found.length_delta_ms:+g} ms", width)
    if found.max_abs_error is not None:
        lines += labelled("error", _metrics_table(found))
    if found.slips:
        lines += labelled("slips", _slip_lines(found))
    return lines + gate_lines(found.gates, width)


def gate_lines(gates: Sequence[Gate], width: int) -> list[Text]:
    lines = []
    for gate in gates:
        lines += paragraph(*gate_paragraph(gate), width, "bold green" if gate.passed else "bold red")
    return lines


def pair_lines(label: str, pairs: Sequence[tuple[str, str]], width: int) -> list[Text]:
    """List the first of these pairs, each given as its name and why it did not pass."""
    style, lines = "bold red" if label.isupper() else "bold", []
    for name, reason in pairs[:SHOWN_PAIRS]:
        lines += paragraph(label, f"{name}: {reason}", width, style)
    if len(pairs) > SHOWN_PAIRS:
        lines += paragraph("", f"{count_of(len(pairs) - SHOWN_PAIRS, 'more pair')}: --json lists all.", width)
    return lines


def figures_of(found: Difference | None) -> list[str]:
    """The cells under `FIGURES`: once aligned, and in samples."""
    if found is None:
        return [NOTHING] * len(FIGURES)
    aligned = found.aligned
    return [
        figure(aligned.relative_l2),
        figure(aligned.cosine),
        f"{found.length_delta:+,}",
        str(len(found.slips)),
    ]


def _side(side: Side) -> str:
    facts = [f"{count_of(side.samples, 'sample')} at {side.rate:,} Hz", count_of(side.channels, "channel")]
    return ", ".join([*filter(None, [side.path]), *facts, f"SHA-256 {side.sha256[:SHOWN_DIGEST]}"])


def _metrics_table(found: Difference) -> list[Text]:
    rows = {"as they are": Metrics(found.relative_l2, found.cosine, found.max_abs_error)}
    if any(span.samples for span in found.lag):
        rows["aligned"] = found.aligned
    cells = [[name, *map(figure, vars(metrics).values())] for name, metrics in rows.items()]
    return table(["", "relative L2", "cosine", "max abs error"], cells)


def _slip_lines(found: Difference) -> list[Text]:
    lines = [plain(_slip(slip, found.a.rate)) for slip in found.slips[:SHOWN_SLIPS]]
    if (more := len(found.slips) - SHOWN_SLIPS) > 0:
        lines.append(plain(f"and {more:,} more"))
    return lines


def _slip(slip: Slip, rate: int) -> str:
    unit = "sample" if abs(slip.samples) == 1 else "samples"
    text = f"{slip.samples:+,} {unit} ({1000 * slip.samples / rate:+.2f} ms) at {slip.at_s:.3f} s"
    if slip.seam_of:
        return f"{text}, {slip.seam_of.upper()}'s seam {slip.seam}"
    if slip.latest_s - slip.earliest_s > UNCERTAIN_S:
        return f"{text} (anywhere from {slip.earliest_s:.3f} to {slip.latest_s:.3f} s)"
    return text
