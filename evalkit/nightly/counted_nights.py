"""Link the counts of a night's headline to the nights, and so to the clips, that they count."""

from collections.abc import Collection, Sequence

from evalkit.links import Link, NightCount
from evalkit.nightly.evidence import Evidence
from evalkit.nightly.history import Night
from evalkit.nightly.record import Counted, counts_of
from evalkit.nightly.regression import RiseTest, nights_behind, total
from evalkit.stats.trials import RATES
from evalkit.wording import kind_of_rate


def link_to_nights(
    evidence: Evidence,
    counted: Counted,
    nights: Sequence[Night],
    case: str | None = None,
    shared: Collection[str] | None = None,
) -> Link:
    """Link a count over these nights, in one `case`, in the `shared` cases, or in all of tonight's.

    A count that tonight's report shows leads straight to its clips.
    """
    parts = []
    for night in sorted(nights, key=lambda night: night.collected_at):
        counts = counts_of([night], counted, evidence.night)
        cases = [case] if case else counts if shared is None else shared
        failures, trials = total(counts[name] for name in cases if name in counts)
        own = sum(getattr(one, counted) or 0 for name, one in night.cases.items() if case in (None, name))
        if trials:
            parts.append(NightCount(night.id, failures, trials, own == failures and not night.decided_from))
    is_tonight = list(nights) == [evidence.night] and all(part.is_in_report for part in parts)
    return Link(
        kind_of_rate(counted), f"case: {case}" if case else "", nights=() if is_tonight else (*parts,)
    )


def links_of_test(test: RiseTest, evidence: Evidence) -> tuple[Link, Link]:
    """Return the links of a test's count and of its reference."""
    rate = next(rate for rate in RATES if rate == (test.on or evidence.rate))
    streak, usual, has_baseline = nights_behind(test, evidence.earlier(rate))
    by_id = {night.id: night for night in evidence.past}
    observed = [evidence.night, *(by_id[night.id] for night in streak)]
    reference = [*(evidence.usable if has_baseline else ()), *(by_id[night.id] for night in usual)]
    shared = evidence.tonight(rate).keys() & counts_of(reference, rate, evidence.night).keys()
    return (
        link_to_nights(evidence, rate, observed, test.case, shared),
        link_to_nights(evidence, rate, reference, test.case, shared),
    )
