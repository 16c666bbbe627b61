"""A night beside its references: their counts, and what keeps them from being compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import Night
from evalkit.nightly.limits import over_limit
from evalkit.nightly.record import Counted, counts_of
from evalkit.nightly.regression import RiseTest, pooled_test, total
from evalkit.nightly.reports.wording import over_limit_sentence, rise_phrase
from evalkit.nightly.results import DecidedAgain
from evalkit.records import Rate
from evalkit.stats.difference import Count
from evalkit.stats.gates.limits import LimitGate
from evalkit.stats.trials import RATES
from evalkit.wording import count_of, some_of


@dataclass(frozen=True)
class Evidence:
    """A valid night, and the nights that it may be compared with."""

    night: Night
    pinned: Sequence[Night]
    rate: Rate
    config: NightlyConfig
    undecided: Sequence[DecidedAgain]
    """The nights that could not be given this night's judge."""

    @property
    def usable(self) -> list[Night]:
        """The pinned nights that have valid figures by this night's judge."""
        return [own for own in self.pinned if own.judged_by == self.night.judged_by and not own.problems]

    def tonight(self, what: Counted) -> dict[str, Count]:
        return counts_of([self.night], what, self.night)

    def baseline(self, what: Counted) -> dict[str, Count]:
        return counts_of(self.usable, what, self.night)

    def total(self, what: Counted) -> Count:
        return total(self.tonight(what).values())

    def rise(self, what: Counted) -> RiseTest | None:
        """A rise over the baseline in something that does not gate."""
        if what == "false_alarms" and any(own.ci_rule != self.night.ci_rule for own in self.usable):
            return None  # Another rule fails other clips.
        test = pooled_test("baseline", self.tonight(what), self.baseline(what), self.config.alpha)
        return test if test and test.failed else None

    @property
    def thinker_gate_passed(self) -> bool | None:
        (faults, trials), limit = self.total("thinker_faults"), self.config.max_thinker_faults
        return None if limit is None else faults / trials <= limit


def baseline_problem(evidence: Evidence) -> str | None:
    """A baseline that cannot be used must not turn the gate off unnoticed."""
    if not evidence.pinned:
        return None
    if not evidence.usable:
        lost = [one for one in evidence.undecided if one.baseline]
        passing = [one for one in lost if not one.nothing_left]
        why = "".join(f" Night {one.night}: {one.reason}" for one in (passing or lost)[:1])
        advice = (
            "Fix that, and judge this night again."
            if passing
            else "Pin a night judged like this one with `evalkit baseline`."
        )
        return (
            "The baseline was judged by another panel or calibration and could not be decided again, so "
            f"nothing was compared.{why} {advice}"
        )
    shared = sum(evidence.night.cases[case].trials for case in evidence.baseline("wrong"))
    if shared < evidence.config.fewest_trials:
        return (
            f"Only {shared} samples belong to cases in the baseline, and "
            f"{evidence.config.fewest_trials} are needed. Pin a night of this suite with `evalkit baseline`, "
            "or give it a tag of its own."
        )
    return None


def flaws_problem(evidence: Evidence, gates: Sequence[LimitGate]) -> str | None:
    """Why a job that gates on flaws cannot pass this night."""
    if not evidence.config.gates_on_flaws:
        return None
    if undecided := next((check for check in gates if not check.decided), None):
        return f"The flawed rate cannot be gated: {'; '.join(undecided.reasons)}."
    if not evidence.tonight("flawed"):
        return "No clip had every check for flaws."
    if evidence.pinned and not evidence.baseline("flawed"):
        return (
            "The baseline was not checked for flaws, so neither they nor its voice were compared. Judge it "
            "again with `evalkit nightly` and its run folder, and pin it again with `evalkit baseline`."
        )
    return None


def baseline_notes(evidence: Evidence) -> Iterator[str]:
    night, pinned = evidence.night, evidence.pinned
    if not pinned:
        return
    if len(evidence.usable) < len(pinned):
        why = "".join([f" Night {one.night}: {one.reason}" for one in evidence.undecided if one.baseline][:1])
        yield (
            f"The baseline is {len(evidence.usable)} of its {len(pinned)} nights, since the rest could not "
            f"be decided by tonight's judge.{why}"
        )
    if over := over_limit(evidence.usable, evidence.config):
        yield over_limit_sentence(over)
    if rules := sorted({own.ci_rule for own in evidence.usable} - {night.ci_rule}):
        yield (
            f"The CI judge's rule is {night.ci_rule}, and was {some_of(rules)} in the baseline, so its false "
            "alarms are not compared. The rule changes no verdict."
        )
    shared = evidence.baseline("wrong")
    if new := [case for case in night.cases if case not in shared]:
        yield f"New or changed since the baseline, and not compared with it: {some_of(new)}."
    if gone := [case for case in pinned[0].cases if case not in night.cases]:
        yield f"In the baseline, and not run tonight: {some_of(gone)}."
    if any(other.id == night.id for other in pinned):
        yield "This night is itself in the baseline."
    elif night.seed is not None and any(other.seed == night.seed for other in pinned):
        yield "This night has the baseline's seed, so it is not an independent sample."
    for other_rate in RATES:
        if other_rate != evidence.rate and (rise := evidence.rise(other_rate)):
            yield f"The {other_rate} rate, which does not gate, rose: {rise_phrase(rise, other_rate)}."


def recent_notes(night: Night, recent: Sequence[Night]) -> Iterator[str]:
    alike = [other for other in recent if other.judged_by == night.judged_by]
    if apart := len(recent) - len(alike):
        yield (
            "Not compared, since another panel or calibration was used and they could not be decided again: "
            f"{count_of(apart, 'recent night')}."
        )
    if partly := sum(len(counts_of([other], "wrong", night)) < len(night.cases) for other in alike):
        yield f"Compared on shared cases only: {count_of(partly, 'recent night')} with other cases."
