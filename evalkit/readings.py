"""What the listeners report, as frozen types. Verdicts are derived from these alone.

They are stored in run folders: a field may be added with a default, and never renamed or removed.
Likelihoods are natural logarithms. Every per-word tuple runs parallel to `Reading.words`.
"""

from dataclasses import dataclass
from typing import Literal

from evalkit.records import Edits


@dataclass(frozen=True)
class Difference:
    """A place where a transcript says something other than the text, by sound as well as by spelling."""

    kind: Literal["changed", "missing", "extra"]
    first: int
    """The first of the text's words that it concerns. Extra words come before this one."""
    count: int
    heard: str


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
    """Mandarin characters that were heard as the right syllable in another tone. They are no fault."""


@dataclass(frozen=True)
class PhoneScores:
    """How likely the phoneme model finds one word, given the frames between its neighbours."""

    logp: float
    """Of the word in any accepted pronunciation."""
    margin: float
    """That, less the likelihood of all ways to change, drop or add one phone."""
    rival: tuple[str, ...]
    """The likeliest of those."""
    letters_logp: float | None = None
    """Of the word's spelling, where the model also has a head for letters."""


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


@dataclass(frozen=True)
class PhonemeReading:
    tokens: tuple[str, ...]
    """The greedy decoding, in the model's own tokens."""
    marks_tones: bool
    words: tuple[WordPhones, ...] = ()
    abstained: str | None = None
    """Why this listener cannot judge the text."""


@dataclass(frozen=True)
class Reading:
    """One panel's readings of one sample."""

    text: str
    words: tuple[str, ...]
    error: str | None = None
    """Why the audio could not be read."""
    signal_fault: str | None = None
    forced: WhisperReading | None = None
    ci: WhisperReading | None = None
    phonemes: PhonemeReading | None = None
    ci_transcript: str | None = None
    """What the CI judge compares with the text."""
    reread: Literal["loop", "near the line"] | None = None
    """Why a folded reading was replaced by one from the full window."""
    warnings: tuple[str, ...] = ()
    """What looks amiss at the seams between the sample's chunks."""
