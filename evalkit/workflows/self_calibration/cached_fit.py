"""Self-calibrate each set of models once, however many processes ask."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from rich.progress import Progress

from evalkit.errors import ModelError
from evalkit.inputs.labels import manifest_labels
from evalkit.listeners.panels import READINGS_VERSION
from evalkit.store.cache import Cache, digest
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.calibration_json import parse_calibration
from evalkit.verdicts.refit import Labelled
from evalkit.workflows.judge.clips import clip_of
from evalkit.workflows.judge.failures import Failure, attempt
from evalkit.workflows.self_calibration.fit import fit_to_kit
from evalkit.workflows.self_calibration.kit import Take, takes
from evalkit.workflows.self_calibration.version import kit_name

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel

TAKES_PER_CHUNK = 32


def self_calibration(panel: "Panel", start: Calibration, cache: Cache, progress: Progress) -> Calibration:
    """Refit `start` to what this panel hears in the kit, or return the cached fit."""
    revisions = [listener.identity["revision"] for listener in panel.listeners.values()]
    key = digest("self-calibration", start.models, revisions, READINGS_VERSION, kit_name(start))
    with cache.making(
        key, lambda: progress.console.print("Another process is calibrating this panel. Waiting.")
    ):
        if (stored := cache.get(key)) is not None:
            return parse_calibration(stored, f"The self-calibration in the cache {cache.folder}")
        once = "This is done once." if cache.enabled else "With the cache off, this is done every time."
        progress.console.print(f"These models have no built-in fit: calibrating on synthetic speech. {once}")
        folded = panel.folded()
        with progress:
            calibration = fit_to_kit(list(_hear_kit(folded, list(takes()), progress)), start)
        cache.put(key, asdict(calibration))
        return calibration


def _hear_kit(panel: "Panel", kit: Sequence[Take], progress: Progress) -> Iterator[Labelled]:
    task = progress.add_task("Calibrating", total=len(kit))
    kit = sorted(kit, key=lambda take: -take.audio.duration_s)
    for first in range(0, len(kit), TAKES_PER_CHUNK):
        chunk = kit[first : first + TAKES_PER_CHUNK]
        heard = attempt("Listening", panel.read, [clip_of(take.audio, take.samples) for take in chunk])
        if isinstance(heard, Failure):
            raise ModelError(f"The panel cannot calibrate itself. {heard.cause}. Check its models' weights.")
        for take, readings in zip(chunk, heard, strict=True):
            for sample, reading in zip(take.samples, readings, strict=True):
                yield Labelled(sample, reading, manifest_labels([sample])[sample.id], str(take.recording))
        progress.advance(task, len(chunk))
