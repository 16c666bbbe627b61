"""Pronouncing Mandarin's tokens: characters in their context, then numbers, symbols and English words."""

from dataclasses import replace

from evalkit.text.mandarin import pinyin, segments
from evalkit.text.mixed_script import Speech, any_of, in_sequence, say_readings, spoken_word
from evalkit.text.tokens import GivenPronunciations, OtherReading, Token, Word, join_given_names, lookup_key


def mandarin_words(tokens: list[Token], text: str, given: GivenPronunciations, heard: bool) -> list[Word]:
    """Pronounce the tokens of `text`. Characters that were given one pronunciation become one word."""
    by_position = pinyin.character_syllables(text)
    words = []
    for token in join_given_names(tokens, text, given):
        syllables, is_settled = by_position.get(token.start, ((), False))
        if syllables and lookup_key(token.written) not in given:
            ruled_out = syllables[1:] if is_settled and not heard else ()
            syllables = syllables[: len(syllables) - len(ruled_out)]
            speech = _say_character(syllables, pinyin.is_erhua(text, token.end))
            others = tuple(
                OtherReading(f'"{one}"', _say_syllable(one).pronunciations, True) for one in ruled_out
            )
            word = replace(
                spoken_word(token, speech, given, heard), syllables=syllables, other_readings=others
            )
            words.append(word.made_optional() if pinyin.is_erhua(text, token.start) else word)
        else:
            speech = say_readings(token.readings, _say_phrase, segments.ACCENT, heard)
            words.append(spoken_word(token, speech, given, heard))
    return words


def _say_character(syllables: tuple[str, ...], has_erhua: bool) -> Speech:
    """Pronounce a character's syllables, of which the first is the one that its context calls for."""
    careful = any_of([_say_syllable(syllable) for syllable in syllables])
    usual = careful.pronunciations[0]
    casual = segments.before_erhua(usual) if has_erhua else []
    if pinyin.toneless(syllables[0]) == syllables[0]:
        casual.append(segments.reduced(usual))
    return Speech(tuple(dict.fromkeys((*careful.pronunciations, *casual))), careful.sounds)


def _say_phrase(characters: str) -> Speech:
    syllables = pinyin.phrase_syllables(characters.replace(" ", ""))
    return in_sequence([_say_syllable(syllable) for syllable in syllables]) if syllables else Speech()


def _say_syllable(syllable: str) -> Speech:
    """Pronounce a syllable. Its sound is a single item, so that homophones must have the same syllables."""
    phones = segments.syllable_phones(syllable)
    return Speech((phones,), (("".join(phones),),))
