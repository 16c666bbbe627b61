"""Count the failures that each listener would report alone, and where the panel's verdict overrules it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import get_args

from evalkit.records import CiLanguage, ListenerCall, Result, VerdictRate
from evalkit.stats.trials import Outcome, RunTally, Trials, by_verdict, tally

CI_JUDGE = "ci"
UNKNOWN_CAUSE = "other"


@dataclass(frozen=True)
class Disagreement:
    """How many of a listener's calls the verdict overrules, out of the `clips` where it could."""

    count: int
    clips: int
    causes: Mapping[str, int]


@dataclass(frozen=True)
class ListenerRecord:
    """One listener against the panel. Without a person's labels, its errors are only disagreements."""

    reported: RunTally
    false_alarms: Mapping[VerdictRate, Disagreement]
    misses: Mapping[VerdictRate, Disagreement]
    abstained: Mapping[str, int]
    """Clips it would not judge, by the reason it gave."""

    @property
    def failures_by_verdict(self) -> tuple[int, int, int]:
        """Count the clips that the listener failed and the panel calls wrong, degraded and correct."""
        correct, not_wrong = self.false_alarms["garbled"].count, self.false_alarms["wrong"].count
        return self.reported.failures - not_wrong, not_wrong - correct, correct


@dataclass(frozen=True)
class CiAlarm:
    """The clips that the CI judge would fail, and how many of those the panel finds correct."""

    failures: int
    trials: int
    judge_errors: int


def ci_alarm(trials: Trials) -> CiAlarm | None:
    """Split what the CI judge would report between the talker and itself. None if it heard no clip."""
    if CI_JUDGE not in listeners_of(trials):
        return None
    record = listener_record(trials, CI_JUDGE)
    return CiAlarm(record.reported.failures, record.reported.trials, record.false_alarms["garbled"].count)


def listeners_of(trials: Trials) -> list[str]:
    """List the listeners that were asked about any trial, the CI judge first."""
    names = dict.fromkeys(call.listener for result in trials.results for call in result.judgement.calls)
    return sorted(names, key=lambda name: name != CI_JUDGE)


def by_listener(listener: str) -> Outcome:
    """Return a function that tells whether `listener` alone would fail a trial."""

    def failed(result: Result) -> bool | None:
        call = _call(result, listener)
        return None if call is None or call.passed is None else not call.passed

    return failed


def ci_judge_rates(trials: Trials) -> dict[CiLanguage, RunTally]:
    """Count what the CI judge would report with Whisper's language forced, and with it detected."""

    def failed(language: CiLanguage, result: Result) -> bool | None:
        passed = result.judgement.ci_passes.get(language)
        return by_listener(CI_JUDGE)(result) if passed is None else not passed

    return {language: tally(trials, partial(failed, language)) for language in get_args(CiLanguage)}


def listener_record(trials: Trials, listener: str) -> ListenerRecord:
    """Compare a listener's calls with the verdicts, under both rates."""
    calls = [(call, result) for result in trials.results if (call := _call(result, listener))]
    false_alarms: dict[VerdictRate, Disagreement] = {}
    misses: dict[VerdictRate, Disagreement] = {}
    for rate in ("wrong", "garbled"):
        failed = by_verdict(rate)
        decided = [(call, failed(result)) for call, result in calls if call.passed is not None]
        false_alarms[rate] = _overruled([call for call, bad in decided if not bad], passed=False)
        misses[rate] = _overruled([call for call, bad in decided if bad], passed=True)
    abstained = _causes(call for call, _ in calls if call.passed is None)
    return ListenerRecord(tally(trials, by_listener(listener)), false_alarms, misses, abstained)


def _call(result: Result, listener: str) -> ListenerCall | None:
    """Return a listener's call on a sample. A reply without audio counts as failed by every listener."""
    for call in result.judgement.calls:
        if call.listener == listener:
            return call
    return ListenerCall(listener, "", passed=False) if result.sample.audio is None else None


def _overruled(calls: list[ListenerCall], *, passed: bool) -> Disagreement:
    causes = _causes(call for call in calls if call.passed == passed)
    return Disagreement(sum(causes.values()), len(calls), causes)


def _causes(calls: Iterable[ListenerCall]) -> dict[str, int]:
    return dict(Counter(call.cause or UNKNOWN_CAUSE for call in calls).most_common())
