"""A language whose words espeak-ng pronounces, with the foreign names that its sentences may hold."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import NamedTuple

import regex

from evalkit.text.alphabetic import vocabulary
from evalkit.text.alphabetic.sound_rules import apply_rules, with_variants
from evalkit.text.espeak import espeak_ipa
from evalkit.text.foreign import english_pronunciations, with_accent
from evalkit.text.ipa import inventory_phones, without_doubles
from evalkit.text.language import Language
from evalkit.text.phones import Phones
from evalkit.text.regexes import compiled
from evalkit.text.tokens import (
    GivenPronunciations,
    Token,
    Word,
    concatenated,
    in_one_accent,
    interleaved,
    join_given_names,
    lookup_key,
    parse_forms,
    unique,
)

MAX_PRONUNCIATIONS = 16
WAYS_PER_READING = 3
"""A number with many readings has this many pronunciations for each, if that is more."""
MAX_WORD_LETTERS = 80
"""A longer word is a transcript's loop, and is not worth pronouncing."""
NEAREST_PHONES = (
    "ɪ=i ʊ=u æ=a ɑ=o ɒ=o ʌ=a ə=e ɐ=a ɜ=e+r ɚ=e+r eɪ=e+j oʊ=o əʊ=o aɪ=a+j aʊ=a+w ɔɪ=o+j θ=t ð=d ɾ=t ɹ=r h="
)
"""What most of these languages put for the English phones that they lack."""

Ways = tuple[Phones, ...]

_WORD = regex.compile(r"[\p{L}\p{M}'’]+")
_CAMEL_CASE = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_INITIALISM = regex.compile(r"\p{Lu}{1,5}|(?i:[b-df-hj-np-tv-xz]{2,5}|[бвгджзклмнпрстфхцчшщ]{2,5})")


class _Said(NamedTuple):
    """How a word, or several in a row, may be said."""

    ways: Ways
    sounds: Ways
    guessed: bool = False


@dataclass(frozen=True, kw_only=True)
class EspeakLanguage(Language):
    """Rules are in the notation of `sound_rules`, and spellings in that of `ipa.inventory_phones`."""

    spells_out_letters: bool = False
    alphabet: str = "[a-zß-öø-ÿœ]"
    """A pattern for the letters that espeak is given. Others could make it switch language for good."""
    voices: tuple[str, ...]
    """The names of the espeak-ng voices, one for each accent. The first is the default accent."""
    regional_voices: tuple[tuple[str, str], ...] = ()
    """The regions of tags that put another voice first, each with that voice."""
    spellings: str
    """The phones for espeak's IPA, and for that of users."""
    contrasts: str = ""
    """More spellings, for what tells words apart although the inventory lacks it, such as length."""
    nearest: str
    """The phones for English ones, where they differ from `NEAREST_PHONES`."""
    rules: str = ""
    """Corrections to all of espeak's pronunciations."""
    variants: str = ""
    """Optional rules, each of which gives a word further pronunciations."""
    exceptions: str
    """Words with the IPA that replaces espeak's, for `parse_forms`."""
    hesitations: str
    """The same for sounds of hesitation, which may also go unspoken."""
    foreign_spelling: str
    """A regular expression for spellings that suggest a foreign word, such as "sh" in Spanish."""
    elision: str = "(?!)"
    """A pattern for the words that lose their vowel and join the next word with an apostrophe."""

    def split(self, text: str) -> list[Token]:
        return [
            replace(token, readings=(*token.readings, ""))
            if token.written.lower() in self._hesitations
            else token
            for token in super().split(text)
        ]

    def parse_ipa(self, ipa: str) -> Phones:
        return inventory_phones(ipa, self.spellings)

    def say_ipa(self, ipa: str, word: str) -> Ways:
        phones = self.parse_ipa(ipa)
        return with_variants(self.variants, (phones, apply_rules(self.rules, phones)))

    def say_respelling(self, respelling: str) -> Ways:
        return _in_sequence(
            [self._native(word, False) for word in respelling.lower().replace("-", "").split()]
        ).ways

    def accented(self, english: Phones) -> Phones:
        return with_accent(apply_rules("ɑ > a / _ ɹ", english), f"{NEAREST_PHONES} {self.nearest}")

    def pronounce(
        self, tokens: list[Token], text: str, given: GivenPronunciations, heard: bool
    ) -> list[Word]:
        tokens = join_given_names(tokens, text, given)
        return [
            self._word(token, _following(token, after, text), given, heard)
            for token, after in zip_longest(tokens, tokens[1:])
        ]

    def respellings(self, word: str) -> tuple[str, ...]:
        """Return the spellings in which espeak should be given a lower-case word, likeliest first."""
        return (word,)

    def unwritten_variants(self, word: str, ways: Ways) -> Ways:
        """Extend espeak's pronunciations of a spelling with others that the spelling allows."""
        return ways

    def before_word(self, word: str, ways: Ways, following: str) -> Ways:
        """Adapt a word's pronunciations to the word that follows it with no punctuation between them."""
        return ways

    @cached_property
    def _hesitations(self) -> dict[str, tuple[str, ...]]:
        return parse_forms(self.hesitations)

    @cached_property
    def _listed_ipa(self) -> dict[str, tuple[str, ...]]:
        return parse_forms(self.exceptions) | self._hesitations

    @cached_property
    def _ordered_voices(self) -> tuple[str, ...]:
        subtags = regex.split(r"[-_]", self.tag.lower())[1:]
        return unique((*(voice for region, voice in self.regional_voices if region in subtags), *self.voices))

    def _word(self, token: Token, following: str, given: GivenPronunciations, heard: bool) -> Word:
        if ways := given.get(lookup_key(token.written)):
            return replace(token.as_word(), pronunciations=ways, sounds=ways)
        if token.kind:
            return self._spoken_form(token, following, given, heard)
        is_plain = _WORD.fullmatch(token.written) and len(set(token.readings) - {""}) == 1
        if is_plain:  # Its form has lost the capitals and the letters, such as ß, that tell how to say it.
            readings = [token.written if reading else "" for reading in token.readings]
        else:
            readings = [one for one in token.readings if not compiled(r"\d").search(one)]
        said = [self._reading(one, following, given, heard) for one in readings or token.readings[:1]]
        limit = max(MAX_PRONUNCIATIONS, len(said))
        ways = interleaved(one.ways for one in said)[:limit]
        is_certain = is_plain and not said[0].guessed
        return replace(
            token.as_word(),
            pronunciations=ways if any(ways) else (),
            sounds=tuple(filter(None, interleaved(one.sounds for one in said)))[:limit],
            guessed=not is_certain or len(ways) == limit,  # At the limit, a right one may have been cut.
        )

    def _spoken_form(self, token: Token, following: str, given: GivenPronunciations, heard: bool) -> Word:
        """Pronounce a number or a code. A code may also be said wholly in English, as "B2B" is."""
        said = [self._reading(one, following, given, heard, is_form=True) for one in token.readings]
        if token.kind == "code":
            said.append(self._english(token.written, heard))
        limit = max(MAX_PRONUNCIATIONS, WAYS_PER_READING * len(said))
        ways = interleaved(one.ways for one in said)[:limit]
        sounds = tuple(filter(None, interleaved(one.sounds for one in said)))[:limit]
        return replace(
            token.as_word(), pronunciations=ways * any(ways), sounds=sounds, guessed=said[0].guessed
        )

    def _reading(
        self, reading: str, following: str, given: GivenPronunciations, heard: bool, is_form: bool = False
    ) -> _Said:
        words = unicodedata.normalize("NFKC", reading).replace("’", "'").split()
        parts = []
        for word, after in zip_longest(words, words[1:], fillvalue=following) if words else ():
            said = self._word_of_form(word, heard) if is_form else self._elided_word(word, given, heard)
            parts.append(said._replace(ways=self.before_word(word.lower(), said.ways, after.lower())))
        whole = _in_sequence(parts)
        if not is_form:
            return whole
        ways = in_one_accent([part.ways for part in parts], MAX_PRONUNCIATIONS)
        return whole._replace(ways=tuple(map(without_doubles, ways)))

    @lru_cache(maxsize=50_000)  # noqa: B019 (A language lives as long as the process.)
    def _word_of_form(self, word: str, heard: bool) -> _Said:
        """Pronounce a word of a spoken form. It is native, or a letter's name, unless it came from a code."""
        if word.islower():
            return self._native(word, heard)
        if len(word) == 1 and compiled(self.alphabet).match(word.lower()):
            return self._from_espeak(word.lower(), heard)
        return self._any_word(word, heard)

    def _elided_word(self, word: str, given: GivenPronunciations, heard: bool) -> _Said:
        """Pronounce a word. A name after an elided word, as in "l'iPhone", is pronounced as it is alone."""
        if ways := given.get(lookup_key(word)):
            return _Said(ways, ways)
        elided, _, rest = word.partition("'")
        if rest and compiled(self.elision).fullmatch(elided.lower()):
            name = self._elided_word(rest, given, heard)
            if name.guessed or lookup_key(rest) in given or rest.lower() in self._listed_ipa:
                before_vowel = self._native(f"{elided.lower()}'i", heard)
                consonants = _Said((before_vowel.ways[0][:-1],), (before_vowel.sounds[0][:-1],))
                return _in_sequence([consonants, name])
        return self._any_word(word, heard)

    @lru_cache(maxsize=50_000)  # noqa: B019 (A language lives as long as the process.)
    def _any_word(self, word: str, heard: bool) -> _Said:
        """Pronounce a word natively, and also as initials or as English if it may be either."""
        if len(word) > MAX_WORD_LETTERS:
            return _Said((), (), guessed=True)
        native = self._native(word.lower(), heard)
        if word.lower() in self._listed_ipa and not word.isupper():
            return native
        if len(parts := _CAMEL_CASE.split(word)) > 1:
            in_parts = _in_sequence([self._any_word(part, heard) for part in parts])
            return _either([self._english(word, heard), in_parts, native])
        choices = [native]
        if is_initialism := bool(_INITIALISM.fullmatch(word)):
            choices.append(_in_sequence([self._from_espeak(letter, heard) for letter in word.lower()]))
        if len(word) == 1 and word.lower() in self._listed_ipa:
            return _either(choices)._replace(guessed=False)
        if not native.ways or self._may_be_english(word, is_initialism):
            is_in_alphabet = compiled(self.alphabet).match(word.lower())
            is_first = not is_in_alphabet or (len(word) > 1 and vocabulary.is_english(word, self.code))
            choices.insert(0 if is_first else len(choices), self._english(word, heard))
        if len(choices) > 1:
            return _either(choices)
        is_rare_name = word[0].isupper() and not self.in_dictionary(word)
        return native._replace(guessed=is_rare_name)

    def _may_be_english(self, word: str, is_initialism: bool) -> bool:
        if not compiled(r"[A-Za-z']{2,}|[A-Z]").fullmatch(word):
            return False
        looks_foreign = bool(compiled(self.foreign_spelling).search(word))
        return is_initialism or vocabulary.may_be_english(word, self.code, looks_foreign)

    def _english(self, word: str, heard: bool) -> _Said:
        """Pronounce a word as English, first with the language's accent and then without it."""
        english = english_pronunciations(word, heard)
        accented = tuple(map(self.accented, english))
        return _Said(interleaved([[apply_rules(self.rules, way) for way in accented], english]), accented)

    def _native(self, word: str, heard: bool) -> _Said:
        if word in self._listed_ipa:
            return self._from_ipa(self._listed_ipa[word])
        choices = []
        for spelling in self.respellings(word):
            said = self._from_espeak(spelling, heard)
            ways = with_variants(self.variants, self.unwritten_variants(spelling, said.ways))
            choices.append(said._replace(ways=ways))
        return _either(choices)._replace(guessed=False)

    def _from_espeak(self, word: str, heard: bool) -> _Said:
        """Pronounce a word in each accent. Unknown marks are lost, and other scripts are not read."""
        known = compiled(rf"(?:{self.alphabet}|[0-9'.,])+")
        letters = "".join(one if known.match(one) else unicodedata.normalize("NFD", one)[0] for one in word)
        letters = compiled(r"[\p{M}\p{Lm}]").sub("", letters)
        if not known.fullmatch(letters):
            return _Said((), ())
        said = self._from_ipa(espeak_ipa(letters, voice, heard=heard) for voice in self._ordered_voices)
        return said._replace(ways=tuple(apply_rules(self.rules, phones) for phones in said.ways))

    def _from_ipa(self, transcriptions: Iterable[str]) -> _Said:
        # espeak says some loans in English phones, so the nearest ones are needed here too.
        spellings = f"{NEAREST_PHONES} {self.nearest} {self.spellings}"
        ipa = unique(filter(None, transcriptions))
        return _Said(
            tuple(inventory_phones(one, spellings) for one in ipa),
            tuple(inventory_phones(one, f"{spellings} {self.contrasts}") for one in ipa),
        )


def _following(token: Token, after: Token | None, text: str) -> str:
    """Return the first word of the next token, unless punctuation parts the two."""
    is_joined = after and text[token.end : after.start].strip() in ("", "-")
    return after.readings[0].partition(" ")[0] if after and is_joined else ""


def _either(choices: Sequence[_Said]) -> _Said:
    ways, sounds = interleaved(one.ways for one in choices), interleaved(one.sounds for one in choices)
    return _Said(ways, sounds, guessed=True)


def _in_sequence(parts: Sequence[_Said]) -> _Said:
    return _Said(
        tuple(map(without_doubles, concatenated([part.ways for part in parts], MAX_PRONUNCIATIONS))),
        concatenated([part.sounds for part in parts], MAX_PRONUNCIATIONS),
        any(part.guessed for part in parts),
    )
