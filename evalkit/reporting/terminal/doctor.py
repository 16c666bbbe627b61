"""What `evalkit doctor` found, and its lines. The field names are JSON keys: add, and never rename."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rich.text import Text

from evalkit.reporting.terminal.layout import paragraph, plain
from evalkit.wording import count_of

Status = Literal["ok", "warning", "failed", "skipped"]
STYLES: dict[Status, str] = {"ok": "green", "warning": "bold yellow", "failed": "bold red", "skipped": "dim"}


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str
    fix: str | None = None


def failures(checks: Sequence[Check]) -> int:
    return sum(check.status == "failed" for check in checks)


def check_lines(checks: Sequence[Check], width: int) -> list[Text]:
    lines = []
    for check in checks:
        lines += paragraph(check.status, f"{check.name}: {check.detail}", width, STYLES[check.status])
        if check.fix:
            lines += paragraph("", f"Fix: {check.fix}", width)
    failed = failures(checks)
    return [*lines, Text(), plain(f"{count_of(failed, 'check')} failed." if failed else "Ready.", "bold")]
