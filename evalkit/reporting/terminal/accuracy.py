"""A panel's error rates against labels, for a terminal."""

from collections.abc import Mapping

from rich.text import Text

from evalkit.reporting.terminal.layout import labelled, paragraph, table
from evalkit.stats.accuracy import ErrorRates
from evalkit.stats.measurement import Measurement
from evalkit.stats.rates import Estimate
from evalkit.wording import NOTHING, panel_phrase, percent, some_of, span


def estimate_text(estimate: Estimate | None) -> str:
    if estimate is None:
        return NOTHING
    interval = span(estimate.low, estimate.high)
    return f"{estimate.failures}/{estimate.trials} = {percent(estimate.rate)} ({interval})"


def measurement_lines(
    found: Measurement, width: int, more: Mapping[str, ErrorRates] | None = None
) -> list[Text]:
    """`more` adds rows to the table of judges."""
    unjudged = f"; not judged: {some_of(found.errors)}" if found.errors else ""
    rows = [
        (judge, estimate_text(rates.false_alarms), estimate_text(rates.misses))
        for judge, rates in {**found.judges, **(more or {})}.items()
    ]
    lines = [
        *paragraph("Run", found.path, width),
        *paragraph("Panel", panel_phrase(found.panel), width),
        *paragraph(
            "Labels", f"{found.good} good and {found.garbled} garbled{unjudged}. Intervals are 95%.", width
        ),
        *labelled("Errors", table(("judge", "good clips failed", "garbled clips passed"), rows)),
    ]
    if area := found.auc:
        lines += paragraph(
            "AUC", f"{area.value:.3f} ({area.low:.3f} to {area.high:.3f}) for p_garbled", width
        )
    for label, outcome, kinds in (("Faults", "caught", found.caught), ("Harmless", "failed", found.harmless)):
        if kinds:
            counts = [(kind, estimate_text(estimate)) for kind, estimate in kinds.items()]
            lines += labelled(label, table(("kind", outcome), counts))
    if found.flawed_untouched:
        lines += paragraph(
            "Flawed", f"{estimate_text(found.flawed_untouched)} of the clips, untouched", width
        )
    for kind, reason in found.untried.items():
        lines += paragraph("Untried", f"{kind}: {reason}", width)
    if rate := found.corrected_rate:
        lines += paragraph(
            "Garbled",
            f"{estimate_text(found.judged_rate)} as judged; {percent(rate.value)} "
            f"({span(rate.low, rate.high)}) corrected for judge error. "
            "The correction holds only if the labelled clips were drawn at random.",
            width,
        )
    return lines
