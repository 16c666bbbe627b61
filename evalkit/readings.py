"""What the listeners report, as frozen types. Verdicts are derived from these alone.

They are stored in run folders: a field may be added with a default, and never renamed or removed.
Likelihoods are natural logarithms with a floor, so every number is finite.
Every per-word tuple runs parallel to `Reading.words`.
"""

import math
from dataclasses import dataclass, is_dataclass
from typing import Any, Literal

from evalkit.records import DEFAULT_LANGUAGE, Edits

_NEVER_INFINITE = frozenset({str, int, bool, type(None)})


@dataclass(frozen=True)
class Difference:
    """A place where a transcript says something other than the text, by sound as well as by spelling."""

    kind: Literal["changed", "missing", "extra"]
    first: int
    """The first of the text's words that it concerns. Extra words come before this one."""
    count: int
    heard: str
    likeness: float = 0.0
    """How much a changed word sounds like what was heard, from 0 to 1."""


@dataclass(frozen=True)
class WordLikelihood:
    """How likely Whisper finds one word of the text, in any spelling and letter case."""

    logp: float
    rival_logp: float | None = None
    """The same for what it wrote instead. None where its transcript agrees."""


@dataclass(frozen=True)
class WhisperReading:
    transcript: str
    """With the language forced. Unstripped, because upstream's rule counts the leading space."""
    detected_language: str
    detected_transcript: str
    differences: tuple[Difference, ...]
    word_edits: Edits
    character_edits: Edits
    likelihoods: tuple[WordLikelihood, ...] = ()
    loops: bool = False
    """Whether a transcript never ends, or repeats itself where the text does not."""
    full_window: bool = False
    """Whether it is known to come from the full window."""
    tone_differences: tuple[Difference, ...] = ()
    """Words that were heard as the right syllable in another tone. They are no fault."""
    language_logp: float = 0.0
    """How likely Whisper finds it that the clip is in the text's language."""


@dataclass(frozen=True)
class PhoneScores:
    """How likely the phoneme model finds one word, given the frames between its neighbours."""

    logp: float
    """Of the word in any accepted pronunciation."""
    margin: float
    """That, less the likelihood of all ways to change, drop or add one phone."""
    rival: tuple[str, ...]
    """The likeliest of those."""
    lost_nats: float = 0.0
    """How much likelier the audio is without the word, or without one digit or letter of it."""
    misfit_nats: float = 0.0
    """How much likelier the word's own frames are as whatever was heard in them."""
    cut_nats: float = 0.0
    """How much likelier the audio is with only the start of the word."""


@dataclass(frozen=True)
class Sound:
    """What the signal shows in a word or a gap, whatever phones were heard there."""

    level_db: float = -60.0
    """The level of its loudest moment, relative to the clip's speech."""
    voiced_s: float = 0.0
    separate_voice_s: float = 0.0
    """How long a voice sounds here with a dip in level on both sides of it."""
    broken_off: float = 0.0
    """The probability that the phoneme head gives to speech breaking off here, in the middle of a word."""


@dataclass(frozen=True)
class OtherReadingFit:
    """A reading that suits some other sentence, and how much likelier it is than those that suit this one."""

    name: str
    ruled_out: bool
    nats: float
    """Negative if the right readings fit better."""
    instead_of: str = ""
    """The letter, digit or word that was expected in place of `name`, if only a part of the word differs."""


@dataclass(frozen=True)
class WordPhones:
    expected: tuple[str, ...]
    """The pronunciation that fits the audio best."""
    heard: tuple[str, ...]
    start_s: float | None = None
    end_s: float | None = None
    scores: PhoneScores | None = None
    stray_before: tuple[str, ...] = ()
    """Phones heard since the previous word that belong to neither."""
    stray_after: tuple[str, ...] = ()
    """The same after the last word."""
    heard_at_s: tuple[float, ...] = ()
    """When each of `heard` begins."""
    guessed: bool = False
    """Whether no dictionary gave the pronunciation."""
    other_reading: OtherReadingFit | None = None
    sound: Sound = Sound()
    given: bool = False
    """Whether the user gave the pronunciation."""


@dataclass(frozen=True)
class Copy:
    """Words of the text that a gap sounds like."""

    first: int
    count: int
    whole: bool
    """False for only the start of a word."""
    nats: float
    """How much likelier that is than no speech."""


@dataclass(frozen=True)
class Gap:
    """What lies between two words, or before the first or after the last."""

    phones: tuple[str, ...] = ()
    at_s: float | None = None
    nats: float = 0.0
    """How unlikely it is that there is no phone here."""
    vowel_nats: float = 0.0
    """The same for no vowel."""
    copy: Copy | None = None
    length_s: float = 0.0
    sound: Sound = Sound()


@dataclass(frozen=True)
class Ending:
    """How the clip ends."""

    at_s: float
    level_db: float
    """Just before the sound stops, against the clip's loudest."""
    fade_s: float = 0.0
    """How long the sound takes to die away."""


@dataclass(frozen=True)
class PhonemeReading:
    tokens: tuple[str, ...]
    """The greedy decoding, in the model's own tokens."""
    marks_tones: bool
    words: tuple[WordPhones, ...] = ()
    abstained: str | None = None
    """Why this listener cannot judge the text."""
    gaps: tuple[Gap, ...] = ()
    """One before each word, and one after the last. Empty if the listener placed no words."""
    ending: Ending | None = None
    language: str = DEFAULT_LANGUAGE
    """The code of the language in which the text was pronounced."""


@dataclass(frozen=True)
class TimedPhones:
    """The phones in a part of a long recording, heard with no text. They only serve to find its sentences."""

    phones: tuple[str, ...]
    at_s: tuple[float, ...]


@dataclass(frozen=True)
class Reading:
    """One panel's readings of one sample."""

    text: str
    words: tuple[str, ...]
    error: str | None = None
    """Why the clip could not be read or heard."""
    signal_fault: str | None = None
    forced: WhisperReading | None = None
    ci: WhisperReading | None = None
    phonemes: PhonemeReading | None = None
    ci_transcript: str | None = None
    """What the CI judge compares with the text, unless its rule forces the language."""
    reread: str | None = None
    """Why a folded reading was replaced by one from the full window."""
    warnings: tuple[str, ...] = ()
    """What looks amiss at the seams between the sample's chunks."""
    reference_transcripts: tuple[str, str] | None = None
    """The reference engine's transcripts, with the language forced and with it detected."""
    second_opinion: PhonemeReading | None = None
    """Another phoneme model's reading. It is stored under a key of its own, and added before deciding."""
    start_s: float | None = None
    end_s: float | None = None
    """Where the sound lies in the clip. Earlier runs did not record it."""
    pieces: tuple["Reading", ...] = ()
    """A long recording's evidence: its sentences, and any speech between them, each heard as a clip."""
    skipped: bool = False
    """Whether this is a piece of a recording that has no audio for it."""

    @property
    def whispers(self) -> list[WhisperReading]:
        """The Whisper readings that it has."""
        return [reading for reading in (self.forced, self.ci) if reading]

    @property
    def language(self) -> str:
        """The language in which the text was pronounced, or the default if there is no phoneme reading."""
        return self.phonemes.language if self.phonemes else DEFAULT_LANGUAGE


@dataclass(frozen=True)
class Stretch:
    """A part of a clip, and its level against the speech."""

    start_s: float
    end_s: float
    level_db: float

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


@dataclass(frozen=True)
class SecondVoice:
    """The part of a clip that most likely has two voices at once."""

    start_s: float
    end_s: float
    evidence: float
    """The log odds of two voices, summed over its seconds."""


@dataclass(frozen=True)
class SignalReading:
    """What the signal alone shows. A clip with no sound has only its duration."""

    duration_s: float
    speech_s: float = 0.0
    """How long speech sounds, without its pauses."""
    syllables: tuple[int, int] = (0, 0)
    """The fewest and the most that the text can have."""
    loudness_lufs: float | None = None
    pause: Stretch | None = None
    """The longest inside the speech."""
    floor: Stretch | None = None
    """Where the quietest moment of a few seconds is loudest, and that moment's level."""
    voiceless: Stretch | None = None
    """The longest sound with no voice in it."""
    slowed_nats: float = 0.0
    """The log odds that the voice is scaled down in frequency, as by too low a sample rate."""
    sped_up_nats: float = 0.0
    noise: Stretch | None = None
    """Where steady noise over the whole spectrum is loudest, and its level there."""
    cuts: tuple[Stretch, ...] | None = None
    """The gaps that were cut into the sound, each with the level of the sound around it."""
    echo: Stretch | None = None
    """The likeliest close copy of the speech, however faint."""
    second_voice: SecondVoice | None = None


@dataclass(frozen=True)
class VoiceContrast:
    """The part of a clip whose voice is least like the rest's."""

    start_s: float
    end_s: float
    similarity: float
    speech_s: tuple[float, float]
    """In that part, and in the rest."""


@dataclass(frozen=True)
class VoiceReading:
    embedding: str
    """Its direction, as signed bytes in base64."""
    speech_s: float
    contrast: VoiceContrast | None = None
    """None where the clip is too short, or the model is not one that evalkit looks for changes with."""


@dataclass(frozen=True)
class QualityReading:
    mos: float
    """A predicted mean opinion score, from 1 to 5."""


def require_finite(value: Any, name: str) -> None:
    """Raise FloatingPointError, naming the place, if `value` holds NaN or infinity at any depth.

    It looks inside dataclasses, dictionaries, tuples, lists and arrays.
    """
    if isinstance(value, float):
        if not math.isfinite(value):
            raise FloatingPointError(f"{name} is {value}, which is not a finite number")
    elif isinstance(value, tuple | list):
        for item in value:
            if type(item) is not str:
                require_finite(item, name)
    elif isinstance(value, dict) or is_dataclass(value):
        for key, item in (value if isinstance(value, dict) else vars(value)).items():
            is_fine = math.isfinite(item) if type(item) is float else type(item) in _NEVER_INFINITE
            if not is_fine:
                require_finite(item, f"{name}.{key}")
    elif hasattr(value, "tolist"):
        require_finite(value.tolist(), name)
