"""A run's usual voice and loudness for each voice setting, and how two runs' differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evalkit.audio.embeddings import pack, unit, unpack
from evalkit.readings import VoiceReading
from evalkit.records import FlawKind, Sample
from evalkit.store.cache import digest
from evalkit.verdicts.flaws.voices import LIMITS, Limits

FEWEST_CLIPS = 10
CANDIDATES = 200
"""How many clips are tried as the centre of the usual voice."""
LEVEL_LU = 9.0
LEVEL_DEVIATIONS = 2.5
"""Where a run's own clips differ widely, the limit is this many of their standard deviations."""
RUN_LEVEL_LU = 3.0
RUN_LEVEL_ERRORS = 5.0
"""Two runs differ in loudness beyond both: so many LU, and so many standard errors of a mean."""
HALF_IN_DEVIATIONS = 1.349
DEFAULT_SETTING = ""
REQUEST_KEYS = ("voice", "speaker", "instructions")
SPEAKER_COLUMNS = ("voice", "speaker", "speaker_id", "spk", "client_id")
LONGEST_NAME = 60


@dataclass(frozen=True)
class UsualVoice:
    embedding: str
    share: float
    """Of the setting's clips, those in this voice."""


@dataclass(frozen=True)
class UsualLoudness:
    lufs: float
    deviation_lu: float
    clips: int

    @property
    def limit_lu(self) -> float:
        """How far a clip may be from it."""
        return max(LEVEL_LU, LEVEL_DEVIATIONS * self.deviation_lu)


@dataclass(frozen=True)
class Profile:
    """It may be stored: a field may be added with a default, and never renamed or removed."""

    voices: Mapping[str, UsualVoice] = field(default_factory=dict)
    """By voice setting, as is `loudness`. A setting needs `FEWEST_CLIPS`."""
    loudness: Mapping[str, UsualLoudness] = field(default_factory=dict)
    run_loudness: UsualLoudness | None = None
    voice_revision: str | None = None


@dataclass(frozen=True)
class Drift:
    """How a run differs from a baseline."""

    changes: tuple[tuple[FlawKind, str], ...]
    """`other_voice` or `level`, with the reason."""
    unchecked: Mapping[FlawKind, str]


def voice_setting(sample: Sample) -> str:
    """All that chose the sample's voice, as a short name."""
    request = sample.request or {}
    audio = request.get("audio")
    parts = [request.get(key) for key in REQUEST_KEYS] + [sample.ref_audio or request.get("ref_audio")]
    parts.append(audio.get("voice") if isinstance(audio, Mapping) else None)
    parts += [value for name, value in sample.extra.items() if name.lower() in SPEAKER_COLUMNS]
    name = ", ".join(str(part) for part in parts if part)
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 12]}... {digest(name)[:8]}"


def usual_voice(voices: Sequence[VoiceReading], limits: Limits) -> UsualVoice:
    """The mean of the largest group of like voices, so that other voices do not pull it away."""
    embeddings = np.array([unpack(voice.embedding) for voice in voices])
    least = np.array([limits.least_similarity(limits.between_clips, v.speech_s, np.inf) for v in voices])
    candidates = embeddings[:: -(-len(voices) // CANDIDATES)]
    closeness = np.maximum(candidates @ embeddings.T - least, 0)
    centre = unit(closeness[closeness.sum(1).argmax()] @ embeddings)
    return UsualVoice(pack(centre), round(float(np.mean(embeddings @ centre >= least)), 3))


def usual_loudness(lufs: Sequence[float]) -> UsualLoudness | None:
    """From the half of the clips that lie closest together. Flawed clips would drag a plain median."""
    if len(lufs) < FEWEST_CLIPS:
        return None
    ordered, half = np.sort(lufs), len(lufs) // 2
    widths = ordered[half:] - ordered[:-half]
    first = int(widths.argmin())
    centre = np.median(ordered[first : first + half + 1])
    near = ordered[np.abs(ordered - centre) <= max(LEVEL_LU, widths[first])]
    deviation = float(widths[first]) / HALF_IN_DEVIATIONS
    return UsualLoudness(round(float(np.median(near)), 2), round(deviation, 2), len(near))


def drift(now: Profile, baseline: Profile) -> Drift:
    """A whole run in the wrong voice, or at the wrong level, looks consistent from inside."""
    changes, unchecked = [], {}
    limits = LIMITS.get(now.voice_revision or "")
    if not (settings := sorted(now.voices.keys() & baseline.voices.keys())):
        unchecked[FlawKind.OTHER_VOICE] = "no voice setting has a usual voice in both runs"
    elif limits is None or now.voice_revision != baseline.voice_revision:
        unchecked[FlawKind.OTHER_VOICE] = "the runs were heard by different speaker models"
    else:
        for setting in settings:
            similarity = unpack(now.voices[setting].embedding) @ unpack(baseline.voices[setting].embedding)
            if similarity < (least := 1 - limits.between_runs):
                reason = (
                    f"is not the baseline's: similarity {similarity:.2f}, where one voice has {least:.2f}"
                )
                changes.append((FlawKind.OTHER_VOICE, f"the usual voice{_of(setting)} {reason} or more"))

    pairs = {
        name: (own, baseline.loudness[name])
        for name, own in now.loudness.items()
        if name in baseline.loudness
    }
    if not pairs and now.run_loudness and baseline.run_loudness:
        pairs = {DEFAULT_SETTING: (now.run_loudness, baseline.run_loudness)}
    if not pairs:
        unchecked[FlawKind.LEVEL] = f"each run needs {FEWEST_CLIPS} clips with a loudness"
    for setting, (own, before) in pairs.items():
        error = sum(side.deviation_lu**2 / side.clips for side in (own, before)) ** 0.5
        if abs(own.lufs - before.lufs) > max(RUN_LEVEL_LU, RUN_LEVEL_ERRORS * error):
            figures = f"is {own.lufs:.1f} LUFS, and the baseline's {before.lufs:.1f}"
            changes.append((FlawKind.LEVEL, f"the usual loudness{_of(setting)} {figures}"))
    return Drift(tuple(changes), unchecked)


def _of(setting: str) -> str:
    return f" of {setting}" if setting else ""
