"""A run's usual voice and loudness for each voice setting, and how they drift from a baseline's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil

import numpy as np

from evalkit.audio.embeddings import pack, unit, unpack
from evalkit.readings import VoiceReading
from evalkit.records import FlawKind, Sample, Verdict
from evalkit.store.cache import digest
from evalkit.verdicts.flaws.evidence import RunEvidence
from evalkit.verdicts.flaws.speaker_model import THRESHOLDS, Thresholds

FEWEST_CLIPS = 10
"""A usual voice or loudness needs this many clips."""
CANDIDATES = 200
"""How many clips are tried as the centre of the usual voice."""
UNNAMED_SPEAKER_SHARE, NAMED_SPEAKER_SHARE = 0.8, 0.5
"""Imported clips have a usual voice only when more than this share of them is in it."""
OUTLIER_LU = 9.0
"""Clips this far from the others do not count toward the usual loudness."""
HALF_IN_DEVIATIONS = 1.349
"""The middle half of a normal distribution is this many standard deviations wide."""
DRIFT_LU, DRIFT_STANDARD_ERRORS = 3.0, 5.0
"""The loudness has drifted when it differs from the baseline's by more than both of these."""
DEFAULT_SETTING = ""
REQUEST_KEYS = ("voice", "speaker", "instructions")
SPEAKER_COLUMNS = ("voice", "speaker", "speaker_id", "spk", "client_id")
LONGEST_NAME = 60


@dataclass(frozen=True)
class UsualVoice:
    embedding: str
    share: float
    """The share of the setting's clips that are in this voice."""


@dataclass(frozen=True)
class UsualLoudness:
    lufs: float
    deviation_lu: float
    clips: int


@dataclass(frozen=True)
class Profile:
    """How a run usually sounds. It is stored: add a field with a default, and never rename or remove one."""

    voices: Mapping[str, UsualVoice] = field(default_factory=dict)
    """The usual voice for each voice setting. `loudness` has the same keys."""
    loudness: Mapping[str, UsualLoudness] = field(default_factory=dict)
    run_loudness: UsualLoudness | None = None
    voice_revision: str | None = None


@dataclass(frozen=True)
class Drift:
    """How a run's voice and loudness differ from a baseline's."""

    changes: tuple[tuple[FlawKind, str], ...]
    """`other_voice` or `level`, with the reason."""
    unchecked: Mapping[FlawKind, str]


def voice_setting(sample: Sample) -> str:
    """Return a short name for everything that chose the sample's voice, such as its speaker and reference."""
    request = sample.request or {}
    audio = request.get("audio")
    parts = [request.get(key) for key in REQUEST_KEYS] + [sample.ref_audio or request.get("ref_audio")]
    parts.append(audio.get("voice") if isinstance(audio, Mapping) else None)
    parts += [value for name, value in sample.extra.items() if name.lower() in SPEAKER_COLUMNS]
    name = ", ".join(str(part) for part in parts if part)
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 12]}... {digest(name)[:8]}"


def run_profile(run: RunEvidence) -> Profile:
    """Find the usual voice and loudness of each voice setting that has enough clips."""
    voices: dict[str, list[VoiceReading]] = defaultdict(list)
    lufs: dict[str, list[float]] = defaultdict(list)
    for clip in run.clips:
        if clip.signal and clip.verdict not in (Verdict.ERROR, Verdict.BROKEN):
            setting = voice_setting(clip.sample)
            if clip.voice:
                voices[setting].append(clip.voice)
            if clip.signal.loudness_lufs is not None:
                lufs[setting].append(clip.signal.loudness_lufs)
    usual_voices = {}
    thresholds = THRESHOLDS.get(run.voice_revision)
    for setting, readings in voices.items():
        if thresholds and len(readings) >= FEWEST_CLIPS:
            voice = _usual_voice(readings, thresholds)
            needed_share = UNNAMED_SPEAKER_SHARE if setting == DEFAULT_SETTING else NAMED_SPEAKER_SHARE
            if not run.imported or voice.share > needed_share:
                usual_voices[setting] = voice
    loudness = {setting: usual for setting, values in lufs.items() if (usual := _usual_loudness(values))}
    run_loudness = _usual_loudness([value for values in lufs.values() for value in values])
    return Profile(usual_voices, loudness, run_loudness, run.voice_revision)


def _usual_voice(voices: Sequence[VoiceReading], thresholds: Thresholds) -> UsualVoice:
    """Average the largest group of similar voices, so that other voices do not pull the mean away."""
    embeddings = np.array([unpack(voice.embedding) for voice in voices])
    distance = thresholds.between_clips
    least = np.array([thresholds.least_similarity(distance, voice.speech_s, np.inf) for voice in voices])
    candidates = embeddings[:: ceil(len(voices) / CANDIDATES)]
    closeness = np.maximum(candidates @ embeddings.T - least, 0)
    centre = unit(closeness[closeness.sum(1).argmax()] @ embeddings)
    return UsualVoice(pack(centre), round(float(np.mean(embeddings @ centre >= least)), 3))


def _usual_loudness(lufs: Sequence[float]) -> UsualLoudness | None:
    """Start from the half of the clips that lie closest together. Flawed clips would drag a plain median."""
    if len(lufs) < FEWEST_CLIPS:
        return None
    ordered, half = np.sort(lufs), len(lufs) // 2
    widths = ordered[half:] - ordered[:-half]
    first = int(widths.argmin())
    centre = np.median(ordered[first : first + half + 1])
    near = ordered[np.abs(ordered - centre) <= max(OUTLIER_LU, widths[first])]
    deviation = float(widths[first]) / HALF_IN_DEVIATIONS
    return UsualLoudness(round(float(np.median(near)), 2), round(deviation, 2), len(near))


def drift(now: Profile, baseline: Profile) -> Drift:
    """Compare two runs' profiles. A run that is all in the wrong voice or level shows no flaw by itself."""
    changes, unchecked = [], {}
    thresholds = THRESHOLDS.get(now.voice_revision)
    if not (settings := sorted(now.voices.keys() & baseline.voices.keys())):
        unchecked[FlawKind.OTHER_VOICE] = "no voice setting has a usual voice in both runs"
    elif thresholds is None or now.voice_revision != baseline.voice_revision:
        unchecked[FlawKind.OTHER_VOICE] = "the runs were heard by different speaker models"
    else:
        for setting in settings:
            similarity = unpack(now.voices[setting].embedding) @ unpack(baseline.voices[setting].embedding)
            if similarity < (least := 1 - thresholds.between_runs):
                figures = f"similarity {similarity:.2f}, where one voice has {least:.2f} or more"
                reason = f"the usual voice{_of_setting(setting)} is not the baseline's: {figures}"
                changes.append((FlawKind.OTHER_VOICE, reason))

    pairs = {
        setting: (current, baseline.loudness[setting])
        for setting, current in now.loudness.items()
        if setting in baseline.loudness
    }
    if not pairs and now.run_loudness and baseline.run_loudness:
        pairs = {DEFAULT_SETTING: (now.run_loudness, baseline.run_loudness)}
    if not pairs:
        unchecked[FlawKind.LEVEL] = f"each run needs {FEWEST_CLIPS} clips with a loudness"
    for setting, (current, before) in pairs.items():
        standard_error = sum(side.deviation_lu**2 / side.clips for side in (current, before)) ** 0.5
        if abs(current.lufs - before.lufs) > max(DRIFT_LU, DRIFT_STANDARD_ERRORS * standard_error):
            figures = f"is {current.lufs:.1f} LUFS, and the baseline's {before.lufs:.1f}"
            changes.append((FlawKind.LEVEL, f"the usual loudness{_of_setting(setting)} {figures}"))
    return Drift(tuple(changes), unchecked)


def _of_setting(setting: str) -> str:
    return f" of {setting}" if setting else ""
