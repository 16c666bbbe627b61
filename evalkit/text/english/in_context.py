"""Pronouncing each English word as its sentence calls for."""

from collections.abc import Sequence
from dataclasses import replace

from evalkit.text.english import casual, heteronyms
from evalkit.text.english.sentence import Neighbours, unlikely_expansions
from evalkit.text.english.token_phones import pronounced, pronunciations_of
from evalkit.text.phones import sound_key
from evalkit.text.tokens import GivenPronunciations, OtherReading, Token, Word, join_given_names, lookup_key


def english_words(tokens: list[Token], text: str, given: GivenPronunciations, heard: bool) -> list[Word]:
    """Pronounce the tokens of `text`. A transcript's words keep all their readings."""
    tokens = join_given_names(tokens, text, given)
    has_content = not all(map(casual.is_hesitation, tokens))
    words = []
    for index, token in enumerate(tokens):
        if heard or lookup_key(token.written) in given:
            words.append(pronounced(token, given, heard))
        else:
            word = _with_weak_forms(_in_sentence(tokens, index, text, given), tokens, index)
            words.append(word.made_optional() if has_content and casual.is_hesitation(token) else word)
    return words


def _with_weak_forms(word: Word, tokens: Sequence[Token], index: int) -> Word:
    """Add the ways to say a word in running speech. A word that stands alone has none."""
    before = tokens[index - 1].forms[0] if index else ""
    after = tokens[index + 1].forms[0] if index + 1 < len(tokens) else ""
    weak = casual.weak_forms(before, word.forms[0], after) if before or after else ()
    return replace(word, pronunciations=tuple(dict.fromkeys(word.pronunciations + weak))) if weak else word


def _in_sentence(tokens: Sequence[Token], index: int, text: str, given: GivenPronunciations) -> Word:
    """Pronounce one token without the readings that its sentence rules out."""
    token = tokens[index]
    if unlikely := unlikely_expansions(tokens, index, text):
        kept = sorted((form for form in token.readings if not unlikely.get(form)), key=unlikely.__contains__)
        others = tuple(
            OtherReading(f'"{form}"', pronunciations_of((form,), (), False), ruled_out)
            for form, ruled_out in unlikely.items()
        )
        return replace(pronounced(replace(token, readings=tuple(kept)), given, False), other_readings=others)
    word = pronounced(token, given, False)
    if len(word.forms) > 1 or word.forms[0] not in heteronyms.SENSES:
        return word
    return _choose_senses(word, Neighbours.of(tokens, index, text))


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
