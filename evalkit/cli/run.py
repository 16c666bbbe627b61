"""`evalkit run`: collect a suite, judge it, and tell the result."""

import json
import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli import flags, output
from evalkit.errors import EndpointError, InputError, ModelError
from evalkit.options import COLLECTING

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.judge.job import Judge

NoJudge = Annotated[bool, typer.Option("--no-judge", help="Collect only. `evalkit judge RUN` judges later.")]


def run(
    suite: flags.SuiteName,
    endpoint: flags.Endpoint,
    collecting: Annotated[flags.Values, COLLECTING],
    judging: flags.JudgingFlags,
    limits: flags.LimitFlags,
    out: flags.Out = None,
    no_judge: NoJudge = False,
    as_json: flags.Json = False,
) -> None:
    """Send a suite to a talker, keep the audio, and judge it. The same --out again resumes a run."""
    from evalkit.workflows.collect.job import CollectOptions, collect

    if no_judge and any(limit is not None for limit in limits.values()):
        raise InputError(
            "--max-wrong and --max-garbled gate nothing with --no-judge. Give them to `evalkit judge`."
        )
    with output.printing_aside():
        options = CollectOptions(endpoint, **collecting)
        judge = None if no_judge else make_judge(judging)  # A bad calibration is refused before collecting.
        folder = collect(suite, options, out)
    if judge is None:
        _tell_collected(folder, as_json)
        return
    judged = judge_collected(judge, folder)
    output.tell(judged, **limits, as_json=as_json)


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


def _tell_collected(folder: "RunFolder", as_json: bool) -> None:
    from evalkit.reporting.safe_text import printable

    meta, samples = folder.meta, folder.samples()
    errors = [sample for sample in samples if sample.error]
    if as_json:
        counts = {"samples": len(samples), "errors": len(errors)}
        typer.echo(json.dumps({"path": str(folder.path), "seed": meta.seed, **counts, "seeded": meta.seeded}))
    if len(errors) == len(samples):
        raise EndpointError(f"Every request in {folder.path} failed. The first: {errors[0].error}")
    if as_json:
        return
    output.say(f"Collected {len(samples)} samples in {folder.path}.")
    if not meta.seeded:
        typer.echo("The endpoint takes no seed, so none is recorded.")
    if errors:
        typer.echo(printable(f"Errors: {len(errors)}. The first, {errors[0].id}: {errors[0].error}"))
    output.say(f"Judge them with: evalkit judge {shlex.quote(str(folder.path))}")
