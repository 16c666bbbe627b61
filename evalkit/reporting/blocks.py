"""The parts of a result, which the terminal and Markdown each lay out in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    label: str = ""
    footnote: str = ""


@dataclass(frozen=True)
class Statement:
    """A conclusion, and what it rests on."""

    sentence: str
    details: Sequence[str | Table] = ()


@dataclass(frozen=True)
class Description:
    """A comparison: a row for each side, and what the pairs show."""

    table: Table
    statements: Sequence[Statement]
    notes: Sequence[str]
