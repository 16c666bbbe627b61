"""The sampler: the one loop that sends requests, whatever the command.

A plan is a generator. It yields a `Batch` of requests for one endpoint and one run folder, and continues
once the run holds a sample for each. It can then read or judge those samples, and yield another batch, or
return its result when it has enough.

A plan needs no code for resuming. After a kill it runs again from its start, and the sampler skips the
requests that the run already holds. So a plan must decide only from its arguments and from the samples
that it has asked for, and must give each request the same id every time.

A plan lists the turns of a conversation one after another. They are sent in order, and stored together.
"""

from collections import Counter
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from evalkit.errors import EndpointError, InputError, Mention
from evalkit.interrupts import interruptible
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect.progress import progress
from evalkit.workflows.collect.request import Request, by_conversation
from evalkit.workflows.collect.sender import Sender
from evalkit.workflows.collect.threads import in_threads
from evalkit.workflows.planned import PlanRecord, record_plan, recorded_plans


@dataclass(frozen=True)
class Batch:
    """What a plan asks for next, of which endpoint, and into which run."""

    sender: Sender
    run: RunFolder
    requests: Sequence[Request]
    concurrency: int = 1
    later: Mapping[str, int] = field(default_factory=dict)
    """How many more samples of each case the plan may ask for. A run that is killed now lacks them."""
    conditions: Mapping[str, Any] = field(default_factory=dict)
    """Whatever decides these samples and is not in run.json. The plan resumes only if they are the same."""
    notes: Sequence[str] = ()
    """What to tell the user before sending."""


T = TypeVar("T")
Plan = Generator[Batch, None, T]


@interruptible()
def run_plan(name: str, plan: Plan[T]) -> T:
    """Collect what a plan asks for, and return its result. Each run records the plan under `name`.

    An EndpointError is raised inside the plan, at its `yield`.
    """
    logs: dict[Path, _PlanLog] = {}
    with closing(plan):
        try:
            batch = next(plan)
            while True:
                if batch.run.path not in logs:
                    logs[batch.run.path] = _PlanLog(name, batch)
                logs[batch.run.path].add(batch)
                try:
                    _send(batch)
                except EndpointError as error:
                    batch = plan.throw(error)
                else:
                    batch = next(plan)
        except StopIteration as end:
            result: T = end.value
    for log in logs.values():
        log.finish()
    return result


@contextmanager
def collecting_into(run: RunFolder, sender: Sender, out: Path) -> Iterator[None]:
    """Keep other commands out of a run while a plan fills it. `out` is the folder that resumes the plan."""
    # The sender closes first, so that nothing is written once the folder is free.
    with run.sole_collector(), closing(sender):
        try:
            yield
        except EndpointError as error:
            if count := len(run.samples()):
                raise EndpointError(
                    error, f" {count} samples are kept: resume with ", Mention("out", str(out)), "."
                ) from error
            raise


class _PlanLog:
    """Keeps one run's record of a plan up to date, so that it is true whenever the process is killed."""

    def __init__(self, name: str, first: Batch) -> None:
        self._run, self._asked = first.run, Counter[str]()
        self._record = PlanRecord(name, conditions=first.conditions)
        held = len(first.run.samples())
        if held and (earlier := recorded_plans(first.run).get(name)):  # With no samples, it begins anew.
            if changed := [
                key for key, value in first.conditions.items() if earlier.conditions.get(key) != value
            ]:
                raise InputError(
                    f"{first.run.path} began {name} with another {' and '.join(changed)}. "
                    "Resume it with the same settings and server, or choose a new folder."
                )
            self._record = replace(self._record, resumed_after=(*earlier.resumed_after, held))

    def add(self, batch: Batch) -> None:
        self._asked.update(request.case.id for request in batch.requests)
        due = dict(self._asked + Counter(batch.later))
        if due != self._record.samples:
            self._record = replace(self._record, samples=due)
            record_plan(self._run, self._record)

    def finish(self) -> None:
        record_plan(self._run, replace(self._record, samples=dict(self._asked), finished=True))


def _send(batch: Batch) -> None:
    """Send the requests that the run lacks."""
    stored = {sample.id for sample in batch.run.samples([request.id for request in batch.requests])}
    due = {request.id for request in batch.requests if request.replaces or request.id not in stored}
    if not due:
        return
    total = len(batch.requests)
    with progress(batch.run, batch.sender.options, batch.notes, total - len(due), total) as advance:

        def send(turns: Sequence[Request]) -> None:
            batch.sender.send(batch.run, turns, due)
            advance(sum(request.id in due for request in turns))

        for wave in _waves(batch.requests, due):
            in_threads(send, wave, batch.concurrency)


def _waves(requests: Sequence[Request], due: Collection[str]) -> Iterator[list[list[Request]]]:
    """Yield each burst's due conversations. The rest of a burst that a kill cut short is no burst."""
    for _, members in groupby(requests, key=lambda request: request.burst):
        wave = list(members)
        if any(request.id not in due for request in wave):
            wave = [replace(request, burst=None) for request in wave]
        yield [turns for turns in by_conversation(wave) if any(request.id in due for request in turns)]
