"""Texts with one word replaced by a real word that sounds almost the same, but not to a careful listener."""

from collections.abc import Iterator
from functools import cache
from random import Random

import wordfreq
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from evalkit.text.phone_alignment import align_phones
from evalkit.text.phones import Phones
from evalkit.text.tokenized import TokenizedText, tokenize
from evalkit.text.tokens import Word

VOCABULARY_SIZE = 4000
FEWEST_PHONES = 2


def with_near_words(text: TokenizedText, chance: Random) -> Iterator[tuple[str, int]]:
    """Yield the text with each of its words replaced in turn, in random order, and that word's index."""
    vocabulary = _vocabulary(text.language)
    for index, word in chance.sample(list(enumerate(text.words)), len(text.words)):
        if word.guessed or not word.pronunciations or min(map(len, word.pronunciations)) < FEWEST_PHONES:
            continue
        usual = word.pronunciations[0]
        near = process.extract(
            usual, list(vocabulary), scorer=Levenshtein.distance, score_cutoff=1, limit=None
        )
        others = [vocabulary[phones] for phones, _, _ in near]
        if others := [other for other in others if _sounds_different(other, word, text.language)]:
            yield text.text[: word.start] + chance.choice(others).written + text.text[word.end :], index


@cache
def _vocabulary(language: str) -> dict[Phones, Word]:
    """Return the language's commonest words, by their usual pronunciation."""
    texts = (tokenize(word, language) for word in wordfreq.top_n_list(language, VOCABULARY_SIZE))
    words = [text.words[0] for text in texts if len(text.words) == 1 and text.text.isalpha()]
    known = [word for word in words if word.pronunciations and all(word.pronunciations) and not word.guessed]
    return {word.pronunciations[0]: word for word in reversed(known)}


def _sounds_different(written: Word, said: Word, language: str) -> bool:
    """Tell whether no way to say one word passes for a way to say the other, in any accent."""
    return all(
        any(edit.cost for edit in align_phones(expected, heard, language))
        for expected in written.pronunciations
        for heard in said.pronunciations
    )
