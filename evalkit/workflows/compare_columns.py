"""Compare runs on a numeric column of their export."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import isfinite
from statistics import fmean
from typing import Any

from evalkit.errors import InputError, Mention
from evalkit.listeners.roles import ROLES
from evalkit.options import Gating
from evalkit.records import JudgedRun, Verdict
from evalkit.reporting.rows import OWN_PREFIX, Row, column_types
from evalkit.stats.compare import Comparison
from evalkit.stats.gates.completeness import check_completeness
from evalkit.stats.means import Column, ColumnComparison, compare_means
from evalkit.stats.pairing import Observation
from evalkit.stats.trials import RATES
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.compare import COUNT, compare_sides, judged_sides, open_sides, panel_notes
from evalkit.workflows.export import open_for_rows, rows_of
from evalkit.workflows.planned import check_collected

JUDGED_COLUMNS = (
    "p_garbled",
    "tone_tags",
    *(f"{unit}_{what}" for unit in ("word", "character", "phone") for what in ("errors", "length")),
)
"""The columns whose values depend on the judge, so that the runs must be brought under one."""
LISTENERS = {"speaker_similarity": "voice"} | {
    column: name for name, role in ROLES.items() for column in role.columns
}
BLANK = ("", "na", "n/a", "null", "none")


def compare_on(
    sources: Sequence[str | JudgedRun],
    names: Sequence[str],
    on: str | None = None,
    *,
    mixed_panels: bool = False,
    max_errors: float = Gating.max_errors,
    opened: Callable[[dict[str, JudgedRun]], object] = id,
    **loading: Any,
) -> Comparison | ColumnComparison:
    """Compare on the rate that `on` names, or else on the column of that name.

    A source is a count such as `9/30`, finished results, or a run folder, which takes `load_results`'
    options. Folders that were judged differently are brought under one judge, unless `mixed_panels` allows
    that. `opened` is told the runs, with the verdicts that are compared.
    """
    named = dict(zip(_unique_names(names), sources, strict=True))
    if on is None or on in RATES:
        sides, notes = open_sides(named, mixed_panels, loading)
        opened(judged_sides(sides))
        return compare_sides(sides, on, mixed_panels=mixed_panels, max_errors=max_errors, notes=notes)
    on = str(on)  # A Python caller may give a manifest's column as a number.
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


def _unique_names(names: Sequence[str]) -> list[str]:
    """Make the names unique, by adding its position to each repeated one."""
    return [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]


def _compare_column(
    runs: Mapping[str, JudgedRun | RunFolder],
    on: str,
    notes: list[str],
    mixed_panels: bool,
    max_errors: float,
) -> ColumnComparison:
    columns, is_ours = {}, {}
    for name, run in runs.items():
        rows = rows_of(run)
        column = _find(on, name, rows)
        columns[name], is_ours[name] = (
            _column(str(run.path), name, column, rows),
            column in column_types(rows),
        )
        if isinstance(run, JudgedRun):
            whole = check_completeness(run.results, run.plan, max_errors)
        else:
            whole = check_collected(run, max_errors)
        notes += [] if whole.complete else [f"{name} is incomplete: {whole.finding}."]
    if not any(is_ours.values()):
        return compare_means(on, columns, notes)
    if not all(is_ours.values()):
        raise InputError(
            f"{on} is a manifest's own column in {min(is_ours, key=is_ours.__getitem__)}, and "
            "evalkit's in another run. For evalkit's in all, give ",
            Mention("on", OWN_PREFIX + on),
            ".",
        )
    return compare_means(on, columns, [*notes, *_model_notes(on, runs, mixed_panels)])


def _find(on: str, name: str, rows: Sequence[Row]) -> str:
    """Return the name under which a run has the column. Ours has a prefix if a manifest took its name."""
    for column in (on, on.removeprefix(OWN_PREFIX)):
        if rows and column in rows[0] and (column == on or column in column_types(rows)):
            return column
    numeric = [column for column in (rows[0] if rows else ()) if _is_numeric(column, rows)]
    raise InputError(
        f"{name} has no column {on!r}. ",
        Mention("on"),
        f" takes wrong, garbled, flawed, or one of its numeric columns: {', '.join(numeric) or 'none'}.",
    )


def _is_numeric(column: str, rows: Sequence[Row]) -> bool:
    try:
        return bool([row for row in rows if _number(row[column]) is not None])
    except ValueError:
        return False


def _number(cell: object) -> float | None:
    """Parse a cell as a number. Returns None if it is blank or not finite."""
    if cell is None or str(cell).strip().lower() in BLANK:
        return None
    number = float(str(cell))
    return number if isfinite(number) else None


def _column(run: str, name: str, column: str, rows: Sequence[Row]) -> Column:
    """Collect a column's values, without errors. Samples that share case, seed and audio are averaged."""
    groups: dict[object, list[Observation]] = defaultdict(list)
    for row in rows:
        try:
            number = _number(row[column])
        except ValueError:
            raise InputError(
                f"The column {column} of {name} is not numeric: sample {row['id']} has "
                f"{row[column]!r:.40}. Give ",
                Mention("on"),
                " a column of numbers, or a rate.",
            ) from None
        if number is not None and row["error"] is None and row["verdict"] != Verdict.ERROR:
            repeats = row["case"] is not None and row["audio_sha256"] is not None
            key = (row["case"], row["seed"], row["audio_sha256"]) if repeats else row["id"]
            groups[key].append(Observation(row["id"], row["case"], row["seed"], number))
    if not groups:
        raise InputError(f"No sample of {name} has a value of {column}. {_advice(column)}")
    values = [replace(same[0], value=fmean(one.value for one in same)) for same in groups.values()]
    return Column(run, values, len(rows) - sum(map(len, groups.values())))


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
