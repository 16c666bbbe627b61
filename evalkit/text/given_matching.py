"""Find a word whose pronunciation was given in a transcript, where Whisper has spelled it by ear."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones, split_phones
from evalkit.text.respelling import respelling_to_ipa
from evalkit.text.tokens import Word

_SPELLED_ALIKE = [
    set(phones.split())
    for phones in (
        "æ ɑ eɪ ɔ a",
        "ɛ i eɪ e",
        "ɪ i aɪ",
        "ɑ oʊ ɔ o",
        "ʌ u ʊ",
        "ɜ ɚ",
        "s z",
        "θ ð t",
        "ɡ dʒ",
        "n ŋ",
    )
]
"""The phones that one spelling may stand for, as "e" does in "Neve" and "Bev"."""
MAX_HEARD_LETTERS = 60
"""A longer word is a loop in the transcript."""
_WEAK_VOWELS = {"ə", "ɪ"}


def spelled_by_sound(
    expected: Sequence[Word], heard: Sequence[Word], phone_set: PhoneSet
) -> Iterator[tuple[int, int, int]]:
    """Yield the index of each given word, with the start and end of each run of heard words that says it."""
    for index, word in enumerate(expected):
        if not word.given:
            continue
        [ways] = phone_set.variants([word.pronunciations])
        for start in range(len(heard)):
            ends = {end for way in ways if way for end in _ends(way, 0, heard, start, phone_set)}
            yield from ((index, start, end) for end in sorted(ends))


def _ends(way: Phones, done: int, heard: Sequence[Word], start: int, phone_set: PhoneSet) -> Iterator[int]:
    """Yield the end of each run of heard words from `start` that says the rest of `way`."""
    if done == len(way):
        yield start
        return
    for phones in _ways_heard(heard[start]) if start < len(heard) else ():
        # Two words share the sound between them, as in "Shiv Vaughn".
        first = done - 1 if done and len(phones) > 1 and phones[0] == way[done - 1] else done
        if first + len(phones) <= len(way) and all(
            _may_be(way, place, phone, heard[start].guessed, phone_set)
            for place, phone in enumerate(phones, first)
        ):
            yield from _ends(way, first + len(phones), heard, start + 1, phone_set)


@lru_cache(maxsize=10_000)
def _ways_heard(word: Word) -> list[Phones]:
    """Return a known word's usual phones. An unknown spelling is also read letter by letter."""
    if not word.guessed or len(word.written) > MAX_HEARD_LETTERS:
        return list(filter(None, word.pronunciations[:1]))
    by_letter = map(split_phones, respelling_to_ipa(word.written.lower().replace("'", "")))
    return list(filter(None, dict.fromkeys((*word.pronunciations, *by_letter))))


def _may_be(way: Phones, place: int, phone: str, is_guessed: bool, phone_set: PhoneSet) -> bool:
    """Return whether a heard word's phone fits here. Only its spelling is known if its phones are guessed."""
    pair = {way[place], phone}
    if phone in phone_set.accepted(way, place):
        return True
    may_be_unstressed = pair <= set(ALL_VOWELS) and sum(one in ALL_VOWELS for one in way) > 1
    if may_be_unstressed and (way[place] == "ə" or (is_guessed and pair & _WEAK_VOWELS)):
        return True
    return is_guessed and any(pair <= alike for alike in _SPELLED_ALIKE)
