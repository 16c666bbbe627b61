"""The wrong readings of a number or a code that are nearest to what was said. They are made on demand."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from string import ascii_uppercase, digits

import regex
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from evalkit.text.forms import codes, scanner, units
from evalkit.text.forms.edited_readings import renumbered, respelled
from evalkit.text.forms.writing import Place, Writing, one_of
from evalkit.text.language_table import find_language
from evalkit.text.phones import Phones
from evalkit.text.tokens import OtherReading, Source, SpokenForms, Token, Word

MAX_CHARACTERS = 32
"""A longer token gets no near misses, since their number and their length both grow with it."""
MAX_NEAR_MISSES = 500
NEAREST_READINGS = 2
"""How many of a near miss's readings are kept: those most like the reading that was spoken."""
MAX_DISAGREEING = 4
SPELLED_KINDS = ("code", "initials", "phone")

_CYRILLIC = "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЭЮЯ"


def wrong_readings(word: Word, said: Phones) -> list[OtherReading]:
    """Return the misreadings of a word's class, and the near misses of the reading that sounds like `said`.

    None of them shares a pronunciation with the word. An ordinary word has none.
    """
    source = word.source
    if source is None:
        return []
    readings = source.token.readings
    spoken = min(readings, key=lambda reading: _distance(said, _pronounce(source, reading)))
    right = {way for reading in readings for way in _pronounce(source, reading)}.union(word.pronunciations)
    found = []
    for name, instead_of, wrong in _candidates(source, spoken):
        ways = [way for reading in wrong if (way := _nearest(said, _pronounce(source, reading), right))]
        if ways:
            found.append(OtherReading(f'"{name}"', tuple(dict.fromkeys(sum(ways, ()))), True, instead_of))
    return found


def _distance(said: Phones, ways: tuple[Phones, ...]) -> int:
    return min((Levenshtein.distance(said, way) for way in ways), default=len(said))


def _nearest(said: Phones, ways: tuple[Phones, ...], right: set[Phones]) -> tuple[Phones, ...]:
    """Keep a reading's usual pronunciation and the one in the speaker's accent, unless it may be right."""
    if not ways or not right.isdisjoint(ways):
        return ()
    return ways[0], min(ways, key=lambda way: Levenshtein.distance(said, way))


def _pronounce(source: Source, reading: str) -> tuple[Phones, ...]:
    return _pronunciations(source.language, reading)


@lru_cache(maxsize=50_000)
def _pronunciations(tag: str, reading: str) -> tuple[Phones, ...]:
    token = Token("0", 0, 1, (reading,), kind="quantity")
    return find_language(tag).pronounce([token], "0", {}, False)[0].pronunciations if reading else ()


@lru_cache(maxsize=256)
def _candidates(source: Source, spoken: str) -> list[tuple[str, str, SpokenForms]]:
    """Return each wrong reading's name, the part of the token that it replaces, and its words."""
    token, writing = source.token, find_language(source.language).writing
    assert writing
    before, written, after = (
        one.translate(scanner.HALF_WIDTH) for one in (source.before, token.written, source.after)
    )
    place = Place(writing, before, written, after)
    wrong = list(token.misreadings)
    if token.kind not in SPELLED_KINDS and writing.numerals.agreement:
        careless = _read(place._replace(writing=writing.without_agreement), token.kind, False)
        wrong += _most_like(spoken, [one for one in careless if one not in token.readings], MAX_DISAGREEING)
    found: list[tuple[str, str, SpokenForms]] = [(reading, "", (reading,)) for reading in wrong]
    is_said_as_word = len(written) > 1 and spoken == written.lower()  # As "NASA" is, or a name in capitals.
    if len(written) > MAX_CHARACTERS or is_said_as_word:
        return found
    is_spelled = token.kind == "initials" or (token.kind == "code" and spoken in _read(place, "code", True))
    changes = dict.fromkeys(_changes(written, token.kind, is_spelled, writing))
    is_measure = token.kind == "quantity" and "/" not in written
    edit = respelled if token.kind in SPELLED_KINDS else renumbered if is_measure else None
    for other, old, new in islice(changes, MAX_NEAR_MISSES):
        if other == written:
            continue
        edited = edit(written, spoken, other, writing) if edit else ()
        if readings := edited or _read(place._replace(written=other), token.kind, is_spelled):
            count = 1 if token.kind in SPELLED_KINDS else NEAREST_READINGS
            is_part = old and len(written) > 1 and (token.kind in SPELLED_KINDS or spoken.count(" ") > 3)
            found.append(
                (new if is_part else other, old if is_part else "", _most_like(spoken, readings, count))
            )
    return found


def _most_like(spoken: str, readings: SpokenForms | list[str], count: int) -> SpokenForms:
    return tuple(
        found[0] for found in process.extract(spoken, readings, scorer=Levenshtein.distance, limit=count)
    )


def _read(place: Place, kind: str, only_spelled: bool) -> SpokenForms:
    """Return the right readings of other characters in a token's place, if they make one token."""
    if kind == "phone":
        return codes.read_phone(place).right if regex.search("[0-9]", place.written) else ()
    if kind in SPELLED_KINDS:
        return codes.read_code(place, only_spelled).right
    text, start = place.before + place.written + place.after, len(place.before)
    found = scanner.classified(place.writing, text, start, len(text))
    return found[0].readings if found and found[0].written == place.written else ()


def _changes(written: str, kind: str, is_spelled: bool, writing: Writing) -> Iterator[tuple[str, str, str]]:
    """Yield the near misses, likelier first, each with its old and new character if just one changes."""
    alphabets = [_alphabet(character, kind, is_spelled) for character in written]
    places = [index for index, alphabet in enumerate(alphabets) if alphabet]
    others = list(_other_wholes(written, kind, writing))
    for index in places:
        head, character, tail = written[:index], written[index], written[index + 1 :]
        others += [head + tail, head + character * 2 + tail]
        if index + 1 in places:
            others.append(head + tail[0] + character + tail[1:])
    yield from ((other, "", "") for other in others if other)
    for index in places:
        for new in alphabets[index].replace(written[index].upper(), ""):
            yield written[:index] + new + written[index + 1 :], written[index], new
    for index in places:
        for new in alphabets[index] if kind in SPELLED_KINDS else alphabets[index][:1]:
            yield written[: index + 1] + new + written[index + 1 :], "", ""


def _alphabet(character: str, kind: str, is_spelled: bool) -> str:
    """Return the characters that a reader may say for this one."""
    if kind == "roman":
        return "IVX" if character.isupper() else ""
    if character in digits:
        return digits + ascii_uppercase * (is_spelled and kind == "code")
    if is_spelled and character.isalpha():
        return (ascii_uppercase if character.isascii() else _CYRILLIC) + digits * (kind == "code")
    return ""


def _other_wholes(written: str, kind: str, writing: Writing) -> Iterator[str]:
    """Yield the other near misses, such as thirty for thirteen, a lost sign and another unit."""
    for pattern, replacement in ((r"1([3-9])(?![0-9])", r"\g<1>0"), (r"([3-9])0(?![0-9])", r"1\1")):
        for found in regex.finditer(pattern, written):
            yield written[: found.start()] + found.expand(replacement) + written[found.end() :]
    if kind == "ordinal":
        yield regex.sub(r"\D+$", "", written)
    elif kind == "date":
        yield regex.sub(r"\b([0-9]{1,2})(\D)([0-9]{1,2})\b", r"\3\2\1", written, count=1)
    elif kind == "time":
        yield written.translate(str.maketrans("apAP", "paPA"))
    elif kind == "quantity":
        yield written.lstrip("-−–")
        yield regex.sub(r"(?<=[0-9])[.,](?=[0-9]{1,2}\b)", "", written)
        yield regex.sub("(?<=[0-9])[-–](?=[0-9])", "", written)  # "Four to seven" is close to "forty-seven".
        yield regex.sub(r"([0-9]+)([-–/])([0-9]+)", r"\3\2\1", written)
        symbols = units.symbols(writing)
        if unit := regex.search(rf"^\p{{Sc}}|(?<=[0-9] ?)(?:{one_of(symbols)})$", written):
            groups = [group.split() for group in units.RELATED if symbols.get(unit[0]) in group.split()]
            for other in (other for group in groups for other in group if other in symbols):
                yield written[: unit.start()] + other + written[unit.end() :]
