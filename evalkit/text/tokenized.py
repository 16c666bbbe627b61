"""A text as words to be spoken: how each may be read, and how each reading sounds."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from types import MappingProxyType

from evalkit.records import DEFAULT_LANGUAGE, Pronunciations
from evalkit.text.given import given_phones, mark_given
from evalkit.text.language_table import find_language
from evalkit.text.markup import list_numbers, plain
from evalkit.text.tags import asides
from evalkit.text.tokens import Token, Word


@dataclass(frozen=True)
class TokenizedText:
    """A text without its markup, and its words."""

    text: str
    language: str
    """The whole tag, for `find_language`."""
    words: tuple[Word, ...]
    asides: tuple[tuple[int, int], ...] = ()
    """The start and end, in `words`, of each bracketed passage that is spoken in full or not at all."""


def tokenize(
    text: str,
    language: str = DEFAULT_LANGUAGE,
    pronunciations: Pronunciations = MappingProxyType({}),
    *,
    heard: bool = False,
) -> TokenizedText:
    """Split `text` into pronounced words.

    `pronunciations` replace the dictionary's, and `heard` marks a transcript.
    """
    spoken, tokens = _split(text, language, keep_tags=heard)
    given = given_phones(pronunciations, language)
    words = find_language(language).pronounce(tokens, spoken, given, heard)
    tokenized = TokenizedText(spoken, language, mark_given(words, given))
    return tokenized if heard else _with_asides(tokenized)


def tokenize_written(text: str, language: str = DEFAULT_LANGUAGE) -> TokenizedText:
    """Split `text` into words with no pronunciations. This needs no espeak, and keeps homophones apart."""
    spoken, tokens = _split(text, language, keep_tags=True)
    return TokenizedText(spoken, language, tuple(token.as_word() for token in tokens))


def _split(text: str, language: str, keep_tags: bool) -> tuple[str, list[Token]]:
    """Return the text without its markup, and its tokens. The numbers of a list may go unspoken."""
    spoken = plain(text, keep_tags=keep_tags)
    markers = list_numbers(text)
    return spoken, [
        replace(token, readings=(*token.readings, ""))
        if token.written in markers and spoken[token.end : token.end + 2] in (". ", ") ")
        else token
        for token in find_language(language).split(spoken)
    ]


def _with_asides(tokenized: TokenizedText) -> TokenizedText:
    """Let bracketed words go unspoken, unless that would leave nothing to say."""
    words = list(tokenized.words)
    starts = [word.start for word in words]
    spans = [(bisect_left(starts, start), bisect_left(starts, end)) for start, end in asides(tokenized.text)]
    optional = [index for span in spans for index in range(*span)]
    if len(optional) == len(words):
        return tokenized
    for index in optional:
        words[index] = words[index].made_optional()
    return replace(tokenized, words=tuple(words), asides=tuple(span for span in spans if span[0] < span[1]))
