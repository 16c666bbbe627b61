"""A text as words to be spoken: how each may be read, and how each reading sounds."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType

from evalkit.records import Pronunciations
from evalkit.text.english import heteronyms
from evalkit.text.english.sentence import Neighbours, unlikely_expansions
from evalkit.text.english.sounds import Overrides, is_guessed, pronunciations_of, sounds_of
from evalkit.text.english.tokenizer import english_tokens
from evalkit.text.languages import base_language, foreign_tokens, is_mandarin
from evalkit.text.mandarin.phones import syllable_phones
from evalkit.text.mandarin.pinyin import character_syllables, form_phones, is_erhua
from evalkit.text.mandarin.tokenizer import mandarin_tokens
from evalkit.text.markup import list_numbers, plain
from evalkit.text.phones import Phones, sound_key, split_phones
from evalkit.text.tags import asides
from evalkit.text.tokens import Token, unique

_SuiteWords = Mapping[str, tuple[Phones, ...]]


@dataclass(frozen=True)
class OtherReading:
    """A way to read a word that suits some other sentence, such as "Drive" for the "Dr." of "Dr. Adams"."""

    name: str
    """Completes "WORD was read as ...", quotes included: `"drive"`, or `in "near"`."""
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
    """The phones of those readings, commonest first. English and Mandarin each have their own phones.

    There are none in other languages, nor for an English word in a Mandarin sentence.
    """
    sounds: tuple[Phones, ...] = field(default=(), repr=False)
    """Two words that share one of these are homophones."""
    guessed: bool = False
    """Whether the pronunciations come from spelling rules, where no dictionary and no suite has the word."""
    other_readings: tuple[OtherReading, ...] = ()
    pinyin: tuple[str, ...] = field(default=(), repr=False)
    """A Mandarin character's syllables, with a tone number where the tone is fixed."""


@dataclass(frozen=True)
class TokenizedText:
    """A text without its markup, and its words."""

    text: str
    language: str
    words: tuple[Word, ...]
    asides: tuple[tuple[int, int], ...] = ()
    """The start and end, in `words`, of each bracketed passage that is spoken in full or not at all."""

    @property
    def is_english(self) -> bool:
        return base_language(self.language) == "en"

    @property
    def is_mandarin(self) -> bool:
        return is_mandarin(self.language)


def tokenize(
    text: str,
    language: str = "en",
    pronunciations: Pronunciations = MappingProxyType({}),
    *,
    heard: bool = False,
) -> TokenizedText:
    """Read `text`. `pronunciations` replace the dictionary's, and `heard` marks a transcript."""
    spoken, tokens = _split(text, language, keep_tags=heard)
    own = {_lookup_key(word): tuple(map(split_phones, ways)) for word, ways in pronunciations.items()}
    if base_language(language) == "en":
        tokens = _keep_whole(tokens, spoken, own)
        words = [
            _english(token, own, heard)
            if heard or _lookup_key(token.written) in own
            else _english_in_sentence(tokens, index, spoken, own)
            for index, token in enumerate(tokens)
        ]
    elif is_mandarin(language):
        syllables = character_syllables(spoken)
        words = [_mandarin(token, syllables.get(token.start, ()), spoken, own, heard) for token in tokens]
    else:
        words = [_unpronounced(token) for token in tokens]
    tokenized = TokenizedText(spoken, language, tuple(words))
    return tokenized if heard else _with_asides(tokenized)


def tokenize_written(text: str, language: str = "en") -> TokenizedText:
    """Like `tokenize` without pronunciations, so it needs no espeak and homophones stay apart."""
    spoken, tokens = _split(text, language, keep_tags=True)
    return TokenizedText(spoken, language, tuple(map(_unpronounced, tokens)))


def _split(text: str, language: str, keep_tags: bool) -> tuple[str, list[Token]]:
    spoken = plain(text, keep_tags=keep_tags)
    if base_language(language) == "en":
        tokens = english_tokens(spoken)
    else:
        tokens = mandarin_tokens(spoken) if is_mandarin(language) else foreign_tokens(spoken, language)
    markers = list_numbers(text)
    return spoken, [
        replace(token, readings=(*token.readings, ""))
        if token.written in markers and spoken[token.end : token.end + 2] in (". ", ") ")
        else token
        for token in tokens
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
        words[index] = _optional(words[index])
    return replace(tokenized, words=tuple(words), asides=tuple(span for span in spans if span[0] < span[1]))


def _optional(word: Word) -> Word:
    ways = tuple(dict.fromkeys((*word.pronunciations, ()))) if word.pronunciations else ()
    return replace(word, forms=unique((*word.forms, "")), pronunciations=ways)


def _lookup_key(word: str) -> str:
    return word.casefold().replace("’", "'").strip(" .")


def _keep_whole(tokens: list[Token], text: str, own: _SuiteWords) -> list[Token]:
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


def _english(token: Token, own: _SuiteWords, heard: bool) -> Word:
    if ways := own.get(_lookup_key(token.written)):
        return replace(_unpronounced(token), pronunciations=ways, sounds=tuple(map(sound_key, ways)))
    said = {word for form in token.forms for word in form.split()} if own else ()
    overrides: Overrides = tuple((word, own[word]) for word in sorted(said) if own.get(word))
    return replace(
        _unpronounced(token),
        pronunciations=pronunciations_of(token.readings, overrides, heard),
        sounds=sounds_of(token.readings, overrides, heard),
        guessed=is_guessed(token, own),
    )


def _english_in_sentence(tokens: Sequence[Token], index: int, text: str, own: _SuiteWords) -> Word:
    """The word without the readings that its sentence rules out."""
    token = tokens[index]
    if unlikely := unlikely_expansions(tokens, index, text):
        kept = sorted((form for form in token.readings if not unlikely.get(form)), key=unlikely.__contains__)
        others = tuple(
            OtherReading(f'"{form}"', pronunciations_of((form,), (), False), ruled_out)
            for form, ruled_out in unlikely.items()
        )
        return replace(_english(replace(token, readings=tuple(kept)), own, False), other_readings=others)
    word = _english(token, own, False)
    if len(word.forms) > 1 or word.forms[0] not in heteronyms.SENSES:
        return word
    spelling, neighbours = word.forms[0], Neighbours.of(tokens, index, text)
    allowed, excluded = heteronyms.ranked_senses(spelling, neighbours)
    if token.written.istitle() and neighbours.before[0]:  # It may be a name.
        allowed, excluded = allowed + excluded, []
    ways = {sense: heteronyms.said_as(sense, spelling, word.pronunciations) for sense in allowed + excluded}
    sounds = (sound_key(way) for sense in allowed for way in heteronyms.said_as(sense, spelling, word.sounds))
    return replace(
        word,
        pronunciations=tuple(way for sense in allowed for way in ways[sense]),
        sounds=tuple(dict.fromkeys(sounds)),
        other_readings=tuple(OtherReading(one.name, ways[one], one in excluded) for one in list(ways)[1:]),
    )


def _mandarin(token: Token, syllables: tuple[str, ...], text: str, own: _SuiteWords, heard: bool) -> Word:
    """`syllables` are those of a character. A number, a symbol or an English word has none."""
    if syllables:
        ways = tuple(dict.fromkeys(map(syllable_phones, syllables)))
        word = replace(_unpronounced(token), pronunciations=ways, sounds=ways, pinyin=syllables)
        return _optional(word) if is_erhua(text, token.start) else word
    phones = {form: form_phones(form) for form in token.readings}
    ways = (
        tuple(dict.fromkeys(way for way in phones.values() if way is not None))
        if any(phones.values())
        else ()
    )
    foreign = tuple(form for form, way in phones.items() if way is None)
    english = _english(replace(token, readings=foreign), own, heard).sounds if foreign else ()
    return replace(_unpronounced(token), pronunciations=ways, sounds=ways + english, guessed=bool(foreign))
