"""Recognise the instruction that a `read` case puts before its text, in any language."""

from dataclasses import replace

from evalkit.records import DEFAULT_LANGUAGE, Case
from evalkit.text.language_table import LANGUAGES, find_language

ENGLISH_INSTRUCTION = find_language(DEFAULT_LANGUAGE).read_aloud
"""Languages without an instruction of their own use it too, and so did all languages up to release 0.2.0."""


def instructed_text(prompt: str) -> tuple[str, str] | None:
    """Return the text to read and its language's code, if the prompt's instruction is not in English."""
    for code, language in LANGUAGES.items():
        if language.read_aloud != ENGLISH_INSTRUCTION and prompt.startswith(language.read_aloud):
            return prompt.removeprefix(language.read_aloud), code
    return None


def instructed_in_english(case: Case) -> Case:
    """Return a `read` case with the English instruction. Any other case stays as it is."""
    found = instructed_text(case.prompt)
    return (
        replace(case, prompt=ENGLISH_INSTRUCTION + found[0]) if found and case.expect == found[:1] else case
    )
