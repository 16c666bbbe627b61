"""Read the pronunciations that a user gives: a mapping, or one text such as `Niamh=/niːv/; Xu=shoo`."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from evalkit.errors import InputError
from evalkit.inputs.common import warn
from evalkit.inputs.yaml_tree import Node
from evalkit.records import Pronunciations, WrittenPronunciations
from evalkit.text.given import HOW_TO_WRITE, is_readable, is_respelling, stored_pronunciation
from evalkit.text.language_table import find_language

EXAMPLE = "Niamh=/niːv/; Xarelto=za-REL-toe"

_BETWEEN_WORDS = re.compile("[;；\r\n]")
_EQUALS = re.compile("[=＝]")
_NEVER_IPA = re.compile(r"ee|oo|[cstz]h|ck|igh|[aeiou]h\b|[aeo]y\b|ew\b")
"""Spellings that show plain letters to be a respelling, even where IPA needs no slashes."""
_PLAIN_LETTERS = re.compile("[a-z' ]+")


def read_pronunciations(
    given: WrittenPronunciations | None, where: str, *, takes_bare_ipa: bool = False
) -> Pronunciations:
    """Return each word's pronunciations as they are stored. `|` separates those of one word.

    With `takes_bare_ipa`, a mapping's IPA needs no slashes, as in a YAML suite.
    """
    words: dict[str, tuple[str, ...]] = {}
    for word, written in _entries(given or "", where):
        try:
            stored = _stored(written.strip(), where, takes_bare_ipa and not isinstance(given, str))
        except InputError as error:
            raise InputError(f"{where}: cannot read the pronunciation of {word!r}: ", error) from error
        words[word] = (*words.get(word, ()), stored)
    return words


def shared_pronunciations(given: WrittenPronunciations | None, tags: Collection[str]) -> Pronunciations:
    """Read and check the pronunciations of an option, which apply to texts in these languages."""
    pronunciations = read_pronunciations(given, "The pronunciations")
    require_readable(pronunciations, tags, "The pronunciations")
    return pronunciations


def yaml_pronunciations(node: Node | None) -> list[tuple[Pronunciations, str]]:
    """Read the `pronunciations` of a suite or a case. Return each part with its place in the file."""
    if node is None:
        return []
    if node.is_text:
        return [(read_pronunciations(node.text(), node.where), node.where)]
    parts = [
        ({word: [way.text() for way in ways.one_or_many()]}, ways) for word, ways in node.mapping().items()
    ]
    return [(read_pronunciations(part, at.where, takes_bare_ipa=True), at.where) for part, at in parts]


def require_readable(pronunciations: Pronunciations, tags: Collection[str], where: str) -> None:
    """Refuse a respelling that none of these languages can read. Warn if none of them has pronunciations."""
    languages = [tag for tag in tags if find_language(tag).has_pronunciations]
    if pronunciations and not languages:
        warn(
            f"Pronunciations are not used in {', '.join(sorted(tags))}, where only Whisper judges the audio."
        )
    for word, ways in pronunciations.items() if languages else ():
        for way in ways:
            if not any(is_readable(way, tag) for tag in languages):
                names = " or ".join(sorted({find_language(tag).name for tag in languages}))
                raise InputError(
                    f"{where}: cannot read the pronunciation of {word!r}: {way!r} is not a respelling in "
                    f"{names}. {HOW_TO_WRITE}"
                )


def _stored(written: str, where: str, takes_bare_ipa: bool) -> str:
    is_plain = bool(_PLAIN_LETTERS.fullmatch(written))
    is_bare_ipa = takes_bare_ipa and not (is_plain and _NEVER_IPA.search(written))
    stored = stored_pronunciation(written, is_bare_ipa=is_bare_ipa)
    if is_plain and not is_respelling(stored):
        warn(
            f"{where}: {written!r} is read as IPA. Write /{written}/ to confirm that, "
            f"or {written.upper()} if it is a respelling."
        )
    return stored


def _entries(given: str | Mapping[str, Any], where: str) -> Iterator[tuple[str, str]]:
    """Yield each word with each of its pronunciations."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{where}: the pronunciations are not valid JSON. Write them as {EXAMPLE}."
            ) from error
    if isinstance(given, str):
        for entry in filter(str.strip, _BETWEEN_WORDS.split(given)):
            word, *written = _EQUALS.split(entry)
            if len(written) != 1 or not word.strip():
                raise InputError(f"{where}: {entry.strip()!r} is not WORD=PRONUNCIATION. Write {EXAMPLE}.")
            yield from _entries({word: written}, where)
        return
    if not isinstance(given, Mapping):
        raise InputError(f"{where}: the pronunciations must be a mapping, or a text such as {EXAMPLE}.")
    for word, ways in given.items():
        listed = ways if isinstance(ways, list | tuple) and ways else [ways]
        if not all(isinstance(text, str) for text in (word, *listed)) or not word.strip():
            raise InputError(f"{where}: {word!r} needs a text, or a list of texts. {HOW_TO_WRITE}")
        for text in listed:
            first, *further_words = _BETWEEN_WORDS.split(text, maxsplit=1)
            yield from ((word.strip(), way) for way in first.split("|"))
            yield from _entries("".join(further_words), where)
