"""`evalkit sweep`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalkit.cli import flags, output
from evalkit.cli.result import CommandResult
from evalkit.cli.run import NoJudge, judge_collected, make_judge
from evalkit.cli.stats.compare import comparison_result
from evalkit.options import MEASURING

if TYPE_CHECKING:
    from evalkit.store.run_folder import RunFolder


def _axis(flag: str, metavar: str, what: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{what} Repeat it to sweep.", rich_help_panel="Sweeping")


def sweep(
    suite: flags.SuiteName,
    endpoints: Annotated[
        list[str], _axis("--endpoint", "URL", "A server's root or its /v1, or python:MODULE:FUNCTION.")
    ],
    collecting: Annotated[flags.Values, MEASURING.without("voice", "talker_temperature")],
    judging: flags.JudgingFlags,
    max_errors: flags.MaxErrors,
    voices: Annotated[list[str] | None, _axis("--voice", "NAME", "A speaker.")] = None,
    temperatures: Annotated[list[float] | None, _axis("--talker-temperature", "T", "A temperature.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Holds a run folder for each setting.")
    ] = None,
    no_judge: NoJudge = False,
    on: flags.On = None,
) -> CommandResult:
    """Run one suite over talker temperatures, voices or endpoints, and compare them in one table."""
    from evalkit.reporting.document import Blank, Paragraph
    from evalkit.workflows.collect import CollectOptions
    from evalkit.workflows.compare import compare_sides
    from evalkit.workflows.sweep import collect_sweep, plan_sweep, require_answers

    with output.printing_aside():
        base = CollectOptions(endpoints[0], **collecting)
        settings = plan_sweep(base, endpoints=endpoints, voices=voices or (), temperatures=temperatures or ())
        judge = None if no_judge else make_judge(judging)
        folders = collect_sweep(suite, settings, out)
    first = next(iter(folders.values()))
    notes = [folder.note for folder in folders.values() if folder.note]
    if judge is None:
        result = _collected_result(folders, notes, max_errors)
    else:
        runs = {name: judge_collected(judge, folder) for name, folder in folders.items()}
        result = comparison_result(compare_sides(runs, on, max_errors=max_errors, notes=notes), runs)
        result.document.extend([Blank(), Paragraph(f"The runs are in {first.path.parent}.", wrap=False)])
    return replace(result, seed=first.meta.seed, afterwards=lambda: require_answers(folders))


def _collected_result(
    folders: Mapping[str, "RunFolder"], notes: list[str], max_errors: float
) -> CommandResult:
    from evalkit.reporting.commands import command
    from evalkit.reporting.document import Command, Paragraph
    from evalkit.workflows.planned import check_collected

    for name, folder in folders.items():
        notes = notes + [f"In {name}: {warning}" for warning in check_collected(folder, max_errors).warnings]
    paths = {name: folder.path for name, folder in folders.items()}
    compare = Command(command("evalkit", "compare", *paths.values()), "Judge each run, then:")
    return CommandResult(
        [*(Paragraph(note, wrap=False) for note in notes), compare],
        {"runs": {name: str(path) for name, path in paths.items()}, "notes": notes},
        runs=paths,
    )
