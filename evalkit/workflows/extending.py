"""Extend a run with more repeats, and tell the user how to."""

from dataclasses import replace
from math import ceil
from pathlib import Path

from evalkit.endpoints.loading import names_function
from evalkit.errors import InputError, Mention
from evalkit.reporting.commands import command, is_reachable
from evalkit.stats.compare import Comparison
from evalkit.store.meta_file import editing_meta
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.planned import PlanRecord, record_plan, recorded_plans

FIXED_REPEATS = "fixed repeats"


def require_extendable(run: RunFolder, repeats: int) -> None:
    """Refuse a number of repeats with which the run would not equal one that had it from the start."""
    meta = run.meta
    before = meta.settings["repeats"]
    if repeats < before:
        raise InputError(
            f"{run.path} holds a run with other settings: repeats is {before}, not {repeats}. "
            "A run can grow, but not shrink. Give ",
            Mention("repeats", before),
            " or more, or choose a new folder.",
        )
    if why := why_not_extendable(run):
        raise InputError(f"{run.path} cannot go from {before} repeats to {repeats}: {why}.")


def why_not_extendable(run: RunFolder) -> str | None:
    """Say why a run cannot take more repeats, and what to do instead."""
    meta = run.meta
    if meta.shard is not None:
        return "more repeats would move samples between shards. Merge the shards, and extend the merged run"
    if meta.settings.get("bursts") and meta.settings["repeats"] % meta.settings["concurrency"]:
        return "its last bursts were not full, and cannot be filled now. Choose a new folder"
    if others := sorted(recorded_plans(run).keys() - {FIXED_REPEATS}):
        return f"its samples were chosen by {others[0]}. Choose a new folder"
    return None


def repeats_to_reach(path: str | None, samples: int | None) -> int | None:
    """Return the `--repeats` that would extend the run at `path` to this many samples.

    Return None if the run already has that many, or cannot be extended.
    """
    if not (path and samples and RunFolder.exists(path)):
        return None
    run = RunFolder.open(path)
    cases, before = run.meta.cases, run.meta.settings.get("repeats")
    if not (cases and before) or why_not_extendable(run):
        return None
    repeats = ceil(samples / len(cases))
    return repeats if repeats > before else None


def how_to_extend(comparison: Comparison) -> list[str]:
    """Say how to give each run the samples that the clearest undecided pair needs."""
    needs = (pair.samples_needed for pair in comparison.pairs if not pair.different)
    needed, notes = min(filter(None, needs), default=None), []
    for arm in comparison.arms:
        if arm.run and (repeats := repeats_to_reach(arm.run, needed)):
            notes.append(f"To extend {arm.name} to {needed:,} samples, {_extension(arm.run, repeats)}")
    return notes


def _extension(run: str, repeats: int) -> str:
    """Give the command or the Python call that extends a run.

    A function's name does not tell whether the talker was the function itself, or a partial or a bound
    method of it. A run of a function therefore always gets the Python call.
    """
    meta = RunFolder.open(run).meta
    suite, endpoint = meta.inputs[0] if meta.inputs else meta.suite or "SUITE", meta.endpoint or "URL"
    line = command(
        "evalkit", "run", suite, "--endpoint", endpoint, "--out", Path(run), "--repeats", str(repeats)
    )
    in_shell = f"add the options that it was run with to: {line}"
    in_python = (
        f"call evalkit.run again with the same talker and options, and out={run!r}, repeats={repeats}."
    )
    if not is_reachable(endpoint):
        return in_python
    return f"{in_python} If a command made it, {in_shell}" if names_function(endpoint) else in_shell


def record_repeats(run: RunFolder, repeats: int) -> None:
    """Record the new size. The plan comes first, so that a run that is killed in between is incomplete."""
    with run.sole_collector():
        plan = recorded_plans(run).get(FIXED_REPEATS, PlanRecord(FIXED_REPEATS))
        record_plan(run, replace(plan, samples=dict.fromkeys(run.cases(), repeats), finished=False))
        with editing_meta(run.path) as stored:
            if stored.get("panels"):
                stored.setdefault("judged_at_repeats", []).append(stored["settings"]["repeats"])
            stored["settings"]["repeats"] = repeats
