"""The plans of a determinism check: some requests, and then the same requests once more."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from evalkit.inputs.suites.suite import Suite
from evalkit.store.run_folder import NEXT_ORDER, RunFolder
from evalkit.waveforms.determinism.evidence import repeats_in
from evalkit.waveforms.determinism.function import call_in_fresh_process, packed
from evalkit.waveforms.replay import recorded_requests, replay_batch
from evalkit.waveforms.resuming import repeats_within_a_sitting
from evalkit.waveforms.runs import answered
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.repeats import suite_batch
from evalkit.workflows.collect.sampler import Batch, Plan, run_plan
from evalkit.workflows.planned import resume_points

PROBE = "determinism"
RESTART = "determinism after a restart"
REPEATS = 3
"""How many times each case is asked by default, and how many requests are repeated after a replay."""
AGAIN = "-again"
"""When a request is sent a second time in one run, this is added to the second sample's id."""


def probe(
    suite: Suite, options: CollectOptions, out: Path | None, resume_with: Path | None = None
) -> Plan[RunFolder]:
    """Ask for the suite, and then for every request of it once more."""
    with suite_batch(suite, options, out, resume_with) as batch:
        yield from _then_repeat(batch, len(batch.requests))
    return batch.run


def probe_in_processes(suite: Suite, options: CollectOptions, paths: Sequence[Path]) -> Plan[None]:
    """Probe a function in this process, into the first folder, and in a fresh process for each other one."""
    # The calls are pickled first, so that no fresh process inherits what the calls in this one change.
    calls = [packed(partial(_run_probe, suite, options, path)) for path in paths[1:]]
    yield from probe(suite, options, paths[0], paths[0].parent)
    for call in calls:
        call_in_fresh_process(call)


def replay_all(before: RunFolder, options: CollectOptions, out: Path | None) -> Plan[RunFolder]:
    """Replay a run. If it has no repeated request, repeat a few, to tell the seed from the order."""
    with replay_batch(before, answered(before), options, out) as batch:
        if repeats_in([before]):
            yield batch
        else:
            yield from _then_repeat(batch, REPEATS)
    return batch.run


def _run_probe(suite: Suite, options: CollectOptions, out: Path) -> None:
    run_plan(PROBE, probe(suite, options, out, out.parent))


def _then_repeat(batch: Batch, count: int) -> Plan[None]:
    """Ask for a batch, and then for its first `count` requests again, one at a time."""
    run, repeated = batch.run, batch.requests[:count]
    yield replace(batch, later=Counter(request.case.id for request in repeated))
    answered(run)
    requests = recorded_requests(run, run.samples([request.id for request in repeated]))
    again = [replace(request, id=request.id + AGAIN, order=NEXT_ORDER) for request in requests]
    yield Batch(batch.sender, run, again)
    # If every pair spans an interruption, make one that does not. That takes two requests at most.
    for number in (2, 3):
        if resume_points(run) and not repeats_within_a_sitting(run):
            yield Batch(batch.sender, run, [replace(again[-1], id=f"{requests[-1].id}-{number}{AGAIN}")])
