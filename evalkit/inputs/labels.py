"""Read a person's labels, which say whether each clip is garbled."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from evalkit.errors import InputError
from evalkit.inputs.table import read_table
from evalkit.records import Sample

LABEL_COLUMNS = ("label", "truth")
GARBLED = {"correct": False, "garbled": True, "degraded": True, "wrong": True, "broken": True}
SUBSETS = ("random", "doubtful")


def read_labels(path: Path, samples: Sequence[Sample]) -> dict[str, bool]:
    """Read whether each sample is garbled from a table of `id,label`. Blank labels are skipped."""
    labels: dict[str, bool] = {}
    for where, name, row in _rows(path, samples):
        garbled = _parse(row["label"], where)
        if garbled is not None and labels.setdefault(name, garbled) != garbled:
            raise InputError(f"{where}: {name!r} already has the opposite label. Keep one.")
    return labels


def random_subset(path: Path, samples: Sequence[Sample]) -> set[str] | None:
    """Return the ids that a `subset` column marks as random, or None if no row names a subset."""
    rows = [(where, name, row.get("subset", "").strip().lower()) for where, name, row in _rows(path, samples)]
    if not any(subset in SUBSETS for _, _, subset in rows):
        return None  # A column with only other values, such as train and test, means something else.
    for where, _, subset in rows:
        if subset and subset not in SUBSETS:
            raise InputError(f"{where}: {subset!r} is not a subset. Use {' or '.join(SUBSETS)}.")
    return {name for _, name, subset in rows if subset == "random"}


def manifest_labels(samples: Sequence[Sample]) -> dict[str, bool]:
    """Return the labels that came with a manifest, in its `label` or `truth` column."""
    labels = {}
    for sample in samples:
        columns = {name.lower(): value for name, value in sample.extra.items()}
        written = next((columns[name] for name in LABEL_COLUMNS if name in columns), "")
        if (garbled := _parse(written, f"Sample {sample.id!r}")) is not None:
            labels[sample.id] = garbled
    return labels


def _rows(path: Path, samples: Sequence[Sample]) -> Iterator[tuple[str, str, Mapping[str, str]]]:
    """Yield each row's location, sample id and cells. An id may have a spreadsheet's leading apostrophe."""
    known = {sample.id: sample for sample in samples}
    for line, row in read_table(path, ("id", "label"), ("id", "label", "subset", "audio_sha256")):
        where, cell = f"{path}, line {line}", row["id"]
        name = next((name for name in (cell, cell.strip(), cell.removeprefix("'")) if name in known), None)
        if name is None:
            raise InputError(
                f"{where}: the run has no sample {cell.strip()!r}. Take the ids from `evalkit export`."
            )
        if row.get("audio_sha256", "").strip() not in ("", known[name].audio_sha256):
            raise InputError(
                f"{where}: this label was given to other audio than the sample {name!r} in this run. Name "
                "the run that was labelled."
            )
        yield where, name, row


def _parse(written: str, where: str) -> bool | None:
    label = written.strip().lower()
    if label and label not in GARBLED:
        raise InputError(f"{where}: {written!r} is not a label. Use {', '.join(GARBLED)}, or leave it blank.")
    return GARBLED.get(label)
