"""Samples whose audio file is gone or damaged, and which of them a new take may replace."""

from collections.abc import Collection, Sequence

from evalkit.judges import Judge
from evalkit.records import Sample, Verdict
from evalkit.store.files import writing
from evalkit.store.run_folder import RunFolder

SET_ASIDE_SUFFIX = ".damaged"


def is_lost(run: RunFolder, sample: Sample) -> bool:
    """Tell whether the sample had audio, and its file is now missing, empty or changed."""
    return sample.audio is not None and (not run.audio_path(sample).exists() or run.audio_has_changed(sample))


def set_aside(run: RunFolder, lost: Sequence[Sample]) -> None:
    """Clear the damaged files out of their samples' places. One that holds anything is kept, renamed."""
    with writing(run.path):
        for path in (path for sample in lost if (path := run.audio_path(sample)).exists()):
            if path.stat().st_size:
                path.replace(path.with_name(path.name + SET_ASIDE_SUFFIX))
            else:
                path.unlink()


def known_failures(run: RunFolder, lost: Sequence[Sample]) -> set[str]:
    """Find the samples that failed while collecting, or that a panel heard and did not pass in every way.

    A new take in the place of one would take a failure out of the rates.
    """
    failed = {sample.id for sample in lost if sample.talker_fault}
    for record in run.judges().values() if lost else ():
        failed |= _not_passed(run, record.judge, {sample.id for sample in lost})
    return failed


def _not_passed(run: RunFolder, judge: Judge, ids: Collection[str]) -> set[str]:
    from evalkit.workflows.judge.under_judge import bring_under  # It is slow to import.

    rows = [(row["sample"], row.get("error")) for row in run.iter_readings(judge.panel.key)]
    heard = {name for name, error in rows if name in ids and not error}
    if not heard:
        return set()
    # Some flaws are relative to the rest of the run, and are found only when all of it is decided.
    read = {name for name, _ in rows}
    is_whole = all(sample.id in read for sample in run.samples() if sample.needs_reading)
    judged = bring_under(run, judge, only=None if is_whole else heard)
    return heard - {
        result.sample.id
        for result in judged.results
        if result.judgement.verdict is Verdict.CORRECT
        and not (result.judgement.flaws or result.judgement.thinker_fault)
    }
