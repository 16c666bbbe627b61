"""A night beside its references: their counts, and what keeps them from being compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import Night
from evalkit.nightly.record import Counted, counts_of
from evalkit.nightly.regression import RECENT_NIGHTS, Earlier, RiseTest, pooled_test, total
from evalkit.nightly.reports.wording import LOST_PIN, rise_phrase
from evalkit.nightly.results import DecidedAgain
from evalkit.records import Rate
from evalkit.stats.difference import Count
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
    past: Sequence[Night]
    """The valid nights before this one, oldest first."""
    pin_lost: bool

    @property
    def since_baseline(self) -> list[Night]:
        start = self.pinned[-1].collected_at if self.pinned else ""
        return [other for other in self.past if other.collected_at > start]

    @property
    def usable(self) -> list[Night]:
        """The pinned nights that have valid figures by this night's judge."""
        return [own for own in self.pinned if own.judged_by == self.night.judged_by and not own.problems]

    def tonight(self, what: Counted) -> dict[str, Count]:
        return counts_of([self.night], what, self.night)

    def baseline(self, what: Counted) -> dict[str, Count]:
        return counts_of(self.usable, what, self.night)

    def earlier(self, what: Counted) -> list[Earlier]:
        """Return the counts of the earlier nights that this night's judge decided."""
        pinned = {own.id for own in self.usable}
        references = pinned | {other.id for other in self.since_baseline if not other.red}
        return [
            Earlier(counts_of([other], what, self.night), other.id not in references, other.id in pinned)
            for other in self.past
            if other.judged_by == self.night.judged_by
        ]

    def total(self, what: Counted) -> Count:
        return total(self.tonight(what).values())

    def rise(self, what: Counted) -> RiseTest | None:
        """A rise over the baseline in something that does not gate."""
        if what == "false_alarms" and any(own.ci_rule != self.night.ci_rule for own in self.usable):
            return None  # Another rule fails other clips.
        test = pooled_test("baseline", self.tonight(what), self.baseline(what), self.config.alpha)
        return test if test and test.failed else None


def baseline_problems(evidence: Evidence) -> list[str]:
    """Say why the baseline cannot be used, since that must not turn its tests off unnoticed."""
    if evidence.pin_lost:
        return [LOST_PIN]
    if not evidence.pinned:
        return []
    if not evidence.usable:
        lost = [one for one in evidence.undecided if one.baseline]
        passing = [one for one in lost if not one.nothing_left]
        why = "".join(f" Night {one.night}: {one.reason}" for one in (passing or lost)[:1])
        advice = (
            "Fix that, and judge this night again."
            if passing
            else "Pin a night judged like this one with `evalkit baseline`."
        )
        return [
            "The baseline was judged by another panel or calibration and could not be decided again, so "
            f"nothing was compared.{why} {advice}"
        ]
    shared = sum(evidence.night.cases[case].trials for case in evidence.baseline("wrong"))
    if shared < evidence.config.fewest_trials:
        return [
            f"Only {shared} samples belong to cases in the baseline, and "
            f"{evidence.config.fewest_trials} are needed. Pin a night of this suite with `evalkit baseline`, "
            "or give it a tag of its own."
        ]
    if evidence.config.gates_on_flaws and evidence.tonight("flawed") and not evidence.baseline("flawed"):
        return [
            "The baseline was not checked for flaws, so neither they nor its voice were compared. Judge it "
            "again with `evalkit nightly` and its run folder, and pin it again with `evalkit baseline`."
        ]
    return []


def baseline_notes(evidence: Evidence) -> Iterator[str]:
    night, pinned = evidence.night, evidence.pinned
    if not evidence.usable:
        return
    if len(evidence.usable) < len(pinned):
        why = "".join([f" Night {one.night}: {one.reason}" for one in evidence.undecided if one.baseline][:1])
        yield (
            f"The baseline is {len(evidence.usable)} of its {len(pinned)} nights, since the rest could not "
            f"be decided by tonight's judge.{why}"
        )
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


def recent_notes(evidence: Evidence) -> Iterator[str]:
    night, recent = evidence.night, evidence.since_baseline[-RECENT_NIGHTS:]
    alike = [other for other in recent if other.judged_by == night.judged_by]
    if apart := len(recent) - len(alike):
        yield (
            "Not compared, since another panel or calibration was used and they could not be decided again: "
            f"{count_of(apart, 'recent night')}."
        )
    if partly := sum(len(counts_of([other], "wrong", night)) < len(night.cases) for other in alike):
        yield f"Compared on shared cases only: {count_of(partly, 'recent night')} with other cases."
