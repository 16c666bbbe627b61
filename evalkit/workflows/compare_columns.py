"""Compare runs on a numeric column of their export."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

from evalkit.errors import InputError, Mention
from evalkit.listeners.roles import ROLES
from evalkit.options import Gating
from evalkit.records import JudgedRun
from evalkit.reporting.rows import OWN_PREFIX, Row, column_types
from evalkit.stats.compare import Comparison
from evalkit.stats.gates.completeness import check_completeness
from evalkit.stats.means import Column, ColumnComparison, compare_means
from evalkit.stats.trials import RATES
from evalkit.store.run_folder import RunFolder
from evalkit.wording import unique_names
from evalkit.workflows.compare import (
    COUNT,
    compare_sides,
    incomplete_notes,
    judged_sides,
    open_sides,
    panel_notes,
)
from evalkit.workflows.export import open_for_rows, rows_of
from evalkit.workflows.extending import how_to_extend
from evalkit.workflows.no_worse_gates import no_worse_gates
from evalkit.workflows.numeric_columns import LISTENERS, distinct_values, error_of, find_column, read_numbers
from evalkit.workflows.planned import check_collected

JUDGED_COLUMNS = (
    "p_garbled",
    "tone_tags",
    *(f"{unit}_{what}" for unit in ("word", "character", "phone") for what in ("errors", "length")),
)
"""The columns whose values depend on the judge. Runs must share a judge to be compared on one of them."""


def compare_on(
    sources: Sequence[str | JudgedRun],
    names: Sequence[str],
    on: str | None = None,
    *,
    mixed_panels: bool = False,
    max_errors: float = Gating.max_errors,
    max_increase: float | None = None,
    by: str | None = None,
    opened: Callable[[dict[str, JudgedRun]], object] = id,
    **loading: Any,
) -> Comparison | ColumnComparison:
    """Compare on the rate that `on` names, or else on the column of that name.

    A source is a count such as `9/30`, finished results, or a run folder, which takes `load_results`'
    options. Folders that were judged differently are brought under one judge, unless `mixed_panels` allows
    that. `opened` is told the runs, with the verdicts that are compared. With `max_increase`, the result has
    gates on whether the second side is no worse than the first.
    """
    named = dict(zip(unique_names(names), sources, strict=True))
    if on is None or on in RATES:
        sides, notes = open_sides(named, mixed_panels, loading)
        opened(judged_sides(sides))
        gates = () if max_increase is None else no_worse_gates(sides, max_increase, on, max_errors)
        comparison = compare_sides(
            sides, on, mixed_panels=mixed_panels, max_errors=max_errors, notes=notes, by=by
        )
        is_settled = bool(gates) and all(gate.decided for gate in gates)
        advice = [] if is_settled else how_to_extend(comparison)
        return replace(comparison, gates=gates, notes=(*comparison.notes, *advice))
    on = str(on)  # A Python caller may give a manifest's column as a number.
    for option, value in (("max_increase", max_increase), ("by", by)):
        if value is not None:
            raise InputError(
                Mention(option),
                " works on the rates wrong, garbled and flawed, not with ",
                Mention("on", on),
                ".",
            )
    if len(sources) < 2 or any(isinstance(source, str) and COUNT.fullmatch(source) for source in sources):
        raise InputError(
            Mention("on", on),
            " compares a column, which needs two runs or more, and no counts. The rates are "
            "wrong, garbled and flawed.",
        )
    runs: Mapping[str, JudgedRun | RunFolder]
    if on in JUDGED_COLUMNS:
        sides, notes = open_sides(named, mixed_panels, loading)
        runs = judged = judged_sides(sides)
        notes += panel_notes(judged, mixed_panels)
    else:
        runs = {
            n: one if isinstance(one, JudgedRun) else open_for_rows(one, **loading)
            for n, one in named.items()
        }
        notes = []
    opened(judged_sides(runs))
    return _compare_column(runs, on, notes, mixed_panels, max_errors)


def _compare_column(
    runs: Mapping[str, JudgedRun | RunFolder],
    on: str,
    notes: list[str],
    mixed_panels: bool,
    max_errors: float,
) -> ColumnComparison:
    columns, is_ours = {}, {}
    for name, run in runs.items():
        columns[name], is_ours[name] = _column(str(run.path), name, on, rows_of(run))
        if isinstance(run, JudgedRun):
            whole = check_completeness(run.results, run.plan, max_errors)
        else:
            whole = check_collected(run, max_errors)
        notes += incomplete_notes(name, whole)
    if not any(is_ours.values()):
        return compare_means(on, columns, notes)
    if not all(is_ours.values()):
        raise InputError(
            f"{on} is a column of the manifest in {min(is_ours, key=is_ours.__getitem__)}, but evalkit's "
            "own measure in another run. To compare evalkit's measure in every run, give ",
            Mention("on", OWN_PREFIX + on),
            ".",
        )
    return compare_means(on, columns, [*notes, *_model_notes(on, runs, mixed_panels)])


def _column(run: str, name: str, on: str, rows: Sequence[Row]) -> tuple[Column, bool]:
    """Collect a column's finite values, without those of errors, and tell whether the column is evalkit's."""
    try:
        column = find_column(on, rows, Mention("on"))
        numbers = read_numbers(column, rows, Mention("on"))
    except InputError as error:
        raise InputError(f"{name}: ", error, " The rates are wrong, garbled and flawed.") from None
    cells = [
        (row, number)
        for row, number in zip(rows, numbers, strict=True)
        if number is not None and isfinite(number) and error_of(row) is None
    ]
    if not cells:
        raise InputError(f"No sample of {name} has a value of {column}. {_advice(column)}")
    measured = {row["id"] for row, _ in cells}
    blank = [row["id"] for row in rows if row["id"] not in measured]
    return Column(run, distinct_values(cells), blank), column in column_types(rows)


def _advice(column: str) -> str:
    timed = "It is recorded when evalkit collects the audio."
    return {
        "mos": "Judge it with `evalkit judge --quality-model`.",
        "speaker_similarity": "It needs judged sentences with a ref_audio.",
        "underrun_s": "It is recorded when evalkit collects a stream.",
        **dict.fromkeys(("rtf", "total_s", "first_audio_s"), timed),
    }.get(column.removeprefix(OWN_PREFIX), "Judge it with `evalkit judge`, or choose another column.")


def _model_notes(on: str, runs: Mapping[str, JudgedRun | RunFolder], allowed: bool) -> list[str]:
    """Refuse, or only note, scores that different models measured, since their scales differ."""
    if (role := LISTENERS.get(on.removeprefix(OWN_PREFIX))) is None:
        return []
    records = {name: run.optional_listeners.get(role, {}) for name, run in judged_sides(runs).items()}
    if len({record.get("revision") for record in records.values()}) < 2:
        return []
    models = "; ".join(f"{name} by {record.get('model')}" for name, record in records.items())
    problem = f"{on} was measured by different models ({models}), so a gap may come from the models."
    if not allowed:
        raise InputError(
            f"{problem} Judge the runs with one {ROLES[role].title.lower()}, or add ",
            Mention("mixed_panels", True),
            ".",
        )
    return [problem]
