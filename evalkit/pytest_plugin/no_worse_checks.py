"""The work behind `assert_no_worse`: compare two sides under the session's options, and explain a failure."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from evalkit.errors import InputError, Mention
from evalkit.options import COMPARE_BUDGET, LOADING, MAX_INCREASE, REQUESTING
from evalkit.pytest_plugin.waveform_checks import evidence_path
from evalkit.pytest_plugin.workbench import Workbench
from evalkit.records import JudgedRun
from evalkit.reporting.document import Fact
from evalkit.reporting.results.comparison import comparison_document
from evalkit.reporting.terminal.render import as_text
from evalkit.stats.compare import Comparison
from evalkit.waveforms.runs import is_endpoint
from evalkit.workflows.builds.build_list import Build
from evalkit.workflows.builds.build_sampling import build_job
from evalkit.workflows.builds.until_no_worse import compare_builds
from evalkit.workflows.compare import side_as_text
from evalkit.workflows.compare_columns import compare_on

FOLDER = "comparisons"
Compared = tuple[Comparison, dict[str, JudgedRun]]


def compare_finished(
    bench: Workbench, sides: Sequence[Any], gating: Mapping[str, Any], sampling: Mapping[str, Any]
) -> Compared:
    """Compare two runs or counts. `sampling` holds the call's keywords that those have no use for."""
    if sides[1] is None or any(map(is_endpoint, sides)):
        raise InputError(
            'Give two runs or counts. To compare endpoints, add a suite, such as suite="one-word".'
        )
    if unused := [name for name, value in sampling.items() if value is not None]:
        raise InputError(
            Mention(unused[0]), " is for a suite and endpoints, and not for runs or counts. Drop it."
        )
    names, runs = list(map(side_as_text, sides)), dict[str, JudgedRun]()
    options = _with_session(bench, gating) | LOADING.pick(bench.settings)
    comparison = compare_on(names, names, opened=runs.update, **options)
    assert isinstance(comparison, Comparison), "A gate is never on a column."
    return comparison, runs


def compare_sampled(
    bench: Workbench,
    name: str,
    suite: str | os.PathLike[str],
    builds: Sequence[Build],
    gating: Mapping[str, Any],
    sampling: Mapping[str, Any],
) -> Compared:
    """Collect pairs from two builds, into a folder within the session's."""
    options, request = _with_session(bench, gating), dict(sampling)
    search = {"budget": request.pop("budget"), "start": request.pop("start")}
    del request["endpoint"]
    COMPARE_BUDGET.check(search["budget"])
    collecting = REQUESTING.pick(vars(bench.collect_options("", request)))
    collecting |= {"seed": bench.seed, "progress": False, "media_root": bench.settings.get("media_root")}
    search |= {name: options[name] for name in ("on", "max_errors", "by")}
    job = build_job(
        os.fspath(suite), builds, collecting, bench.judge, evidence_path(bench, name, FOLDER), **search
    )
    found = compare_builds(job, options["max_increase"])
    return found.comparison, found.runs


def evidence(bench: Workbench, name: str, comparison: Comparison, runs: Mapping[str, JudgedRun]) -> str:
    """Describe a comparison that did not pass, and write the page that plays its pairs."""
    from evalkit.workflows.report import write_comparison_page

    document = comparison_document(comparison)
    if len(runs) > 1:
        try:
            page = str(
                write_comparison_page(comparison, evidence_path(bench, name, FOLDER) / "pairs.html", runs)
            )
        except InputError as error:  # The gate's outcome matters more than its page.
            page = str(error)
        document = document.followed_by(Fact("Listen", page, wrap=False))
    return as_text(document)


def _with_session(bench: Workbench, gating: Mapping[str, Any]) -> dict[str, Any]:
    MAX_INCREASE.but(default=...).check(gating["max_increase"])
    return {
        **gating,
        "on": bench.named_rate(gating["on"]),
        "max_errors": bench.max_errors(gating["max_errors"]),
    }
