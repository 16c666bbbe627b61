"""Find and prune the audio of past nights."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from evalkit.errors import InputError
from evalkit.nightly.history import REPORTS_FOLDER, History, Night
from evalkit.nightly.record import CANARY_FOLDER, collected_night, night_id
from evalkit.nightly.results import AudioState, Trend, TrendNight
from evalkit.store.run_folder import AUDIO_FOLDER, RunFolder
from evalkit.workflows.report import REPORT_FILE


def with_audio_state(trend: Trend, history: History) -> Trend:
    """Return the trend with the current state of each night's audio."""
    nights = tuple(replace(night, audio=audio_state(night, history)) for night in trend.nights)
    return replace(trend, nights=nights, history=str(history.path.resolve()))


def audio_state(night: Night | TrendNight, history: History) -> AudioState | None:
    """Tell what is left of a night's audio. A trend asks this of every night, so it reads few samples."""
    if night.run is None:
        return None
    with suppress(InputError, OSError):
        run = RunFolder.open(history.path / night.run)
        meta, sent = run.meta, (one.started_at for sample in run.iter_takes() for one in sample.attempts)
        moments = chain([next(sent, meta.created_at)], sent)
        if night.id in (night_id(meta, moment) for moment in moments):
            if not any(sample.audio for sample in run.iter_takes()):
                return None
            files = (run.audio_path(sample) for sample in run.iter_takes() if sample.audio)
            is_kept = any(run.path.glob(f"{AUDIO_FOLDER}/*.wav")) and any(map(Path.exists, files))
            return AudioState.KEPT if is_kept else AudioState.PRUNED
    return AudioState.GONE


def prune_audio(history: History, tonight: Night, keep: int) -> list[Night]:
    """Delete the WAVs of this configuration's older nights, and return the nights that lost theirs.

    Baselines, nights that are still to be judged, and runs outside the history's folder are kept.
    """
    with history.locked():
        spared = {tonight.id} | {night.id for baseline in history.baselines() for night in baseline.nights}
        judged = [night for night in history.nights(tonight.tags) if night.judged_by]
        return [night for night in judged[:-keep] if night.id not in spared and _delete_audio(history, night)]


def _delete_audio(history: History, night: Night) -> bool:
    path = history.own_run(night)
    if path is None or not any(path.rglob("*.wav")) or not run_at(path, night.id, history):
        return False
    for run in map(RunFolder.open, filter(RunFolder.exists, (path, path / CANARY_FOLDER))):
        for sample in run.samples():
            if sample.audio:
                run.audio_path(sample).unlink(missing_ok=True)
    page = history.path / REPORTS_FOLDER / night.id / REPORT_FILE
    page.unlink(missing_ok=True)  # The page embeds the audio.
    return True


def run_at(path: Path, night: str, history: History) -> RunFolder | None:
    """Open a night's run folder. Return None if it is gone, or now holds another night."""
    if not RunFolder.exists(path):
        return None
    run = RunFolder.open(path)
    return run if collected_night(run, {}, history).id == night else None
