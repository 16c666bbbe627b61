# mypy: ignore-errors
# ruff: noqa: ANN001, ANN003, ANN201
"""TEMPORARY: the former interface of `flaw_finding`."""

from evalkit.workflows.judge import flaw_finding
from evalkit.workflows.judge.run_readings import RunReadings


def with_flaws(run, panel, results, **options):
    return flaw_finding.with_flaws(RunReadings(run), panel.get("optional", {}), results, **options)


def profile_of(run, judged):
    listeners = run.panels()[judged.panel.key].get("optional", {})
    return flaw_finding.usual_profile(RunReadings(run), listeners, judged.results)
