"""Speech with a known fault in it. No HTTP: the server and `evalkit measure` both call `speak`."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum
from functools import partial

import numpy as np

from evalkit.audio.splices import Recording, Splice, splice
from evalkit.audio.wav import Audio
from evalkit.records import FlawKind, Verdict, WordVerdict
from evalkit.sandbox.flaws import SECOND_VOICE, loaded_voice, with_flaw
from evalkit.sandbox.voice import RATE, Speech, Voice


class Fault(StrEnum):
    PHONEME = "phoneme"
    WORD = "word"
    JUNK = "junk"
    SILENCE = "silence"
    NOISE = "noise"
    CUTOFF = "cutoff"
    RUNAWAY = "runaway"
    NO_AUDIO = "no-audio"
    REPEAT = "repeat"
    STUTTER = "stutter"
    LEAK = "leak"
    TAIL = "tail"
    CLIPPED = "clipped"
    LOST = "lost"


FAULT_NAMES = (*Fault, *FlawKind)


@dataclass(frozen=True)
class Injection:
    """What was done to a clip. It is for tests and measurements, and never for the judge."""

    kind: Fault | FlawKind | None
    verdict: Verdict
    """The right verdict. A changed phoneme is `degraded`, though it may happen to make another word."""
    word: str | None = None
    word_index: int | None = None
    """The word's place in `text.split()`."""
    before: str | None = None
    after: str | None = None
    """The phoneme or the word that was said in place of `before`."""


CLEAN = Injection(None, Verdict.CORRECT)

# Each change crosses a contrast of every English accent, in more than voicing.
CONSONANT_CHANGES = {
    "l": ("w", "m"), "ɹ": ("n", "j"), "w": ("l", "n"), "j": ("l", "m"), "m": ("l", "ʃ"), "n": ("w", "k"),
    "p": ("s", "n"), "b": ("s", "l"), "t": ("m", "f"), "d": ("m", "f"), "k": ("m", "s"), "ɡ": ("m", "s"),
    "f": ("k", "n"), "v": ("k", "ʃ"), "θ": ("k", "m"), "s": ("k", "m"), "z": ("k", "m"), "ʃ": ("p", "l"),
    "h": ("s", "m"), "tʃ": ("m", "f"), "dʒ": ("m", "f"),
}  # fmt: skip
VOWEL_CHANGES = {
    "iː": ("ɔː", "aʊ"), "i": ("ɔː", "aʊ"), "ɪ": ("ɔː", "aʊ"), "ɛ": ("uː", "ɔɪ"), "eɪ": ("uː", "ɔː"),
    "a": ("iː", "uː"), "æ": ("iː", "uː"), "ʌ": ("iː", "ɔɪ"), "ɑː": ("iː", "uː"), "ɒ": ("iː", "eɪ"),
    "ɔ": ("iː", "eɪ"), "ɔː": ("iː", "eɪ"), "oː": ("iː", "eɪ"), "ʊ": ("iː", "aɪ"), "uː": ("aɪ", "ɑː"),
    "ɜː": ("iː", "aɪ"), "aɪ": ("uː", "iː"), "aʊ": ("iː", "ɔɪ"), "ɔɪ": ("iː", "aʊ"), "əʊ": ("iː", "aɪ"),
    "oʊ": ("iː", "aɪ"), "eə": ("uː", "ɔː"), "iə": ("ɔː", "aʊ"), "ʊə": ("iː", "aɪ"),
}  # fmt: skip
OTHER_WORDS = (
    "window",
    "basket",
    "Monday",
    "pepper",
    "garden",
    "finish",
    "yellow",
    "music",
    "table",
    "shadow",
)
JUNK_SYLLABLES = ("bˈɑː", "ɡˈuː", "zˈiː", "kˈɑː", "dˈuː", "ʃˈɑː", "mˈiː", "tˈuː")
JUNK_TAIL_SYLLABLES = 3
RUNAWAY_S = 16.0
RUNAWAY_TIMES = 5
CUTOFF_SHARE = 0.3
NOISE_LEVEL = 0.15

_VOWELS = "aeiouæɐɑɒɔəɚɛɜɪʊʌᵻ"
_STRESSED_VOWEL = re.compile("ˈ(" + "|".join(sorted(VOWEL_CHANGES, key=len, reverse=True)) + ")")
# A consonant that stands alone before a stressed vowel, where it is at its clearest.
_STRESSED_ONSET = re.compile(f"(?:^|(?<=[{_VOWELS}ː]))(" + "|".join(CONSONANT_CHANGES) + ")(?=ˈ)")
_MARKS = re.compile(r"[ˈˌ.,;:?!]")
_EDGE_PUNCTUATION = re.compile(r"^\W+|\W+$")


@dataclass(frozen=True)
class _Utterance:
    """A text on its way to being spoken."""

    voice: Voice
    words: list[str]
    groups: list[str]
    """The phonemes, cut at spaces. espeak joins some words into one group, and expands a number into many."""
    seed: int
    pace: float
    variation: float
    random: random.Random

    def say(self, groups: list[str] | None = None) -> Speech:
        return self.voice.say(
            " ".join(groups or self.groups), self.seed, pace=self.pace, variation=self.variation
        )

    def stressed_words(self) -> dict[int, int]:
        return {group: word for group, word in self.word_of_group().items() if "ˈ" in self.groups[group]}

    def word_of_group(self) -> dict[int, int]:
        """For each group that clearly belongs to one word, that word's index."""
        alone = [
            (index, _MARKS.sub("", group))
            for index, word in enumerate(self.words)
            for group in self.voice.phonemes(word).split()
        ]
        together = [_MARKS.sub("", group) for group in self.groups]
        blocks = SequenceMatcher(None, together, [group for _, group in alone], False).get_matching_blocks()
        return {a + step: alone[b + step][0] for a, b, size in blocks for step in range(size)}

    def bare_word(self, index: int) -> str:
        return _EDGE_PUNCTUATION.sub("", self.words[index])


def speak(
    voice: Voice,
    text: str,
    seed: int,
    fault: Fault | str | None = None,
    *,
    pace: float = 1.0,
    variation: float = 1.0,
) -> tuple[Audio, Injection]:
    """Say `text` with one fault, or none. The seed decides the audio, and where the fault falls.

    Read the kind from the record: a text with no place for the fault gets a junk tail instead.
    """
    groups = voice.phonemes(text).split()
    utterance = _Utterance(voice, text.split(), groups, seed, pace, variation, random.Random(f"fault {seed}"))
    if fault in list(FlawKind):
        flaw, other = FlawKind(fault), lambda: loaded_voice(SECOND_VOICE).speak(text, seed)
        return with_flaw(flaw, utterance.say().audio, utterance.random, other), Injection(
            flaw, Verdict.CORRECT
        )
    return (utterance.say().audio, CLEAN) if fault is None else _INJECTORS[Fault(fault)](utterance)


def _change_phoneme(utterance: _Utterance) -> tuple[Audio, Injection]:
    owners = utterance.stressed_words()
    places = [
        (group, match, changes)
        for group in owners
        for pattern, changes in ((_STRESSED_ONSET, CONSONANT_CHANGES), (_STRESSED_VOWEL, VOWEL_CHANGES))
        for match in pattern.finditer(utterance.groups[group])
    ]
    if not places:
        return _add_junk(utterance)
    group, match, changes = utterance.random.choice(places)
    after = utterance.random.choice(changes[match[1]])
    groups = list(utterance.groups)
    groups[group] = match.string[: match.start(1)] + after + match.string[match.end(1) :]
    index = owners[group]
    record = Injection(Fault.PHONEME, Verdict.DEGRADED, utterance.bare_word(index), index, match[1], after)
    return utterance.say(groups).audio, record


def _change_word(utterance: _Utterance) -> tuple[Audio, Injection]:
    indices = sorted(set(utterance.stressed_words().values()))
    if not indices:
        return _add_junk(utterance)
    index = utterance.random.choice(indices)
    word = utterance.bare_word(index)
    other = utterance.random.choice([other for other in OTHER_WORDS if other.lower()[:2] != word.lower()[:2]])
    words = list(utterance.words)
    words[index] = words[index].replace(word, other, 1) if word else other
    audio = utterance.say(utterance.voice.phonemes(" ".join(words)).split()).audio
    return audio, Injection(Fault.WORD, Verdict.WRONG, word, index, word, other)


def _babble(utterance: _Utterance, syllables: int) -> list[str]:
    return utterance.random.sample(JUNK_SYLLABLES, syllables)


def _add_junk(utterance: _Utterance) -> tuple[Audio, Injection]:
    groups = [*utterance.groups, *_babble(utterance, JUNK_TAIL_SYLLABLES)]
    return utterance.say(groups).audio, Injection(Fault.JUNK, Verdict.WRONG)


def _run_away(utterance: _Utterance) -> tuple[Audio, Injection]:
    speech = utterance.say().audio
    babble = utterance.say(_babble(utterance, len(JUNK_SYLLABLES))).audio
    length = round(max(RUNAWAY_S, RUNAWAY_TIMES * speech.duration_s) * RATE)
    samples = np.concatenate([speech.samples, np.resize(babble.samples, length)])
    return replace(speech, samples=samples), Injection(Fault.RUNAWAY, Verdict.BROKEN)


def _noise(utterance: _Utterance, level: float) -> Audio:
    length = len(utterance.say().audio.samples)
    samples = np.random.default_rng(utterance.seed % 2**64).standard_normal(length, np.float32) * level
    return Audio(samples, RATE)


def _replace_with_noise(utterance: _Utterance) -> tuple[Audio, Injection]:
    return _noise(utterance, NOISE_LEVEL), Injection(Fault.NOISE, Verdict.BROKEN)


def _silence(utterance: _Utterance) -> tuple[Audio, Injection]:
    return _noise(utterance, 0.0), Injection(Fault.SILENCE, Verdict.BROKEN)


def _cut_off(utterance: _Utterance) -> tuple[Audio, Injection]:
    speech = utterance.say()
    start, end = (speech.spans[0][0], speech.spans[-1][1]) if speech.spans else (0, 1)
    samples = speech.audio.samples[: start + round(CUTOFF_SHARE * (end - start))]
    return Audio(samples, RATE), Injection(Fault.CUTOFF, Verdict.BROKEN)


def _say_nothing(_: _Utterance) -> tuple[Audio, Injection]:
    return Audio(np.zeros(0, np.float32), RATE), Injection(Fault.NO_AUDIO, Verdict.BROKEN)


def _splice(fault: Fault, verdict: Verdict, utterance: _Utterance) -> tuple[Audio, Injection]:
    """Cut into the finished speech, between its groups of phonemes."""
    speech, owners = utterance.say(), utterance.word_of_group()
    words = [WordVerdict("", None, start / RATE, end / RATE) for start, end in speech.spans]
    made = splice(Splice(fault), Recording(speech.audio, words), utterance.random)
    if made is None:
        return _add_junk(utterance)
    index = None if made.word is None else owners.get(made.word)
    return made.audio, Injection(fault, verdict, None if index is None else utterance.bare_word(index), index)


_SPLICED = {
    **dict.fromkeys((Fault.REPEAT, Fault.LEAK, Fault.TAIL, Fault.LOST), Verdict.WRONG),
    **dict.fromkeys((Fault.STUTTER, Fault.CLIPPED), Verdict.DEGRADED),
}
_INJECTORS: dict[Fault, Callable[[_Utterance], tuple[Audio, Injection]]] = {
    Fault.PHONEME: _change_phoneme,
    Fault.WORD: _change_word,
    Fault.JUNK: _add_junk,
    Fault.SILENCE: _silence,
    Fault.NOISE: _replace_with_noise,
    Fault.CUTOFF: _cut_off,
    Fault.RUNAWAY: _run_away,
    Fault.NO_AUDIO: _say_nothing,
    **{fault: partial(_splice, fault, verdict) for fault, verdict in _SPLICED.items()},
}
