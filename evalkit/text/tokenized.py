"""A text as words to be spoken: how each may be read, and how each reading sounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType

from evalkit.records import Pronunciations
from evalkit.text.english.sounds import Overrides, pronunciations_of, sounds_of
from evalkit.text.english.tokenizer import english_tokens
from evalkit.text.languages import base_language, foreign_tokens
from evalkit.text.markup import list_numbers, plain
from evalkit.text.phones import Phones, sound_key, split_phones
from evalkit.text.tokens import Token


@dataclass(frozen=True)
class OtherReading:
    """A way to read a word that suits some other sentence, such as "Drive" for the "Dr." of "Dr. Adams"."""

    name: str
    """For a reason: `"drive"`, or `rhyming with "near"`."""
    pronunciations: tuple[Phones, ...]
    ruled_out: bool
    """If so, these are not among the word's own pronunciations. If not, they are, but are less likely."""


@dataclass(frozen=True)
class Word:
    """One written word, or one unit that is read as a whole, such as "$5" or "3:30"."""

    written: str
    start: int
    end: int
    forms: tuple[str, ...]
    """Every ordinary reading in lower-case words, commonest first. "" when it may go unspoken."""
    pronunciations: tuple[Phones, ...] = ()
    """The phones of those readings, commonest first. There are none outside English."""
    sounds: tuple[Phones, ...] = field(default=(), repr=False)
    """Two words that share one of these are homophones."""
    guessed: bool = False
    """Whether the pronunciations come from spelling rules, where no dictionary and no suite has the word."""
    other_readings: tuple[OtherReading, ...] = ()


@dataclass(frozen=True)
class TokenizedText:
    """A text without its markup, and its words."""

    text: str
    language: str
    words: tuple[Word, ...]

    @property
    def is_english(self) -> bool:
        return base_language(self.language) == "en"


def tokenize(
    text: str,
    language: str = "en",
    pronunciations: Pronunciations = MappingProxyType({}),
    *,
    heard: bool = False,
) -> TokenizedText:
    """Read `text`. `pronunciations` replace the dictionary's, and `heard` marks a transcript."""
    spoken, tokens = _split(text, language)
    if base_language(language) != "en":
        return TokenizedText(spoken, language, tuple(map(_unpronounced, tokens)))
    own = {_lookup_key(word): tuple(map(split_phones, ways)) for word, ways in pronunciations.items()}
    tokens = _keep_whole(tokens, spoken, own)
    return TokenizedText(spoken, language, tuple(_pronounced(token, own, heard) for token in tokens))


def tokenize_written(text: str, language: str = "en") -> TokenizedText:
    """Like `tokenize` without pronunciations, so it needs no espeak and homophones stay apart."""
    spoken, tokens = _split(text, language)
    return TokenizedText(spoken, language, tuple(map(_unpronounced, tokens)))


def _split(text: str, language: str) -> tuple[str, list[Token]]:
    spoken = plain(text)
    tokens = english_tokens(spoken) if base_language(language) == "en" else foreign_tokens(spoken, language)
    markers = list_numbers(text)
    return spoken, [
        replace(token, readings=(*token.readings, ""))
        if token.written in markers and spoken[token.end : token.end + 2] in (". ", ") ")
        else token
        for token in tokens
    ]


def _lookup_key(word: str) -> str:
    return word.casefold().replace("’", "'").strip(" .")


def _keep_whole(tokens: list[Token], text: str, own: Mapping[str, Sequence[Phones]]) -> list[Token]:
    """Join the tokens of a name that the suite pronounces as one, such as "Saint-Saëns"."""
    longest = max(map(len, own), default=0)
    kept: list[Token] = []
    for token in tokens:
        kept.append(token)
        first = len(kept) - 2
        while first >= 0 and token.end - (start := kept[first].start) <= longest:
            if _lookup_key(written := text[start : token.end]) in own:
                reading = " ".join(part.readings[0] for part in kept[first:])
                kept[first:] = [Token(written, start, token.end, (reading,))]
            first -= 1
    return kept


def _unpronounced(token: Token) -> Word:
    return Word(token.written, token.start, token.end, token.forms)


def _pronounced(token: Token, own: Mapping[str, tuple[Phones, ...]], heard: bool) -> Word:
    if ways := own.get(_lookup_key(token.written)):
        return replace(_unpronounced(token), pronunciations=ways, sounds=tuple(map(sound_key, ways)))
    said = {word for form in token.forms for word in form.split()} if own else ()
    overrides: Overrides = tuple((word, own[word]) for word in sorted(said) if own.get(word))
    return replace(
        _unpronounced(token),
        pronunciations=pronunciations_of(token.readings, overrides, heard),
        sounds=sounds_of(token.readings, overrides, heard),
    )
