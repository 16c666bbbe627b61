"""Count a night's failures and those of its reference nights, and say what prevents a comparison."""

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
    """The nights that could not be judged again by this night's judge."""
    past: Sequence[Night]
    """The valid nights before this one, oldest first."""
    pin_lost: bool

    @property
    def since_baseline(self) -> list[Night]:
        start = self.pinned[-1].collected_at if self.pinned else ""
        return [other for other in self.past if other.collected_at > start]

    @property
    def usable(self) -> list[Night]:
        """List the pinned nights that are valid and have this night's judge."""
        return [pin for pin in self.pinned if pin.judged_by == self.night.judged_by and not pin.problems]

    def tonight(self, counted: Counted) -> dict[str, Count]:
        return counts_of([self.night], counted, self.night)

    def baseline(self, counted: Counted) -> dict[str, Count]:
        return counts_of(self.usable, counted, self.night)

    def earlier(self, counted: Counted) -> list[Earlier]:
        """Return the counts of the earlier nights that this night's judge decided."""
        pinned = {pin.id for pin in self.usable}
        references = pinned | {other.id for other in self.since_baseline if not other.failed}
        return [
            Earlier(
                counts_of([other], counted, self.night),
                other.id not in references,
                other.id in pinned,
                other.id,
            )
            for other in self.past
            if other.judged_by == self.night.judged_by
        ]

    def total(self, counted: Counted) -> Count:
        return total(self.tonight(counted).values())

    def rise(self, counted: Counted) -> RiseTest | None:
        """Return the test against the baseline if it shows a rise. This is for figures that do not gate."""
        if counted == "false_alarms" and any(pin.ci_rule != self.night.ci_rule for pin in self.usable):
            return None  # False alarms under different CI rules are not comparable.
        test = pooled_test("baseline", self.tonight(counted), self.baseline(counted), self.config.alpha)
        return test if test and test.failed else None


def baseline_problems(evidence: Evidence) -> list[str]:
    """Say why the baseline cannot be used, so that its tests are never skipped unnoticed."""
    if evidence.pin_lost:
        return [LOST_PIN]
    if not evidence.pinned:
        return []
    if not evidence.usable:
        fixable = [pin for pin in evidence.undecided if pin.baseline and not pin.nothing_left]
        why = _why_undecided(fixable or evidence.undecided)
        advice = (
            "Fix that, and judge this night again."
            if fixable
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


def _why_undecided(nights: Sequence[DecidedAgain]) -> str:
    return next((f" Night {pin.night}: {pin.reason}" for pin in nights if pin.baseline), "")


def baseline_notes(evidence: Evidence) -> Iterator[str]:
    night, pinned = evidence.night, evidence.pinned
    if not evidence.usable:
        return
    if len(evidence.usable) < len(pinned):
        yield (
            f"Only {len(evidence.usable)} of the baseline's {len(pinned)} nights can be used, since the rest "
            f"could not be decided by tonight's judge.{_why_undecided(evidence.undecided)}"
        )
    if rules := sorted({pin.ci_rule for pin in evidence.usable} - {night.ci_rule}):
        yield (
            f"The CI judge's rule is {night.ci_rule}, and was {some_of(rules)} in the baseline, so its false "
            "alarms are not compared. The rule changes no verdict."
        )
    shared = evidence.baseline("wrong")
    if new := [case for case in night.cases if case not in shared]:
        yield (
            "These cases are new or changed since the baseline, so they are not compared with it: "
            f"{some_of(new)}."
        )
    if gone := [case for case in pinned[0].cases if case not in night.cases]:
        yield f"These cases are in the baseline, but were not run tonight: {some_of(gone)}."
    if any(other.id == night.id for other in pinned):
        yield "This night is itself in the baseline."
    elif night.seed is not None and any(other.seed == night.seed for other in pinned):
        yield "This night has the baseline's seed, so it is not an independent sample."
    for other_rate in RATES:
        if other_rate != evidence.rate and (rise := evidence.rise(other_rate)):
            yield f"The {other_rate} rate, which does not gate, rose: {rise_phrase(rise, other_rate)}."


def recent_notes(evidence: Evidence) -> Iterator[str]:
    night, recent = evidence.night, evidence.since_baseline[-RECENT_NIGHTS:]
    same_judge = [other for other in recent if other.judged_by == night.judged_by]
    if skipped := len(recent) - len(same_judge):
        yield (
            f"The comparison leaves out {count_of(skipped, 'recent night')} that another panel or "
            "calibration judged, and that could not be decided again."
        )
    if partial := sum(len(counts_of([other], "wrong", night)) < len(night.cases) for other in same_judge):
        yield f"{count_of(partial, 'recent night')} had other cases, so only the shared cases are compared."
