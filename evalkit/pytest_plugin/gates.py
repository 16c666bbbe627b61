"""Choose the gate of an assertion or a suite's case, from its arguments and the session's options."""

import re
from collections.abc import Mapping
from typing import Any

from evalkit.errors import InputError, Mention
from evalkit.options import COLLECTING, PLANNING, RATE_LIMITS
from evalkit.records import Rate
from evalkit.stats.gates.completeness import allowed_errors
from evalkit.stats.gates.planned import FixedGate, PlannedGate, Requirement, plan_fixed
from evalkit.stats.trials import RATES

DEFAULT_LIMIT = 0.2


def choose_gate(gate: str | None, plan: Mapping[str, Any], settings: Mapping[str, Any]) -> PlannedGate:
    """Parse a gate such as `29/40`, or else plan one. The call's `plan` overrides the session's settings."""
    plan = {name: value for name, value in plan.items() if value is not None}
    if gate is not None:
        if plan:
            raise InputError(
                f"gate={gate!r} already defines the gate, so {next(iter(plan))} would do nothing. Leave out "
                "one of the two."
            )
        return _parse_gate(gate)
    plan = PLANNING.pick(settings) | plan
    PLANNING.check(plan)
    if not {"accept", "reject"} <= set(plan):
        raise InputError(
            "A gate is planned from two failure rates. Give accept= and reject=, or --speech-accept and "
            '--speech-reject, or a gate of your own such as gate="29/40".'
        )
    if not plan.pop("sequential", False):
        return plan_fixed(Requirement(**plan))
    from evalkit.stats.gates.sequential import plan_sequential  # It imports scipy.signal, which is slow.

    return plan_sequential(Requirement(**plan))


def suite_gate(repeats: int, settings: Mapping[str, Any]) -> tuple[PlannedGate, Rate | None]:
    """Return the gate of a suite's case, and the rate that its limit is on, if a limit was given."""
    limits = {rate: settings[f"max_{rate}"] for rate in RATES if f"max_{rate}" in settings}
    if len(limits) > 1:
        raise InputError(
            "A case can have only one limit on a rate. Keep one of ",
            Mention("max_flawed"),
            ", ",
            Mention("max_wrong"),
            " and ",
            Mention("max_garbled"),
            ".",
        )
    if not limits and "repeats" not in settings and ("accept" in settings or "reject" in settings):
        return choose_gate(None, {}, settings), None
    on, limit = next(iter(limits.items()), (None, DEFAULT_LIMIT))
    RATE_LIMITS.check(settings)
    repeats = settings.get("repeats", repeats)
    COLLECTING["repeats"].check(repeats)
    return FixedGate(repeats, min(allowed_errors(repeats, limit), repeats - 1)), on


def _parse_gate(gate: str) -> FixedGate:
    match = re.fullmatch(r"(\d+)/(\d+)", str(gate))
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f'gate={gate!r} is not a gate. Write "K/N" in quotes, where K of N must pass.')
    return FixedGate(int(match[2]), int(match[2]) - int(match[1]))
