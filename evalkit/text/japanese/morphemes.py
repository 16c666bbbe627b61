"""Joining Japanese characters into words, and pronouncing them. A word is a morpheme."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, takewhile

import regex

from evalkit.text.foreign import english_word
from evalkit.text.japanese import counters, kana
from evalkit.text.japanese.spoken_forms import NATIVE_CHARACTER
from evalkit.text.japanese.unidic import Morpheme, morphemes
from evalkit.text.mixed_script import Speech, any_of, in_sequence, say_readings, spoken_word
from evalkit.text.scripts import hiragana
from evalkit.text.tokens import (
    GivenPronunciations,
    OtherReading,
    Token,
    Word,
    join_given_names,
    joined,
    lookup_key,
    parse_forms,
    unique,
)

_NATIVE = regex.compile(f"(?:{NATIVE_CHARACTER})+")
_KANA_ONLY = regex.compile(r"[\p{Hiragana}ー]+")
_DIGITS = regex.compile("[0-9０-９,]+")
_MAYBE_PARTICLE = regex.compile(r"(?<=(?:^|\P{L})\p{Hiragana}{2,})[はへ](?=\p{Hiragana}{4})")
_TOO_SMALL = regex.compile("[ぁぃぅぇぉゃゅょー々ゝゞヽヾ].*|[っん][っー]*")
"""A morpheme that cannot stand alone, and so belongs to the word before it."""
_COUNT = regex.compile(r"([一二三四五六七八九十百千]+)(\p{Han})")
_AFTER_NOUN = regex.compile(r"(?<=[\p{L}\p{N}\p{Pe}\p{Pf}])")
"""Matches after a foreign word, a given word or a closing bracket."""
_OPTIONAL_LENGTH = regex.compile("(?<=...)ー$")
"""A long loanword such as コンピューター is also written without its last mark."""
_USUAL_READINGS = parse_forms("""
    私: わたし; 日本: にほん; 明日: あした; 〇: ぜろ, まる, れー; 零: ぜろ, れー; 二十歳: はたち;
    一昨日: おととい; 一昨年: おととし; 一日: いちにち, ついたち; 十分: じゅーぶん, じゅっぷん, じっぷん
""")
"""Readings that are common in speech, but that the dictionary lacks or does not choose."""

_Group = tuple[list[Token], list[Morpheme]]


def japanese_words(tokens: list[Token], text: str, given: GivenPronunciations, heard: bool) -> list[Word]:
    """Join the tokens of `text` into words, and pronounce each as its sentence calls for."""
    words = []
    for group, parts in _groups(join_given_names(tokens, text, given), text, given):
        start, end = group[0].start, group[-1].end
        readings = group[0].readings
        if len(group) > 1:
            readings = unique(form.replace(" ", "") for form in joined(*(one.readings for one in group)))
        choices = [_say_morphemes(parts)] if parts else []
        others = readings[len(choices) :]
        choices += [
            say_readings([reading], _say_words if group[0].kind else _say_run, kana.ACCENT, heard)
            for reading in others
        ]
        choices += _as_particles(text, start, end) if parts else []
        token = Token(text[start:end], start, end, readings, kind=group[0].kind)
        word = spoken_word(token, any_of(choices), given, heard)
        words.append(word if parts or heard or not token.kind else _with_miscounts(word))
    return words


def _as_particles(text: str, start: int, end: int) -> list[Speech]:
    """Say each は or へ of a word as a particle, where a long run of hiragana may be divided wrongly."""
    marks = _MAYBE_PARTICLE.finditer(text, start) if regex.search("[はへ]", text[start:end]) else ()
    places = [mark.start() for mark in takewhile(lambda mark: mark.start() < end, marks)]
    return [
        kana.say(text[start:at] + {"は": "わ", "へ": "え"}[text[at]] + text[at + 1 : end]) for at in places
    ]


def _with_miscounts(word: Word) -> Word:
    """Rule out a number and its counter said without their changes, such as "sanhon" for 3本."""
    if not counters.COUNT.fullmatch(text := word.forms[0].replace(" ", "")):
        return word
    head, _, wrong = counters.read_count(text)
    said = {one: _after_head(head, [one]).pronunciations for one in wrong}
    others = (
        OtherReading(f'"{head}{one}"', ways, True)
        for one, ways in said.items()
        if not {*ways} & {*word.pronunciations}
    )
    return replace(word, other_readings=tuple(others))


def _groups(tokens: list[Token], text: str, given: GivenPronunciations) -> Iterator[_Group]:
    """Yield each word's tokens and morphemes. A foreign or a given word has no morphemes."""
    run: list[Token] = []
    for token in tokens:
        may_join = not token.kind or (_DIGITS.fullmatch(token.written) and " " not in token.readings[0])
        is_native = (
            may_join and _NATIVE.fullmatch(_spelling(token)) and lookup_key(token.written) not in given
        )
        if run and (not is_native or run[-1].end < token.start):
            yield from _split_run(run, text)
            run = []
        if is_native:
            run.append(token)
        else:
            yield [token], []
    yield from _split_run(run, text)


def _split_run(run: list[Token], text: str) -> Iterator[_Group]:
    """Split adjoining tokens wherever both a token and a morpheme end."""
    spellings = [_spelling(token) for token in run]
    token_counts = {end: count for count, end in enumerate(accumulate(map(len, spellings)), start=1)}
    follows_noun = bool(run and _AFTER_NOUN.match(text, run[0].start))
    found = _joined_morphemes("".join(spellings), follows_noun)
    first_token = first_part = position = 0
    for count, morpheme in enumerate(found, start=1):
        position += len(morpheme.surface)
        if position in token_counts:
            yield run[first_token : token_counts[position]], found[first_part:count]
            first_token, first_part = token_counts[position], count


def _spelling(token: Token) -> str:
    """Return what the dictionary is asked for: a character as it is written, or a number in kanji."""
    if _NATIVE.fullmatch(token.written):
        return regex.sub(r"\p{M}", "", unicodedata.normalize("NFKC", token.written))
    return token.readings[0].replace(" ", "")


def _joined_morphemes(text: str, follows_noun: bool = False) -> list[Morpheme]:
    """Split a text into morphemes, and join those that are too small or have one reading together."""
    kept: list[Morpheme] = []
    for morpheme in morphemes(text, follows_noun):
        if kept and _TOO_SMALL.fullmatch(hiragana(morpheme.surface)):
            morpheme = _with_ending(kept.pop(), morpheme.surface)
        elif kept and kept[-1].surface + morpheme.surface in _USUAL_READINGS:
            morpheme = _compound(kept.pop(), morpheme)
        kept.append(morpheme)
    return kept


def _compound(first: Morpheme, second: Morpheme) -> Morpheme:
    entries = (
        one._replace(
            pronunciation=one.pronunciation + two.pronunciation, spelling=one.spelling + two.spelling
        )
        for one in first.entries[:2]
        for two in second.entries[:2]
    )
    return Morpheme(first.surface + second.surface, tuple(entries))


def _with_ending(morpheme: Morpheme, ending: str) -> Morpheme:
    def extended(reading: str) -> str:
        repeated = regex.sub("[ゝゞヽヾ]", reading[-1:], hiragana(ending)).replace("々", reading)
        return reading + repeated if reading else ""

    entries = (
        entry._replace(pronunciation=extended(entry.pronunciation), spelling=extended(entry.spelling))
        for entry in morpheme.entries
    )
    return Morpheme(morpheme.surface + ending, tuple(entries))


@lru_cache(maxsize=10_000)
def _say_words(text: str) -> Speech:
    """Pronounce the reading of a number or a code. Its kana are said as they are spelled."""
    parts = []
    for word in regex.sub(r"(?<=\p{Han}) (?=\p{Han}|つ)", "", text).split():
        for index, part in enumerate(counters.COUNT.split(word)):
            if index % 2:
                parts.append(_after_head(*counters.read_count(part)[:2]))
            elif part:
                parts.append(_say_kana(part) if _KANA_ONLY.fullmatch(part) else _say_text(part))
    return in_sequence(parts)


def _after_head(head: str, endings: Sequence[str]) -> Speech:
    return in_sequence([*([_say_text(head)] if head else []), any_of(list(map(kana.say, endings)))])


def _say_kana(text: str) -> Speech:
    return any_of([kana.say(text), kana.say(_OPTIONAL_LENGTH.sub("", text))])


def _say_run(text: str) -> Speech:
    return _say_text(text.replace(" ", ""))


@lru_cache(maxsize=10_000)
def _say_text(text: str) -> Speech:
    return _say_morphemes(_joined_morphemes(text)) if _NATIVE.fullmatch(text) else Speech()


def _say_morphemes(parts: Sequence[Morpheme]) -> Speech:
    return in_sequence([_say_morpheme(part) for part in parts])


def _say_morpheme(morpheme: Morpheme) -> Speech:
    """Pronounce a morpheme by each of its readings, or else by those of its characters."""
    surface, chosen = hiragana(morpheme.surface), morpheme.entries[0]
    if _KANA_ONLY.fullmatch(surface):
        said = [chosen.pronunciation or kana.with_long_vowels(surface)]
        spelled = [surface, _OPTIONAL_LENGTH.sub("", surface)]
    else:
        said = [*_USUAL_READINGS.get(surface, ()), *(entry.pronunciation for entry in morpheme.entries)]
        spelled = [entry.spelling for entry in morpheme.entries]
    if not any(said) and len(surface) > 1:
        return in_sequence([_say_text(character) for character in morpheme.surface])
    # The particles は and へ are never said as they are spelled, but a transcript may be parsed differently.
    careful = [] if surface.endswith(("は", "へ")) else spelled
    long_vowels = [kana.with_long_vowels(spelling) for spelling in careful]
    ways = any_of([kana.say(reading) for reading in unique((*said, *careful, *long_vowels))])
    if chosen.is_name and (count := _COUNT.fullmatch(surface)):  # 三本 is seldom the surname Mimoto.
        ways = any_of([in_sequence([_say_text(part) for part in count.groups()]), ways])
    # A transcript may write a loanword in Latin letters where the text has katakana, or the reverse.
    in_english = english_word(chosen.origin).sounds if chosen.origin else ()
    return Speech(ways.pronunciations, any_of([ways, *map(kana.say, spelled)]).sounds + in_english)
