"""Comparing runs or counts."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from evalkit.errors import InputError
from evalkit.records import JudgedRun, PanelInfo, Rate
from evalkit.stats.compare import Arm, Comparison, arm_of_count, arm_of_trials, compare_arms
from evalkit.stats.difference import Count
from evalkit.stats.trials import select_trials
from evalkit.workflows.summary import panel_warnings, trial_warnings

COUNT = re.compile(r"(-?\d+)/(-?\d+)")


def read_sides(sources: Sequence[str], **loading: Any) -> dict[str, JudgedRun | Count]:
    """Each source by its name."""
    named = zip(unique_names(sources), sources, strict=True)
    return {name: read_side(source, **loading) for name, source in named}


def read_side(source: str, **loading: Any) -> JudgedRun | Count:
    """A count such as `9/30`, or else a run folder, opened with the options of `load_results`."""
    if count := COUNT.fullmatch(source):
        return int(count[1]), int(count[2])
    from evalkit.workflows.judge.results import load_results

    return load_results(source, **loading)


def unique_names(names: Sequence[str]) -> list[str]:
    """A repeated name gets its position as a suffix."""
    return [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]


def compare_sides(
    sides: Mapping[str, JudgedRun | Count], on: Rate | None = None, *, mixed_panels: bool = False
) -> Comparison:
    """Compare on the rate `on`: by default garbled, or wrong if any panel is uncalibrated."""
    runs = {name: side for name, side in sides.items() if isinstance(side, JudgedRun)}
    panels = [run.panel for run in runs.values()]
    notes = [*_panel_notes(runs, mixed_panels), *(note for panel in panels for note in panel_warnings(panel))]
    rate = on or ("wrong" if any(panel.default_rate == "wrong" for panel in panels) else "garbled")
    if runs and len(runs) < len(sides):
        notes.append(f"A bare count is assumed to be the {rate} rate under the same panel.")
    arms: list[Arm] = []
    for name, side in sides.items():
        if not isinstance(side, JudgedRun):
            arms.append(arm_of_count(name, *side))
            continue
        trials = select_trials(side.results)
        arms.append(arm_of_trials(name, trials, rate, side.path))
        if not trials.identical_cases:  # those get a note of their own
            notes += [f"In {name}: {warning}" for warning in trial_warnings(trials)]
    return compare_arms(arms, rate if runs else on, notes)


def _panel_notes(runs: Mapping[str, JudgedRun], allowed: bool) -> list[str]:
    if len({(run.panel.key, run.panel.calibration) for run in runs.values()}) < 2:
        return []
    judges = "; ".join(f"{name} by {_described(run.panel)}" for name, run in runs.items())
    problem = f"These runs were judged differently ({judges}), so a gap may come from the judges."
    if not allowed:
        raise InputError(
            f"{problem} Judge them with one panel (evalkit judge RUN --panel P), or add --mixed-panels."
        )
    return [problem]


def _described(panel: PanelInfo) -> str:
    return f"panel {panel.name} [{panel.key[:8]}], calibration {panel.calibration}"
