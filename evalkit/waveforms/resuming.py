"""Decide whether a waveform check may resume, and how the interruption weakens its evidence.

Some talkers' audio depends on how many requests they have had. A kill can lose a request that was under way,
and the talker may be restarted before the check goes on. So only the samples of one *sitting*, between two
interruptions, are known to have reached the talker in their recorded order.
"""

import json
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from evalkit.errors import InputError, Mention
from evalkit.stats.gates.completeness import Completeness
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of
from evalkit.workflows.collect.collected_run import FRESH_HOURS, is_too_old
from evalkit.workflows.planned import recorded_plans, resume_points

RESUMED_AND_DIFFERENT = (
    "the check was resumed, which alone changes audio that depends on the order of requests. "
    "Restart the talker, and repeat the check with a new ",
    Mention("out"),
)
"""The parts of a message on why a resumed check cannot fail for different audio."""


def require_resumable(plan: str, *folders: Path | None) -> None:
    """Refuse any run but a recent, unfinished one of this plan: it would pass old audio off as new."""
    for run in (RunFolder.open(folder) for folder in folders if folder and RunFolder.exists(folder)):
        if not run.samples():
            continue
        record = recorded_plans(run).get(plan)
        if record is None or record.finished:
            problem = "holds a run already, and this check cannot resume it"
        elif is_too_old(run):
            problem = f"is over {FRESH_HOURS} hours old, so it cannot resume"
        else:
            continue
        raise InputError(f"{run.path} {problem}. Choose a new ", Mention("out"), ".")


def resume_notes(runs: Iterable[RunFolder]) -> list[str]:
    """Say which of these runs were resumed."""
    return [
        f"{run.path} was resumed after {count_of(points[0], 'sample')}. If the audio depends on the order of "
        "requests, or the talker was restarted, that can change all later audio."
        for run in runs
        if (points := resume_points(run))
    ]


def repeats_within_a_sitting(run: RunFolder) -> bool:
    """Tell whether some request was answered twice with no interruption in between.

    Across an interruption, equal audio proves nothing: a restarted talker may be repeating its sequence.
    """
    points = resume_points(run)
    answers = [
        (bisect_right(points, position), json.dumps(sample.request, sort_keys=True))
        for position, sample in enumerate(run.samples())
        if not sample.error
    ]
    return len(set(answers)) < len(answers)


def left_undecided(completeness: Completeness, *parts: str | Mention) -> Completeness:
    """Count a check as incomplete, so that it cannot pass. The parts make up the reason."""
    reason = "".join(map(str, parts))
    return replace(completeness, complete=False, reasons=(*completeness.reasons, reason))
