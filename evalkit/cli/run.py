"""`evalkit run`: collect a suite, judge it, and summarise it."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli import flags, output
from evalkit.cli.result import CommandResult
from evalkit.cli.run_results import collected_result, judged_result, resend_hint
from evalkit.errors import InputError, ModelError
from evalkit.options import COLLECTING, RATE_LIMITS, Gating

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.judge.judging_session import JudgingSession

NoJudge = Annotated[bool, typer.Option("--no-judge", help="Collect only. `evalkit judge RUN` judges later.")]
Retakes = Annotated[
    int, typer.Option(metavar="N", help="Ask a failed case again until it passes, at most N times.")
]


def run(
    suite: flags.SuiteName,
    endpoint: flags.Endpoint,
    collecting: Annotated[flags.Values, COLLECTING],
    judging: flags.JudgingFlags,
    limits: flags.LimitFlags,
    by: flags.By = None,
    out: flags.Out = None,
    no_judge: NoJudge = False,
    retakes: Retakes = 0,
) -> CommandResult:
    """Send a suite to a talker, keep the audio, and judge it. The same --out resumes or extends a run."""
    from evalkit.workflows.collect import CollectOptions, collect
    from evalkit.workflows.measure_gates import require_columns_of_cases
    from evalkit.workflows.retakes import require_retakes, retake
    from evalkit.workflows.slice_labels import suite_to_slice

    if no_judge and (gated := [limit.flag for limit in RATE_LIMITS if limits[limit.name] is not None]):
        raise InputError(f"{gated[0]} needs verdicts, and --no-judge makes none. Give it to `evalkit judge`.")
    if no_judge and retakes:
        raise InputError("--retakes needs the judge to tell which cases failed. Drop it, or drop --no-judge.")
    gating = Gating(**limits)
    with output.printing_aside():
        options = CollectOptions(endpoint, **collecting)
        require_retakes(retakes, options)
        judge = None if no_judge else make_judge(judging)  # A bad calibration is refused before collecting.
        loaded = suite_to_slice(suite, options.media_root, by)
        require_columns_of_cases(gating, loaded.cases, options, judge.options if judge else None)
        folder = collect(loaded, options, out)
    if judge is None:
        return collected_result(folder, gating, by)
    notes = [*filter(None, [folder.note]), *resend_hint(folder)]
    judged = judge_collected(judge, folder)
    with output.printing_aside():
        retake(judged, loaded, options, judge, retakes)
    result = judged_result(judged, gating, notes=notes, stale=folder.stale, by=by)
    return replace(result, seed=folder.meta.seed)


def make_judge(judging: flags.Values) -> "JudgingSession":
    """Make the judge that the flags describe. Its models load on first use."""
    from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

    return JudgingSession(JudgeOptions(**judging))


def judge_collected(judge: "JudgingSession", folder: "RunFolder") -> "JudgedRun":
    """Judge, and if a model fails, say that the collection need not be repeated."""
    try:
        return judge.judge(folder)
    except ModelError as error:
        command = f"evalkit judge {shlex.quote(str(folder.path))} --panel PANEL"
        raise ModelError(error, f"\nThe audio is kept. Judge it with: {command}") from error
