"""Each result, joined with its runs' settings and the command."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import typer

from evalkit.cli.markdown.repeat import repeat_of
from evalkit.cli.output import emit
from evalkit.errors import InputError
from evalkit.records import JudgedRun, Rate
from evalkit.reporting.findings import Findings
from evalkit.reporting.markdown.document import SHOWN_RUNS, document, settings_of
from evalkit.reporting.markdown.results import clip_blocks, comparison_blocks, findings_blocks, summary_blocks
from evalkit.reporting.terminal.comparison import describe_rates
from evalkit.reporting.terminal.means import describe_means
from evalkit.stats.compare import Comparison
from evalkit.stats.means import ColumnComparison
from evalkit.stats.summary import Summary
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.summary import summarise

CLIPS_PER_RUN = 5


def emit_summary(context: typer.Context, summary: Summary) -> None:
    meta = RunFolder.open(summary.run).meta
    repeat = repeat_of(context, meta.seed if "endpoint" in context.params else None)
    emit(document(summary_blocks(summary), {summary.run: settings_of(meta, summary.panel)}, repeat))


def emit_comparison(
    context: typer.Context, found: Comparison | ColumnComparison, judged: Mapping[str, JudgedRun]
) -> None:
    runs = {arm.name: judged.get(arm.name, arm.run) for arm in found.arms if arm.run}
    if isinstance(found, ColumnComparison):
        _emit_with_runs(context, comparison_blocks(describe_means(found)), runs, None, None)
    else:
        _emit_with_runs(context, comparison_blocks(describe_rates(found)), runs, found.on, None)


def emit_findings(context: typer.Context, found: Findings, paths: Sequence[Path]) -> None:
    runs: dict[str, JudgedRun | str] = {str(path): str(path) for path in paths}
    for name in runs:
        with suppress(InputError):  # Most are not judged, and need not be.
            runs[name] = load_results(name)
    is_recorded = any(map(RunFolder.exists, context.params["sources"] or ()))
    seed = None if is_recorded else RunFolder.open(paths[0]).meta.seed
    _emit_with_runs(context, findings_blocks(found), runs, context.params.get("on") or "garbled", seed)


def _emit_with_runs(
    context: typer.Context,
    blocks: Iterable[str],
    runs: Mapping[str, JudgedRun | str],
    on: Rate | None,
    seed: int | None,
) -> None:
    """A run that is only a path has no verdicts to show."""
    settings, clips = {}, []
    for name, run in runs.items():
        if isinstance(run, str):
            settings[name] = settings_of(RunFolder.open(run).meta)
            continue
        settings[name] = settings_of(RunFolder.open(run.path).meta, run.panel)
        if on and len(settings) <= SHOWN_RUNS:
            clips += clip_blocks(summarise(run), on, name, CLIPS_PER_RUN)
    emit(document([*blocks, *clips], settings, repeat_of(context, seed)))
