"""What `evalkit doctor` found, and its document."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evalkit.reporting.document import Blocks, Document, Fact, Tone
from evalkit.wording import count_of, listed

Status = Literal["ok", "warning", "failed", "skipped"]
TONES: dict[Status, Tone] = {"ok": "good", "warning": "warning", "failed": "bad", "skipped": "muted"}


@dataclass(frozen=True)
class Check:
    """One thing that was checked. The fields are keys of `--json`, so they keep their names."""

    name: str
    status: Status
    detail: str
    fix: str | None = None


def count_failed(checks: Sequence[Check]) -> int:
    return sum(check.status == "failed" for check in checks)


def doctor_document(checks: Sequence[Check]) -> Document:
    blocks: Blocks = []
    for check in checks:
        blocks.append(Fact(check.status, f"{check.name}: {check.detail}", TONES[check.status]))
        if check.fix:
            blocks.append(Fact("", f"Fix: {check.fix}"))
    return Document(_conclusion(checks), blocks)


def _conclusion(checks: Sequence[Check]) -> str:
    if failed := [check.name for check in checks if check.status == "failed"]:
        return f"evalkit is not ready, because {count_of(len(failed), 'check')} failed: {listed(failed)}."
    if warned := [check.name for check in checks if check.status == "warning"]:
        return f"evalkit is ready, with {count_of(len(warned), 'warning')}: {listed(warned)}."
    return "evalkit is ready."
