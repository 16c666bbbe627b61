"""The document of a panel's error rates against labels."""

from collections.abc import Mapping

from evalkit.records import FlawKind
from evalkit.reporting.document import Blocks, Details, Document, Fact, Table
from evalkit.stats.accuracy import PANEL, ErrorRates
from evalkit.stats.measurement import Measurement
from evalkit.stats.rates import Estimate
from evalkit.wording import NOTHING, count_of, likely, panel_phrase, percent, some_of, span

FLAW_KINDS = frozenset(FlawKind)
JUDGES_NOTE = "The rows under the panel are its listeners, each judging alone. Intervals are 95%."
INJECTION_CAVEAT = "Only clips that had passed were edited, so this does not show how often good clips fail."


def estimate_text(estimate: Estimate | None) -> str:
    if estimate is None:
        return NOTHING
    interval = span(estimate.low, estimate.high)
    return f"{estimate.failures}/{estimate.trials} = {percent(estimate.rate)} ({interval})"


def measurement_document(measured: Measurement) -> Document:
    """Build the document of `evalkit measure` on labelled clips."""
    conclusion = f"The panel {_error_phrase(measured.judges[PANEL])}."
    return Document(conclusion, _blocks(measured, measured.judges))


def injection_document(measured: Measurement) -> Document:
    """Build the document of `evalkit measure --inject`, whose good clips are harmless edits."""
    rates = measured.judges[PANEL]
    missed = _share("missed", rates.misses, "injected fault")
    conclusion = f"The panel {missed}, and {_share('failed', rates.false_alarms, 'harmless edit')}."
    if flaws := [share for kind, share in measured.caught.items() if share and kind in FLAW_KINDS]:
        found, tried = sum(share.failures for share in flaws), sum(share.trials for share in flaws)
        conclusion += f" It missed {tried - found or 'none'} of {count_of(tried, 'injected flaw')}."
    blocks = _blocks(measured, {})
    return Document(
        conclusion, [*blocks, Fact("Note", INJECTION_CAVEAT), Details([_judges(measured.judges)])]
    )


def calibration_document(before: Measurement, after: ErrorRates) -> Document:
    """Build the document of `evalkit calibrate`, which first says whether the new calibration helps."""
    old, new = (_mistakes(rates) for rates in (before.judges[PANEL], after))
    outcome = "helps" if new < old else "does not help"
    conclusion = (
        f"The new calibration {outcome} on your labels: the panel gets {new or 'none'} of "
        f"{count_of(before.good + before.garbled, 'clip')} wrong with it, and {old or 'none'} without it."
    )
    blocks = _blocks(before, {f"{PANEL}, refitted": after, **before.judges})
    return Document(f"{conclusion} Each clip was checked by a fit that left it out.", blocks)


def _blocks(measured: Measurement, judges: Mapping[str, ErrorRates]) -> Blocks:
    flaws = {kind: share for kind, share in measured.caught.items() if kind in FLAW_KINDS}
    faults = {kind: share for kind, share in measured.caught.items() if kind not in flaws}
    blocks: Blocks = [
        _judges(judges),
        _kinds("Faults", "caught", faults),
        _kinds("Flaws", "caught", flaws),
        _kinds("Harmless", "failed", measured.harmless),
    ]
    if measured.flawed_untouched:
        blocks.append(
            Fact("Flawed", f"{estimate_text(measured.flawed_untouched)} of the clips before any edit")
        )
    for reason in dict.fromkeys(measured.untried.values()):
        kinds = [kind for kind, why in measured.untried.items() if why == reason]
        blocks.append(Fact("Untried", f"{', '.join(kinds)}: {reason}"))
    if measured.errors:
        unjudged = f"{count_of(len(measured.errors), 'labelled clip')} could not be judged"
        blocks.append(Fact("Errors", f"{unjudged}: {some_of(measured.errors)}"))
    if rate := measured.corrected_rate:
        text = (
            f"{estimate_text(measured.judged_rate)} as judged; {percent(rate.value)} "
            f"({span(rate.low, rate.high)}) corrected for the judge's false alarms and misses. "
            "The correction holds only if the labelled clips were drawn at random."
        )
        blocks.append(Fact("Garbled", text))
    details = [Fact("Panel", panel_phrase(measured.panel))]
    if area := measured.auc:
        meaning = "is the chance that a garbled clip has a higher p_garbled than a good one"
        details.append(Fact("AUC", f"{area.value:.3f} ({area.low:.3f} to {area.high:.3f}) {meaning}"))
    return [*blocks, Fact("Run", measured.path, wrap=False), Details(details)]


def _judges(judges: Mapping[str, ErrorRates]) -> Table:
    rows = [
        (name, estimate_text(one.false_alarms), estimate_text(one.misses)) for name, one in judges.items()
    ]
    header = ("judge", "false alarms (good, but failed)", "misses (garbled, but passed)")
    return Table(header, rows, "Judges", footnote=JUDGES_NOTE)


def _mistakes(rates: ErrorRates) -> int:
    return sum(estimate.failures for estimate in (rates.false_alarms, rates.misses) if estimate)


def _error_phrase(rates: ErrorRates) -> str:
    """Say how often a judge errs in each direction, as a predicate."""
    failed = _share("failed", rates.false_alarms, "good clip")
    return f"{failed}, and {_share('passed', rates.misses, 'garbled clip')}"


def _share(verb: str, estimate: Estimate | None, noun: str) -> str:
    if estimate is None:
        return f"was tried on no {noun}"
    count = f"{estimate.failures or 'none'} of {count_of(estimate.trials, noun)}"
    return f"{verb} {count} ({likely(estimate.rate, estimate.low, estimate.high)})"


def _kinds(label: str, outcome: str, kinds: Mapping[str, Estimate | None]) -> Table:
    return Table(("kind", outcome), [(kind, estimate_text(share)) for kind, share in kinds.items()], label)
