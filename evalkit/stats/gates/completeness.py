"""Decide whether a run is complete enough to gate."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import floor
from textwrap import shorten

from evalkit.links import Link, joined, linked, separated
from evalkit.options import MAX_ERRORS
from evalkit.records import Rate, Result, Verdict
from evalkit.stats.trials import why_unproven
from evalkit.wording import percent, some_of

UNFINISHED = "\0unfinished"
"""A key, with no samples, in the plan of a run that was cut short before it knew how much it would need."""
NO_CASE = ""
"""The key in a plan for samples that answer no case, such as a manifest's rows."""
MAX_ERROR_LENGTH = 160
MAX_UNCHECKED_LENGTH = 600
"""The limit on quoting why a clip is unchecked. It is higher, since such a reason ends with the fix."""


@dataclass(frozen=True)
class Completeness:
    """How many of a run's planned samples it holds. `planned` is the sum of the next three counts."""

    planned: int
    usable: int
    """Samples that are not errors, including those that the talker got wrong."""
    errors: int
    missing: int
    max_errors: float
    empty_cases: tuple[str, ...]
    """Cases with no usable sample. A case that is asked only once counts against `max_errors` instead."""
    complete: bool
    reasons: tuple[str, ...]
    """Why it is not complete, as clauses."""

    @property
    def finding(self) -> str:
        """Join the reasons. The result is empty for a complete run."""
        return separated("; ", self.reasons)

    @property
    def warnings(self) -> list[str]:
        """Return the finding as a sentence, if there is one."""
        return [] if self.complete else [joined("The run is incomplete: ", self.finding, ".")]


def allowed_errors(planned: int, max_errors: float) -> int:
    """Return `max_errors` of `planned`, rounded down exactly. In floats, 0.29 of 100 is under 29."""
    return floor(Fraction(str(max_errors)) * planned)


def check_completeness(
    results: Iterable[Result],
    plan: Mapping[str, int],
    max_errors: float = MAX_ERRORS.default,
    on: Rate = "wrong",
) -> Completeness:
    """Check judged samples against `plan`, the number for each case. Further samples count as planned.

    For the flawed rate, a clip that could not be checked counts as an error.
    """
    samples = [(result.sample.case, _error_of(result), why_unproven(result, on)) for result in results]
    unchecked = any(why and not error for _, error, why in samples)
    causes = ((case, why if error is None else error) for case, error, why in samples)
    return check_samples(causes, plan, max_errors, unchecked=unchecked)


def check_samples(
    samples: Iterable[tuple[str | None, str | None]],
    plan: Mapping[str, int],
    max_errors: float,
    *,
    unchecked: bool = False,
) -> Completeness:
    """Check unjudged samples against `plan`. Each sample is a pair of its case and its error or None."""
    stored = list(samples)
    causes = [error for _, error in stored if error is not None]
    expected, present = +Counter(plan), Counter(case or NO_CASE for case, _ in stored)
    missing, usable_cases = (expected - present).total(), {case for case, error in stored if error is None}
    planned, usable = len(stored) + missing, len(stored) - len(causes)
    repeated = [case for case, count in (expected | present).items() if count > 1 and case != NO_CASE]
    empty = tuple(case for case in repeated if case not in usable_cases)
    reasons = ["the pytest session that collected it did not finish"] if UNFINISHED in plan else []
    if missing + len(causes) > allowed_errors(planned, max_errors):
        lost = _describe_lost(missing, len(causes), planned, unchecked)
        noun, length = ("cause", MAX_UNCHECKED_LENGTH) if unchecked else ("error", MAX_ERROR_LENGTH)
        first = f" (the first {noun}: {shorten(causes[0], length).rstrip('.')})" if causes else ""
        reasons.append(joined(lost, f", over the allowance of {percent(max_errors)}{first}"))
    if not usable and not reasons:
        reasons.append("there is nothing to count")
    elif usable and empty:
        reasons.append(f"there is no usable sample of {some_of(empty)}")
    return Completeness(planned, usable, len(causes), missing, max_errors, empty, not reasons, tuple(reasons))


def least_complete(runs: Iterable[Completeness]) -> Completeness:
    """Return the least complete of the runs that make up one result."""
    return max(runs, key=lambda run: (not run.complete, run.errors + run.missing))


def _error_of(result: Result) -> str | None:
    is_error = result.judgement.verdict is Verdict.ERROR
    return result.sample.error or result.judgement.reason if is_error else None


def _describe_lost(missing: int, errors: int, planned: int, unchecked: bool) -> str:
    absent = "is missing" if missing == 1 else "are missing"
    failed = "is an error" if errors == 1 else "are errors"
    failed = "could not be checked for flaws" if unchecked else failed
    link = None if unchecked else Link("error")
    if not missing:
        return joined(linked(f"{errors:,} of {planned:,} planned samples", link), f" {failed}")
    phrase = f"{missing:,} of {planned:,} planned samples {absent}"
    return joined(f"{phrase} and ", linked(f"{errors:,}", link), f" {failed}") if errors else phrase
