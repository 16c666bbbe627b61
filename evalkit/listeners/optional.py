"""An optional listener, loaded apart from the panel, so that an old run gains its readings at little cost."""

from collections.abc import Sequence
from typing import Any

from evalkit.errors import ModelError
from evalkit.listeners.batches import reporting_a_full_gpu
from evalkit.listeners.checkpoints import find
from evalkit.listeners.device import choose_device
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panel import CHUNK_SECONDS
from evalkit.listeners.panels import Clip
from evalkit.listeners.precision import choose_precision
from evalkit.listeners.reading_cache import ReadingCache
from evalkit.listeners.roles import Role
from evalkit.store.cache import digest


class OptionalListener:
    def __init__(self, role: Role, options: JudgeOptions) -> None:
        self._role, self._cache = role, ReadingCache(options.cache)
        try:
            self._listener = role.load(find(options.optional_models[role.name]))
        except ModelError as error:
            raise ModelError(f"The {role.name} listener {error} Check the model's name.") from error
        device, _ = choose_device(options.device, self._listener.gpu_bytes())
        with reporting_a_full_gpu():
            self._listener.move(device, choose_precision(options.precision, device))
        self.chunk_s = CHUNK_SECONDS[device.type]

    def describe(self) -> dict[str, Any]:
        """Its record for run.json, with the `key` that its readings are stored under."""
        identity = self._listener.identity
        return {"key": f"{self._role.name}-{digest(identity['revision'])[:12]}", **identity}

    def read(self, clips: Sequence[Clip]) -> list[list[Any]]:
        """A reading for each text of each clip, or None where it was not asked."""
        pairs = [pair for clip in clips for pair in clip.pairs(self._role.hears_broken)]
        heard: dict[Any, Any] = self._cache.ask(self._listener, self._role.reading, pairs)
        return [[heard.get((clip.speech, text)) for text in clip.texts] for clip in clips]
