"""Gate a run on its numeric columns, and refuse beforehand a column that could not be gated."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields
from math import inf, isinf
from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.errors import InputError, Mention
from evalkit.listeners.roles import ROLES
from evalkit.options import Collecting, Gating
from evalkit.records import Case, JudgedRun, Sample, Verdict
from evalkit.reporting.rows import EXTRA_PREFIX, OWN_PREFIX, Row, collected_rows, column_types, tag_columns
from evalkit.stats.gates.completeness import check_samples
from evalkit.stats.gates.measures import Measured, MeasureGate, Statistic, check_measure
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.export import rows_of
from evalkit.workflows.numeric_columns import (
    LISTENERS,
    TIMINGS,
    distinct_values,
    error_of,
    find_column,
    read_numbers,
)
from evalkit.workflows.planned import samples_due

if TYPE_CHECKING:
    from evalkit.listeners.options import JudgeOptions

COLLECTED = (*(field.name for field in fields(Sample)), *TIMINGS, "duration_s")
"""The columns that have values before a run is judged."""


def measure_gates(run: JudgedRun | RunFolder, gating: Gating) -> tuple[MeasureGate, ...]:
    """Check a run, judged or not, against `max_p95` and `min_mean`."""
    if not gating.limits_measures:
        return ()
    rows = rows_of(run)
    plan = run.plan if isinstance(run, JudgedRun) else samples_due(run)
    gates = []
    for on, option, name, limit in _limits(gating):
        column = find_column(name, rows, option)
        own_name = _own_name(column, rows)
        causes, cells, empty = [], [], 0
        for row, number in zip(rows, read_numbers(column, rows, option), strict=True):
            # A reply without audio ends quickly, but its listener waits for ever.
            value = inf if own_name in TIMINGS and row["audio"] is None else number
            cause = error_of(row) or _why_lost(row, value, on, own_name)
            causes.append((row["case"], cause))
            if cause is None and value is not None:
                cells.append((row, value))
            empty += cause is None and value is None
        if own_name in TIMINGS:  # Each request has its own time, even if its audio repeats another's.
            values = [value for _, value in cells]
            resent = [value for row, value in cells if row["attempts"] > 1]
        else:
            values, resent = [one.value for one in distinct_values(cells)], []
        completeness = check_samples(causes, plan, gating.max_errors)
        gates.append(check_measure(Measured(column, values, empty, completeness, resent), on, limit))
    return tuple(gates)


def require_columns_of_cases(
    gating: Gating, cases: Sequence[Case], collecting: Collecting, judging: "JudgeOptions | None"
) -> None:
    """Refuse a gate that could get no values from these cases. `judging` is None if nobody will listen."""
    if not gating.limits_measures:
        return
    samples = [
        (Sample(case.id, None, None, extra=tag_columns(case.tags or {})), dict[str, float]())
        for case in cases
    ]
    _require_columns(
        gating,
        collected_rows(samples, Path()),
        judging.optional_models if judging else None,
        is_timed=True,
        is_streamed=collecting.stream,
        has_reference=any(case.ref_audio for case in cases),
    )


def require_columns_of_run(gating: Gating, run: RunFolder, judging: "JudgeOptions | None" = None) -> None:
    """Refuse a gate that could get no values from a run's stored readings, nor from `judging` it."""
    if not gating.limits_measures:
        return
    samples = run.samples()
    recorded = [name for record in run.judges().values() for name in record.optional_listeners]
    _require_columns(
        gating,
        rows_of(run),
        [*recorded, *(judging.optional_models if judging else ())],
        is_timed=bool(run.meta.cases),
        is_streamed=run.meta.settings.get("stream", True),
        has_reference=any(sample.ref_audio for sample in samples),
    )


def _require_columns(
    gating: Gating,
    rows: Sequence[Row],
    listeners: Collection[str] | None,
    *,
    is_timed: bool,
    is_streamed: bool,
    has_reference: bool,
) -> None:
    """Refuse a column that is unknown, is not numeric, or can have no values. None means no judging."""

    def why_empty(name: str) -> tuple[str | Mention, ...]:
        if name in TIMINGS and not is_timed:
            theirs = EXTRA_PREFIX + name
            hint = f" The manifest's own column is {theirs}." if rows and theirs in rows[0] else ""
            return (f"only the requests that evalkit sends are timed, and these clips were imported.{hint}",)
        if name == "underrun_s" and not is_streamed:
            return ("it needs streamed replies. Collect without ", Mention("stream", False), ".")
        if listeners is None and name not in COLLECTED:
            return ("it needs the judge. Give this limit when you judge the run.",)
        if name == "speaker_similarity" and not has_reference:
            return ("no sample has a ref_audio to compare its voice with.",)
        if name in LISTENERS and LISTENERS[name] not in (listeners or ()):
            role = ROLES[LISTENERS[name]]
            return (f"it needs a {role.title.lower()}. Judge with one, by ", Mention(role.option), ".")
        return ()

    for _, option, name, _ in _limits(gating):
        column = find_column(name, rows, option)
        if (own_name := _own_name(column, rows)) is None:
            read_numbers(column, rows, option)
        elif column_types(rows)[column] not in (int, float):
            raise InputError(f"The column {column} is not numeric. Give ", option, " a column of numbers.")
        elif why := why_empty(own_name):
            raise InputError(option, f" would have no values of {column}: ", *why)


def _limits(gating: Gating) -> Iterator[tuple[Statistic, Mention, str, float]]:
    """Yield each limit as its statistic, its option, its column and its value."""
    for name, limit in gating.max_p95.items():
        yield "p95", Mention("max_p95"), name, float(limit)
    for name, limit in gating.min_mean.items():
        yield "mean", Mention("min_mean"), name, float(limit)


def _own_name(column: str, rows: Sequence[Row]) -> str | None:
    """Return the usual name of one of evalkit's columns, or None for a manifest's column or a case's tag."""
    return column.removeprefix(OWN_PREFIX) if column in column_types(rows) else None


def _why_lost(row: Row, value: float | None, on: Statistic, own_name: str | None) -> str | None:
    """Say why a sample counts with the errors, if leaving it out of the column could flatter the talker."""
    if value is None and own_name and (row["audio"] is None or row["verdict"] == Verdict.BROKEN):
        return f"sample {row['id']} is broken, and so has no {own_name}"
    if on == "mean" and value is not None and isinf(value):
        return f"sample {row['id']} has no finite value"
    return None
