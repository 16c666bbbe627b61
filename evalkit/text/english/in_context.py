"""Pronouncing each English word as its sentence calls for."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from evalkit.text.english import casual, dictionary, heteronyms
from evalkit.text.english.lexicon import SOMETIMES_SPELLED
from evalkit.text.english.sentence import Neighbours, unlikely_expansions
from evalkit.text.english.token_phones import pronounced, pronunciations_of
from evalkit.text.phones import sound_key
from evalkit.text.tokens import (
    GivenPronunciations,
    OtherReading,
    Token,
    Word,
    join_given_names,
    lookup_key,
    spelled,
)

MIN_CLEAR_WORD_LETTERS = 4
"""Shorter capitals are often initials that happen to make a word, such as SAT and CAD."""

_AFTER_HOUR = regex.compile(
    r"(?i)(?<=(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|teen|ty|clock) )am"
)


def english_words(tokens: list[Token], text: str, given: GivenPronunciations, heard: bool) -> list[Word]:
    """Pronounce the tokens of `text`. A transcript's words keep all their readings."""
    tokens = join_given_names(tokens, text, given)
    has_content = not all(map(casual.is_hesitation, tokens))
    words = []
    for index, token in enumerate(tokens):
        if heard or token.kind or lookup_key(token.written) in given:
            words.append(pronounced(token, given))
        else:
            word = _with_weak_forms(_in_sentence(tokens, index, text, given), tokens, index)
            words.append(word.made_optional() if has_content and casual.is_hesitation(token) else word)
    return words


def _with_weak_forms(word: Word, tokens: Sequence[Token], index: int) -> Word:
    """Add the ways to say a word in running speech. A word that stands alone has none."""
    before = tokens[index - 1].forms[0] if index else ""
    after = tokens[index + 1].forms[0] if index + 1 < len(tokens) else ""
    is_letter = word.forms == ("a",) and word.other_readings
    weak = casual.weak_forms(before, word.forms[0], after) if (before or after) and not is_letter else ()
    return replace(word, pronunciations=tuple(dict.fromkeys(word.pronunciations + weak))) if weak else word


def _in_sentence(tokens: Sequence[Token], index: int, text: str, given: GivenPronunciations) -> Word:
    """Pronounce one token without the readings that its sentence rules out."""
    token = tokens[index]
    if unlikely := unlikely_expansions(tokens, index, text) or _needless_spelling(token):
        kept = sorted((form for form in token.readings if not unlikely.get(form)), key=unlikely.__contains__)
        word = pronounced(replace(token, readings=tuple(kept)), given)
        return replace(word, other_readings=tuple(_other(word, *reading) for reading in unlikely.items()))
    word = pronounced(token, given)
    if (
        len(word.forms) == 1
        and word.forms[0] in SOMETIMES_SPELLED
        and not _AFTER_HOUR.match(text, token.start)
    ):
        return _without_letters(word)
    if len(word.forms) > 1 or word.forms[0] not in heteronyms.SENSES:
        return word
    return _choose_senses(word, Neighbours.of(tokens, index, text))


def _needless_spelling(token: Token) -> dict[str, bool]:
    """Rule out the letters of capitals that the dictionary has only as a word, such as NASA or FREE."""
    letters = spelled(token.written)
    if len(token.written) < MIN_CLEAR_WORD_LETTERS or letters not in token.readings[1:]:
        return {}
    return {letters: True} if dictionary.is_only_a_word(token.written) else {}


def _without_letters(word: Word) -> Word:
    """Rule out an ordinary word read as initials, which the dictionary lists for "am" and "us"."""
    letters = spelled(word.written)
    ways = pronunciations_of((letters,), ())
    ways += tuple((*way[:-2], "æ", "m") for way in ways if way[-2:] == ("ɛ", "m"))  # Many say M like "am".
    return replace(
        word,
        pronunciations=tuple(way for way in word.pronunciations if way not in ways),
        sounds=tuple(key for key in word.sounds if key not in map(sound_key, ways)),
        other_readings=(OtherReading(f'"{letters}"', ways, True),),
    )


def _other(word: Word, form: str, ruled_out: bool) -> OtherReading:
    """Pronounce another reading. One that is ruled out loses what it shares with the right ones."""
    ways = pronunciations_of((form,), ())
    kept = tuple(way for way in ways if not (ruled_out and way in word.pronunciations))
    return OtherReading('"uh"' if form == "a" else f'"{form}"', kept, ruled_out)


def _choose_senses(word: Word, neighbours: Neighbours) -> Word:
    """Keep only the pronunciations of a heteronym that suit its neighbours."""
    spelling = word.forms[0]
    allowed, excluded = heteronyms.ranked_senses(spelling, neighbours)
    if word.written.istitle() and neighbours.before[0]:  # It may be a name.
        allowed, excluded = allowed + excluded, []
    ways = {sense: heteronyms.said_as(sense, spelling, word.pronunciations) for sense in allowed + excluded}
    sounds = (sound_key(way) for sense in allowed for way in heteronyms.said_as(sense, spelling, word.sounds))
    return replace(
        word,
        pronunciations=tuple(way for sense in allowed for way in ways[sense]),
        sounds=tuple(dict.fromkeys(sounds)),
        other_readings=tuple(OtherReading(one.name, ways[one], one in excluded) for one in list(ways)[1:]),
    )
