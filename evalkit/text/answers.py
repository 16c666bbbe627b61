"""Whether the thinker's text meets its case. Only spelling counts here, so no espeak is needed."""

from collections.abc import Sequence
from functools import lru_cache

import regex

from evalkit.records import Case
from evalkit.text.align import align_words
from evalkit.text.language_table import PRONOUNCED_LANGUAGES, find_language, whole_tag
from evalkit.text.markup import plain
from evalkit.text.regexes import compiled
from evalkit.text.tokenized import TokenizedText, tokenize_written
from evalkit.text.tokens import Word

QUOTED_CHARACTERS = 60

_INSIDE_NUMBER = [language.inside_number for language in PRONOUNCED_LANGUAGES if language.inside_number]
"""Those of every language are tried, since an answer need not be in the language of its case."""
_ATTACHED = regex.compile(
    r"['’]s\b|\p{Sc}(?= ?[0-9])"
    r"|(?<=[0-9])(?!(?:st|nd|rd|th|s)\b| (?i:hundred|thousand|\w+illion)| ?[万亿])(?=[ -]?[\p{L}\p{Sc}°%])"
)
"""Matches where a possessive, a currency or a unit can be parted from a word."""


def thinker_fault(case: Case, text: str | None) -> str | None:
    """Return one line that says how `text` misses the case's answers, or None if it meets one."""
    return _describe_miss(tuple(case.expect), case.match, whole_tag(case), text) if case.expect else None


@lru_cache(maxsize=10_000)  # A run asks the same question many times, and mostly gets the same text.
def _describe_miss(answers: tuple[str, ...], match: str, language: str, text: str | None) -> str | None:
    wanted = " or ".join(map(_quoted, answers))
    if not text or not plain(text, keep_tags=True):
        return f"wrote no words, expected {wanted}"
    meets = _is_exactly if match == "exact" else _contains
    if any(meets(text, answer, language) for answer in answers):
        return None
    return f"wrote {_quoted(text)}, expected {'exactly ' if match == 'exact' else ''}{wanted}"


def _quoted(text: str) -> str:
    text = plain(text, keep_tags=True)
    return f'"{text if len(text) <= QUOTED_CHARACTERS else text[: QUOTED_CHARACTERS - 1] + "…"}"'


def _is_exactly(text: str, answer: str, language: str) -> bool:
    spans = align_words(tokenize_written(answer, language), tokenize_written(text, language))
    return bool(spans) and all(span.kind == "same" for span in spans)


def _contains(text: str, answer: str, language: str) -> bool:
    # "$5" and "5km" hold the answer 5, "Rome's" holds Rome, and "icecream" is "ice cream".
    texts = {text, _ATTACHED.sub(" | ", plain(text, keep_tags=True))}
    answers = {answer, regex.sub(r"(?<=\p{L})[ -](?=\p{L})", "", answer)}
    return any(
        _has_run(tokenize_written(one, language), tokenize_written(wanted, language))
        for one in texts
        for wanted in answers
    )


def _has_run(text: TokenizedText, answer: TokenizedText) -> bool:
    """Return whether some run of the text's words reads as the answer, and is not part of a larger number."""
    language = find_language(text.language)
    words, wanted = _pieces(text.words, language.is_spaced), _pieces(answer.words, language.is_spaced)
    return bool(wanted) and any(
        not _splits_a_number(text, start) and not _splits_a_number(text, end)
        for start in range(len(words))
        for end in _run_ends(words, start, wanted, open_ended=language.attaches_particles)
    )


_Forms = list[tuple[str, ...]]


def _pieces(words: Sequence[Word], is_spaced: bool) -> list[_Forms]:
    return [
        [tuple(form.split() if is_spaced else form.replace(" ", "")) for form in word.forms] for word in words
    ]


def _run_ends(words: list[_Forms], start: int, wanted: list[_Forms], open_ended: bool) -> set[int]:
    """Find the ends of the runs of `words` that begin at `start` and can be read as all of `wanted`."""
    ends = set()
    empty: tuple[str, ...] = ()
    states = {(start, 0, empty, empty)}
    while states:
        i, j, said, remaining = states.pop()
        shared = min(len(said), len(remaining))
        if said[:shared] != remaining[:shared]:
            continue
        said, remaining = said[shared:], remaining[shared:]
        if remaining:
            states.update((i + 1, j, form, remaining) for form in (words[i] if i < len(words) else ()))
        elif j < len(wanted):
            states.update((i, j + 1, said, form) for form in wanted[j])
        elif i > start and (open_ended or not said):
            ends.add(i)
    return ends


def _splits_a_number(text: TokenizedText, boundary: int) -> bool:
    """Return whether the words on both sides of a boundary belong to one number, as in "twenty-four"."""
    if not 0 < boundary < len(text.words):
        return False
    words = text.words
    before = text.text[words[max(boundary - 2, 0)].start : words[boundary - 1].end]
    after = text.text[words[boundary - 1].end : words[min(boundary + 1, len(words) - 1)].end]
    around = (before + after).lower()
    return any(compiled(pattern).match(around, len(before)) for pattern in _INSIDE_NUMBER)
