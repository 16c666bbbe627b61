"""Faults that are made by having a synthetic voice say a text wrongly."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from random import Random

import numpy as np

from evalkit.audio.wav import Audio
from evalkit.faults.recording import Faulty

# Every English accent tells each sound from its replacements, and by more than voicing.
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
NEAR_SOUNDS = dict(zip("lɹwvbpdtɡkmnszʃθðfɪiɛæʌɑ", "wlvwpbtdkɡnmʃsssdhiɪæɑɔʌ", strict=True))
SLURRED_SOUNDS = (2, 3)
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
class Speech:
    """Synthesised audio, and where each space-separated group of its phonemes lies in it."""

    audio: Audio
    spans: tuple[tuple[int, int], ...]
    """The start and the end of each group, in samples."""


@dataclass(frozen=True)
class Repertoire:
    """What the faults say in place of the text, in a voice's notation. The defaults are English, in IPA."""

    stress_mark: str = "ˈ"
    changes: Sequence[tuple[re.Pattern[str], Mapping[str, Sequence[str]]]] = (
        (_STRESSED_ONSET, CONSONANT_CHANGES),
        (_STRESSED_VOWEL, VOWEL_CHANGES),
    )
    """Patterns whose first group is a phoneme, each with the replacements for the phonemes that it finds."""
    other_words: Sequence[str] = OTHER_WORDS
    junk_syllables: Sequence[str] = JUNK_SYLLABLES
    spell_out: Callable[[Sequence[str]], list[str]] = list
    """Writes each group as phonemes, for a voice whose groups are written words."""


@dataclass(frozen=True)
class Utterance:
    """A text, and the voice that is about to say it."""

    text: str
    seed: int
    phonemes_of: Callable[[str], str]
    synthesise: Callable[[str], Speech]
    """Says a string of phonemes."""
    repertoire: Repertoire = Repertoire()

    @cached_property
    def words(self) -> list[str]:
        return self.text.split()

    @cached_property
    def groups(self) -> list[str]:
        """The phonemes, split at spaces. espeak joins some words into one group, and a number has many."""
        return self.phonemes_of(self.text).split()

    @cached_property
    def word_of_group(self) -> dict[int, int]:
        """For each group that clearly belongs to one word, that word's index."""
        alone = [
            (index, _MARKS.sub("", group))
            for index, word in enumerate(self.words)
            for group in self.phonemes_of(word).split()
        ]
        together = [_MARKS.sub("", group) for group in self.groups]
        blocks = SequenceMatcher(None, together, [group for _, group in alone], False).get_matching_blocks()
        return {a + step: alone[b + step][0] for a, b, size in blocks for step in range(size)}

    @cached_property
    def spelled_groups(self) -> list[str]:
        return self.repertoire.spell_out(self.groups)

    def word_of_stressed_group(self) -> dict[int, int]:
        mark, groups = self.repertoire.stress_mark, self.spelled_groups
        return {group: word for group, word in self.word_of_group.items() if mark in groups[group]}

    def bare_word(self, index: int) -> str:
        """Return a word without the punctuation around it."""
        return _EDGE_PUNCTUATION.sub("", self.words[index])

    def say(self, groups: list[str] | None = None) -> Speech:
        """Say these groups of phonemes, or by default the text's own."""
        return self.synthesise(" ".join(groups or self.groups))


def change_phoneme(utterance: Utterance, random: Random) -> Faulty | None:
    """Replace a stressed vowel, or the consonant before one."""
    places = [
        (group, match, changes)
        for group in utterance.word_of_stressed_group()
        for pattern, changes in utterance.repertoire.changes
        for match in pattern.finditer(utterance.spelled_groups[group])
    ]
    if not places:
        return None
    group, match, changes = random.choice(places)
    after = random.choice(changes[match[1]])
    groups = list(utterance.groups)
    groups[group] = match.string[: match.start(1)] + after + match.string[match.end(1) :]
    return Faulty(utterance.say(groups).audio, utterance.word_of_group[group], before=match[1], after=after)


def change_word(utterance: Utterance, random: Random) -> Faulty | None:
    """Replace a stressed word with one that begins differently."""
    if not (indices := sorted(set(utterance.word_of_stressed_group().values()))):
        return None
    index = random.choice(indices)
    word = utterance.bare_word(index)
    others = utterance.repertoire.other_words
    other = random.choice([other for other in others if other.lower()[:2] != word.lower()[:2]])
    words = list(utterance.words)
    words[index] = words[index].replace(word, other, 1) if word else other
    audio = utterance.say(utterance.phonemes_of(" ".join(words)).split()).audio
    return Faulty(audio, index, before=word, after=other)


def slur(utterance: Utterance, random: Random) -> Faulty:
    """Replace a few sounds with near ones. Whisper often corrects such speech."""
    sounds = list(" ".join(utterance.groups))
    places = [place for place, sound in enumerate(sounds) if sound in NEAR_SOUNDS]
    for place in random.sample(places, min(random.choice(SLURRED_SOUNDS), len(places))):
        sounds[place] = NEAR_SOUNDS[sounds[place]]
    return Faulty(utterance.synthesise("".join(sounds)).audio)


def add_junk(utterance: Utterance, random: Random) -> Faulty:
    junk = random.sample(utterance.repertoire.junk_syllables, JUNK_TAIL_SYLLABLES)
    return Faulty(utterance.say([*utterance.groups, *junk]).audio)


def run_away(utterance: Utterance, random: Random) -> Faulty:
    """Follow the text with a long loop of babble."""
    audio = utterance.say().audio
    syllables = utterance.repertoire.junk_syllables
    babble = utterance.say(random.sample(syllables, len(syllables))).audio
    length = round(max(RUNAWAY_S, RUNAWAY_TIMES * audio.duration_s) * audio.rate)
    return Faulty(Audio(np.concatenate([audio.samples, np.resize(babble.samples, length)]), audio.rate))


def replace_with_noise(utterance: Utterance, _: Random) -> Faulty:
    return _white_noise(utterance, NOISE_LEVEL)


def replace_with_silence(utterance: Utterance, _: Random) -> Faulty:
    return _white_noise(utterance, 0.0)


def _white_noise(utterance: Utterance, level: float) -> Faulty:
    audio = utterance.say().audio
    noise = np.random.default_rng(utterance.seed % 2**64).standard_normal(len(audio.samples), np.float32)
    return Faulty(Audio(noise * level, audio.rate))


def cut_off(utterance: Utterance, _: Random) -> Faulty:
    speech = utterance.say()
    start, end = (speech.spans[0][0], speech.spans[-1][1]) if speech.spans else (0, 1)
    samples = speech.audio.samples[: start + round(CUTOFF_SHARE * (end - start))]
    return Faulty(Audio(samples, speech.audio.rate))


def say_nothing(utterance: Utterance, _: Random) -> Faulty:
    rate = utterance.synthesise("").audio.rate
    return Faulty(Audio(np.zeros(0, np.float32), rate))
