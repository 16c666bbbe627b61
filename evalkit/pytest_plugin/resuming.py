"""Resume a pytest session that was killed or interrupted, in the folder that `--speech-out` names."""

import hashlib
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


def record_session(run: RunFolder, *, finished: bool) -> None:
    """Record that a session has begun to fill the run, or that it has come to its end."""
    record_plan(run, PlanRecord(SESSION, finished=finished))


def resume_session(path: Path, seed: int | None) -> int | None:
    """Make the folder of a session that was cut short ready to go on, and return its seed.

    Any other folder is refused, so that old audio cannot pass for new.
    """
    record = recorded_plans(RunFolder.open(path)).get(SESSION) if RunFolder.exists(path) else None
    if record is None or record.finished:
        raise InputError(f"{path} is in use. Choose a new or empty folder.")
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
