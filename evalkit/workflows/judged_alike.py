"""Which judge the run folders of a comparison are brought under, and the notes that say so."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from evalkit.errors import InputError
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import PANELS
from evalkit.records import JudgedRun, PanelInfo
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of, judge_identity
from evalkit.workflows.judge.calibrations import with_threshold
from evalkit.workflows.judge.results import chosen_calibration, find_panel, load_results, results_under
from evalkit.workflows.one_judge import NothingLeftError, OneJudge, PanelChangedError

HOW = {"readings": "from its stored readings", "audio": "by listening to its audio"}


def open_alike(
    folders: Mapping[str, str],
    finished: Sequence[JudgedRun],
    panel: str | None = None,
    calibration: str | Path | None = None,
    threshold: float | None = None,
) -> tuple[dict[str, JudgedRun], list[str]]:
    """Each folder's verdicts under one judge, and a note for each that had to be decided again.

    Results that are `finished` cannot change, so theirs is the judge. If it cannot be, nothing is decided.
    """
    runs = {name: RunFolder.open(path) for name, path in folders.items()}
    opened: dict[str, JudgedRun] = {}
    for name, run in runs.items():
        try:
            opened[name] = load_results(run.path, panel, calibration, threshold)
        except InputError:
            if finished or not run.panels() or not (panel or calibration):
                raise
    if len(opened) == len(runs) and len({_judge(own.panel) for own in (*opened.values(), *finished)}) == 1:
        return opened, []
    if not finished:
        judge = _most_recent(list(runs.values()), panel, calibration, threshold)
    elif panel or calibration or threshold is not None or not (theirs := _judge_of(finished)):
        return opened, []
    else:
        judge = theirs
    try:
        return _decide_all(runs, opened, judge)
    except PanelChangedError as error:
        if finished:
            return opened, []
        judge.key = error.key
        decided, notes = _decide_all(runs, opened, judge)
        return decided, [f"{error} Every run is compared as it hears today.", *notes]


def _judge(panel: PanelInfo) -> tuple[str, str]:
    return panel.key, panel.calibration


def _most_recent(
    runs: Sequence[RunFolder], panel: str | None, file: str | Path | None, threshold: float | None
) -> OneJudge:
    """The last used judge that the options allow. A built-in panel need not have judged any of the runs."""
    refusals = []
    for run in sorted(runs, key=_judged_at)[::-1]:
        try:
            key = find_panel(run, panel)
            return OneJudge.recorded(run, key, with_threshold(chosen_calibration(run, key, file), threshold))
        except InputError as error:
            refusals.append(error)
    if panel in PANELS:
        return OneJudge.named(runs[0], JudgeOptions(panel=panel, calibration=file, threshold=threshold))
    raise refusals[0]


def _judged_at(run: RunFolder) -> datetime:
    meta = run.meta
    return datetime.fromisoformat(meta.judged_at or meta.created_at)


def _judge_of(finished: Sequence[JudgedRun]) -> OneJudge | None:
    """The judge that these results share, if the folder of one still records it."""
    if len({_judge(own.panel) for own in finished}) == 1:
        for own in finished:
            with suppress(InputError):
                run = RunFolder.open(own.path)
                key = find_panel(run, own.panel.key)
                calibration = chosen_calibration(run, key)
                if _judge(results_under(run, key, calibration, only=()).panel) == _judge(own.panel):
                    return OneJudge.recorded(run, key, calibration)
    return None


def _decide_all(
    runs: Mapping[str, RunFolder], opened: Mapping[str, JudgedRun], judge: OneJudge
) -> tuple[dict[str, JudgedRun], list[str]]:
    decided, notes = {}, []
    try:
        for name in runs:  # Missing audio is found before any run is listened to.
            judge.must_listen(runs[name])
        for name in runs:
            decided[name], source = judge.decide(runs[name])
            before, after = opened.get(name), decided[name]
            if before is None or _judge(before.panel) != _judge(after.panel):
                done = f"{name} was decided again by {judge_identity(after.panel)}, {HOW[source]}."
                notes.append(done + (_moved(before, after) if before else ""))
    except NothingLeftError as error:
        own = find_panel(runs[name], None)
        raise InputError(
            f"These runs were judged differently, and {name} cannot be listened to again. {error} Compare "
            f"them under its judge with --panel {own}, or add --mixed-panels."
        ) from error
    return decided, notes


def _moved(before: JudgedRun, after: JudgedRun) -> str:
    verdicts = {result.sample.id: result.judgement.verdict for result in before.results}
    moved = sum(verdicts.get(result.sample.id) != result.judgement.verdict for result in after.results)
    return (
        f" That changed {moved} of {count_of(len(verdicts), 'verdict')}. It had been judged by "
        f"{judge_identity(before.panel)}."
    )
