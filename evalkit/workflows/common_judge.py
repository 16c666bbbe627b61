"""Choose one judge for the run folders of a comparison, and say which of them it decided again."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from evalkit.errors import InputError, Mention
from evalkit.judges import Judge
from evalkit.listeners.panels import PANELS
from evalkit.records import JudgedRun
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of, judge_identity
from evalkit.workflows.judge.calibrations import calibration_for, with_panel
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.recorded_session import session_for
from evalkit.workflows.judge.rehearing import NothingLeftError, PanelChangedError, unheard_by
from evalkit.workflows.judge.results import load_results, recorded_judge
from evalkit.workflows.judge.under_judge import Recording, bring_under
from evalkit.workflows.judge.verdict_models import can_decide


def open_under_one_judge(
    folders: Mapping[str, str],
    finished: Sequence[JudgedRun],
    panel: str | None = None,
    calibration: str | Path | None = None,
    threshold: float | None = None,
) -> tuple[dict[str, JudgedRun], list[str]]:
    """Return each folder's verdicts under one judge, and a note for each that had to be decided again.

    `finished` results cannot change, so the judge is theirs. If it cannot be, each folder keeps its own.
    """
    runs = {name: RunFolder.open(path) for name, path in folders.items()}
    opened: dict[str, JudgedRun] = {}
    for name, run in runs.items():
        try:
            opened[name] = load_results(run.path, panel, calibration, threshold)
        except InputError:
            if finished or not run.judges() or not (panel or calibration):
                raise
    if len(opened) == len(runs) and _shared_judge([*opened.values(), *finished]):
        return opened, []
    if not finished:
        judge, session = _most_recent_judge(list(runs.values()), panel, calibration, threshold)
    else:
        theirs = _shared_judge(finished)
        if panel or calibration or threshold is not None or not (theirs and can_decide(theirs)):
            return opened, []
        judge, session = theirs, session_for(theirs)
    try:
        return _bring_all_under(runs, opened, judge, session)
    except PanelChangedError as error:
        if finished:
            return opened, []
        if calibration:
            calibration_for(error.panel.models, calibration)  # Refuses a file for another judge.
        decided, notes = _bring_all_under(runs, opened, with_panel(judge, error.panel), session)
        return decided, [f"{error} Every run is compared under that panel as it is now.", *notes]


def _shared_judge(runs: Sequence[JudgedRun]) -> Judge | None:
    judges = {run.record.judge if run.record else None for run in runs}
    return judges.pop() if len(judges) == 1 else None


def _most_recent_judge(
    runs: Sequence[RunFolder], panel: str | None, calibration: str | Path | None, threshold: float | None
) -> tuple[Judge, JudgingSession]:
    """Return the last used judge that the options allow, or today's in its place if it cannot decide.

    A built-in panel need not have judged any run.
    """
    refusals = []
    for run in sorted(
        runs, key=lambda run: datetime.fromisoformat(run.meta.judged_at or run.meta.created_at)
    )[::-1]:
        try:
            judge = recorded_judge(run, panel, calibration, threshold)
        except InputError as error:
            refusals.append(error)
            continue
        if can_decide(judge):
            return judge, session_for(judge)
        session = session_for(judge, calibration=calibration, threshold=judge.threshold)
        return session.choose_judge(run), session
    if panel not in PANELS:
        raise refusals[0]
    session = JudgingSession(JudgeOptions(panel=panel, calibration=calibration, threshold=threshold))
    return session.choose_judge(runs[0]), session


def _bring_all_under(
    runs: Mapping[str, RunFolder], opened: Mapping[str, JudgedRun], judge: Judge, session: JudgingSession
) -> tuple[dict[str, JudgedRun], list[str]]:
    decided, listening = {}, {}
    try:
        for name, run in runs.items():  # Missing audio is found before any run is listened to.
            listening[name] = unheard_by(judge, run) is not None
        for name, run in runs.items():
            if name in opened and _shared_judge([opened[name]]) == judge and not listening[name]:
                decided[name] = opened[name]
            else:
                decided[name] = bring_under(run, judge, session, Recording.ALONGSIDE)
    except NothingLeftError as error:
        raise InputError(
            f"These runs were judged differently, and {name} cannot be listened to again. {error} "
            "Compare them under its judge with ",
            Mention("panel", recorded_judge(run).panel.key),
            ", or add ",
            Mention("mixed_panels", True),
            ".",
        ) from error
    notes = [
        f"{name} was decided again by {judge_identity(after.panel)}, "
        + ("by listening to its audio." if listening[name] else "from its stored readings.")
        + (_what_changed(opened[name], after) if name in opened else "")
        for name, after in decided.items()
        if name not in opened or _shared_judge([opened[name], after]) is None
    ]
    return decided, notes


def _what_changed(before: JudgedRun, after: JudgedRun) -> str:
    verdicts = {result.sample.id: result.judgement.verdict for result in before.results}
    changed = sum(verdicts.get(result.sample.id) != result.judgement.verdict for result in after.results)
    return (
        f" That changed {changed} of {count_of(len(verdicts), 'verdict')}. It had been judged by "
        f"{judge_identity(before.panel)}."
    )
