"""A text as words to be spoken: how each may be read, and how each reading sounds."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from types import MappingProxyType

import regex

from evalkit.records import DEFAULT_LANGUAGE, Pronunciations
from evalkit.text.forms.writing import CONTEXT_CHARACTERS
from evalkit.text.given import given_phones, mark_given
from evalkit.text.language_table import find_language
from evalkit.text.markup import list_numbers, plain
from evalkit.text.tags import asides
from evalkit.text.tokens import Source, Token, Word

_INITIALS = regex.compile(r"[A-Z]{2,12}|(?<=\b[A-Z][-,. ]{1,2})[A-Z]|[A-Z](?=[-,. ]{1,2}[A-Z]\b)")
"""Capitals that may be spelled out, and a capital in a row of them."""


@dataclass(frozen=True)
class TokenizedText:
    """A text without its markup, and its words."""

    text: str
    language: str
    """The whole tag, for `find_language`."""
    words: tuple[Word, ...]
    asides: tuple[tuple[int, int], ...] = ()
    """The start and end, in `words`, of each bracketed passage that is spoken in full or not at all."""

    def __hash__(self) -> int:
        """Leave out the words, which are slow to hash, and nearly always follow from the text."""
        return hash((self.text, self.language))


NO_TEXT = TokenizedText("", "", ())
"""What a listener is given with a clip whose text does not matter to it."""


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
    if heard:  # Whisper writes "10-15" whether it heard "to" or "minus".
        tokens = [
            replace(token, readings=token.readings + token.misreadings) if token.misreadings else token
            for token in tokens
        ]
    words = mark_given(find_language(language).pronounce(tokens, spoken, given, heard), given)
    tokenized = TokenizedText(spoken, language, words)
    return tokenized if heard else _with_asides(_with_sources(tokenized, tokens))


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


def _with_sources(tokenized: TokenizedText, tokens: list[Token]) -> TokenizedText:
    """Give each number, code and spelled string what `wrong_readings` needs."""
    text, in_dictionary = tokenized.text, find_language(tokenized.language).in_dictionary
    by_span = {(token.start, token.end): token for token in tokens}

    def with_source(word: Word) -> Word:
        token = by_span.get((word.start, word.end))
        if token is None or word.given or not word.pronunciations:
            return word
        if not token.kind:
            initials = _INITIALS.match(text, word.start)
            if (
                not initials
                or initials.end() != word.end
                or (len(word.written) > 1 and in_dictionary(word.written))
            ):
                return word
            token = replace(token, kind="initials")
        before, after = text[max(word.start - CONTEXT_CHARACTERS, 0) : word.start], text[word.end :]
        return replace(word, source=Source(tokenized.language, token, before, after[:CONTEXT_CHARACTERS]))

    return replace(tokenized, words=tuple(map(with_source, tokenized.words)))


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
