"""Judge as a run was judged before, changed only by the options that a user has given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evalkit.judges import Judge, JudgeRecord
from evalkit.listeners.recognition import options_naming
from evalkit.records import JudgedRun
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.calibrations import calibration_of, is_up_to_date
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.results import recorded_judge
from evalkit.workflows.judge.under_judge import bring_under


def session_for(judge: Judge, **options: Any) -> JudgingSession:
    """Make a session with the judge's panel. `options` are those that no record holds, such as the device."""
    return JudgingSession(JudgeOptions(**options_naming(judge.panel), **options))


def session_as_recorded(run: RunFolder, given: Mapping[str, Any]) -> JudgingSession:
    """Make a session that judges as this run was judged, as far as this release can.

    Other models get the built-in calibration, and so does a run of an earlier release.
    """
    record, options = _record_and_options(run, given)
    if record and is_up_to_date(record.judge):
        return JudgingSession(options, calibration_of(record.judge, run.path))
    if record and options.threshold is None and not options.calibration:
        options = replace(options, threshold=record.judge.threshold)
    session = JudgingSession(options)
    session.announce_new_judge(run)
    return session


def judge_without_recording(run: RunFolder, given: Mapping[str, Any]) -> JudgedRun:
    """Judge a run without changing its folder. Listen to it only if `given` asks for other readings."""
    record, options = _record_and_options(run, given)
    hears_alike = options.cache and "precision" not in given
    if record and hears_alike and record.judge.panel.settings == options.settings:
        judge = recorded_judge(run, record.judge.panel.key, options.calibration, options.threshold)
        return bring_under(run, judge, ci_rule=options.ci_rule_for(run.meta))
    session = session_as_recorded(run, given)
    return bring_under(run, session.choose_judge(run), session)


def _record_and_options(run: RunFolder, given: Mapping[str, Any]) -> tuple[JudgeRecord | None, JudgeOptions]:
    """Return the latest record with the models that are asked for, if there is one, and the full options."""
    records = run.judges()
    current = records[recorded_judge(run).panel.key]
    models = {} if "panel" in given else options_naming(current.judge.panel)  # A named panel brings its own.
    options = replace(JudgeOptions(**models, ci_rule=current.ci_rule), **given)
    for record in (current, *reversed(records.values())):
        if record.judge.panel.models == options.models:
            recorded = JudgeOptions(**options_naming(record.judge.panel), ci_rule=record.ci_rule)
            return record, replace(recorded, **given)
    return None, options
