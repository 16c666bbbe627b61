"""Resume a pytest session that was killed or interrupted, in the folder that `--speech-out` names."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from evalkit.audio.coerce import Samples
from evalkit.audio.wav import as_wav, wav_bytes
from evalkit.errors import InputError
from evalkit.records import Pronunciations, Sample
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect.collected_run import FRESH_HOURS, is_too_old
from evalkit.workflows.planned import PLANS_FILE, SESSION, PlanRecord, record_plan, recorded_plans


def begin_session(run: RunFolder) -> None:
    """Mark the run as incomplete, and as one that may be resumed, until `finish_session`."""
    record_plan(run, PlanRecord(SESSION))


def finish_session(path: Path) -> None:
    if RunFolder.exists(path):
        record_plan(RunFolder.open(path), PlanRecord(SESSION, finished=True))


@contextmanager
def claim_folder(path: Path, seed: int | None) -> Iterator[int | None]:
    """Keep other sessions out of a folder. If it holds a session that was cut short, give that one's seed.

    Any other folder that is in use is refused, so that old audio cannot pass for new.
    """
    is_used = path.is_file() or any(path.glob("[!.]*"))
    record = recorded_plans(RunFolder.open(path)).get(SESSION) if RunFolder.exists(path) else None
    if is_used and (record is None or record.finished):
        raise InputError(f"{path} is in use. Choose a new or empty folder.")
    with RunFolder(path).sole_collector():
        yield _resume(path, seed) if is_used else None


def _resume(path: Path, seed: int | None) -> int | None:
    run = RunFolder.open(path)
    if is_too_old(run):
        raise InputError(f"{path} is over {FRESH_HOURS} hours old, so it cannot resume. Choose a new folder.")
    if seed not in (None, run.meta.seed):
        raise InputError(f"{path} began with the seed {run.meta.seed}. Give that, or choose a new folder.")
    # A waveform check refuses a folder that it has finished, but these are part of the unfinished session.
    for check in (RunFolder(file.parent) for file in path.glob(f"*/**/{PLANS_FILE}")):
        for plan in recorded_plans(check).values():
            record_plan(check, replace(plan, finished=False))
    return run.meta.seed


def name_for_clip(
    run: RunFolder,
    name: str,
    clip: Path | bytes | Samples,
    text: str,
    language: str,
    pronunciations: Pronunciations,
) -> str:
    """Choose a clip's id. A resumed test may make the very clip that is stored already, or another."""

    def is_same(stored: Sample) -> bool:
        if stored.error or (stored.text, stored.language, stored.pronunciations) != (
            text,
            language,
            pronunciations,
        ):
            return False
        wav = wav_bytes(*clip) if isinstance(clip, Samples) else as_wav(clip)
        return hashlib.sha256(wav).hexdigest() == stored.audio_sha256

    names = (name if take == 1 else f"{name} (take {take})" for take in count(1))
    return next(one for one in names if all(map(is_same, run.samples([one]))))
