"""A judged run's own judge, changed only by the options that a user has `given`."""

from collections.abc import Mapping
from typing import Any

from evalkit.listeners.recognition import recorded_options
from evalkit.records import JudgedRun
from evalkit.store.run_folder import RunFolder
from evalkit.store.unsaved_run import UnsavedRun
from evalkit.workflows.judge.calibrations import with_built_in_checks, with_threshold
from evalkit.workflows.judge.job import Judge, JudgeOptions
from evalkit.workflows.judge.results import chosen_calibration, find_panel, results_under


def judge_as_recorded(run: RunFolder, given: Mapping[str, Any]) -> Judge:
    """The run's calibration goes with its models. Other models get their usual one."""
    key, options = _chosen(run, given)
    return Judge(options, None if key is None else with_built_in_checks(chosen_calibration(run, key)))


def results_unsaved(run: RunFolder, given: Mapping[str, Any]) -> JudgedRun:
    """Verdicts that leave the folder as it is. It is listened to only if `given` asks for other readings."""
    key, options = _chosen(run, given)
    view = UnsavedRun(run.path)
    if key is None or not options.cache or "precision" in given or _hears_otherwise(run, key, options):
        return judge_as_recorded(run, given).judge(view)
    rule = options.ci_rule_for(run.meta)
    view.add_panel(key, run.panels()[key] | {"ci_rule": rule})
    calibration = chosen_calibration(run, key, options.calibration)
    return results_under(view, key, with_threshold(calibration, options.threshold))


def _chosen(run: RunFolder, given: Mapping[str, Any]) -> tuple[str | None, JudgeOptions]:
    """The key of the latest panel with the models that are asked for, if there is one, and the options."""
    panels = run.panels()
    latest = recorded_options(panels[find_panel(run, None)])
    if "panel" in given:  # A named panel brings its own models.
        latest = {"ci_rule": latest["ci_rule"]}
    options = JudgeOptions(**latest | dict(given))
    for key, record in reversed(panels.items()):
        if JudgeOptions(**recorded_options(record)).models == options.models:
            return key, JudgeOptions(**recorded_options(record) | dict(given))
    return None, options


def _hears_otherwise(run: RunFolder, key: str, options: JudgeOptions) -> bool:
    return any(run.panels()[key][name] != value for name, value in options.settings.items())
