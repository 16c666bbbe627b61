"""Work out what a run folder was meant to hold, and whether the plans that fill it have finished."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError, Mention
from evalkit.records import Case, conversations_of
from evalkit.stats.gates.completeness import NO_CASE, UNFINISHED, Completeness, check_samples
from evalkit.store import jsonl
from evalkit.store.files import writing
from evalkit.store.meta import RunMeta
from evalkit.store.run_folder import RunFolder

PLANS_FILE = "plans.jsonl"
SESSION = "pytest session"
"""The name of a pytest session's plan, which cannot say beforehand what its tests will ask for."""


@dataclass(frozen=True)
class PlanRecord:
    """How far one plan has got in a run folder. In plans.jsonl, the last row with its name counts."""

    name: str
    samples: Mapping[str, int] = field(default_factory=dict)
    """How many samples of each case it means to collect. Once it has finished, how many it asked for."""
    finished: bool = False
    resumed_after: tuple[int, ...] = ()
    """How many samples the run held each time that the plan was resumed."""
    conditions: Mapping[str, Any] = field(default_factory=dict)
    """What must be the same for it to resume, beyond what run.json records."""


_RECORDS = TypeAdapter(list[PlanRecord])


def recorded_plans(run: RunFolder) -> dict[str, PlanRecord]:
    """Read a run's plans, by name. Imported audio, merged shards and earlier releases' runs have none."""
    path = run.path / PLANS_FILE
    try:
        return {record.name: record for record in _RECORDS.validate_python(jsonl.read(path))}
    except (OSError, ValidationError) as error:
        raise InputError(f"Cannot read the plans in {path}. Copy the run folder again, whole.") from error


def record_plan(run: RunFolder, record: PlanRecord) -> None:
    with writing(run.path):
        jsonl.append(run.path / PLANS_FILE, asdict(record))


def resume_points(run: RunFolder) -> list[int]:
    """List the positions in the send order at which the run was resumed."""
    return sorted(point for record in recorded_plans(run).values() for point in record.resumed_after)


def samples_due(run: RunFolder) -> dict[str, int]:
    """Count the samples that each case should have, by the run's recorded plans or else by its settings."""
    due = Counter[str]()
    for record in recorded_plans(run).values():
        if record.name == SESSION and not record.finished:
            due[UNFINISHED] = 0
        for case, count in record.samples.items():
            due[case] = max(due[case], count)
    return dict(due) or planned_samples(run.meta)


def planned_samples(meta: RunMeta) -> dict[str, int]:
    """Count what run.json asks for: each case's repeats, a shard's share, or a manifest's rows."""
    if isinstance(clips := meta.settings.get("clips"), int):  # A run of injected faults has a digest there.
        return {NO_CASE: clips}
    if not (repeats := meta.settings.get("repeats")):
        return {}
    if meta.shard is None:
        return {case.id: repeats for case in meta.cases}
    burst_size = meta.settings["concurrency"] if meta.settings["bursts"] else 1
    bursts = send_order(conversations_of(meta.cases), repeats, burst_size)
    share = bursts[shard_slice(len(bursts), meta.shard)]
    return dict(Counter(case.id for turns, numbers in share for case in turns for _ in numbers))


def check_collected(run: RunFolder, max_errors: float) -> Completeness:
    """Check how much of its plan a run holds, before anyone has listened to it."""
    samples = ((sample.case, sample.error) for sample in run.samples())
    return check_samples(samples, samples_due(run), max_errors)


def send_order(
    conversations: Sequence[Sequence[Case]], repeats: int, burst_size: int
) -> list[tuple[Sequence[Case], range]]:
    """List the bursts in send order, each as a case or a conversation's turns, and the repeats' numbers.

    Cases take turns, so that a server which changes over time, or a run which stops early, treats them alike.
    """
    starts = range(0, repeats, burst_size)
    return [
        (turns, range(start, min(start + burst_size, repeats))) for start in starts for turns in conversations
    ]


def parse_shard(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d*)/([1-9]\d*)", shard)
    if match is None or int(match[1]) > int(match[2]):
        raise InputError(Mention("shard"), f" must be i/n with i from 1 to n, such as 2/4, not {shard!r}.")
    return int(match[1]), int(match[2])


def shard_slice(bursts: int, shard: str | None) -> slice:
    """Choose a shard's bursts. They are a stretch of the send order, so that every shard meets every case."""
    if shard is None:
        return slice(None)
    number, count = parse_shard(shard)
    if count > bursts:
        raise InputError(f"This run can be split into at most {bursts} shards, not {count}. Use fewer.")
    return slice((number - 1) * bursts // count, number * bursts // count)
