"""A word's neighbours in its sentence, and the readings of an abbreviation that they rule out."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.text.regexes import compiled
from evalkit.text.tokens import Token

WINDOW_WORDS = 6


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETERMINERS = word_set("a an the my your our their its every")
FUNCTION_WORDS = DETERMINERS | word_set(
    "i you he she it we they me him her his us them this that these those there here some any no all and or "
    "but so if as at by for from in into of off on to up down with without near like is was are were then "
    "when where what who why how while after before because"
)
_BEFORE_TITLES = FUNCTION_WORDS | word_set(
    "ask call see tell meet visit thank thanks dear hello hi yes okay sorry morning evening please paging "
    "did does do has will can today yesterday tomorrow now"
)
_AFTER_STREETS = FUNCTION_WORDS | word_set(
    "north south east west n s e w ne nw se sw apt suite unit station turn take go please"
)
_BEFORE_LETTERS = word_set(
    "an the hepatitis influenza plan type grade class option section part point row gate terminal letter "
    "group exhibit appendix series model block size team vitamins"
)
_NAME_PARTICLES = word_set("van von de del der di da du la le al el bin")
_TITLE_OR_STREET = {"dr": ("doctor", "drive"), "st": ("saint", "street")}


@dataclass(frozen=True)
class Neighbours:
    """The words on each side, nearest first, in lower case."""

    before: tuple[str, ...]
    """As far as the nearest punctuation, and padded with ""."""
    after: tuple[str, ...]
    nearby: frozenset[str]
    """Regardless of punctuation."""

    @classmethod
    def of(cls, tokens: Sequence[Token], index: int, text: str) -> "Neighbours":
        def side(step: int) -> tuple[str, ...]:
            words = []
            for place in range(index + step, index + step * WINDOW_WORDS, step):
                left = min(place, place - step)
                if not 0 <= place < len(tokens) or text[tokens[left].end : tokens[left + 1].start] != " ":
                    break
                words.append(tokens[place].written.lower().replace("’", "'"))
            return (*words, "", "", "")

        window = tokens[max(index - WINDOW_WORDS, 0) : index + WINDOW_WORDS + 1]
        return cls(side(-1), side(1), frozenset(token.written.lower() for token in window))


def unlikely_expansions(tokens: Sequence[Token], index: int, text: str) -> dict[str, bool]:
    """Map each of the token's readings that suit other sentences to whether this sentence rules it out."""
    token = tokens[index]
    word = token.written.lower()
    if len(token.readings) < 2:
        return {}
    before = Neighbours.of(tokens, index, text).before
    following = compiled(r"\.? ?(\w*)").match(text, token.end)
    after = following[1] if following else ""
    is_before_name = after[:1].isupper() and after.lower() not in _AFTER_STREETS
    unlikely = {}
    if word in _TITLE_OR_STREET and not token.written.isupper():
        title, street = _TITLE_OR_STREET[word]
        previous = tokens[index - 1].written if before[0] not in ("", *_BEFORE_TITLES) else ""
        is_after_name = bool(compiled(r"\p{Lu}|[0-9]+(?:st|nd|rd|th)").match(previous))
        if is_before_name or after in _NAME_PARTICLES:
            # In "on Elm Dr. Adams waits" a sentence may have ended. A first word's capital says nothing.
            is_after_street = is_after_name and (before[1] or previous[0].isdigit())
            unlikely = {street: is_before_name and not is_after_street and before[0] != "the"}
        elif is_after_name:
            unlikely = {title: True}
        elif word == "dr":
            unlikely = {street: False}
    elif word == "ft" and is_before_name and not before[0][-1:].isdigit():
        unlikely = {"feet": True, "foot": True}
    elif word == "no" and "number" in token.readings:
        unlikely = {"no": False}
    elif word == "a" and before[0] and not text.isupper():
        is_last = text[token.end : token.end + 1] != " " or after in ("and", "or", "is", "to")
        is_letter = token.written == "A" and (
            is_last or (before[0] in _BEFORE_LETTERS and not is_before_name)
        )
        unlikely = {"a": True} if is_letter or before[0] == "vitamin" else {}
    return {reading: settled for reading, settled in unlikely.items() if reading in token.readings}
