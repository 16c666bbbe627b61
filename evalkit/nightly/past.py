"""Show the trend of past nights, and pin a baseline."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from evalkit.errors import InputError
from evalkit.nightly.changes import last_counted, new_values
from evalkit.nightly.checks import over_limit
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import Baseline, History, Night, Tags
from evalkit.nightly.record import case_digests, collected_night, counts_of, independent
from evalkit.nightly.regression import find_shifts, total
from evalkit.nightly.reports.wording import LOST_PIN, configuration, unpinned_sentence
from evalkit.nightly.results import Builds, DecidedAgain, Figures, Trend, TrendNight, TrendShift
from evalkit.records import Rate
from evalkit.stats.difference import Count
from evalkit.stats.rates import wilson
from evalkit.stats.trials import RATES
from evalkit.store.run_folder import RunFolder
from evalkit.wording import some_of

TREND_NIGHTS = 60


def recorded_nights(history: History, tags: Tags) -> list[Night]:
    """Return a configuration's nights. If it has none, the error names the configurations that have."""
    if nights := history.nights(tags):
        return nights
    known = sorted({configuration(night.tags) for night in history.nights()})
    advice = (
        f"It has nights with: {'; '.join(known)}. Choose one with --tag."
        if known
        else "Run `evalkit nightly` first."
    )
    raise InputError(f"{history.path} has no night with {configuration(tags)}. {advice}")


def latest_valid(nights: Sequence[Night]) -> Night:
    """Return the night under whose judge the others are shown: the last valid one, or else the last."""
    return next((night for night in reversed(nights) if not night.problems), nights[-1])


def rows_under_judge(
    nights: Sequence[Night], judged_by: str | None, decisions: Sequence[Night]
) -> list[Night]:
    """Replace each valid night by its row under this judge, where `decisions` has one."""
    rows = (row for row in decisions if row.decided_from or not row.problems)
    ours = {row.id: row for row in rows if row.judged_by == judged_by}
    return [
        night if night.problems or night.judged_by == judged_by else ours.get(night.id, night)
        for night in nights
    ]


def figures_of(night: Night) -> Figures:
    (wrong, trials), (garbled, _), flawed = (
        total(counts_of([night], rate, night).values()) for rate in RATES
    )
    setup = night.setup
    return Figures(
        setup.get("panel"), setup.get("calibration"), trials, wrong, garbled, night.outcome, *flawed
    )


def trend_of(
    nights: Sequence[Night],
    pinned: Sequence[Night],
    rate: Rate | None,
    last: int,
    again: Sequence[DecidedAgain] = (),
) -> Trend:
    """Return the trend of a configuration's last nights, by default on the latest panel's default rate."""
    defaults = [night.default_rate for night in nights if night.default_rate]
    rate = rate or ("wrong" if defaults[-1:] == ["wrong"] else "garbled")
    shown = nights[-last:]
    counted = [night for night in independent(shown) if counts_of([night], rate, night)]
    counts = {night.id: total(counts_of([night], rate, night).values()) for night in counted}
    pinned_ids = {night.id for night in pinned}
    # Skip nights that were not judged again, so that their older judge is not listed as a changed setting.
    skipped = {one.night for one in again if not one.after}
    comparable = [night for night in nights if night.id not in skipped]
    changed = {
        night.id: new_values(last_counted(comparable[:place]), night)
        for place, night in list(enumerate(comparable))[-last:]
    }
    rows = tuple(
        TrendNight(
            night.id,
            night.outcome,
            wilson(*counts[night.id]) if night.id in counts else None,
            night.id in pinned_ids,
            tuple(one.setting for one in changed.get(night.id, ())),
            night.run,
            night.build,
            changed.get(night.id, ()),
            judged=bool(night.judged_by),
            red=night.failed,
        )
        for night in shown
    )
    listed = {night.id for night in shown if night.id in counts or night.decided_from}
    again = tuple(one for one in again if one.night in listed)
    return Trend(nights[-1].tags, rate, rows, _shifts(counted, counts), again)


def why_unpinned(history: History, tags: Tags) -> str | None:
    """Say why the configuration has no baseline, or return None. An older pin does not replace a lost one."""
    if history.lost_pin(tags):
        return LOST_PIN
    return None if history.baseline(tags) else unpinned_sentence(tags, history.baselines())


def pin_baseline(
    history: History, tags: Tags, names: Sequence[str], last: int | None, config: NightlyConfig | None = None
) -> Baseline:
    """Pin the nights that these ids or run folders name, or the last few valid ones, as one sample.

    A night over the limits of `config` is pinned only by its name.
    """
    recorded_nights(history, tags)
    with history.locked():
        nights = history.nights(tags)
        if last is None:
            ids = {_find(history, nights, name).id for name in names}
            chosen = [night for night in nights if night.id in ids]
        elif len(chosen := independent(nights)[-last:]) < last:
            raise InputError(
                f"{last} nights cannot be pinned, because the history has only {len(chosen)} that are "
                "valid. `evalkit history` lists them."
            )
        chosen = rows_under_judge(chosen, chosen[-1].judged_by, history.decisions(tags))
        _require_one_sample(chosen)
        if last and config and (over := over_limit(chosen, nights, config)):
            raise InputError(
                f"Night {some_of(over)} has a dead case or is over the limit, so nothing was pinned. "
                "If such a night is to be the baseline, name it with --pin."
            )
        return history.pin(chosen)


def baseline_again(history: History, baseline: Baseline) -> list[Night]:
    """Return the pinned nights that the latest night's judge has decided again, with its figures."""
    judged_by = latest_valid(history.nights(baseline.tags) or baseline.nights).judged_by
    nights = rows_under_judge(baseline.nights, judged_by, history.decisions(baseline.tags))
    return [night for night in nights if night not in baseline.nights and not night.problems]


def _find(history: History, nights: Sequence[Night], name: str) -> Night:
    wanted = collected_night(RunFolder.open(Path(name)), {}, history).id if RunFolder.exists(name) else name
    matches = [night for night in nights if night.id.startswith(wanted)]
    if len(matches) != 1:
        raise InputError(
            f"{name} matches {len(matches) or 'none'} of the nights with {configuration(nights[0].tags)}. "
            "Give an id from `evalkit history`, or a run folder that `evalkit nightly` has judged."
        )
    return matches[0]


def _require_one_sample(nights: Sequence[Night]) -> None:
    for night in nights:
        if night.problems:
            raise InputError(f"Night {night.id} cannot be a baseline. {night.problems[0]}")
        if _kind(night) != _kind(nights[0]):
            raise InputError(
                f"Nights {nights[0].id} and {night.id} differ in their panel, calibration or cases. "
                "Pin nights that agree."
            )
    if len(independent(nights)) < len(nights):
        raise InputError("Some of these nights share a seed, and so their samples. Pin only one of those.")


def _kind(night: Night) -> object:
    """Return a key that is equal for nights whose rates measure the same thing."""
    return night.judged_by, case_digests(night)


def _shifts(nights: Sequence[Night], counts: dict[str, Count]) -> tuple[TrendShift, ...]:
    """Find shifts in the rate, separately for each judge and set of cases, since those move it too."""
    kinds: dict[object, list[Night]] = defaultdict(list)
    for night in nights:
        kinds[_kind(night)].append(night)
    shifts = [
        TrendShift(
            alike[shift.index].id,
            wilson(*shift.before),
            wilson(*shift.after),
            shift.p_value,
            Builds(alike[shift.index - 1].build, alike[shift.index].build),
            new_values(alike[shift.index - 1], alike[shift.index]),
            tuple(night.id for night in alike[shift.span.start : shift.index]),
            tuple(night.id for night in alike[shift.index : shift.span.stop]),
        )
        for alike in kinds.values()
        for shift in find_shifts([counts[night.id] for night in alike])
    ]
    return tuple(sorted(shifts, key=lambda shift: shift.night))
