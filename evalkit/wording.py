"""Format numbers and lists for people to read."""

from collections.abc import Mapping, Sequence

from evalkit.links import joined, separated
from evalkit.records import PanelInfo

NAMED = 3
NOTHING = "-"


def percent(share: float | None) -> str:
    """Format a share with one decimal. A share that only rounds to 0% or 100% is not shown as such."""
    if share is None:
        return NOTHING
    if share in (0, 1):
        return f"{share:.0%}"
    if share < 0.001:
        return f"{share * 100:.2g}%" if share >= 1e-6 else "<0.0001%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def span(low: float | None, high: float | None) -> str:
    return "no interval" if low is None or high is None else f"{percent(low)} to {percent(high)}"


def rough_percent(share: float) -> str:
    """Format a share for a sentence: in whole percents, except near 0% and 100%."""
    return f"{share:.0%}" if 0.02 <= share <= 0.98 else percent(share).replace(".0%", "%")


def likely(rate: float | None, low: float | None, high: float | None) -> str:
    """Word a rate and its 95% interval for a conclusion, as in `20%, likely 10% to 37%`."""
    if rate is None:
        return "no rate"
    if low is None or high is None:
        return rough_percent(rate)
    if rate == 0:
        return f"the true rate is likely under {rough_percent(high)}"
    return f"{rough_percent(rate)}, likely {rough_percent(low)} to {rough_percent(high)}"


def counted_by(rate: str) -> str:
    """Name the clips that a rate counts, so that the wrong rate is not taken for the verdict `wrong`."""
    return "wrong or broken" if rate == "wrong" else rate


def kind_of_rate(rate: str) -> str:
    """Name the kind of the clips that count toward a rate."""
    return {"thinker_faults": "thinker fault", "false_alarms": "false alarm"}.get(rate) or counted_by(rate)


def listed(phrases: Sequence[str]) -> str:
    """Join phrases as in `a, b and c`."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def as_sentence(clause: str) -> str:
    """Start a clause with a capital, and end it with a full stop."""
    return clause[:1].upper() + clause[1:] + "." * (not clause.endswith("."))


def count_of(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def panel_phrase(panel: PanelInfo) -> str:
    return f"{panel.name} on {panel.device}, {'calibration ' * panel.calibrated}{calibration_phrase(panel)}"


def calibration_phrase(panel: PanelInfo) -> str:
    return panel.calibration if panel.calibrated else "uncalibrated"


def judge_identity(panel: PanelInfo) -> str:
    return f"panel {panel.name} [{panel.key[:8]}], calibration {panel.calibration}"


def some_of(names: Sequence[str], limit: int = NAMED) -> str:
    """List the first few names, and say how many more there are."""
    more = len(names) - limit
    return joined(separated(", ", names[:limit]), f" and {more:,} more" if more > 0 else "")


def commonest(counts: Mapping[str, int], limit: int = NAMED) -> str:
    """List the first few counts, which must be in order already, as in `language 3, spelling 1`."""
    named = [f"{name} {count}" for name, count in counts.items()]
    return ", ".join(named[:limit] + ["…"] * (len(named) > limit))


def unique_names(names: Sequence[str]) -> list[str]:
    """Make the names unique, by adding its position to each repeated one."""
    return [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]


def p_text(p_value: float | None) -> str:
    if p_value is None:
        return NOTHING
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"
