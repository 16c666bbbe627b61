"""The former entry point of a clip's evidence."""

from pathlib import Path

from evalkit.records import Result
from evalkit.reporting.results.evidence import clip_evidence
from evalkit.reporting.terminal.render import as_text


def evidence_lines(result: Result, folder: Path) -> list[str]:
    return as_text([clip_evidence(result, folder)]).split("\n")
