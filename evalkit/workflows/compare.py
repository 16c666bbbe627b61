"""Compare runs or counts."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from evalkit.errors import InputError, Mention
from evalkit.links import about_run, joined
from evalkit.options import Gating
from evalkit.records import JudgedRun, Rate
from evalkit.stats.compare import Arm, Comparison, arm_of_count, arm_of_trials, compare_arms
from evalkit.stats.difference import Count
from evalkit.stats.flaws import count_flaws
from evalkit.stats.gates.completeness import Completeness, check_completeness
from evalkit.stats.listeners import ci_alarm
from evalkit.stats.slices import compare_slices
from evalkit.stats.trials import by_rate, select_trials
from evalkit.store.run_folder import RunFolder
from evalkit.wording import judge_identity, some_of
from evalkit.workflows.slice_labels import labels_by
from evalkit.workflows.summary import panel_warnings, trial_warnings

COUNT = re.compile(r"(-?\d+)/(-?\d+)")


def side_as_text(side: object) -> str:
    """Write a side as the command line takes it."""
    match side:
        case str() | os.PathLike():
            return os.fspath(side)
        case (Integral() as failures, Integral() as trials):
            return f"{failures}/{trials}"
    raise InputError(
        f"Cannot compare a {type(side).__name__}. Give each side as an argument of its own: a Report, a run "
        "folder, or a count such as (9, 30)."
    )


def open_sides(
    named: Mapping[str, str | JudgedRun], mixed_panels: bool, loading: Mapping[str, Any]
) -> tuple[dict[str, JudgedRun | Count], list[str]]:
    """Return each side's verdicts or count, and a note for each folder that had to be decided again."""
    sides: dict[str, JudgedRun | Count] = {}
    folders: dict[str, str] = {}
    for name, source in named.items():
        if isinstance(source, JudgedRun):
            sides[name] = source
        elif count := COUNT.fullmatch(source):
            sides[name] = int(count[1]), int(count[2])
        else:
            folders[name] = source
    notes: list[str] = []
    if folders:
        from evalkit.workflows.common_judge import open_under_one_judge
        from evalkit.workflows.judge.results import load_results

        if mixed_panels:
            opened = {name: load_results(path, **loading) for name, path in folders.items()}
        else:
            finished = list(judged_sides(sides).values())
            opened, notes = open_under_one_judge(folders, finished, **loading)
        sides |= opened
    return {name: sides[name] for name in named}, notes


def judged_sides(sides: Mapping[str, object]) -> dict[str, JudgedRun]:
    return {name: side for name, side in sides.items() if isinstance(side, JudgedRun)}


def compare_sides(
    sides: Mapping[str, JudgedRun | Count],
    on: Rate | None = None,
    *,
    mixed_panels: bool = False,
    max_errors: float = Gating.max_errors,
    notes: Sequence[str] = (),
    by: str | None = None,
) -> Comparison:
    """Compare on the rate `on`: by default garbled, or wrong if any panel is uncalibrated.

    With `by`, the runs are also compared within each value of that tag or column.
    """
    runs = judged_sides(sides)
    if by is not None and len(runs) < len(sides):
        raise InputError(Mention("by"), " needs runs, since a count has no samples to slice.")
    rate = on or default_rate(runs)
    arms = arms_of(sides, rate, max_errors)
    completeness = {arm.row.name: arm.row.completeness for arm in arms if arm.row.completeness}
    notes = [
        *(note for name, one in completeness.items() for note in incomplete_notes(name, one)),
        *notes,
        *panel_notes(runs, mixed_panels),
        *_unlike_prompts(runs),
        *(note for run in runs.values() for note in panel_warnings(run.panel)),
    ]
    if rate == "flawed":
        notes += unlike_checks(runs)
    if runs and len(runs) < len(sides):
        notes.append(f"A bare count is assumed to be the {rate} rate under the same panel.")
    for name, run in runs.items():
        trials = select_trials(run.results)
        if not trials.identical_cases:  # those get a note of their own
            notes += [joined(f"In {name}: ", about_run(name, warning)) for warning in trial_warnings(trials)]
    comparison = compare_arms(arms, rate if runs else on, notes)
    if by is None:
        return comparison
    labels = dict(zip(runs, labels_by(by, list(runs.values())), strict=True))
    slices = compare_slices({name: run.results for name, run in runs.items()}, labels, rate)
    return replace(comparison, by=by, slices=slices)


def incomplete_notes(name: str, whole: Completeness) -> list[str]:
    return [] if whole.complete else [joined(f"{name} is incomplete: ", about_run(name, whole.finding), ".")]


def default_rate(runs: Mapping[str, JudgedRun]) -> Rate:
    return "wrong" if any(run.panel.default_rate == "wrong" for run in runs.values()) else "garbled"


def arms_of(sides: Mapping[str, JudgedRun | Count], rate: Rate, max_errors: float) -> list[Arm]:
    arms = []
    for name, side in sides.items():
        if isinstance(side, JudgedRun):
            completeness = check_completeness(side.results, side.plan, max_errors, rate)
            trials = select_trials(side.results)
            arm = arm_of_trials(name, trials, by_rate(rate), side.path, completeness)
            arms.append(replace(arm, row=replace(arm.row, ci_judge=ci_alarm(trials))))
        else:
            arms.append(arm_of_count(name, *side))
    return arms


def _unlike_prompts(runs: Mapping[str, JudgedRun]) -> list[str]:
    """Note the cases that have one id in two run folders, but were asked with different prompts."""
    folders = [RunFolder.open(run.path) for run in runs.values() if RunFolder.exists(run.path)]
    prompts: dict[str, set[str]] = {}
    for case in (case for folder in folders for case in folder.meta.cases):
        prompts.setdefault(case.id, set()).add(case.prompt)
    unlike = [name for name, asked in prompts.items() if len(asked) > 1]
    return (
        [f"The runs' prompts differ in {some_of(unlike)}, which alone can move the rate."] if unlike else []
    )


def unlike_checks(runs: Mapping[str, JudgedRun]) -> list[str]:
    """Note each run that was checked for fewer kinds of flaw, since that alone lowers its rate."""
    checked = {
        name: [kind for kind, count in count_flaws(run.results).kinds.items() if count.checked]
        for name, run in runs.items()
    }
    anywhere = dict.fromkeys(kind for kinds in checked.values() for kind in kinds)
    return [
        f"{name} was not checked for {', '.join(lacking)}, unlike another run, which alone can move the rate."
        for name, kinds in checked.items()
        if kinds and (lacking := [kind for kind in anywhere if kind not in kinds])
    ]


def panel_notes(runs: Mapping[str, JudgedRun], allowed: bool) -> list[str]:
    if len({run.panel.judged_by for run in runs.values()}) < 2:
        return []
    judges = "; ".join(f"{name} by {judge_identity(run.panel)}" for name, run in runs.items())
    problem = f"These runs were judged differently ({judges}), so a gap may come from the judges."
    if not allowed:
        raise InputError(
            f"{problem} A report keeps its verdicts: give the runs' folders to bring them under one "
            "judge, or add ",
            Mention("mixed_panels", True),
            ".",
        )
    return [problem]
