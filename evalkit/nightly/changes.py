"""Find what changed since earlier nights: the settings, the build, the voice and the canary's audio."""

from collections.abc import Iterator, Sequence

from evalkit.nightly.history import BUILD, Night
from evalkit.nightly.results import Builds, Canary, Change, NewValue, Outcome
from evalkit.verdicts.flaws.usual import Drift, Profile, drift

UNSET = "unset"


def builds_around(baseline: Night | None, since: Sequence[Night], tonight: Night) -> Builds:
    """Return the builds of the last night at the usual rate, and of the first red night after it.

    A night that was higher without failing may already have had the fault, so it is neither.
    """
    usual, first_red = baseline, tonight
    for night in reversed(since):
        if night.failed:
            first_red = night
        elif night.outcome not in (Outcome.HIGHER, Outcome.INFRASTRUCTURE):
            usual = night
            break
    return Builds(usual.build if usual else None, first_red.build)


def differences(night: Night, baseline: Night | None, previous: Night | None) -> Iterator[Change]:
    if not night.judged_by:
        return
    others = (baseline, previous)
    for setting in dict.fromkeys(key for compared in (night, *others) if compared for key in compared.setup):
        tonight = night.setup.get(setting, UNSET)
        in_baseline, in_previous = (other.setup.get(setting, UNSET) if other else None for other in others)
        if {in_baseline, in_previous} - {tonight, None}:
            yield Change(setting, in_baseline, in_previous, tonight)


def new_values(before: Night | None, night: Night) -> tuple[NewValue, ...]:
    """List the changed settings, except the build. An unjudged night records only some of its settings."""
    if before is None:
        return ()
    settings = {**night.setup, **before.setup} if night.judged_by else night.setup
    pairs = (NewValue(key, before.setup.get(key, UNSET), night.setup.get(key, UNSET)) for key in settings)
    return tuple(pair for pair in pairs if pair.setting != BUILD and pair.before != pair.after)


def last_counted(nights: Sequence[Night]) -> Night | None:
    """Return the last valid night, or else the last judged one, as the reference for changed settings."""
    judged = [night for night in nights if night.judged_by]
    return next(reversed([night for night in judged if not night.problems] or judged), None)


def drift_from(pinned: Sequence[Night], night: Night) -> Drift | None:
    """Compare a night's voice and loudness with the baseline's."""
    if not (pinned and night.judged_by):
        return None
    return drift(night.profile or Profile(), baseline_profile(pinned))


def baseline_profile(pinned: Sequence[Night]) -> Profile:
    """Return the voice and loudness of the last pinned night that records them."""
    return next((night.profile for night in reversed(pinned) if night.profile), Profile())


def canaries(night: Night, pinned: Sequence[Night], past: Sequence[Night]) -> dict[str, Canary]:
    return {"baseline": _canary(night, pinned), "previous": _canary(night, past)}


def _canary(night: Night, others: Sequence[Night]) -> Canary:
    """Compare the canary's audio with that of the last of `others` that sent the same requests."""
    if not night.canary:
        return Canary.MISSING
    stable = {key: clips[0] for key, clips in night.canary.items() if len(set(clips)) == 1}
    earlier = next((other.canary for other in reversed(others) if stable.keys() & other.canary.keys()), {})
    if any(clip not in earlier[key] for key, clip in stable.items() if key in earlier):
        return Canary.CHANGED
    if len(stable) < len(night.canary):
        return Canary.UNREPEATABLE
    return Canary.UNCHANGED if earlier else Canary.FIRST
