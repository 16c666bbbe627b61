"""Choose the limits on a night, which apply with or without a baseline."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evalkit.errors import InputError
from evalkit.gates import Gate, gate_from_reasons
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import History, Night
from evalkit.records import JudgedRun
from evalkit.stats.gates.limits import LimitedRate
from evalkit.stats.summary import Summary
from evalkit.workflows.export import open_for_rows
from evalkit.workflows.measure_gates import measure_gates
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
    with_defaults: dict[str, Any] = {f"max_{on}": limit for on, limit in limits.items()}
    return summarise(judged, replace(config, **with_defaults), fail_dead_cases=False)


def stored_measure_gates(night: Night, history: History, config: NightlyConfig) -> tuple[Gate, ...]:
    """Check an earlier night against the limits on measures. Only its run folder holds the values."""
    if not (config.limits_measures and night.run):
        return ()
    try:
        return measure_gates(open_for_rows(history.path / night.run), config)
    except InputError as error:
        return (gate_from_reasons("the limits on measures", missing=[str(error).rstrip(".")]),)
