"""Choose the best setting of a sweep, and say which of the others it is shown to beat."""

from dataclasses import dataclass

from evalkit.stats.compare import Comparison


@dataclass(frozen=True)
class BestSetting:
    """The setting with the lowest rate. These field names are keys of `--json`."""

    name: str
    told_apart: bool
    """Whether it is shown to beat every other setting."""
    better_than: tuple[str, ...]
    not_told_from: tuple[str, ...]
    unranked: tuple[str, ...]
    """The settings whose run is incomplete, or shows no rate because a case's clips are all the same."""
    samples_needed: int | None
    """About how many samples each setting needs, to tell this from the rest. None if some rate is equal."""


@dataclass(frozen=True, kw_only=True)
class RankedComparison(Comparison):
    """The comparison of a sweep's settings."""

    best: BestSetting | None


def best_setting(comparison: Comparison) -> BestSetting | None:
    """Return the best setting, or None unless at least two can be ranked.

    The tests are corrected over all pairs of settings, so they allow for having picked the lowest rate.
    """
    rates = {
        arm.name: arm.rate
        for arm in comparison.arms
        if arm.rate is not None
        and not arm.identical_cases
        and (arm.completeness is None or arm.completeness.complete)
    }
    if len(rates) < 2:
        return None
    best = min(rates, key=rates.__getitem__)
    beaten, rivals = [], {}
    for pair in comparison.pairs:
        other, lead = (pair.b, pair.difference) if pair.a == best else (pair.a, -pair.difference)
        if best in (pair.a, pair.b) and other in rates:
            if pair.different and lead > 0:
                beaten.append(other)
            else:
                rivals[other] = pair.samples_needed
    unranked = tuple(arm.name for arm in comparison.arms if arm.name not in rates)
    sizes = [size for size in rivals.values() if size]
    needed = max(sizes) if sizes and len(sizes) == len(rivals) else None
    return BestSetting(best, not (rivals or unranked), tuple(beaten), tuple(rivals), unranked, needed)
