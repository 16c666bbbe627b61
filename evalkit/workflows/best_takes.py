"""Read a run's retakes under the run's own judge, and write the best take of each case."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evalkit.errors import InputError
from evalkit.records import JudgedRun, Result, Sample
from evalkit.stats.retakes import Retakes, best_take, count_retakes, group_takes, passes
from evalkit.store.files import sha256_of
from evalkit.store.names import file_name
from evalkit.store.outputs import check_output, write_output
from evalkit.store.run_folder import RunFolder

RETAKES_FOLDER = "retakes"
MAX_NAME_BYTES = 200
SAFE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w .-]*", re.IGNORECASE)


@dataclass(frozen=True)
class BestTakes:
    """What an export of best takes wrote."""

    files: dict[str, Path]
    """The file of each case that has any audio."""
    no_good_take: tuple[str, ...]
    """The cases whose best take did not pass."""


def retakes_of(run: JudgedRun) -> Retakes | None:
    """Count what retakes did for a run, or return None if it never asked for any."""
    if not RunFolder.exists(Path(run.path) / RETAKES_FOLDER):
        return None
    return count_retakes(group_takes(run.results), group_takes(_judged_retakes(run)))


def _judged_retakes(run: JudgedRun) -> list[Result]:
    """Decide the retakes that the run's panel has heard. Their audio paths start at the run's folder."""
    path = Path(run.path) / RETAKES_FOLDER
    if run.record is None or not RunFolder.exists(path):
        return []
    from evalkit.workflows.judge.under_judge import bring_under  # It is slow to import.

    folder, judge = RunFolder.open(path), run.record.judge
    if judge.panel.key not in folder.judges():
        return []
    heard = {row["sample"] for row in folder.iter_readings(judge.panel.key)}
    samples = folder.samples()
    # A conversation counts only when all its turns have been heard.
    unheard = {_take_of(one) for one in samples if one.needs_reading and one.id not in heard}
    ids = [one.id for one in samples if _take_of(one) not in unheard]
    return [
        Result(
            replace(one.sample, audio=one.sample.audio and f"{path.name}/{one.sample.audio}"), one.judgement
        )
        for one in bring_under(folder, judge, only=ids, ci_rule=run.record.ci_rule).results
    ]


def _take_of(sample: Sample) -> tuple[str | None, int]:
    return sample.conversation or sample.case, sample.repeat


def write_best_takes(run: JudgedRun, out: Path) -> BestTakes:
    """Copy each case's best take into `out`. All turns of a conversation come from one take."""
    folder, again = RunFolder(Path(run.path)), group_takes(_judged_retakes(run))
    chosen: dict[str, Sample] = {}
    good = set[str]()
    for name, takes in group_takes(run.results).items():
        best = best_take([*takes, *again.get(name, ())])
        turns = {one.sample.case or one.sample.id: one.sample for one in best}
        chosen |= turns
        good.update(turns if passes(best) else ())
    cases = list(dict.fromkeys([*folder.cases(), *chosen]))
    files = {name: out / file for name, file in _file_names(cases) if name in chosen and chosen[name].audio}
    _require_free(files.values(), folder)
    sources = {name: folder.audio_path(chosen[name]) for name in files}
    if lost := next((path for path in sources.values() if not path.is_file()), None):
        raise InputError(f"{lost} is the best take of its case, and is missing. Put the file back.")
    for name, file in files.items():
        with sources[name].open("rb") as wav:
            write_output(file, wav)
    return BestTakes(files, tuple(name for name in cases if name not in good))


def _file_names(cases: Collection[str]) -> Iterator[tuple[str, str]]:
    """Name each file by its case, unless some file system would refuse that name or take it for another."""
    folded = {name: unicodedata.normalize("NFKC", name).casefold() for name in cases}
    uses = Counter(folded.values())
    for name in cases:
        is_safe = SAFE_NAME.fullmatch(name) and len(name.encode()) <= MAX_NAME_BYTES
        yield name, f"{name if is_safe and uses[folded[name]] == 1 else file_name(name)}.wav"


def _require_free(files: Collection[Path], run: RunFolder) -> None:
    """Refuse to replace a run's own files, the recordings that it imported, or the media that it sent."""
    samples = run.samples()
    originals = {Path(one.source).resolve() for one in samples if one.source}
    media = {Path(medium.file).stem for case in run.meta.cases for medium in case.media}
    for file in files:
        check_output(file)
        is_sent = media and file.is_file() and _digest(file) in media
        if is_sent or file.resolve() in originals:
            raise InputError(f"Cannot write {file}: it is an input of this run. Choose another folder.")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return sha256_of(file)
