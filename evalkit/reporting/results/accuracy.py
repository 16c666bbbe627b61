"""The document of a panel's error rates against labels."""

from collections.abc import Mapping

from evalkit.reporting.document import Document, Fact, Table
from evalkit.stats.accuracy import ErrorRates
from evalkit.stats.measurement import Measurement
from evalkit.stats.rates import Estimate
from evalkit.wording import NOTHING, panel_phrase, percent, some_of, span


def estimate_text(estimate: Estimate | None) -> str:
    if estimate is None:
        return NOTHING
    interval = span(estimate.low, estimate.high)
    return f"{estimate.failures}/{estimate.trials} = {percent(estimate.rate)} ({interval})"


def measurement_document(
    measured: Measurement, more_judges: Mapping[str, ErrorRates] | None = None
) -> Document:
    unjudged = f"; not judged: {some_of(measured.errors)}" if measured.errors else ""
    rows = [
        (judge, estimate_text(rates.false_alarms), estimate_text(rates.misses))
        for judge, rates in {**measured.judges, **(more_judges or {})}.items()
    ]
    blocks: Document = [
        Fact("Run", measured.path),
        Fact("Panel", panel_phrase(measured.panel)),
        Fact("Labels", f"{measured.good} good and {measured.garbled} garbled{unjudged}. Intervals are 95%."),
        Table(("judge", "good clips failed", "garbled clips passed"), rows, "Errors"),
    ]
    if area := measured.auc:
        blocks.append(Fact("AUC", f"{area.value:.3f} ({area.low:.3f} to {area.high:.3f}) for p_garbled"))
    blocks += [_kinds("Faults", "caught", measured.caught), _kinds("Harmless", "failed", measured.harmless)]
    if measured.flawed_untouched:
        blocks.append(Fact("Flawed", f"{estimate_text(measured.flawed_untouched)} of the clips, untouched"))
    blocks += [Fact("Untried", f"{kind}: {reason}") for kind, reason in measured.untried.items()]
    if rate := measured.corrected_rate:
        text = (
            f"{estimate_text(measured.judged_rate)} as judged; {percent(rate.value)} "
            f"({span(rate.low, rate.high)}) corrected for judge error. "
            "The correction holds only if the labelled clips were drawn at random."
        )
        blocks.append(Fact("Garbled", text))
    return blocks


def _kinds(label: str, outcome: str, kinds: Mapping[str, Estimate | None]) -> Table:
    return Table(("kind", outcome), [(kind, estimate_text(share)) for kind, share in kinds.items()], label)
