"""The frozen records that every stage shares.

`Sample`, `Case` and `Judgement`, with the types they hold, are stored in run folders: a field may be added
with a default, and never renamed or removed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from evalkit.judges import JudgeRecord, ListenerRecords

VerdictRate = Literal["wrong", "garbled"]
Rate = Literal["wrong", "garbled", "flawed"]
CiLanguage = Literal["forced", "detected"]
"""How the CI judge gets its language: vllm-omni's one-word test forces it, and its other tests detect it."""
DEFAULT_LANGUAGE = "en"

Pronunciations = Mapping[str, tuple[str, ...]]
"""A written word, and the ways to say it, each in IPA or as a respelling. `text.given` reads them."""
WrittenPronunciations = str | Mapping[str, str | Sequence[str]]
"""The same as a user gives them: a mapping, or a text such as `Niamh=/niːv/; Xarelto=za-REL-toe`."""
MEDIA_KINDS = ("audio", "image", "video")
INPUT_KEYS = (*MEDIA_KINDS, "history", "voice", "ref_audio", "ref_text")
"""What a case may give beside its prompt."""


class Verdict(StrEnum):
    """One per sample: the first that applies, in this order."""

    ERROR = "error"
    BROKEN = "broken"
    WRONG = "wrong"
    DEGRADED = "degraded"
    CORRECT = "correct"

    def counts_as(self, rate: VerdictRate) -> bool:
        """Tell whether this verdict is a failure under `rate`. Errors are excluded from failure rates."""
        return self in (Verdict.BROKEN, Verdict.WRONG) or (rate == "garbled" and self is Verdict.DEGRADED)


class FlawKind(StrEnum):
    """A way in which a clip sounds or arrives badly, whatever its words."""

    VOICE_CHANGE = "voice_change"
    OTHER_VOICE = "other_voice"
    PAUSE = "pause"
    PACE = "pace"
    BACKGROUND = "background"
    LEVEL = "level"
    STALL = "stall"
    CHOPPY = "choppy"
    OVERLAP = "overlap"


@dataclass(frozen=True)
class Flaw:
    """Times are on the clip's clock."""

    kind: FlawKind
    start_s: float
    end_s: float
    reason: str


@dataclass(frozen=True)
class Fault:
    """One place where the audio departs from the text. Times are on the clip's clock."""

    kind: str
    """One of the verdict model's kinds, a fault of the signal such as `silent`, or else the verdict."""
    verdict: Verdict
    """What this fault alone makes of the clip."""
    reason: str
    start_s: float | None = None
    end_s: float | None = None
    """Both are None if no time is known, so that the fault belongs to the whole clip."""
    text: str = ""
    """What should have been said there. It is empty for extra speech, and holds the words of a repeat."""
    heard: str = ""
    """What Whisper wrote in place of the text, or else the phones that were heard."""
    probability: float = 1.0
    first_word: int = 0
    word_count: int = 0
    """With `first_word`, its place in `Judgement.words`. Extra speech has no words, and precedes that one."""
    named: str = ""
    """The words that `reason` names."""

    @property
    def words(self) -> range:
        return range(self.first_word, self.first_word + self.word_count)


@dataclass(frozen=True)
class Medium:
    """A file that a case sends. Two are equal when their bytes are."""

    file: str
    """Its path inside a run folder."""
    name: str = field(default="", compare=False)
    """As the suite wrote it."""
    source: Path | None = field(default=None, compare=False)
    """Where the suite's own file is. It is not stored."""

    @staticmethod
    def file_for(sha256: str, suffix: str) -> str:
        return f"media/{sha256}{suffix}"


@dataclass(frozen=True)
class Turn:
    """One message of a conversation."""

    role: str
    content: str
    audio: tuple[Medium, ...] = ()
    image: tuple[Medium, ...] = ()
    video: tuple[Medium, ...] = ()

    @property
    def media(self) -> tuple[Medium, ...]:
        return (*self.audio, *self.image, *self.video)


@dataclass(frozen=True)
class Case:
    """A prompt, and what should come back."""

    id: str
    prompt: str
    expect: tuple[str, ...] = ()
    """Accepted answers. With none, any text is accepted."""
    match: Literal["contains", "exact"] = "contains"
    language: str = DEFAULT_LANGUAGE
    pronunciations: Pronunciations = field(default_factory=dict)
    audio: tuple[Medium, ...] = ()
    image: tuple[Medium, ...] = ()
    video: tuple[Medium, ...] = ()
    history: tuple[Turn, ...] = ()
    """The turns before the prompt."""
    voice: str | None = None
    ref_audio: Medium | None = None
    """A clip of the voice to clone."""
    ref_text: str | None = None
    language_tag: str | None = field(default=None, compare=False)
    """As in `Sample`. It is not compared, so a run that recorded none still resumes."""
    tags: Mapping[str, str] | None = field(default=None, compare=False)
    """The user's labels, such as `class: money`. They change no request, so they are not compared."""
    conversation: str | None = None
    """The id of the conversation in which this case is one turn."""
    turn: int | None = None
    """Its place there, from 1. Its `history` then ends with the user's earlier turns, without the replies."""

    def after(self, replies: Sequence[str]) -> "Case":
        """Return this turn as it is sent: with the talker's reply after each of the earlier turns."""
        first = len(self.history) - len(replies)
        pairs = zip(self.history[first:], (Turn("assistant", reply) for reply in replies), strict=True)
        return replace(self, history=(*self.history[:first], *(turn for pair in pairs for turn in pair)))

    @property
    def text_to_speak(self) -> str:
        """For a talker without a thinker: the answer that one should have written, or else the prompt."""
        return self.expect[0] if self.expect else self.prompt

    @property
    def turns(self) -> tuple[Turn, ...]:
        return (*self.history, Turn("user", self.prompt, self.audio, self.image, self.video))

    @property
    def media(self) -> tuple[Medium, ...]:
        sent = (medium for turn in self.turns for medium in turn.media)
        return (*sent, *filter(None, [self.ref_audio]))

    @property
    def input_keys(self) -> tuple[str, ...]:
        """Those that it uses, in its history too."""
        return tuple(
            key
            for key in INPUT_KEYS
            if getattr(self, key) or any(getattr(turn, key, None) for turn in self.history)
        )

    def inputs(self, show: Callable[[Medium], Any] = lambda medium: medium.file) -> dict[str, Any]:
        """Return what the case gives beside its prompt, as JSON. Nightly histories hold a digest of this."""

        def plain(value: Any) -> Any:
            if isinstance(value, Turn):
                return {key: plain(part) for key, part in vars(value).items() if part != ()}
            if isinstance(value, tuple):
                return list(map(plain, value))
            return show(value) if isinstance(value, Medium) else value

        return {key: plain(value) for key in INPUT_KEYS if (value := getattr(self, key))}


def conversations_of(cases: Iterable[Case]) -> list[tuple[Case, ...]]:
    """Group a suite's cases by conversation. A case that is no turn makes a group by itself."""
    groups: list[tuple[Case, ...]] = []
    for case in cases:
        groups.append((*groups.pop(), case) if groups and (case.turn or 1) > 1 else (case,))
    return groups


@dataclass(frozen=True)
class Attempt:
    """One try at a request."""

    started_at: str
    elapsed_s: float
    status: int | None = None
    error: str | None = None


@dataclass(frozen=True)
class Sample:
    """One request and its audio, or one row of a manifest."""

    id: str
    text: str | None
    """What the thinker wrote, or the manifest's text. None when no reply came."""
    audio: str | None
    """The WAV's path inside the run folder. None when there is no audio."""
    audio_sha256: str | None = None
    case: str | None = None
    """None for a clip that answers no case, as in a manifest."""
    repeat: int = 0
    order: int = 0
    """The position in the send order, or in the manifest."""
    burst: int | None = None
    """Samples that were sent at the same moment share a number."""
    seed: int | None = None
    language: str = DEFAULT_LANGUAGE
    pronunciations: Pronunciations = field(default_factory=dict)
    error: str | None = None
    """Why the connection, the server or the file failed."""
    talker_fault: str | None = None
    """A fault seen while collecting: no audio, or audio still arriving at the limit."""
    request: Mapping[str, Any] | None = None
    attempts: tuple[Attempt, ...] = ()
    chunk_samples: tuple[int, ...] = ()
    first_audio_s: float | None = None
    total_s: float | None = None
    extra: Mapping[str, str] = field(default_factory=dict)
    """A manifest's other columns. The judge never reads them."""
    chunk_arrivals_s: tuple[float, ...] = ()
    """When each chunk of audio arrived, from the start of the request."""
    ref_audio: str | None = None
    """The path inside the run folder of a clip in the voice that was asked for."""
    language_tag: str | None = None
    """The tag as the user wrote it, such as `pt-BR`, if that differs from the code in `language`.

    Stored digests, exports and groupings use the code, so the tag is kept beside it.
    """
    conversation: str | None = None
    turn: int | None = None
    """As in `Case`. The samples of one conversation share their `repeat`."""
    source: str | None = None
    """The absolute path of the user's own file, from which the audio was copied."""
    source_start_s: float = 0.0
    """Where the audio begins in that file."""

    @property
    def needs_reading(self) -> bool:
        """False when collecting has already settled the verdict."""
        return self.error is None and self.audio is not None


@dataclass(frozen=True)
class ListenerCall:
    """What one listener would have said alone."""

    listener: str
    """`ci`, `forced`, `phonemes` or `second_opinion`."""
    heard: str
    passed: bool | None
    """None when the listener abstains; `cause` then says why."""
    cause: str | None = None
    """Why it disagrees with the verdict under either rate, in a word or two, such as `language`."""


@dataclass(frozen=True)
class WordVerdict:
    """One word of the text, with its evidence."""

    word: str
    p_garbled: float | None
    start_s: float | None = None
    end_s: float | None = None
    expected_phones: tuple[str, ...] = ()
    heard_phones: tuple[str, ...] = ()
    heard_at_s: tuple[float, ...] = ()
    """When each heard phone begins. Empty where the reading did not record it."""
    failed: bool = False
    """Whether the clip fails in this word: it is changed, lost, repeated or cut off."""
    guessed: bool = False
    """Whether its pronunciation was only guessed from its spelling, so that a pass shows little."""


@dataclass(frozen=True)
class SentenceVerdict:
    """A part of a long recording that was judged as a clip, which is usually one sentence."""

    verdict: Verdict
    p_garbled: float | None
    start_s: float | None
    end_s: float | None
    first_word: int
    word_count: int
    """With `first_word`, its place in `Judgement.words`. Speech that the script lacks has no words."""


@dataclass(frozen=True)
class Edits:
    """An edit distance with the length of its reference, so that rates can be pooled."""

    errors: int
    length: int


@dataclass(frozen=True)
class Judgement:
    """The judge's decision on one sample, with its evidence and its flaws."""

    verdict: Verdict
    reason: str
    text: str | None = None
    """What the audio was judged against: the sample's text without its markup."""
    p_garbled: float | None = None
    review: bool = False
    """Worth a listen: near the threshold, or disputed by a listener."""
    ci_judge_pass: bool | None = None
    thinker_fault: str | None = None
    """Why the text is not an accepted answer. It never changes the verdict."""
    calls: tuple[ListenerCall, ...] = ()
    words: tuple[WordVerdict, ...] = ()
    named_words: tuple[str, ...] = ()
    """The words that `reason` names, in its order."""
    word_edits: Edits | None = None
    character_edits: Edits | None = None
    phone_edits: Edits | None = None
    detected_language: str | None = None
    tone_tags: int | None = None
    """Tone-tagged phonemes that the second opinion heard. None without one that has such tags."""
    warnings: tuple[str, ...] = ()
    """Suspected faults at the seams between streamed chunks. They never change the verdict."""
    reread: bool = False
    """Whether Whisper read the clip again with its full window."""
    measures: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """What optional listeners found, by exported column. It never changes the verdict."""
    flaws: tuple[Flaw, ...] = ()
    """They never change the verdict."""
    unchecked: Mapping[FlawKind, str] = field(default_factory=dict, hash=False)
    """The kinds of flaw that could not be looked for, and why."""
    lacking: str | None = None
    """Why a check for flaws that applies to this clip was not made, with the fix."""
    ci_passes: Mapping[CiLanguage, bool] = field(default_factory=dict, hash=False)
    """What the CI judge says with the language forced and detected. `ci_judge_pass` is one of the two."""
    faults: tuple[Fault, ...] = ()
    """All faults, in the clip's order. A failing verdict has at least one, and `reason` sums them up."""
    sentences: tuple[SentenceVerdict, ...] = ()
    """The parts in which a long recording was judged. A clip that was judged whole has none."""

    @property
    def guessed_words(self) -> tuple[str, ...]:
        """The words whose pronunciation was only guessed, each once."""
        return tuple(dict.fromkeys(word.word for word in self.words if word.guessed))


@dataclass(frozen=True)
class Result:
    """A sample and its judgement."""

    sample: Sample
    judgement: Judgement


@dataclass(frozen=True)
class PanelInfo:
    """Who judged a run and how, as the outputs show it."""

    name: str
    key: str
    """A digest of the models, their revisions and the engine."""
    models: Mapping[str, str]
    """The model in each role: `forced`, `ci` and `phonemes`."""
    device: str
    ci_exact: bool
    """False when the CI judge's result is an estimate."""
    calibration: str
    calibrated: bool
    """Whether its verdicts were fitted on labelled speech, for models like these."""
    ci_rule: str = "chat"
    """How the CI judge's transcript was compared with the text: `chat`, `one-word`, `speech` or `0.1.0`."""
    fitted_on: str = ""
    """The clips that the calibration was fitted on, in words."""
    notes: tuple[str, ...] = ()
    """What an earlier release recorded about how well the panel hears."""

    @property
    def judged_by(self) -> str:
        """The `Judge` as text, which nightly histories store. Equal judges have equal texts."""
        return f"{self.key} {self.calibration}"

    @property
    def default_rate(self) -> VerdictRate:
        """The rate that a gate uses unless asked otherwise."""
        return "garbled" if self.calibrated else "wrong"


@dataclass(frozen=True)
class JudgedRun:
    """A run folder with a verdict for every sample, in send order."""

    path: str
    panel: PanelInfo
    results: tuple[Result, ...]
    plan: Mapping[str, int] = field(default_factory=dict, hash=False)
    """How many samples each case was meant to have. Empty where no number was set beforehand."""
    record: JudgeRecord | None = field(default=None, compare=False, repr=False)
    """The judge that gave these results. None for results that were not decided from a folder."""
    unsaved_readings: tuple[dict[str, Any], ...] = field(default=(), compare=False, repr=False)
    """The rows that were heard for these results, but not added to the folder."""

    @property
    def optional_listeners(self) -> ListenerRecords:
        return self.record.optional_listeners if self.record else {}
