"""Work out the odds that a test with retries passes, at a given failure rate or on a run."""

from collections.abc import Sequence

from evalkit.errors import InputError
from evalkit.records import JudgedRun, Rate, Result
from evalkit.stats.gates.completeness import check_completeness
from evalkit.stats.listeners import CI_JUDGE
from evalkit.stats.retry import RetryReport, RetryTest, outlook_at, outlook_of_tally
from evalkit.stats.trials import RATES, Outcome, Trials, select_trials, tally, why_unproven
from evalkit.wording import count_of, some_of
from evalkit.workflows.summary import judges_of, panel_warnings, trial_warnings


def retry_at_rate(rate: float, test: RetryTest, ks: Sequence[int] = ()) -> RetryReport:
    return RetryReport(test, outlook_at(rate, test, _k_values(ks, test)), judges={})


def retry_on_run(
    run: JudgedRun,
    test: RetryTest,
    ks: Sequence[int] = (),
    *,
    on: Rate | None = None,
    case: str | None = None,
) -> RetryReport:
    """Return the odds under each of the three rates and each listener. `on` chooses the headline's rate."""
    on = on or run.panel.default_rate
    results = _results_of_case(run, case)
    trials = select_trials(results)
    if not trials.results:
        raise InputError(
            f"{run.path} has no sample to count: errors are excluded from failure rates. Give --rate."
        )
    judges = judges_of(trials)
    outlooks = {
        name: outlook_of_tally(tally(trials, failed), failed, test, _k_values(ks, test), results)
        for name, failed in judges.items()
    }
    measured = {name: outlook for name, outlook in outlooks.items() if outlook}
    if on not in measured:
        raise InputError(
            f"No clip of {run.path} could be checked for flaws: {why_unproven(trials.results[0], on)}"
        )
    notes = [
        *check_completeness(run.results, run.plan, on=on).warnings,
        *panel_warnings(run.panel),
        *trial_warnings(trials),
        *_worst_case_notes(trials, judges[on], on),
    ]
    if trials.errors:
        notes.append(f"The rates leave out {count_of(len(trials.errors), 'error')}.")
    if abstained := [name for name in judges if name not in (*measured, *RATES)]:
        notes.append(f"These listeners abstained on every clip: {some_of(abstained)}.")
    if CI_JUDGE in measured:
        notes.append(f"The CI judge used the {run.panel.ci_rule} rule.")
    if CI_JUDGE in measured and not run.panel.ci_exact:
        notes.append("The CI judge's figures are estimates: only the openai-whisper engine runs it exactly.")
    return RetryReport(test, measured[on], measured, on, tuple(notes))


def _k_values(ks: Sequence[int], test: RetryTest) -> list[int]:
    return sorted(set(ks or (1, test.concurrent, test.attempts)))


def _results_of_case(run: JudgedRun, case: str | None) -> Sequence[Result]:
    cases = list(dict.fromkeys(r.sample.case for r in run.results if r.sample.case is not None))
    if case is not None and case not in cases:
        raise InputError(f"{run.path} has no case {case!r}. Its cases: {some_of(cases, 10) or 'none'}.")
    return [result for result in run.results if case in (None, result.sample.case)]


def _worst_case_notes(trials: Trials, failed: Outcome, on: Rate) -> list[str]:
    cases = tally(trials, failed).cases
    worst = max(cases, key=lambda case: case.rate or 0, default=None)
    if worst is None or len(cases) < 2 or not worst.failures:
        return []
    return [
        f"These odds pool {len(cases)} cases. A test of one prompt can fare far worse: {worst.case} is {on} "
        f"in {worst.failures}/{worst.trials}. Choose one with --case."
    ]
