"""A request for one sample, and how it gets its id and its seed."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalkit.records import Case, Sample
from evalkit.store.run_folder import NEXT_ORDER, RunFolder

SEED_RANGE = 2**31


@dataclass(frozen=True)
class Request:
    """One sample that a plan asks for."""

    id: str
    case: Case
    repeat: int
    seed: int | None
    order: int = NEXT_ORDER
    burst: int | None = None
    """Neighbouring requests with the same number are sent together, and all end before the next begin."""
    extra: Mapping[str, str] = field(default_factory=dict)
    """Further columns for the sample."""
    body: Mapping[str, Any] | None = None
    """A recorded request, to be sent as it is. By default the talker builds one from the case."""
    replaces: Sample | None = None
    """A stored sample with this id that is to be collected again: an error, or one whose audio is lost."""


def by_conversation(requests: Iterable[Request]) -> list[list[Request]]:
    """Group neighbouring requests that are successive turns of one conversation. Any other stands alone."""
    groups: list[list[Request]] = []
    for request in requests:
        if groups and _is_next_turn(groups[-1][-1], request):
            groups[-1].append(request)
        else:
            groups.append([request])
    return groups


def _is_next_turn(last: Request, request: Request) -> bool:
    is_same_take = (last.case.conversation, last.repeat) == (request.case.conversation, request.repeat)
    return is_same_take and request.case.turn == (last.case.turn or 0) + 1


def sample_id(case: Case, repeat: int) -> str:
    return f"{case.id}-{repeat:03d}"


def sample_seed(run_seed: int, case_id: str, repeat: int) -> int:
    """Derive the talker's seed for one sample. Stored baselines are paired by it, so it must never change."""
    digest = hashlib.sha256(json.dumps([run_seed, case_id, repeat]).encode()).digest()
    return int.from_bytes(digest[:8], "big") % SEED_RANGE


def shared_seed(folders: Iterable[Path] = ()) -> int:
    """Return the seed that a run in one of these folders recorded, or else draw a new one."""
    recorded = (RunFolder.open(folder).meta.seed for folder in folders if RunFolder.exists(folder))
    return next((seed for seed in recorded if seed is not None), secrets.randbelow(SEED_RANGE))
