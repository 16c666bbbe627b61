"""`evalkit run`: collect a suite, judge it, and tell the result."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli import flags, output
from evalkit.cli.summary import tell_summary
from evalkit.errors import EndpointError, InputError, ModelError
from evalkit.options import COLLECTING, RATE_LIMITS

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.collect.job import CollectedRun
    from evalkit.workflows.judge.job import Judge

NoJudge = Annotated[bool, typer.Option("--no-judge", help="Collect only. `evalkit judge RUN` judges later.")]


def run(
    context: typer.Context,
    suite: flags.SuiteName,
    endpoint: flags.Endpoint,
    collecting: Annotated[flags.Values, COLLECTING],
    judging: flags.JudgingFlags,
    limits: flags.LimitFlags,
    out: flags.Out = None,
    no_judge: NoJudge = False,
    as_json: flags.Json = False,
    markdown: flags.Markdown = False,
) -> None:
    """Send a suite to a talker, keep the audio, and judge it. The same --out again resumes a run."""
    from evalkit.workflows.collect.job import CollectOptions, collect

    if no_judge and (gated := [limit.flag for limit in RATE_LIMITS if limits[limit.name] is not None]):
        raise InputError(f"{gated[0]} gates nothing with --no-judge. Give it to `evalkit judge`.")
    if no_judge and markdown:
        raise InputError("With --no-judge there is no result for --markdown. Give it to `evalkit judge`.")
    with output.printing_aside():
        options = CollectOptions(endpoint, **collecting)
        judge = None if no_judge else make_judge(judging)  # A bad calibration is refused before collecting.
        folder = collect(suite, options, out)
    if judge is None:
        _tell_collected(folder, limits["max_errors"], as_json)
        return
    judged = judge_collected(judge, folder)
    tell_summary(
        judged,
        **limits,
        as_json=as_json,
        markdown=context if markdown else None,
        stale=folder.stale,
        notes=[*filter(None, [folder.note]), *_resend_hint(folder)],
    )


def make_judge(judging: flags.Values) -> "Judge":
    """Its models load on first use."""
    from evalkit.workflows.judge.job import Judge, JudgeOptions

    return Judge(JudgeOptions(**judging))


def judge_collected(judge: "Judge", folder: "RunFolder") -> "JudgedRun":
    """Judge, and if a model fails, say that the collection need not be repeated."""
    try:
        return judge.judge(folder)
    except ModelError as error:
        command = f"evalkit judge {shlex.quote(str(folder.path))} --panel PANEL"
        raise ModelError(f"{error}\nThe audio is kept. Judge it with: {command}") from error


def _resend_hint(folder: "RunFolder") -> list[str]:
    hint = f"To send the errors again, add: --out {shlex.quote(str(folder.path))} --resend-errors"
    return [hint] * any(sample.error for sample in folder.samples())


def _tell_collected(folder: "CollectedRun", max_errors: float, as_json: bool) -> None:
    from evalkit.reporting.flaws import measures_phrase
    from evalkit.reporting.safe_text import printable
    from evalkit.stats.flaws import spreads
    from evalkit.workflows.export import delivered
    from evalkit.workflows.planned import check_collected

    meta, samples = folder.meta, folder.samples()
    errors = [sample for sample in samples if sample.error]
    completeness = check_collected(folder, max_errors)
    measures = spreads((sample.id, delivered(folder, sample)) for sample in samples)
    if as_json:
        counts = {"samples": len(samples), "errors": len(errors), "seeded": meta.seeded}
        ages = {"sent": folder.sent, "kept_at": folder.kept_at}
        found = {"completeness": completeness, "measures": measures}
        output.emit_json({"path": str(folder.path), "seed": meta.seed, **counts, **ages, **found})
    if len(errors) == len(samples):
        raise EndpointError(f"Every request in {folder.path} failed. The first: {errors[0].error}")
    if as_json:
        return
    lines = [folder.note or f"Collected {len(samples)} samples in {folder.path}."]
    if measures:
        lines.append(f"Measures, {measures_phrase(measures)}")
    if not meta.seeded:
        lines.append("The endpoint takes no seed, so none is recorded.")
    if errors:
        lines.append(f"Errors: {len(errors)}. The first, {errors[0].id}: {errors[0].error}")
    lines += [
        *completeness.warnings,
        *_resend_hint(folder),
        f"Judge them with: evalkit judge {shlex.quote(str(folder.path))}",
    ]
    output.say("\n".join(map(printable, lines)))
