"""Read the words that `hunt` and `pronounce` take: a list, a table or a suite, or the words themselves."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from evalkit.errors import InputError
from evalkit.inputs.common import language_tag
from evalkit.inputs.pronunciations import shared_pronunciations
from evalkit.inputs.suites.case_inputs import InputReader
from evalkit.inputs.suites.prompt_tables import JSON_LINES_SUFFIXES, TABLE_SUFFIXES
from evalkit.inputs.suites.suite import YAML_SUFFIXES, Suite, built_in_suites, load_suite, row_cases
from evalkit.records import WrittenPronunciations
from evalkit.text.language_table import whole_tag

SUITE_SUFFIXES = (*YAML_SUFFIXES, *TABLE_SUFFIXES, *JSON_LINES_SUFFIXES, ".json", ".txt", ".lst")


def load_words(
    source: str | Path | Iterable[str],
    language: str | None = None,
    pronunciations: WrittenPronunciations | None = None,
    media_root: Path | None = None,
) -> Suite:
    """Return a suite in which each word or line is a text to read aloud. A suite's cases stay as they are.

    `language` and `pronunciations` apply wherever the file gives none.
    """
    tag = language_tag(language, "The language") if language else ""
    if isinstance(source, str | Path):
        suite = load_suite(source, media_root, language=tag, lists_texts=True)
    else:
        words = list(source)
        if not words or not all(isinstance(word, str) and word.strip() for word in words):
            raise InputError("Give at least one word, and make each a text that is not empty.")
        rows = [(number, {"read": word}) for number, word in enumerate(dict.fromkeys(words), start=1)]
        suite = Suite("words", row_cases(Path("the words"), rows, tag, InputReader([])))
    shared = shared_pronunciations(pronunciations, set(map(whole_tag, suite.cases)))
    cases = (replace(case, pronunciations={**shared, **case.pronunciations}) for case in suite.cases)
    return replace(suite, cases=tuple(cases))


def file_or_words(arguments: Sequence[str]) -> str | Sequence[str]:
    """Return the one argument that names a suite, or else all of them as words.

    A name with a suite's ending counts even if there is no such file, so that a typo is not pronounced.
    """
    first = arguments[0]
    named = [
        name for name in arguments if name.lower().endswith(SUITE_SUFFIXES) and " " not in Path(name).name
    ]
    if len(arguments) == 1 and (named or first in built_in_suites() or os.path.isfile(first)):  # noqa: PTH113
        return first
    if named:
        raise InputError(
            f"{named[0]} is a file's name. Give one suite, or any number of words, and not both."
        )
    return arguments
