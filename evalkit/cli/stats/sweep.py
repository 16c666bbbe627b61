"""`evalkit sweep`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from evalkit.cli import flags, output
from evalkit.cli.run import NoJudge, judge_collected, make_judge
from evalkit.cli.stats.compare import tell_comparison
from evalkit.options import MEASURING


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
    as_json: flags.Json = False,
) -> None:
    """Run one suite over talker temperatures, voices or endpoints, and compare them in one table."""
    from evalkit.workflows.collect.job import CollectOptions
    from evalkit.workflows.compare import compare_sides
    from evalkit.workflows.planned import check_collected
    from evalkit.workflows.sweep import collect_sweep, plan_sweep, require_answers

    with output.printing_aside():
        base = CollectOptions(endpoints[0], **collecting)
        settings = plan_sweep(base, endpoints=endpoints, voices=voices or (), temperatures=temperatures or ())
        judge = None if no_judge else make_judge(judging)
        folders = collect_sweep(suite, settings, out)
    paths = {name: str(folder.path) for name, folder in folders.items()}
    notes = [folder.note for folder in folders.values() if folder.note]
    if judge is not None:
        runs = {name: judge_collected(judge, folder) for name, folder in folders.items()}
        tell_comparison(compare_sides(runs, on, max_errors=max_errors, notes=notes), as_json=as_json)
        if not as_json:
            output.say(f"\nThe runs are in {next(iter(folders.values())).path.parent}.")
    else:
        for name, folder in folders.items():
            notes += [f"In {name}: {warning}" for warning in check_collected(folder, max_errors).warnings]
        if as_json:
            output.emit_json({"runs": paths, "notes": notes})
        else:
            output.say(
                "\n".join([*notes, f"Judge each run, then: evalkit compare {shlex.join(paths.values())}"])
            )
    require_answers(folders)
