"""Upgrade the rows of a nightly history."""

from typing import Any

from evalkit.upgrade.runs import CI_RULE_OF_0_1_0

FAILED_OUTCOMES = ("talker_regression", "over_limit", "drift")
"""0.1.0 and 0.2.0 stored a night's outcome, and not whether a gate had failed."""


def upgrade_history_row(row: dict[str, Any]) -> dict[str, Any]:
    """Return a night, or a baseline with its nights, in today's format."""
    if isinstance(nights := row.get("nights"), list):
        return row | {"nights": list(map(_upgrade_night, nights))}
    return _upgrade_night(row)


def _upgrade_night(night: Any) -> Any:
    """Fill in what earlier releases left out. A damaged row stays as it is, for its reader to refuse."""
    if not isinstance(night, dict) or night.get("failed") is not None:
        return night
    return {"ci_rule": CI_RULE_OF_0_1_0, **night, "failed": night.get("outcome") in FAILED_OUTCOMES}
