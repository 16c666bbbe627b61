"""`evalkit.pronounce` and `evalkit.hunt`, and what they return."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from evalkit.api.results import Location
from evalkit.api.runs import Talker, session_for
from evalkit.gates import conclude
from evalkit.inputs.suites.word_lists import file_or_words, load_words
from evalkit.keywords import HuntKeywords
from evalkit.options import (
    BUDGET,
    HUNTING,
    JUDGING,
    MAX_ERRORS,
    PROGRESS,
    VERDICT_ON,
    WORDS,
    Collecting,
    Gating,
    Judging,
)
from evalkit.records import VerdictRate, WrittenPronunciations
from evalkit.reporting.document import Document
from evalkit.reporting.terminal.render import Printable
from evalkit.spelling import takes
from evalkit.workflows import hunt as hunting
from evalkit.workflows import pronounce as pronouncing
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.hunt_document import hunt_document


class ShownPronunciations(Printable, pronouncing.Pronounced):
    """The figures of `evalkit pronounce --json`, as attributes. It prints as that command's table."""

    def document(self) -> Document:
        return pronouncing.pronounced_document(self)


class ShownHunt(Printable, hunting.Hunt):
    """The figures of `evalkit hunt --json`, as attributes. It prints as that command's result."""

    def document(self) -> Document:
        return hunt_document(self)


@takes(*WORDS)
def pronounce(
    words: Location | Iterable[str],
    *,
    language: str | None = None,
    pronunciations: WrittenPronunciations | None = None,
    media_root: Location | None = None,
) -> ShownPronunciations:
    """Show how the judge expects a suite, a text or a list of words to be said. No model is loaded."""
    source = file_or_words([words]) if isinstance(words, str) else words
    suite = load_words(source, language, pronunciations, None if media_root is None else Path(media_root))
    return ShownPronunciations(pronouncing.pronounce(suite).words)


@takes(BUDGET, *WORDS, *HUNTING, *JUDGING, VERDICT_ON, MAX_ERRORS, PROGRESS)
def hunt(
    words: Location | Iterable[str],
    endpoint: Talker,
    *,
    budget: int | None = None,
    language: str | None = None,
    pronunciations: WrittenPronunciations | None = None,
    out: Location | None = None,
    on: VerdictRate | None = None,
    max_errors: float = Gating.max_errors,
    panel: str = Judging.panel,
    device: str = Judging.device,
    calibration: Location | None = None,
    exact: bool = Judging.exact,
    **options: Unpack[HuntKeywords],
) -> ShownHunt:
    """Find the words that a talker says badly, in a list, a file of words or a suite, as `evalkit hunt` does.

    Raises UndecidedError if too many samples were errors. The same `out` again resumes.
    """
    session = session_for(panel, device, calibration, exact, options)
    settings = CollectOptions(endpoint, **Collecting.options().pick(options))
    suite = load_words(words, language, pronunciations, settings.media_root)
    folder = None if out is None else Path(out)
    found = hunting.hunt(suite, settings, session, folder, budget=budget, on=on, max_errors=max_errors)
    if found.gates:
        conclusion = conclude(found.gates)
        conclusion.require_pass(f"{conclusion.reason}. Its samples are in {found.run}.")
    return ShownHunt(**vars(found))
