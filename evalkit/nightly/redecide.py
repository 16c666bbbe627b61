"""Judge the baseline and earlier nights again when the judge changes, so that the talker is not blamed."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from evalkit.errors import EvalkitError, InputError, ModelError
from evalkit.judges import Judge
from evalkit.nightly.assessment import assess, with_outcome
from evalkit.nightly.audio import run_at
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import History, Night
from evalkit.nightly.limits import limited_summary
from evalkit.nightly.past import TREND_NIGHTS, figures_of, rows_under_judge
from evalkit.nightly.record import independent, judged_night, why_judging_failed
from evalkit.nightly.regression import RECENT_NIGHTS
from evalkit.nightly.results import DecidedAgain, Outcome
from evalkit.records import JudgedRun
from evalkit.schema import PART
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.judge.recorded_session import session_for
from evalkit.workflows.judge.rehearing import NothingLeftError, unheard_by
from evalkit.workflows.judge.under_judge import Recording, bring_under

NOT_HEARD_YET = "It has not been listened to again yet. `evalkit history` does that."


@dataclass(frozen=True)
class Past:
    """A baseline and some nights, each with one judge's figures if the history has them."""

    pinned: list[Night]
    nights: list[Night]
    again: tuple[DecidedAgain, ...]
    """The valid nights among these that another judge first decided."""


@dataclass
class Redecider:
    """Brings a configuration's nights under the judge of `latest`, each once."""

    history: History
    config: NightlyConfig
    latest: Night
    decided: set[str] = field(default_factory=set)
    """The ids of the nights that it has decided."""
    failures: dict[str, Exception] = field(default_factory=dict)

    @property
    def may_succeed_later(self) -> bool:
        """Whether a night failed for a reason other than the state of its folder."""
        return any(not isinstance(error, InputError) for error in self.failures.values())

    def for_gate(self, session: JudgingSession) -> None:
        """Listen only to the gate's references. The trend's other nights are decided if readings suffice."""
        pinned, nights = self._stored()
        nights = [night for night in nights if night.collected_at <= self.latest.collected_at]
        references = {night.id for night in (*pinned, *_recent(nights, pinned, self.latest))}
        self._decide_all(pinned, nights[-TREND_NIGHTS:], references, session)

    def for_trend(self, last: int) -> None:
        pinned, nights = self._stored()
        self._decide_all(pinned, nights[-last:], {night.id for night in (*pinned, *nights)}, None)

    def past(self, pinned: Sequence[Night], nights: Sequence[Night]) -> Past:
        known = self.history.decisions(self.latest.tags)
        ours = [rows_under_judge(group, self.latest.judged_by, known) for group in (pinned, nights)]
        pinned_ids = {night.id for night in pinned}
        first = {night.id: night for night in known[::-1] if not night.problems}
        again = {}
        for stored, night in zip((*nights, *pinned), (*ours[1], *ours[0]), strict=True):
            before = first.get(night.id, stored) if stored.decided_from else stored
            if not stored.problems and (night.decided_from or stored.judged_by != self.latest.judged_by):
                again[night.id] = self._describe_decision(before, night, night.id in pinned_ids)
        return Past(ours[0], ours[1], tuple(again[name] for name in sorted(again)))

    def _describe_decision(self, before: Night, night: Night, pinned: bool) -> DecidedAgain:
        account = DecidedAgain(night.id, pinned, figures_of(before))
        if night.judged_by == self.latest.judged_by and not night.problems:
            return replace(account, after=figures_of(night), source=night.decided_from or "history")
        error = self.failures.get(night.id)
        if night.problems:
            return replace(account, reason=night.problems[0], nothing_left=True)
        if error is None:
            return replace(account, reason=NOT_HEARD_YET)
        reason = why_judging_failed(error)
        return replace(account, reason=reason, nothing_left=isinstance(error, NothingLeftError))

    def _stored(self) -> tuple[Sequence[Night], list[Night]]:
        baseline = self.history.baseline(self.latest.tags)
        return baseline.nights if baseline else (), self.history.nights(self.latest.tags)

    def _decide_all(
        self,
        pinned: Sequence[Night],
        nights: Sequence[Night],
        may_hear: Collection[str],
        session: JudgingSession | None,
    ) -> None:
        """Decide the baseline and then the oldest nights, since an outcome depends on those before it."""
        tags, wanted = self.latest.tags, self.latest.judged_by
        earlier = [night for night in independent(nights) if night.id != self.latest.id]
        others = {night.id: night for night in (*pinned, *earlier) if night.judged_by != wanted}
        if not others:
            return
        latest_judge = cache(lambda: self._latest_judge(session))
        try:
            with self.history.deciding(tags):
                known = self.history.decisions(tags)
                for night in rows_under_judge(list(others.values()), wanted, known):
                    if night.judged_by != wanted:
                        self._attempt(night, latest_judge, known, night.id in may_hear)
        except EvalkitError as error:
            self.failures |= dict.fromkeys(others, error)

    def _attempt(
        self,
        night: Night,
        latest_judge: Callable[[], tuple[Judge, JudgingSession]],
        known: Sequence[Night],
        may_listen: bool,
    ) -> None:
        try:
            run = self._run_of(night, known)
            judge, session = latest_judge()
            listening = unheard_by(judge, run) is not None
            unloadable = [error for error in self.failures.values() if isinstance(error, ModelError)]
            if listening and unloadable:
                self.failures[night.id] = unloadable[0]  # It would only fail again, and slowly.
            elif may_listen or not listening:
                judged = bring_under(run, judge, session, Recording.ALONGSIDE)
                source = "audio" if listening else "readings"
                self.history.record_decision(
                    self._night_from(replace(night, decided_from=source), run, judged)
                )
                self.decided.add(night.id)
        except Exception as error:  # A GPU that runs out of memory must leave a report too.
            self.failures[night.id] = error

    def _latest_judge(self, session: JudgingSession | None) -> tuple[Judge, JudgingSession]:
        """Take the judge from the latest night's run folder, since the config may have changed since."""
        try:
            run = self._run_of(self.latest, ())
        except NothingLeftError as error:
            raise EvalkitError(f"The latest night's judge is recorded in its run folder. {error}") from error
        record = run.judges().get((self.latest.judged_by or "").partition(" ")[0])
        if record is None:
            raise EvalkitError(f"{run.path} has no record of the latest night's panel.")
        machine = {name: value for name, value in self.config.judging.items() if name in ("device", "cache")}
        return record.judge, session or session_for(record.judge, ci_rule=record.ci_rule, **machine)

    def _run_of(self, night: Night, known: Iterable[Night]) -> RunFolder:
        """Find a night's folder by any of its rows. A folder may since have been used for another night."""
        places = [row.run for row in (night, *known) if row.id == night.id and row.run]
        for path in (self.history.path / place for place in dict.fromkeys(places)):
            if run := run_at(path, night.id, self.history):
                return run
        raise NothingLeftError(f"Its run folder is no longer at {night.run}.")

    def _night_from(self, night: Night, run: RunFolder, judged: JudgedRun) -> Night:
        """Return the night with the counts and the outcome that these verdicts give it."""
        # The night met the limits of its day. A config that has since asked for more must not undo that.
        again = judged_night(night, run, judged, replace(self.config, min_samples=1, max_errors=PART.high))
        if again.judged_by != self.latest.judged_by:
            raise EvalkitError("The latest night's run folder has since been given another calibration.")
        if (lost := figures_of(night).trials - figures_of(again).trials) > 0:
            raise NothingLeftError(f"Its run folder can no longer give {count_of(lost, 'verdict')}.")
        past = self.past(*self._stored())
        if past.pinned and night.collected_at <= past.pinned[-1].collected_at:
            return again  # Its outcome was reached against an earlier baseline.
        report = assess(again, limited_summary(judged, self.config), past.pinned, past.nights, self.config)
        # With nothing left to test it against, a regression must not be cleared.
        untested = again.outcome == Outcome.TALKER_REGRESSION and all(t.never_passed for t in report.tests)
        return again if untested or report.outcome is Outcome.INFRASTRUCTURE else with_outcome(again, report)


def _recent(nights: Sequence[Night], pinned: Sequence[Night], tonight: Night) -> list[Night]:
    """Return the nights since the baseline that the gate may use, going by their first outcomes."""
    start = pinned[-1].collected_at if pinned else ""
    since = [n for n in independent(nights) if n.collected_at > start and n.id != tonight.id]
    usual = [place for place, night in enumerate(since) if not night.failed]
    return since[usual[-RECENT_NIGHTS] :] if len(usual) > RECENT_NIGHTS else since
