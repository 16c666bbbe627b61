"""The one rule for whether a run is complete enough to gate."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import floor
from textwrap import shorten

from evalkit.options import MAX_ERRORS
from evalkit.records import Rate, Result, Verdict
from evalkit.stats.trials import why_unproven
from evalkit.wording import percent, some_of

NO_CASE = ""
"""In a plan, the key for samples that answer no case, such as a manifest's rows."""
QUOTED, QUOTED_FIX = 160, 600
"""How many characters a reason quotes of an error, and of why a clip is unchecked, which ends in its fix."""


@dataclass(frozen=True)
class Completeness:
    """What a run holds of its plan. `planned` is the sum of the next three counts."""

    planned: int
    usable: int
    """Samples that are no errors. A failure of the talker is one of them."""
    errors: int
    missing: int
    max_errors: float
    empty_cases: tuple[str, ...]
    """Cases with no usable sample. One that is asked only once is left to the allowance."""
    complete: bool
    reasons: tuple[str, ...]
    """Why it is not complete, as clauses."""

    @property
    def finding(self) -> str:
        """The reasons, joined. Empty for a complete run."""
        return "; ".join(self.reasons)

    @property
    def warnings(self) -> list[str]:
        """The finding as a sentence, if there is one."""
        return [] if self.complete else [f"The run is incomplete: {self.finding}."]


def allowed_errors(planned: int, max_errors: float) -> int:
    """How many of the planned samples may be missing or errors. In floats, 0.29 of 100 is under 29."""
    return floor(Fraction(str(max_errors)) * planned)


def check_completeness(
    results: Iterable[Result],
    plan: Mapping[str, int],
    max_errors: float = MAX_ERRORS.default,
    on: Rate = "wrong",
) -> Completeness:
    """`plan` has each case's number of samples. A sample beyond it was planned too.

    For the flawed rate, a clip that went unchecked counts with the errors.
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
    """The same for samples that nobody judges: each is its case, and its error or None."""
    stored = list(samples)
    causes = [error for _, error in stored if error is not None]
    expected, found = +Counter(plan), Counter(case or NO_CASE for case, _ in stored)
    missing, heard = (expected - found).total(), {case for case, error in stored if error is None}
    planned, usable = len(stored) + missing, len(stored) - len(causes)
    repeated = [case for case, count in (expected | found).items() if count > 1 and case != NO_CASE]
    empty = tuple(case for case in repeated if case not in heard)
    reasons = []
    if missing + len(causes) > allowed_errors(planned, max_errors):
        lost = _lost(missing, len(causes), planned, unchecked)
        cause = "cause" if unchecked else "error"
        quoted = shorten(causes[0], QUOTED_FIX if unchecked else QUOTED).rstrip(".") if causes else ""
        first = f" (the first {cause}: {quoted})" if causes else ""
        reasons.append(f"{lost}, over the allowance of {percent(max_errors)}{first}")
    if not usable and not reasons:
        reasons.append("there is nothing to count")
    elif usable and empty:
        reasons.append(f"there is no usable sample of {some_of(empty)}")
    return Completeness(planned, usable, len(causes), missing, max_errors, empty, not reasons, tuple(reasons))


def least_complete(found: Iterable[Completeness]) -> Completeness:
    """Of several runs that make up one result, the one that speaks for it."""
    return max(found, key=lambda one: (not one.complete, one.errors + one.missing))


def _error_of(result: Result) -> str | None:
    is_error = result.judgement.verdict is Verdict.ERROR
    return result.sample.error or result.judgement.reason if is_error else None


def _lost(missing: int, errors: int, planned: int, unchecked: bool) -> str:
    absent = "is missing" if missing == 1 else "are missing"
    failed = "is an error" if errors == 1 else "are errors"
    failed = "could not be checked for flaws" if unchecked else failed
    if not missing:
        return f"{errors:,} of {planned:,} planned samples {failed}"
    return f"{missing:,} of {planned:,} planned samples {absent}" + f" and {errors:,} {failed}" * bool(errors)
