"""`evalkit words`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.flags import LoadingFlags
from evalkit.cli.result import CommandResult
from evalkit.errors import InputError


def words(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A judged run folder.")],
    loading: LoadingFlags,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="How many words and sounds to list.")] = 20,
    out: Annotated[
        Path | None,
        typer.Option(metavar="SUITE.yaml", help="Write those words as a suite for `evalkit run`."),
    ] = None,
    in_context: Annotated[
        bool, typer.Option("--in-context", help="Add to the suite a text in which each word failed.")
    ] = False,
) -> CommandResult:
    """List the words and sounds that fail most, and write them as a suite. No model is loaded."""
    from evalkit.reporting.document import Blank, Command, Fact
    from evalkit.reporting.results.worst_words import words_document
    from evalkit.stats.gates.completeness import check_completeness
    from evalkit.stats.trials import select_trials
    from evalkit.stats.words.worst import worst_of
    from evalkit.workflows.judge.results import load_results
    from evalkit.workflows.words import write_word_suite

    if in_context and out is None:
        raise InputError("--in-context applies only when a suite is written. Name its file with --out.")
    judged = load_results(run, **loading)
    trials = select_trials(judged.results)
    worst = worst_of(trials).first(top)
    if out is not None and not worst.words:
        raise InputError(f"No word failed in {run}, so there is no suite to write.")
    warnings = check_completeness(judged.results, judged.plan).warnings
    document = words_document(worst, len(trials.results))
    document = document.followed_by(Blank(), *(Fact("Warning", warning, "warning") for warning in warnings))
    if out is not None:
        line = write_word_suite(judged, worst.words, out, in_context=in_context)
        document = document.followed_by(Command(line, f"Wrote {out}. Run it with:", "Next"))
    return CommandResult(document, worst, runs={str(run): judged})
