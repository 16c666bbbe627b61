"""From a run's readings to each clip's flaws, the kinds that went unchecked, and its measures."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from evalkit.audio.embeddings import unpack
from evalkit.listeners.roles import ROLES
from evalkit.readings import SignalReading, VoiceReading
from evalkit.records import Flaw, FlawKind, Verdict
from evalkit.verdicts.flaws import sound, voices
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Evidence, Outcome, RunEvidence, Unchecked
from evalkit.verdicts.flaws.measures import FLAWS_COLUMN, measures_of, stall
from evalkit.verdicts.flaws.usual import (
    DEFAULT_SETTING,
    FEWEST_CLIPS,
    Profile,
    usual_loudness,
    usual_voice,
    voice_setting,
)

IMPORTED_SHARE, NAMED_SHARE = 0.8, 0.5
"""Imported clips have a usual voice when over this share is in it: with no speaker named, and with one."""
NOT_WHOLE = Unchecked("it is relative to the whole run")
BAD_REFERENCE = Unchecked(
    "its reference clip is missing, unreadable or too short: give one with a sentence in it", fixable=True
)
Outcomes = dict[FlawKind, Outcome]


@dataclass(frozen=True)
class Findings:
    flaws: tuple[Flaw, ...]
    unchecked: Mapping[FlawKind, str]
    measures: dict[str, Any]
    """By exported column. `flaws` is absent where nothing could be checked."""
    lacking: str | None
    """The first reason in `unchecked` that the user can put right."""


def find_flaws(run: RunEvidence, *, relative: bool = True, profile: Profile | None = None) -> list[Findings]:
    """For each clip, in order. Without `relative`, no clip's findings depend on another clip.

    A given `profile` takes the place of the run's own.
    """
    if profile is None and relative:
        profile = run_profile(run)
    elif profile and profile.voice_revision != run.voice_revision:
        profile = replace(profile, voices={})
    return [_findings(clip, _outcomes(clip, run, profile)) for clip in run.clips]


def run_profile(run: RunEvidence) -> Profile:
    heard: dict[str, list[VoiceReading]] = defaultdict(list)
    lufs: dict[str, list[float]] = defaultdict(list)
    for clip in run.clips:
        if clip.signal and clip.verdict not in (Verdict.ERROR, Verdict.BROKEN):
            setting = voice_setting(clip.sample)
            if clip.voice:
                heard[setting].append(clip.voice)
            if clip.signal.loudness_lufs is not None:
                lufs[setting].append(clip.signal.loudness_lufs)
    usual = {}
    limits = voices.LIMITS.get(run.voice_revision or "")
    for setting, own in heard.items():
        if limits and len(own) >= FEWEST_CLIPS:
            found = usual_voice(own, limits)
            if not run.imported or found.share > (
                IMPORTED_SHARE if setting == DEFAULT_SETTING else NAMED_SHARE
            ):
                usual[setting] = found
    loudness = {setting: level for setting, own in lufs.items() if (level := usual_loudness(own))}
    overall = usual_loudness([value for own in lufs.values() for value in own])
    return Profile(usual, loudness, overall, run.voice_revision)


def _findings(clip: Evidence, outcomes: Outcomes) -> Findings:
    flaws = tuple(own for kind in FlawKind if isinstance(own := outcomes[kind], Flaw))
    unchecked = {kind: own.reason for kind in FlawKind if isinstance(own := outcomes[kind], Unchecked)}
    measures: dict[str, Any] = measures_of(clip)
    if len(unchecked) < len(FlawKind):
        measures[FLAWS_COLUMN] = [flaw.kind.value for flaw in flaws]
    fixable = (own.reason for own in outcomes.values() if isinstance(own, Unchecked) and own.fixable)
    return Findings(flaws, unchecked, measures, next(fixable, None))


def _outcomes(clip: Evidence, run: RunEvidence, profile: Profile | None) -> Outcomes:
    if clip.verdict is Verdict.ERROR or clip.sample.audio is None:
        return dict.fromkeys(FlawKind, Unchecked("no audio"))
    if (signal := clip.signal) is None:
        return dict.fromkeys(FlawKind, Unchecked("not measured: judge the run again", fixable=True))
    background, pace = sound.background(signal), sound.pace(signal, clip.verdict)
    change, other = _voice(clip, signal, run, profile)
    # Either of these misleads other checks, which would name flaws that are not there.
    if isinstance(background, Flaw) and not (isinstance(pace, Flaw) and sound.is_clearly_slowed(signal)):
        change = other = pace = Unchecked("the background hides it")
    elif isinstance(pace, Flaw):
        change = other = Unchecked("the pace distorts it")
        background = change if isinstance(background, Flaw) else background
    return {
        FlawKind.VOICE_CHANGE: change,
        FlawKind.OTHER_VOICE: other,
        FlawKind.PAUSE: sound.pause(signal, clip.sample.text or ""),
        FlawKind.PACE: pace,
        FlawKind.BACKGROUND: background,
        FlawKind.LEVEL: _level(clip, signal, profile),
        FlawKind.STALL: stall(clip.sample, signal.duration_s),
    }


def _voice(
    clip: Evidence, signal: SignalReading, run: RunEvidence, profile: Profile | None
) -> tuple[Outcome, Outcome]:
    """Whether the voice changes, and whether it is another."""
    voice, limits = clip.voice, voices.LIMITS.get(run.voice_revision or "")
    if voice is None or limits is None:
        return (_unheard(clip, signal, run),) * 2
    other: Outcome
    if clip.reference:
        wanted = unpack(clip.reference.embedding), clip.reference.speech_s, "that of the reference clip"
        other = voices.other_voice(voice, signal.duration_s, *wanted, limits)
    elif clip.sample.ref_audio or clip.sample.extra.get("ref_audio"):
        other = BAD_REFERENCE
    elif profile is None:
        other = NOT_WHOLE
    elif usual := profile.voices.get(voice_setting(clip.sample)):
        wanted = unpack(usual.embedding), inf, "the run's usual one"
        other = voices.other_voice(voice, signal.duration_s, *wanted, limits)
    else:
        other = Unchecked(f"no reference clip, and no usual voice of {FEWEST_CLIPS} clips or more")
    return voices.voice_change(voice, limits), other


def _unheard(clip: Evidence, signal: SignalReading, run: RunEvidence) -> Unchecked:
    if clip.voice:
        fix = "judge with the default one, or with --voice-model none"
        return Unchecked(f"evalkit has no thresholds for the speaker model {run.voice_model}: {fix}", True)
    if signal.speech_s < ROLES["voice"].shortest_s:
        return TOO_SHORT
    if clip.verdict is Verdict.BROKEN:
        return Unchecked("the clip is broken")
    if run.voice_error:
        return Unchecked(f"{run.voice_error} Fix that and judge again, or give --voice-model none", True)
    return Unchecked("the voice listener was off")


def _level(clip: Evidence, signal: SignalReading, profile: Profile | None) -> Outcome:
    if signal.loudness_lufs is None:
        return TOO_SHORT
    if profile is None:
        return NOT_WHOLE
    if (usual := profile.loudness.get(voice_setting(clip.sample), profile.run_loudness)) is None:
        return Unchecked(f"the run has fewer than {FEWEST_CLIPS} clips with a loudness")
    if abs(above := signal.loudness_lufs - usual.lufs) <= usual.limit_lu:
        return None
    way = "louder" if above > 0 else "quieter"
    reason = f"{abs(above):.0f} LU {way} than the run's usual {usual.lufs:.0f} LUFS"
    return Flaw(FlawKind.LEVEL, 0.0, round(signal.duration_s, 2), reason)
