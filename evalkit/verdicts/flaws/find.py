"""The table of flaws, and the functions that measure a clip and run the checks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from evalkit.audio.activity import find_activity
from evalkit.audio.wav import Audio
from evalkit.readings import SignalReading
from evalkit.records import Flaw, FlawKind, Verdict
from evalkit.verdicts.flaws import (
    background,
    choppy,
    level,
    other_voice,
    overlap,
    pace,
    pause,
    stall,
    voice_change,
)
from evalkit.verdicts.flaws.evidence import NOT_MEASURED, Clip, Evidence, Outcome, RunEvidence, Unchecked
from evalkit.verdicts.flaws.measures import FLAWS_COLUMN, measures_of
from evalkit.verdicts.flaws.usual import Profile, run_profile

CHECKS = (
    choppy.CHECK,
    background.CHECK,
    overlap.CHECK,
    pace.CHECK,
    voice_change.CHECK,
    other_voice.CHECK,
    pause.CHECK,
    level.CHECK,
    stall.CHECK,
)
"""They run in this order, so a flaw must come before those that it hides."""


@dataclass(frozen=True)
class Findings:
    """What the checks found in one clip."""

    flaws: tuple[Flaw, ...]
    unchecked: Mapping[FlawKind, str]
    measures: dict[str, Any]
    """The values of the exported columns. `flaws` is absent if nothing could be checked."""
    lacking: str | None
    """The first reason in `unchecked` that the user can fix."""


def measure_signal(audio: Audio, syllables: tuple[int, int]) -> SignalReading:
    """Take every flaw's measures of a clip. `syllables` is the fewest and the most that its text can have."""
    if (activity := find_activity(audio, syllables[0])) is None:
        return SignalReading(audio.duration_s)
    measured: dict[str, Any] = {}
    for check in CHECKS:
        if check.measure:
            measured |= check.measure(activity)
    return SignalReading(audio.duration_s, activity.speech_s, syllables, **measured)


def find_flaws(run: RunEvidence, *, relative: bool = True, profile: Profile | None = None) -> list[Findings]:
    """Check each clip of a run, and return their findings in order.

    Voice and loudness are compared with `profile`, or else with the run's own. With no `profile` and
    `relative=False`, those comparisons are left out, so that no clip's findings depend on another clip.
    """
    if profile is None and relative:
        profile = run_profile(run)
    elif profile and profile.voice_revision != run.voice_revision:
        profile = replace(profile, voices={})
    return [_findings(clip, _run_checks(clip, run, profile)) for clip in run.clips]


def _run_checks(evidence: Evidence, run: RunEvidence, profile: Profile | None) -> dict[FlawKind, Outcome]:
    if evidence.verdict is Verdict.ERROR or evidence.sample.audio is None:
        return dict.fromkeys(FlawKind, Unchecked("no audio"))
    if evidence.signal is None:
        return dict.fromkeys(FlawKind, NOT_MEASURED)
    clip = Clip(**vars(evidence), run=run, profile=profile)
    outcomes: dict[FlawKind, Outcome] = {}
    for check in CHECKS:
        hiding = [c for c in CHECKS if c.kind in check.hidden_by and isinstance(outcomes[c.kind], Flaw)]
        outcomes[check.kind] = Unchecked(hiding[0].hiding_reason) if hiding else clip.outcome_of(check)
    return {kind: outcomes[kind] for kind in FlawKind}


def _findings(clip: Evidence, outcomes: Mapping[FlawKind, Outcome]) -> Findings:
    flaws = tuple(outcome for outcome in outcomes.values() if isinstance(outcome, Flaw))
    unchecked = {kind: outcome for kind, outcome in outcomes.items() if isinstance(outcome, Unchecked)}
    measures: dict[str, Any] = measures_of(clip)
    if len(unchecked) < len(FlawKind):
        measures[FLAWS_COLUMN] = [flaw.kind.value for flaw in flaws]
    reasons = {kind: outcome.reason for kind, outcome in unchecked.items()}
    lacking = next((outcome.reason for outcome in unchecked.values() if outcome.fixable), None)
    return Findings(flaws, reasons, measures, lacking)
