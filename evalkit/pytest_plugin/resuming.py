"""Resume a pytest session that was killed or interrupted, in the folder that `--speech-out` names."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from evalkit.audio.coerce import Samples
from evalkit.audio.talker_channel import talker_wav
from evalkit.errors import InputError
from evalkit.records import Pronunciations, Sample
from evalkit.store.files import writing
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect.collected_run import FRESH_HOURS, is_stale
from evalkit.workflows.planned import SESSION, PlanRecord, record_plan, recorded_plans

LOCK_PREFIX = ".session-"
"""Each process that adds to the folder holds a lock of its own, since xdist's workers share the folder."""


@contextmanager
def working_in(run: RunFolder) -> Iterator[None]:
    """Keep other sessions from resuming the run meanwhile, and mark it incomplete until `finish_session`."""
    lock = FileLock(run.path / f"{LOCK_PREFIX}{secrets.token_hex(4)}.lock", thread_local=False)
    with writing(run.path):
        held = lock.acquire()
    with held:
        record_plan(run, PlanRecord(SESSION))
        yield


def finish_session(path: Path) -> None:
    if RunFolder.exists(path):
        record_plan(RunFolder.open(path), PlanRecord(SESSION, finished=True))


def seed_to_resume(path: Path, given_seed: int | None) -> int | None:
    """Return the seed of the session that was cut short in a folder. Nothing is written.

    A folder that holds anything else is refused, so that old audio cannot pass for new.
    """
    record = recorded_plans(RunFolder.open(path)).get(SESSION) if RunFolder.exists(path) else None
    if record is None or record.finished or any(map(_is_held, path.glob(f"{LOCK_PREFIX}*"))):
        raise InputError(
            f"{path} holds other files, or a session that has finished or is still running. Choose a new or "
            "empty folder."
        )
    meta = RunFolder.open(path).meta
    # The age counts from the first start, so that resuming again and again cannot keep old audio in use.
    if is_stale(datetime.fromisoformat(meta.created_at)):
        raise InputError(f"{path} is over {FRESH_HOURS} hours old, so it cannot resume. Choose a new folder.")
    if given_seed not in (None, meta.seed):
        raise InputError(
            f"The session in {path} began with the seed {meta.seed}. Give that seed, or choose a new folder."
        )
    return meta.seed


def _is_held(lock_file: Path) -> bool:
    with writing(lock_file.parent):
        try:
            with FileLock(lock_file, blocking=False):
                return False
        except Timeout:
            return True


def name_for_clip(
    run: RunFolder,
    name: str,
    clip: Path | bytes | Samples,
    text: str,
    language: str,
    pronunciations: Pronunciations,
    channel: int | None = None,
) -> str:
    """Choose a clip's id. A resumed test may make the very clip that is stored already, or another."""

    def is_same(stored: Sample) -> bool:
        if stored.error or (stored.text, stored.language, stored.pronunciations) != (
            text,
            language,
            pronunciations,
        ):
            return False
        return hashlib.sha256(talker_wav(clip, channel=channel)).hexdigest() == stored.audio_sha256

    names = (name if take == 1 else f"{name} (take {take})" for take in count(1))
    return next(one for one in names if all(map(is_same, run.samples([one]))))
