"""`evalkit judge`: verdicts for a run folder, a manifest or audio files."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli import flags
from evalkit.cli.result import CommandResult
from evalkit.cli.run import judge_collected, make_judge
from evalkit.cli.run_results import judged_result
from evalkit.options import IMPORTING, Gating


def judge(
    sources: Annotated[
        list[Path], typer.Argument(metavar="RUN | MANIFEST | AUDIO...", help="What to judge.")
    ],
    importing: Annotated[flags.Values, IMPORTING],
    judging: flags.JudgingFlags,
    limits: flags.LimitFlags,
    by: flags.By = None,
    out: flags.Out = None,
) -> CommandResult:
    """Judge a run folder, a manifest or a folder of clips, or audio files with --text.

    A manifest can be CSV, TSV, Hugging Face audiofolder, NeMo, Kaldi or seed-tts-eval.
    A folder of clips can also have a .txt beside each clip.
    """
    from evalkit.workflows.judge.sources import open_source
    from evalkit.workflows.measure_gates import require_columns_of_run
    from evalkit.workflows.slice_labels import require_label_of_run

    given = {name: value for name, value in importing.items() if value not in (None, {})}
    gating, session = Gating(**limits), make_judge(judging)
    folder = open_source(sources, out=out, **given)
    require_columns_of_run(gating, folder, session.options)
    require_label_of_run(by, folder)
    return judged_result(judge_collected(session, folder), gating, by=by)
