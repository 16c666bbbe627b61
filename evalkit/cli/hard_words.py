"""`evalkit pronounce` and `evalkit hunt`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli import flags, output
from evalkit.cli.result import CommandResult
from evalkit.cli.run import make_judge
from evalkit.options import BUDGET, HUNTING, WORDS

WordFlags = Annotated[flags.Values, WORDS]


def pronounce(
    words: Annotated[
        list[str],
        typer.Argument(metavar="SUITE | WORD...", help="A suite, a file of words, or the words themselves."),
    ],
    reading: WordFlags,
    media_root: Annotated[Path | None, HUNTING["media_root"].but(group=None)] = None,
) -> CommandResult:
    """Show how the judge expects words to be said, and which it only guessed. No model is loaded."""
    from evalkit.inputs.suites.word_lists import file_or_words, load_words
    from evalkit.workflows.pronounce import pronounce as pronounce_suite
    from evalkit.workflows.pronounce import pronounced_document

    pronounced = pronounce_suite(load_words(file_or_words(words), **reading, media_root=media_root))
    return CommandResult(pronounced_document(pronounced), pronounced)


def hunt(
    words: Annotated[
        str, typer.Argument(metavar="LIST", help="A file with a word or a phrase on each line, or a suite.")
    ],
    endpoint: flags.Endpoint,
    budget: Annotated[int | None, BUDGET],
    reading: WordFlags,
    collecting: Annotated[flags.Values, HUNTING],
    judging: flags.JudgingFlags,
    max_errors: flags.MaxErrors,
    on: flags.VerdictOn = None,
    out: flags.Out = None,
) -> CommandResult:
    """Find the words that a talker says badly, and confirm them on fresh samples.

    The confirmed words are written as a suite, RUN/confirmed.yaml. The same --out again resumes a hunt.
    """
    from evalkit.inputs.suites.word_lists import load_words
    from evalkit.workflows.collect import CollectOptions
    from evalkit.workflows.hunt import hunt as run_hunt
    from evalkit.workflows.hunt_document import hunt_document

    with output.printing_aside():
        options = CollectOptions(endpoint, **collecting)
        suite = load_words(words, **reading, media_root=options.media_root)
        found = run_hunt(
            suite, options, make_judge(judging), out, budget=budget, on=on, max_errors=max_errors
        )
    return CommandResult(
        hunt_document(found), found, found.gates, {found.run: Path(found.run)}, seed=found.seed
    )
