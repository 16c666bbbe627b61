"""Right and wrong readings of numbers, codes and names, for Kokoro to speak.

benchmarks/spoken_forms/ has a file for each language. A line holds a class, a text with one token in braces,
its right readings and its wrong ones. In names.txt, a line holds the text, the pronunciation that a user
gives, and the right and wrong phonemes. Codes are drawn at random.
"""

import re
import string
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from kokoro_phonemes import Word, pronounce

FORMS = Path(__file__).parents[2] / "benchmarks" / "spoken_forms"
CODES = {"en": 150, "de": 8, "fr": 8, "es": 8, "it": 8, "pt": 8}
"""How many codes each part has. Each is read rightly once, and wrongly once."""
CODE_SENTENCES = {
    "en": (
        "Your code is {}.", "Booking reference {}.", "The serial number is {}, I believe.",
        "Enter {} to continue.", "{} is your ticket.", "Try the voucher {} at checkout.", "{}",
    ),
    "de": ("Ihr Code lautet {}.",),
    "fr": ("Votre code est {}.",),
    "es": ("Su código es {}.",),
    "it": ("Il suo codice è {}.",),
    "pt": ("O seu código é {}.",),
}  # fmt: skip
CONFUSABLE = ("BCDEGPTV3", "MN", "FSX", "AJK8H", "IY59", "QU2")
LETTERS = {"en": string.ascii_uppercase}
LETTERS_ELSEWHERE = "ABCDFGKLMNPRSTUVXZ"
"""espeak-ng reads some of the others as words."""
PLACEHOLDER = "Tom"


@dataclass(frozen=True)
class Trial:
    """A text with one token in braces, and what is said in that token's place."""

    kind: str
    marked: str
    said: str
    is_right: bool
    given: str = ""
    """The pronunciation that a user gives for a name. If there is one, `said` holds phonemes."""

    @property
    def text(self) -> str:
        return re.sub("[{}]", "", self.marked)

    @property
    def columns(self) -> dict[str, str | int]:
        """Return what a row of the plan says of this trial."""
        token = re.split("[{}]", self.marked)[1]
        return {
            "class": self.kind,
            "fault": "" if self.is_right else "misread",
            "at": self.marked.index("{"),
            "pronunciations": self.given and f"{token}={self.given}",
        }

    def words(self, accent: str) -> list[Word]:
        before, _, after = re.split("[{}]", self.marked)
        words = pronounce(before + (PLACEHOLDER if self.given else _named(self.said, accent)) + after, accent)
        return [
            replace(word, phonemes=self.said) if self.given and word.start == len(before) else word
            for word in words
        ]


def _named(said: str, accent: str) -> str:
    """Spell out the names of the letters A and I, which espeak-ng would take for unstressed English words."""
    return re.sub(r"\bI\b", "eye", re.sub(r"\bA\b", "eigh", said)) if accent.startswith("en") else said


def listed_trials(language: str, part: str) -> Iterator[Trial]:
    """Yield the trials of the half of the listed texts that belongs to a part."""

    def lines(name: str) -> Iterator[list[str]]:
        for line in (FORMS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
            if zlib.crc32(line.encode()) % 2 == (part == "test"):
                yield line.split(" | ")

    def trials(kind: str, marked: str, right: str, wrong: str, given: str = "") -> Iterator[Trial]:
        readings = right.split(" / ")
        for said in readings if len(readings) > 1 else readings * 2:  # The second is in another voice.
            yield Trial(kind, marked, said, True, given)
        for said in wrong.split(" / "):
            yield Trial(kind, marked, said, False, given)

    for fields in lines(language):
        yield from trials(*fields)
    for marked, given, right, wrong in lines("names") if language == "en" else ():
        yield from trials("name", marked, right, wrong, given)


def code_trials(language: str, chance: Random) -> Iterator[Trial]:
    for _ in range(CODES.get(language, 0)):
        code = _code(language, chance)
        written = "-".join(code) if code.isalpha() and chance.random() < 0.6 else code
        marked = chance.choice(CODE_SENTENCES[language]).replace("{}", f"{{{written}}}")
        between = chance.choice((" ", ", "))
        yield Trial("code", marked, between.join(code), True)
        yield Trial("code", marked, between.join(_one_off(code, language, chance)), False)


def spelled_out(language: str, chance: Random) -> str:
    """Return letters and digits that stand apart, so that each is read by its name."""
    characters = chance.choices(_letters(language).replace("A", "") + string.digits, k=chance.randint(4, 8))
    return chance.choice((" ", ", ")).join(characters) + "."


def _letters(language: str) -> str:
    return LETTERS.get(language, LETTERS_ELSEWHERE)


def _code(language: str, chance: Random) -> str:
    """Draw letters alone, or letters and digits in any order."""
    letters, length = _letters(language), chance.randint(4, 7)
    if chance.random() < 0.25:
        return "".join(chance.choices(letters, k=length))
    characters = [chance.choice(letters), *chance.choices(letters + 2 * string.digits, k=length - 2)]
    return "".join(chance.sample([*characters, chance.choice(string.digits)], length))


def _one_off(code: str, language: str, chance: Random) -> str:
    """Change one character, half of the time to one that sounds like it, or now and then lose it."""
    index = chance.randrange(len(code))
    others = (string.digits if code[index].isdigit() else _letters(language)).replace(code[index], "")
    alike = [one for group in CONFUSABLE if code[index] in group for one in group if one in others]
    said = chance.choice(alike if alike and chance.random() < 0.5 else others)
    return code[:index] + said * (chance.random() > 0.1) + code[index + 1 :]
