"""The readings of versions 1 and 2, with the fields that deciding uses. Likelihoods are in nats."""

from dataclasses import dataclass
from typing import Literal

from evalkit.records import Edits

Phones = tuple[str, ...]


@dataclass(frozen=True)
class Difference:
    """A place where a transcript departs from the text. Extra words come before the word `first`."""

    kind: Literal["changed", "missing", "extra"]
    first: int
    count: int
    heard: str


@dataclass(frozen=True)
class WordLikelihood:
    logp: float
    rival_logp: float | None = None


@dataclass(frozen=True)
class WhisperReading:
    transcript: str
    detected_language: str
    detected_transcript: str
    differences: tuple[Difference, ...]
    word_edits: Edits
    character_edits: Edits
    likelihoods: tuple[WordLikelihood, ...] = ()
    tone_differences: tuple[Difference, ...] = ()


@dataclass(frozen=True)
class PhoneScores:
    logp: float
    margin: float
    """How much likelier the word is than all ways to change, drop or add one phone."""
    rival: Phones
    letters_logp: float | None = None
    lost_nats: float = 0.0
    letters_lost_nats: float | None = None
    misfit_nats: float = 0.0


@dataclass(frozen=True)
class OtherReadingFit:
    name: str
    ruled_out: bool
    nats: float


@dataclass(frozen=True)
class WordPhones:
    expected: Phones
    heard: Phones
    start_s: float | None = None
    end_s: float | None = None
    scores: PhoneScores | None = None
    stray_before: Phones = ()
    stray_after: Phones = ()
    heard_at_s: tuple[float, ...] = ()
    guessed: bool = False
    other_reading: OtherReadingFit | None = None


@dataclass(frozen=True)
class Copy:
    """Words of the text that a gap sounds like. One that is not `whole` is only the start of a word."""

    first: int
    count: int
    whole: bool
    nats: float


@dataclass(frozen=True)
class Gap:
    phones: Phones = ()
    at_s: float | None = None
    nats: float = 0.0
    vowel_nats: float = 0.0
    voiced_s: float = 0.0
    copy: Copy | None = None
    letters_nats: float | None = None


@dataclass(frozen=True)
class Ending:
    at_s: float
    level_db: float
    cut_nats: float = 0.0


@dataclass(frozen=True)
class PhonemeReading:
    tokens: tuple[str, ...]
    marks_tones: bool
    words: tuple[WordPhones, ...] = ()
    abstained: str | None = None
    gaps: tuple[Gap, ...] = ()
    """One before each word, and one after the last. Version 1 has none."""
    ending: Ending | None = None
    mandarin: bool = False


@dataclass(frozen=True)
class Reading:
    text: str
    words: tuple[str, ...]
    error: str | None = None
    signal_fault: str | None = None
    forced: WhisperReading | None = None
    ci: WhisperReading | None = None
    phonemes: PhonemeReading | None = None
    ci_transcript: str | None = None
    reread: str | None = None
    warnings: tuple[str, ...] = ()
    reference_transcripts: tuple[str, str] | None = None

    @property
    def whispers(self) -> list[WhisperReading]:
        return [reading for reading in (self.forced, self.ci) if reading]

    @property
    def is_mandarin(self) -> bool:
        """Tell whether this was read as Mandarin. Old releases used English weights for all else."""
        return bool(self.phonemes and self.phonemes.mandarin)
