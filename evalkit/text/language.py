"""Everything that differs between languages. `language_table.find_language` gives the one for a tag."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from evalkit.text.forms.scanner import split
from evalkit.text.forms.writing import Writing
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones, split_phones
from evalkit.text.tokens import MAX_READINGS, GivenPronunciations, Token, Word, concatenated


@dataclass(frozen=True)
class StageDirections:
    """Patterns that tell a stage direction from other words in brackets. They ignore letter case."""

    sounds: str
    """Words for sounds, such as `laughs`, which are directions anywhere in a sentence."""
    manners: str
    """These are directions only at the start of a clause: "he was [angry] with us" is an editor's word."""
    prose: str = ""
    """A passage that matches this is no direction, whatever else it holds."""


class ScriptDoubt(NamedTuple):
    """Why a text in a language's script may be in another language, and the codes that may be meant."""

    cause: str
    examples: str


@dataclass(frozen=True, kw_only=True)
class Language:
    """How a language is written and spoken. Each has a folder that subclasses this and makes one value."""

    code: str = ""
    """Whisper's code for the spoken language, such as `pt`. Runs store it. `find_language` sets it."""
    tag: str = ""
    """The whole tag that it was found by, such as `pt-BR`. `find_language` sets it."""
    name: str = ""

    read_aloud: str = "Read the following text aloud, exactly as written, and say nothing else: "
    """The instruction that comes before the text of a `read` case."""
    full_stop: str = "."
    is_spaced: bool = True
    """False if words have no spaces between them, or if writers place the spaces differently."""
    attaches_particles: bool = False
    """Whether particles are written onto a noun, so that a right answer may end inside a word."""
    spells_out_letters: bool = True
    """Whether one letter in a spoken form is that letter's name, so that "I T" is not the word "it"."""
    is_scored_by_character: bool = False
    """Whether published error rates compare its characters as written, so that a homophone is an error."""
    inside_number: str = ""
    """A pattern for a boundary between two words of one number, as after "twenty" in "twenty-four"."""

    stage_directions: StageDirections | None = None
    """The patterns of its stage directions. Any text is searched for those of every language."""
    script_doubt: Callable[[str], ScriptDoubt | None] = lambda words: None
    """Check words whose language was inferred from their script alone."""
    in_dictionary: Callable[[str], bool]
    """Return whether a word is an ordinary one, which Whisper can be expected to spell."""
    writing: Writing | None = None
    """How it reads numbers, codes and the like. A language without this must override `split`."""
    phone_set: PhoneSet
    has_pronunciations: bool = True
    """Without them, words are compared as written, and the phoneme listener abstains."""

    def spoken_code(self, subtags: Sequence[str]) -> str:
        """Return the code of the language that a tag names, given the tag's parts in lower case."""
        return subtags[0]

    def split(self, text: str) -> list[Token]:
        """Split a text without markup into tokens, each with its spoken forms. Punctuation is left out."""
        assert self.writing
        return split(self.writing, text)

    def pronounce(
        self, tokens: list[Token], text: str, given: GivenPronunciations, heard: bool
    ) -> list[Word]:
        """Give the tokens of `text` their pronunciations. `heard` marks a transcript."""
        return [token.as_word() for token in tokens]

    def parse_ipa(self, ipa: str) -> Phones:
        """Return the phones of a pronunciation that a user wrote in IPA.

        These are English phones, unless a language overrides this with `ipa.inventory_phones`.
        """
        return split_phones(ipa)

    def say_ipa(self, ipa: str, word: str) -> tuple[Phones, ...]:
        """Return the ways to say a word whose IPA a user gave, with the variants of a dictionary's word."""
        return (self.parse_ipa(ipa),)

    def say_respelling(self, respelling: str) -> tuple[Phones, ...]:
        """Pronounce a respelling that is in the language's own spelling, such as kana. Others get nothing."""
        if regex.search(r"\p{Latin}", respelling):
            return ()
        letters = regex.sub(r"[\s-]", "", respelling)
        words = self.pronounce(self.split(letters), letters, {}, False)
        return concatenated([word.pronunciations for word in words], MAX_READINGS)

    def accented(self, english: Phones) -> Phones:
        """Return English phones as the language's speakers say them."""
        return english

    def inflect_given(self, word: str, ways: tuple[Phones, ...]) -> GivenPronunciations:
        """Return the forms of a word, such as its possessive, that follow from its given pronunciations."""
        return {}

    def tones_differ(self, expected: Word, heard: Word, following: Word | None) -> bool:
        """Return whether a homophone has another tone. `following` is the word after `expected`."""
        return False
