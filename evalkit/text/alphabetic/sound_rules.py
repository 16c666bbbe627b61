"""Sound changes, written as phonologists write them: `d > t / V _ #` turns d into t at the end of a word.

Rules are separated by semicolons. `b|d > p|t` changes each phone into its partner, `x > h, ç` gives two
results, and `-` is no phone. The context is optional. It is a regular expression over phones, in which `V` is
any vowel, `C` any consonant, and `#` the edge of the word. The next word's first phone may follow that edge.
"""

from functools import cache, lru_cache, partial
from typing import NamedTuple

import regex

from evalkit.text.inventory import ALL_CONSONANTS, ALL_PHONES, ALL_VOWELS
from evalkit.text.ipa import without_doubles
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones

# Each phone is one private-use character, so that a regular expression can match whole phones.
_CHARACTERS = {phone: chr(0xE000 + index) for index, phone in enumerate(ALL_PHONES)}
_PHONES = {character: phone for phone, character in _CHARACTERS.items()}


class _Rule(NamedTuple):
    pattern: regex.Pattern[str]
    results: dict[str, list[str]]
    """What each of the rule's targets may become."""


def apply_rules(rules: str, phones: Phones) -> Phones:
    """Apply each rule in turn, wherever it fits."""
    for rule in _parse(rules):
        phones = _rewrite(rule, phones)
    return phones


def with_variants(rules: str, ways: tuple[Phones, ...]) -> tuple[Phones, ...]:
    """Extend pronunciations with what each optional rule makes of them and of the earlier rules' results."""
    for rule in _parse(rules):
        ways = tuple(dict.fromkeys((*ways, *(_rewrite(rule, phones) for phones in ways))))
    return ways


def phone_set(phones: str, tolerances: str, links: str) -> PhoneSet:
    """Build a language's phone set.

    `tolerances` are rules that change or drop one phone, and `links` are rules that look at the next word.
    """
    return PhoneSet(
        phones=tuple(phones.split()),
        vowels=tuple(phone for phone in phones.split() if phone in ALL_VOWELS),
        accepted=partial(_accepted, tolerances),
        may_drop=partial(_may_drop, tolerances),
        linked=partial(_linked, links),
    )


def _accepted(rules: str, phones: Phones, index: int) -> frozenset[str]:
    return frozenset((phones[index], *_decode("".join(_results_by_place(rules, phones)[index]))))


def _may_drop(rules: str, phones: Phones, index: int) -> bool:
    return len(phones) > 1 and "" in _results_by_place(rules, phones)[index]


@lru_cache(maxsize=1_000)
def _results_by_place(rules: str, phones: Phones) -> list[list[str]]:
    """Return what the rules, each applied alone, may make of each phone."""
    word = f"#{_encode(phones)}#"
    results: list[list[str]] = [[] for _ in phones]
    for rule in _parse(rules):
        for match in rule.pattern.finditer(word, overlapped=True):
            results[match.start() - 1] += rule.results[match[0]]
    return results


def _linked(rules: str, phones: Phones, before: Phones, after: Phones) -> list[Phones]:
    """Apply each rule alone. In every language, a sound that two words share may also be said once."""
    if not phones:
        return []
    ways = [_rewrite(rule, phones, after) for rule in _parse(rules)]
    if len(phones) > 1 and phones[-1:] == after:
        ways.append(phones[:-1])
    if phones[:1] == before:
        ways += [way[1:] for way in (phones, *ways) if way[:1] == before]
    return [way for way in dict.fromkeys(ways) if way != phones]


def _rewrite(rule: _Rule, phones: Phones, after: Phones = ()) -> Phones:
    word = f"#{_encode(phones)}#{_encode(after)}"
    changed, count = rule.pattern.subn(lambda match: rule.results[match[0]][0], word)
    return without_doubles(_decode(changed.split("#")[1]) if count else phones)


@cache
def _parse(rules: str) -> list[_Rule]:
    return [_parse_rule(rule) for rule in rules.split(";") if rule.strip()]


def _parse_rule(rule: str) -> _Rule:
    change, _, context = rule.partition("/")
    targets, outcomes = (side.split("|") for side in change.split(">"))
    if len(outcomes) == 1:
        outcomes *= len(targets)
    results = {
        _expression(target): [_expression(result) for result in outcome.split(",")]
        for target, outcome in zip(targets, outcomes, strict=True)
    }
    left, _, right = map(_expression, context.partition("_"))
    return _Rule(regex.compile(f"(?V1)(?<={left})(?:{'|'.join(results)})(?={right})"), results)


def _expression(notation: str) -> str:
    """Turn part of a rule into a regular expression over encoded phones."""
    names = _CHARACTERS | {"V": f"[{_encode(ALL_VOWELS)}]", "C": f"[{_encode(ALL_CONSONANTS)}]", "-": ""}
    return "".join(regex.sub(r"[\p{L}\p{M}-]+", lambda name: names[name[0]], notation).split())


def _encode(phones: Phones) -> str:
    return "".join(map(_CHARACTERS.__getitem__, phones))


def _decode(characters: str) -> Phones:
    return tuple(map(_PHONES.__getitem__, characters))
