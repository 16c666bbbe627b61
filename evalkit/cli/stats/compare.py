"""`evalkit compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli import flags, output
from evalkit.cli.result import CommandResult, was_typed
from evalkit.cli.run import make_judge
from evalkit.errors import InputError
from evalkit.options import COMPARE_BUDGET, COMPARED_ON, HUNTING, JUDGING, LOADING, MAX_INCREASE, ON, START

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.stats.compare import Comparison
    from evalkit.stats.means import ColumnComparison
    from evalkit.workflows.builds.build_list import Build

LISTENING = JUDGING.without(*LOADING.by_name())
SAMPLING_FLAGS = {one.name: one.flag for one in (*HUNTING, *LISTENING, COMPARE_BUDGET, START)} | {
    "out": "--out"
}
"""The flags that only collecting and judging have a use for."""


def compare(
    context: typer.Context,
    sides: Annotated[
        list[str],
        typer.Argument(
            metavar="A B... | SUITE [BUILD BUILD]",
            help="Run folders, or counts of failures such as 9/30. With --endpoint, the suite to send.",
        ),
    ],
    loading: flags.LoadingFlags,
    on: Annotated[str | None, COMPARED_ON],
    max_errors: flags.MaxErrors,
    collecting: Annotated[flags.Values, HUNTING],
    listening: Annotated[flags.Values, LISTENING],
    max_increase: Annotated[float | None, MAX_INCREASE] = None,
    by: flags.By = None,
    endpoints: Annotated[
        list[str] | None,
        typer.Option(
            "--endpoint",
            metavar="URL",
            help="Give it twice, for A and then B. Named builds may share one URL, "
            "with {build} in it or with --start.",
        ),
    ] = None,
    start: flags.Start = None,
    budget: Annotated[int | None, COMPARE_BUDGET] = None,
    out: flags.BuildsOut = None,
    mixed_panels: Annotated[
        bool, typer.Option("--mixed-panels", help="Keep each run's own judge, even if they differ.")
    ] = False,
    html: flags.Html = None,
) -> CommandResult:
    """Test whether runs differ in a rate or a numeric column, or gate on B being no worse than A.

    Given a suite and two endpoints, it collects pairs until the gate is decided.
    """
    if not endpoints:
        from evalkit.workflows.compare_columns import compare_on

        if unused := [flag for name, flag in SAMPLING_FLAGS.items() if was_typed(context, name)]:
            raise InputError(
                f"{unused[0]} is for a suite with --endpoint, and not for runs or counts. Drop it."
            )
        opened: dict[str, JudgedRun] = {}
        gating: flags.Values = {"max_errors": max_errors, "max_increase": max_increase, "by": by}
        comparison = compare_on(
            sides, sides, on, mixed_panels=mixed_panels, opened=opened.update, **gating, **loading
        )
        return comparison_result(comparison, opened)

    from evalkit.workflows.builds.build_sampling import build_job
    from evalkit.workflows.builds.until_no_worse import compare_builds

    if max_increase is None:
        raise InputError(
            "Add --max-increase, such as 0.05. To compare endpoints with no gate, use `evalkit sweep`."
        )
    if mixed_panels:
        raise InputError("--mixed-panels is for finished runs. One panel judges both endpoints, so drop it.")
    ON.check(on)
    with output.printing_aside():
        chosen = {name: value for name, value in loading.items() if value is not None}
        judge = make_judge(listening | chosen | {"progress": False})
        search: flags.Values = {
            "start": start,
            "budget": budget,
            "on": on,
            "max_errors": max_errors,
            "by": by,
        }
        job = build_job(sides[0], _two_builds(sides[1:], endpoints, start), collecting, judge, out, **search)
        found = compare_builds(job, max_increase)
    result = comparison_result(found.comparison, found.runs)
    cost = {"samples": found.requests, "budget": found.budget, "starts": found.starts}
    data = result.data | cost | {"out": found.out, "seed": found.seed}
    return replace(result, data=data, seed=found.seed)


def _two_builds(names: Sequence[str], endpoints: Sequence[str], start: str | None) -> list["Build"]:
    from evalkit.workflows.builds.build_list import list_builds

    match len(set(names)), len(endpoints):
        case 0, 2:
            return list_builds(endpoints, None, start)
        case 2, 2 if len(names) == 2:
            return list_builds(dict(zip(names, endpoints, strict=True)), None, start)
        case 2, 1:
            return list_builds(names, endpoints[0], start)
    raise InputError(
        "To compare on a suite, give --endpoint twice, or name two different builds and give --endpoint once."
    )


def comparison_result(
    comparison: "Comparison | ColumnComparison", judged: Mapping[str, "JudgedRun"]
) -> CommandResult:
    """Build the result of a comparison. `judged` holds each side's run as it was compared."""
    from evalkit.reporting.results.comparison import comparison_data, comparison_document
    from evalkit.stats.compare import Comparison

    def write_page(page: Path) -> Path:
        from evalkit.workflows.report import write_comparison_page

        return write_comparison_page(comparison, page, judged)

    return CommandResult(
        comparison_document(comparison),
        comparison_data(comparison),
        comparison.gates if isinstance(comparison, Comparison) else (),
        runs={arm.name: judged.get(arm.name, Path(arm.run)) for arm in comparison.arms if arm.run},
        clips_on=comparison.on if isinstance(comparison, Comparison) else None,
        write_page=write_page,
    )
