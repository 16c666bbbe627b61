"""Judge as a run was judged before, changed only by the options that a user has given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evalkit.judges import Judge, JudgeRecord
from evalkit.listeners.recognition import options_naming
from evalkit.records import JudgedRun
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.calibration_json import parse_calibration
from evalkit.workflows.judge.calibrations import reading_the_record
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.results import recorded_judge
from evalkit.workflows.judge.under_judge import bring_under
from evalkit.workflows.judge.verdict_models import is_up_to_date


def session_for(judge: Judge, **options: Any) -> JudgingSession:
    """Make a session with the judge's panel. `options` are those that no record holds, such as the device."""
    return JudgingSession(JudgeOptions(**_naming(judge), **options))


def session_as_recorded(run: RunFolder, given: Mapping[str, Any]) -> JudgingSession:
    """Make a session that judges as this run was judged, as far as this release can.

    Other models get the built-in calibration, and so does a run whose judge is out of date.
    """
    record, options = _record_and_options(run, given)
    if record and is_up_to_date(record.judge):
        with reading_the_record(run.path) as source:
            calibration = parse_calibration(record.judge.calibration_json, source)
        return JudgingSession(options, calibration)
    if record and options.threshold is None and not options.calibration:
        options = replace(options, threshold=record.judge.threshold)
    session = JudgingSession(options)
    session.announce_new_judge(run)
    return session


def judge_without_recording(run: RunFolder, given: Mapping[str, Any]) -> JudgedRun:
    """Judge a run without changing its folder. Listen to it only if `given` asks for other readings."""
    record, options = _record_and_options(run, given)
    hears_alike = options.cache and "precision" not in given
    if record and hears_alike and _asks_for_no_more(options, record):
        judge = recorded_judge(run, record.judge.panel.key, options.calibration, options.threshold)
        return bring_under(run, judge, ci_rule=options.ci_rule_for(run.meta))
    session = session_as_recorded(run, given)
    return bring_under(run, session.choose_judge(run), session)


def _record_and_options(run: RunFolder, given: Mapping[str, Any]) -> tuple[JudgeRecord | None, JudgeOptions]:
    """Return the latest record with the models that are asked for, if there is one, and the full options."""
    records = run.judges()
    current = records[recorded_judge(run).panel.key]
    # A named panel brings its own models.
    named = {"ci_rule": current.ci_rule} if "panel" in given else _options_of(current)
    options = JudgeOptions(**named | dict(given))
    named_models = {*options.models.values(), options.second_opinion}
    for record in (current, *reversed(records.values())):
        recorded = JudgeOptions(**_options_of(record))
        if recorded.models == options.models and named_models.issuperset(record.judge.panel.models.values()):
            return record, replace(recorded, **given)
    return None, options


def _asks_for_no_more(options: JudgeOptions, record: JudgeRecord) -> bool:
    """Tell whether a record already holds the readings that the options ask for."""
    recorded = JudgeOptions(**_options_of(record))
    return recorded.settings == options.settings and options.second_opinion in (None, recorded.second_opinion)


def _options_of(record: JudgeRecord) -> dict[str, Any]:
    """Return the options that name a record's panel, its CI rule and the second opinion that it used."""
    options = _naming(record.judge) | {"ci_rule": record.ci_rule}
    if "key" in record.second_opinion and not record.second_opinion.get("off"):
        options["phoneme_model"] = record.second_opinion["model"]
    return options


def _naming(judge: Judge) -> dict[str, Any]:
    """Return the options that name every model to which a judge gives a vote."""
    voter = judge.calibration.second_opinion
    return options_naming(judge.panel) | ({"phoneme_model": voter} if voter else {})
