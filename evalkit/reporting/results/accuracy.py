"""The document of a panel's error rates against labels."""

from collections.abc import Mapping

from evalkit.reporting.document import Blocks, Document, Fact, Table
from evalkit.stats.accuracy import PANEL, ErrorRates
from evalkit.stats.measurement import Measurement
from evalkit.stats.rates import Estimate
from evalkit.wording import NOTHING, count_of, likely, panel_phrase, percent, some_of, span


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
    blocks: Blocks = [
        Fact("Run", measured.path),
        Fact("Panel", panel_phrase(measured.panel)),
        Fact("Labels", f"{measured.good} good and {measured.garbled} garbled{unjudged}. Intervals are 95%."),
        Table(("judge", "false alarms (good, but failed)", "misses (garbled, but passed)"), rows, "Judges"),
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
            f"({span(rate.low, rate.high)}) corrected for the judge's false alarms and misses. "
            "The correction holds only if the labelled clips were drawn at random."
        )
        blocks.append(Fact("Garbled", text))
    return Document(f"The panel {error_phrase(measured.judges[PANEL])}.", blocks)


def error_phrase(rates: ErrorRates) -> str:
    """Say how often a judge errs in each direction, as a predicate."""

    def share(verb: str, estimate: Estimate | None, kind: str) -> str:
        if estimate is None:
            return f"was tried on no {kind} clip"
        clips = f"{estimate.failures or 'none'} of {count_of(estimate.trials, f'{kind} clip')}"
        return f"{verb} {clips} ({likely(estimate.rate, estimate.low, estimate.high)})"

    return f"{share('failed', rates.false_alarms, 'good')}, and {share('passed', rates.misses, 'garbled')}"


def _kinds(label: str, outcome: str, kinds: Mapping[str, Estimate | None]) -> Table:
    return Table(("kind", outcome), [(kind, estimate_text(share)) for kind, share in kinds.items()], label)
