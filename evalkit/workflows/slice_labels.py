"""Label each sample by a tag or a column, for `--by`. Numbers with many values are put into bands."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from math import isfinite
from pathlib import Path

import numpy as np

from evalkit.errors import InputError, Mention
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.records import Case, JudgedRun, Sample
from evalkit.reporting.rows import OWN_PREFIX, column_types
from evalkit.stats.slices import Labels
from evalkit.store.meta import RunMeta
from evalkit.store.run_folder import RunFolder
from evalkit.text.markup import plain
from evalkit.workflows.export import rows_of
from evalkit.workflows.numeric_columns import read_numbers

NO_VALUE = "(none)"
BANDS = 4
MOST_UNBANDED = 10
"""A numeric column with more distinct values than this is put into bands."""
IDENTIFIER = re.compile(r"(^|[\W_])(id|speaker|spk|voice|reader|user|client|case)([\W_]|$)", re.IGNORECASE)
"""The numbers in a column with such a name are labels, and have no order."""


def _voice(sample: Sample, case: Case | None, meta: RunMeta) -> str | None:
    if case is None:
        return sample.ref_audio
    return case.ref_audio.name if case.ref_audio else case.voice or meta.settings.get("voice") or "default"


def _length(sample: Sample, case: Case | None, _: RunMeta) -> int | None:
    """Count the characters of the expected text, so that the two samples of a pair get the same length."""
    text = case.expect[0] if case and case.expect else sample.text
    return None if text is None else len(plain(text))


DERIVED: dict[str, Callable[[Sample, Case | None, RunMeta], object]] = {
    "language": lambda sample, *_: sample.language_tag or sample.language,
    "voice": _voice,
    "length": _length,
}
"""The labels that are no column of the export, or say more than that column does."""


def labels_by(name: str, runs: Sequence[JudgedRun]) -> list[Labels]:
    """Label the samples of each run. All the runs share the same bands."""
    values = [_values(name, run) for run in runs]
    every = [value for of_run in values for value in of_run.values() if value is not None]
    is_length = name == "length" and all(isinstance(value, int) for value in every)
    texts = list(map(str, every))
    bands = {} if IDENTIFIER.search(name) else _bands(texts, BANDS if is_length else MOST_UNBANDED)

    def label(value: object) -> str:
        return NO_VALUE if value is None else bands.get(str(value), str(value)) + " characters" * is_length

    return [{sample_id: label(value) for sample_id, value in of_run.items()} for of_run in values]


def suite_to_slice(source: str | Path, media_root: Path | None, name: str | None) -> Suite:
    """Load a suite, and refuse a name that its samples would not have, before any is collected."""
    suite = load_suite(source, media_root, by=name)
    if name is not None:
        _find(name, _user_names(suite.cases, ()), str(source))
    return suite


def require_label_of_run(name: str | None, run: RunFolder) -> None:
    """Refuse a name that a run does not have, before it is judged."""
    if name is not None:
        _find(name, _user_names(run.meta.cases, run.samples()), str(run.path))


def _user_names(cases: Iterable[Case], samples: Iterable[Sample]) -> list[str]:
    tags = [tag for case in cases for tag in case.tags or ()]
    return list(dict.fromkeys([*tags, *(column for sample in samples for column in sample.extra)]))


def _find(name: str, user_names: Sequence[str], where: str) -> str | None:
    """Return the user's own tag or column of this name, in any letter case, or None if it is evalkit's."""
    if alike := [one for one in user_names if one.casefold() == name.casefold()]:
        return name if name in alike else alike[0]
    ours = [*DERIVED, *(column for column, kind in column_types([]).items() if kind is not list)]
    if name.removeprefix(OWN_PREFIX) in ours:
        return None
    near = get_close_matches(name, [*user_names, *ours], 1)
    choices = ", ".join(dict.fromkeys([*user_names, *DERIVED, "turn", "case"]))
    raise InputError(
        f"{where} has no tag or column {name!r}. {f'Did you mean {near[0]}? ' if near else ''}Give ",
        Mention("by"),
        f" one of {choices}, or a column of the export.",
    )


def _values(name: str, run: JudgedRun) -> dict[str, object]:
    """Return each sample's value by its id, or None where it has none."""
    meta = RunFolder.open(run.path).meta if RunFolder.exists(run.path) else RunMeta(versions={})
    samples, cases = [result.sample for result in run.results], {case.id: case for case in meta.cases}
    with_cases = [(sample, cases.get(sample.case or "")) for sample in samples]
    if own := _find(name, _user_names(meta.cases, samples), run.path):
        tagged = ((sample, {**((case and case.tags) or {}), **sample.extra}) for sample, case in with_cases)
        return {sample.id: tags.get(own, "").strip() or None for sample, tags in tagged}
    if derive := DERIVED.get(name.removeprefix(OWN_PREFIX)):
        return {sample.id: derive(sample, case, meta) for sample, case in with_cases}
    return {row["id"]: row.get(name, row.get(name.removeprefix(OWN_PREFIX))) for row in rows_of(run)}


def _bands(texts: Sequence[str], most_unbanded: int) -> dict[str, str]:
    """Name the band of each value, if all are numbers and there are many. Bands hold about equal shares."""
    numbers: dict[str, float | None] = {}
    with suppress(InputError):
        rows = [{"id": "", "value": text} for text in dict.fromkeys(texts)]
        numbers = dict(zip(dict.fromkeys(texts), read_numbers("value", rows, Mention("by")), strict=True))
    finite = {text: number for text, number in numbers.items() if number is not None and isfinite(number)}
    if len(set(finite.values())) <= most_unbanded:
        return {}
    every = np.array([finite[text] for text in texts if text in finite])
    tops = np.unique(np.quantile(every, np.arange(1, BANDS + 1) / BANDS, method="inverted_cdf"))
    bottoms = [every.min(), *(every[every > top].min() for top in tops[:-1])]
    names = [" to ".join(dict.fromkeys(map(_rounded, ends))) for ends in zip(bottoms, tops, strict=True)]
    blank = {text: NO_VALUE for text, number in numbers.items() if number is None}
    return blank | {text: names[np.searchsorted(tops, number)] for text, number in finite.items()}


def _rounded(number: float) -> str:
    return f"{number:.0f}" if abs(number) >= 1000 else f"{number:.4g}"
