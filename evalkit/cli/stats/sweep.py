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
from evalkit.errors import InputError
from evalkit.options import MEASURING
from evalkit.wording import count_of

if TYPE_CHECKING:
    from evalkit.store.run_folder import RunFolder


def _axis(flag: str, metavar: str, what: str) -> Any:
    return typer.Option(
        flag,
        metavar=metavar,
        help=f"{what} Give it several times to compare values.",
        rich_help_panel="Sweeping",
    )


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
    vary: Annotated[
        list[str] | None, _axis("--vary", "KEY=VALUE", "A request field or a stage setting: talker.top_k=20.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where to keep a run folder for each setting.")
    ] = None,
    no_judge: NoJudge = False,
    on: flags.On = None,
    by: flags.By = None,
    html: flags.Html = None,
) -> CommandResult:
    """Run one suite under several settings, voices or endpoints, and name the best."""
    from evalkit.reporting.document import Blank, Fact
    from evalkit.workflows.collect import CollectOptions
    from evalkit.workflows.slice_labels import suite_to_slice
    from evalkit.workflows.sweep import collect_sweep, plan_sweep, rank_settings, read_varied, require_answers

    if no_judge and (by is not None or html):
        raise InputError(
            "--by and --html need rates, and --no-judge makes none. Give them to `evalkit compare` later."
        )

    with output.printing_aside():
        base = CollectOptions(endpoints[0], **collecting)
        settings = plan_sweep(
            base,
            endpoints=endpoints,
            voices=voices or (),
            temperatures=temperatures or (),
            vary=read_varied(vary or ()),
        )
        judge = None if no_judge else make_judge(judging)
        folders = collect_sweep(suite_to_slice(suite, base.media_root, by), settings, out)
    first = next(iter(folders.values()))
    notes = [folder.note for folder in folders.values() if folder.note]
    if judge is None:
        result = _collected_result(folders, notes, max_errors)
    else:
        runs = {name: judge_collected(judge, folder) for name, folder in folders.items()}
        result = comparison_result(rank_settings(runs, on, max_errors, notes, by), runs)
        place = Fact("Runs", str(first.path.parent), wrap=False)
        result = replace(result, document=result.document.followed_by(Blank(), place))
    return replace(result, seed=first.meta.seed, afterwards=lambda: require_answers(folders))


def _collected_result(
    folders: Mapping[str, "RunFolder"], notes: list[str], max_errors: float
) -> CommandResult:
    from evalkit.reporting.commands import command
    from evalkit.reporting.document import Command, Document, Fact
    from evalkit.workflows.planned import check_collected

    for name, folder in folders.items():
        notes = notes + [f"In {name}: {warning}" for warning in check_collected(folder, max_errors).warnings]
    paths = {name: folder.path for name, folder in folders.items()}
    compare = Command(
        command("evalkit", "compare", *paths.values()), "Judge each run, and then compare them:", "Next"
    )
    conclusion = f"Collected a run for each of {count_of(len(folders), 'setting')}, and judged none yet."
    return CommandResult(
        Document(conclusion, [*(Fact("Note", note, wrap=False) for note in notes), compare]),
        {"runs": {name: str(path) for name, path in paths.items()}, "notes": notes},
        runs=paths,
    )
