"""An optional listener, loaded apart from the panel, so that an old run gains its readings at little cost."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from evalkit.audio.activity import find_activity
from evalkit.audio.speech import prepare
from evalkit.audio.wav import Audio
from evalkit.errors import ModelError
from evalkit.listeners.batches import reporting_a_full_gpu
from evalkit.listeners.checkpoints import Checkpoint
from evalkit.listeners.device import choose_device
from evalkit.listeners.layers.precision import choose_precision
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import Clip
from evalkit.listeners.reading_cache import Pair, ReadingCache
from evalkit.listeners.roles import Role
from evalkit.text.tokenized import NO_TEXT


class OptionalListener:
    """One loaded listener. Its error messages complete a sentence such as "The voice listener ..."."""

    def __init__(self, role: Role, checkpoint: Checkpoint, options: JudgeOptions) -> None:
        self._role, self._cache = role, ReadingCache(options.cache)
        self._listener = role.load(checkpoint)
        with _running():
            device, _ = choose_device(options.device, self._listener.gpu_bytes())
            self._listener.move(device, choose_precision(options.precision, device))
        self.identity = self._listener.identity

    def read(self, clips: Sequence[Clip]) -> list[list[Any]]:
        """Return a reading for each text of each clip, or None for a broken clip that it does not hear."""
        heard = self._ask([pair for clip in clips for pair in clip.pairs(self._role.hears_broken)])
        return [[heard.get((clip.speech, text)) for text in clip.texts] for clip in clips]

    def read_reference(self, audio: Audio) -> Any:
        """Return the reading of a reference clip, or None if that has too little speech."""
        activity = find_activity(audio)
        if activity is None or activity.speech_s < self._role.shortest_s:
            return None
        pair = prepare(audio), NO_TEXT
        return self._ask([pair])[pair]

    def _ask(self, pairs: Sequence[Pair]) -> dict[Pair, Any]:
        with _running():
            return self._cache.ask(self._listener, self._role.reading, pairs)


@contextmanager
def _running() -> Iterator[None]:
    try:
        with reporting_a_full_gpu():
            yield
    except ModelError as error:
        raise ModelError("cannot run. ", error) from error
