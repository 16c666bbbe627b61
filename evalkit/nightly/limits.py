"""Choose the limits on a night's rates, which apply with or without a baseline."""

from collections.abc import Mapping

from evalkit.nightly.config import NightlyConfig
from evalkit.records import JudgedRun
from evalkit.stats.gates.limits import LimitedRate
from evalkit.stats.summary import Summary
from evalkit.workflows.summary import summarise

DEFAULT_LIMIT = 0.5


def limits_of(config: NightlyConfig, default_rate: str | None) -> Mapping[LimitedRate, float]:
    """Return the limit on each rate. Without `max_wrong` or `max_garbled`, the default limit applies."""
    panel_rate: LimitedRate = "wrong" if default_rate == "wrong" else "garbled"
    rate = config.rate if config.rate and config.rate != "flawed" else panel_rate
    given: dict[LimitedRate, float | None] = {"wrong": config.max_wrong, "garbled": config.max_garbled}
    limits = {on: limit for on, limit in given.items() if limit is not None} or {rate: DEFAULT_LIMIT}
    if config.gates_on_flaws:
        limits["flawed"] = DEFAULT_LIMIT if config.max_flawed is None else config.max_flawed
    if config.max_thinker_faults is not None:
        limits["thinker_faults"] = config.max_thinker_faults
    return limits


def allows_for_chance(config: NightlyConfig, on: LimitedRate) -> bool:
    """Return whether this rate has the default limit, which allows for chance. A user's limit is strict."""
    if on == "flawed" or (on == "thinker_faults" and config.max_thinker_faults is not None):
        return False
    return config.max_wrong is None and config.max_garbled is None


def limited_summary(judged: JudgedRun, config: NightlyConfig) -> Summary:
    """Summarise a night under its limits. Dead cases are left to the tests, which know the history."""
    limits = limits_of(config, judged.panel.default_rate)
    return summarise(
        judged,
        max_wrong=limits.get("wrong"),
        max_garbled=limits.get("garbled"),
        max_flawed=limits.get("flawed"),
        max_thinker_faults=limits.get("thinker_faults"),
        max_errors=config.max_errors,
        fail_dead_cases=False,
    )
