"""`evalkit bisect`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli import flags, output
from evalkit.cli.result import CommandResult
from evalkit.cli.run import make_judge
from evalkit.options import BISECT_BUDGET, BISECTING


def bisect(
    suite: flags.SuiteName,
    builds: Annotated[
        list[str], typer.Argument(metavar="BUILD...", help="Commits, tags or versions, the oldest first.")
    ],
    endpoint: Annotated[
        str,
        typer.Option(metavar="URL", help="Where a build answers. {build} in it becomes the build's name."),
    ],
    collecting: Annotated[flags.Values, BISECTING],
    judging: flags.JudgingFlags,
    max_errors: flags.MaxErrors,
    start: flags.Start = None,
    budget: Annotated[int | None, BISECT_BUDGET] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE", help="A setting to try on the first bad build, as in sweep. Repeatable."
        ),
    ] = None,
    on: flags.On = None,
    out: flags.BuildsOut = None,
    html: flags.Html = None,
) -> CommandResult:
    """Find the build at which a failure rate rose, even if the fault shows only now and then."""
    from evalkit.workflows.builds import first_bad
    from evalkit.workflows.builds.bisection_report import (
        bisection_document,
        runs_around,
        write_bisection_page,
    )
    from evalkit.workflows.builds.build_list import list_builds
    from evalkit.workflows.builds.build_sampling import build_job
    from evalkit.workflows.sweep import read_varied

    with output.printing_aside():
        judge = make_judge(judging | {"progress": False})
        search: flags.Values = {"start": start, "budget": budget, "on": on, "max_errors": max_errors}
        job = build_job(suite, list_builds(builds, endpoint, start), collecting, judge, out, **search)
        found = first_bad.bisect(job, read_varied(vary or ()))
    return CommandResult(
        bisection_document(found),
        found,
        found.gates,
        runs={name: Path(run) for name, run in runs_around(found).items()},
        clips_on=found.on,
        seed=found.seed,
        write_page=lambda page: write_bisection_page(found, page),
    )
