"""The limits on a night's own rates, which need no baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evalkit.gates import Status
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import Night
from evalkit.nightly.record import counts_of
from evalkit.nightly.regression import LONGEST_STREAK, Counts, total
from evalkit.records import JudgedRun, Rate
from evalkit.stats.gates.limits import LimitGate
from evalkit.stats.summary import Summary
from evalkit.stats.trials import DEAD_MIN_TRIALS
from evalkit.wording import some_of
from evalkit.workflows.summary import summarise

DEFAULT_LIMIT = 0.5


def limits_of(config: NightlyConfig, default_rate: str | None) -> Mapping[Rate, float]:
    """The config's limits. With none on verdicts, most clips must pass, whether or not flaws gate too."""
    usual: Rate = "wrong" if default_rate == "wrong" else "garbled"
    rate = config.rate if config.rate and config.rate != "flawed" else usual
    given: dict[Rate, float | None] = {"wrong": config.max_wrong, "garbled": config.max_garbled}
    limits = {on: limit for on, limit in given.items() if limit is not None} or {rate: DEFAULT_LIMIT}
    if config.gates_on_flaws:
        limits["flawed"] = DEFAULT_LIMIT if config.max_flawed is None else config.max_flawed
    return limits


def limited_summary(judged: JudgedRun, config: NightlyConfig) -> Summary:
    limits = limits_of(config, judged.panel.default_rate)
    return summarise(judged, **{f"max_{on}": one for on, one in limits.items()}, max_errors=config.max_errors)


def with_streaks(check: LimitGate, night: Night, earlier: Sequence[Night]) -> LimitGate:
    """Also fail a case that has too few samples to be dead in one night, and is dead over several."""
    nights = [counts_of([own], check.on, night) for own in (*earlier, night)[-LONGEST_STREAK:]]
    if not (dead := dead_over_nights(nights)):
        return check
    reason = f"every trial failed in {some_of(dead)} on {LONGEST_STREAK} nights in a row"
    return replace(check, status=Status.FAILED, reasons=(*check.reasons, reason))


def dead_over_nights(nights: Sequence[Counts]) -> list[str]:
    """`nights` ends with tonight."""
    streak = nights[-LONGEST_STREAK:]
    return [
        case
        for case, (_, trials) in nights[-1].items()
        if trials < DEAD_MIN_TRIALS
        and sum(case in own and own[case][0] == own[case][1] for own in streak) == LONGEST_STREAK
    ]


def exceeds(counts: Counts, limit: float) -> bool:
    """`check_limit` for a night of which only the counts are at hand."""
    failures, trials = total(counts.values())
    dead = any(failed == tried >= DEAD_MIN_TRIALS for failed, tried in counts.values())
    return dead or (trials > 0 and failures / trials > limit)


def over_limit(nights: Sequence[Night], config: NightlyConfig) -> list[str]:
    """The ids of those valid nights that the config's limits fail, whatever they were called in their day."""
    return [
        night.id
        for night in nights
        if not night.problems
        and any(
            exceeds(counts_of([night], on, night), limit)
            for on, limit in limits_of(config, night.default_rate).items()
        )
    ]
