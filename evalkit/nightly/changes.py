"""What has changed since earlier nights: the settings, the build, the voice and the canary's audio."""

from collections.abc import Iterator, Sequence

from evalkit.nightly.history import BUILD, Night
from evalkit.nightly.results import Builds, Canary, Change, NewValue, Outcome
from evalkit.verdicts.flaws.usual import Drift, Profile, drift

UNSET = "unset"


def builds_around(baseline: Night | None, since: Sequence[Night], tonight: Night) -> Builds:
    """The builds of the last night at the usual rate, and of the first red one after it.

    A night that was higher without failing may already have had the fault, so it is neither.
    """
    usual, first_red = baseline, tonight
    for night in reversed(since):
        if night.red:
            first_red = night
        elif night.outcome not in (Outcome.HIGHER, Outcome.INFRASTRUCTURE):
            usual = night
            break
    return Builds(usual.build if usual else None, first_red.build)


def differences(night: Night, baseline: Night | None, previous: Night | None) -> Iterator[Change]:
    if not night.judged_by:
        return
    others = (baseline, previous)
    for setting in dict.fromkeys(key for each in (night, *others) if each for key in each.setup):
        ours = night.setup.get(setting, UNSET)
        first, second = (other.setup.get(setting, UNSET) if other else None for other in others)
        if {first, second} - {ours, None}:
            yield Change(setting, first, second, ours)


def new_values(before: Night | None, night: Night) -> tuple[NewValue, ...]:
    """All but the build, which is shown apart. A night that was never judged recorded only some settings."""
    if before is None:
        return ()
    settings = {**night.setup, **before.setup} if night.judged_by else night.setup
    pairs = (NewValue(key, before.setup.get(key, UNSET), night.setup.get(key, UNSET)) for key in settings)
    return tuple(pair for pair in pairs if pair.setting != BUILD and pair.before != pair.after)


def last_counted(nights: Sequence[Night]) -> Night | None:
    """The night that the next one's settings are compared with. With no valid one, the last judged."""
    judged = [night for night in nights if night.judged_by]
    return next(reversed([night for night in judged if not night.problems] or judged), None)


def drift_from(pinned: Sequence[Night], night: Night) -> Drift | None:
    """Against the last pinned night that records its voice and loudness."""
    if not (pinned and night.judged_by):
        return None
    before = next((other.profile for other in reversed(pinned) if other.profile), Profile())
    return drift(night.profile or Profile(), before)


def canaries(night: Night, pinned: Sequence[Night], past: Sequence[Night]) -> dict[str, Canary]:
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
