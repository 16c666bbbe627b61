"""What `evalkit doctor` found, and its document."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evalkit.reporting.document import Blank, Document, Fact, Statement, Tone
from evalkit.wording import count_of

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
    blocks: Document = []
    for check in checks:
        blocks.append(Fact(check.status, f"{check.name}: {check.detail}", TONES[check.status]))
        if check.fix:
            blocks.append(Fact("", f"Fix: {check.fix}"))
    failed = count_failed(checks)
    return [*blocks, Blank(), Statement(f"{count_of(failed, 'check')} failed." if failed else "Ready.")]
