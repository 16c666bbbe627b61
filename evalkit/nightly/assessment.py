"""A night compared with its baseline and history: what differs, the tests, and which kind of night it was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evalkit.errors import EvalkitError
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import Night
from evalkit.nightly.record import Counted, counts_of, independent, stuck_seeds
from evalkit.nightly.regression import RECENT_NIGHTS, Earlier, RiseTest, pooled_test, rise_tests, total
from evalkit.nightly.reports.wording import TITLES, fraction, rise_phrase
from evalkit.nightly.results import Canary, Change, DecidedAgain, NightReport, Outcome
from evalkit.records import Rate
from evalkit.stats.difference import Count
from evalkit.stats.summary import Summary
from evalkit.wording import count_of, percent, some_of

GATE_FAILED_STATUS = 1
UNSET = "unset"


@dataclass(frozen=True)
class _Evidence:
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
        test = pooled_test("baseline", self.tonight(what), self.baseline(what), self.config.alpha)
        return test if test and test.failed else None

    @property
    def thinker_gate_passed(self) -> bool | None:
        (faults, trials), limit = self.total("thinker_faults"), self.config.max_thinker_faults
        return None if limit is None else faults / trials <= limit


def assess(
    night: Night,
    summary: Summary | None,
    pinned: Sequence[Night],
    past: Sequence[Night],
    config: NightlyConfig,
    again: Sequence[DecidedAgain] = (),
) -> NightReport:
    """`past` is this configuration's history, oldest first. Only nights before this one are used."""
    past = [other for other in past if other.id != night.id and other.collected_at <= night.collected_at]
    previous = next((other for other in reversed(past) if other.judged_by), None)
    report = NightReport(
        outcome=Outcome.INFRASTRUCTURE,
        headline="",
        exit_status=EvalkitError.exit_status,
        night=night.id,
        tags=night.tags,
        seed=night.seed,
        rate=config.rate or (summary.default_rate if summary else None),
        baseline=tuple(other.id for other in pinned),
        differences=tuple(_differences(night, pinned[-1] if pinned else None, previous)),
        canary=_canaries(night, pinned, past) if night.canary or config.canary_seed is not None else {},
        summary=summary,
    )
    if night.problems or summary is None:
        return _infrastructure(report, night.problems)
    undecided = [one for one in again if one.after is None]
    evidence = _Evidence(night, pinned, config.rate or summary.default_rate, config, undecided)
    if problem := _baseline_problem(evidence):
        return _infrastructure(report, [problem])
    return _gated(report, summary, evidence, past)


def _gated(report: NightReport, summary: Summary, evidence: _Evidence, past: Sequence[Night]) -> NightReport:
    night, pinned, rate = evidence.night, evidence.pinned, evidence.rate
    start = pinned[-1].collected_at if pinned else ""
    since = [other for other in independent([*past, night])[:-1] if other.collected_at > start]
    earlier = [
        Earlier(counts_of([other], rate, night), other.outcome == Outcome.TALKER_REGRESSION)
        for other in since
        if other.judged_by == night.judged_by
    ]
    tests = rise_tests(evidence.tonight(rate), evidence.baseline(rate), earlier, evidence.config.alpha)
    failed = [test for test in tests if test.failed]
    if summary.identical_cases and not failed:
        return _infrastructure(report, [stuck_seeds(summary.identical_cases)])
    outcome, detail = _classify(evidence, failed)
    sentences = [f"{TITLES[outcome]}: {detail}."]
    if dead := _dead_cases(evidence):
        sentences.append(f"Every clip is {rate} in {some_of(dead)}.")
    if not pinned and outcome is not Outcome.NO_BASELINE:
        sentences.append("No baseline is pinned.")
    return replace(
        report,
        outcome=outcome,
        headline=" ".join(sentences),
        exit_status=GATE_FAILED_STATUS if failed or evidence.thinker_gate_passed is False else 0,
        tests=tuple(tests),
        thinker_gate_passed=evidence.thinker_gate_passed,
        notes=(*_baseline_notes(evidence), *_recent_notes(night, since[-RECENT_NIGHTS:])),
    )


def _classify(evidence: _Evidence, failed: Sequence[RiseTest]) -> tuple[Outcome, str]:
    """The first kind that applies, and the figures that show it."""
    if failed:
        return Outcome.TALKER_REGRESSION, rise_phrase(failed[0], evidence.rate)
    talker = f"{fraction(*evidence.total(evidence.rate))} {evidence.rate}"
    if evidence.pinned:
        talker += f", against {fraction(*total(evidence.baseline(evidence.rate).values()))} in the baseline"
    garbled, alarms = evidence.total("garbled")[0], evidence.total("false_alarms")[0]
    if thinker := _thinker_fault(evidence):
        return Outcome.THINKER_FAULT, f"{thinker}. The talker has {talker}"
    if evidence.rise("false_alarms") or (alarms and not garbled):
        return (
            Outcome.JUDGE_NOISE,
            f"the CI judge failed {count_of(alarms, 'good clip')}. The talker has {talker}",
        )
    if not garbled:
        return Outcome.CLEAN, talker
    if evidence.pinned:
        return Outcome.KNOWN_WEAKNESS, talker
    return Outcome.NO_BASELINE, f"{talker}. Pin a night with `evalkit baseline`"


def _dead_cases(evidence: _Evidence) -> list[str]:
    """Named even when too few nights are known for a test to fail them. The least expected come first."""
    usual, tonight = evidence.baseline(evidence.rate), evidence.tonight(evidence.rate)
    dead = [case for case, (failures, trials) in tonight.items() if failures == trials]
    dead.sort(key=lambda case: usual.get(case, (0, 0))[0])
    return [
        f"{case} (baseline {usual[case][0]}/{usual[case][1]})" if case in usual else case for case in dead
    ]


def _thinker_fault(evidence: _Evidence) -> str | None:
    """Faults that the baseline had too lead the report only when nothing else was wrong."""
    usual, limit = evidence.baseline("thinker_faults"), evidence.config.max_thinker_faults
    cases = [case for case, (faults, _) in evidence.tonight("thinker_faults").items() if faults]
    new = [case for case in cases if not usual.get(case, (0, 0))[0]]
    over = evidence.thinker_gate_passed is False
    if not (new or over or evidence.rise("thinker_faults") or (cases and not evidence.total("garbled")[0])):
        return None
    found = f"{fraction(*evidence.total('thinker_faults'))} texts are not an accepted answer"
    return (
        f"{found} ({some_of(list(dict.fromkeys([*new, *cases])))})"
        + over * f", over the limit of {percent(limit)}"
    )


def _infrastructure(report: NightReport, problems: Sequence[str]) -> NightReport:
    first = " ".join(problems[0].split())
    unpinned = "" if report.baseline else " No baseline is pinned."
    headline = f"{TITLES[Outcome.INFRASTRUCTURE]}: {first.rstrip('.')}.{unpinned}"
    return replace(report, headline=headline, problems=tuple(problems))


def _baseline_problem(evidence: _Evidence) -> str | None:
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


def _baseline_notes(evidence: _Evidence) -> Iterator[str]:
    night, pinned = evidence.night, evidence.pinned
    if not pinned:
        return
    if len(evidence.usable) < len(pinned):
        why = "".join([f" Night {one.night}: {one.reason}" for one in evidence.undecided if one.baseline][:1])
        yield (
            f"The baseline is {len(evidence.usable)} of its {len(pinned)} nights, since the rest could not "
            f"be decided by tonight's judge.{why}"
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
    other_rate: Rate = "wrong" if evidence.rate == "garbled" else "garbled"
    if rise := evidence.rise(other_rate):
        yield f"The {other_rate} rate, which does not gate, rose: {rise_phrase(rise, other_rate)}."


def _recent_notes(night: Night, recent: Sequence[Night]) -> Iterator[str]:
    alike = [other for other in recent if other.judged_by == night.judged_by]
    if apart := len(recent) - len(alike):
        yield (
            "Not compared, since another panel or calibration was used and they could not be decided again: "
            f"{count_of(apart, 'recent night')}."
        )
    if partly := sum(len(counts_of([other], "wrong", night)) < len(night.cases) for other in alike):
        yield f"Compared on shared cases only: {count_of(partly, 'recent night')} with other cases."


def _differences(night: Night, baseline: Night | None, previous: Night | None) -> Iterator[Change]:
    if not night.judged_by:
        return
    others = (baseline, previous)
    for setting in dict.fromkeys(key for each in (night, *others) if each for key in each.setup):
        ours = night.setup.get(setting, UNSET)
        first, second = (other.setup.get(setting, UNSET) if other else None for other in others)
        if {first, second} - {ours, None}:
            yield Change(setting, first, second, ours)


def _canaries(night: Night, pinned: Sequence[Night], past: Sequence[Night]) -> dict[str, Canary]:
    return {"baseline": _canary(night, pinned), "previous": _canary(night, past)}


def _canary(night: Night, others: Sequence[Night]) -> Canary:
    """Against the last of `others` that sent the same requests."""
    if not night.canary:
        return Canary.MISSING
    steady = {key: clips[0] for key, clips in night.canary.items() if len(set(clips)) == 1}
    for other in reversed(others):
        if changed := [clip not in other.canary[key] for key, clip in steady.items() if key in other.canary]:
            if any(changed):
                return Canary.CHANGED
            return Canary.UNCHANGED if len(steady) == len(night.canary) else Canary.UNREPEATABLE
    return Canary.FIRST if len(steady) == len(night.canary) else Canary.UNREPEATABLE
