"""Labelled clips made from good ones: by cutting into the audio, or by pairing it with another text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from evalkit.audio.speech import at_rate
from evalkit.audio.wav import Audio
from evalkit.faults.catalogue import FAULTS
from evalkit.faults.recording import Recording
from evalkit.records import WordVerdict
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import TokenizedText

IN_WORDS = ("repeat", "stutter", "leak", "tail", "clipped")
IN_SENTENCES = (*IN_WORDS, "lost", "swapped")
RARER_SPLICES = ("lost-short", "lost-digit")
HARMLESS_EDITS = ("short-pause", "breath", "codec")
BESIDE_THE_WORDS = ("long-pause", "hum", "music", "hiss", "breathing")
OVER_THE_WORDS = ("underruns", "echo", "second-reply")
FLAWS = (*BESIDE_THE_WORDS, *OVER_THE_WORDS)
"""These change no word, and so should change no verdict."""
FEWEST_SENTENCE_WORDS = 3


class Made(NamedTuple):
    fault: str
    is_good: bool
    audio: Audio
    text: str
    language: str
    word: int | None = None
    """The index in `text` of the word at fault, or of the word after added speech."""
    at_s: float | None = None


class Source(NamedTuple):
    """A good clip, and texts that it does not say."""

    speech: Recording
    text: TokenizedText
    other_text: TokenizedText
    foreign_text: TokenizedText

    def with_text(self, fault: str, text: str, word: int | None = None) -> Made:
        return Made(fault, False, self.speech.audio, text, self.text.language, word)

    def joined(self, *parts: str) -> str:
        space = " " if find_language(self.text.language).is_spaced or " " in self.text.text else ""
        return space.join(filter(None, (part.strip() for part in parts)))


def make(name: str, source: Source, chance: Random) -> Iterator[Made]:
    """Yield what this splice, edit, variation, flaw or change of text makes of a clip, if anything."""
    if name in TEXT_CHANGES:
        yield from (
            TEXT_CHANGES[name](source, chance) if len(source.text.words) >= FEWEST_SENTENCE_WORDS else ()
        )
    elif name in VARIATIONS:
        audio = VARIATIONS[name](source.speech, chance)
        yield Made(name, True, audio, source.text.text, source.text.language)
    elif made := FAULTS[name].make(source.speech, chance):
        is_good = FAULTS[name].verdict == "correct"
        word = made.word if made.word is None or name not in ("repeat", "tail") else made.word + 1
        yield Made(name, is_good, made.audio, source.text.text, source.text.language, word, made.start_s)


def with_rough_times(words: Sequence[WordVerdict], chance: Random) -> list[WordVerdict]:
    """Move the cuts between words by a little, as another aligner would place them."""
    moved = list(words)
    for index, (word, following) in enumerate(pairwise(words)):
        if word.end_s and following.start_s and following.start_s - word.end_s < 0.2:
            cut_s = chance.uniform(word.end_s - 0.01, following.start_s + 0.01)
            moved[index], moved[index + 1] = (
                replace(moved[index], end_s=cut_s),
                replace(following, start_s=cut_s),
            )
    return moved


def _other_speaker(speech: Recording, chance: Random) -> Audio:
    """Play a clip a little faster and higher, or slower and lower."""
    return Audio(at_rate(speech.samples, 100, 100 + chance.choice([-10, -6, 6, 10])), speech.rate)


def _tight_ending(speech: Recording, chance: Random) -> Audio:
    """Fade out over the end of the last word and stop there, as a talker does that trims its clips."""
    start, end = speech.spans[max(speech.spans)]
    end -= min(round((end - start) * chance.uniform(0, 0.12)), speech.samples_in(0.05))
    fade = min(round((end - start) * chance.uniform(0, 0.25)), speech.samples_in(0.1))
    return Audio(speech.samples[:end] * np.minimum(np.arange(end)[::-1] / max(fade, 50), 1), speech.rate)


VARIATIONS = {"other speaker": _other_speaker, "tight ending": _tight_ending}
"""These give the fit more good speech than the few real talkers do."""


def _word_not_written(source: Source, chance: Random) -> Iterator[Made]:
    text, index = source.text.text, chance.randrange(len(source.text.words))
    word = source.text.words[index]
    yield source.with_text("word not written", source.joined(text[: word.start], text[word.end :]), index)


def _word_not_said(source: Source, chance: Random) -> Iterator[Made]:
    text, index = source.text.text, chance.randrange(len(source.text.words))
    start, added = source.text.words[index].start, chance.choice(source.other_text.words)
    if "" not in added.forms:
        yield source.with_text(
            "word not said", source.joined(text[:start], added.written, text[start:]), index
        )


def _written_twice(source: Source, chance: Random) -> Iterator[Made]:
    """Write a word twice, and pair that with audio that says it once, and with audio that says it twice."""
    repeated = FAULTS["repeat"].make(source.speech, chance)
    text, word = source.text.text, source.text.words[repeated.word]
    twice = source.joined(text[: word.end], word.written) + text[word.end :]
    yield source.with_text("written twice, said once", twice, repeated.word)
    yield Made("written and said twice", True, repeated.audio, twice, source.text.language)


def _other_text(source: Source, _: Random) -> Iterator[Made]:
    if source.other_text.text != source.text.text:
        yield source.with_text("other text", source.other_text.text)


def _other_language(source: Source, _: Random) -> Iterator[Made]:
    foreign = source.foreign_text
    yield Made("other language", False, source.speech.audio, foreign.text, foreign.language)


def _sentence_not_said(source: Source, chance: Random) -> Iterator[Made]:
    texts = chance.sample([source.text.text, source.other_text.text], 2)
    yield source.with_text("sentence not said", source.joined(*texts))


def _end_not_written(source: Source, chance: Random) -> Iterator[Made]:
    count = chance.randrange(1, len(source.text.words) - 1)
    yield source.with_text("end not written", source.text.text[: source.text.words[count - 1].end], count)


TEXT_CHANGES: dict[str, Callable[[Source, Random], Iterator[Made]]] = {
    "word not written": _word_not_written,
    "word not said": _word_not_said,
    "written twice": _written_twice,
    "other text": _other_text,
    "other language": _other_language,
    "sentence not said": _sentence_not_said,
    "end not written": _end_not_written,
}
