"""`evalkit plan`."""

import re
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalkit.cli.flags import Values
from evalkit.cli.result import CommandResult
from evalkit.errors import InputError
from evalkit.options import PLANNING, Planning

if TYPE_CHECKING:
    from evalkit.stats.gates.planned import FixedGate

USUAL_RATES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5)


def plan(
    planning: Annotated[Values, PLANNING],
    gate: Annotated[
        str | None,
        typer.Option(
            metavar="K/N", help="Show the odds of this gate, in which K of N clips must be good, as in 29/40."
        ),
    ] = None,
    rate: Annotated[
        list[str] | None,
        typer.Option(
            metavar="P", help="Also show the odds at this failure rate, such as 0.2 or 8/30. Repeatable."
        ),
    ] = None,
) -> CommandResult:
    """Find how many samples a gate needs, or show the odds of a gate that you have."""
    from evalkit.reporting.results.odds import fixed_gate_document, with_sequential_gate
    from evalkit.stats.gates.planned import Requirement, plan_fixed, rate_gate

    asked, sequential = Planning(**planning), None
    if gate is not None:
        if asked.sequential:
            raise InputError("--sequential plans a new gate. Give it --accept and --reject, and no --gate.")
        fixed = _given_gate(gate)
    elif asked.accept is None or asked.reject is None:
        raise InputError(
            "Give --accept and --reject to plan a gate. To see how often an existing gate errs, name it, "
            "as in --gate 29/40."
        )
    else:
        need = Requirement(asked.accept, asked.reject, asked.alpha, asked.power)
        fixed = plan_fixed(need)
        if asked.sequential:
            from evalkit.stats.gates.sequential import plan_sequential

            sequential = plan_sequential(need)
    planned = [p for p in (asked.accept, asked.reject) if p is not None]
    rates = [*planned, *map(_rate, rate or ())] or USUAL_RATES
    ratings = rate_gate(fixed, rates)
    document = fixed_gate_document(fixed, ratings)
    data: dict[str, Any] = vars(fixed) | {"ratings": ratings, "sequential": None}
    if sequential:
        ratings = rate_gate(sequential, rates)
        document = with_sequential_gate(document, sequential, fixed, ratings)
        data["sequential"] = {"max_samples": sequential.samples, "ratings": ratings} | vars(sequential)
    return CommandResult(document, data)


def _given_gate(text: str) -> "FixedGate":
    from evalkit.stats.gates.planned import FixedGate

    match = re.fullmatch(r"(\d+)(?:/| of )(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(
            f"--gate {text} is not a gate. Write K/N, where K of N must pass and K is from 1 to N."
        )
    return FixedGate(int(match[2]), int(match[2]) - int(match[1]))


def _rate(text: str) -> float:
    try:
        return float(Fraction(text))
    except (ValueError, ZeroDivisionError, OverflowError):
        raise InputError(f"--rate {text} is not a rate. Write it as 0.2 or 8/30.") from None
