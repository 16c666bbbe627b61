"""The morphemes of Japanese text and their readings, from MeCab and UniDic, loaded when first used."""

import re
import shlex
import threading
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from evalkit.text.scripts import hiragana

MAX_EXTRA_COST = 4500
"""How much rarer than the chosen entry another reading may be, in MeCab's costs."""

_PROPER_NOUN = "固有名詞"
_LOANWORD_LEMMA = re.compile(r"[^-]+-([A-Za-z]+)")
_ANY_NOUN = "X"
_LOCK = threading.Lock()  # A tagger holds the text that it is parsing.


class Entry(NamedTuple):
    """A dictionary entry that fits some characters. Its readings are in hiragana, and empty if unknown."""

    is_chosen: bool
    cost: int
    pronunciation: str
    """As it is said: the particle は is わ, and a long vowel is ー."""
    spelling: str
    """As it would be written in kana."""
    is_name: bool
    origin: str
    """The spelling that a loanword has in its own language."""


@dataclass(frozen=True)
class Morpheme:
    """A morpheme's characters, with the entry that suits its sentence and then the other common ones."""

    surface: str
    entries: tuple[Entry, ...]


def morphemes(text: str, follows_noun: bool = False) -> list[Morpheme]:
    """Split a text that has no white space into morphemes, which cover all of it.

    `follows_noun` marks a text that comes directly after a noun, so that it may begin with a particle.
    """
    if follows_noun:
        return morphemes(_ANY_NOUN + text)[1:]
    with _LOCK:
        lattice = _tagger().parse(text)
    by_span = defaultdict(list)
    for line in filter(None, lattice.split("\n")):
        start, end, mark, cost, pronunciation, spelling, kind, lemma = line.split("|", 7)
        readings = hiragana(pronunciation), hiragana(spelling)
        origin = loan[1].lower() if (loan := _LOANWORD_LEMMA.match(lemma)) else ""
        entry = Entry(mark == "*", int(cost), *readings, kind == _PROPER_NOUN, origin)
        by_span[int(start), int(end)].append(entry)
    encoded = text.encode()
    return [
        Morpheme(encoded[start:end].decode(), _common_entries(chosen, entries))
        for (start, end), entries in sorted(by_span.items())
        for chosen in entries
        if chosen.is_chosen
    ]


def _common_entries(chosen: Entry, entries: list[Entry]) -> tuple[Entry, ...]:
    """Keep the entries that are not far rarer than the chosen one. Names read kanji in too many ways."""
    others = (
        entry
        for entry in sorted(entries)
        if not entry.is_chosen and entry.cost <= chosen.cost + MAX_EXTRA_COST
    )
    return (chosen, *(entry for entry in others if chosen.is_name or not entry.is_name))


@cache
def _tagger() -> Any:
    """Load a tagger that prints every entry of its lattice, with byte offsets and a star on the best path."""
    from fugashi import GenericTagger
    from unidic_lite import DICDIR

    options = ["--dicdir", DICDIR, "--rcfile", f"{DICDIR}/mecabrc", "--all-morphs", "-O", ""]
    formats = ["-F", r"%ps|%pe|%pb|%c|%f[9]|%f[17]|%f[1]|%f[7]\n", "-U", r"%ps|%pe|%pb|%c||||\n", "-E", r"\n"]
    return GenericTagger(shlex.join(options + formats))
